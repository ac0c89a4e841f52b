//! The assessment, from the API server's JSON to health, probe states and diagnoses.
// The builders fail a test by panicking, and clippy takes only `#[test]` functions for test code.
#![allow(clippy::unwrap_used)]

mod build;
mod causes;
mod counters;
mod cures;
mod endings;
mod events;
mod manual;
mod properties;
mod silence;
mod states;
mod views;
