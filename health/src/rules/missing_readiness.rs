use serde_json::json;

use super::{Hit, Needs, Rule, Severity, Subject, fix};
use crate::timing::{detection, working_probe};
use crate::{Change, Container, Field, Probe, ProbeKind};

pub(crate) const RULE: Rule = Rule {
    name: "missing-readiness",
    severity: Severity::Warning,
    summary: "A Service selects the pods, and no container has a readiness probe.",
    explanation: "\
A pod gets traffic as soon as its containers start. It still gets traffic when it stops answering. The rule ignores
Jobs, and Services that set `publishNotReadyAddresses`.",
    fix: Some(
        "Adds a readiness probe that makes the liveness check and fails sooner. If there is no liveness probe, it \
         adds a TCP check of the pod's only declared port.",
    ),
    needs: Needs::Services,
    bad: "
containers:
- name: app
  ports: [{name: http, containerPort: 8080}]
",
    good: "
containers:
- name: app
  ports: [{name: http, containerPort: 8080}]
  readinessProbe:
    httpGet: {path: /readyz, port: http}
",
    check,
};

const FAILURES: i64 = 2;

fn check(subject: &Subject) -> Vec<Hit> {
    let Some(container) = subject.serving_container() else { return Vec::new() };
    if subject.probes().any(|(_, field, _)| field == Field::ReadinessProbe) {
        return Vec::new();
    }
    let effect = match container.probe(ProbeKind::Startup) {
        Some(_) => "still gets traffic when it stops answering",
        None => "gets traffic before it can answer",
    };
    let message = format!("A Service selects these pods, but no container has a readiness probe. A pod {effect}.");
    let addition = from_liveness(container).or_else(|| from_only_port(subject, container));
    vec![Hit::new(container, Field::ReadinessProbe, message).fixed_by(addition)]
}

fn from_liveness(container: &Container) -> Option<Change> {
    let liveness = working_probe(container, ProbeKind::Liveness)?;
    let period = fix::brisk_period(liveness);
    let sooner = detection(&Probe { period, failures: FAILURES, ..liveness.clone() }).most < detection(liveness).most;
    sooner.then(|| fix::like_liveness(container, liveness, Field::ReadinessProbe, period, FAILURES))
}

fn from_only_port(subject: &Subject, container: &Container) -> Option<Change> {
    let declared: usize = subject.template.containers.iter().map(|container| container.ports.len()).sum();
    let port = container.ports.first().filter(|_| declared == 1 && container.probe(ProbeKind::Liveness).is_none())?;
    Some(fix::replace(container, Field::ReadinessProbe, json!({"tcpSocket": {"port": port.number}})))
}
