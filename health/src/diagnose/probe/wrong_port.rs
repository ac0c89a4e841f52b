//! The health check is on another port.

use crate::Handler;
use crate::diagnose::Fix;
use crate::diagnose::claim::{Claim, Support};
use crate::diagnose::facts::ProbeFacts;
use crate::model::amendment::Amendment;
use crate::model::symptom::Symptom;
use crate::text::words;

const CLAUSE: &str = "the port is wrong";

pub(super) fn weigh(facts: &ProbeFacts<'_>) -> Option<Claim> {
    let title = facts.title("uses the wrong port");
    if let Some(&Amendment::Port(port)) = facts.checks.first_amendment() {
        // Any open port passes a TCP check, so the probe's own port may only be slower to open.
        let is_tcp = matches!(facts.probe.handler, Handler::Tcp { .. });
        let claim = Claim::new(if is_tcp { Support::Likely } else { Support::Proven }, CLAUSE);
        let listener = facts.listener_elsewhere().filter(|(logged, _)| *logged == port).map(|(_, line)| line);
        return Some(moved(claim.titled(title).shown_by(listener), facts, port, facts.checked_fix()));
    }
    if ![Symptom::Refused, Symptom::Unknown].contains(&facts.symptom) || facts.port.other_protocol.is_some() {
        return None;
    }
    if let Some(claim) = of_log(facts) {
        return Some(claim.titled(title));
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

fn of_log(facts: &ProbeFacts<'_>) -> Option<Claim> {
    let (port, listener) = facts.listener_elsewhere().filter(|_| !facts.port.has_been_open)?;
    if facts.checks.closed_ports().any(|closed| closed == port) {
        return None;
    }
    // A server with two declared ports may only be slower to open the second.
    let container = facts.case.subject.container;
    let declares_both = container.declares(port) && facts.port.number.is_some_and(|own| container.declares(own));
    let claim = Claim::new(if declares_both { Support::Possible } else { Support::Likely }, CLAUSE);
    let claim = claim.because(format!("Its log says that it listens on port {port}.")).shown_by(Some(listener));
    Some(if declares_both { claim } else { moved(claim, facts, port, facts.to_port(port)) })
}

/// Offers `fix`, unless it would make the pod ready while its Service stays dead.
fn moved(claim: Claim, facts: &ProbeFacts<'_>, port: u16, fix: Option<Fix>) -> Claim {
    let container = facts.case.subject.container;
    let services = || facts.case.evidence.services.iter().flatten().filter(|it| it.selects(facts.case.workload));
    let sends_to = |port: u16| services().find(|it| it.ports.iter().any(|own| own.number_in(container) == Some(port)));
    let closed = facts.port.number.filter(|_| facts.symptom == Symptom::Refused && sends_to(port).is_none());
    let Some((closed, service)) = closed.and_then(|closed| Some((closed, sends_to(closed)?))) else {
        return claim.corrected_by(fix);
    };
    claim.advising(format!(
        "Service {} also sends its traffic to port {closed}, so it is not enough to change the probes. Use port {port} \
         in `containerPort`, in the probes and in the Service's `targetPort`. Or make the server listen on {closed}.",
        words::code(&service.name)
    ))
}
