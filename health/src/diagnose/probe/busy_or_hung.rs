//! The process does not get round to the check.

use crate::diagnose::claim::{Claim, Support};
use crate::diagnose::facts::ProbeFacts;
use crate::model::symptom::Symptom;

const ADVICE: &str = "If it is busy, serve the health check from a thread of its own. Or let the liveness probe wait \
                      longer than the longest task.";

pub(super) fn weigh(facts: &ProbeFacts<'_>) -> Option<Claim> {
    if facts.symptom != Symptom::Timeout {
        return None;
    }
    let claim = Claim::new(Support::Possible, "the process has hung");
    let waited = facts.checks.longest_wait_in_vain();
    if waited.is_none() && !facts.has_passed {
        return Some(claim);
    }
    let grounds = waited.map(|seconds| format!("The port is open, but a check got no answer in {seconds}."));
    let grounds = grounds.unwrap_or_else(|| "This check passed before.".to_owned());
    Some(claim.or("it is busy with a long task").because(grounds).advising(ADVICE))
}
