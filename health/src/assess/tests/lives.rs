use serde_json::json;

use super::examples::*;
use crate::record::deleted::{DeletedPod, PastPod};
use crate::record::lives::LifeState::{Ready, Starting, Stopping, Unready};
use crate::record::timeline::MomentKind;
use crate::view::{Access, Detail};

fn detail(scene: &Scene) -> Detail {
    scene.look(NOW, |evidence, found| Detail::new("c", evidence, found, Access::ReadOnly))
}

fn deleted(pod: &TestPod) -> Option<PastPod> {
    Scene::of(pod).look(NOW, |evidence, _| DeletedPod::of(&evidence.pods()[0], Some(at(NOW))).trouble.map(|past| *past))
}

#[test]
fn a_life_holds_its_readiness_its_kill_and_its_exit() {
    let served = pod(with(live(), json!({"readinessProbe": up()}))).turns(true, 5).turns(false, 80);
    let lives = &detail(&Scene::of(&served.exited(143, 0, 92, 1).killed(Liveness, 90).running(100))).lives[0].lives;
    let states: Vec<_> = lives[0].states.iter().map(|change| ((change.at - at(0)).0, change.state)).collect();
    assert_eq!(states, [(0, Starting), (5, Ready), (80, Unready), (90, Stopping)]);
    assert_eq!((lives[0].ended, lives[0].exit_code, lives[0].killed_by), (Some(at(92)), Some(143), Some(Liveness)));
    assert_eq!((lives[1].started, lives[1].ended, lives[1].killed_by), (at(100), None, None));
}

#[test]
fn an_outage_outlasts_its_pod_and_explains_nothing_later() {
    let healthy = pod(live()).ready(1);
    assert_eq!(deleted(&healthy), None);
    let detail = detail(&Scene { past: Vec::from_iter(deleted(&slow_start())), ..Scene::of(&healthy) });
    assert!(detail.timeline.iter().any(|moment| moment.kind == MomentKind::Kill));
    assert_eq!((detail.lives[1].deleted, detail.diagnoses), (Some(at(NOW)), vec![]));
}

#[test]
fn a_longer_timeout_that_did_not_help_is_not_offered_in_a_larger_size() {
    let timed_out = |timeout: i64| unready(with(up(), json!({"timeoutSeconds": timeout})), "context deadline exceeded");
    assert!(timed_out(5).assess(NOW).diagnoses[0].fix.is_some());
    let after_fix = Scene { past: Vec::from_iter(deleted(&timed_out(1))), ..Scene::of(&timed_out(5)) };
    let found = after_fix.assess(NOW).diagnoses.remove(0);
    assert!(found.fix.is_none() && found.advice.unwrap().contains("has not helped"));
}

#[test]
fn more_time_to_start_is_offered_only_once() {
    let cure = slow_start().assess(NOW).diagnoses.remove(0).fix.unwrap();
    let fixed = pod(with(live(), json!({"startupProbe": cure.changes[0].to})));
    let fixed = fixed.exited(143, -200, 110, 1).fails(Startup, REFUSED, 25, -199, -70).killed(Startup, 108);
    let found = fixed.assess(NOW).diagnoses.remove(0);
    assert!(found.fix.is_none() && found.advice.unwrap().contains("has not helped"));
}

#[test]
fn time_spent_unready_after_a_start_is_no_start_up_time() {
    let settings = json!({"startupProbe": with(up(), json!({"failureThreshold": 30})), "readinessProbe": up()});
    let is_tight =
        |pod: TestPod| pod.assess(NOW).findings.findings.iter().any(|finding| finding.rule == "tight-startup");
    assert!(is_tight(pod(settings.clone()).ready(140).fails(Startup, REFUSED, 24, 20, 136)));
    assert!(!is_tight(pod(settings).ready(140).fails(Readiness, NOT_FOUND, 24, 6, 136)));
}

#[test]
fn an_init_container_is_shown_only_while_it_holds_the_pod_up() {
    let shown = |state: Value| {
        let status = json!({"status": {"initContainerStatuses": [{"name": "migrate", "state": state}]}});
        detail(&Scene::of(&pod(live()).pending("PodInitializing").patch(status))).pods[0].init_containers.len()
    };
    assert_eq!(shown(json!({"running": {"startedAt": at(1)}})), 1);
    assert_eq!(shown(json!({"terminated": {"exitCode": 1}})), 1);
    assert_eq!(shown(json!({"waiting": {"reason": "ImagePullBackOff"}})), 1);
    assert_eq!(shown(json!({"waiting": {"reason": "PodInitializing"}})), 0);
    assert_eq!(shown(json!({"terminated": {"exitCode": 0}})), 0);
}
