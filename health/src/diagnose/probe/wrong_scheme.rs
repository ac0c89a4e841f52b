//! The probe uses TLS on a plain port, or the reverse.

use crate::Handler;
use crate::diagnose::Cause;
use crate::diagnose::claim::{Claim, Support};
use crate::diagnose::facts::ProbeFacts;
use crate::model::amendment::Amendment;
use crate::model::symptom::Symptom;

pub(super) fn weigh(facts: &ProbeFacts<'_>) -> Option<Claim> {
    let Handler::Http(http) = &facts.probe.handler else { return None };
    let other = Amendment::Scheme { https: !http.https };
    let scheme = Amendment::describe(std::slice::from_ref(&other));
    let claim = |support| Claim::new(support, format!("the port expects {scheme}"));
    let leading = |support| claim(support).named(Cause::WrongScheme).titled(facts.title("uses the wrong scheme"));
    if facts.checks.first_amendment() == Some(&other) {
        return Some(leading(Support::Proven).corrected_by(facts.checked_fix()));
    }
    let is_redirected = facts.event.is_some_and(|event| event.is_about_https_url());
    // An investigation has tried the other scheme.
    let is_open_question = !facts.has_passed && !is_redirected && facts.checks.saved().is_none();
    let claim = match (facts.symptom, http.https) {
        (Symptom::PlainAnswerToTls, true) | (Symptom::TlsAnswerToPlain, false) => leading(Support::Proven),
        (Symptom::Status(400) | Symptom::Dropped, false) if is_open_question && facts.port.looks_like_tls => {
            leading(Support::Likely).because("The port's name or number is one that is used for HTTPS.")
        }
        (Symptom::Status(400), false) if is_open_question => return Some(claim(Support::Possible)),
        _ => return None,
    };
    Some(claim.corrected_by(facts.case.amend(format!("Use {scheme}."), &facts.fields_with_same_scheme(), &other)))
}
