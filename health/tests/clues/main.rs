//! From the text of a log to the line that tells.
#![cfg(test)]

mod course;
mod hostile;
mod lookups;
mod noise;
mod outputs;
mod passwords;
mod real_logs;
mod support;
