//! The risks for which an edit is refused, unless the caller accepts them.

use serde::{Deserialize, Serialize};

/// A risk that makes probescope refuse an edit, unless the caller accepts it.
#[derive(Clone, Copy, Debug, Deserialize, Eq, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Acknowledgement {
    /// The rollout may leave no pod serving.
    Outage,
    /// The workload's owner may undo the edit.
    Controlled,
    /// The next deploy would fail.
    BlocksDeploy,
}

/// A risk that one edit has.
#[derive(Clone, Debug, Eq, PartialEq)]
pub struct Risk {
    pub acknowledgement: Acknowledgement,
    /// What would happen, in whole sentences.
    pub reason: String,
}

impl Acknowledgement {
    pub const ALL: [Acknowledgement; 3] =
        [Acknowledgement::Outage, Acknowledgement::Controlled, Acknowledgement::BlocksDeploy];

    /// Returns the name of the box on the review page.
    pub const fn input(self) -> &'static str {
        match self {
            Acknowledgement::Outage => "outage",
            Acknowledgement::Controlled => "controller",
            Acknowledgement::BlocksDeploy => "blocks-deploy",
        }
    }
}
