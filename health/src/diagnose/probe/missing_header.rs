//! The server accepts only some host names, and the pod's address is not one of them.

use crate::diagnose::claim::{Claim, Support};
use crate::diagnose::facts::ProbeFacts;
use crate::model::amendment::Amendment;

pub(super) fn weigh(facts: &ProbeFacts<'_>) -> Option<Claim> {
    let Amendment::Header { name: "Host", .. } = facts.checks.first_amendment()? else { return None };
    let claim = Claim::new(Support::Proven, "the server rejects the pod's address as a host name");
    Some(claim.titled(facts.title("needs a header")).corrected_by(facts.checked_fix()))
}
