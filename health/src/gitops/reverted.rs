//! Notices that an applied edit is gone again.

use serde::Serialize;

use crate::edit::Change;
use crate::{Field, Setting, Time, Workload};

/// One change that was written, as the cluster stored it.
#[derive(Clone, Debug, PartialEq)]
pub struct Applied {
    pub change: Change,
    pub at: Time,
    pub uid: String,
    /// That of the object once it held the change.
    pub generation: i64,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
pub struct Reverted {
    pub container: Option<String>,
    pub field: Field,
    pub applied_at: Time,
    /// The value from before the edit is back. Otherwise a third one is there.
    pub entirely: bool,
    pub summary: String,
}

impl Applied {
    pub fn reverted(&self, workload: &Workload) -> Option<Reverted> {
        let Change { container, field, from, to } = &self.change;
        let stored = Setting::value_of(workload.setting(container.as_deref(), *field));
        // The watch may not have brought the edit back yet.
        let is_later = workload.uid != self.uid || workload.generation > self.generation;
        (is_later && stored != *to).then(|| {
            let entirely = stored == *from;
            let fate = if entirely { "reverted" } else { "overwritten with another value" };
            let summary = format!("The edit to the {} has been {fate}.", self.change.subject());
            Reverted { container: container.clone(), field: *field, applied_at: self.at, entirely, summary }
        })
    }
}
