use super::{Hit, Needs, Rule, RuleInput, Severity, drain};
use crate::Field;
use crate::text::words::seconds;

pub(crate) const RULE: Rule = Rule {
    name: "proxy-exits-first",
    severity: Severity::Note,
    summary: "The preStop hook sleeps for longer than the pod's mesh proxy is known to keep serving.",
    explanation: "\
A mesh proxy that is an ordinary container gets the stop signal when the pod is deleted. Istio's proxy exits 5 s later,
and Linkerd's refuses new requests at once. After that, the app's sleep does not help. Set `terminationDrainDuration`
for Istio or `proxy-wait-before-exit-seconds` for Linkerd, or make the proxy a native sidecar. The settings of Consul
and Kuma are not read, so waive this rule once you have checked them.",
    fix: None,
    needs: Needs::Services,
    bad: "
containers:
- name: app
  ports: [{name: http, containerPort: 8080}]
  readinessProbe:
    httpGet: {path: /healthz, port: 8080}
  lifecycle:
    preStop:
      sleep: {seconds: 10}
- name: linkerd-proxy
",
    good: "
containers:
- name: app
  ports: [{name: http, containerPort: 8080}]
  readinessProbe:
    httpGet: {path: /healthz, port: 8080}
  lifecycle:
    preStop:
      sleep: {seconds: 10}
- name: linkerd-proxy
  lifecycle:
    preStop:
      sleep: {seconds: 15}
",
    check,
};

fn check(subject: &RuleInput) -> Vec<Hit> {
    let Some(proxy) = subject.proxy_exit.as_ref().filter(|_| subject.gets_traffic()) else { return Vec::new() };
    let longest = drain::serving(subject).into_iter().max_by_key(|container| drain::current(container));
    let hit = longest.filter(|container| drain::current(container) > proxy.after).and_then(|container| {
        let sleep = drain::current(container);
        let message = format!("The preStop hook sleeps for {}. {}", seconds(sleep), proxy.advice(sleep)?);
        Some(Hit::new(container, Field::PreStop, message))
    });
    Vec::from_iter(hit)
}
