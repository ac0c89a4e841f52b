//! These helpers work on text and JSON, and know nothing about workloads.

pub mod credentials;
pub mod promql;
pub mod reader;
pub(crate) mod shell;
pub(crate) mod unredacted;
pub mod words;
