use health::model::archive::Archived;
use health::record::timeline::timeline;
use health::view::Access;
use health::view::revision::{Revision, revisions};
use health::{Evidence, Field, Kind, ObservedPod, Pod, Time, Workload, edit, parse};
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::support::{holding, object, read, seeded, stored_setting};

fn liveness(period: i64) -> Value {
    json!({"livenessProbe": {"tcpSocket": {"port": 80}, "periodSeconds": period}})
}

fn replica_set(numbers: &str, created: i64, settings: Value) -> Value {
    let (earlier, number) = numbers.rsplit_once(',').unwrap_or(("", numbers));
    let mut object = object(Kind::ReplicaSet, settings);
    object["metadata"] = json!({
        "name": format!("cart-{created}"), "creationTimestamp": Time(created),
        "ownerReferences": [{"uid": "u1", "controller": true}],
        "annotations": {"deployment.kubernetes.io/revision": number, "deployment.kubernetes.io/revision-history": earlier},
    });
    object
}

fn controller_revision(number: i64, created: i64, settings: Value) -> Value {
    let like = replica_set("", created, settings);
    json!({"metadata": like["metadata"], "revision": number, "data": {"spec": like["spec"]}})
}

fn history(now: Value, kept: &[Value], access: Access) -> Vec<Revision> {
    let kept: Vec<Archived> = kept.iter().filter_map(|it| parse::revision(&it.to_string(), "u1").unwrap()).collect();
    revisions(&read(Kind::Deployment, &object(Kind::Deployment, now)), &kept, access)
}

#[test]
fn each_revision_is_told_against_the_nearest_older_one_that_is_kept() {
    let rs = replica_set;
    let cr = controller_revision;
    // Number, made at, compared with, changes, and whether it can be restored.
    for (kept, expected) in [
        (
            vec![rs("10", 20, liveness(1)), rs("9", 10, liveness(2))],
            vec![(10, Some(20), Some(9), 1, false), (9, Some(10), None, 0, true)],
        ),
        (
            vec![rs("1,3", 10, liveness(1)), rs("2", 20, json!({}))],
            vec![(3, None, Some(2), 1, false), (2, Some(20), Some(1), 1, true), (1, Some(10), None, 0, false)],
        ),
        (
            vec![cr(4, 10, liveness(1)), cr(2, 20, liveness(1))],
            vec![(4, None, Some(2), 0, false), (2, Some(20), None, 0, false)],
        ),
    ] {
        let told =
            |it: &Revision| (it.number, it.created.map(|at| at.0), it.previous, it.changes.len(), it.restore.is_some());
        assert_eq!(history(liveness(1), &kept, Access::Edit).iter().map(told).collect::<Vec<_>>(), expected);
    }
}

#[test]
fn a_revision_of_another_owner_is_left_out() {
    assert_eq!(parse::revision(&replica_set("1", 0, json!({})).to_string(), "u2").unwrap(), None);
}

#[test]
fn the_order_of_keys_is_no_change() {
    let sorted = json!({"livenessProbe": {"periodSeconds": 1, "tcpSocket": {"port": 80}}});
    assert_eq!(history(liveness(1), &[controller_revision(1, 0, sorted)], Access::Edit)[0].restore, None);
}

#[test]
fn a_container_that_is_gone_is_shown_and_not_restored() {
    let mut renamed = liveness(2);
    renamed["name"] = "old".into();
    let found = history(liveness(1), &[replica_set("1", 0, renamed), replica_set("2", 9, liveness(1))], Access::Edit);
    assert_eq!(found[1].restore, None);
    assert_eq!(json!(found[0].images[2]), json!({"container": "old", "image": null, "before": "app:1"}));
}

#[test]
fn only_a_caller_who_may_edit_gets_credentials_and_nobody_gets_env_values() {
    let settings = json!({
        "env": [{"name": "A", "value": "env-value"}],
        "livenessProbe": {"exec": {"command": ["check", "--password=hunter22"]}},
    });
    let kept = [replica_set("1", 0, settings), replica_set("2", 9, json!({}))];
    for (access, sees) in [(Access::Edit, true), (Access::Forbidden, false), (Access::ReadOnly, false)] {
        let text = json!(history(json!({}), &kept, access)).to_string();
        assert_eq!((text.contains("hunter22"), text.contains("env-value")), (sees, false), "{access:?}");
    }
}

#[test]
fn rollouts_are_on_the_timeline_from_replica_sets_or_else_from_pods() {
    let workload = read(Kind::Deployment, &object(Kind::Deployment, liveness(1)));
    let pod_owner = |numbers, created, period| read(Kind::ReplicaSet, &replica_set(numbers, created, liveness(period)));
    let pod =
        |created| Pod { created: Time(created), ..parse::pod(&object(Kind::Pod, json!({})).to_string()).unwrap().pod };
    let old = pod(25);
    let new = pod(30);
    let moments = |pod_owners: &[Workload], pods: &[&Pod]| {
        let pods = pods.iter().map(|&pod| ObservedPod { pod, events: &[], outdated: *pod == old, memory: None });
        let evidence =
            Evidence { pod_owners: pod_owners.iter().collect(), ..Evidence::new(&workload, Some(pods.collect())) };
        timeline(&evidence).into_iter().map(|it| format!("{} {}", it.at.0, it.text)).collect::<Vec<_>>()
    };
    let [first, second, from_pods] = [
        "10 Revision 1 began to roll out, as ReplicaSet cart-10",
        "20 Revision 2 began to roll out, as ReplicaSet cart-20",
        "30 The oldest pod of the current revision was made",
    ];
    assert_eq!(moments(&[pod_owner("1", 10, 2), pod_owner("2", 20, 1)], &[&old, &new]), [second, first]);
    assert_eq!(moments(&[pod_owner("1,3", 10, 1), pod_owner("2", 20, 2)], &[&new]), [from_pods, second, first]);
    assert_eq!(moments(&[], &[&old, &new]), [from_pods]);
    assert!(moments(&[], &[&new]).is_empty());
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn restoring_gives_exactly_that_revisions_settings((field, then) in stored_setting(), (other, now) in stored_setting()) {
        let stored = object(Kind::Deployment, holding(other, &now));
        let workload = read(Kind::Deployment, &stored);
        let found = history(holding(other, &now), &[replica_set("1", 0, holding(field, &then))], Access::Edit);
        let changes = found[0].restore.clone().unwrap_or_default().changes;
        prop_assert!(edit::plan(&stored, &workload, &changes).is_ok());
        for each in Field::OF_CONTAINER {
            let untouched = if each == other { now.clone() } else { Value::Null };
            let after = changes.iter().find(|it| it.field == each).map_or(untouched, |it| it.to.clone());
            prop_assert_eq!(after, if each == field { then.clone() } else { Value::Null });
        }
    }
}
