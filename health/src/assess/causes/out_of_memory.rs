//! The kernel kills the container for using too much memory. The exit code is the same as after a kill by a probe, but
//! the reason differs.

use super::{Cause, CauseFacts, Certainty, Diagnosis, case, not_started};
use crate::model::pod::{ContainerStatus, Exit};
use crate::text::words;
use crate::{ObservedPod, Pod};

pub(super) const FACTS: CauseFacts = CauseFacts {
    slug: "out-of-memory",
    seen_when: "The container is killed for its memory use, or the runtime cannot start it within its limit",
    cure: None,
    cure_loosens_probe: false,
    #[cfg(test)]
    examples,
};

/// A runtime says one of these when a memory limit is too low for it to start anything.
const LIMIT_TOO_LOW: [&str; 4] =
    ["unable to set memory limit", "oom-killed", "memory limit too low", "is too low; should be at least"];
const ADVICE: &str = "Raise the memory limit. No probe setting can help.";

pub(crate) fn diagnose(pod: &Pod, status: &ContainerStatus, exit: &Exit) -> Option<Diagnosis> {
    if !exit.is_out_of_memory() {
        return None;
    }
    let name = words::code(&status.name);
    let happens = format!("The kernel killed container {name}{}, because it ran out of memory.", case::after(exit));
    let sentences = [&*happens, &limit(pod, &status.name), &case::restarts(Some(status))];
    let diagnosis = Diagnosis::new(
        Cause::OutOfMemory,
        Certainty::Confirmed,
        format!("Container {name} runs out of memory"),
        &sentences,
    );
    let advice = "Raise the memory limit, or make the program use less memory. No probe setting can help.";
    Some(
        diagnosis
            .about(&status.name)
            .since(exit.finished)
            .advising(advice)
            .citing([case::exit_line(pod, status, exit)]),
    )
}

/// Diagnoses a container that the runtime cannot start within its memory limit.
pub(crate) fn at_start(observed: &ObservedPod<'_>, status: &ContainerStatus) -> Option<Diagnosis> {
    let reason = not_started::runtime_error(observed, status).filter(|reason| blames_limit(reason))?;
    let name = words::code(&status.name);
    let sentences = [
        &*format!("The runtime cannot start container {name} within its memory limit."),
        &limit(observed.pod, &status.name),
    ];
    let diagnosis = Diagnosis::new(
        Cause::OutOfMemory,
        Certainty::Confirmed,
        format!("Memory limit of {name} is too low"),
        &sentences,
    );
    Some(diagnosis.about(&status.name).since(observed.pod.created).advising(ADVICE).citing([reason]))
}

/// Diagnoses a pod whose sandbox the runtime cannot start within the limits of its containers.
pub(crate) fn of_sandbox(observed: &ObservedPod<'_>) -> Option<Diagnosis> {
    let event = not_started::sandbox_error(observed).filter(|event| blames_limit(&event.text))?;
    let limits = observed.pod.template.containers.iter().filter_map(|container| container.memory_limit.as_deref());
    let limits = words::list(limits.map(words::code));
    let limits = if limits.is_empty() { limits } else { format!("Its containers are limited to {limits}.") };
    let happens = "The runtime cannot start the pod's sandbox within the pod's memory limit.";
    let diagnosis = Diagnosis::new(
        Cause::OutOfMemory,
        Certainty::Confirmed,
        "Memory limit of the pod is too low",
        &[happens, &limits],
    );
    Some(diagnosis.since(event.first).advising(ADVICE).citing([case::event_line(event, &observed.pod.template)]))
}

fn blames_limit(message: &str) -> bool {
    let message = message.to_ascii_lowercase();
    LIMIT_TOO_LOW.iter().any(|phrase| message.contains(phrase))
}

fn limit(pod: &Pod, container: &str) -> String {
    let limit = pod.template.container(container).and_then(|container| container.memory_limit.as_deref());
    limit.map(|limit| format!("Its limit is {}.", words::code(limit))).unwrap_or_default()
}

#[cfg(test)]
fn examples() -> Vec<super::Example> {
    use crate::assess::tests::examples::*;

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
