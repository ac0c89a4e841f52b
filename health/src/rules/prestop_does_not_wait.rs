use super::{Hit, Needs, Rule, RuleInput, Severity, drain};
use crate::timing::{Action, hook_actions};
use crate::{Container, Field, Handler, Seconds};

pub(crate) const RULE: Rule = Rule {
    name: "prestop-does-not-wait",
    severity: Severity::Note,
    summary: "A Service selects the pods, and the preStop hook only sends a signal or writes a line.",
    explanation: "\
The kubelet sends the stop signal as soon as the hook returns. Proxies may still send requests to the pod then. If the
hook has asked for a graceful stop, the stop signal can cut that short. The rule knows `kill`, `nginx -s`, `echo`,
`touch` and a few similar commands. It leaves a hook with any other command alone.",
    fix: Some(
        "Makes the hook sleep first: 5 s, or 25 s behind an external load balancer. After a signal, the hook sleeps \
         again, until the process exits. The grace period grows too. The image needs `sh` and `sleep`.",
    ),
    needs: Needs::Services,
    bad: "
containers:
- name: app
  ports: [{name: http, containerPort: 8080}]
  readinessProbe:
    httpGet: {path: /healthz, port: 8080}
  lifecycle:
    preStop:
      exec: {command: [nginx, -s, quit]}
",
    good: "
terminationGracePeriodSeconds: 35
containers:
- name: app
  ports: [{name: http, containerPort: 8080}]
  readinessProbe:
    httpGet: {path: /healthz, port: 8080}
  lifecycle:
    preStop:
      exec: {command: [sh, -c, sleep 5; nginx -s quit; sleep 25]}
",
    check,
};

fn check(subject: &RuleInput) -> Vec<Hit> {
    let serving = if subject.gets_traffic() { drain::serving(subject) } else { Vec::new() };
    serving.into_iter().filter_map(|container| inspect(subject, container)).collect()
}

fn inspect(subject: &RuleInput, container: &Container) -> Option<Hit> {
    let hook = container.setting(Field::PreStop)?.handler();
    let actions =
        if *hook == (Handler::Sleep { seconds: Seconds::ZERO }) { vec![Action::Instant] } else { hook_actions(hook) };
    if actions.is_empty() || actions.iter().any(Action::may_wait) {
        return None;
    }
    let message = if actions.contains(&Action::Signal) {
        "The preStop hook sends a signal and returns at once. The stop signal follows, and can cut a graceful stop \
         short. A Service may still send requests to the pod."
    } else {
        "The preStop hook returns at once. A pod can get the stop signal while a Service still sends it requests."
    };
    Some(drain::hit(subject, container, message, &drain::serving(subject), drain::needed(subject)))
}
