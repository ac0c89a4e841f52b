//! Tests of the assessment, from the API server's JSON to health, probe states and diagnoses.

pub(crate) mod build;
mod causes;
mod clues;
mod counters;
mod cures;
mod endings;
mod events;
pub(crate) mod examples;
mod lives;
mod properties;
mod scenes;
mod silence;
mod states;
mod stops;
mod two_faults;
mod views;
