//! Judges a drill, in which one pod is evicted while a URL gets a steady stream of requests.
//!
//! All times are seconds after the eviction was sent.

mod readiness;
mod record;
mod route;
#[cfg(test)]
mod tests;
mod verdict;

pub use self::readiness::{Obstacle, choose_pod, command};
pub use self::record::{Fault, Moment, MomentKind, Record, Request};
pub use self::route::{Address, Route, Routing, trace};
pub use self::verdict::{Failures, Verdict, judge};
