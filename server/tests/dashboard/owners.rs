use health::view::Summary;
use health::{Key, Kind, Time};
use probescope::index::{Index, Resource, SlimObject, WatchTarget};
use serde_json::{Value, json};

const OWNERS: &str = include_str!("../../../end2end/scenarios/owners.yaml");
const NOW: Time = Time(1_000_000);

type Object = (Kind, Value);

/// The scenario's objects, with the ReplicaSet and the ready pod that Kubernetes would make of each.
fn objects() -> Vec<Object> {
    let child = |kind: Kind, parent: &Value, name: String, spec: Value| {
        let owner = json!({"apiVersion": kind.api_version(), "kind": kind.name(), "name": parent["metadata"]["name"], "controller": true});
        let metadata = json!({"namespace": "owners", "name": name, "uid": name, "ownerReferences": [owner]});
        json!({"metadata": metadata, "spec": spec, "status": {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}})
    };
    let mut objects = Vec::new();
    for mut object in serde_saphyr::from_multiple::<Value>(OWNERS).unwrap() {
        let text = |value: &Value| value.as_str().unwrap().to_owned();
        let Some(mut kind) = Kind::of_object(&text(&object["apiVersion"]), &text(&object["kind"])) else { continue };
        objects.push((kind, object.clone()));
        let name = text(&object["metadata"]["name"]);
        if kind == Kind::Deployment {
            (object, kind) = (child(kind, &object, format!("{name}-1"), object["spec"].clone()), Kind::ReplicaSet);
            objects.push((kind, object.clone()));
        }
        if kind == Kind::ReplicaSet && object["spec"]["replicas"] != 0 {
            let spec = object["spec"]["template"]["spec"].clone();
            objects.push((Kind::Pod, child(kind, &object, format!("{name}-pod"), spec)));
        }
    }
    objects
}

fn empty() -> Index {
    let watches = WatchTarget::all(&[]);
    let mut index = Index::new("test", false, &watches);
    for target in &watches {
        let listing = index.objects.begin_list();
        index.end_list(target, listing, None);
    }
    index
}

/// Settles after each object, so that a row which was not marked as changed stays wrong.
fn target(mut index: Index, objects: &[Object]) -> Index {
    for (kind, object) in objects {
        index.apply(SlimObject::read(Resource::Workload(*kind), &object.to_string()), NOW);
        while index.settle(NOW) {}
    }
    index
}

fn rows(index: &Index) -> Vec<Summary> {
    index.rows.iter().map(|row| (**row).clone()).collect()
}

fn shuffled(mut objects: Vec<Object>, mut seed: u64) -> Vec<Object> {
    for last in (1..objects.len()).rev() {
        seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        objects.swap(last, (seed >> 33) as usize % (last + 1));
    }
    objects
}

#[test]
fn each_owner_is_one_row_with_its_pods() {
    let index = target(empty(), &objects());
    let line = |row: &Summary| {
        let evidence = index.evidence(&row.key).unwrap();
        let pods: Vec<_> = evidence.pods().iter().filter(|it| !it.outdated).map(|it| it.pod.name.as_str()).collect();
        format!("{}/{} {} {}", row.key.kind.slug(), row.key.name, row.health.slug(), pods.join(" "))
    };
    let (custom, built_in): (Vec<_>, Vec<_>) = rows(&index).into_iter().partition(|row| row.key.kind.is_custom());
    assert_eq!(
        custom.iter().map(line).collect::<Vec<_>>(),
        [
            "ksvc/greeter healthy greeter-v1-deployment-pod",
            "clowdapp/hello-app healthy hello-app-pod",
            "clowdapp/hello-queue-worker healthy hello-queue-worker-pod",
            "csv/cache-operator-controller-manager healthy cache-operator-controller-manager-pod",
            "rollout/by-reference healthy by-reference-6f7c-pod",
            "rollout/canary healthy canary-6f7c-pod",
        ]
    );
    assert_eq!(
        built_in.iter().map(|row| row.key.name.as_str()).collect::<Vec<_>>(),
        ["copied-annotation", "from-argo-cd", "from-flux", "from-helm", "web-operator-controller-manager"]
    );
}

#[test]
fn the_order_of_arrival_makes_no_difference() {
    let objects = objects();
    let expected = rows(&target(empty(), &objects));
    for seed in 0..40 {
        assert_eq!(rows(&target(empty(), &shuffled(objects.clone(), seed))), expected, "seed {seed}");
    }
}

#[test]
fn a_kind_that_goes_leaves_the_rows_that_there_would_have_been_without_it() {
    let objects = objects();
    for gone in Kind::custom() {
        let mut index = target(empty(), &objects);
        index.discovered(&WatchTarget { resource: Resource::Workload(gone), namespace: None }, false);
        while index.settle(NOW) {}
        let others: Vec<Object> = objects.iter().filter(|(kind, _)| *kind != gone).cloned().collect();
        assert_eq!(rows(&index), rows(&target(empty(), &others)), "{gone:?}");
        assert!(index.status().gaps.is_empty());
    }
}

#[test]
fn during_an_upgrade_the_row_is_that_of_the_version_which_owns_the_deployment() {
    let mut objects = objects();
    let mut next = objects.iter().find(|(kind, _)| *kind == Kind::Csv).unwrap().clone();
    next.1["metadata"]["name"] = "cache-operator.v0.2.0".into();
    objects.push(next);
    let key = Key { namespace: "owners".into(), kind: Kind::Csv, name: "cache-operator-controller-manager".into() };
    for seed in 0..8 {
        let mut index = target(empty(), &shuffled(objects.clone(), seed));
        assert_eq!(index.evidence(&key).unwrap().workload.source().name, "cache-operator.v0.1.0");
        index.objects.remove(Resource::Workload(Kind::Csv), "owners", "cache-operator.v0.1.0", NOW);
        assert_eq!(index.evidence(&key).unwrap().workload.source().name, "cache-operator.v0.2.0");
    }
}
