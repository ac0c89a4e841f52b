//! Implements every operation on a cluster. This is the only layer that enforces read-only mode and RBAC.
//!
//! A [`Backend`] is one cluster, and lives as long as the process. An [`Authorized`] is what one request may do with
//! it. Each operation is a module of functions that take an `Authorized`, or a [`Permit`] if they write.

mod audit;
mod authorized;
mod backend;
mod clusters;
pub mod edit;
mod edit_tasks;
mod error;
pub mod explain;
pub mod export;
mod gitops;
mod journal;
mod kustomize;
pub mod logs;
pub mod metrics;
pub mod operator;
mod read_back;
mod rejection;
mod release;
pub mod report;
pub mod reviewed;
pub mod revisions;
mod rights;
pub mod snapshot;
mod source;
mod survey;
mod text;
pub mod trend;
pub mod trial;
mod users;

pub use self::authorized::{Authorized, Permit};
pub use self::backend::{Backend, BackendOptions, Backends, Changes, Version};
pub use self::clusters::Clusters;
pub use self::edit::{Intent, Outcome};
pub use self::edit_tasks::EDIT_TASKS;
pub use self::error::ServiceError;
pub use self::explain::Explanation;
pub use self::logs::{LOG_LINES, Log};
pub use self::reviewed::{Reviewed, Submitted};
pub use self::survey::Focus;
pub use self::trend::{Cached, TREND_DEADLINE};
pub use self::users::GroupPolicy;
