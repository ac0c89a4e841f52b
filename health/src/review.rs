//! What an edit would do, or did.

use serde::Serialize;
use serde_json::Value;

use crate::edit::{Change, Changes, Effect};
use crate::workload::Manager;

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
pub struct Review {
    /// False for a dry run, and for an edit that changes nothing.
    pub applied: bool,
    /// RFC 6902. Empty if nothing changes.
    pub patch: Vec<Value>,
    #[serde(flatten)]
    pub text: ReviewText,
    pub warnings: Vec<String>,
    pub effect: Effect,
    /// The body of the edit that reverses this one.
    pub undo: Changes,
    pub managed_by: Option<Manager>,
    /// `text` with its credentials hidden.
    #[serde(skip)]
    pub masked: ReviewText,
    /// Names the pod template that was reviewed, so that Apply can tell if it has changed since.
    #[serde(skip)]
    pub template: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct ReviewText {
    /// A unified diff of each setting as YAML, with the defaults that the cluster fills in.
    pub diff: String,
    /// The same patch, for a POSIX shell.
    pub command: String,
}

impl Review {
    /// The changes as the cluster stores them.
    pub fn changes(&self) -> Vec<Change> {
        self.undo.changes.iter().map(Change::reversed).collect()
    }
}
