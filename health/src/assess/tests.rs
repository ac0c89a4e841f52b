//! Tests of the assessment, from the API server's JSON to health, probe states and diagnoses.

pub(super) mod build;
mod causes;
mod counters;
mod cures;
mod endings;
mod events;
pub(super) mod examples;
mod properties;
mod silence;
mod states;
mod views;
