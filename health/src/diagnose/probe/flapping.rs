//! Readiness keeps changing.

use crate::ProbeKind;
use crate::diagnose::Cause;
use crate::diagnose::claim::{Claim, Support};
use crate::diagnose::facts::{Measure, ProbeFacts};
use crate::model::symptom::Symptom;

const ADVICE: &str =
    "Read the container's log at those times. Look for overload, or for another service that the check needs.";

pub(super) fn weigh(facts: &ProbeFacts<'_>) -> Option<Claim> {
    let intermittence = facts.intermittence().filter(|_| facts.kind == ProbeKind::Readiness)?;
    let was_watched = matches!(intermittence.measure, Measure::Outages { .. });
    let claim = Claim::new(if was_watched { Support::Proven } else { Support::Likely }, "");
    let fix = if intermittence.symptom == Symptom::Timeout { facts.longer_timeouts() } else { None };
    Some(claim.named(Cause::Flapping).titled("Readiness is flapping").advising(ADVICE).loosened_by(fix))
}
