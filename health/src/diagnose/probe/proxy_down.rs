//! The proxy that relays the probe does not answer the kubelet.

use crate::diagnose::claim::{Claim, Support};
use crate::diagnose::facts::ProbeFacts;
use crate::model::proxy::Interference;
use crate::text::words;

pub(super) fn weigh(facts: &ProbeFacts<'_>) -> Option<Claim> {
    let Some(Interference::IsDown { proxy }) = facts.proxy else { return None };
    let proxy = words::code(proxy);
    let claim = Claim::new(Support::Likely, "the fault is in the proxy");
    let claim = claim.because(format!("This says nothing about {}.", words::code(facts.case.name())));
    Some(claim.titled(facts.title(&format!("cannot reach {proxy}"))).advising(format!("Read the log of {proxy}.")))
}
