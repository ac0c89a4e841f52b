//! The kernel kills the container for using too much memory. The exit code is the same as after a kill by a probe, but
//! the reason differs.

use crate::diagnose::facts::{runtime_error, sandbox_error};
use crate::diagnose::wording::{after, event_line, exit_line, restarts};
use crate::diagnose::{Cause, Certainty, Diagnosis};
use crate::model::pod::{ContainerStatus, Exit};
use crate::text::words;
use crate::{ObservedPod, Pod};

/// A runtime says one of these when a memory limit is too low for it to start anything.
const LIMIT_TOO_LOW: [&str; 4] =
    ["unable to set memory limit", "oom-killed", "memory limit too low", "is too low; should be at least"];
const ADVICE: &str = "Raise the memory limit. No probe setting can help.";

pub(crate) fn of_exit(pod: &Pod, status: &ContainerStatus, exit: &Exit) -> Option<Diagnosis> {
    if !exit.is_out_of_memory() {
        return None;
    }
    let name = words::code(&status.name);
    let happens = format!("The kernel killed container {name}{}, because it ran out of memory.", after(exit));
    let sentences = [&*happens, &limit(pod, &status.name), &restarts(Some(status))];
    let diagnosis = Diagnosis::new(
        Cause::OutOfMemory,
        Certainty::Confirmed,
        format!("Container {name} runs out of memory"),
        &sentences,
    );
    let advice = "Raise the memory limit, or make the program use less memory. No probe setting can help.";
    Some(diagnosis.about(&status.name).advising(advice).citing([exit_line(pod, status, exit)]))
}

/// Diagnoses a container that the runtime cannot start within its memory limit.
pub(crate) fn at_start(observed: &ObservedPod<'_>, status: &ContainerStatus) -> Option<Diagnosis> {
    let reason = runtime_error(observed, status).filter(|reason| blames_limit(reason))?;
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
    let event = sandbox_error(observed).filter(|event| event.text.classify(blames_limit))?;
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
    Some(diagnosis.since(event.first).advising(ADVICE).citing([event_line(event, &observed.pod.template)]))
}

fn blames_limit(message: &str) -> bool {
    let message = message.to_ascii_lowercase();
    LIMIT_TOO_LOW.iter().any(|phrase| message.contains(phrase))
}

fn limit(pod: &Pod, container: &str) -> String {
    let limit = pod.template.container(container).and_then(|container| container.memory_limit.as_deref());
    limit.map(|limit| format!("Its limit is {}.", words::code(limit))).unwrap_or_default()
}
