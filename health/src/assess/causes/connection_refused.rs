//! Nothing listens on the port that the probe connects to.

use super::case::set_in_handler;
use super::failure::{Failure, Stage};
use super::symptom::Symptom;
use super::{Cause, CauseFacts, Diagnosis};
use crate::model::event::Signal;
use crate::{Handler, ProbeKind};

pub(super) const FACTS: CauseFacts = CauseFacts {
    slug: "connection-refused",
    seen_when: "Nothing listens on the port",
    cure: Some("The declared port, if the probe uses another"),
    cure_loosens_probe: false,
    #[cfg(test)]
    examples,
};

pub(crate) fn diagnose(failure: &Failure<'_>) -> Diagnosis {
    let case = &failure.case;
    let handler = &failure.probe.handler;
    let container = case.subject.container;
    let asked = handler.port().and_then(|port| container.resolve(port));
    let port = asked.map_or_else(|| "its port".to_owned(), |number| format!("port {number}"));
    let what = match (failure.symptom, handler) {
        (Symptom::Dropped, _) => format!("is cut off on {port} with no answer"),
        (Symptom::Unreachable, _) => format!("cannot reach {port}"),
        (_, Handler::Grpc { .. }) => format!("cannot connect to {port} over plain gRPC"),
        _ => format!("is refused on {port}"),
    };
    let better = likelier_port(failure).filter(|_| failure.symptom == Symptom::Refused);
    let neighbour = case.pod().template.containers.iter().find(|other| {
        other.name != container.name && other.ports.iter().any(|declared| Some(declared.number) == asked)
    });
    let hint = match (better, neighbour, handler.host()) {
        (Some(better), ..) if failure.kills_before_first_pass() => {
            format!("the container declares port {better} instead, though it may also be slow to start")
        }
        (Some(better), ..) => format!("the container declares port {better} instead"),
        (.., Some(_)) => "it names a host, which the kubelet dials from the node in place of the pod".to_owned(),
        (_, Some(other), _) => format!("that port belongs to the container {}", other.name),
        _ if failure.symptom == Symptom::Dropped => "the server is overloaded, or expects another protocol".to_owned(),
        _ if failure.symptom == Symptom::Unreachable => "the node has no route to the pod".to_owned(),
        _ if failure.stage != Stage::StartingUp
            && (failure.has_passed() || case.pod().has_been_ready() && !failure.kills()) =>
        {
            "the process has stopped listening".to_owned()
        }
        _ => "nothing listens there, or it listens on 127.0.0.1 only".to_owned(),
    };
    let cure = better.and_then(|better| {
        let fields = case.with_siblings(failure.kind, |other| other.port() == handler.port());
        let summary = match failure.kills_before_first_pass() {
            true => format!(
                "Probe port {better}, if that is where it listens. If it does listen on {port}, it needs more time to \
                 start instead."
            ),
            false => format!("Probe port {better}."),
        };
        case.cure(summary, &fields, |probe| set_in_handler(probe, "port", &better.into()))
    });
    failure.diagnosis(Cause::ConnectionRefused, &what, &hint).cured_by(cure)
}

/// Returns the declared port that the probe should probably use, if no container declares the port that it uses.
pub(crate) fn likelier_port(failure: &Failure<'_>) -> Option<u16> {
    let case = &failure.case;
    let handler = &failure.probe.handler;
    let subject = case.subject;
    let container = case.subject.container;
    let asked = container.resolve(handler.port()?)?;
    let mut declared = case.pod().template.containers.iter().flat_map(|container| &container.ports);
    if handler.host().is_some() || failure.has_passed() || declared.any(|port| port.number == asked) {
        return None;
    }
    let mut of_sibling = None;
    for (kind, sibling) in case.probes().filter(|(kind, _)| *kind != failure.kind) {
        let Some(port) = sibling.handler.port().and_then(|port| container.resolve(port)) else { continue };
        let refused = subject.last_event(Signal::ProbeFailed(kind)).is_some_and(|event| {
            Symptom::of(&sibling.handler, event) == Symptom::Refused && i64::from(event.count) >= sibling.failures
        });
        let passed = kind == ProbeKind::Startup && subject.status.is_some_and(|status| status.started);
        if port == asked && passed || port != asked && refused && failure.kills_before_first_pass() {
            return None;
        }
        of_sibling = of_sibling.or(container.ports.iter().find(|declared| declared.number == port));
    }
    let named = |name: &str| container.ports.iter().find(|port| port.name.as_deref() == Some(name));
    // Operators declare their metrics port and leave their health port undeclared.
    let for_metrics = |name: &str| name.contains("metrics");
    let only = container
        .ports
        .first()
        .filter(|declared| container.ports.len() == 1 && !declared.name.as_deref().is_some_and(for_metrics));
    let usual = if matches!(handler, Handler::Grpc { .. }) { "grpc" } else { "http" };
    of_sibling.or(only).or_else(|| named("health")).or_else(|| named(usual)).map(|port| port.number)
}

#[cfg(test)]
fn examples() -> Vec<super::Example> {
    use crate::assess::tests::examples::*;

    vec![
        Example::new(
            "a kill after an hour of service",
            pod(live()).exited(143, -3_600, 190, 1).fails(Liveness, REFUSED, 3, 179, 189).killed(Liveness, 189),
        ),
        Example::new(
            "a server that stops listening soon after it starts",
            pod(live()).exited(143, 150, 188, 2).fails(Liveness, REFUSED, 9, 30, 187).killed(Liveness, 187),
        ),
        Example::new("an undeclared port", unready(get("/up", 8000), REFUSED)),
        Example::new("a declared port", unready(up(), REFUSED)),
        Example::new(
            "a silent gRPC port",
            unready(grpc(), r#"timeout: failed to connect service "10.0.0.7:8080" within 1s"#),
        ),
    ]
}
