//! The probescope binary.
//!
//! ```text
//! cluster (Kubernetes, files, demo) ─objects→ index → service → http (pages, JSON API, event streams)
//!                                 ←─dry run, patch───────┘
//! ```
//!
//! The modules are layers. Each imports only those before it in the code map of `docs/architecture.md`.

pub mod cli;
pub mod clock;
pub mod cluster;
pub mod counters;
pub(crate) mod http;
pub mod identity;
pub mod index;
pub mod manifest;
pub(crate) mod prometheus;
pub mod report_formats;
pub mod repository;
pub mod service;
pub mod telemetry;
