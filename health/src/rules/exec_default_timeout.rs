use super::{Hit, Needs, Rule, RuleInput, Severity, fix};
use crate::{Handler, Seconds, Timing};

pub(crate) const RULE: Rule = Rule {
    name: "exec-default-timeout",
    severity: Severity::Note,
    summary: "An exec probe has the default timeout of 1 s.",
    explanation: "\
That second includes the time to start a process in the container. This is slow under a CPU limit or on a busy node.
The rule also reports a timeout of 1 s that was set on purpose, because the cluster stores both in the same way.",
    fix: Some("Raises the timeout to 5 s, or to the period if that is shorter."),
    needs: Needs::Nothing,
    bad: "
containers:
- name: app
  readinessProbe:
    exec: {command: [pg_isready]}
",
    good: "
containers:
- name: app
  readinessProbe:
    exec: {command: [pg_isready]}
    timeoutSeconds: 5
",
    check,
};

const ROOMY_TIMEOUT: Seconds = Seconds(5);

fn check(subject: &RuleInput) -> Vec<Hit> {
    subject
        .probes()
        .filter(|(_, _, probe)| {
            matches!(probe.handler, Handler::Exec { .. }) && probe.timeout == Seconds(Timing::Timeout.default())
        })
        .map(|(container, field, probe)| {
            let message = format!(
                "The {} has only 1 s to start its command and finish it. This can be too short under load.",
                field.label()
            );
            let timeout = probe.period.min(ROOMY_TIMEOUT);
            let raise = (timeout > probe.timeout).then(|| fix::set_timing(container, field, Timing::Timeout, timeout));
            Hit::new(container, field, message).fixed_by(raise)
        })
        .collect()
}
