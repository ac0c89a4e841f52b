//! Objects as the API server stores them.

use serde_json::{Value, json};

pub(crate) const CREDENTIAL: &str = "s3cr3t-t0ken-value";
pub(crate) const ENV_VALUE: &str = "value-of-an-env-variable";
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
