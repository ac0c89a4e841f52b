//! What the pod's spec and the probe's events say about the port that a probe connects to.

use super::ProbeFacts;
use crate::model::event::Signal;
use crate::model::symptom::Symptom;
use crate::model::template::Protocol;
use crate::{Container, Handler, ProbeKind};

#[derive(Default)]
pub(crate) struct PortFacts<'a> {
    /// This is `None` for a probe that runs a command.
    pub(crate) number: Option<u16>,
    pub(crate) has_been_open: bool,
    /// The other container that declares the port, unless the probe's own container does too.
    pub(crate) owner: Option<&'a Container>,
    /// The declared port that the probe should probably use, if no container declares the one that it uses.
    pub(crate) likelier: Option<u16>,
    /// This is set if the pod declares the port only for UDP or SCTP.
    pub(crate) other_protocol: Option<Protocol>,
    /// Whether the kubelet is refused on an IPv6 address.
    pub(crate) is_refused_on_ipv6: bool,
    /// Whether the port's name or number is one that is used for TLS.
    pub(crate) looks_like_tls: bool,
}

impl<'a> PortFacts<'a> {
    pub(super) fn of(facts: &ProbeFacts<'a>) -> Self {
        let Some(number) = facts.case.port_of(&facts.probe.handler) else { return Self::default() };
        let container = facts.case.subject.container;
        let template = &facts.case.pod().template;
        let has_been_open = facts.has_passed || (facts.case.pod().has_been_ready() && facts.kill().is_none());
        let is_undeclared = !template.declares(number) && facts.probe.handler.host().is_none();
        let not_tcp = container.non_tcp_ports.iter().find(|port| port.number == number);
        // The kubelet writes an IPv6 address between brackets.
        let is_bracketed = facts.event.is_some_and(|event| event.says(&["dial tcp [", "connect service \"["]));
        let names = container.ports.iter().filter(|port| port.number == number).filter_map(|port| port.name.as_deref());
        PortFacts {
            number: Some(number),
            has_been_open,
            owner: template.containers.iter().find(|other| other.declares(number) && !container.declares(number)),
            likelier: if is_undeclared && !facts.has_passed { likelier_port(facts, number) } else { None },
            other_protocol: not_tcp.filter(|_| is_undeclared && !has_been_open).map(|port| port.protocol),
            is_refused_on_ipv6: facts.symptom == Symptom::Refused && is_bracketed && !facts.has_passed,
            looks_like_tls: number % 1000 == 443 || { names }
                .any(|name| name.contains("https") || name.contains("tls")),
        }
    }
}

fn likelier_port(facts: &ProbeFacts<'_>, asked: u16) -> Option<u16> {
    let subject = facts.case.subject;
    let container = subject.container;
    let mut of_sibling = None;
    for (kind, sibling) in facts.case.probes().filter(|(kind, _)| *kind != facts.kind) {
        let Some(port) = facts.case.port_of(&sibling.handler) else { continue };
        let has_passed = kind == ProbeKind::Startup && subject.status.is_some_and(|status| status.started);
        if port == asked && has_passed {
            return None;
        }
        let is_refused = subject.last_event(Signal::ProbeFailed(kind)).is_some_and(|event| {
            Symptom::of(&sibling.handler, event) == Symptom::Refused && i64::from(event.count) >= sibling.failures
        });
        // If another port is closed too, the server has opened none yet.
        if port != asked && is_refused && facts.kills_before_first_pass {
            return None;
        }
        of_sibling = of_sibling.or(container.ports.iter().find(|declared| declared.number == port));
    }
    let named = |name: &str| container.ports.iter().find(|port| port.name.as_deref() == Some(name));
    // Operators declare their metrics port and leave their health port undeclared.
    let only = match container.ports.as_slice() {
        [only] if !container.is_auxiliary_port(only.number) => Some(only),
        _ => None,
    };
    let usual = if matches!(facts.probe.handler, Handler::Grpc { .. }) { "grpc" } else { "http" };
    of_sibling.or(only).or_else(|| named("health")).or_else(|| named(usual)).map(|port| port.number)
}
