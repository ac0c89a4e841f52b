//! What the process says of itself: its log and its metrics.

pub mod logging;
pub mod metrics;
