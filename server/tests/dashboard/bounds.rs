use health::{Kind, Seconds};

use crate::objects::*;

#[test]
fn events_outlive_the_clusters_own_copy_only_while_their_pod_is_there() {
    let mut index = synced();
    let cart = [workload(Kind::Deployment, "cart", None, &tcp(80)), pod("cart", "h", &tcp(80), false)];
    deliver(&mut index, cart.iter().chain(&[failure("cart-h-x", 1, "refused"), failure("gone-x", 1, "refused")]));
    let kept = |index: &probescope::index::Index| {
        ["uid-cart-h-x", "uid-gone-x"].map(|uid| index.objects.events_about("shop", uid).len())
    };
    index.settle(NOW + Seconds(600));
    assert_eq!(kept(&index), [1, 1]);
    index.settle(NOW + Seconds(4_000));
    assert_eq!(kept(&index), [1, 0]);
}

#[test]
fn the_fields_of_an_event_are_kept_short() {
    let mut index = synced();
    let mut event = failure("cart-h-x", 1, &"o".repeat(1 << 20));
    event.1["reason"] = "R".repeat(1 << 20).into();
    event.1["involvedObject"]["name"] = "n".repeat(1 << 20).into();
    event.1["involvedObject"]["fieldPath"] = format!("spec.containers{{{}}}", "c".repeat(1 << 20)).into();
    deliver(&mut index, [&event]);
    let kept = index.objects.events_about("shop", "uid-cart-h-x");
    assert_eq!(kept.len(), 1);
    assert!(format!("{kept:?}").len() < 3_000);
}

#[test]
fn a_namespace_whose_objects_are_gone_is_forgotten() {
    let mut index = synced();
    let cart = [workload(Kind::Deployment, "cart", None, &tcp(80)), pod("cart", "h", &tcp(80), false)];
    deliver(&mut index, cart.iter().chain(&[failure("cart-h-x", 1, "refused")]));
    for (resource, object) in &cart {
        index.objects.remove(*resource, "shop", object["metadata"]["name"].as_str().unwrap(), NOW);
    }
    index.settle(NOW + Seconds(60));
    assert!(index.objects.events_about("shop", "uid-cart-h-x").is_empty());
}

#[test]
fn a_retired_replica_set_keeps_its_pods_and_its_place_in_any_order() {
    let set = |deployment: &str, hash: &str, replicas: u32, port: u16| {
        let mut set = workload(
            Kind::ReplicaSet,
            &format!("{deployment}-{hash}"),
            Some((Kind::Deployment, deployment)),
            &tcp(port),
        );
        set.1["spec"]["replicas"] = replicas.into();
        set
    };
    let mut leaving = pod("cart", "old", &tcp(80), true);
    leaving.1["metadata"]["labels"] = serde_json::json!({});
    let mut objects = [
        workload(Kind::Deployment, "cart", None, &tcp(80)),
        set("cart", "old", 0, 79),
        set("cart-api", "old", 0, 79),
        leaving,
    ];
    for _ in 0..objects.len() {
        objects.rotate_left(1);
        let mut index = synced();
        deliver(&mut index, &objects);
        let seen = |index: &probescope::index::Index| {
            let evidence = index.evidence(&key(Kind::Deployment, "cart")).unwrap();
            (
                evidence.retired.len(),
                evidence.pod_owners.len(),
                Vec::from_iter(evidence.pods().iter().map(|pod| pod.outdated)),
            )
        };
        assert_eq!(seen(&index), (1, 0, vec![true]));
        deliver(&mut index, [&set("cart", "old", 1, 79)]);
        assert_eq!(seen(&index), (0, 1, vec![true]));
        deliver(&mut index, [&set("cart", "old", 0, 79)]);
        let listing = index.objects.begin_list();
        index.end_list(&target(set("cart", "old", 0, 79).0), listing, None);
        assert_eq!(seen(&index), (0, 0, vec![]));
    }
}

#[test]
fn a_row_of_thousands_of_pods_rests_between_assessments() {
    let mut index = synced();
    let pods: Vec<_> = (0..2_000).map(|number| pod("cart", &format!("h{number}"), &tcp(80), true)).collect();
    deliver(&mut index, pods.iter().chain([&workload(Kind::Deployment, "cart", None, &tcp(80))]));
    deliver(&mut index, [&pod("cart", "h7", &tcp(80), false)]);
    let ready = |index: &probescope::index::Index| index.rows.iter().next().unwrap().ready;
    assert_eq!(ready(&index), Some(2_000));
    index.settle(NOW + Seconds(1));
    assert_eq!(ready(&index), Some(1_999));
}
