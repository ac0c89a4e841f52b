//! The container cannot start because of scheduling, its image, its configuration or a volume, so no probe runs.

use super::{Cause, CauseFacts, Diagnosis, case};
use crate::model::event::Signal;
use crate::model::pod::{ContainerStatus, Phase, RunState};
use crate::text::words;
use crate::time::Clock;
use crate::{Event, Field, ObservedPod, Pod, redact};

pub(super) const FACTS: CauseFacts = CauseFacts {
    slug: "not-started",
    seen_when: "Scheduling, the image, the configuration, a volume or an init container keeps it from starting",
    cure: None,
    cure_loosens_probe: false,
    #[cfg(test)]
    examples,
};

/// An unscheduled pod is reported only after this many seconds. The scheduler often rejects a pod once, while a volume
/// is being bound or the previous pod is stopping.
const SCHEDULING_ALLOWANCE: i64 = 10;
const REASON_LIMIT: usize = 160;

pub(crate) fn unscheduled(pod: &Pod, clock: &Clock) -> Option<Diagnosis> {
    let obstacle = pod.obstacle.as_ref().filter(|_| pod.phase == Phase::Pending && pod.node.is_none())?;
    if clock.is_before(pod.created + SCHEDULING_ALLOWANCE) {
        return None;
    }
    let summary = format!("No node takes the pod, so no probe has run: {}.", gist(obstacle));
    Some(Diagnosis::new(Cause::NotStarted, None, summary).citing([format!("{}: {obstacle}", pod.name)]))
}

/// Diagnoses a container that the kubelet failed to start, with the reason that the kubelet gives.
pub(crate) fn refused(pod: &Pod, status: &ContainerStatus) -> Option<Diagnosis> {
    let (reason, message) = match &status.state {
        RunState::Running { .. } => return None,
        RunState::Waiting { reason, message } => (reason.as_str(), message.as_deref()),
        RunState::Exited(_) => ("", None),
    };
    let name = &status.name;
    let failed_start = status.last_exit().filter(|exit| exit.never_ran());
    let why = if reason.contains("Image") || reason == "RegistryUnavailable" {
        let image = pod
            .template
            .container(name)
            .map(|container| format!(" {}", redact::text(&container.image)))
            .unwrap_or_default();
        format!("the node cannot get its image{image} ({reason})")
    } else if reason.starts_with("CreateContainer") {
        message.map_or_else(|| reason.to_owned(), gist)
    } else if reason == "RunContainerError" || failed_start.is_some() {
        "the runtime cannot run its command".to_owned()
    } else {
        return None;
    };
    let summary = format!("{name} cannot start, and no probe is at fault: {why}.");
    let waiting = format!("{name} in {} is waiting: {}", pod.name, message.unwrap_or(reason));
    let exit = failed_start.map(|exit| case::exit_line(pod, status, exit));
    let evidence = (!reason.is_empty()).then_some(waiting).into_iter().chain(exit);
    Some(Diagnosis::new(Cause::NotStarted, Some(name), summary).citing(evidence))
}

/// Diagnoses a pod that is still pending after its start-up time, when no other cause explains it.
pub(crate) fn held_up(observed: &ObservedPod<'_>) -> Option<Diagnosis> {
    let pod = observed.pod;
    let running = pod.statuses.iter().filter(|status| status.running_since().is_some() && !status.ready);
    let (probed, init): (Vec<_>, Vec<_>) = running.partition(|status| pod.template.container(&status.name).is_some());
    let in_hook = observed.subjects().any(|subject| {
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
    let why = match (init, warning) {
        (Some(name), _) => format!("the init container {name} has not finished yet"),
        (None, Some(event)) => gist(&redact::event(event, &pod.template)),
        (None, None) if pod.node.is_none() => "no scheduler has placed it".to_owned(),
        (None, None) => "the kubelet is still creating its containers, and may be pulling an image".to_owned(),
    };
    let summary = format!("The pod has not started, and no probe is at fault: {why}.");
    let pending = format!("{} has been pending since {}.", pod.name, pod.created);
    Some(
        Diagnosis::new(Cause::NotStarted, init, summary)
            .citing([pending])
            .citing(warning.map(|event| case::event_line(event, &pod.template))),
    )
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

/// Returns the first sentence of a message, for use inside a summary.
pub(crate) fn gist(message: &str) -> String {
    words::shorten(message.split(". ").next().unwrap_or(message).trim_end_matches('.'), REASON_LIMIT)
}

#[cfg(test)]
fn examples() -> Vec<super::Example> {
    use crate::assess::tests::examples::*;

    let unscheduled = json!([{"type": "PodScheduled", "status": "False", "message": "0/3 nodes are available. More."}]);
    vec![
        Example::new("a missing image", pod(live()).pending("ImagePullBackOff")),
        Example::new(
            "no room",
            pod(live()).pending("").patch(conditions(unscheduled)).patch(json!({"spec": {"nodeName": null}})),
        ),
    ]
}
