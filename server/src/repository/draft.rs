//! Holds a proved change to the repository, until it is shown or saved.

use health::model::tree;
use health::view::report::Unread;
use health::{Change, Setting, redact};
use serde_json::Value;

use super::file::{TextFile, shown};
use super::goal::Goal;
use super::renderer::RenderError;

/// A longer line holds much more than one setting.
const MAX_SHOWN_LINE: usize = 400;

#[derive(Clone, Debug, thiserror::Error)]
pub(crate) enum WriteError {
    /// The source has no place for a setting, or has changed since the edit. The text says why, on one or more lines.
    #[error("{0}")]
    NoPlace(String),
    #[error("{0}")]
    Failed(String),
}

impl From<anyhow::Error> for WriteError {
    fn from(error: anyhow::Error) -> Self {
        WriteError::Failed(format!("{error:#}"))
    }
}

impl From<RenderError> for WriteError {
    fn from(error: RenderError) -> Self {
        WriteError::Failed(error.to_string())
    }
}

impl From<&Unread> for WriteError {
    fn from(unread: &Unread) -> Self {
        WriteError::Failed(unread.describe())
    }
}

/// It has no files if the source already gives the settings.
pub(crate) struct Draft {
    pub(crate) files: Vec<TextFile>,
    /// The settings that change, from what the source gave before. They can hold credentials.
    pub(crate) changes: Vec<Change>,
    /// The values that were left as they are, because the source has a variable there.
    pub(crate) variables: Vec<String>,
    /// The other sources that are rendered from the changed files, and change too.
    pub(crate) also_changes: Vec<String>,
}

/// Refuses a change that would put a credential into a file that does not have it yet.
pub(super) fn check_credentials(files: &[TextFile], goals: &[Goal]) -> Result<(), WriteError> {
    for Goal { change, .. } in goals {
        for secret in secrets(&change.to) {
            let escaped = Value::from(secret.as_str()).to_string();
            let forms = [&secret, escaped.trim_matches('"'), &secret.replace('\'', "''")];
            let has = |text: &str| forms.iter().any(|form| text.contains(form));
            if let Some(file) = files.iter().find(|file| has(&file.text) && !has(file.saved_text())) {
                return Err(WriteError::NoPlace(format!(
                    "{}: The {} holds a credential that this file does not have, so it is not written.",
                    shown(&file.path),
                    change.subject()
                )));
            }
        }
    }
    Ok(())
}

impl Draft {
    pub(super) fn new(mut files: Vec<TextFile>, goals: &[Goal]) -> Result<Draft, WriteError> {
        files.retain(|file| file.text != file.saved_text());
        check_credentials(&files, goals)?;
        Ok(Draft {
            files,
            changes: goals.iter().map(|goal| goal.change.clone()).filter(|change| change.from != change.to).collect(),
            variables: goals.iter().flat_map(|goal| goal.variables.clone()).collect(),
            also_changes: Vec::new(),
        })
    }

    /// Returns the diff, with credentials hidden.
    pub(crate) fn diff(&self) -> String {
        let all = Vec::from_iter(self.changes.iter().flat_map(|change| [&change.from, &change.to]).flat_map(secrets));
        let hidden = |line: &str| match line.chars().next() {
            Some(sign) if line.len() > MAX_SHOWN_LINE || line.contains("env:") || line.contains("\"env\"") => {
                format!("{sign}(This line is not shown, because it can hold env values.)\n")
            }
            _ => {
                redact::text(&all.iter().fold(line.to_owned(), |line, secret| line.replace(secret, redact::MASK)))
                    + "\n"
            }
        };
        self.files.iter().map(|file| file.diff().lines().map(hidden).collect::<String>()).collect()
    }
}

/// Returns the credentials in a setting. Where they cannot be told from the rest of a text, it returns that text.
fn secrets(value: &Value) -> Vec<String> {
    let known = Setting::from_value(value).map(|setting| setting.secrets().to_vec()).unwrap_or_default();
    let hidden = tree::differences(value, &redact::setting(value))
        .into_iter()
        .flat_map(|path| tree::strings(tree::at(value, &path)));
    let others = Vec::from_iter(hidden.filter(|text| !known.iter().any(|secret| text.contains(secret))));
    known.into_iter().chain(others).filter(|secret| !secret.is_empty()).collect()
}
