use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::condition::{Condition, message};
use super::meta::Meta;
use super::template::{PodSpec, WireContainer, env_hashes};
use super::{ParseError, from_json, or_default};
use crate::model::waiver::Waiver;
use crate::model::workload::{ControllerStatus, Failed, Strategy};
use crate::{Key, Kind, Setting, Template, Workload};

/// The fields of all controller kinds together. Each kind fills only its own fields.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Controller<'a> {
    metadata: Meta,
    #[serde(borrow)]
    spec: Spec<'a>,
    #[serde(deserialize_with = "or_default")]
    status: Status,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Spec<'a> {
    #[serde(borrow, deserialize_with = "or_default")]
    template: PodTemplate<'a>,
    #[serde(borrow)]
    job_template: Option<Box<Controller<'a>>>,
    replicas: Option<u32>,
    paused: bool,
    #[serde(alias = "updateStrategy")]
    strategy: WireStrategy,
    pod_management_policy: Option<String>,
    progress_deadline_seconds: Option<Setting>,
    parallelism: Option<u32>,
    completions: Option<u32>,
    suspend: Option<bool>,
    #[serde(deserialize_with = "or_default")]
    ordinals: Ordinals,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Ordinals {
    start: u32,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct PodTemplate<'a> {
    #[serde(deserialize_with = "or_default")]
    metadata: TemplateMeta,
    #[serde(borrow)]
    spec: Option<&'a RawValue>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct TemplateMeta {
    #[serde(deserialize_with = "or_default")]
    labels: BTreeMap<String, String>,
    #[serde(deserialize_with = "or_default")]
    annotations: BTreeMap<String, String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct WireStrategy {
    r#type: String,
    #[serde(deserialize_with = "or_default")]
    rolling_update: RollingUpdate,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct RollingUpdate {
    max_unavailable: Value,
    max_surge: Value,
    partition: Value,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Status {
    /// This is usually a number, but it is a string on a Rollout.
    observed_generation: Value,
    #[serde(alias = "numberReady", alias = "ready")]
    ready_replicas: u32,
    #[serde(alias = "currentNumberScheduled")]
    replicas: u32,
    #[serde(alias = "updatedNumberScheduled")]
    updated_replicas: Option<u32>,
    desired_number_scheduled: u32,
    update_revision: Option<String>,
    succeeded: u32,
    /// This is a count on a Job, and a list on a CronJob.
    active: Value,
    #[serde(deserialize_with = "or_default")]
    conditions: Vec<Condition>,
}

/// Parses an object of a built-in kind. To parse any kind, use [`super::workloads`].
pub fn workload(kind: Kind, json: &str) -> Result<Workload, ParseError> {
    if kind == Kind::Pod {
        return super::pod::pod_as_workload(json);
    }
    slim(kind, from_json(json)?)
}

/// Builds a workload from only the object's metadata.
pub(crate) fn without_template(kind: Kind, json: &str) -> Result<Workload, ParseError> {
    #[derive(Deserialize)]
    struct Object {
        #[serde(default)]
        metadata: Meta,
    }
    slim(kind, Controller { metadata: from_json::<Object>(json)?.metadata, ..Controller::default() })
}

/// Returns the template and its hash, from an object that holds the settings of one container and of the pod together.
pub(crate) fn lone_container(name: &str, json: &str) -> Result<(Template, u64), ParseError> {
    let wire = from_json::<WireContainer>(json)?;
    let env = env_hashes(std::iter::once(&wire));
    let mut container = wire.slim(0, false);
    container.name = name.to_owned();
    let mut hasher = DefaultHasher::new();
    json.hash(&mut hasher);
    Ok((Template { containers: vec![container], env, ..from_json::<PodSpec>(json)?.into() }, hasher.finish()))
}

/// Returns the conditions in an object's status.
pub(super) fn conditions(json: &str) -> Result<Vec<Condition>, ParseError> {
    #[derive(Deserialize)]
    struct Object {
        #[serde(default, deserialize_with = "or_default")]
        status: Status,
    }
    Ok(from_json::<Object>(json)?.status.conditions)
}

fn slim(kind: Kind, Controller { metadata: meta, spec, status }: Controller<'_>) -> Result<Workload, ParseError> {
    let template = spec.job_template.as_ref().map_or(&spec.template, |job| &job.spec.template);
    let pod_spec = template.spec.map_or("{}", RawValue::get);
    let mut slim_template = Template::from(from_json::<PodSpec>(pod_spec)?);
    super::relay::restore(&mut slim_template, || Some(pod_spec));
    let wanted = wanted(kind, &spec, &status);
    let condition = |name: &str| status.conditions.iter().find(|condition| condition.r#type == name);
    let observed = status.observed_generation.as_i64().or_else(|| status.observed_generation.as_str()?.parse().ok());
    let current = observed.is_none_or(|observed| observed >= meta.generation);
    let failure = condition("ReplicaFailure")
        .filter(|condition| condition.is_true())
        .and_then(|condition| condition.message.as_ref());
    let create_failure = failure.map(|said| message(said, &meta.name, &slim_template));
    let of_template = template.metadata.annotations.iter().filter_map(|(key, reason)| Waiver::read(key, reason));
    let mut workload = Workload {
        origin: None,
        first_ordinal: spec.ordinals.start,
        uid: meta.uid.clone(),
        created: meta.creation_timestamp.unwrap_or_default(),
        generation: meta.generation,
        owner: meta.owner(),
        unmarked_owner: meta.unmarked_owner(),
        managed_by: meta.manager(kind),
        writers: Box::default(),
        template: Arc::new(slim_template),
        template_hash: template_hash(kind, template),
        labels: (&template.metadata.labels).into(),
        waivers: meta.annotations.waivers.iter().cloned().chain(of_template).collect(),
        wanted,
        strategy: strategy(kind, &spec, wanted),
        max_unavailable: kind
            .strategy_key()
            .and_then(|_| Setting::from_value(&spec.strategy.rolling_update.max_unavailable)),
        progress_deadline: spec.progress_deadline_seconds,
        status: ControllerStatus {
            current,
            ready: status.ready_replicas,
            all_updated: current && status.updated_replicas == Some(status.replicas),
            deadline_exceeded: current && condition("Progressing").is_some_and(Condition::is_false),
            create_failure,
            failure: None,
            first_revision: meta.annotations.revision_numbers().first().copied(),
            revision: status.update_revision.or(meta.annotations.template_generation),
        },
        key: Key { namespace: meta.namespace, kind, name: meta.name },
    };
    if let Some(failed) = condition("Failed").filter(|failed| kind == Kind::Job && failed.is_true()) {
        failed.mark(&mut workload, Failed::Job);
    }
    Ok(workload)
}

/// Hashes a template without the labels that a controller adds to its copy, so that the copy and the original match.
fn template_hash(kind: Kind, template: &PodTemplate<'_>) -> u64 {
    let mut hasher = DefaultHasher::new();
    template.spec.map(RawValue::get).hash(&mut hasher);
    template.metadata.annotations.hash(&mut hasher);
    if !kind.facts().runs_to_completion {
        template
            .metadata
            .labels
            .iter()
            .filter(|(key, _)| *key != "pod-template-hash")
            .for_each(|label| label.hash(&mut hasher));
    }
    hasher.finish()
}

fn wanted(kind: Kind, spec: &Spec<'_>, status: &Status) -> u32 {
    match kind {
        Kind::DaemonSet => status.desired_number_scheduled,
        Kind::CronJob => 0,
        Kind::Job => {
            const ENDINGS: [&str; 4] = ["Complete", "Failed", "SuccessCriteriaMet", "FailureTarget"];
            let over = status
                .conditions
                .iter()
                .any(|condition| condition.is_true() && ENDINGS.contains(&condition.r#type.as_str()));
            let parallelism = spec.parallelism.unwrap_or(1);
            match spec.completions {
                _ if over || spec.suspend == Some(true) => 0,
                Some(completions) => parallelism.min(completions.saturating_sub(status.succeeded)),
                // A work-queue Job starts no more pods after one has succeeded.
                None if status.succeeded > 0 => u32::deserialize(&status.active).unwrap_or(0),
                None => parallelism,
            }
        }
        _ => spec.replicas.unwrap_or(1),
    }
}

fn strategy(kind: Kind, spec: &Spec<'_>, wanted: u32) -> Strategy {
    let RollingUpdate { max_unavailable, max_surge, partition } = &spec.strategy.rolling_update;
    let up = |share: &Value| pods_of(share, wanted, 99);
    match (kind, spec.strategy.r#type.as_str()) {
        (Kind::Job | Kind::Pod, _) => Strategy::Immutable,
        (Kind::CronJob, _) => Strategy::FutureJobs,
        (Kind::ReplicaSet | Kind::ReplicationController, _) | (_, "OnDelete") => Strategy::OnDelete,
        _ if spec.paused => Strategy::Paused,
        (_, "Recreate") => Strategy::Recreate,
        (Kind::StatefulSet, _) => Strategy::Ordinal {
            unavailable: up(max_unavailable).unwrap_or(1).max(1),
            partition: up(partition).unwrap_or(0),
            ordered: spec.pod_management_policy.as_deref() != Some("Parallel"),
        },
        (Kind::DaemonSet, _) if up(max_surge).is_some_and(|surge| surge > 0) => Strategy::Rolling { unavailable: 0 },
        (Kind::DaemonSet, _) => Strategy::Rolling { unavailable: up(max_unavailable).unwrap_or(1).max(1) },
        _ => {
            let unavailable = pods_of(max_unavailable, wanted, 0).unwrap_or(wanted / 4);
            // If both `maxSurge` and `maxUnavailable` come to 0, the controller still takes one pod down.
            Strategy::Rolling { unavailable: if up(max_surge) == Some(0) { unavailable.max(1) } else { unavailable } }
        }
    }
}

/// Converts a count, or a percentage of `total`, to a number of pods. A `rounding` of 99 rounds up, and 0 rounds down.
pub(crate) fn pods_of(share: &Value, total: u32, rounding: u64) -> Option<u32> {
    let percent = || share.as_str()?.strip_suffix('%')?.parse::<u32>().ok();
    let pods = share.as_u64().or_else(|| Some((u64::from(percent()?) * u64::from(total) + rounding) / 100))?;
    u32::try_from(pods).ok()
}
