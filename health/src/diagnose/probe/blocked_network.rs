//! The kubelet's packets do not reach the pod.

use crate::diagnose::Cause;
use crate::diagnose::claim::{Claim, Support};
use crate::diagnose::facts::ProbeFacts;
use crate::model::symptom::Symptom;

const DROPS: &str = "the network drops the kubelet's packets";
const ADVICE: &str = "Check the network policies, firewalls and routes between the node and the pod.";

pub(super) fn weigh(facts: &ProbeFacts<'_>) -> Option<Claim> {
    let (port, checks) = (facts.port.number?, facts.checks);
    if checks.answers_only_on_loopback() && checks.on_pod_address().is_some() && !checks.is_refused_on_pod_address() {
        // Without a failed connection of the kubelet's, only the API server's way to the pod is known to be blocked.
        let claim = match facts.symptom {
            Symptom::Timeout | Symptom::Unknown if facts.has_passed => {
                Claim::new(Support::Likely, DROPS).or("it blocks only the API server, and the server is slow at times")
            }
            Symptom::Unknown => Claim::new(Support::Likely, DROPS),
            _ => Claim::new(Support::Proven, DROPS),
        };
        let grounds = format!(
            "Port {port} answers at once on the pod's loopback address. On the pod's own address, nothing answers."
        );
        let claim = claim.because(grounds).named(Cause::Unreachable).titled("Kubelet cannot reach the pod");
        return Some(claim.advising(format!("{ADVICE} More time cannot help.")));
    }
    match facts.symptom {
        Symptom::Unreachable if facts.probe.handler.host().is_none() || facts.has_passed => {
            Some(Claim::new(Support::Likely, "the node has no route to the pod").advising(ADVICE))
        }
        Symptom::NoConnection => Some(Claim::new(Support::Possible, DROPS).advising(ADVICE)),
        // The kubelet has one message for a lost connection attempt and for a slow answer.
        Symptom::Timeout if !facts.has_passed && checks.saved().is_none() => Some(Claim::new(Support::Possible, DROPS)),
        _ => None,
    }
}
