//! The pods are ready, and a Service sends its traffic to a port that they do not serve.
//!
//! A title names no Service, because Activity shows titles also to users who may not list Services.

use crate::diagnose::{Cause, Certainty, Diagnosis};
use crate::model::service::{MissedPort, TargetPort};
use crate::record::checks::ServicePortCheck;
use crate::rules::{self, Severity};
use crate::text::words::code;
use crate::{Container, Evidence, Service};

pub(crate) fn diagnose(evidence: &Evidence<'_>) -> Vec<Diagnosis> {
    let mut services = evidence.services.iter().flatten().filter(|it| !it.missed_ports().is_empty()).peekable();
    if services.peek().is_none() || evidence.serving() == 0 {
        return Vec::new();
    }
    // The findings decide, so that a waiver holds here too.
    let findings = rules::check(&evidence.for_rules()).findings;
    let of_service = |service: &&Service| {
        let finding = findings.iter().find(|it| it.service().is_some_and(|spot| spot.name == service.name))?;
        let mut ports = service.missed_ports().iter();
        let named = ports
            .clone()
            .filter(|_| finding.severity == Severity::Error)
            .find_map(|port| unknown_name(evidence, service, port));
        let found = named.or_else(|| ports.find_map(|port| closed(evidence, service, port)))?;
        Some(Diagnosis { symptom: Some(service.name.clone()), pods: evidence.serving(), ..found })
    };
    services.filter_map(of_service).collect()
}

fn unknown_name(evidence: &Evidence<'_>, service: &Service, missed: &MissedPort) -> Option<Diagnosis> {
    let port = &missed.port;
    let TargetPort::Name(name) = &port.target else { return None };
    // An older pod may still have the name, and then gets the traffic.
    let pods = evidence.pods.as_ref()?.iter().filter(|observed| observed.pod.is_serving());
    let mut declared = pods.flat_map(|observed| &observed.pod.template.containers).flat_map(Container::all_ports);
    if declared.any(|own| own.name.as_deref() == Some(name) && own.protocol == port.protocol) {
        return None;
    }
    let title = "A Service names a port that the pods lack";
    let sentences = [
        &rules::describe_target(&service.name, port),
        &format!("No ready pod has a {} port of that name, so no request arrives.", port.protocol.name()),
        &rules::describe_declared(&evidence.workload.template),
    ];
    let diagnosis =
        Diagnosis::new(Cause::ServiceMissesPort, Certainty::Confirmed, title, &sentences.map(String::as_str));
    let cited = format!("Service {}: port {}/{}, targetPort {name}", service.name, port.number, port.protocol.name());
    Some(
        diagnosis
            .advising("Correct `targetPort` or `protocol` in the Service. No probe setting can help.")
            .citing([cited]),
    )
}

fn closed(evidence: &Evidence<'_>, service: &Service, missed: &MissedPort) -> Option<Diagnosis> {
    let number = missed.number_to_test()?;
    let ServicePortCheck { origin, outside, inside } = evidence.check_of_service_port(number)?;
    let pod = code(&origin.pod);
    let move_service =
        "Set `targetPort` in the Service to the port on which the server listens. No probe setting can help.";
    let (certainty, seen, advice) = match (outside, inside) {
        (Some(false), Some(false)) => {
            (Certainty::Confirmed, format!("Nothing listens there in pod {pod}."), move_service)
        }
        (Some(false), Some(true)) => (
            Certainty::Likely,
            format!("In pod {pod}, that port answers only on the loopback address."),
            "Make the server listen on `0.0.0.0`. If it does, look for a NetworkPolicy that rejects the connection.",
        ),
        (Some(false), None) => {
            (Certainty::Likely, format!("Pod {pod} refuses a connection to that port."), move_service)
        }
        (None, Some(false)) => {
            (Certainty::Likely, format!("In pod {pod}, that port is closed on the loopback address."), move_service)
        }
        (Some(true), _) | (None, _) => return None,
    };
    let title = format!("A Service sends requests to port {number}, which is closed");
    let sentences = [
        &rules::describe_target(&service.name, &missed.port),
        &seen,
        "No probe checks that port, so the pods stay ready.",
        &rules::describe_declared(&evidence.workload.template),
    ];
    let line = |place: &str, is_open: Option<bool>| {
        Some(format!("Port {number} on {place}: {}", if is_open? { "open" } else { "connection refused" }))
    };
    let diagnosis = Diagnosis::new(Cause::ServiceMissesPort, certainty, title, &sentences)
        .advising(advice)
        .citing([line("the pod's address", outside), line("127.0.0.1", inside)].into_iter().flatten());
    Some(Diagnosis {
        pod: evidence.pods().iter().map(|observed| &observed.pod.name).find(|name| **name == origin.pod).cloned(),
        investigated: Some(evidence.shown(origin)),
        ..diagnosis
    })
}
