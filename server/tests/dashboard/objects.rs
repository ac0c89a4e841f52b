//! Objects as the API server sends them, all in the namespace `shop`.

use health::{Key, Kind, Seconds, Time};
use probescope::index::{Index, Resource, SlimObject, WatchState, WatchTarget};
use serde_json::{Value, json};

pub(crate) const NOW: Time = Time(1_800_001_000);
const LONG_AGO: Time = Time(1_800_000_000);

pub(crate) type Object = (Resource, Value);

pub(crate) fn key(kind: Kind, name: &str) -> Key {
    Key { namespace: "shop".to_owned(), kind, name: name.to_owned() }
}

fn metadata(name: &str, owner: Option<(Kind, &str)>) -> Value {
    let owners = owner.map(|(kind, name)| json!([{"apiVersion": kind.api_version(), "kind": kind.name(), "name": name, "controller": true}]));
    json!({"namespace": "shop", "name": name, "uid": format!("uid-{name}"), "creationTimestamp": LONG_AGO, "ownerReferences": owners})
}

fn spec(probe: &Value) -> Value {
    let env = json!([{"name": "DATABASE", "value": "env-value"}]);
    json!({"containers": [{"name": "app", "image": "app:1", "env": env, "readinessProbe": probe}]})
}

pub(crate) fn tcp(port: u16) -> Value {
    json!({"tcpSocket": {"port": port}})
}

pub(crate) fn workload(kind: Kind, name: &str, owner: Option<(Kind, &str)>, probe: &Value) -> Object {
    let object = json!({"metadata": metadata(name, owner), "spec": {"replicas": 1, "template": {"spec": spec(probe)}}});
    (Resource::Workload(kind), object)
}

/// A pod of the ReplicaSet `<deployment>-<hash>`.
pub(crate) fn pod(deployment: &str, hash: &str, probe: &Value, ready: bool) -> Object {
    let pod_owner = format!("{deployment}-{hash}");
    let mut metadata = metadata(&format!("{pod_owner}-x"), Some((Kind::ReplicaSet, &pod_owner)));
    metadata["labels"] = json!({"pod-template-hash": hash});
    let status = json!({
        "phase": "Running",
        "conditions": [{"type": "Ready", "status": if ready { "True" } else { "False" }, "lastTransitionTime": LONG_AGO}],
        "containerStatuses": [{"name": "app", "ready": ready, "started": true, "state": {"running": {"startedAt": LONG_AGO}}}],
    });
    (Resource::POD, json!({"metadata": metadata, "spec": spec(probe), "status": status}))
}

pub(crate) fn failure(pod: &str, number: i64, output: &str) -> Object {
    let event = json!({
        "metadata": {"namespace": "shop", "name": format!("{pod}.{number}")},
        "involvedObject": {"name": pod, "uid": format!("uid-{pod}"), "fieldPath": "spec.containers{app}"},
        "type": "Warning", "reason": "Unhealthy", "message": format!("Readiness probe failed: {output}"),
        "lastTimestamp": LONG_AGO + Seconds(number),
    });
    (Resource::Event, event)
}

pub(crate) fn target(resource: Resource) -> WatchTarget {
    WatchTarget { resource, namespace: None }
}

/// An index whose first sync found nothing.
pub(crate) fn synced() -> Index {
    let watches = WatchTarget::all(&[]);
    let mut index = Index::new("test", false, &watches);
    for target in &watches {
        let listing = index.objects.begin_list();
        index.end_list(target, listing, None);
        index.set_watch_state(target, WatchState::Live);
    }
    index
}

pub(crate) fn deliver<'a>(index: &mut Index, objects: impl IntoIterator<Item = &'a Object>) {
    for (resource, object) in objects {
        index.apply(SlimObject::read(*resource, &object.to_string()), NOW);
    }
    while index.settle(NOW) {}
}
