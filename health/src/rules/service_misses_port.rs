use super::{Hit, Needs, Rule, RuleInput, ServiceSpot, Severity, Unknown};
use crate::model::service::{Harm, Miss, MissedPort, ServicePort, TargetPort};
use crate::model::template::{NamedPort, Protocol};
use crate::text::words::{self, code};
use crate::{Container, Template};

pub(crate) const RULE: Rule = Rule {
    name: "service-misses-port",
    severity: Severity::Error,
    summary: "A Service selects the pods, and sends traffic to a port that no container declares.",
    explanation:
        "\
The probes do not go through the Service, so the pods stay ready while its requests fail. A `targetPort` that is a name
works only if a container declares that name for the same protocol. That is an error if the Service has no other working
port, and a warning if it has one. A number needs no declaration, so it is at most a warning, and an investigation can
test it. A port for metrics is a note. So is a number if the pods use `hostNetwork`, or declare no better port. The rule
ignores a port that a probe, an injected sidecar or another workload behind the Service uses. It ignores a number if the
first container declares no ports, or if the Service is headless. It ignores a Service with `publishNotReadyAddresses`.",
    fix: None,
    needs: Needs::Survey,
    bad: "
selector: {app: cart}
ports: [{port: 80, targetPort: web}]
",
    good: "
selector: {app: cart}
ports: [{port: 80, targetPort: http}]
",
    check,
};

const MAX_LISTED: usize = 6;

fn check(subject: &RuleInput) -> Vec<Hit> {
    if subject.runs_to_completion() || subject.remarks.unknowns.iter().any(|(_, unknown)| *unknown == Unknown::Ports) {
        return Vec::new();
    }
    let hits = subject.service_misses.iter().filter_map(|(service, miss)| match miss {
        Miss::Ports(ports) => inspect(&subject.template, service, ports),
        Miss::Pods(_) => None,
    });
    hits.collect()
}

fn inspect(template: &Template, service: &str, ports: &[MissedPort]) -> Option<Hit> {
    let (MissedPort { position, port, harm }, others) = ports.split_first()?;
    let is_name = matches!(port.target, TargetPort::Name(_));
    let is_namesake = |own: &&NamedPort| match &port.target {
        TargetPort::Number(number) => own.number == *number,
        TargetPort::Name(name) => own.name.as_deref() == Some(name),
    };
    let namesake = template.containers.iter().flat_map(Container::all_ports).find(is_namesake);
    let lack = match namesake {
        Some(own) => format!(
            "The pods declare that port for {}, and the Service uses {}.",
            own.protocol.name(),
            port.protocol.name()
        ),
        None if is_name => format!("No container declares that name. {}", describe_declared(template)),
        None => format!("No container declares or probes that port. {}", describe_declared(template)),
    };
    let effect = if is_name {
        "So this port of the Service has no endpoints."
    } else {
        "If nothing listens there, the requests fail."
    };
    let others = match others {
        [] => String::new(),
        _ => format!(
            "The same holds for {}.",
            words::list(others.iter().take(MAX_LISTED).map(|other| target(&other.port)))
        ),
    };
    let message = words::sentences(&[&describe_target(service, port), lack.trim_end(), effect, &others]);
    let severity = match harm {
        Harm::All if is_name => Severity::Error,
        Harm::All | Harm::Part => Severity::Warning,
        Harm::Little => Severity::Note,
    };
    let key = if namesake.is_some() && port.protocol != Protocol::Tcp { "protocol" } else { "targetPort" };
    let spot = ServiceSpot {
        name: service.to_owned(),
        path: ["spec", "ports", &position.to_string(), key].map(str::to_owned).into(),
        // With `hostNetwork`, the port may belong to another program on the node.
        can_be_tested: !template.host_network && ports.iter().any(|port| port.number_to_test().is_some()),
    };
    Some(Hit { severity: Some(severity), ..Hit::in_service(spot, message) })
}

fn target(port: &ServicePort) -> String {
    match &port.target {
        TargetPort::Number(number) => format!("port {number}"),
        TargetPort::Name(name) => format!("the port named {}", code(name)),
    }
}

/// Says where a port of a Service leads.
pub(crate) fn describe_target(service: &str, port: &ServicePort) -> String {
    format!("Service {} sends its port {} to {}.", code(service), port.number, target(port))
}

/// Says which ports the pods declare. The text is empty if there are none.
pub(crate) fn describe_declared(template: &Template) -> String {
    let shown = |port: &NamedPort| match &port.name {
        Some(name) => format!("{} ({})", port.number_with_protocol(), code(name)),
        None => port.number_with_protocol(),
    };
    let mut ports: Vec<String> = template.containers.iter().flat_map(Container::all_ports).map(shown).collect();
    if ports.len() > MAX_LISTED {
        let more = format!("{} more", ports.len() - MAX_LISTED);
        ports.splice(MAX_LISTED.., [more]);
    }
    if ports.is_empty() { String::new() } else { format!("The pods declare {}.", words::list(ports)) }
}
