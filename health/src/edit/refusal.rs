use serde_json::{Value, json};

use super::Risk;
use crate::Change;

/// The reason why an edit cannot be made.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Refusal {
    /// `field` is a setting's name and a path within it, such as `readinessProbe.httpGet.port`.
    #[error("{message}")]
    Invalid { container: Option<String>, field: Option<String>, message: String },
    #[error("The {} was changed by someone else since it was read.", .change.subject())]
    Conflict { change: Box<Change>, stored: Value },
    /// The caller has not accepted these risks.
    #[error("{}", describe(.0))]
    Unacknowledged(Vec<Risk>),
}

fn describe(risks: &[Risk]) -> String {
    let reasons: Vec<&str> = risks.iter().map(|risk| risk.reason.as_str()).collect();
    let names = json!(Vec::from_iter(risks.iter().map(|risk| risk.acknowledgement)));
    format!("{} To apply it all the same, add \"acknowledge\": {names} to the body.", reasons.join(" "))
}

impl Change {
    pub(super) fn invalid(&self, path: &str, message: impl Into<String>) -> Refusal {
        let field = if path.is_empty() { self.field.key().to_owned() } else { format!("{}.{path}", self.field.key()) };
        Refusal::Invalid { container: self.container.clone(), field: Some(field), message: message.into() }
    }
}
