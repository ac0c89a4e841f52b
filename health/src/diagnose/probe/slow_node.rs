//! The node is too busy to run probes in time.

use crate::diagnose::claim::{Claim, Support};
use crate::diagnose::facts::ProbeFacts;
use crate::text::words;

pub(super) fn weigh(facts: &ProbeFacts<'_>) -> Option<Claim> {
    if facts.intermittence().is_some() {
        return None;
    }
    let (node, _) = facts.slow_node()?;
    let advice = format!("Check the CPU, the disk and the network of node {}.", words::code(node));
    Some(Claim::new(Support::Possible, "the node is overloaded").advising(advice))
}
