//! From a stored workload, through a form, to a patch and its effect.
#![cfg(test)]

mod deploy;
mod fleet;
mod form;
mod gitops;
mod owners;
mod patch;
mod prometheus_history;
mod reading;
mod redact;
mod redact_output;
mod revisions;
mod rollout;
mod sheet;
mod support;
mod validate;
