use serde_json::Value;

use crate::Change;

/// The reason why an edit cannot be made.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Refusal {
    /// `field` is a setting's name and a path within it, such as `readinessProbe.httpGet.port`.
    #[error("{message}")]
    Invalid { field: Option<String>, message: String },
    #[error("The {} was changed by someone else since it was read.", .change.subject())]
    Conflict { change: Box<Change>, stored: Value },
    /// The edit would block the next deploy. The text gives the reason and how to avoid it.
    #[error("{0} To apply it all the same, add \"acknowledge\": [\"blocks-deploy\"] to the body.")]
    BlocksDeploy(String),
}

impl Change {
    pub(super) fn invalid(&self, path: &str, message: impl Into<String>) -> Refusal {
        let field = if path.is_empty() { self.field.key().to_owned() } else { format!("{}.{path}", self.field.key()) };
        Refusal::Invalid { field: Some(field), message: message.into() }
    }
}
