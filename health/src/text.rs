//! Text and JSON, with no knowledge of workloads.

pub mod credentials;
pub mod promql;
pub mod reader;
pub mod words;
