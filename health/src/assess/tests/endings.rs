//! How a run ended, and for how long that matters.

use crate::ProbeKind::Liveness;
use crate::{Cause, Health, Kind};
use serde_json::json;

use super::build::*;

/// Liveness killed its first run at `killed`, and the second was ready 3 s later.
fn restarted(killed: i64) -> TestPod {
    (pod(json!({"livenessProbe": get("/up", 8080)}))
        .exited(143, 0, killed + 1, 1)
        .running(killed + 2)
        .ready(killed + 3))
    .fails(Liveness, NOT_FOUND, 3, killed - 10, killed)
    .killed(Liveness, killed)
}

#[test]
fn a_first_kill_is_held_against_a_workload_until_the_next_run_has_lasted_as_long() {
    let again = restarted(90).counted(Liveness, 16, 3, 95).counted(Liveness, 20, 3, 115);
    let assessed = again.assess(120);
    assert_eq!((assessed.health, again.causes(120)), (Health::AtRisk, vec![Cause::BadStatus]));
    assert!(assessed.diagnoses[0].summary.ends_with("once, after 90 s. It works again."));
    assert_eq!(assessed.diagnoses[0].fix, None);
    assert_eq!((again.assess(184).health, restarted(4_000).assess(4_030).health), (Health::Healthy, Health::Healthy));
}

#[test]
fn a_cure_is_no_surer_of_the_port_than_its_sentence() {
    let killed =
        pod(json!({"livenessProbe": get("/up", 9000)})).fails(Liveness, REFUSED, 3, 2, 12).killed(Liveness, 12);
    let found = killed.assess(13).diagnoses.remove(0);
    assert!(found.summary.contains("Either the port is wrong, or the container starts slowly"));
    assert_eq!((found.certainty, found.fix.unwrap().verified), (crate::Certainty::Possible, false));
}

#[test]
fn an_exit_that_the_kubelet_forgets_is_recalled_unless_another_run_came_between() {
    let waiting = pod(json!({})).exited(1, 0, 5, 3);
    let running = |since, restarts: u32| waiting.clone().running(since).status(json!({"restartCount": restarts}));
    let recalls = |old: &TestPod, new: TestPod| {
        let mut new = new.status(json!({"lastState": null})).read();
        new.recall(&old.read());
        new.statuses[0].last_exit().is_some_and(|exit| exit.finished == Some(at(5)))
    };
    assert!(recalls(&waiting, waiting.clone()) && recalls(&waiting, running(40, 4)));
    assert!(recalls(&running(40, 4), running(40, 4)));
    assert!(!recalls(&running(40, 4), running(50, 5)) && !recalls(&running(40, 4), waiting.clone()));
    assert!(!recalls(&waiting, running(90, 5)));
    assert!(!recalls(&waiting, running(40, 4).patch(json!({"metadata": {"uid": "u2"}}))));
}

#[test]
fn a_job_that_its_probe_failed_stays_idle_and_says_why() {
    let ended = |code: i32, phase: &str| {
        let exit = json!({"exitCode": code, "startedAt": at(0), "finishedAt": at(13)});
        pod(json!({"livenessProbe": get("/up", 8080)}))
            .status(json!({"state": {"running": null, "terminated": exit}}))
            .patch(json!({"status": {"phase": phase}}))
    };
    let job = |pods: Vec<TestPod>| {
        let mut scene = Scene::of(&pods[0]);
        (scene.workload.key.kind, scene.workload.wanted, scene.pods) = (Kind::Job, 0, pods);
        (scene.assess(100).health, scene.causes(100))
    };
    let killed = ended(143, "Failed").fails(Liveness, NOT_FOUND, 3, 2, 12).killed(Liveness, 12);
    assert_eq!(job(vec![killed.clone()]), (Health::Idle, vec![Cause::BadStatus]));
    assert_eq!(job(vec![ended(1, "Failed")]), (Health::Idle, vec![]));
    assert_eq!(job(vec![ended(0, "Succeeded"), killed]), (Health::Idle, vec![]));
}
