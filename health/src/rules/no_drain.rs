use super::serving::Serving;
use super::{Hit, Needs, Rule, RuleInput, Severity, drain};
use crate::Field;

pub(crate) const RULE: Rule = Rule {
    name: "no-drain",
    severity: Severity::Note,
    summary: "A Service selects the pods, and a container that its requests pass through has no preStop hook.",
    explanation: "\
The kubelet sends the stop signal before all proxies know that the pod is stopping. If the process exits at once,
every rollout drops requests. Waive this rule if the process keeps serving for a few seconds after the signal.",
    fix: Some(
        "Adds a preStop `sleep` to each such container: 5 s, or 25 s behind an external load balancer. This needs \
         Kubernetes 1.30. The grace period grows by as much, and by more if the measured stops need that. Under Helm, \
         the sleep is no longer than the chart's grace period, so that the next upgrade is not refused. There is no \
         fix if the owner of the Service's port is not known, or if a mesh proxy would exit during the sleep.",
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

fn check(subject: &RuleInput) -> Vec<Hit> {
    const EFFECT: &str = "A pod can get the stop signal while a Service still sends it requests.";
    if !subject.gets_traffic() {
        return Vec::new();
    }
    let serving = Serving::of(subject);
    let has_any_hook = subject.handlers().any(|(_, field, _)| field == Field::PreStop);
    let Some(mut bare) = serving.on_request_path() else {
        let Some(unowned) = serving.unowned.first().filter(|_| !has_any_hook) else { return Vec::new() };
        let message = format!("No container has a preStop hook. {EFFECT} {}", unowned.describe());
        return vec![Hit::at(None, Field::PreStop, message)];
    };
    bare.retain(|container| container.setting(Field::PreStop).is_none() && subject.can_hold(container, Field::PreStop));
    let Some(first) = bare.first() else { return Vec::new() };
    let problem = match has_any_hook {
        true => format!("Container `{}` has no preStop hook. {EFFECT}", first.name),
        false => format!("No container has a preStop hook. {EFFECT}"),
    };
    vec![drain::hit(subject, first, &problem, &bare, drain::needed(subject))]
}
