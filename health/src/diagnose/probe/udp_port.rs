//! The port is for UDP or SCTP, and a probe connects over TCP.

use crate::diagnose::claim::{Claim, Support};
use crate::diagnose::facts::ProbeFacts;
use crate::model::symptom::Symptom;

pub(super) fn weigh(facts: &ProbeFacts<'_>) -> Option<Claim> {
    let (protocol, number) = facts.port.other_protocol.zip(facts.port.number)?;
    // A server can listen on a port that it does not declare, so this is never proved.
    let support = match facts.symptom {
        Symptom::Refused if !facts.kills_before_first_pass => Support::Likely,
        Symptom::Refused | Symptom::Unknown => Support::Possible,
        _ => return None,
    };
    let protocol = protocol.name();
    let claim = Claim::new(support, format!("the server listens there only for {protocol}"));
    let claim =
        claim.because(format!("The container declares port {number} only for {protocol}. A probe connects over TCP."));
    let advice = "Point the probe at a TCP port of the server, or use an `exec` probe.";
    Some(claim.advising(advice).corrected_by(facts.to_likelier_port()))
}
