//! What a list under way lets the index claim, and the work and memory that it spares itself.

use std::sync::Arc;

use health::record::counters::{self, Reading};
use health::view::fleet::Query;
use health::{Health, Kind, Seconds, Time};
use probescope::index::{Index, Resource, SlimObject, WatchState, WatchTarget, probed_nodes_of};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::objects::*;

fn health(index: &Index) -> Vec<Health> {
    index.rows.iter().map(|row| row.health).collect()
}

/// `shop/cart` has a ready pod, and the list of pods has got past `shop` but not past `tools`.
fn half_listed() -> Index {
    let mut index = Index::new("test", false, &WatchTarget::all(&[]));
    let cart = workload(Kind::Deployment, "cart", None, &tcp(80));
    let mut elsewhere = cart.clone();
    elsewhere.1["metadata"]["namespace"] = "tools".into();
    let listing = index.objects.begin_list();
    deliver(&mut index, &[cart, elsewhere, pod("cart", "h", &tcp(80), true)]);
    assert_eq!(health(&index), [Health::Unknown, Health::Unknown]);
    index.end_namespace(&target(Resource::POD), listing, "shop");
    deliver(&mut index, []);
    index
}

#[test]
fn a_namespace_has_its_health_as_soon_as_the_list_of_pods_has_passed_it() {
    let mut index = half_listed();
    assert_eq!(health(&index), [Health::Healthy, Health::Unknown]);
    assert!(index.status().loading.iter().any(|it| it.resource == "pods"));
    index.set_watch_state(&target(Resource::POD), WatchState::Forbidden);
    deliver(&mut index, []);
    assert_eq!(health(&index), [Health::Unknown, Health::Unknown]);
}

#[test]
fn a_list_that_changes_nothing_keeps_every_object_and_assesses_no_row() {
    let mut index = synced();
    let objects = [workload(Kind::Deployment, "cart", None, &tcp(80)), pod("cart", "h", &tcp(80), true)];
    deliver(&mut index, &objects);
    for (resource, object) in &objects {
        let listing = index.objects.begin_list();
        index.apply(SlimObject::read(*resource, &object.to_string()), NOW);
        index.end_list(&target(*resource), listing, None);
    }
    assert!(!index.settle(NOW));
    assert_eq!(index.evidence(&key(Kind::Deployment, "cart")).unwrap().pods().len(), 1);
}

#[test]
fn a_pod_shares_the_template_of_its_workload_and_templates_share_equal_probes() {
    let mut index = synced();
    let [cart, mut search] = ["cart", "search"].map(|name| workload(Kind::Deployment, name, None, &tcp(80)));
    search.1["spec"]["template"]["spec"]["containers"][0]["image"] = "search:1".into();
    deliver(&mut index, &[cart, search, pod("cart", "h", &tcp(80), true)]);
    let [cart, search] = ["cart", "search"].map(|name| index.evidence(&key(Kind::Deployment, name)).unwrap());
    assert!(Arc::ptr_eq(&cart.workload.template, &cart.pods()[0].pod.template));
    let [one, other] = [cart, search].map(|it| it.workload.template.containers[0].settings[2].as_ref().unwrap().json());
    assert!(std::ptr::eq(one, other));
}

#[test]
fn a_page_of_the_fleet_keeps_no_room_for_the_rest() {
    let mut index = synced();
    let fleet = (0..1_000).map(|number| workload(Kind::Deployment, &format!("w{number}"), None, &tcp(80)));
    deliver(&mut index, &fleet.collect::<Vec<_>>());
    assert_eq!(Query::default().run(index.rows.iter()).items.capacity(), 50);
}

#[test]
fn a_kept_query_shows_a_change_that_moves_no_row() {
    let mut index = synced();
    for port in [80, 81] {
        deliver(&mut index, &[workload(Kind::Deployment, "cart", None, &tcp(port))]);
        let listing = index.rows.fleet(&Query::default(), NOW);
        let check = &listing.items[0].probes.get(health::ProbeKind::Readiness).unwrap().describe();
        assert!(check.ends_with(&port.to_string()), "{check}");
    }
}

