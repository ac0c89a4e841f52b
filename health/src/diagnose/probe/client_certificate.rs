//! The server wants a client certificate, and the kubelet has none.

use crate::diagnose::claim::{Claim, Support};
use crate::diagnose::facts::ProbeFacts;
use crate::model::amendment::Amendment;
use crate::model::symptom::Symptom;

const ADVICE: &str = "Serve the health check on a port that needs no certificate, or use an exec probe that has one.";

pub(super) fn weigh(facts: &ProbeFacts<'_>) -> Option<Claim> {
    let port = facts.port.number.filter(|_| facts.symptom == Symptom::WantsClientCertificate)?;
    let fix = facts.case.amend("Use a TCP probe.".to_owned(), &facts.fields_on_same_port(), &Amendment::ToTcp(port));
    let claim =
        Claim::new(Support::Proven, "the server wants a client certificate, and the kubelet cannot present one");
    Some(claim.titled(facts.title("has no client certificate")).advising(ADVICE).corrected_by(fix))
}
