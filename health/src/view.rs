//! Defines the data that pages and the JSON API are given. Neither of them ever sees a pod or a workload directly.

mod detail;
pub mod fleet;
pub mod receipt;
pub mod report;
pub mod review;
pub mod revision;
mod status;
mod summary;

pub use self::detail::{Access, ContainerDetail, Detail, PodContainer, PodDetail, Source};
pub(crate) use self::status::in_any;
pub use self::status::{ClusterStatus, Counters, Gap, Loading, Outage, Saved, SavedFrom};
pub(crate) use self::summary::BrokenRule;
pub use self::summary::{ProbeSummary, Summary};
