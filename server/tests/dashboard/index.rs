use health::{Health, Kind, Seconds};
use probescope::index::{Index, Resource, WatchState};
use serde_json::json;

use crate::objects::*;

fn rows(index: &Index) -> Vec<(String, Health)> {
    index.rows.iter().map(|row| (row.key.name.clone(), row.health)).collect()
}

fn row(name: &str, health: Health) -> (String, Health) {
    (name.to_owned(), health)
}

fn orders<T: Clone>(items: &[T]) -> Vec<Vec<T>> {
    if items.is_empty() {
        return vec![Vec::new()];
    }
    let starting_with = |first: usize| {
        let rest = [&items[..first], &items[first + 1..]].concat();
        orders(&rest).into_iter().map(move |order| [&items[first..=first], &order].concat())
    };
    (0..items.len()).flat_map(starting_with).collect()
}

#[test]
fn a_rollout_reads_the_same_in_whatever_order_its_objects_arrive() {
    let cart = Some((Kind::Deployment, "cart"));
    let objects = [
        workload(Kind::Deployment, "cart", None, &tcp(81)),
        workload(Kind::ReplicaSet, "cart-old", cart, &tcp(80)),
        pod("cart", "old", &tcp(80), true),
        pod("cart", "new", &tcp(81), false),
        failure("cart-new-x", 1, "dial tcp 10.0.0.1:81: connect: connection refused"),
    ];
    for order in orders(&objects) {
        let mut index = synced();
        order.iter().for_each(|object| deliver(&mut index, [object]));
        assert_eq!(rows(&index), [row("cart", Health::Failing)]);
        assert_eq!(index.rows.iter().next().unwrap().cause, Some(health::Cause::ConnectionRefused));
        let evidence = index.evidence(&key(Kind::Deployment, "cart")).unwrap();
        let pods: Vec<_> = evidence.pods().iter().map(|it| (it.pod.name.as_str(), it.outdated)).collect();
        assert_eq!(pods, [("cart-old-x", true), ("cart-new-x", false)]);
    }
}

#[test]
fn a_deployment_does_not_claim_the_pods_of_one_with_a_longer_name() {
    let mut index = synced();
    let named = |name| workload(Kind::Deployment, name, None, &tcp(80));
    deliver(&mut index, &[named("cart"), named("cart-api"), pod("cart-api", "h", &tcp(80), true)]);
    assert_eq!(rows(&index), [row("cart", Health::Failing), row("cart-api", Health::Healthy)]);
}

#[test]
fn a_pod_that_only_its_replica_set_can_place_is_not_missing_while_that_is_unread() {
    let mut index = synced();
    let sets = target(Resource::Workload(Kind::ReplicaSet));
    index.set_watch_state(&sets, WatchState::Forbidden);
    let mut unlabelled = pod("cart", "h", &tcp(80), true);
    unlabelled.1["metadata"]["labels"] = json!({});
    let named = |name| workload(Kind::Deployment, name, None, &tcp(80));
    deliver(&mut index, &[unlabelled, named("cart"), named("lift")]);
    assert_eq!(rows(&index), [row("cart", Health::Unknown), row("lift", Health::Failing)]);

    deliver(&mut index, &[workload(Kind::ReplicaSet, "cart-h", Some((Kind::Deployment, "cart")), &tcp(80))]);
    assert_eq!(rows(&index)[0], row("cart", Health::Healthy));
}

#[test]
fn a_new_list_removes_what_was_deleted_while_nobody_watched() {
    let mut index = synced();
    let [kept, gone] = ["kept", "gone"].map(|name| workload(Kind::Deployment, name, None, &tcp(80)));
    deliver(&mut index, [&kept, &gone, &pod("kept", "h", &tcp(80), true)]);
    let listing = index.objects.begin_list();
    deliver(&mut index, [&kept]);
    assert_eq!(rows(&index).len(), 2, "nothing goes before the list is whole");
    index.end_list(&target(kept.0), listing, None);
    deliver(&mut index, []);
    assert_eq!(rows(&index), [row("kept", Health::Healthy)]);
}

#[test]
fn health_is_unknown_once_pods_are_forbidden() {
    let mut index = synced();
    deliver(&mut index, &[workload(Kind::Deployment, "cart", None, &tcp(80)), pod("cart", "h", &tcp(80), true)]);
    index.set_watch_state(&target(Resource::POD), WatchState::Forbidden);
    deliver(&mut index, []);
    assert_eq!(rows(&index), [row("cart", Health::Unknown)]);
    assert_eq!(index.status().gaps[0].message, "You may not list pods, so health and probe states are unknown.");
}

