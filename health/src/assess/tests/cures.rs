use std::sync::Arc;

use crate::ProbeKind::{Readiness, Startup};
use crate::{Cause, Field, Kind, Probe, Seconds, timing};
use serde_json::json;

use super::build::*;
use super::examples::{NOW, slow_start, table, unready};

#[test]
fn every_cure_starts_from_what_is_stored_and_leaves_a_valid_setting() {
    let mut cured = 0;
    for (name, scene, _) in table() {
        for change in scene.assess(NOW).diagnoses.into_iter().filter_map(|it| it.fix).flat_map(|it| it.changes) {
            let stored = scene.workload.setting(change.container.as_deref(), change.field);
            assert_eq!(change.from, crate::Setting::value_of(stored), "{name}");
            match change.field {
                Field::Grace => assert!(change.to.as_i64() > change.from.as_i64(), "{name}"),
                _ => assert_eq!(Probe::read(&change.to).1, [], "{name}"),
            }
            cured += 1;
        }
    }
    assert!(cured >= 10);
}

#[test]
fn the_startup_probe_that_is_offered_guarantees_five_minutes() {
    let cure = slow_start().assess(NOW).diagnoses[0].fix.clone().unwrap();
    assert_eq!(cure.changes[0].field, Field::StartupProbe);
    assert_eq!(timing::kill_window(&Probe::read(&cure.changes[0].to).0).least, Seconds(300));
}

#[test]
fn a_cure_mends_every_probe_with_the_same_fault() {
    let settings = json!({"readinessProbe": get("/a", "web"), "livenessProbe": get("/b", "web")});
    let cure = pod(settings).assess(NOW).diagnoses[0].fix.clone().unwrap();
    let ports: Vec<_> = cure.changes.iter().map(|it| (it.field, it.to["httpGet"]["port"].clone())).collect();
    assert_eq!(ports, [(Field::ReadinessProbe, json!("http")), (Field::LivenessProbe, json!("http"))]);
}

#[test]
fn a_404_borrows_a_siblings_path_only_if_that_is_not_failing_too() {
    let pod = (pod(json!({"startupProbe": get("/start", 8080), "readinessProbe": get("/ready", "http")})))
        .exited(143, 150, 163, 3)
        .fails(Startup, NOT_FOUND, 12, 2, 162)
        .killed(Startup, 162);
    let cure = pod.assess(NOW).diagnoses[0].fix.clone().unwrap();
    assert_eq!(cure.changes[0].to["httpGet"]["path"], "/ready");
    assert_eq!(pod.fails(Readiness, NOT_FOUND, 3, 1, 9).assess(NOW).diagnoses[0].fix, None);
}

#[test]
fn an_immutable_kind_gets_no_cure() {
    let mut scene = Scene::of(&slow_start());
    scene.workload.key.kind = Kind::Job;
    assert_eq!(scene.assess(NOW).diagnoses[0].fix, None);
}

#[test]
fn a_setting_that_was_changed_since_the_pod_was_made_gets_no_cure() {
    let mut scene = Scene::of(&unready(get("/up", 8000), REFUSED));
    assert!(scene.assess(NOW).diagnoses[0].fix.is_some());
    scene.workload.template = Arc::clone(&pod(json!({"readinessProbe": get("/up", 9000)})).read().template);
    assert_eq!(scene.assess(NOW).diagnoses[0].fix, None);
}

#[test]
fn a_bad_release_beside_a_good_one_is_rolled_back_and_not_indulged() {
    let mut scene = Scene::of(&slow_start());
    scene.pods.push(TestPod { outdated: true, ..pod(json!({"image": "shop:1"})).ready(1) });
    let found = scene.assess(NOW).diagnoses.remove(0);
    assert!(found.summary.starts_with("The new release may be at fault, because pods with `shop:1` are still ready"));
    assert_eq!(found.rollback.as_deref(), Some("kubectl --namespace ns rollout undo deployment/shop"));
    assert_eq!((found.cause, found.fix), (Cause::KilledWhileStarting, None));
    let rollback = scene.look(NOW, |evidence, _| {
        let cluster_flags = &crate::ClusterFlags::of_context("eu prod");
        crate::assess(&crate::Evidence { cluster_flags, ..evidence.clone() }, at(NOW)).diagnoses.remove(0).rollback
    });
    assert_eq!(rollback.unwrap(), "kubectl --context 'eu prod' --namespace ns rollout undo deployment/shop");
}

#[test]
fn grace_on_the_probe_outlasts_a_known_pre_stop() {
    let settings = json!({"livenessProbe": get("/up", 8080), "lifecycle": {"preStop": {"sleep": {"seconds": 40}}}});
    let pod = pod(settings).patch(json!({"spec": {"terminationGracePeriodSeconds": 600}}));
    let stuck = pod.killed(crate::ProbeKind::Liveness, 12).assess(NOW).diagnoses.pop().unwrap();
    assert_eq!(stuck.until, Some(at(612)));
    assert_eq!(stuck.fix.unwrap().changes[0].to["terminationGracePeriodSeconds"], 50);
}

#[test]
fn a_failed_container_of_a_job_has_ended_only_if_no_rule_restarts_it() {
    let restart = json!([{"action": "Restart", "exitCodes": {"operator": "In", "values": [42]}}]);
    for (code, has_ended) in [(1, true), (42, false)] {
        let mut scene = super::examples::job_with("istio-proxy", 10);
        let json = &mut scene.pods[0].json;
        json["spec"]["containers"][0]["restartPolicyRules"] = restart.clone();
        json["status"]["containerStatuses"][0]["state"]["terminated"]["exitCode"] = code.into();
        let causes = Vec::from_iter(scene.assess(NOW).diagnoses.into_iter().map(|found| found.cause));
        assert_eq!(causes.contains(&Cause::SidecarBlocksJob), has_ended, "{code}: {causes:?}");
    }
}
