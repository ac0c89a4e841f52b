//! Pods are kept packed. Nothing may be lost by it, and no unpacked copy may linger or go stale.

use std::sync::Arc;

use health::record::counters::{self, Reading};
use health::{Kind, PodMemory, Seconds, parse};
use probescope::index::store::Store;
use probescope::index::{Index, Resource};
use serde_json::json;

use crate::objects::*;

fn pod_on(node: &str, deployment: &str) -> Object {
    let mut object = pod(deployment, "h", &tcp(80), true);
    object.1["spec"]["nodeName"] = node.into();
    object
}

/// Each unpacked pod holds its template once more.
fn holders(index: &Index, pod: &str) -> usize {
    Arc::strong_count(&index.objects.pod("shop", pod).unwrap().0.template)
}

#[test]
fn a_pod_and_its_history_come_back_as_they_went_in() {
    let mut object = pod_on("node", "cart");
    let exit = json!({"exitCode": -1, "reason": "Érror", "startedAt": "1969-01-01T00:00:00Z"});
    object.1["metadata"]["deletionTimestamp"] = "2027-01-15T08:20:00Z".into();
    object.1["spec"]["readinessGates"] = json!([{"conditionType": "example.com/lb"}]);
    object.1["status"]["hostIP"] = "fd00::7".into();
    object.1["status"]["message"] = "evicted".into();
    object.1["status"]["initContainerStatuses"] = json!([
        {"name": "done", "state": {"terminated": exit}},
        {"name": "stuck", "restartCount": u32::MAX, "state": {"waiting": {"reason": "A", "message": "b"}}, "lastState": {"terminated": exit}},
    ]);
    let mut index = synced();
    let mut memory = PodMemory::default();
    let expected = parse::pod(&object.1.to_string()).unwrap().pod;
    deliver(&mut index, [&object]);
    memory.observe(None, &expected, NOW);
    for failed in 1..20 {
        let of = r#"container="app",namespace="shop",pod="cart-h-x",probe_type="Readiness""#;
        let text = ["failed", "successful"].map(|it| format!("prober_probe_total{{{of},result=\"{it}\"}} {failed}\n"));
        let text = text.concat();
        let reading = Reading { at: NOW + Seconds(failed), next_within: 30 };
        let scrape = counters::parse(&text);
        index.record("node", &scrape, reading);
        memory.record(&expected, scrape.pods().next().unwrap().2, reading);
        assert_eq!(index.objects.pod("shop", "cart-h-x"), Some((&expected, &memory)));
    }
    assert_eq!(memory.outcomes(), (1, 19));
}

#[test]
fn copies_made_for_a_reader_go_with_the_next_batch() {
    let mut index = synced();
    deliver(&mut index, &[workload(Kind::Deployment, "cart", None, &tcp(80)), pod_on("a", "cart"), pod_on("a", "x")]);
    let alone = holders(&index, "x-h-x");
    index.evidence(&key(Kind::Deployment, "cart")).unwrap();
    assert_eq!(holders(&index, "x-h-x"), alone + 1);
    index.settle(NOW);
    assert_eq!(holders(&index, "x-h-x"), alone);
}

#[tokio::test]
async fn a_walk_over_the_fleet_never_has_all_of_it_unpacked() {
    let mut index = synced();
    let names = (0..3_000).map(|number| format!("w{number}"));
    deliver(&mut index, &names.clone().map(|name| pod_on("a", &name)).collect::<Vec<_>>());
    let store = Store::start(index);
    let held: Vec<usize> = names.map(|name| store.read(|index| holders(index, &format!("{name}-h-x")))).collect();
    assert_eq!(held.iter().max().unwrap() - held[0], 1_000);
}

#[test]
fn a_node_is_probed_for_as_long_as_it_has_a_probed_pod() {
    let standing = |index: &Index| {
        let mut nodes: Vec<_> =
            index.objects.probed_nodes.all().into_iter().map(|it| (it.name, it.address.is_some())).collect();
        nodes.sort();
        (nodes, index.objects.probed_nodes.pod_count())
    };
    let [mut one, two, mut three] = [("a", "one"), ("a", "two"), ("b", "three")].map(|it| pod_on(it.0, it.1));
    one.1["status"]["hostIP"] = "10.0.0.1".into();
    let mut index = synced();
    deliver(&mut index, [&one, &two, &three]);
    assert_eq!(standing(&index), (vec![("a".to_owned(), true), ("b".to_owned(), false)], 3));
    three.1["status"]["phase"] = "Succeeded".into();
    deliver(&mut index, [&three]);
    index.objects.remove(Resource::POD, "shop", "one-h-x", NOW);
    assert_eq!(standing(&index), (vec![("a".to_owned(), false)], 1));
}
