//! Trims an object to the fields that the dashboard reads. Only the keys listed here are kept, so that a new field in
//! Kubernetes or a CRD cannot leak a secret.

use std::cell::LazyCell;
use std::hash::{BuildHasher, RandomState};

use health::model::operator::PROBE_FLAG;
use health::model::waiver::Waiver;
use health::redact::{self, EnvHashes};
use health::{Field, parse, rules};
use serde_json::{Map, Value, json};

/// These keys are kept at any depth, in objects of any kind.
const KEPT: &str = "\
    apiVersion kind metadata name namespace uid generation creationTimestamp deletionTimestamp ownerReferences controller \
    deletionGracePeriodSeconds spec jobTemplate replicas paused strategy updateStrategy type rollingUpdate maxUnavailable \
    maxSurge partition podManagementPolicy ordinals start parallelism completions suspend progressDeadlineSeconds \
    minReadySeconds nodeName hostIP podIP hostNetwork readinessGates conditionType terminationGracePeriodSeconds restartPolicy \
    containers initContainers image ports containerPort protocol lifecycle resources limits cpu memory \
    publishNotReadyAddresses port targetPort appProtocol clusterIP clusterIPs \
    status phase conditions reason lastTransitionTime containerStatuses initContainerStatuses ready started restartCount \
    state lastState waiting running terminated exitCode startedAt finishedAt observedGeneration readyReplicas numberReady \
    currentNumberScheduled updatedReplicas updatedNumberScheduled desiredNumberScheduled updateRevision succeeded active \
    workloadRef currentPodHash deployments jobs podSpec minReplicas disabled web webServices public enabled install \
    timeoutSeconds traffic revisionName percent latestCreatedRevisionName latestReadyRevisionName \
    rollingParams triggers latestVersion hostPID shareProcessNamespace";
const KEPT_ANNOTATIONS: [&str; 10] = [
    "cloud.google.com/neg-status",
    "alb.ingress.kubernetes.io/target-type",
    "kubernetes.io/config.mirror",
    "deprecated.daemonset.template.generation",
    "deployment.kubernetes.io/revision",
    "deployment.kubernetes.io/revision-history",
    "rollout.argoproj.io/revision",
    "rollout.argoproj.io/revision-history",
    "meta.helm.sh/release-name",
    "argocd.argoproj.io/tracking-id",
];
/// These env variables hold the probes that a proxy has rewritten, as JSON.
const KEPT_VARIABLES: [&str; 2] = ["ISTIO_KUBE_APP_PROBERS", "SERVING_READINESS_PROBE"];
const ISTIO_CONFIG: &str = "PROXY_CONFIG";
const ISTIO_DRAIN: &str = "terminationDrainDuration";
/// This text replaces a credential in a header. It still looks like a credential, so it causes the same finding.
const STAND_IN: &str = "redacted0000000000";

pub struct Trimmer {
    kept: std::collections::HashSet<&'static str>,
    /// The hash key is never saved, so a digest cannot be used to test a guess at an env value.
    hasher: RandomState,
}

impl Default for Trimmer {
    fn default() -> Self {
        Self { kept: KEPT.split_whitespace().collect(), hasher: RandomState::new() }
    }
}

impl Trimmer {
    pub fn trim(&self, object: &Value) -> Value {
        let mut trimmed = self.value("", object);
        let name = object["metadata"]["name"].as_str().unwrap_or_default();
        let env = LazyCell::new(|| EnvHashes::of_object(object));
        redact_messages(&mut trimmed, &|said| redact::message(said, &env, |value| name.contains(value)));
        trimmed
    }

    fn value(&self, parent: &str, value: &Value) -> Value {
        match value {
            Value::Array(items) => items.iter().map(|item| self.value(parent, item)).collect(),
            Value::Object(entries) => {
                let kept =
                    entries.iter().filter_map(|(key, entry)| Some((key.clone(), self.entry(parent, key, entry)?)));
                let mut trimmed = Value::Object(kept.collect());
                parse::keep_variable_names(value, &mut trimmed);
                trimmed
            }
            _ => value.clone(),
        }
    }

