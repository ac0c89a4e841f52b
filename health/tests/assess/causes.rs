use health::Cause::{self, *};
use health::Health;
use health::ProbeKind::{Liveness, Readiness, Startup};
use serde_json::{Value, json};

use crate::build::*;

pub const NOW: i64 = 200;

pub fn unready(probe: Value, output: &str) -> TestPod {
    pod(json!({"readinessProbe": probe})).fails(Readiness, output, 20, 1, 96)
}

pub fn looping(settings: Value, output: &str) -> TestPod {
    pod(settings).exited(143, 150, 163, 3).fails(Liveness, output, 12, 2, 162).killed(Liveness, 162)
}

pub fn slow_start() -> TestPod {
    looping(json!({"livenessProbe": get("/up", 8080)}), REFUSED)
}

pub fn failed_pre_stop(command: &[&str]) -> TestPod {
    let settings = json!({"lifecycle": {"preStop": {"exec": {"command": command}}}});
    pod(settings).ready(1).event("FailedPreStopHook", "PreStopHook failed", 1, 100, 100)
}

/// At least one scene for each cause, as it stands at [`NOW`].
pub fn table() -> Vec<(&'static str, Scene, Vec<Cause>)> {
    let up = || get("/up", 8080);
    let live = || json!({"livenessProbe": up()});
    let grpc = || json!({"grpc": {"port": 8080}, "periodSeconds": 5});
    let hook = || json!({"lifecycle": {"postStart": {"exec": {"command": ["warm"]}}}});
    let conditions = |list: Value| json!({"status": {"conditions": list}});
    let missing = r#"Readiness probe errored: rpc error: exec: "curl": executable file not found in $PATH"#;
    let timed_out = r#"Get "http://10.0.0.7:8080/up": context deadline exceeded"#;
    let unscheduled = json!([{"type": "PodScheduled", "status": "False", "message": "0/3 nodes are available. More."}]);
    let overruled = json!([{"type": "Ready", "status": "False"}, {"type": "ContainersReady", "status": "True"}]);
    let rows = [
        ("a slow start", slow_start(), vec![KilledWhileStarting]),
        ("a slow start with events gone", pod(live()).exited(137, 150, 163, 9), vec![KilledWhileStarting]),
        (
            "a kill whose event is late",
            pod(live()).exited(143, 180, 193, 1).fails(Liveness, REFUSED, 2, 182, 187),
            vec![KilledWhileStarting],
        ),
        (
            "a kill after an hour of service",
            pod(live()).exited(143, -3_600, 190, 1).fails(Liveness, REFUSED, 3, 179, 189).killed(Liveness, 189),
            vec![ConnectionRefused],
        ),
        (
            "a slow start that comes up while it is being killed",
            (pod(with(live(), json!({"readinessProbe": up()}))).running(175).ready(195))
                .fails(Liveness, REFUSED, 3, 177, 187)
                .killed(Liveness, 187),
            vec![KilledWhileStarting],
        ),
        (
            "a slow start that declares only a metrics port",
            looping(with(live(), json!({"ports": [{"name": "metrics", "containerPort": 9100}]})), REFUSED),
            vec![KilledWhileStarting],
        ),
        (
            "a server that stops listening soon after it starts",
            pod(live()).exited(143, 150, 188, 2).fails(Liveness, REFUSED, 9, 30, 187).killed(Liveness, 187),
            vec![ConnectionRefused],
        ),
        ("an undeclared port", unready(get("/up", 8000), REFUSED), vec![ConnectionRefused]),
        ("a declared port", unready(up(), REFUSED), vec![ConnectionRefused]),
        (
            "a silent gRPC port",
            unready(grpc(), r#"timeout: failed to connect service "10.0.0.7:8080" within 1s"#),
            vec![ConnectionRefused],
        ),
        ("a gRPC refusal", unready(grpc(), r#"service unhealthy (responded with "NOT_SERVING")"#), vec![BadStatus]),
        ("a mistyped name", pod(json!({"livenessProbe": get("/up", "htp")})).ready(1), vec![UnknownPortName]),
        ("a dependency", unready(up(), "HTTP probe failed with statuscode: 503"), vec![BadStatus]),
        (
            "a 404 between the refusals of each start",
            looping(live(), NOT_FOUND).fails(Liveness, REFUSED, 4, 1, 170),
            vec![BadStatus],
        ),
        (
            "TLS to a plain port",
            unready(
                with(up(), json!({"httpGet": {"scheme": "HTTPS"}})),
                r#"Get "https://10.0.0.7:8080/up": http: server gave HTTP response to HTTPS client"#,
            ),
            vec![WrongScheme],
        ),
        ("plain to a TLS port", unready(get("/up", 8443), "HTTP probe failed with statuscode: 400"), vec![WrongScheme]),
        (
            "a timeout under a CPU limit",
            pod(json!({"readinessProbe": up(), "resources": {"limits": {"cpu": "50m"}}}))
                .fails(Readiness, timed_out, 20, 1, 96),
            vec![ProbeTimeout],
        ),
        (
            "a missing program",
            pod(json!({"readinessProbe": exec(&["curl"])})).event("Unhealthy", missing, 1, 9, 9),
            vec![CommandNotFound],
        ),
        ("a command that prints a network error", unready(exec(&["check"]), REFUSED), vec![CommandFailed]),
        ("a failure with no event", pod(json!({"readinessProbe": up()})), vec![ProbeFailing]),
        (
            "flapping that was watched",
            [(true, 5), (false, 140), (true, 150), (false, 170), (true, 180)]
                .into_iter()
                .fold(pod(json!({"readinessProbe": up()})), |pod, (ready, when)| pod.turns(ready, when)),
            vec![Flapping],
        ),
        (
            "flapping from events alone",
            pod(json!({"readinessProbe": up()})).ready(190).fails(Readiness, NOT_FOUND, 12, 60, 185),
            vec![Flapping],
        ),
        ("a near miss from events", pod(live()).ready(1).fails(Liveness, NOT_FOUND, 8, 20, 180), vec![NearMiss]),
        (
            "a near miss from counters",
            [(20, 0, 100), (23, 1, 120), (26, 2, 140), (29, 3, 160), (36, 3, 195)]
                .into_iter()
                .fold(pod(live()).ready(1), |pod, (passed, failed, when)| pod.counted(Liveness, passed, failed, when)),
            vec![NearMiss],
        ),
        (
            "a long grace period",
            (pod(live()).ready(1).patch(json!({"spec": {"terminationGracePeriodSeconds": 600}})))
                .fails(Liveness, NOT_FOUND, 3, 2, 12)
                .killed(Liveness, 12),
            vec![BadStatus, StuckTerminating],
        ),
        (
            "a long grace period once kills leave no event",
            (pod(live()).patch(json!({"spec": {"terminationGracePeriodSeconds": 600}})))
                .exited(137, -513, 99, 12)
                .running(100)
                .ready(101)
                .fails(Liveness, NOT_FOUND, 39, -7_000, 112),
            vec![BadStatus, StuckTerminating],
        ),
        (
            "a long grace period from counters alone",
            (pod(live()).ready(1).patch(json!({"spec": {"terminationGracePeriodSeconds": 600}})))
                .counted(Liveness, 20, 0, 100)
                .counted(Liveness, 20, 3, 120)
                .counted(Liveness, 20, 3, 195),
            vec![ProbeFailing, StuckTerminating],
        ),
        (
            "a failed postStart",
            pod(hook()).exited(143, 150, 150, 2).event("FailedPostStartHook", "PostStartHook failed", 3, 1, 150),
            vec![PoststartFailed],
        ),
        (
            "a postStart that hangs",
            pod(hook()).pending("ContainerCreating").event("Started", "Started container web", 1, 2, 2),
            vec![PoststartRunning],
        ),
        ("a failed preStop", failed_pre_stop(&["sleep", "5"]), vec![PrestopFailed]),
        (
            "a crash that also fails its probe",
            pod(live()).exited(1, 150, 163, 6).fails(Liveness, REFUSED, 12, 2, 162),
            vec![ProcessExited],
        ),
        (
            "too little memory",
            (pod(with(live(), json!({"resources": {"limits": {"memory": "64Mi"}}}))).exited(137, 150, 163, 6))
                .status(json!({"lastState": {"terminated": {"reason": "OOMKilled"}}})),
            vec![OutOfMemory],
        ),
        ("a missing image", pod(live()).pending("ImagePullBackOff"), vec![NotStarted]),
        (
            "no room",
            pod(live()).pending("").patch(conditions(unscheduled)).patch(json!({"spec": {"nodeName": null}})),
            vec![NotStarted],
        ),
        ("a lost node", slow_start().patch(conditions(overruled)), vec![NodeProblem]),
        (
            "a gate",
            (pod(json!({})).status(json!({"ready": true})))
                .patch(json!({"spec": {"readinessGates": [{"conditionType": "example.com/lb"}]}})),
            vec![ReadinessGate],
        ),
    ];
    let mut table: Vec<_> = rows.into_iter().map(|(name, pod, causes)| (name, Scene::of(&pod), causes)).collect();
    let refusal = event("FailedCreate", r#"Error creating: pods "a" is forbidden: exceeded quota: small"#, 4, 1, 60);
    let blocked = Scene { pods: Vec::new(), events: Vec::from_iter(refusal), ..Scene::of(&pod(json!({}))) };
    table.push(("a quota", blocked, vec![CannotCreatePods]));
    table
}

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
            lines.push(format!("{}: {}", found.cause.slug(), found.summary));
            lines.extend(found.evidence.iter().map(|line| format!("  - {line}")));
            lines.extend(found.cure.map(|cure| format!("  cure: {} {}", cure.summary, cure.changes[0].to)));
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
    let scene = Scene { pods: vec![slow_start(); 200], ..Scene::of(&slow_start()) };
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
