//! What the index remembers of failures and changes, and who sees it.

use health::view::activity::{Activity, ActivityQuery, Incident, Records};
use health::{Kind, Seconds, Time};
use probescope::index::{EVIDENCE, Index, Resource, SlimObject, Visibility, WatchState, activity};
use serde_json::{Value, json};

use crate::objects::*;

const DEPLOYMENT: Resource = Resource::Workload(Kind::Deployment);

fn deliver_at(index: &mut Index, seconds: i64, objects: impl IntoIterator<Item = Object>) {
    for (resource, object) in objects {
        index.apply(SlimObject::read(resource, &object.to_string()), NOW + Seconds(seconds));
    }
    while index.settle(NOW + Seconds(seconds)) {}
}

fn fleet(names: &[&str]) -> Index {
    let mut index = synced();
    let objects = |name: &&str| [written(name, 80, 1, &[("helm", -900)]), pod(name, "h", &tcp(80), true)];
    deliver_at(&mut index, 0, names.iter().flat_map(objects));
    index
}

/// A Deployment whose probe asks `port`, with its field managers and the times of their last writes.
fn written(name: &str, port: u16, generation: i64, managers: &[(&str, i64)]) -> Object {
    let (resource, mut object) = workload(Kind::Deployment, name, None, &tcp(port));
    let entry = |(manager, at): &(&str, i64)| json!({"manager": manager, "time": NOW + Seconds(*at), "fieldsV1": {"f:spec": {}}});
    object["metadata"]["generation"] = generation.into();
    object["metadata"]["managedFields"] = managers.iter().map(entry).collect();
    (resource, object)
}

fn turned(name: &str, ready: bool, seconds: i64) -> Object {
    let (resource, mut object) = pod(name, "h", &tcp(80), ready);
    object["status"]["conditions"][0]["lastTransitionTime"] = json!(NOW + Seconds(seconds));
    (resource, object)
}

fn fail(index: &mut Index, name: &str, seconds: i64) {
    let (resource, mut event) = failure(&format!("{name}-h-x"), 0, "dial tcp 10.0.0.1:80: connect: connection refused");
    event["lastTimestamp"] = json!(NOW + Seconds(seconds));
    deliver_at(index, seconds, [(resource, event), turned(name, false, seconds)]);
}

fn recover(index: &mut Index, name: &str, seconds: i64) {
    deliver_at(index, seconds, [turned(name, true, seconds)]);
}

fn seen_by(index: &Index, visibility: Option<&Visibility>, query: &str, now: Time) -> Activity {
    let query = ActivityQuery::parse(query.split('&').filter_map(|pair| pair.split_once('='))).unwrap();
    let mut records = Records::default();
    activity::collect(index, visibility, query.namespace.as_deref(), &mut records);
    Activity::new(records, &query, now)
}

fn all(index: &Index) -> Activity {
    seen_by(index, None, "", NOW + Seconds(3_600))
}

fn outline(incident: &Incident) -> (String, i64, Option<i64>) {
    let names: Vec<_> = incident.workloads.iter().map(|one| one.key.name.as_str()).collect();
    (names.join(" "), (incident.started_at - NOW).0, incident.ended_at.map(|ended| (ended - NOW).0))
}

fn edit_event(name: &str, generation: i64, user: &str) -> Object {
    let values = json!([{"path": "tcpSocket.port", "from": "80", "to": "81"}]);
    let record = json!({
        "time": NOW + Seconds(50), "key": {"namespace": "bank", "kind": "deployment", "name": name}, "uid": format!("uid-{name}"),
        "generation": generation, "user": user, "manager": "probescope",
        "settings": [{"container": "app", "field": "readinessProbe", "action": "changed", "values": values}],
    });
    let metadata =
        json!({"namespace": "shop", "name": "edit", "annotations": {"probescope/change": record.to_string()}});
    (
        Resource::Event,
        json!({"metadata": metadata, "involvedObject": {"name": name}, "type": "Normal", "reason": "HealthSettingsEdited"}),
    )
}

