use crate::assess::tests::examples::*;
use crate::{Cause, Kind};

pub(super) fn stuck_terminating() -> Vec<Example> {
    vec![
        Example::new(
            "a long grace period",
            (pod(live()).ready(1).patch(json!({"spec": {"terminationGracePeriodSeconds": 600}})))
                .fails(Liveness, NOT_FOUND, 3, 2, 12)
                .killed(Liveness, 12),
        )
        .after(Cause::BadStatus),
        Example::new(
            "a long grace period once kills leave no event",
            (pod(live()).patch(json!({"spec": {"terminationGracePeriodSeconds": 600}})))
                .exited(137, -513, 99, 12)
                .running(100)
                .ready(101)
                .fails(Liveness, NOT_FOUND, 39, -7_000, 112),
        )
        .after(Cause::BadStatus),
        Example::new(
            "a long grace period from counters alone",
            (pod(live()).ready(1).patch(json!({"spec": {"terminationGracePeriodSeconds": 600}})))
                .counted(Liveness, 20, 0, 100)
                .counted(Liveness, 20, 3, 120)
                .counted(Liveness, 20, 3, 195),
        )
        .after(Cause::ProbeFailing),
    ]
}

pub(super) fn sidecar_blocks_job() -> Vec<Example> {
    vec![
        Example::of_scene("a proxy beside finished work", job_with("cloud-sql-proxy", 3)),
        Example::of_scene("a second container beside finished work", job_with("upload", 3)),
    ]
}

pub(super) fn prestop_running() -> Vec<Example> {
    let mut scene = Scene::of(&waiting_in_hook());
    scene.workload.key.kind = Kind::StatefulSet;
    vec![Example::of_scene("a hook that waits for a quorum", scene)]
}

pub(super) fn prestop_failed() -> Vec<Example> {
    vec![
        Example::new("a failed preStop", failed_pre_stop(&["sleep", "5"])),
        Example::new("a sleep that outlasts the grace period", failed_pre_stop(&["sleep", "45"])),
        Example::new(
            "a hook that a kill ran",
            looping(with(live(), json!({"lifecycle": {"preStop": {"exec": {"command": ["drain"]}}}})), NOT_FOUND)
                .event("FailedPreStopHook", "PreStopHook failed", 3, 12, 162),
        )
        .after(Cause::BadStatus),
    ]
}

pub(super) fn killed_on_stop() -> Vec<Example> {
    let killed = |name, settings: Value, after: i64| {
        let pod = pod(settings).ready(1);
        Example::of_scene(name, Scene::of(&pod).after_stop(&pod.clone().deleted(100).stopped(137, 100 + after)))
    };
    let script = |script: &str| json!({"command": ["sh", "-c", script]});
    let hook = |hook: Value| json!({"lifecycle": {"preStop": hook}});
    let plain = pod(json!({})).ready(1);
    let sometimes = (Scene::of(&plain).after_stop(&plain.clone().deleted(100).stopped(0, 127)))
        .after_stop(&plain.deleted(101).stopped(137, 131));
    vec![
        killed("a shell that keeps the signal", script("migrate; serve; echo done"), 30),
        killed("a shell with a trap", script("trap stop TERM; serve"), 30),
        killed("a sleep that uses up the grace period", hook(json!({"sleep": {"seconds": 28}})), 30),
        killed("a hook that does not end", hook(json!({"exec": {"command": ["drain"]}})), 32),
        killed("a hook of unknown length", hook(json!({"exec": {"command": ["drain"]}})), 30),
        killed("an image's own entry point", json!({}), 30),
        Example::of_scene("an app that is sometimes slow", sometimes),
    ]
}
