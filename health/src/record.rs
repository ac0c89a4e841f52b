//! What has happened to a workload and its pods: lives, exits, kills, stops, rollouts and checks.
//!
//! Each has one derivation, which is here. Nothing here names a cause.

pub mod checks;
mod container;
pub mod counters;
pub mod deleted;
pub mod directory;
mod evidence;
mod kills;
pub mod lives;
pub mod logs;
pub mod memory;
pub mod readings;
pub mod rollouts;
mod spell;
mod starts;
pub mod stops;
pub mod throttling;
pub mod timeline;

pub(crate) use self::container::{ObservedContainer, STATUS_LAG};
pub use self::evidence::{Evidence, ObservedPod};
pub(crate) use self::kills::{Kill, latest_kill};
pub(crate) use self::spell::Spell;
