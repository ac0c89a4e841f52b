//! The health of a workload, in one word.

use serde::Serialize;

/// The overall health of a workload. The values are in order, worst first.
#[derive(Clone, Copy, Debug, Eq, Hash, Ord, PartialEq, PartialOrd, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Health {
    Failing,
    AtRisk,
    Starting,
    Unknown,
    Healthy,
    Idle,
}

impl Health {
    pub const ALL: [Health; 6] =
        [Health::Failing, Health::AtRisk, Health::Starting, Health::Unknown, Health::Healthy, Health::Idle];

    pub const fn is_problem(self) -> bool {
        matches!(self, Health::Failing | Health::AtRisk)
    }

    pub const fn slug(self) -> &'static str {
        match self {
            Health::Failing => "failing",
            Health::AtRisk => "at-risk",
            Health::Starting => "starting",
            Health::Unknown => "unknown",
            Health::Healthy => "healthy",
            Health::Idle => "idle",
        }
    }
}
