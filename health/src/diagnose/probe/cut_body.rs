//! The server ends its answer before the whole body is sent, so the kubelet discards the result.

use crate::diagnose::claim::{Claim, Support};
use crate::diagnose::facts::ProbeFacts;
use crate::model::symptom::Symptom;

pub(super) fn weigh(facts: &ProbeFacts<'_>) -> Option<Claim> {
    let Symptom::CutBody(_) = facts.symptom else { return None };
    let grounds = "The kubelet discards such a result, and counts neither a pass nor a failure.";
    let claim = Claim::new(Support::Proven, "").because(grounds);
    Some(claim.for_reason_in(&facts.output, "Read the container's log to see why the answer breaks off."))
}
