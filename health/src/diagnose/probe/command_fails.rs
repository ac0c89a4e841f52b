//! The probe's command works as it should, and finds a fault.

use crate::diagnose::claim::{Claim, Support};
use crate::diagnose::facts::ProbeFacts;
use crate::model::output::Complaint;
use crate::model::symptom::Symptom;

pub(super) fn weigh(facts: &ProbeFacts<'_>) -> Option<Claim> {
    if facts.symptom != Symptom::NonZeroExit {
        return None;
    }
    let clause = match facts.complaint() {
        Some(Complaint::Refused) => "the server is not running",
        _ if facts.may_start_slowly() => "the check is wrong",
        _ => "",
    };
    Some(Claim::new(Support::Plain, clause))
}
