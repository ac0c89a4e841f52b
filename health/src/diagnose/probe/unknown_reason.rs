//! The probe fails, and nothing says how. The events have expired, are throttled, or may not be read.

use crate::diagnose::claim::{Claim, Support};
use crate::diagnose::facts::ProbeFacts;
use crate::model::symptom::Symptom;

pub(super) fn weigh(facts: &ProbeFacts<'_>) -> Option<Claim> {
    if facts.symptom != Symptom::Unknown {
        return None;
    }
    let claim = Claim::new(Support::Possible, if facts.may_start_slowly() { "the check is wrong" } else { "" });
    let lacks_event = facts.event.is_none() && facts.proxy.is_none();
    Some(claim.because(if lacks_event { "The kubelet holds repeated events back, and old events expire." } else { "" }))
}
