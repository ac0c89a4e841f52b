//! Holds the process's own log and metrics.

pub mod logging;
pub mod metrics;