#[test]
fn workloads_that_fail_together_are_one_incident_that_outlasts_their_pods() {
    let mut index = fleet(&["a", "b", "c", "later", "well"]);
    [("a", 100), ("b", 104), ("c", 130)].into_iter().for_each(|(name, at)| fail(&mut index, name, at));
    assert_eq!(Vec::from_iter(all(&index).incidents.iter().map(outline)), [("a b c".to_owned(), 100, None)]);
    assert_eq!(
        index.rows.iter().map(|row| row.since.map(|since| (since - NOW).0)).take(2).collect::<Vec<_>>(),
        [Some(100), Some(104)]
    );
    recover(&mut index, "a", 200);
    recover(&mut index, "b", 201);
    index.objects.remove(Resource::POD, "shop", "c-h-x", NOW + Seconds(210));
    let (resource, mut successor) = turned("c", true, 215);
    successor["metadata"]["name"] = "c-h-y".into();
    successor["metadata"]["uid"] = "another".into();
    deliver_at(&mut index, 215, [(resource, successor)]);
    fail(&mut index, "later", 400);

    let incidents = all(&index).incidents;
    let expected = [("later".to_owned(), 400, None), ("a b c".to_owned(), 100, Some(215))];
    assert_eq!(Vec::from_iter(incidents.iter().map(outline)), expected);
    insta::assert_snapshot!(health::view::markdown::incident(&incidents[1]));
    for (query, count) in [("since=55m", 1), ("until=58m", 1), ("since=1h", 2), ("namespace=bank", 0)] {
        assert_eq!(seen_by(&index, None, query, NOW + Seconds(3_600)).incidents.len(), count, "{query}");
    }
}

#[test]
fn a_short_recovery_does_not_end_a_failure_and_a_deleted_workload_does() {
    let mut index = fleet(&["a"]);
    fail(&mut index, "a", 100);
    recover(&mut index, "a", 120);
    fail(&mut index, "a", 140);
    assert_eq!(index.rows.iter().next().unwrap().since, Some(NOW + Seconds(100)));
    index.objects.remove(DEPLOYMENT, "shop", "a", NOW + Seconds(150));
    deliver_at(&mut index, 150, []);
    assert_eq!(Vec::from_iter(all(&index).incidents.iter().map(outline)), [("a".to_owned(), 100, Some(150))]);
    deliver_at(&mut index, 25 * 3_600, []);
    assert_eq!(all(&index).incidents, []);
}

#[test]
fn a_failure_from_before_the_watch_is_marked_as_rebuilt() {
    let mut index = synced();
    let (resource, mut event) = failure("past-h-x", 0, "dial tcp 10.0.0.1:80: connect: connection refused");
    (event["firstTimestamp"], event["lastTimestamp"], event["count"]) =
        (json!(NOW - Seconds(400)), json!(NOW - Seconds(305)), json!(11));
    let objects = [written("past", 80, 1, &[]), turned("past", true, -300), (resource, event)];
    deliver_at(&mut index, 0, objects.into_iter().chain([written("still", 80, 1, &[]), turned("still", false, -50)]));
    let activity = all(&index);
    let expected = [("still".to_owned(), -50, None), ("past".to_owned(), -400, Some(-300))];
    assert_eq!(Vec::from_iter(activity.incidents.iter().map(outline)), expected);
    assert!(activity.watched_since == NOW && activity.incidents.iter().all(|incident| incident.workloads[0].rebuilt));
}

#[test]
fn a_change_has_its_values_its_manager_and_the_time_of_its_write() {
    let mut index = fleet(&["a"]);
    deliver_at(&mut index, 500, [written("a", 81, 2, &[("helm", -900), ("kubectl-edit", 40)])]);
    // Neither a relist nor a change of replicas is a change of settings.
    deliver_at(
        &mut index,
        510,
        [written("a", 81, 2, &[]), written("a", 81, 3, &[("helm", -900), ("kubectl-edit", 40)])],
    );
    deliver_at(&mut index, 600, [written("a", 82, 5, &[("helm", 590), ("kubectl-edit", 595)])]);
    let activity = all(&index);
    let told = Vec::from_iter(
        activity.changes.iter().map(|change| ((change.time - NOW).0, change.author(), change.summary.as_str())),
    );
    let expected = [
        (600, "an unknown author".to_owned(), "Changed the readiness probe of app: tcpSocket.port from 81 to 82."),
        (40, "kubectl edit".to_owned(), "Changed the readiness probe of app: tcpSocket.port from 80 to 81."),
    ];
    assert_eq!((told, activity.rollouts.len()), (expected.into(), 2));
}

