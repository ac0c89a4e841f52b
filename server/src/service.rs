//! Implements every operation on a cluster. This is the only layer that enforces read-only mode and RBAC.
//!
//! A [`Backend`] is one cluster, and lives as long as the process. An [`Authorized`] is what one request may do with
//! it. Each operation is a module of functions that take an `Authorized`, or a [`Permit`] if they write.

mod access;
pub(crate) mod activity;
mod audit;
mod authorized;
mod backend;
pub(crate) mod baseline;
mod cache;
pub(crate) mod clues;
mod clusters;
pub(crate) mod conflicts;
mod details;
pub(crate) mod drill;
pub(crate) mod edit;
mod edit_tasks;
mod error;
pub(crate) mod explain;
mod gitops;
pub(crate) mod grounds;
mod hand_back;
pub mod investigation;
mod journal;
mod kustomize;
pub(crate) mod logs;
pub(crate) mod metrics;
pub(crate) mod namespaces;
pub(crate) mod operator;
pub(crate) mod patches;
mod pod_client;
pub(crate) mod prometheus_history;
mod read_back;
mod reader;
pub(crate) mod recommendation;
mod rejection;
pub mod report;
mod review_text;
pub(crate) mod reviewed;
pub mod revisions;
mod rights;
mod role_bindings;
pub mod snapshot;
mod source;
mod tokens;
pub(crate) mod try_probe;
mod users;

pub(crate) use self::access::Focus;
pub use self::authorized::{Authorized, Permit};
pub(crate) use self::backend::TokenReviewer;
pub use self::backend::{Backend, BackendOptions, Backends, Changes, Version};
pub(crate) use self::cache::Cached;
pub(crate) use self::clusters::Clusters;
pub(crate) use self::edit::{Intent, Outcome};
pub(crate) use self::edit_tasks::EDIT_TASKS;
pub(crate) use self::error::ServiceError;
pub(crate) use self::explain::Explanation;
pub(crate) use self::logs::{LOG_LINES, Log};
pub(crate) use self::prometheus_history::TREND_DEADLINE;
pub(crate) use self::reviewed::{Reviewed, Submitted};
pub(crate) use self::users::GroupPolicy;
