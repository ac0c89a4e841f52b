//! The probe is wrong, and the right check reports a fault.

use crate::diagnose::claim::{Claim, Support};
use crate::diagnose::facts::ProbeFacts;

pub(super) fn weigh(facts: &ProbeFacts<'_>) -> Option<Claim> {
    facts.checks.fault_elsewhere()?;
    let claim = Claim::new(Support::Likely, "that is the right check, and the server has a fault");
    let claim = claim.titled(facts.title("is wrong, and the server reports a fault"));
    let claim = claim.advising("Fix the fault that the server reports first. Then investigate again.");
    Some(claim.for_reason_in(&facts.output, ""))
}
