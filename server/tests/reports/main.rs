#![allow(clippy::unwrap_used, reason = "helpers of tests")]

mod binary;
mod command_line;
mod comparisons;
mod corpus;
mod ecosystem;
mod formats;
mod help;
mod limits;
mod mistakes;
mod reading;
mod saved;
mod snapshots;
mod support;
