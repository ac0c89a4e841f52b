//! The present state of a workload: of each probe, of each pod, of its rollout, and its health. Nothing here says why.

mod health;
mod pods;
pub mod probes;
pub mod rollout;

pub(crate) use self::health::health;
pub(crate) use self::pods::assess_pod;
pub use self::pods::{Condition, PodAssessment};