#[test]
fn an_unreadable_object_is_named_and_costs_no_other() {
    let mut index = synced();
    let [good, mut odd] = ["good", "odd"].map(|name| workload(Kind::Deployment, name, None, &tcp(80)));
    let corrected = odd.clone();
    odd.1["spec"]["template"]["spec"]["containers"] = json!("env-value");
    deliver(&mut index, [&odd, &good]);
    assert_eq!(rows(&index), [row("good", Health::Failing)]);
    assert_eq!(index.status().gaps[0].message, "1 object could not be read, such as shop/odd among the Deployments.");
    deliver(&mut index, [&corrected]);
    assert_eq!((rows(&index).len(), index.status().gaps.len()), (2, 0));
}

#[test]
fn a_flood_of_events_keeps_only_the_newest_of_a_pod() {
    let mut index = synced();
    deliver(&mut index, &[workload(Kind::Deployment, "cart", None, &tcp(80)), pod("cart", "h", &tcp(80), false)]);
    let own = (0..100).map(|number| failure("cart-h-x", number, "no"));
    let orphans = (0..1_000).map(|number| failure(&format!("gone-{number}"), 200 + number, "no"));
    deliver(&mut index, &own.chain(orphans).collect::<Vec<_>>());
    let evidence = index.evidence(&key(Kind::Deployment, "cart")).unwrap();
    let events = evidence.pods()[0].events;
    assert_eq!((events.len(), events[31].name.as_str()), (32, "cart-h-x.99"));
}

#[test]
fn a_row_is_assessed_again_when_a_deadline_passes() {
    let mut index = synced();
    deliver(&mut index, &[workload(Kind::Deployment, "cart", None, &tcp(80)), pod("cart", "h", &tcp(80), true)]);
    index.objects.remove(Resource::POD, "shop", "cart-h-x", NOW);
    deliver(&mut index, []);
    assert_eq!(rows(&index), [row("cart", Health::Starting)]);
    assert!(!index.settle(NOW + Seconds(5)), "nothing is due yet");
    assert!(index.settle(NOW + Seconds(30)));
    assert_eq!(rows(&index), [row("cart", Health::Failing)]);
}

#[test]
fn a_lost_cluster_is_stale_until_every_watch_has_reopened() {
    let mut index = synced();
    index.watches.heard(NOW);
    index.watches.lose("connection refused".to_owned());
    index.watches.heard(NOW + Seconds(60));
    deliver(&mut index, []);
    assert_eq!(index.status().outage.unwrap().data_from, Some(NOW));
    probescope::index::WatchTarget::all(&[]).iter().for_each(|target| index.set_watch_state(target, WatchState::Live));
    deliver(&mut index, []);
    assert_eq!(index.status().outage, None);
}

#[test]
fn stale_data_is_assessed_as_of_the_last_contact() {
    let (resource, mut starting) = pod("cart", "a", &tcp(80), false);
    starting["metadata"]["creationTimestamp"] = json!(NOW);
    starting["status"]["conditions"][0]["lastTransitionTime"] = json!(NOW);
    starting["status"]["containerStatuses"][0]["state"]["running"]["startedAt"] = json!(NOW);
    let mut index = synced();
    index.watches.heard(NOW);
    deliver(&mut index, &[workload(Kind::Deployment, "cart", None, &tcp(80)), (resource, starting)]);
    let at = |index: &mut Index, seconds: i64| {
        while index.settle(NOW + Seconds(seconds)) {}
        rows(index)
    };
    assert_eq!(at(&mut index, 1), [row("cart", Health::Starting)]);
    assert_eq!(at(&mut index, 900), [row("cart", Health::Failing)], "the outage has not been noticed yet");

    index.watches.lose("no route".to_owned());
    assert_eq!(at(&mut index, 901), [row("cart", Health::Starting)]);
    assert_eq!(at(&mut index, 5_000), [row("cart", Health::Starting)]);

    index.watches.heard(NOW + Seconds(5_001));
    for target in probescope::index::WatchTarget::all(&[]) {
        index.set_watch_state(&target, WatchState::Live);
    }
    assert_eq!(at(&mut index, 5_001), [row("cart", Health::Failing)]);
}

