//! The health check is on another path.

use crate::diagnose::claim::{Claim, Support};
use crate::diagnose::facts::ProbeFacts;
use crate::model::amendment::Amendment;

pub(super) fn weigh(facts: &ProbeFacts<'_>) -> Option<Claim> {
    let Amendment::Path(_) = facts.checks.first_amendment()? else { return None };
    let claim = Claim::new(Support::Proven, "the path is wrong").titled(facts.title("uses the wrong path"));
    Some(claim.corrected_by(facts.checked_fix()))
}
