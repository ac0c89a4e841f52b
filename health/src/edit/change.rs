use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Field, Setting, Workload, redact};

/// One setting, as the caller read it and as they want it. `null` is an absent setting.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
pub struct Change {
    /// Left out for `terminationGracePeriodSeconds` and `progressDeadlineSeconds`.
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

/// Why an edit cannot be made.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Refusal {
    /// `field` is a setting's name and a path within it, such as `readinessProbe.httpGet.port`.
    #[error("{message}")]
    Invalid { field: Option<String>, message: String },
    #[error("The {} was changed by someone else since it was read.", .change.subject())]
    Conflict { change: Box<Change>, stored: Value },
    /// Holds the reason, and the way round it.
    #[error("{0} To apply it all the same, add \"acknowledge\": [\"blocks-deploy\"] to the body.")]
    BlocksDeploy(String),
}

impl Change {
    /// From what `workload` stores now.
    pub fn of(workload: &Workload, container: Option<&str>, field: Field, to: Value) -> Change {
        let from = Setting::value_of(workload.setting(container, field));
        Change { container: container.map(str::to_owned), field, from, to }
    }

    /// Such as `readiness probe of app`.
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
        Change { from: redact::setting(&self.from), to: redact::setting(&self.to), ..self.clone() }
    }

    pub(super) fn invalid(&self, path: &str, message: impl Into<String>) -> Refusal {
        let field = if path.is_empty() { self.field.key().to_owned() } else { format!("{}.{path}", self.field.key()) };
        Refusal::Invalid { field: Some(field), message: message.into() }
    }
}
