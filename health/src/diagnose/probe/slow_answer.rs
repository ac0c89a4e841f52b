//! The check would pass if the probe waited longer.

use crate::diagnose::claim::{Claim, Support};
use crate::diagnose::facts::ProbeFacts;
use crate::model::amendment::Amendment;
use crate::model::symptom::Symptom;
use crate::text::words;

/// A pass counts as quick if it takes less than a twentieth of the timeout.
const QUICK_MICROS_PER_SECOND: i64 = 50_000;

pub(super) fn weigh(facts: &ProbeFacts<'_>) -> Option<Claim> {
    if facts.symptom != Symptom::Timeout || facts.checks.longest_wait_in_vain().is_some() || facts.is_throttled() {
        return None;
    }
    if let Some(Amendment::Timeout(_)) = facts.checks.first_amendment() {
        let took = facts.checks.correction()?.took_ms;
        let claim = Claim::new(Support::Proven, "the timeout is too short").because(format!("It takes {took} ms."));
        return Some(claim.titled(facts.title("has too short a timeout")).loosened_by(facts.checked_fix()));
    }
    let cpu_limit = facts.case.subject.container.cpu_limit.as_deref();
    let latency = facts.case.subject.latency(facts.kind);
    let was_quick =
        latency.is_some_and(|it| i64::from(it.mean_micros) < facts.probe.timeout.0 * QUICK_MICROS_PER_SECOND);
    // A longer timeout would only make each outage longer. With a CPU limit, however, any check can be slow.
    if was_quick && cpu_limit.is_none() && !facts.kills_before_first_pass {
        return None;
    }
    let claim = Claim::new(Support::Possible, "the check is slow");
    if facts.has_had_longer_timeout() {
        let read_log = facts.output.unless_log_is_read("Read the container's log to see what it waits for.");
        return Some(claim.advising(words::sentences(&["A longer timeout has not helped.", read_log])));
    }
    Some(claim.loosened_by(facts.longer_timeouts()))
}
