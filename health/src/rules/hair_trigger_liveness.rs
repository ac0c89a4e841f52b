use super::{Hit, Needs, Rule, RuleInput, Severity, fix};
use crate::text::words::seconds;
use crate::{Field, Seconds, Timing};

pub(crate) const RULE: Rule = Rule {
    name: "hair-trigger-liveness",
    severity: Severity::Warning,
    summary: "One failed liveness check, or a pause of 5 s or less, restarts the container.",
    explanation: "\
A healthy process can pause for that long because of garbage collection, CPU throttling or a busy node. These pauses
are more common under load. So the container is restarted when it is needed most.",
    fix: Some("Raises the failure threshold to at least 3, so that the probe allows at least 20 s of failures."),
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

const BRIEF_STALL: Seconds = Seconds(5);
/// A probe with the Kubernetes defaults tolerates this many seconds of failures.
const DEFAULT_TOLERANCE: Seconds = Seconds(20);

fn check(subject: &RuleInput) -> Vec<Hit> {
    let hits = subject.liveness_probes().filter_map(|(container, probe)| {
        let message = match (probe.failures, probe.longest_span(probe.failures - 1)) {
            (1, stall) => {
                format!(
                    "One failed liveness check restarts the container. A check fails if it takes more than {}.",
                    seconds(stall)
                )
            }
            (failures, stall) if stall <= BRIEF_STALL => format!(
                "A pause of {} can restart the container. The liveness probe fails after {failures} checks, {} apart.",
                seconds(stall),
                seconds(probe.period)
            ),
            _ => return None,
        };
        let failures = fix::failures_to_bear(DEFAULT_TOLERANCE, probe.period).max(Timing::Failures.default());
        let raise = fix::set_timing(container, Field::LivenessProbe, Timing::Failures, failures);
        Some(Hit::new(container, Field::LivenessProbe, message).fixed_by([raise]))
    });
    hits.collect()
}