#[test]
fn an_event_names_a_person_only_where_the_watch_does_not_contradict_it() {
    for (manager, user) in [("probescope", Some("ana")), ("kubectl-edit", None)] {
        for is_event_first in [true, false] {
            let mut index = fleet(&["a"]);
            let mut objects = [written("a", 81, 2, &[("helm", -900), (manager, 50)]), edit_event("a", 2, "ana")];
            objects.rotate_left(usize::from(is_event_first));
            deliver_at(&mut index, 50, objects);
            let changes = all(&index).changes;
            let told = Vec::from_iter(
                changes.iter().map(|change| (change.user.as_deref(), change.manager.as_deref(), change.rebuilt)),
            );
            assert_eq!(told, [(user, Some(manager), false)]);
        }
    }
    let mut index = fleet(&["a"]);
    deliver_at(&mut index, 60, [edit_event("a", 1, "ana")]);
    let changes = all(&index).changes;
    assert!(changes[0].rebuilt && changes[0].user.as_deref() == Some("ana"));
    assert_eq!(changes[0].key.namespace, "shop", "an Event speaks only for its own namespace");
}

#[test]
fn each_caller_sees_only_what_their_rights_would_show_them() {
    let mut index = fleet(&["a"]);
    deliver_at(
        &mut index,
        50,
        [written("a", 81, 2, &[("probescope", 50)]), edit_event("a", 2, "ana"), written("a", 80, 3, &[])],
    );
    fail(&mut index, "a", 100);
    let seen = |namespace: &str, resources: &[Resource]| {
        let namespaces = [(namespace.to_owned(), resources.iter().copied().collect())].into();
        let activity =
            seen_by(&index, Some(&Visibility { namespaces, ..Visibility::default() }), "", NOW + Seconds(200));
        let text = json!(activity).to_string();
        (activity.changes.len(), activity.incidents.len(), text.contains("refused"), text.contains("\"ana\""))
    };
    let everything = [&EVIDENCE[..], &[DEPLOYMENT]].concat();
    assert_eq!(seen("shop", &everything), (2, 1, true, true));
    assert_eq!(seen("shop", &[DEPLOYMENT, Resource::POD]), (2, 1, false, false));
    assert_eq!(seen("shop", &[DEPLOYMENT]), (2, 0, false, false));
    assert_eq!(seen("shop", &EVIDENCE), (0, 0, false, false));
    assert_eq!(seen("bank", &everything), (0, 0, false, false));
    index.set_watch_state(&target(DEPLOYMENT), WatchState::Forbidden);
    assert_eq!((all(&index).changes, all(&index).incidents), (Vec::new(), Vec::new()));
}

#[test]
fn a_fleet_wide_outage_is_bounded_and_says_so() {
    let names: Vec<String> = (0..5_100).map(|number| format!("w{number}")).collect();
    let mut index = fleet(&Vec::from_iter(names.iter().map(String::as_str)));
    deliver_at(&mut index, 100, names.iter().flat_map(|name| [turned(name, false, 100), written(name, 81, 2, &[])]));
    let activity = all(&index);
    let [incident] = &activity.incidents[..] else { panic!("{} incidents", activity.incidents.len()) };
    assert_eq!((incident.total, incident.workloads.len(), activity.changes.len()), (5_000, 500, 500));
    assert!(activity.truncated && index.rows.iter().all(|row| row.since.is_some()));
    assert_eq!(json!(activity)["incidents"][0]["endedAt"], Value::Null);
}
