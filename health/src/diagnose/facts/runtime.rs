//! What the kubelet and the runtime report about a pod or container that does not start.

use crate::model::event::Signal;
use crate::model::pod::{ContainerStatus, Phase, RunState};
use crate::{Event, ObservedPod, redact};

const RUNTIME_ERRORS: [&str; 2] = ["RunContainerError", "CreateContainerError"];

/// Returns the latest event which says that the runtime could not create the pod's sandbox, if nothing has run since.
pub(crate) fn sandbox_error<'a>(observed: &ObservedPod<'a>) -> Option<&'a Event> {
    let pod = observed.pod;
    let waits =
        |status: &ContainerStatus| matches!(status.waiting_reason(), Some("ContainerCreating" | "PodInitializing"));
    let errors = observed.events.iter().filter(|event| event.reason == "FailedCreatePodSandBox");
    let event = errors
        .max_by_key(|event| event.last)
        .filter(|_| pod.phase == Phase::Pending && pod.statuses.iter().all(waits))?;
    observed.events.iter().all(|other| other.container.is_none() || other.last < event.last).then_some(event)
}

/// Returns the redacted reason why the runtime could not start the container. During a back-off, only an event has it.
pub(crate) fn runtime_error(observed: &ObservedPod<'_>, status: &ContainerStatus) -> Option<String> {
    match &status.state {
        RunState::Running { .. } => return None,
        RunState::Waiting { reason, message: Some(message) } if RUNTIME_ERRORS.contains(&reason.as_str()) => {
            return Some(message.clone());
        }
        _ => status.last_exit().filter(|exit| exit.never_ran())?,
    };
    let is_own = |event: &&Event| event.reason == "Failed" && event.container.as_ref() == Some(&status.name);
    let event = observed.events.iter().filter(is_own).max_by_key(|event| event.last)?;
    Some(redact::event(event, &observed.pod.template))
}

/// Returns the latest warning about the whole pod since it was scheduled, such as a failed volume mount.
pub(crate) fn pod_warning<'a>(observed: &ObservedPod<'a>) -> Option<&'a Event> {
    let of_pod = |event: &&Event| event.signal == Signal::Other && event.container.is_none();
    observed
        .events
        .iter()
        .filter(of_pod)
        .filter(|event| event.reason != "FailedScheduling")
        .max_by_key(|event| event.last)
}
