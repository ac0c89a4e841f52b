//! The probe times out.

use super::case::Case;
use super::failure::Failure;
use super::{Cause, CauseFacts, Diagnosis};
use crate::text::reader::INT32_MAX;
use crate::text::words;
use crate::{Probe, Timing};

pub(super) const FACTS: CauseFacts = CauseFacts {
    slug: "probe-timeout",
    seen_when: "The check runs out of time",
    cure: Some("Three times the timeout, and at least 5 s. None if its passes were quick, which points to a hang"),
    cure_loosens_probe: true,
    #[cfg(test)]
    examples,
};

const MIN_CURED_TIMEOUT: i64 = 5;
/// A pass counts as quick if it takes less than a twentieth of the timeout.
const QUICK_MICROS_PER_SECOND: i64 = 50_000;

pub(crate) fn diagnose(failure: &Failure<'_>) -> Diagnosis {
    let case = &failure.case;
    let probe = failure.probe;
    let what = format!("gets no result from {} within {} s", case.action(failure.kind.field()), probe.timeout);
    let passes_took =
        case.subject.tally(failure.kind).and_then(|tally| tally.latency()).map(|latency| latency.mean_micros);
    let was_quick = passes_took.is_some_and(|micros| i64::from(micros) < probe.timeout * QUICK_MICROS_PER_SECOND);
    // A longer timeout would only make each outage longer. With a CPU limit, however, any check can be slow.
    if was_quick && case.subject.container.cpu_limit.is_none() && !failure.kills_before_first_pass() {
        let hint = "it answered quickly until then, so it has probably hung";
        return failure.diagnosis(Cause::ProbeTimeout, &what, hint).citing(latency_line(case, failure));
    }
    let starting = if failure.kills_before_first_pass() { "still starting, " } else { "" };
    let hint = match &case.subject.container.cpu_limit {
        Some(limit) => format!("it is {starting}slow or hung, and its CPU limit of {limit} may be throttling it"),
        None => format!("it is {starting}slow or hung"),
    };
    let timeout = longer_timeout(probe);
    let fields = case.with_siblings(failure.kind, |other| *other == probe.handler);
    let cure = case.cure(format!("Raise the timeout to {}.", words::seconds(timeout)), &fields, |setting| {
        raise(setting, Timing::Timeout, timeout);
        // Checks never overlap, so the kubelet could not keep a period that is shorter than the timeout.
        raise(setting, Timing::Period, timeout);
    });
    failure.diagnosis(Cause::ProbeTimeout, &what, &hint).citing(latency_line(case, failure)).cured_by(cure)
}

/// Returns the timeout to suggest. It is a guess, because the kubelet does not measure how long a failed check takes.
pub(crate) fn longer_timeout(probe: &Probe) -> i64 {
    (probe.timeout * 3).clamp(MIN_CURED_TIMEOUT, INT32_MAX)
}

pub(crate) fn raise(setting: &mut serde_json::Value, timing: Timing, at_least: i64) {
    if Probe::read(setting).0.timing(timing) < at_least {
        setting[timing.key()] = at_least.min(INT32_MAX).into();
    }
}

fn latency_line(case: &Case<'_>, failure: &Failure<'_>) -> Option<String> {
    let latency = case.subject.tally(failure.kind)?.latency()?;
    Some(format!("The runs that passed took {} ms on average.", latency.mean_micros.div_ceil(1_000)))
}

#[cfg(test)]
fn examples() -> Vec<super::Example> {
    use crate::assess::tests::examples::*;

    let timed_out = r#"Get "http://10.0.0.7:8080/up": context deadline exceeded"#;
    vec![Example::new(
        "a timeout under a CPU limit",
        pod(json!({"readinessProbe": up(), "resources": {"limits": {"cpu": "50m"}}}))
            .fails(Readiness, timed_out, 20, 1, 96),
    )]
}
