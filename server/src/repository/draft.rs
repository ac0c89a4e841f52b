//! Holds a proved change to the repository, until it is shown or saved.

use health::{Change, Setting, redact};
use serde_json::Value;

use super::file::{TextFile, shown};
use super::goal::{Goal, Wanted};
use super::proof::Proof;
use super::renderer::RenderError;
use super::rendering::{Rendered, Rendering};
use super::{Source, tree};

/// A longer line holds much more than one setting.
const MAX_SHOWN_LINE: usize = 400;

#[derive(Debug, thiserror::Error)]
pub(crate) enum WriteError {
    /// The source has no place for a setting. The text says why, on one or more lines.
    #[error("{0}")]
    NoPlace(String),
    #[error(transparent)]
    Failed(#[from] anyhow::Error),
}

impl WriteError {
    pub(super) fn invalid(message: String) -> WriteError {
        WriteError::Failed(anyhow::Error::msg(message))
    }
}

impl From<RenderError> for WriteError {
    fn from(error: RenderError) -> Self {
        WriteError::Failed(error.into())
    }
}

/// It has no files if the source already gives the settings.
#[derive(Default)]
pub(crate) struct Draft {
    pub(crate) files: Vec<TextFile>,
    /// The settings that change, from what the source gave before. They can hold credentials.
    pub(crate) changes: Vec<Change>,
}

impl Draft {
    pub(super) fn of_source(
        source: &Source,
        rendering: &Rendering,
        rendered: &Rendered,
        wanted: &Wanted,
    ) -> Result<Draft, WriteError> {
        let goals = Goal::all(&rendering.objects[rendered.object], &rendered.workload, wanted)?;
        if goals.is_empty() {
            return Ok(Draft::default());
        }
        Draft::new(source.write(Proof::new(rendering, rendered, goals.clone()))?, goals)
    }

    /// Refuses a change that would put a credential into a file that does not have it yet.
    pub(super) fn new(mut files: Vec<TextFile>, goals: Vec<Goal>) -> Result<Draft, WriteError> {
        files.retain(|file| file.text != file.saved_text());
        for Goal { change, .. } in &goals {
            for secret in secrets(&change.to) {
                let escaped = Value::from(secret.as_str()).to_string();
                let has = |text: &str| {
                    [&secret, escaped.trim_matches('"'), &secret.replace('\'', "''")]
                        .iter()
                        .any(|form| text.contains(form))
                };
                if let Some(file) = files.iter().find(|file| has(&file.text) && !has(file.saved_text())) {
                    return Err(WriteError::NoPlace(format!(
                        "{}: The {} holds a credential that this file does not have, so it is not written.",
                        shown(&file.path),
                        change.subject()
                    )));
                }
            }
        }
        Ok(Draft { files, changes: goals.into_iter().map(|goal| goal.change).collect() })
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
