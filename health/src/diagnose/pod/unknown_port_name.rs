//! The probe names a port that its container does not declare, so it never runs. The settings alone prove this.

use serde_json::Value;

use crate::diagnose::facts::Case;
use crate::diagnose::{Cause, Certainty, Diagnosis};
use crate::model::pod::ContainerStatus;
use crate::model::template::NamedPort;
use crate::text::words;
use crate::{Port, ProbeKind};

pub(crate) fn diagnose(case: &Case<'_>, status: &ContainerStatus) -> Option<Diagnosis> {
    let container = case.subject.container;
    status.running_since()?;
    let broken = case.probes().filter_map(|(kind, probe)| Some((kind, container.unknown_port_name(probe)?)));
    // A probe that keeps the pod unready matters more than a liveness probe, which only fails to restart it.
    let (kind, asked) = broken.min_by_key(|(kind, _)| *kind == ProbeKind::Liveness)?;
    let port = Port::Name(asked.to_owned());
    let fields = case.with_siblings(kind, |other| other.port() == Some(&port));
    let effect = match kind {
        ProbeKind::Liveness => "Nothing would restart the container if it hung.",
        ProbeKind::Readiness => "The pod never becomes ready.",
        ProbeKind::Startup => "The container never counts as started.",
    };
    let name = case.name();
    let happens =
        format!("{} never runs. The container has no port named {}.", case.the(kind.field()), words::code(asked));
    let declared: Vec<_> = container.all_ports().map(describe).collect();
    let declared = if declared.is_empty() { "no port".to_owned() } else { declared.join(", ") };
    let fix = own_port(case, &port).and_then(|own| {
        let restarts = if fields.contains(&ProbeKind::Liveness.field()) {
            " The liveness probe can then restart the container."
        } else {
            ""
        };
        let value = own.name.clone().map_or(Value::from(own.number), Value::from);
        let summary = format!("Use port {}.{restarts}", describe(own));
        case.fix(summary, &fields, |probe| set_port(probe, &value))
    });
    let event = case.subject.last_trouble(kind).map(|event| case.event_line(event));
    let title = format!("{} probe names a port that does not exist", kind.title());
    let diagnosis = Diagnosis::new(Cause::UnknownPortName, Certainty::Confirmed, title, &[&happens, effect]);
    let diagnosis = Diagnosis { probe: Some(kind), ..diagnosis.about(name).since(case.pod().created) };
    Some(diagnosis.citing([format!("{name} declares {declared}.")]).citing(event).fixed_by(fix))
}

/// Returns the port with a similar name, the port of another probe, the only port, or the port named `http`.
fn own_port<'a>(case: &Case<'a>, asked: &Port) -> Option<&'a NamedPort> {
    let container = case.subject.container;
    let asked = asked.to_string();
    let used = case.probes().filter_map(|(_, probe)| container.resolve(probe.handler.port()?));
    let of_sibling = used.filter_map(|number| container.ports.iter().find(|port| port.number == number)).next();
    let named = |fits: &dyn Fn(&str) -> bool| {
        container.ports.iter().find(|declared| declared.name.as_deref().is_some_and(fits))
    };
    named(&|name| name.contains(&asked) || asked.contains(name))
        .or(of_sibling)
        .or(container.ports.first().filter(|_| container.ports.len() == 1))
        .or_else(|| named(&|name| name == "http"))
}

fn set_port(probe: &mut Value, port: &Value) {
    for handler in ["httpGet", "tcpSocket", "grpc"] {
        if let Some(body) = probe.get_mut(handler).and_then(Value::as_object_mut) {
            body.insert("port".to_owned(), port.clone());
        }
    }
}

fn describe(port: &NamedPort) -> String {
    let number = port.number_with_protocol();
    port.name.as_ref().map(|name| format!("{name} ({number})")).unwrap_or(number)
}