proptest! {
    #![proptest_config(Config { cases: 4, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_query_that_is_kept_up_to_date_answers_as_one_that_is_run_afresh(
        steps in vec((0..150_usize, 0..5_u8), 500),
    ) {
        let queries = ["limit=3", "sort=-name&offset=4&limit=2", "health=failing&limit=1", "q=W1&sort=pods", "offset=900"];
        let queries = queries.map(|text| Query::parse(text.split('&').filter_map(|pair| pair.split_once('='))).unwrap());
        let mut index = synced();
        // At the end all go, which uses up the spare rows.
        for (number, step) in steps.into_iter().chain((0..150).map(|number| (number, 0))) {
            let name = format!("w{number:03}");
            let mut object = workload(Kind::Deployment, &name, None, &tcp(80));
            object.1["spec"]["replicas"] = (step % 3).into();
            match step {
                0 => index.objects.remove(object.0, "shop", &name, NOW),
                4 => deliver(&mut index, &[object, pod(&name, "h", &tcp(80), true)]),
                _ => deliver(&mut index, &[object]),
            }
            deliver(&mut index, []);
            for query in &queries {
                prop_assert_eq!(index.rows.fleet(query, NOW), query.run(index.rows.iter()));
            }
        }
    }
}

#[test]
fn in_a_large_fleet_more_passes_wait_their_turn_but_a_failure_does_not() {
    let mut index = synced();
    let mut running = pod("w0", "h", &tcp(80), true);
    running.1["spec"]["nodeName"] = "node".into();
    let fleet = (0..1_000).map(|number| workload(Kind::Deployment, &format!("w{number}"), None, &tcp(80)));
    deliver(&mut index, &fleet.chain([running]).collect::<Vec<_>>());
    let mut shown_after = |at: Time, passed: u32, failed: u32| {
        let of = r#"container="app",namespace="shop",pod="w0-h-x",probe_type="Readiness""#;
        let line = |result, count| format!("prober_probe_total{{{of},result=\"{result}\"}} {count}\n");
        let text = line("successful", passed) + &line("failed", failed);
        index.record("node", &counters::parse(&text), Reading { at, next_within: 30 });
        index.settle(at);
        let row = index.rows.iter().next().unwrap();
        row.probes.get(health::ProbeKind::Readiness).unwrap().passed
    };
    assert_eq!(shown_after(NOW, 10, 0), Some(10));
    assert_eq!(shown_after(NOW + Seconds(1), 11, 0), Some(10));
    assert_eq!(shown_after(NOW + Seconds(5), 12, 0), Some(12));
    assert_eq!(shown_after(NOW + Seconds(6), 13, 1), Some(13));
}

#[test]
fn in_a_large_fleet_a_row_gathers_the_first_counts_of_its_other_pods() {
    let mut index = synced();
    let pods = ["a", "b", "c"].map(|hash| {
        let mut running = pod("w0", hash, &tcp(80), true);
        running.1["spec"]["nodeName"] = hash.into();
        running
    });
    let fleet = (0..1_000).map(|number| workload(Kind::Deployment, &format!("w{number}"), None, &tcp(80)));
    deliver(&mut index, &fleet.chain(pods).collect::<Vec<_>>());
    assert_eq!(probed_nodes_of(&index, &key(Kind::Deployment, "w0")).len(), 3);
    let mut shown_after = |at: Time, node: &str| {
        let of = format!(r#"container="app",namespace="shop",pod="w0-{node}-x",probe_type="Readiness""#);
        let text = format!("prober_probe_total{{{of},result=\"successful\"}} 10");
        index.record(node, &counters::parse(&text), Reading { at, next_within: 30 });
        index.settle(at);
        index.rows.iter().next().unwrap().probes.get(health::ProbeKind::Readiness).unwrap().passed
    };
    assert_eq!(shown_after(NOW, "a"), Some(10));
    assert_eq!(shown_after(NOW + Seconds(1), "b"), Some(10));
    assert_eq!(shown_after(NOW + Seconds(2), "c"), Some(10));
    assert_eq!(shown_after(NOW + Seconds(5), "no-such-node"), Some(30));
}
