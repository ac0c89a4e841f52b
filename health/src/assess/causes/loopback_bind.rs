//! The server listens only on the pod's loopback address. Only an investigation can tell this.

use super::failure::Failure;
use super::symptom::Symptom;
use super::{Cause, CauseFacts, Certainty, Diagnosis, connection_refused};

pub(super) const FACTS: CauseFacts = CauseFacts {
    slug: "loopback-bind",
    seen_when: "An investigation is refused on the pod's address, and gets an answer on its loopback address",
    cure: None,
    cure_loosens_probe: false,
    #[cfg(test)]
    examples,
};

pub(super) fn diagnose(failure: &Failure<'_>, port: u16, is_refused_outside: bool) -> Diagnosis {
    let (title, advice) = match connection_refused::is_ipv6(failure) {
        true => (
            "Server does not listen on the pod's IPv6 address",
            "Make the server listen on `[::]`. No probe setting can help.",
        ),
        false => (
            "Server listens only on the loopback address",
            "Make the server listen on `0.0.0.0` or `[::]`. No probe setting can help.",
        ),
    };
    let outside = match is_refused_outside {
        true => "It refuses connections on the pod's own address.",
        false => "It has refused the kubelet, but it may also have opened only since then.",
    };
    let seen = format!("Port {port} answers on the pod's loopback address. {outside}");
    let why = "The kubelet connects to the pod's own address, as Services do.";
    // Without an event, a firewall may refuse the API server alone.
    let certainty = if failure.symptom == Symptom::Refused && is_refused_outside {
        Certainty::Confirmed
    } else {
        Certainty::Likely
    };
    let diagnosis = Diagnosis::new(Cause::LoopbackBind, certainty, title, &[&seen, why, &failure.effect()]);
    failure.with_facts(diagnosis).advising(advice)
}

#[cfg(test)]
fn examples() -> Vec<super::Example> {
    use crate::assess::tests::examples::*;

    vec![
        Example::new("a server on 127.0.0.1", slow_start())
            .investigated(Verdict::LoopbackOnly { is_refused_outside: true }),
    ]
}
