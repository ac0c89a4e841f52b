//! Nothing listens on the port that the probe connects to.

use serde_json::Value;

use super::failure::{Failure, Stage};
use super::symptom::Symptom;
use super::{Cause, CauseFacts, Certainty, Cure, Diagnosis};
use crate::model::amendment::Amendment;
use crate::model::event::Signal;
use crate::rules::host_that_is_the_node;
use crate::text::words;
use crate::{Handler, ProbeKind};

pub(super) const FACTS: CauseFacts = CauseFacts {
    slug: "connection-refused",
    seen_when: "Nothing listens on the port",
    cure: Some(
        "The declared port, if the probe uses another. No `host`, if that is a loopback address. After an investigation, the port that passed",
    ),
    cure_loosens_probe: false,
    #[cfg(test)]
    examples,
};

pub(super) const NOT_TCP_ADVICE: &str = "Point the probe at a TCP port of the server, or use an `exec` probe.";

pub(crate) fn diagnose(failure: &Failure<'_>) -> Diagnosis {
    let case = &failure.case;
    let handler = &failure.probe.handler;
    let port = failure.port().map_or_else(|| "its port".to_owned(), |number| format!("port {number}"));
    let what = match (failure.symptom, handler) {
        (Symptom::Dropped, _) => format!("is disconnected from {port} with no answer"),
        (Symptom::Unreachable, _) => format!("cannot reach {port}"),
        (_, Handler::Grpc { .. }) => format!("cannot connect to {port} with gRPC"),
        _ => format!("is refused on {port}"),
    };
    let better = likelier_port(failure).filter(|_| failure.symptom == Symptom::Refused);
    let not_tcp = not_a_tcp_port(failure);
    let advice = match not_tcp {
        Some(_) if better.is_none() => NOT_TCP_ADVICE,
        None if is_ipv6(failure) => "Make the server listen on `[::]`, which is every IPv6 address.",
        _ => "",
    };
    let (certainty, why) = not_tcp.unwrap_or_else(|| explanation(failure, better));
    let better_port = better.and_then(|better| {
        let fields = case.with_siblings(failure.kind, |other| other.port() == handler.port());
        case.amend(format!("Use port {better}."), &fields, &Amendment::Port(better))
    });
    let diagnosis = failure.diagnosis(Cause::ConnectionRefused, certainty, &failure.title(&what), &what, &why);
    diagnosis.advising(advice).cured_by(better_port.or_else(|| without_host(failure)))
}

fn without_host(failure: &Failure<'_>) -> Option<Cure> {
    let case = &failure.case;
    let host = host_that_is_the_node(&case.pod().template, &failure.probe.handler)?;
    let fields = case.with_siblings(failure.kind, |other| other.host() == Some(host));
    case.cure("Remove `host`, so that the kubelet connects to the pod.".to_owned(), &fields, |probe| {
        let handlers = probe.as_object_mut().into_iter().flat_map(|probe| probe.values_mut());
        handlers.filter_map(Value::as_object_mut).for_each(|handler| _ = handler.shift_remove("host"));
    })
}

fn explanation(failure: &Failure<'_>, better: Option<u16>) -> (Certainty, String) {
    let possible = |text: &str| (Certainty::Possible, text.to_owned());
    let likely = |text: &str| (Certainty::Likely, text.to_owned());
    match (better, failure.port_owner(), failure.probe.handler.host()) {
        (Some(better), ..) if failure.kills_before_first_pass() => possible(&format!(
            "The container declares port {better}, not this one. Either the port is wrong, or the container starts slowly."
        )),
        (Some(better), ..) => likely(&format!("The container declares port {better}, not this one.")),
        (.., Some(_)) => {
            likely("The probe names a host. The kubelet connects to that host from the node, not to the pod.")
        }
        (_, Some(other), _) => likely(&format!("That port belongs to the container {}.", words::code(&other.name))),
        _ if failure.symptom == Symptom::Dropped => {
            possible("Either the server is overloaded, or it expects another protocol.")
        }
        _ if failure.symptom == Symptom::Unreachable => likely("The node has no route to the pod."),
        _ if failure.stage != Stage::StartingUp && has_listened(failure) => {
            likely("The port was open before, so the process has stopped listening.")
        }
        _ => possible(&format!("Either nothing listens on this port, or {}.", other_explanation(failure))),
    }
}

