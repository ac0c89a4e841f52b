use super::subject::own_ports;
use super::{Hit, Needs, Rule, Severity, Subject};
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

/// A container with one of these words in its name or image probably passes requests on.
const PROXY_WORDS: [&str; 12] = [
    "proxy",
    "nginx",
    "envoy",
    "httpd",
    "apache",
    "caddy",
    "traefik",
    "varnish",
    "gateway",
    "pgbouncer",
    "daprd",
    "dataplane",
];

fn check(subject: &Subject) -> Vec<Hit> {
    let Some((main, others)) = subject.template.containers.split_first() else { return Vec::new() };
    let has_readiness = |container: &Container| container.probe(ProbeKind::Readiness).is_some();
    let is_reached = |container: &Container| subject.service_ports.iter().any(|port| reaches(port, container));
    let serves = subject.serving_container().is_some() && has_readiness(main) && is_reached(main);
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
    port.number_in(container).is_some_and(|number| own_ports(container).any(|own| own == number))
}

fn is_proxy(container: &Container) -> bool {
    // The registry is left out, because a mirror is often named `proxy`.
    let image = container.image.rsplit('/').next().unwrap_or_default();
    PROXY_WORDS.iter().any(|word| container.name.contains(word) || image.contains(word))
}
