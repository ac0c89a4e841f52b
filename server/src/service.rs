//! Implements every operation on a cluster. This is the only layer that enforces read-only mode and RBAC.
//!
//! A [`Backend`] is one cluster, and lives as long as the process. An [`Authorized`] is what one request may do with
//! it. Each operation is a module of functions that take an `Authorized`, or a [`Permit`] if they write.

pub(crate) mod activity;
mod audit;
mod authorized;
mod backend;
pub(crate) mod baseline;
mod cache;
mod clusters;
pub(crate) mod conflicts;
mod details;
pub(crate) mod drill;
pub(crate) mod edit;
mod edit_tasks;
mod error;
pub(crate) mod explain;
pub(crate) mod export;
mod gitops;
pub(crate) mod grounds;
pub(crate) mod investigation;
mod journal;
mod kustomize;
pub(crate) mod logs;
pub(crate) mod metrics;
pub(crate) mod namespaces;
pub(crate) mod operator;
mod pod_client;
mod read_back;
pub(crate) mod recommendation;
mod rejection;
mod release;
pub mod report;
pub(crate) mod reviewed;
pub mod revisions;
mod rights;
mod role_bindings;
pub mod snapshot;
mod source;
mod survey;
mod text;
mod tokens;
pub(crate) mod trend;
pub(crate) mod trial;
mod users;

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
pub(crate) use self::reviewed::{Reviewed, Submitted};
pub(crate) use self::survey::Focus;
pub(crate) use self::trend::TREND_DEADLINE;
pub(crate) use self::users::GroupPolicy;