fn has_listened(failure: &Failure<'_>) -> bool {
    failure.has_passed() || failure.case.pod().has_been_ready() && !failure.kills()
}

/// Explains a refusal on a port that the pod declares only for UDP or SCTP. A server can listen on a port that it does
/// not declare, so this is never confirmed.
pub(super) fn not_a_tcp_port(failure: &Failure<'_>) -> Option<(Certainty, String)> {
    let fact = only_for_other_protocol(failure).filter(|_| failure.symptom == Symptom::Refused)?;
    Some(if failure.kills_before_first_pass() {
        (Certainty::Possible, format!("{fact} Either the server never opens this TCP port, or it starts slowly."))
    } else {
        (Certainty::Likely, fact)
    })
}

/// Says that the pod declares the probe's port only for UDP or SCTP, unless that port has been open for TCP.
pub(super) fn only_for_other_protocol(failure: &Failure<'_>) -> Option<String> {
    let case = &failure.case;
    let number = failure.port().filter(|number| !case.pod().template.declares(*number))?;
    let declared = case.subject.container.non_tcp_ports.iter().find(|port| port.number == number)?;
    let protocol = declared.protocol.name();
    (!has_listened(failure) && failure.probe.handler.host().is_none())
        .then(|| format!("The container declares port {number} only for {protocol}. A probe connects over TCP."))
}

/// Returns a clause that says how a server can run and still not answer the probe.
pub(super) fn other_explanation(failure: &Failure<'_>) -> &'static str {
    match failure.probe.handler {
        _ if is_ipv6(failure) => {
            "the server listens only on IPv4, while the kubelet connects to the pod's IPv6 address"
        }
        Handler::Grpc { .. } => "the server listens only on `127.0.0.1`, or it does not speak gRPC without TLS",
        _ => "the server listens only on `127.0.0.1`",
    }
}

/// Returns whether the kubelet connects to the pod over IPv6. It writes such an address between brackets.
pub(super) fn is_ipv6(failure: &Failure<'_>) -> bool {
    let is_bracketed = |text: &str| text.contains("dial tcp [") || text.contains("connect service \"[");
    failure.symptom == Symptom::Refused
        && !failure.has_passed()
        && failure.event.is_some_and(|event| is_bracketed(&event.text))
}

/// Returns the declared port that the probe should probably use, if no container declares the port that it uses.
pub(crate) fn likelier_port(failure: &Failure<'_>) -> Option<u16> {
    let case = &failure.case;
    let handler = &failure.probe.handler;
    let subject = case.subject;
    let container = case.subject.container;
    let asked = container.resolve(handler.port()?)?;
    if handler.host().is_some() || failure.has_passed() || case.pod().template.declares(asked) {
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

    let statsd = json!({"name": "statsd", "containerPort": 8125, "protocol": "UDP"});
    let on_statsd = |field: &str, ports: Value| json!({field: {"tcpSocket": {"port": "statsd"}}, "ports": ports});
    let admin = json!({"name": "admin", "containerPort": 8126});
    let refused = |ports| pod(on_statsd("readinessProbe", ports)).fails(Readiness, REFUSED, 20, 1, 96);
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
        Example::new("a probe of localhost", unready(with(up(), json!({"httpGet": {"host": "localhost"}})), REFUSED)),
        Example::new("a UDP port", refused(json!([statsd]))),
        Example::new("a UDP port beside a TCP port", refused(json!([statsd, admin]))),
        Example::new("kills for a UDP port", looping(on_statsd("livenessProbe", json!([statsd])), REFUSED)),
        Example::new("a declared port", unready(up(), REFUSED)),
        Example::new(
            "a silent gRPC port",
            unready(grpc(), r#"timeout: failed to connect service "10.0.0.7:8080" within 1s"#),
        ),
        Example::new(
            "a pod with an IPv6 address",
            looping(live(), "dial tcp [fd00::5]:8080: connect: connection refused"),
        ),
        Example::new(
            "a refusal after an earlier life's 404",
            pod(live())
                .exited(143, 150, 190, 3)
                .fails(Liveness, NOT_FOUND, 3, 30, 40)
                .fails(Liveness, REFUSED, 6, 90, 189)
                .killed(Liveness, 189),
        ),
    ]
}
