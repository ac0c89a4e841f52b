//! A probe fails, and no event says how. The events have expired, are throttled, or may not be read.

use super::failure::Failure;
use super::{Cause, CauseFacts, Certainty, Diagnosis, case, connection_refused};
use crate::model::event::Signal;
use crate::model::template::Relay;
use crate::text::words;
use crate::{ObservedPod, ProbeKind};

pub(super) const FACTS: CauseFacts = CauseFacts {
    slug: "probe-failing",
    seen_when: "A probe fails, and no event says how. Or a proxy makes the check, and hides the answer",
    cure: None,
    cure_loosens_probe: false,
    #[cfg(test)]
    examples,
};

pub(crate) fn diagnose(failure: &Failure<'_>) -> Diagnosis {
    let what = format!("fails on {}", failure.action());
    let said = failure.event.and_then(|event| failure.case.quote(event));
    let why = match said {
        _ if !failure.relay_caveat().is_empty() => failure.relay_caveat(),
        Some(said) => format!("The kubelet says {said}."),
        None => format!("No event says how it fails. {}", hint(failure)),
    };
    failure.diagnosis(
        Cause::ProbeFailing,
        Certainty::Possible,
        &failure.title("fails, and the reason is not known"),
        &what,
        &why,
    )
}

/// Says what is odd about the probe's port, or else why an event can be missing.
fn hint(failure: &Failure<'_>) -> String {
    let other_port = |port| format!("The container declares port {port}, not this one.");
    connection_refused::only_for_other_protocol(failure)
        .or_else(|| connection_refused::likelier_port(failure).map(other_port))
        .unwrap_or_else(|| "The kubelet holds repeated events back, and old events expire.".to_owned())
}

/// Diagnoses a probe whose request does not reach Istio's proxy.
pub(super) fn relay_down(failure: &Failure<'_>) -> Diagnosis {
    let proxy = words::code(Relay::Istio.container());
    let what = format!("goes through {proxy}, which does not answer the kubelet");
    let why = format!("This says nothing about {}.", words::code(failure.case.name()));
    let title = failure.title(&format!("cannot reach {proxy}"));
    let diagnosis = failure.diagnosis(Cause::ProbeFailing, Certainty::Likely, &title, &what, &why);
    diagnosis.advising(&format!("Read the log of {proxy}."))
}

/// Diagnoses a Knative pod in which any of several containers may be the one that is not ready.
pub(super) fn of_several_containers(observed: &ObservedPod<'_>) -> Option<Diagnosis> {
    let pod = observed.pod;
    let proxy = Relay::QueueProxy.container();
    let containers = pod.template.sharing_readiness();
    pod.status(proxy).filter(|status| !status.ready && status.running_since().is_some() && !containers.is_empty())?;
    let names = words::list(containers.iter().map(|container| words::code(&container.name)));
    let happens = format!("{} runs the readiness probes of {names}, and gives one result for all.", words::code(proxy));
    let title = "A readiness probe fails, and its container is not known";
    let sentences = [&happens, "At least one of them fails. The pod is not ready."];
    let diagnosis = Diagnosis::new(Cause::ProbeFailing, Certainty::Possible, title, &sentences);
    let failures = observed.events.iter().filter(|event| event.signal == Signal::ProbeFailed(ProbeKind::Readiness));
    let line = failures.max_by_key(|event| event.last).map(|event| case::event_line(event, &pod.template));
    let diagnosis = diagnosis.since(pod.ready_changed).advising("Investigate, to check each container.").citing(line);
    Some(Diagnosis { probe: Some(ProbeKind::Readiness), ..diagnosis })
}

#[cfg(test)]
fn examples() -> Vec<super::Example> {
    use crate::assess::tests::examples::*;

    let ports = json!([{"containerPort": 8125, "protocol": "UDP"}, {"containerPort": 8126}]);
    vec![
        Example::new("a failure with no event", pod(json!({"readinessProbe": up()}))),
        Example::new(
            "a UDP port, with no event",
            pod(json!({"readinessProbe": {"tcpSocket": {"port": 8125}}, "ports": ports})),
        ),
        Example::new(
            "a fault after a start that used up the events",
            pod(json!({"readinessProbe": up()}))
                .fails(Readiness, REFUSED, 25, 1, 120)
                .turns(true, 130)
                .turns(false, 160),
        ),
    ]
}
