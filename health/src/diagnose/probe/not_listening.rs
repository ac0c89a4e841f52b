//! No process listens on the probe's port.

use crate::diagnose::claim::{Claim, Support};
use crate::diagnose::facts::ProbeFacts;
use crate::model::proxy::Interference;
use crate::model::symptom::Symptom;

pub(super) fn weigh(facts: &ProbeFacts<'_>) -> Option<Claim> {
    let proxy_may_have_answered = matches!(facts.proxy, Some(Interference::MayHaveAnswered { .. }));
    if facts.symptom != Symptom::Refused {
        return proxy_may_have_answered.then(|| Claim::new(Support::Possible, "nothing listens on this port"));
    }
    if facts.checks.saved().is_some_and(|reply| reply.symptom.is_none()) {
        return Some(Claim::new(Support::Possible, "the server opens this port late, or only at times"));
    }
    let claim = match (facts.port.has_been_open, facts.kills_before_first_pass) {
        (true, true) => Claim::new(Support::Plain, "the server no longer opens this port when it starts"),
        (true, false) => Claim::new(Support::Plain, "the process has stopped listening"),
        (false, true) => Claim::new(Support::Plain, "the server never opens this port"),
        (false, false) => Claim::new(Support::Plain, "nothing listens on this port"),
    };
    let claim = claim.because(if facts.port.has_been_open { "The port was open before." } else { "" });
    let is_seen_closed = facts.checks.saved().is_some_and(|reply| reply.symptom == Some(Symptom::Refused));
    if facts.may_start_slowly() || !(is_seen_closed || facts.port.has_been_open) {
        return Some(claim);
    }
    let claim = claim.titled(format!("Nothing listens on {}", facts.port_name()));
    Some(
        claim.advising(
            facts.output.unless_log_is_read("Read the container's log to see why the server does not listen."),
        ),
    )
}
