//! The server works, but no connection from outside the pod reaches it. Only an investigation can tell this.

use super::failure::Failure;
use super::symptom::Symptom;
use super::{Cause, CauseFacts, Certainty, Diagnosis};

pub(super) const FACTS: CauseFacts = CauseFacts {
    slug: "unreachable",
    seen_when: "Neither the kubelet nor an investigation gets an answer on the pod's address, but the loopback address answers",
    cure: None,
    cure_loosens_probe: false,
    #[cfg(test)]
    examples,
};

pub(super) fn diagnose(failure: &Failure<'_>, port: u16) -> Diagnosis {
    let seen = format!(
        "Port {port} answers at once on the pod's loopback address. On the pod's own address, nothing answers."
    );
    let advice =
        "Check the network policies, firewalls and routes between the node and the pod. More time cannot help.";
    let dropped = "The network drops the packets between the node and the pod.";
    let (certainty, why) = match failure.symptom {
        Symptom::Timeout | Symptom::Unknown if failure.has_passed() => (
            Certainty::Possible,
            "Either the network drops the kubelet's packets, or it blocks only the API server and the server is slow at times.",
        ),
        // Without an event, only the API server's way to the pod is known to be blocked.
        Symptom::Unknown => (Certainty::Likely, dropped),
        _ => (Certainty::Confirmed, dropped),
    };
    let diagnosis =
        Diagnosis::new(Cause::Unreachable, certainty, "Kubelet cannot reach the pod", &[&seen, why, &failure.effect()]);
    failure.with_facts(diagnosis).advising(advice)
}

#[cfg(test)]
fn examples() -> Vec<super::Example> {
    use crate::assess::tests::examples::*;

    let timed_out = r#"Get "http://10.0.0.7:8080/up": context deadline exceeded"#;
    vec![Example::new("a blocked network", looping(live(), timed_out)).investigated(Verdict::Unreachable)]
}
