use super::{Hit, Needs, Rule, RuleInput, Severity};
use crate::model::app_protocol::AppProtocol;
use crate::{Container, Handler, Setting};

pub(crate) const RULE: Rule = Rule {
    name: "http-on-grpc-port",
    severity: Severity::Warning,
    summary: "An HTTP probe checks a port whose name or `appProtocol` says gRPC.",
    explanation: "\
A gRPC server does not answer a plain HTTP request with success, so every check fails. Use a `grpc` probe if the server
has the gRPC health service. Otherwise use `tcpSocket`, or an HTTP port. Waive this rule for a server that serves both
protocols on one port. The rule ignores a port whose name also suggests HTTP, such as `grpc-web`.",
    fix: None,
    needs: Needs::Nothing,
    bad: "
containers:
- name: app
  ports: [{name: grpc, containerPort: 9090}]
  readinessProbe:
    httpGet: {path: /healthz, port: grpc}
",
    good: "
containers:
- name: app
  ports: [{name: grpc, containerPort: 9090}]
  readinessProbe:
    grpc: {port: 9090}
",
    check,
};

/// With one of these words in its name, a port of a gRPC server probably serves HTTP.
const HTTP_WORDS: [&str; 9] = ["http", "https", "web", "gateway", "gw", "rest", "metrics", "health", "admin"];

fn check(subject: &RuleInput) -> Vec<Hit> {
    let hits = subject.probes().filter_map(|(container, field, probe)| {
        let Handler::Http(http) = &probe.handler else { return None };
        let number = container.resolve(&http.port).filter(|_| http.host.is_none())?;
        let evidence = by_name(container, number).or_else(|| by_service(subject, container, number))?;
        // A newer Kubernetes can send the check over HTTP/2, which a gRPC server may answer.
        if Setting::value_of(container.in_force(field))["httpGet"]["protocol"] == "HTTP2" {
            return None;
        }
        let message = format!(
            "The {} sends HTTP to port {number}. {evidence} If the port serves only gRPC, every check fails.",
            field.label()
        );
        Some(Hit::new(container, field, message))
    });
    hits.collect()
}

/// A port can be declared more than once, so each of its names must say gRPC.
fn by_name(container: &Container, number: u16) -> Option<String> {
    let names = || container.ports.iter().filter(|port| port.number == number).filter_map(|port| port.name.as_deref());
    let says_grpc = |name: &str| {
        name.split('-').any(|word| word == "grpc") && !name.split('-').any(|word| HTTP_WORDS.contains(&word))
    };
    names().next().filter(|_| names().all(says_grpc)).map(|name| format!("That port is named `{name}`."))
}

/// If another Service port has the same target and is not gRPC, the server probably speaks both protocols.
fn by_service(subject: &RuleInput, container: &Container, number: u16) -> Option<String> {
    let mut ports = subject.service_ports.iter().filter(|port| port.number_in(container) == Some(number)).peekable();
    let is_grpc = ports.peek().is_some() && ports.all(|port| port.app_protocol == AppProtocol::Grpc);
    is_grpc.then(|| "A Service has `appProtocol: grpc` for that port.".to_owned())
}
