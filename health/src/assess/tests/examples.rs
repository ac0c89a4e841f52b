//! The parts that the scenes share.

pub(crate) use serde_json::{Value, json};

pub(crate) use super::build::*;
use crate::Cause;
pub(crate) use crate::ProbeKind::{Liveness, Readiness, Startup};
pub(crate) use crate::model::symptom::Symptom;
use crate::record::checks::{Asked, Check, Origin, ProbeInvestigation, Seen};

pub(crate) const NOW: i64 = 200;

pub(crate) fn unready(probe: Value, output: &str) -> TestPod {
    pod(json!({"readinessProbe": probe})).fails(Readiness, output, 20, 1, 96)
}

pub(crate) fn looping(settings: Value, output: &str) -> TestPod {
    pod(settings).exited(143, 150, 163, 3).fails(Liveness, output, 12, 2, 162).killed(Liveness, 162)
}

pub(crate) fn slow_start() -> TestPod {
    looping(json!({"livenessProbe": get("/up", 8080)}), REFUSED)
}

pub(crate) fn failed_pre_stop(command: &[&str]) -> TestPod {
    let settings = json!({"lifecycle": {"preStop": {"exec": {"command": command}}}});
    pod(settings).ready(1).event("FailedPreStopHook", "PreStopHook failed", 1, 100, 100)
}

/// Deleted at 100 s, with a grace period of a week.
pub(crate) fn waiting_in_hook() -> TestPod {
    let hook = json!({"exec": {"command": ["sh", "-c", "until [ -f /tmp/quorum ]; do sleep 5; done"]}});
    let pod = pod(json!({"lifecycle": {"preStop": hook}})).ready(1);
    pod.patch(json!({"spec": {"terminationGracePeriodSeconds": 604_800}})).deleting(100, 604_800)
}

/// A Job whose first container ended after `worked` seconds, and whose container `other` runs on.
pub(crate) fn job_with(other: &str, worked: i64) -> Scene {
    let done =
        json!({"name": "work", "state": {"terminated": {"exitCode": 0, "startedAt": at(0), "finishedAt": at(worked)}}});
    let running = json!({"name": other, "ready": true, "state": {"running": {"startedAt": at(0)}}});
    let mut scene = Scene::of(&pod(json!({})).patch(json!({
        "spec": {"restartPolicy": "Never", "containers": [{"name": "work"}, {"name": other}]},
        "status": {"containerStatuses": [done, running]},
    })));
    scene.workload.key.kind = crate::Kind::Job;
    scene
}

pub(crate) fn up() -> Value {
    get("/up", 8080)
}

pub(crate) fn live() -> Value {
    json!({"livenessProbe": up()})
}

pub(crate) fn grpc() -> Value {
    json!({"grpc": {"port": 8080}, "periodSeconds": 5})
}

pub(crate) fn post_start() -> Value {
    json!({"lifecycle": {"postStart": {"exec": {"command": ["warm"]}}}})
}

pub(crate) fn conditions(list: Value) -> Value {
    json!({"status": {"conditions": list}})
}

pub(crate) fn origin() -> Origin {
    Origin { pod: "shop-1".to_owned(), at: at(NOW), user: None }
}

/// A scene that must get its cause at the time [`NOW`].
pub(crate) struct Example {
    name: &'static str,
    scene: Scene,
    earlier_cause: Option<Cause>,
}

impl Example {
    pub(crate) fn new(name: &'static str, pod: TestPod) -> Self {
        Self::of_scene(name, Scene::of(&pod))
    }

    pub(crate) fn of_scene(name: &'static str, scene: Scene) -> Self {
        Self { name, scene, earlier_cause: None }
    }

    /// The liveness probe, which fails as `reported`, has passed on the loopback address and got `outside` on the pod's.
    pub(crate) fn passing_only_inside(mut self, reported: Symptom, outside: Symptom) -> Self {
        let check =
            |asked, symptom| Check { field: Liveness.field(), asked, reply: Seen { symptom, ..Seen::default() } };
        self.scene.investigations.push(ProbeInvestigation {
            origin: origin(),
            container: "web".to_owned(),
            kind: Liveness,
            reported,
            was_outdated: false,
            checks: vec![check(Asked::OnPodAddress, Some(outside)), check(Asked::OnLoopback, None)],
        });
        self
    }

    /// The scene must also get `cause`, and that diagnosis must come first.
    pub(crate) fn after(self, cause: Cause) -> Self {
        Self { earlier_cause: Some(cause), ..self }
    }
}

/// Returns the examples of every cause, each with all the causes that it must get.
pub(crate) fn table() -> Vec<(&'static str, Scene, Vec<Cause>)> {
    let rows_of = |&cause: &Cause| {
        let examples = super::scenes::of(cause);
        assert!(!examples.is_empty(), "{cause:?} needs an example");
        examples.into_iter().map(move |example| {
            (example.name, example.scene, example.earlier_cause.into_iter().chain([cause]).collect())
        })
    };
    Cause::ALL.iter().flat_map(rows_of).collect()
}
