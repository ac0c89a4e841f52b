//! Follows the assessments of a workload over time.

pub mod episodes;
