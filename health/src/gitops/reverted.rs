//! Detects that an applied edit has been reverted or overwritten.

use serde::{Deserialize, Serialize};

use crate::{Change, Field, Setting, Time, Workload};

/// One change that was written, as the cluster stored it.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
pub struct Applied {
    pub change: Change,
    pub at: Time,
    pub uid: String,
    /// The generation of the object after the change.
    pub generation: i64,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
pub struct Reverted {
    pub container: Option<String>,
    pub field: Field,
    pub applied_at: Time,
    /// Whether the value from before the edit is back. If false, the setting now has a third value.
    pub entirely: bool,
    pub summary: String,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
pub struct EditedSetting {
    pub(crate) container: Option<String>,
    pub(crate) field: Field,
    pub(crate) applied_at: Time,
}

impl Applied {
    pub fn setting(&self) -> EditedSetting {
        EditedSetting { container: self.change.container.clone(), field: self.change.field, applied_at: self.at }
    }

    /// Returns the net change of each setting over `edits`, which must be oldest first. An edit and its undo cancel
    /// out.
    pub fn net<'a>(edits: impl IntoIterator<Item = &'a Applied>) -> Vec<Applied> {
        let mut net: Vec<Applied> = Vec::new();
        for edit in edits {
            let mut next = edit.clone();
            if let Some(place) = net.iter().position(|known| known.change.is_same_setting(&edit.change)) {
                let known = net.remove(place);
                if known.uid == edit.uid && known.change.to == edit.change.from {
                    next.change.from = known.change.from;
                }
            }
            net.push(next);
        }
        net.retain(|edit| edit.change.from != edit.change.to);
        net
    }

    pub fn reverted(&self, workload: &Workload) -> Option<Reverted> {
        self.reverted_as_seen(workload, false)
    }

    /// Checks whether the change was reverted. A redacted change is compared with the redacted setting.
    pub(crate) fn reverted_as_seen(&self, workload: &Workload, is_redacted: bool) -> Option<Reverted> {
        let Change { container, field, from, to } = &self.change;
        let stored = workload.setting(container.as_deref(), *field);
        let stored = Setting::value_of(
            stored.map(|setting| if is_redacted { setting.redacted() } else { setting.clone() }).as_ref(),
        );
        // The watch may not have delivered the edited object yet.
        let is_later = workload.uid != self.uid || workload.generation > self.generation;
        (is_later && stored != *to).then(|| {
            let entirely = stored == *from;
            let fate = if entirely { "reverted" } else { "overwritten with another value" };
            let summary = format!("The edit to the {} has been {fate}.", self.change.subject());
            Reverted { container: container.clone(), field: *field, applied_at: self.at, entirely, summary }
        })
    }
}
