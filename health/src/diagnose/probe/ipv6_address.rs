//! The kubelet connects to the pod's IPv6 address, and the server listens only on IPv4.

use crate::diagnose::claim::{Claim, Support};
use crate::diagnose::facts::ProbeFacts;

pub(super) fn weigh(facts: &ProbeFacts<'_>) -> Option<Claim> {
    // A check on the loopback address would have reached such a server.
    if !facts.port.is_refused_on_ipv6 || facts.checks.saved().is_some() {
        return None;
    }
    let claim = Claim::new(Support::Possible, "the server listens only on IPv4");
    let claim = claim.because("The kubelet connects to the pod's IPv6 address.");
    Some(claim.advising("Make the server listen on `[::]`, which is every IPv6 address."))
}
