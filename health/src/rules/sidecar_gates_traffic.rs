use super::serving::is_proxy;
use super::{Hit, Needs, Rule, RuleInput, Severity};
use crate::model::service::ServicePort;
use crate::{Container, Field, ProbeKind};

pub(crate) const RULE: Rule = Rule {
    name: "sidecar-gates-traffic",
    severity: Severity::Note,
    summary: "A container that no Service port reaches has a readiness probe, beside a container that serves.",
    explanation: "\
A pod is ready only when all of its containers are ready. So a failing log shipper or exporter takes a healthy server
out of its Service. Remove the probe if the server can work without that container. The rule applies only if a Service
reaches the first container, and that container has its own readiness probe. It ignores proxies and the containers
behind them, because requests pass through both.",
    fix: None,
    needs: Needs::Services,
    bad: "
containers:
- name: app
  ports: [{containerPort: 8080}]
  readinessProbe:
    httpGet: {path: /readyz, port: 8080}
- name: logs
  readinessProbe:
    httpGet: {path: /health, port: 2020}
",
    good: "
containers:
- name: app
  ports: [{containerPort: 8080}]
  readinessProbe:
    httpGet: {path: /readyz, port: 8080}
- name: logs
",
    check,
};

fn check(subject: &RuleInput) -> Vec<Hit> {
    let Some((main, others)) = subject.template.containers.split_first() else { return Vec::new() };
    let has_readiness = |container: &Container| container.probe(ProbeKind::Readiness).is_some();
    let is_reached = |container: &Container| subject.service_ports.iter().any(|port| reaches(port, container));
    let serves = subject.gets_traffic() && has_readiness(main) && is_reached(main);
    // A port that no container is known to use may belong to any of them.
    let has_container = |port: &ServicePort| subject.template.containers.iter().any(|other| reaches(port, other));
    let is_behind_proxy = subject.template.containers.iter().any(|other| is_proxy(other) && is_reached(other));
    if !serves || is_behind_proxy || !subject.service_ports.iter().all(has_container) {
        return Vec::new();
    }
    let gates = others.iter().filter(|other| has_readiness(other) && !is_reached(other) && !is_proxy(other));
    let hits = gates.map(|container| {
        let message = format!(
            "Container `{}` has a readiness probe, but no Service port reaches it. \
             If that probe fails, container `{}` gets no traffic.",
            container.name, main.name
        );
        Hit::new(container, Field::ReadinessProbe, message)
    });
    hits.collect()
}

fn reaches(port: &ServicePort, container: &Container) -> bool {
    port.number_in(container).is_some_and(|number| container.own_ports().any(|own| own == number))
}
