use super::{Hit, Needs, Rule, Severity, Subject, fix};
use crate::text::words::seconds;
use crate::{Field, Timing};

pub(crate) const RULE: Rule = Rule {
    name: "hair-trigger-liveness",
    severity: Severity::Warning,
    summary: "One failed run, or a stall of 5 s or less, restarts the container.",
    explanation: "\
A garbage collection, a throttled CPU or a busy node can hold up a healthy process for that long. These come
with load, so the restarts come when they hurt most.",
    fix: Some("Raises the failure threshold to at least 3, and until 20 s of failures are borne."),
    needs: Needs::Nothing,
    bad: "
containers:
- name: app
  livenessProbe:
    httpGet: {path: /healthz, port: 8080}
    failureThreshold: 1
",
    good: "
containers:
- name: app
  livenessProbe:
    httpGet: {path: /healthz, port: 8080}
    failureThreshold: 3
",
    check,
};

const BRIEF_STALL: i64 = 5;
/// A probe with the Kubernetes defaults tolerates this many seconds of failures.
const DEFAULT_TOLERANCE_SECONDS: i64 = 20;

fn check(subject: &Subject) -> Vec<Hit> {
    let hits = subject.liveness_probes().filter_map(|(container, probe)| {
        let message = match (probe.failures, probe.longest_span(probe.failures - 1)) {
            (1, stall) => {
                format!("One liveness run that fails, or takes over {}, restarts the container.", seconds(stall))
            }
            (failures, stall @ ..=BRIEF_STALL) => format!(
                "A stall of {} can restart the container: liveness gives up after {failures} runs, {} apart.",
                seconds(stall),
                seconds(probe.period)
            ),
            _ => return None,
        };
        let failures = fix::failures_to_bear(DEFAULT_TOLERANCE_SECONDS, probe.period).max(Timing::Failures.default());
        let raise = fix::set_timing(container, Field::LivenessProbe, Timing::Failures, failures);
        Some(Hit::new(container, Field::LivenessProbe, message).fixed_by([raise]))
    });
    hits.collect()
}
