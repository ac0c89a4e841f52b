use super::drain::{self, BEHIND_BALANCER};
use super::{Hit, Needs, Rule, RuleInput, Severity};
use crate::text::words::seconds;
use crate::timing::{Action, HookLength, hook_actions, hook_length};
use crate::{Container, Field, Seconds};

pub(crate) const RULE: Rule = Rule {
    name: "short-drain",
    severity: Severity::Note,
    summary: "The pods are behind an external load balancer, and the preStop hook sleeps for less than 25 s.",
    explanation: "\
A cloud load balancer learns of a stopping pod much later than kube-proxy does. Until then it sends requests to the
pod. Users of such balancers report that they need 25 to 70 s. A balancer that sends requests to nodes can need less.
`probescope drill` measures yours.

The rule knows of a balancer from a Service of the type `LoadBalancer`, and from the annotations and readiness gates of
AWS and Google Cloud. It leaves a hook of unknown length alone.",
    fix: Some(
        "Raises the sleep to 25 s. The grace period grows by as much, and by more if the measured stops need that.",
    ),
    needs: Needs::Balancer,
    bad: "
containers:
- name: app
  ports: [{name: http, containerPort: 8080}]
  readinessProbe:
    httpGet: {path: /healthz, port: 8080}
  lifecycle:
    preStop:
      sleep: {seconds: 5}
",
    good: "
terminationGracePeriodSeconds: 50
containers:
- name: app
  ports: [{name: http, containerPort: 8080}]
  readinessProbe:
    httpGet: {path: /healthz, port: 8080}
  lifecycle:
    preStop:
      sleep: {seconds: 25}
",
    check,
};

fn check(subject: &RuleInput) -> Vec<Hit> {
    if !subject.has_external_balancer || subject.runs_to_completion() {
        return Vec::new();
    }
    drain::serving(subject).into_iter().filter_map(|container| inspect(subject, container)).collect()
}

fn inspect(subject: &RuleInput, container: &Container) -> Option<Hit> {
    let hook = container.setting(Field::PreStop)?.handler();
    let HookLength { least, exact } = hook_length(hook);
    if !(Seconds(1)..BEHIND_BALANCER).contains(&least) || (!exact && hook_actions(hook).contains(&Action::Unknown)) {
        return None;
    }
    let message = format!(
        "The preStop hook sleeps for {}. An external load balancer can send requests to a stopping pod for {} or more.",
        seconds(least),
        seconds(BEHIND_BALANCER)
    );
    Some(drain::hit(subject, container, &message, &drain::serving(subject), BEHIND_BALANCER))
}
