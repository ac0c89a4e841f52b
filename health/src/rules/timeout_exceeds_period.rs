use super::{Hit, Needs, Rule, RuleInput, Severity};
use crate::text::words::seconds;
use crate::timing::detection;

pub(crate) const RULE: Rule = Rule {
    name: "timeout-exceeds-period",
    severity: Severity::Note,
    summary: "A probe's timeout is longer than its period.",
    explanation: "\
Checks never overlap. If a check hangs, the next one waits for the timeout. So a hang takes longer to notice than the
period and the failure threshold suggest. Shorten the timeout, or lengthen the period.",
    fix: None,
    needs: Needs::Nothing,
    bad: "
containers:
- name: app
  readinessProbe:
    httpGet: {path: /healthz, port: 8080}
    periodSeconds: 5
    timeoutSeconds: 30
",
    good: "
containers:
- name: app
  readinessProbe:
    httpGet: {path: /healthz, port: 8080}
    periodSeconds: 5
    timeoutSeconds: 3
",
    check,
};

fn check(subject: &RuleInput) -> Vec<Hit> {
    subject
        .probes()
        .filter(|(_, _, probe)| probe.timeout > probe.period)
        .map(|(container, field, probe)| {
            let message = format!(
                "The {} has a timeout of {}, which is longer than its period of {}. It takes up to {} to notice {}.",
                field.label(),
                seconds(probe.timeout),
                seconds(probe.period),
                seconds(detection(probe).most),
                probe.handler.noticed_fault()
            );
            Hit::new(container, field, message)
        })
        .collect()
}
