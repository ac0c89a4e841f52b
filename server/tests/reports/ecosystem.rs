//! Small copies of what other controllers, meshes and kubelets leave in a cluster. Each is opened as a snapshot.

mod controllers;
mod knative;
mod kubelets;

use health::view::fleet::Query;
use health::{Key, Kind, Time};
use probescope::service::Authorized;
use serde_json::{Value, json};

use crate::saved::{fixture, open};

fn ago(seconds: i64) -> Time {
    Time(1_800_000_000 - seconds)
}

/// Applies a JSON merge patch.
fn with(mut object: Value, patch: Value) -> Value {
    json_patch::merge(&mut object, &patch);
    object
}

fn object(api_version: &str, kind: &str, name: &str, owner: Option<&Value>) -> Value {
    let owners = owner.map(|owner| {
        json!([{"apiVersion": owner["apiVersion"], "kind": owner["kind"], "name": owner["metadata"]["name"], "controller": true}])
    });
    let metadata = json!({
        "namespace": "shop", "name": name, "uid": format!("{kind}-{name}"), "creationTimestamp": ago(3_600), "ownerReferences": owners,
    });
    json!({"apiVersion": api_version, "kind": kind, "metadata": metadata})
}

fn spec(replicas: u32, containers: &Value) -> Value {
    json!({"spec": {"replicas": replicas, "template": {"spec": {"containers": containers}}}})
}

fn get(path: &str, port: impl Into<Value>) -> Value {
    json!({"httpGet": {"path": path, "port": port.into()}})
}

fn condition(name: &str, status: &str, reason: &str) -> Value {
    json!({"type": name, "status": status, "reason": reason, "message": format!("It is {reason}"), "lastTransitionTime": ago(60)})
}

fn running(name: &str, ready: bool, age: i64) -> Value {
    json!({"name": name, "ready": ready, "started": true, "state": {"running": {"startedAt": ago(age)}}})
}

fn exit(code: i32, started: i64, finished: i64) -> Value {
    json!({"terminated": {"exitCode": code, "startedAt": ago(started), "finishedAt": ago(finished)}})
}

/// A container that was killed 30 s after its start, and waits to start again.
fn killed(name: &str) -> Value {
    let waiting = json!({"waiting": {"reason": "CrashLoopBackOff"}});
    json!({"name": name, "ready": false, "restartCount": 4, "state": waiting, "lastState": exit(137, 50, 20)})
}

/// A pod named `<owner>-x`, which is `age` seconds old.
fn pod(owner: &Value, containers: &Value, statuses: &[Value], age: i64) -> Value {
    let is_ready = statuses.iter().all(|status| status["ready"] == true);
    let ready =
        json!({"type": "Ready", "status": if is_ready { "True" } else { "False" }, "lastTransitionTime": ago(age)});
    let name = format!("{}-x", owner["metadata"]["name"].as_str().unwrap());
    let rest = json!({
        "metadata": {"creationTimestamp": ago(age)},
        "spec": {"containers": containers},
        "status": {"phase": "Running", "podIP": "10.0.0.7", "conditions": [ready], "containerStatuses": statuses},
    });
    with(object("v1", "Pod", &name, Some(owner)), rest)
}

fn event(pod: &Value, container: &str, reason: &str, message: &str) -> Value {
    let name = &pod["metadata"]["name"];
    let about = json!({"kind": "Pod", "name": name, "uid": pod["metadata"]["uid"], "fieldPath": format!("spec.containers{{{container}}}")});
    let rest = json!({
        "involvedObject": about, "reason": reason, "message": message, "count": 3,
        "type": if reason == "Killing" { "Normal" } else { "Warning" }, "firstTimestamp": ago(45), "lastTimestamp": ago(22),
    });
    with(object("v1", "Event", &format!("{}.{reason}.{}", name.as_str().unwrap(), message.len()), None), rest)
}

/// The events of a liveness probe that failed with `output` until it killed the container.
fn liveness_kill(pod: &Value, container: &str, output: &str) -> [Value; 2] {
    let killing = format!("Container {container} failed liveness probe, will be restarted");
    [
        event(pod, container, "Unhealthy", &format!("Liveness probe failed: {output}")),
        event(pod, container, "Killing", &killing),
    ]
}

fn cluster(items: impl IntoIterator<Item = Value>) -> Authorized {
    let mut snapshot = fixture();
    snapshot["time"] = json!(ago(0));
    snapshot["namespaces"] = json!([]);
    snapshot["items"] = items.into_iter().collect();
    let lists = Kind::stored().map(|kind| (kind.api_version(), kind.name())).chain([("v1".to_owned(), "Event")]);
    snapshot["lists"] =
        lists.map(|(version, kind)| json!({"apiVersion": version, "kind": kind, "namespace": null})).collect();
    open(&snapshot.to_string()).unwrap()
}

fn rows(cluster: &Authorized) -> Vec<Key> {
    cluster.fleet(&Query::default()).items.iter().map(|row| row.key.clone()).collect()
}

/// Returns the details of the only row that the objects make.
async fn only_row(items: impl IntoIterator<Item = Value>) -> Value {
    let cluster = cluster(items);
    let rows = rows(&cluster);
    assert_eq!(rows.len(), 1, "{rows:?}");
    json!(cluster.workload(&rows[0]).await.unwrap())
}

/// Returns the health, the rollout's stage, and each cause.
fn verdict(detail: &Value) -> String {
    let causes = detail["diagnoses"].as_array().unwrap().iter().map(|diagnosis| &diagnosis["cause"]);
    let words = [&detail["health"], &detail["rollout"]["stage"]].into_iter().chain(causes);
    words.map(|word| word.as_str().unwrap()).collect::<Vec<_>>().join(" ")
}

fn says(text: &Value, part: &str) -> bool {
    text.to_string().contains(part)
}
