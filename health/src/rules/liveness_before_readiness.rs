use super::input::same_check;
use super::{Hit, Needs, Rule, RuleInput, Severity, fix};
use crate::timing::detection;
use crate::{Field, ProbeKind, Setting, Timing};

pub(crate) const RULE: Rule = Rule {
    name: "liveness-before-readiness",
    severity: Severity::Warning,
    summary: "The liveness and readiness probes make the same check, and liveness fails first or at the same time.",
    explanation: "\
A busy container is restarted before it can recover without traffic. Its load moves to the other pods, and they can
fail too. The two probes can share a check if liveness waits longer.",
    fix: Some(
        "Raises the failure threshold of the liveness probe, so that it waits about twice as long as the readiness \
         probe.",
    ),
    needs: Needs::Nothing,
    bad: "
containers:
- name: app
  livenessProbe:
    httpGet: {path: /healthz, port: 8080}
  readinessProbe:
    httpGet: {path: /healthz, port: 8080}
",
    good: "
containers:
- name: app
  livenessProbe:
    httpGet: {path: /healthz, port: 8080}
    failureThreshold: 6
  readinessProbe:
    httpGet: {path: /healthz, port: 8080}
",
    check,
};

fn check(subject: &RuleInput) -> Vec<Hit> {
    let hits = subject.liveness_probes().filter_map(|(container, liveness)| {
        let readiness = container.probe(ProbeKind::Readiness)?;
        // With aggressive readiness, Knative probes every 50 ms, so readiness always fails first.
        let stored = Setting::value_of(container.setting(Field::ReadinessProbe));
        if subject.limits.is_aggressive(Field::ReadinessProbe, &stored) {
            return None;
        }
        let kills = detection(liveness);
        let unready = detection(readiness);
        if kills.most > unready.most || !same_check(container, &liveness.handler, &readiness.handler) {
            return None;
        }
        let order = if kills == unready {
            format!("Both fail after {kills}")
        } else {
            format!("Liveness fails after {kills} and readiness after {unready}")
        };
        let message = format!(
            "The liveness and readiness probes make the same check. {order}, so a busy container is restarted. Make \
             liveness wait longer."
        );
        let max_wait = (unready.least * 2).max(unready.most + readiness.period);
        let failures = fix::failures_to_bear(max_wait, liveness.period);
        let raise = fix::set_timing(container, Field::LivenessProbe, Timing::Failures, failures);
        Some(Hit::new(container, Field::LivenessProbe, message).fixed_by([raise]))
    });
    hits.collect()
}
