//! The health check is on another port.

use crate::Handler;
use crate::diagnose::claim::{Claim, Support};
use crate::diagnose::facts::ProbeFacts;
use crate::model::amendment::Amendment;
use crate::model::symptom::Symptom;
use crate::text::words;

const CLAUSE: &str = "the port is wrong";

pub(super) fn weigh(facts: &ProbeFacts<'_>) -> Option<Claim> {
    let title = facts.title("uses the wrong port");
    if let Some(Amendment::Port(_)) = facts.checks.first_amendment() {
        // Any open port passes a TCP check, so the probe's own port may only be slower to open.
        let is_tcp = matches!(facts.probe.handler, Handler::Tcp { .. });
        let claim = Claim::new(if is_tcp { Support::Likely } else { Support::Proven }, CLAUSE);
        return Some(claim.titled(title).corrected_by(facts.checked_fix()));
    }
    if ![Symptom::Refused, Symptom::Unknown].contains(&facts.symptom) || facts.port.other_protocol.is_some() {
        return None;
    }
    // Without an event, or early in a life, a closed port proves little.
    let is_plainly_closed = facts.symptom == Symptom::Refused && !facts.kills_before_first_pass;
    let support = if is_plainly_closed { Support::Likely } else { Support::Possible };
    let Some(likelier) = facts.port.likelier else {
        let owner = facts.port.owner.filter(|_| is_plainly_closed && !facts.has_passed)?;
        let grounds = format!("That port belongs to the container {}.", words::code(&owner.name));
        return Some(Claim::new(support, CLAUSE).because(grounds));
    };
    let grounds = format!("The container declares port {likelier}, not this one.");
    if facts.checks.closed_ports().any(|port| port == likelier) {
        return None;
    }
    if facts.checks.open_ports().any(|port| port == likelier) {
        let advice = format!("Find the server's health check on port {likelier}, and point the probe at it.");
        return Some(Claim::new(Support::Likely, CLAUSE).because(grounds).titled(title).advising(advice));
    }
    if facts.symptom == Symptom::Unknown && facts.kills_before_first_pass {
        return None;
    }
    Some(Claim::new(support, CLAUSE).because(grounds).corrected_by(facts.to_likelier_port()))
}
