use crate::Cause;
use crate::assess::tests::examples::*;
use crate::model::workload::Strategy;

pub(super) fn cannot_create_pods() -> Vec<Example> {
    let refusal = event("FailedCreate", r#"Error creating: pods "a" is forbidden: exceeded quota: small"#, 4, 1, 60);
    let blocked = Scene { pods: Vec::new(), events: Vec::from_iter(refusal), ..Scene::of(&pod(json!({}))) };
    vec![Example::of_scene("a quota", blocked)]
}

pub(super) fn node_problem() -> Vec<Example> {
    let overruled = json!([{"type": "Ready", "status": "False"}, {"type": "ContainersReady", "status": "True"}]);
    vec![Example::new("a lost node", slow_start().patch(conditions(overruled)))]
}

pub(super) fn not_started() -> Vec<Example> {
    let unscheduled = json!([{"type": "PodScheduled", "status": "False", "message": "0/3 nodes are available. More."}]);
    vec![
        Example::new("a missing image", pod(live()).pending("ImagePullBackOff")),
        Example::new(
            "no room",
            pod(live()).pending("").patch(conditions(unscheduled)).patch(json!({"spec": {"nodeName": null}})),
        ),
Example::new("a long error from the runtime", pod(live()).pending("RunContainerError").status(json!({"state": {"waiting": {"message":
 format!("{}exec: \"/app\": permission denied: unknown", "failed to create the task of the container: ".repeat(15))}}}))),
Example::new("a sandbox without a network", pod(live()).pending("ContainerCreating").pod_event("FailedCreatePodSandBox", "failed to set up the network: no free address", 1, 195, 195))]
}

pub(super) fn out_of_memory() -> Vec<Example> {
    vec![
        Example::new(
            "too little memory",
            (pod(with(live(), json!({"resources": {"limits": {"memory": "64Mi"}}}))).exited(137, 150, 163, 6))
                .status(json!({"lastState": {"terminated": {"reason": "OOMKilled"}}})),
        ),
        Example::new(
            "a limit that is too low to start",
            (pod(json!({"resources": {"limits": {"memory": "300Ki"}}})).exited(128, 0, 150, 3))
                .status(json!({"lastState": {"terminated": {"reason": "StartError"}}}))
                .event(
                    "Failed",
                    "Error: runc create failed: unable to set memory limit to 307200: unknown",
                    1,
                    150,
                    150,
                ),
        ),
        Example::new(
            "a sandbox that cannot start",
            pod(json!({"resources": {"limits": {"memory": "300Ki"}}})).pending("ContainerCreating").pod_event(
                "FailedCreatePodSandBox",
                "runc create failed: container init was OOM-killed (memory limit too low?): unknown",
                1,
                195,
                195,
            ),
        ),
    ]
}

pub(super) fn process_exited() -> Vec<Example> {
    vec![
        Example::new(
            "a crash that also fails its probe",
            pod(live()).exited(1, 150, 163, 6).fails(Liveness, REFUSED, 12, 2, 162),
        ),
        Example::new(
            "exits after one kill by liveness",
            pod(live()).exited(1, 150, 163, 6).fails(Liveness, NOT_FOUND, 3, 12, 22).killed(Liveness, 22),
        ),
    ]
}

pub(super) fn readiness_gate() -> Vec<Example> {
    vec![Example::new(
        "a gate",
        (pod(json!({})).status(json!({"ready": true})))
            .patch(json!({"spec": {"readinessGates": [{"conditionType": "example.com/lb"}]}})),
    )]
}

pub(super) fn poststart_failed() -> Vec<Example> {
    vec![Example::new(
        "a failed postStart",
        pod(post_start()).exited(143, 150, 150, 2).event("FailedPostStartHook", "PostStartHook failed", 3, 1, 150),
    )]
}

pub(super) fn poststart_running() -> Vec<Example> {
    vec![Example::new(
        "a postStart that hangs",
        pod(post_start()).pending("ContainerCreating").event("Started", "Started container web", 1, 2, 2),
    )]
}

pub(super) fn rollout_blocked() -> Vec<Example> {
    let waiting = || unready(exec(&["check"]), "no peer yet");
    let mut ordered = Scene::of(&waiting());
    ordered.workload.wanted = 2;
    ordered.workload.strategy = Strategy::Ordinal { unavailable: 1, partition: 0, ordered: true };
    let mut beside = Scene::of(&waiting());
    let old = pod(json!({"readinessProbe": exec(&["check"])})).ready(1).patch(json!({"metadata": {"name": "shop-0"}}));
    beside.pods.push(TestPod { outdated: true, ..old });
    vec![
        Example::of_scene("a pod that waits for its peer", ordered).after(Cause::CommandFailed),
        Example::of_scene("a lock that the old pod holds", beside).after(Cause::CommandFailed),
    ]
}

pub(super) fn owner_failed() -> Vec<Example> {
    use crate::{Kind, parse};

    let without_pods = |kind: Kind, condition: Value| {
        let scene = Scene::of(&pod(json!({})));
        let object = json!({
            "metadata": {"name": "shop", "namespace": "ns"},
            "spec": {"template": {"spec": {"containers": [{"name": "web"}]}}},
            "status": {"conditions": [with(condition, json!({"lastTransitionTime": at(100)}))]},
        });
        Scene { workload: parse::workloads(kind, &object.to_string()).unwrap().remove(0), pods: Vec::new(), ..scene }
    };
    let revision = json!({"type": "Ready", "status": "False", "reason": "RevisionFailed", "message": "Never ready."});
    let job = json!({"type": "Failed", "status": "True", "reason": "DeadlineExceeded"});
    vec![
        Example::of_scene("a Revision that was scaled to zero", without_pods(Kind::Ksvc, revision)),
        Example::of_scene("a Job that ran out of time", without_pods(Kind::Job, job)),
    ]
}

pub(super) fn unknown() -> Vec<Example> {
    vec![Example::of_scene("pods that were never made", Scene { pods: Vec::new(), ..Scene::of(&pod(json!({}))) })]
}
