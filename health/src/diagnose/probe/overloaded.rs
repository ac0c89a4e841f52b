//! The server has more connections than it can handle.

use crate::diagnose::claim::{Claim, Support};
use crate::diagnose::facts::ProbeFacts;
use crate::model::symptom::Symptom;

pub(super) fn weigh(facts: &ProbeFacts<'_>) -> Option<Claim> {
    let clause = match facts.symptom {
        Symptom::Dropped => "the server is overloaded",
        Symptom::NoConnection => "the server accepts no more connections",
        _ => return None,
    };
    Some(Claim::new(Support::Possible, clause))
}
