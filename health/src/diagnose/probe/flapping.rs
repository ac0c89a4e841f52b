//! Readiness keeps changing.

use crate::ProbeKind;
use crate::diagnose::Cause;
use crate::diagnose::claim::{Claim, Support};
use crate::diagnose::facts::{Measure, ProbeFacts};
use crate::model::symptom::Symptom;

const READ_LOG: &str = "Read the container's log at those times.";
const ADVICE: &str = "Look for overload, or for another service that the check needs.";

pub(super) fn weigh(facts: &ProbeFacts<'_>) -> Option<Claim> {
    let intermittence = facts.intermittence().filter(|_| facts.kind == ProbeKind::Readiness)?;
    let was_watched = matches!(intermittence.measure, Measure::Outages { .. });
    let claim = Claim::new(if was_watched { Support::Proven } else { Support::Likely }, "");
    let claim = claim.named(Cause::Flapping).titled("Readiness is flapping").advising(ADVICE);
    let fix = if intermittence.symptom == Symptom::Timeout { facts.longer_timeouts() } else { None };
    let claim = claim.loosened_by(fix.filter(|_| !facts.is_throttled()));
    Some(claim.for_reason_in(&facts.output, READ_LOG))
}
