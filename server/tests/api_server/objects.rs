//! Objects as the API server stores them.

use serde_json::{Value, json};

pub(crate) const CREDENTIAL: &str = "s3cr3t-t0ken-value";
pub(crate) const ENV_VALUE: &str = "value-of-an-env-variable";
/// A `Date` header, five minutes after every object was made.
pub(crate) const FIVE_MINUTES_IN: &str = "Wed, 01 Jan 2020 00:05:00 GMT";
const CREATED: &str = "2020-01-01T00:00:00Z";

fn metadata(namespace: &str, name: &str) -> Value {
    json!({"namespace": namespace, "name": name, "uid": format!("uid-{name}"), "generation": 1, "creationTimestamp": CREATED})
}

/// It breaks the rule `slow-restart`, which has a fix.
fn pod_spec() -> Value {
    let header = json!({"name": "Authorization", "value": format!("Bearer {CREDENTIAL}")});
    let container = json!({
        "name": "app",
        "image": "app:1",
        "env": [{"name": "DATABASE", "value": ENV_VALUE}],
        "startupProbe": {"httpGet": {"path": "/startz", "port": 8080, "httpHeaders": [header]}},
        "livenessProbe": {"tcpSocket": {"port": 8080}, "periodSeconds": 30},
        "readinessProbe": {"httpGet": {"path": "/readyz", "port": 8080}},
    });
    json!({"containers": [container], "terminationGracePeriodSeconds": 500})
}

pub(crate) fn deployment(namespace: &str, name: &str) -> Value {
    let spec = json!({"replicas": 1, "template": {"spec": pod_spec()}});
    json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": metadata(namespace, name), "spec": spec})
}

/// A reply that holds it is more than the buffers of two sockets can take.
pub(crate) fn deployment_with_a_huge_probe(namespace: &str, name: &str) -> Value {
    let mut huge = deployment(namespace, name);
    app(&mut huge)["readinessProbe"]["httpGet"]["path"] = "/".repeat(8 << 20).into();
    huge
}

/// A workload of any built-in kind that has a template.
pub(crate) fn workload(kind: &str, namespace: &str, name: &str) -> Value {
    let mut object = deployment(namespace, name);
    object["kind"] = kind.into();
    object["apiVersion"] = match kind {
        "CronJob" | "Job" => "batch/v1",
        "ReplicationController" => "v1",
        _ => "apps/v1",
    }
    .into();
    if kind == "CronJob" {
        object["spec"] = json!({"schedule": "0 0 1 1 *", "jobTemplate": {"spec": object["spec"]}});
    }
    object
}

/// The first container of a pod, or of a workload's template.
pub(crate) fn app(object: &mut Value) -> &mut Value {
    let spec = if object["kind"] == "Pod" { &mut object["spec"] } else { &mut object["spec"]["template"]["spec"] };
    &mut spec["containers"][0]
}

/// As [`pod`], but it has not been ready since it was made.
pub(crate) fn unready_pod(namespace: &str, deployment: &str) -> Value {
    let mut pod = pod(namespace, deployment);
    pod["status"]["conditions"][0]["status"] = "False".into();
    pod["status"]["containerStatuses"][0]["ready"] = false.into();
    pod
}

/// The kubelet's event for a readiness probe that has failed for the five minutes up to [`FIVE_MINUTES_IN`].
pub(crate) fn readiness_failure(pod: &Value, output: &str) -> Value {
    let [namespace, name, uid] = ["namespace", "name", "uid"].map(|key| pod["metadata"][key].as_str().unwrap());
    let about =
        json!({"kind": "Pod", "namespace": namespace, "name": name, "uid": uid, "fieldPath": "spec.containers{app}"});
    json!({
        "apiVersion": "v1", "kind": "Event", "metadata": metadata(namespace, &format!("{name}.1")),
        "involvedObject": about, "type": "Warning", "reason": "Unhealthy", "count": 20,
        "message": format!("Readiness probe failed: {output}"),
        "firstTimestamp": CREATED, "lastTimestamp": "2020-01-01T00:04:59Z",
    })
}

/// A ready pod of a Deployment, named `<deployment>-h4sh-p0d`.
pub(crate) fn pod(namespace: &str, deployment: &str) -> Value {
    let mut metadata = metadata(namespace, &format!("{deployment}-h4sh-p0d"));
    let owner = format!("{deployment}-h4sh");
    metadata["labels"] = json!({"pod-template-hash": "h4sh"});
    metadata["ownerReferences"] =
        json!([{"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": owner, "controller": true}]);
    let status = json!({
        "phase": "Running",
        "conditions": [{"type": "Ready", "status": "True", "lastTransitionTime": CREATED}],
        "containerStatuses": [{"name": "app", "ready": true, "started": true, "state": {"running": {"startedAt": CREATED}}}],
    });
    json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": pod_spec(), "status": status})
}
