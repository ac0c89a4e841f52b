use crate::ProbeKind::{Liveness, Readiness, Startup};
use crate::ProbeState::*;
use crate::Seconds;
use crate::status::probes::Mark;
use serde_json::json;

use super::build::*;

fn probed() -> TestPod {
    pod(json!({"livenessProbe": get("/up", 8080), "readinessProbe": get("/up", 8080)}))
}

#[test]
fn a_probes_state_follows_the_newest_evidence() {
    let well = || probed().ready(3);
    let failed = |when| well().fails(Liveness, NOT_FOUND, 1, when, when);
    let delayed = pod(json!({"readinessProbe": with(get("/", 8080), json!({"initialDelaySeconds": 120}))}));
    let gated = || pod(json!({"startupProbe": get("/", 8080), "livenessProbe": get("/", 8080)}));
    let gone = "Liveness probe errored: container is in CONTAINER_EXITED state";
    let rows = [
        ("ready", well(), Readiness, Passing),
        ("ready after failures", well().fails(Readiness, REFUSED, 2, 1, 2), Readiness, Passing),
        ("unready with no event", probed(), Readiness, Failing),
        ("in its delay", delayed, Readiness, Waiting),
        ("not running", probed().waiting("CrashLoopBackOff"), Liveness, Waiting),
        ("behind startup", gated().status(json!({"started": false})), Liveness, Waiting),
        ("started", gated(), Startup, Passing),
        ("unknown port", pod(json!({"livenessProbe": get("/", "web")})), Liveness, Errored),
        ("lost node", well().patch(json!({"status": {"phase": "Unknown"}})), Readiness, Unknown),
        ("no counters", well(), Liveness, NoFailureSeen),
        ("a recent failure", failed(97), Liveness, Failing),
        ("an old failure", failed(20), Liveness, NoFailureSeen),
        ("a run that met an exit", well().event("Unhealthy", gone, 1, 99, 99), Liveness, NoFailureSeen),
        ("fresh passes", well().counted(Liveness, 19, 0, 95), Liveness, Passing),
        ("stale passes", well().counted(Liveness, 1, 0, 5), Liveness, NoFailureSeen),
        ("a failure after the reading", failed(97).counted(Liveness, 19, 0, 95), Liveness, Failing),
        (
            "a pass after the failure",
            failed(88).counted(Liveness, 9, 1, 90).counted(Liveness, 10, 1, 95),
            Liveness,
            Passing,
        ),
        ("failures with no event", well().counted(Liveness, 9, 0, 90).counted(Liveness, 9, 1, 95), Liveness, Failing),
        (
            "a count that stopped",
            well().counted(Liveness, 9, 0, 50).counted(Liveness, 9, 0, 95),
            Liveness,
            NoFailureSeen,
        ),
        (
            "passes of the run before",
            well().counted(Liveness, 18, 0, 90).exited(1, 0, 92, 1).running(93),
            Liveness,
            NoFailureSeen,
        ),
        ("passes against status", probed().counted(Readiness, 19, 0, 95), Readiness, Failing),
    ];
    for (name, pod, kind, state) in rows {
        assert_eq!(pod.probe(kind, 100).state, state, "{name}");
    }
}

#[test]
fn silence_is_no_recovery_while_the_kubelet_holds_events_back() {
    let throttled = probed().ready(3).fails(Liveness, NOT_FOUND, 25, 10, 300);
    assert_eq!(throttled.probe(Liveness, 500).state, Failing);
    assert_eq!(throttled.probe(Liveness, 700).state, NoFailureSeen);
}

#[test]
fn counts_are_unknown_without_counters_and_the_kubelets_own_with_them() {
    let status = probed().probe(Liveness, 100);
    assert_eq!((status.passed, status.failed, status.strip()), (None, None, vec![]));
    let status = probed().counted(Liveness, 2, 0, 80).counted(Liveness, 2, 1, 85).counted(Liveness, 3, 1, 90);
    let status = status.probe(Liveness, 1_000);
    assert_eq!(
        (status.passed, status.failed, status.strip()),
        (Some(3), Some(1), vec![Mark::Passed, Mark::Passed, Mark::Failed, Mark::Passed])
    );
}

#[test]
fn the_start_up_time_is_that_of_the_first_readiness_and_not_of_a_recovery() {
    let took = |pod: TestPod| Scene::of(&pod).look(900, |evidence, _| evidence.started_within("web"));
    assert_eq!(took(probed().ready(12)), Some(Seconds(13)));
    assert_eq!(took(probed().ready(800)), None);
    assert_eq!(took(probed().turns(true, 90).turns(false, 700).turns(true, 800)), Some(Seconds(91)));
    assert_eq!(took(pod(json!({})).ready(1)), None);
}
