//! Puts facts into words. Nothing here explains a fact: that is for a hypothesis.

mod checks;
mod container;
mod error;
mod probe;
mod release;
mod remedy;
mod trail;

pub(super) use self::container::{after, deadline_advice, event_line, exit_line, gist, restarts};
pub(super) use self::release::with_release;
