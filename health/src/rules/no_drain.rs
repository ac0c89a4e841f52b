use super::{Hit, Needs, Rule, Severity, Subject, drain};
use crate::Field;

pub(crate) const RULE: Rule = Rule {
    name: "no-drain",
    severity: Severity::Note,
    summary: "A Service selects the pods, and no container has a preStop hook.",
    explanation: "\
The kubelet sends the stop signal before all proxies know that the pod is stopping. If the process exits at once,
every rollout drops requests. Waive this rule if the process keeps serving for a few seconds after the signal.",
    fix: Some(
        "Adds a preStop `sleep` to each container with a port: 5 s, or 25 s behind an external load balancer. This needs \
         Kubernetes 1.30. The grace period grows by as much, and by more if the measured stops need that. Under Helm, \
         the sleep is no longer than the chart's grace period, so that the next upgrade is not refused.",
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

fn check(subject: &Subject) -> Vec<Hit> {
    let Some(container) = subject.serving_container() else { return Vec::new() };
    if !subject.can_hold(container, Field::PreStop) || subject.handlers().any(|(_, field, _)| field == Field::PreStop) {
        return Vec::new();
    }
    let message =
        "No container has a preStop hook. A pod can get the stop signal while a Service still sends it requests.";
    vec![
        Hit::new(container, Field::PreStop, message.to_owned())
            .fixed_by(drain::lengthen(subject, drain::needed(subject))),
    ]
}
