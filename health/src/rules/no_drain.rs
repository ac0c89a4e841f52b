use serde_json::json;

use super::{Hit, Needs, Rule, Severity, Subject, fix};
use crate::model::template::DEFAULT_GRACE;
use crate::model::workload::Manager;
use crate::{Container, Field};

pub(crate) const RULE: Rule = Rule {
    name: "no-drain",
    severity: Severity::Note,
    summary: "A Service selects the pods, and no container has a preStop hook.",
    explanation: "\
The kubelet sends the stop signal before all proxies know that the pod is stopping. If the process exits at once,
every rollout drops requests. Waive this rule if the process keeps serving for a few seconds after the signal.",
    fix: Some(
        "Adds a preStop `sleep` of 5 s to each container with a port. This needs Kubernetes 1.30. A grace period \
         under 30 s is raised to make room for the sleep. Under Helm, the sleep is no longer than the chart's grace \
         period, so that the next upgrade is not refused.",
    ),
    needs: Needs::Services,
    bad: "
containers:
- name: app
  ports: [{name: http, containerPort: 8080}]
  readinessProbe:
    httpGet: {path: /healthz, port: 8080}
",
    good: "
containers:
- name: app
  ports: [{name: http, containerPort: 8080}]
  readinessProbe:
    httpGet: {path: /healthz, port: 8080}
  lifecycle:
    preStop:
      sleep: {seconds: 5}
",
    check,
};

const DRAIN: i64 = 5;

fn check(subject: &Subject) -> Vec<Hit> {
    let Some(container) = subject.serving_container() else { return Vec::new() };
    if !subject.can_hold(container, Field::PreStop) || subject.handlers().any(|(_, field, _)| field == Field::PreStop) {
        return Vec::new();
    }
    let message =
        "No container has a preStop hook. A pod can get the stop signal while a Service still sends it requests.";
    // Any container with a port may be the one that the Service reaches.
    let may_serve = |other: &&Container| !other.sidecar && (other.name == container.name || !other.ports.is_empty());
    let grace = subject.template.grace_seconds();
    // Helm 3 would keep the hook and restore the grace period, and the API server refuses a sleep longer than that.
    let may_be_helm = matches!(subject.managed_by, Some(Manager::Helm | Manager::Flux));
    let seconds = if may_be_helm { grace.clamp(1, DRAIN) } else { DRAIN };
    let sleep = |other| fix::replace(other, Field::PreStop, json!({"sleep": {"seconds": seconds}}));
    let sleeps = subject.template.containers.iter().filter(may_serve).map(sleep);
    let room = (grace < DEFAULT_GRACE).then(|| fix::set_grace(subject, grace.max(DRAIN) + DRAIN));
    vec![Hit::new(container, Field::PreStop, message.to_owned()).fixed_by(sleeps.chain(room))]
}
