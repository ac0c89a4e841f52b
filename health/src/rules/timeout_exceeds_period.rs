use super::{Hit, Needs, Rule, Severity, Subject};
use crate::text::words::seconds;
use crate::timing::detection;

pub(crate) const RULE: Rule = Rule {
    name: "timeout-exceeds-period",
    severity: Severity::Note,
    summary: "A probe's timeout is longer than its period.",
    explanation: "\
Runs never overlap, so runs that hang are spaced by the timeout. A hang then takes longer to notice than the
period and the threshold suggest. Shorten the timeout or lengthen the period, whichever was meant.",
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

fn check(subject: &Subject) -> Vec<Hit> {
    subject
        .probes()
        .filter(|(_, _, probe)| probe.timeout > probe.period)
        .map(|(container, field, probe)| {
            let message = format!(
                "The {} has a timeout of {} and a period of {}, so a hang takes up to {} to reach its threshold.",
                field.label(),
                seconds(probe.timeout),
                seconds(probe.period),
                seconds(detection(probe).most)
            );
            Hit::new(container, field, message)
        })
        .collect()
}
