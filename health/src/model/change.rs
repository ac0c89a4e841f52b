//! Describes a change to one setting. Rules, causes and forms all use this type.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::text::credentials;
use crate::{Container, Field, Setting, Template, Workload};

/// A change to one setting, from the value that the caller read to the value that they want. `null` means not set.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
pub struct Change {
    /// The name of the container. It is left out for `terminationGracePeriodSeconds` and `progressDeadlineSeconds`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub container: Option<String>,
    pub field: Field,
    pub from: Value,
    pub to: Value,
}

/// The body of an edit. All of its changes are applied together, or none is.
#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Changes {
    pub changes: Vec<Change>,
}

impl Change {
    /// Creates a change from the value that `workload` stores now.
    pub fn of(workload: &Workload, container: Option<&str>, field: Field, to: Value) -> Change {
        let from = Setting::value_of(workload.setting(container, field));
        Change { container: container.map(str::to_owned), field, from, to }
    }

    /// Returns the name of the setting for messages, such as `readiness probe of app`.
    pub fn subject(&self) -> String {
        match &self.container {
            Some(container) => format!("{} of {container}", self.field.label()),
            None => self.field.label().to_owned(),
        }
    }

    pub fn is_same_setting(&self, other: &Change) -> bool {
        self.field == other.field && self.container == other.container
    }

    pub fn reversed(&self) -> Change {
        Change { from: self.to.clone(), to: self.from.clone(), ..self.clone() }
    }

    pub fn redacted(&self) -> Change {
        Change { from: credentials::setting(&self.from), to: credentials::setting(&self.to), ..self.clone() }
    }
}

impl Template {
    /// Returns a copy with each `to` applied, valid or not. A change to something that is not in the template is
    /// skipped.
    pub fn with_changes(&self, changes: &[Change]) -> Template {
        let mut draft = self.clone();
        for change in changes {
            if let Some(slot) = draft.slot(change) {
                *slot = Setting::from_value(&change.to);
            }
        }
        draft.containers.iter_mut().for_each(Container::rewrite_liveness);
        draft.containers.iter_mut().for_each(Container::drop_unused_variables);
        draft
    }

    fn slot(&mut self, change: &Change) -> Option<&mut Option<Setting>> {
        if change.field == Field::Grace {
            return Some(&mut self.grace);
        }
        let container =
            self.containers.iter_mut().find(|container| Some(&container.name) == change.container.as_ref())?;
        container.slot(change.field)
    }
}
