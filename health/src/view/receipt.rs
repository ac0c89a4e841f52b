//! The record of one applied edit, which the workload's page shows after Apply.

use serde::{Deserialize, Serialize};

use crate::gitops::{Applied, Reverted};
use crate::{Change, Key, Workload};

#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
pub struct Receipt {
    /// Names it in a URL. Two presses of one Apply button have the same id.
    pub id: String,
    pub key: Key,
    /// They hold credentials as stored, unless `is_redacted`.
    pub edits: Vec<Applied>,
    pub warnings: Vec<String>,
    pub unfinished: Option<Unfinished>,
    /// The change was in place already, so the request wrote nothing.
    pub repeated: bool,
    /// Its credentials are hidden, so it cannot be undone from here.
    pub is_redacted: bool,
}

/// The edit is in place, but its fields could not be released. The next deploy may fail until they are.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Unfinished {
    pub message: String,
    /// Completes the edit, in a POSIX shell. It changes no setting.
    pub command: String,
}

impl Receipt {
    pub fn changes(&self) -> Vec<Change> {
        self.edits.iter().map(|edit| edit.change.clone()).collect()
    }

    pub fn redacted(&self) -> Receipt {
        let hide = |edit: &Applied| Applied { change: edit.change.redacted(), ..edit.clone() };
        let edits: Vec<Applied> = self.edits.iter().map(hide).collect();
        Receipt { is_redacted: self.is_redacted || edits != self.edits, edits, ..self.clone() }
    }

    /// Those of its changes that `workload` no longer has.
    pub fn reverted(&self, workload: &Workload) -> Vec<Reverted> {
        self.edits.iter().filter_map(|edit| edit.reverted_as_seen(workload, self.is_redacted)).collect()
    }
}
