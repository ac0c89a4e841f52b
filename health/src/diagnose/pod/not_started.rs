//! The container cannot start because of scheduling, its image, its configuration or a volume, so no probe runs.

use crate::diagnose::facts::{pod_warning, runtime_error, sandbox_error};
use crate::diagnose::wording::{event_line, exit_line, gist};
use crate::diagnose::{Cause, Certainty, Diagnosis};
use crate::model::event::Signal;
use crate::model::pod::{ContainerStatus, Phase, RunState};
use crate::text::words;
use crate::time::Clock;
use crate::{Field, ObservedPod, Pod, Seconds, redact};

/// An unscheduled pod is reported only after this many seconds. The scheduler often rejects a pod once, while a volume
/// is being bound or the previous pod is stopping.
const SCHEDULING_ALLOWANCE: Seconds = Seconds(10);
/// The kubelet tries a failed sandbox again well within this many seconds.
const SANDBOX_RETRY: Seconds = Seconds(30);
const NO_PROBE: &str = "No probe has run yet, so no probe setting can help.";

pub(crate) fn unscheduled(pod: &Pod, clock: &Clock) -> Option<Diagnosis> {
    let obstacle = pod.obstacle.as_ref().filter(|_| pod.phase == Phase::Pending && pod.node.is_none())?;
    if clock.is_before(pod.created + SCHEDULING_ALLOWANCE) {
        return None;
    }
    let why = format!("The scheduler says {}.", gist(obstacle));
    let diagnosis = Diagnosis::new(
        Cause::NotStarted,
        Certainty::Confirmed,
        "Pod cannot be scheduled",
        &["No node can take the pod.", &why],
    );
    let advice = "Check the pod's resource requests, node selectors, tolerations and volumes.";
    Some(diagnosis.since(pod.created).advising(advice).citing([format!("{}: {obstacle}", pod.name)]))
}

/// Diagnoses a sandbox that fails. One failure is often followed by a success, so it counts only while it is recent.
pub(crate) fn of_sandbox(observed: &ObservedPod<'_>, clock: &Clock) -> Option<Diagnosis> {
    let event = sandbox_error(observed).filter(|event| clock.is_before(event.last + SANDBOX_RETRY))?;
    let template = &observed.pod.template;
    let why = format!("It says {}.", gist(&redact::event(event, template)));
    let sentences = ["The runtime cannot create the pod's sandbox.", &why];
    let diagnosis = Diagnosis::new(Cause::NotStarted, Certainty::Confirmed, "Pod cannot start", &sentences);
    Some(diagnosis.since(event.first).advising(NO_PROBE).citing([event_line(event, template)]))
}

/// Diagnoses a container that the kubelet failed to start, with the reason that the kubelet gives.
pub(crate) fn refused(observed: &ObservedPod<'_>, status: &ContainerStatus) -> Option<Diagnosis> {
    let pod = observed.pod;
    let (reason, message) = match &status.state {
        RunState::Running { .. } => return None,
        RunState::Waiting { reason, message } => (reason.as_str(), message.as_deref()),
        RunState::Exited(_) => ("", None),
    };
    let name = words::code(&status.name);
    let failed_start = status.last_exit().filter(|exit| exit.never_ran());
    let (why, advice) = if reason.contains("Image") || reason == "RegistryUnavailable" {
        let image = pod.template.container(&status.name).map(|container| words::code(&redact::text(&container.image)));
        let why = format!(
            "The node cannot pull {}.",
            image.map_or("its image".to_owned(), |image| format!("the image {image}"))
        );
        (why, "Check the image's name and tag, and the pull secret.")
    } else if let Some(error) = runtime_error(observed, status) {
        (format!("The runtime says {}.", gist(&error)), NO_PROBE)
    } else if reason.starts_with("CreateContainer") {
        (format!("The kubelet says {}.", gist(message.unwrap_or(reason))), NO_PROBE)
    } else if reason == "RunContainerError" || failed_start.is_some() {
        ("The runtime reports an error, and no event says which.".to_owned(), NO_PROBE)
    } else {
        return None;
    };
    let title = format!("Container {name} cannot start");
    let diagnosis = Diagnosis::new(Cause::NotStarted, Certainty::Confirmed, &title, &[&format!("{title}."), &why]);
    let waiting = format!("{} in {} is waiting: {}", status.name, pod.name, message.unwrap_or(reason));
    let exit = failed_start.map(|exit| exit_line(pod, status, exit));
    let evidence = (!reason.is_empty()).then_some(waiting).into_iter().chain(exit);
    let since =
        if status.restarts == 0 { Some(pod.created) } else { status.last_exit().and_then(|exit| exit.finished) };
    Some(diagnosis.about(&status.name).since(since).advising(advice).citing(evidence))
}

/// Diagnoses a pod that is still pending after its start-up time, when no other cause explains it.
pub(crate) fn held_up(observed: &ObservedPod<'_>) -> Option<Diagnosis> {
    let pod = observed.pod;
    let running = pod.statuses.iter().filter(|status| status.running_since().is_some() && !status.ready);
    let (probed, init): (Vec<_>, Vec<_>) = running.partition(|status| pod.template.container(&status.name).is_some());
    let in_hook = observed.containers().any(|subject| {
        let is_creating = subject.status.and_then(ContainerStatus::waiting_reason) == Some("ContainerCreating");
        is_creating
            && subject.container.setting(Field::PostStart).is_some()
            && subject.last_event(Signal::Started).is_some()
    });
    if pod.phase != Phase::Pending || !probed.is_empty() || in_hook {
        return None;
    }
    let init = init.first().map(|status| status.name.as_str());
    let warning = pod_warning(observed);
    let (certainty, why) = match (init, warning) {
        (Some(name), _) => {
            (Certainty::Confirmed, format!("Init container {} has not finished yet.", words::code(name)))
        }
        (None, Some(event)) => {
            (Certainty::Likely, format!("The last warning says {}.", gist(&redact::event(event, &pod.template))))
        }
        (None, None) if pod.node.is_none() => (Certainty::Confirmed, "No scheduler has given it a node.".to_owned()),
        (None, None) => {
            (Certainty::Possible, "Either the kubelet is pulling an image, or it is preparing a volume.".to_owned())
        }
    };
    let diagnosis =
        Diagnosis::new(Cause::NotStarted, certainty, "Pod has not started", &["The pod is still pending.", &why]);
    let pending = format!("{} has been pending since {}.", pod.name, pod.created);
    let diagnosis = Diagnosis { container: init.map(str::to_owned), ..diagnosis.since(pod.created).advising(NO_PROBE) };
    Some(diagnosis.citing([pending]).citing(warning.map(|event| event_line(event, &pod.template))))
}
