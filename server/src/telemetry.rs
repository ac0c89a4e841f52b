//! Holds the process's own log and metrics.

pub mod logging;
pub(crate) mod metrics;
