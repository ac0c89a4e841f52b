use serde_json::json;

use super::build::*;
use super::examples::{NOW, failed_pre_stop, slow_start, table};
use crate::Cause::{self, *};
use crate::Health;
use crate::ProbeKind::{Liveness, Startup};

#[test]
fn each_fault_gets_its_cause_and_no_other() {
    for (name, scene, causes) in table() {
        assert_eq!(scene.causes(NOW), causes, "{name}");
        assert!(scene.assess(NOW).health <= Health::AtRisk, "{name}");
    }
}

#[test]
fn each_cause_is_said_with_the_workloads_own_numbers() {
    let mut lines = Vec::new();
    for (name, scene, _) in table() {
        lines.push(format!("# {name}"));
        for found in scene.assess(NOW).diagnoses {
            lines.push(format!("{} ({}): {}", found.cause.slug(), found.certainty.slug(), found.title));
            lines.push(format!("  {}", found.summary));
            lines.extend(found.advice.map(|advice| format!("  advice: {advice}")));
            lines.extend(found.evidence.iter().map(|line| format!("  - {line}")));
            lines.extend(found.fix.map(|cure| format!("  cure: {} {}", cure.summary, cure.changes[0].to)));
        }
    }
    insta::assert_snapshot!(lines.join("\n"));
}

#[test]
fn a_crash_loop_keeps_its_cause_while_the_next_run_looks_well() {
    let restarted = slow_start().running(170).ready(171);
    assert_eq!(restarted.causes(175), [KilledWhileStarting]);
    assert_eq!(restarted.assess(175).health, Health::AtRisk);
    assert_eq!(restarted.causes(260), []);
}

#[test]
fn a_probe_within_its_start_up_is_blamed_after_a_minute_as_not_yet() {
    let settings = json!({"startupProbe": with(get("/up", 8080), json!({"failureThreshold": 100}))});
    let pod = pod(settings).status(json!({"started": false})).fails(Startup, REFUSED, 10, 1, 46);
    assert_eq!((pod.causes(59), pod.assess(59).look_again), (vec![], Some(at(60))));
    assert!(pod.assess(60).diagnoses[0].summary.contains("has not passed yet"));
    assert_eq!(pod.assess(60).health, Health::Starting);
}

#[test]
fn one_cause_on_two_hundred_pods_is_one_diagnosis() {
    let named = |number| slow_start().patch(json!({"metadata": {"name": format!("shop-{number}")}}));
    let scene = Scene { pods: (0..200).map(named).collect(), ..Scene::of(&slow_start()) };
    let found: Vec<_> = scene.assess(NOW).diagnoses.iter().map(|it| (it.cause, it.pods)).collect();
    assert_eq!(found, [(KilledWhileStarting, 200)]);
}

#[test]
fn what_is_not_the_probes_fault_comes_first() {
    let mut scene = Scene::of(&slow_start());
    scene.pods.push(slow_start().pending("ErrImagePull"));
    assert_eq!(scene.causes(NOW), [NotStarted, KilledWhileStarting]);
}

#[test]
fn the_failed_pre_stop_of_a_departed_pod_counts_until_it_is_old_or_the_hook_changes() {
    let gone = failed_pre_stop(&["drain"]);
    let successor = TestPod { events: Vec::new(), ..gone.clone() };
    let scene = Scene { departed: vec![gone.clone()], ..Scene::of(&successor) };
    assert_eq!((scene.causes(NOW), scene.causes(700)), (vec![PrestopFailed], vec![]));
    assert_eq!(Scene { departed: vec![gone], ..Scene::of(&pod(json!({})).ready(1)) }.causes(NOW), []);
}

#[test]
fn a_probe_that_stops_a_pod_which_never_restarts_is_told_from_an_exit_of_its_own() {
    let exit = json!({"exitCode": 1, "startedAt": at(0), "finishedAt": at(23)});
    let ended = pod(json!({"livenessProbe": get("/up", 8080)}))
        .patch(json!({"spec": {"restartPolicy": "Never"}, "status": {"phase": "Failed"}}))
        .status(json!({"state": {"running": null, "terminated": exit}}))
        .fails(Liveness, "HTTP probe failed with statuscode: 500", 3, 2, 22);
    assert_eq!(ended.causes(30), [Cause::ProcessExited]);
    assert_eq!(ended.event("Killing", "Stopping container web", 1, 22, 22).causes(30), [Cause::BadStatus]);
}
