use super::subject::same_check;
use super::{Hit, Needs, Rule, Severity, Subject, fix};
use crate::timing::detection;
use crate::{Field, ProbeKind, Setting, Timing};

pub(crate) const RULE: Rule = Rule {
    name: "liveness-before-readiness",
    severity: Severity::Warning,
    summary: "Liveness and readiness make the same check, and liveness gives up no later.",
    explanation: "\
An overloaded container is then restarted before it has had a rest from traffic, and its load moves to the other
pods, which fail in turn. Sharing a check is fine when liveness is the more patient.",
    fix: Some("Raises the liveness failure threshold to about twice the patience of readiness."),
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

fn check(subject: &Subject) -> Vec<Hit> {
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
        let message = format!(
            "Liveness makes the same check as readiness and gives up in {kills}, against {unready}. \
             A busy container is restarted before a rest from traffic can help it."
        );
        let max_wait = unready.least.saturating_mul(2).max(unready.most.saturating_add(readiness.period));
        let failures = fix::failures_to_bear(max_wait, liveness.period);
        let raise = fix::set_timing(container, Field::LivenessProbe, Timing::Failures, failures);
        Some(Hit::new(container, Field::LivenessProbe, message).fixed_by([raise]))
    });
    hits.collect()
}
