//! The server redirects the probe to HTTPS, which the pod does not serve.

use crate::Handler;
use crate::diagnose::Cause;
use crate::diagnose::claim::{Claim, Support};
use crate::diagnose::facts::ProbeFacts;
use crate::model::amendment::Amendment;
use crate::model::symptom::Symptom;

pub(super) fn weigh(facts: &ProbeFacts<'_>) -> Option<Claim> {
    let Handler::Http(http) = &facts.probe.handler else { return None };
    let claim = Claim::new(Support::Proven, "the server redirects the check to HTTPS");
    let claim = claim.named(Cause::WrongScheme).titled(facts.title("is redirected to HTTPS"));
    if facts.checks.first_amendment() == Some(&Amendment::forwarded_proto()) {
        return Some(claim.corrected_by(facts.checked_fix()));
    }
    let serves_no_tls = [Symptom::PlainAnswerToTls, Symptom::Refused].contains(&facts.symptom);
    if http.https || !serves_no_tls || !facts.event.is_some_and(|event| event.is_about_https_url()) {
        return None;
    }
    let summary = "If the server trusts a proxy's header, send `X-Forwarded-Proto: https`.".to_owned();
    let fix = facts.case.amend(summary, &facts.fields_with_same_scheme(), &Amendment::forwarded_proto());
    let claim = claim.because("The kubelet follows redirects, and the pod does not serve HTTPS there.");
    Some(claim.advising("Exempt the health check from the redirect.").corrected_by(fix))
}