#[test]
fn deleted_pods_that_had_trouble_are_remembered_within_limits() {
    let mut index = synced();
    deliver(&mut index, &[workload(Kind::Deployment, "cart", None, &tcp(80))]);
    for number in 0..20 {
        let (resource, mut object) = pod("cart", &format!("h{number}"), &tcp(80), true);
        object["status"]["containerStatuses"][0]["restartCount"] = json!(number % 2);
        deliver(&mut index, &[(resource, object)]);
        index.objects.remove(resource, "shop", &format!("cart-h{number}-x"), NOW + Seconds(number));
    }
    let remembered = |index: &Index| -> Vec<i64> {
        index
            .evidence(&key(Kind::Deployment, "cart"))
            .unwrap()
            .troubled()
            .iter()
            .map(|past| (past.deleted - NOW).0)
            .collect()
    };
    assert_eq!(remembered(&index), [5, 7, 9, 11, 13, 15, 17, 19]);
    while index.settle(NOW + Seconds(24 * 3_600) + Seconds(16)) {}
    assert_eq!(remembered(&index), [17, 19]);
}

#[test]
fn stops_are_remembered_within_limits_and_go_with_their_workload() {
    let mut index = synced();
    let cart = workload(Kind::Deployment, "cart", None, &tcp(80));
    deliver(&mut index, [&cart]);
    for number in 0..12 {
        let (resource, mut object) = pod("cart", &format!("h{number}"), &tcp(80), true);
        deliver(&mut index, &[(resource, object.clone())]);
        object["metadata"]["deletionTimestamp"] = json!(NOW + Seconds(number) + Seconds(30));
        object["metadata"]["deletionGracePeriodSeconds"] = json!(30);
        deliver(&mut index, &[(resource, object)]);
        index.objects.remove(resource, "shop", &format!("cart-h{number}-x"), NOW + Seconds(60));
    }
    let remembered = |index: &Index| -> Vec<i64> {
        index
            .evidence(&key(Kind::Deployment, "cart"))
            .unwrap()
            .stops()
            .iter()
            .map(|stop| (stop.began - NOW).0)
            .collect()
    };
    assert_eq!(remembered(&index), (2..12).collect::<Vec<_>>());
    let later = NOW + Seconds(8 * 24 * 3_600) + Seconds(10);
    while index.settle(later) {}
    assert_eq!(remembered(&index), [10, 11]);

    let mut successor = cart.clone();
    successor.1["metadata"]["uid"] = json!("another");
    successor.1["metadata"]["creationTimestamp"] = json!(later);
    index.objects.remove(cart.0, "shop", "cart", later);
    deliver(&mut index, [&successor]);
    assert!(remembered(&index).is_empty());
}

#[test]
fn a_deleted_pod_counts_for_its_own_workload_and_not_for_a_later_one_of_that_name() {
    // The times count from the creation of the workload that has the name now.
    for (case, created, deleted, is_own) in [
        ("made and deleted in the workload's first second", 0, 0, true),
        ("made later", 5, 9, true),
        ("adopted after an orphaning delete", -100, 5, true),
        ("deleted with an earlier workload, in the same second", -100, 0, false),
        ("deleted with an earlier workload, and still stopping", -100, -10, false),
    ] {
        let mut index = synced();
        let mut cart = workload(Kind::Deployment, "cart", None, &tcp(80));
        cart.1["metadata"]["creationTimestamp"] = json!(NOW);
        let (resource, mut object) = pod("cart", "h1", &tcp(80), true);
        object["metadata"]["creationTimestamp"] = json!(NOW + Seconds(created));
        object["spec"]["containers"][0]["lifecycle"] = json!({"preStop": {"sleep": {"seconds": 5}}});
        object["status"]["containerStatuses"][0]["restartCount"] = json!(1);
        deliver(&mut index, &[cart, (resource, object.clone())]);
        object["metadata"]["deletionTimestamp"] = json!(NOW + Seconds(deleted) + Seconds(30));
        object["metadata"]["deletionGracePeriodSeconds"] = json!(30);
        deliver(&mut index, &[(resource, object)]);
        index.objects.remove(resource, "shop", "cart-h1-x", NOW + Seconds(deleted) + Seconds(30));

        let evidence = index.evidence(&key(Kind::Deployment, "cart")).unwrap();
        let counts = [evidence.stops().len(), evidence.troubled().len(), evidence.just_deleted().count()];
        assert_eq!(counts, [usize::from(is_own); 3], "{case}");
    }
}
