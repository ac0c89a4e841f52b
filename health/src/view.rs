//! Defines the data that pages and the JSON API are given. Neither of them ever sees a pod or a workload directly.

pub mod activity;
mod detail;
pub mod fleet;
mod investigation;
mod lives;
pub mod markdown;
pub mod receipt;
pub mod report;
pub mod review;
pub mod revision;
mod services;
mod status;
mod stops;
mod summary;

pub use self::detail::{Access, ContainerDetail, Detail, PodContainer, PodDetail, Source};
pub use self::investigation::{Investigation, LogExcerpt};
pub use self::lives::PodLives;
pub use self::services::ServiceDetail;
pub(crate) use self::status::in_any;
pub use self::status::{ClusterStatus, Counters, Gap, Loading, Outage, Saved, SavedFrom};
pub use self::stops::{ContainerStops, Stop};
pub(crate) use self::summary::BrokenRule;
pub use self::summary::{ProbeSummary, Summary};
