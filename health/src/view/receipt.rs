//! A receipt records one applied edit. The workload's page shows it after Apply.

use serde::{Deserialize, Serialize};

use crate::gitops::{Applied, Reverted};
use crate::patch::WriteTarget;
use crate::{Change, Key, Workload};

#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
pub struct Receipt {
    /// The id of the receipt in a URL. Two presses of one Apply button get the same id.
    pub id: String,
    pub key: Key,
    /// The applied changes. They hold credentials as stored, unless `is_redacted` is true.
    pub edits: Vec<Applied>,
    pub warnings: Vec<String>,
    /// What Helm, Argo CD or Flux will do with the edit, as its review said.
    pub management: Option<String>,
    pub write_target: WriteTarget,
    pub unfinished: Option<Unfinished>,
    /// Whether the change was already in place, so that the request wrote nothing.
    pub repeated: bool,
    /// Whether credentials are hidden. If so, the edit cannot be undone from this receipt.
    pub is_redacted: bool,
}

/// The edit is in place, but probescope could not release its ownership of the fields. The next deploy may fail until
/// they are released.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Unfinished {
    pub message: String,
    /// A command for a POSIX shell that completes the edit. It changes no setting.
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

    /// Returns the changes of this receipt that `workload` no longer has.
    pub fn reverted(&self, workload: &Workload) -> Vec<Reverted> {
        self.edits.iter().filter_map(|edit| edit.reverted_as_seen(workload, self.is_redacted)).collect()
    }
}
