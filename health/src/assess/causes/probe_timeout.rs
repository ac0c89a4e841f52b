//! The probe times out.

use super::failure::Failure;
use super::symptom::Symptom;
use super::{Cause, CauseFacts, Certainty, Diagnosis};
use crate::text::reader::INT32_MAX;
use crate::text::words;
use crate::{Probe, Timing};

pub(super) const FACTS: CauseFacts = CauseFacts {
    slug: "probe-timeout",
    seen_when: "The check runs out of time",
    cure: Some(
        "Three times the timeout, and at least 5 s. None if its passes were quick, if no connection was made, or if a longer timeout did not help before",
    ),
    cure_loosens_probe: true,
    #[cfg(test)]
    examples,
};

const MIN_CURED_TIMEOUT: i64 = 5;
/// A pass counts as quick if it takes less than a twentieth of the timeout.
const QUICK_MICROS_PER_SECOND: i64 = 50_000;
pub(super) const BUSY_ADVICE: &str = "If it is busy, serve the health check from a thread of its own. Or let the \
                                      liveness probe wait longer than the longest task.";

pub(crate) fn diagnose(failure: &Failure<'_>) -> Diagnosis {
    let case = &failure.case;
    let probe = failure.probe;
    let what = format!("gets no result from {} within {} s", failure.action(), probe.timeout);
    let latency = case.subject.tally(failure.kind).and_then(|tally| tally.latency());
    let passes = latency
        .map(|latency| format!("The checks that passed took {} ms on average.", latency.mean_micros.div_ceil(1_000)));
    let diagnosis = |why: &str| {
        failure
            .diagnosis(Cause::ProbeTimeout, Certainty::Possible, &failure.title("times out"), &what, why)
            .citing(passes.clone())
    };
    if failure.symptom == Symptom::NoConnection {
        let why = "No connection was made. Either the network drops the kubelet's packets, or the server accepts no more connections.";
        return diagnosis(why).advising("Check the network policies and firewalls between the node and the pod.");
    }
    let cpu_limit = case.subject.container.cpu_limit.as_deref();
    let was_quick =
        latency.is_some_and(|latency| i64::from(latency.mean_micros) < probe.timeout * QUICK_MICROS_PER_SECOND);
    // A longer timeout would only make each outage longer. With a CPU limit, however, any check can be slow.
    if was_quick && cpu_limit.is_none() && !failure.kills_before_first_pass() {
        return diagnosis("It answered quickly before. Either it has hung, or it is busy with a long task.")
            .advising(BUSY_ADVICE);
    }
    let why = match () {
        () if failure.has_passed() => "Either it is slow, or it has hung, or it is busy with a long task.",
        () if probe.handler.port().is_none() => "Either the command is slow, or it hangs.",
        () if failure.kills_before_first_pass() => {
            "Either it is still starting, or it is slow, or the network drops the kubelet's packets."
        }
        () => "Either it is slow, or it has hung, or the network drops the kubelet's packets.",
    };
    let throttled = cpu_limit.map(|limit| format!("Its CPU limit of {} may slow it down.", words::code(limit)));
    let diagnosis = diagnosis(&words::sentences(&[why, &throttled.unwrap_or_default()]));
    if case.was_raised(failure.kind, probe, |tolerance| Some(tolerance.timeout_seconds)) {
        return diagnosis
            .advising("A longer timeout has not helped. Read the container's log to see what it waits for.");
    }
    let timeout = longer_timeout(probe);
    let fields = case.with_siblings(failure.kind, |other| *other == probe.handler);
    let summary = format!("If it is only slow, raise the timeout to {}.", words::seconds(timeout));
    diagnosis.cured_by(case.cure(summary, &fields, |setting| raise_timeout(setting, timeout)))
}

/// Returns the timeout to suggest. It is a guess, because the kubelet does not measure how long a failed check takes.
pub(crate) fn longer_timeout(probe: &Probe) -> i64 {
    (probe.timeout * 3).clamp(MIN_CURED_TIMEOUT, INT32_MAX)
}

pub(crate) fn raise_timeout(setting: &mut serde_json::Value, seconds: i64) {
    raise(setting, Timing::Timeout, seconds);
    // Checks never overlap, so the kubelet could not keep a period that is shorter than the timeout.
    raise(setting, Timing::Period, seconds);
}

pub(crate) fn raise(setting: &mut serde_json::Value, timing: Timing, at_least: i64) {
    if Probe::read(setting).0.timing(timing) < at_least {
        setting[timing.key()] = at_least.min(INT32_MAX).into();
    }
}

#[cfg(test)]
fn examples() -> Vec<super::Example> {
    use crate::assess::tests::examples::*;

    let timed_out = r#"Get "http://10.0.0.7:8080/up": context deadline exceeded"#;
    vec![
        Example::new(
            "a timeout under a CPU limit",
            pod(json!({"readinessProbe": up(), "resources": {"limits": {"cpu": "50m"}}}))
                .fails(Readiness, timed_out, 20, 1, 96),
        ),
        Example::new(
            "dropped packets",
            looping(live(), r#"Get "http://10.0.0.7:8080/up": dial tcp 10.0.0.7:8080: i/o timeout"#),
        ),
    ]
}
