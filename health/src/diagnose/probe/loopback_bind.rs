//! The server listens only on the pod's loopback address.

use crate::diagnose::Cause;
use crate::diagnose::claim::{Claim, Support};
use crate::diagnose::facts::ProbeFacts;
use crate::model::symptom::Symptom;

pub(super) fn weigh(facts: &ProbeFacts<'_>) -> Option<Claim> {
    let checks = facts.checks;
    if !checks.answers_only_on_loopback() {
        let is_ipv4_tcp_port = facts.port.other_protocol.is_none() && !facts.port.is_refused_on_ipv6;
        let is_unchecked = !facts.port.has_been_open && checks.saved().is_none();
        let is_refused = matches!(facts.symptom, Symptom::Refused | Symptom::Unknown);
        if let Some(listener) = facts.loopback_listener().filter(|_| is_refused && is_unchecked) {
            let claim = Claim::new(Support::Likely, "the server listens on the wrong address").shown_by(Some(listener));
            let claim = claim.because("Its log names a loopback address, which the kubelet and Services cannot reach.");
            return Some(advised(claim, facts));
        }
        let is_open_question = facts.symptom == Symptom::Refused && is_ipv4_tcp_port && is_unchecked;
        return is_open_question.then(|| Claim::new(Support::Possible, "the server listens only on `127.0.0.1`"));
    }
    let is_refused_outside = checks.is_refused_on_pod_address();
    if checks.on_pod_address().is_some() && !is_refused_outside {
        return None;
    }
    let outside = match is_refused_outside {
        true => "It refuses connections on the pod's own address, to which the kubelet and Services connect.",
        false => "It has refused the kubelet, but it may also have opened only since then.",
    };
    let grounds = format!("Port {} answers on the pod's loopback address. {outside}", facts.port.number?);
    // Without an event, a firewall may refuse the API server alone.
    let support =
        if is_refused_outside && facts.symptom == Symptom::Refused { Support::Proven } else { Support::Likely };
    let claim = Claim::new(support, "the server listens on the wrong address").because(grounds);
    Some(advised(claim.shown_by(facts.loopback_listener()), facts))
}

fn advised(claim: Claim, facts: &ProbeFacts<'_>) -> Claim {
    let (title, address) = match facts.port.is_refused_on_ipv6 {
        true => ("Server does not listen on the pod's IPv6 address", "`[::]`"),
        false => ("Server listens only on the loopback address", "`0.0.0.0` or `[::]`"),
    };
    let advice = format!("Make the server listen on {address}. No probe setting can help.");
    claim.named(Cause::LoopbackBind).titled(title).advising(advice)
}
