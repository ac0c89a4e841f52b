use super::{Hit, Needs, Rule, RuleInput, Severity, fix};
use crate::model::template::DEFAULT_GRACE;
use crate::text::words::seconds;
use crate::timing::{HookLength, hook_length};
use crate::{Container, Field, Seconds};

pub(crate) const RULE: Rule = Rule {
    name: "prestop-exceeds-grace",
    severity: Severity::Error,
    summary: "A preStop hook uses up the whole grace period.",
    explanation: "\
The hook and the process share one grace period. When that period ends, the kubelet stops waiting for the hook. The
process then has 2 s between the stop signal and SIGKILL. The rule reads the `sleep` action, and a plain `sleep N` in
a command or a shell script. It reports any other hook only if the grace period is 0.",
    fix: Some("Raises the pod's grace period to the length of the hook plus 30 s."),
    needs: Needs::Nothing,
    bad: "
containers:
- name: app
  lifecycle:
    preStop:
      exec: {command: [sh, -c, sleep 45]}
",
    good: "
terminationGracePeriodSeconds: 75
containers:
- name: app
  lifecycle:
    preStop:
      exec: {command: [sh, -c, sleep 45]}
",
    check,
};

/// A longer sleep is meant to be cut off, and no grace period would fit it.
const MAX_FIXABLE_SLEEP: Seconds = Seconds::days(1);

fn check(subject: &RuleInput) -> Vec<Hit> {
    subject.template.containers.iter().filter_map(|container| inspect(subject, container)).collect()
}

fn inspect(subject: &RuleInput, container: &Container) -> Option<Hit> {
    let HookLength { least, exact } = hook_length(container.setting(Field::PreStop)?.handler());
    let grace = subject.template.grace_seconds();
    if least < grace || (least == Seconds::ZERO && exact) {
        return None;
    }
    let sleep = seconds(least);
    let allowed = seconds(grace);
    let then = "After that, the process has only 2 s to exit.";
    let message = match least {
        _ if grace <= Seconds::ZERO => {
            format!("The grace period is {allowed}, so the preStop hook has no time to finish.")
        }
        Seconds::MAX => format!("The preStop hook sleeps forever, but the grace period is {allowed}. {then}"),
        _ if least == grace => format!("The preStop hook sleeps for the whole grace period of {allowed}. {then}"),
        _ => format!("The preStop hook sleeps for {sleep}, but the grace period is {allowed}. {then}"),
    };
    let raise = (least <= MAX_FIXABLE_SLEEP).then(|| fix::set_grace(subject, least + DEFAULT_GRACE));
    Some(Hit::new(container, Field::PreStop, message).fixed_by(raise))
}
