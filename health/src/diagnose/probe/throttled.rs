//! The container's CPU limit makes it too slow for the probe.

use crate::diagnose::claim::{Claim, Support};
use crate::diagnose::facts::{Cpu, ProbeFacts};
use crate::text::words;

pub(super) fn weigh(facts: &ProbeFacts<'_>) -> Option<Claim> {
    if facts.intermittence().is_some() {
        return None;
    }
    let limit = words::code(facts.case.subject.container.cpu_limit.as_deref()?);
    let is_up_elsewhere = facts.loopback_listener().is_some() || facts.listener_elsewhere().is_some();
    if !facts.times_out() && (is_up_elsewhere || facts.output.error().is_some()) {
        return None;
    }
    let clause = format!("the container is throttled by its CPU limit of {limit}");
    match facts.cpu {
        Cpu::Irrelevant | Cpu::Unthrottled(_) => return None,
        Cpu::Unmeasured | Cpu::Throttled(_) => return Some(Claim::new(Support::Possible, clause)),
        Cpu::HeavilyThrottled(_) => {}
    }
    let title = format!("{} is throttled by its CPU limit of {limit}", words::code(facts.case.name()));
    let advice = "Raise the CPU limit, or remove it. If the program should need less, find out what keeps it busy. \
                  A looser probe would only hide this.";
    Some(Claim::new(Support::Likely, "the CPU limit makes it too slow").titled(title).advising(advice))
}
