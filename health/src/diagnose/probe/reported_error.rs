//! The program says itself why it fails the check, in its log, in a response or in the probe's output.

use crate::diagnose::claim::{Claim, Support};
use crate::diagnose::facts::ProbeFacts;
use crate::model::output::Complaint;
use crate::model::symptom::Symptom;

pub(super) fn weigh(facts: &ProbeFacts<'_>) -> Option<Claim> {
    facts.output.error()?;
    let may_come_from_an_error = match facts.symptom {
        Symptom::Status(code) => code >= 500 || facts.has_passed,
        // A server that is up on another address has not been stopped by its error.
        Symptom::Refused => facts.loopback_listener().is_none() && facts.listener_elsewhere().is_none(),
        // A command with a mistake in its text reports an error too.
        Symptom::NonZeroExit if facts.case.subject.container.unexpanded_variable(facts.field()).is_some() => false,
        Symptom::NonZeroExit => facts.complaint().is_none_or(Complaint::leaves_reason_open),
        Symptom::Dropped | Symptom::CutBody(_) | Symptom::BadAnswer => true,
        Symptom::Timeout | Symptom::NoConnection | Symptom::Unknown => true,
        _ => false,
    };
    (may_come_from_an_error && !facts.is_shown_at_fault())
        .then(|| Claim::new(Support::Likely, "").for_reason_in(&facts.output, ""))
}