    fn entry(&self, parent: &str, key: &str, value: &Value) -> Option<Value> {
        match key {
            _ if value.is_null() => None,
            _ if Field::parse(key).is_some_and(Field::is_of_container) => Some(setting(value)),
            "labels" | "selector" | "restartPolicyRules" => Some(value.clone()),
            "annotations" => annotations(value),
            "command" | "args" => value.to_string().contains(PROBE_FLAG).then(|| json!([PROBE_FLAG])),
            "env" => variables(value),
            // A termination message is dropped, because the process writes it and may put anything in it.
            "message" if parent != "terminated" => value.as_str().map(Value::from),
            "template" => Some(self.template(value)),
            _ => self.kept.contains(key).then(|| self.value(key, value)),
        }
    }

    /// Trims a template and adds a digest. Templates that differ only in trimmed fields must still differ, or old pods
    /// would look current.
    fn template(&self, template: &Value) -> Value {
        let mut trimmed = self.value("", template);
        let annotations = template["metadata"]["annotations"].as_object().filter(|entries| !entries.is_empty());
        let digest = self.hasher.hash_one(json!([template["spec"], annotations]).to_string());
        if let Some(spec) = trimmed.get_mut("spec").and_then(Value::as_object_mut) {
            spec.insert("digest".to_owned(), format!("d{digest:016x}").into());
        }
        trimmed
    }
}

fn redact_messages(value: &mut Value, shown: &dyn Fn(&str) -> String) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| redact_messages(item, shown)),
        Value::Object(entries) => {
            for (key, entry) in entries {
                match entry {
                    Value::String(said) if key == "message" => *said = shown(said),
                    _ => redact_messages(entry, shown),
                }
            }
        }
        _ => {}
    }
}

fn setting(stored: &Value) -> Value {
    const HEADERS: &str = "/httpGet/httpHeaders";
    let mut masked = redact::setting(stored);
    let headers = stored.pointer(HEADERS).and_then(Value::as_array).into_iter().flatten();
    for (header, masked) in headers.zip(masked.pointer_mut(HEADERS).and_then(Value::as_array_mut).into_iter().flatten())
    {
        if header["name"]
            .as_str()
            .zip(header["value"].as_str())
            .is_some_and(|(name, value)| rules::is_credential(name, value))
        {
            masked["value"] = STAND_IN.into();
        }
    }
    masked
}

fn annotations(all: &Value) -> Option<Value> {
    let is_kept = |key: &str| key.starts_with(Waiver::PREFIX) || KEPT_ANNOTATIONS.contains(&key);
    let kept = all.as_object()?.iter().filter(|(key, _)| is_kept(key));
    let masked =
        |key: &str, text: &str| if key.starts_with(Waiver::PREFIX) { redact::text(text) } else { text.to_owned() };
    let kept: Map<String, Value> =
        kept.filter_map(|(key, text)| Some((key.clone(), masked(key, text.as_str()?).into()))).collect();
    (!kept.is_empty()).then(|| kept.into())
}

/// Redacts each probe. Istio keeps a map of probes, and Knative keeps one probe or a list of them.
fn each_probe(probes: &Value) -> Value {
    match probes {
        Value::Array(list) => list.iter().map(setting).collect(),
        Value::Object(map) if map.keys().all(|path| path.starts_with('/')) => {
            map.iter().map(|(path, probe)| (path.clone(), setting(probe))).collect()
        }
        probe => setting(probe),
    }
}

fn variables(all: &Value) -> Option<Value> {
    let probes = |variable: &Value| {
        let name = variable["name"].as_str().filter(|name| KEPT_VARIABLES.contains(name))?;
        let probes: Value = serde_json::from_str(variable["value"].as_str()?).ok()?;
        Some(json!({"name": name, "value": each_probe(&probes).to_string()}))
    };
    // The rest of Istio's configuration can hold credentials.
    let drain = |variable: &Value| {
        let text = variable["value"].as_str().filter(|_| variable["name"] == ISTIO_CONFIG)?;
        let config: Value = serde_json::from_str(text).ok()?;
        let kept = json!({ISTIO_DRAIN: config[ISTIO_DRAIN].as_str()?});
        Some(json!({"name": ISTIO_CONFIG, "value": kept.to_string()}))
    };
    let kept: Vec<Value> =
        all.as_array()?.iter().filter_map(|variable| probes(variable).or_else(|| drain(variable))).collect();
    (!kept.is_empty()).then(|| kept.into())
}
