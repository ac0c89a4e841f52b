//! One of the `parameters` of an Argo CD Application. Helm gets it with `--set`, so it overrides all values.

use health::model::tree::{self, KeyPath};
use serde_json::Value;

#[derive(Clone, Debug)]
pub(crate) struct Parameter {
    name: String,
    text: String,
    is_always_text: bool,
    /// The path of its value in the Application.
    pub(super) place: KeyPath,
}

impl Parameter {
    /// `place` is the path of `entry` in the Application.
    pub(in crate::repository) fn read(entry: &Value, place: &[String]) -> Option<Parameter> {
        Some(Parameter {
            name: entry["name"].as_str()?.to_owned(),
            text: tree::as_text(&entry["value"]),
            is_always_text: entry["forceString"] == true,
            place: tree::child(place, "value"),
        })
    }

    /// A comma would begin another parameter, except in a list.
    pub(super) fn flag(&self) -> String {
        let flag = if self.is_always_text { "--set-string" } else { "--set" };
        let is_list = self.text.starts_with('{');
        let text = if is_list { self.text.clone() } else { self.text.replace("\\,", ",").replace(',', "\\,") };
        format!("{flag}={}={text}", self.name)
    }

    pub(super) fn slot(&self) -> KeyPath {
        self.name.replace(']', "").split(['.', '[']).map(str::to_owned).collect()
    }

    pub(super) fn text(&self) -> &str {
        &self.text
    }

    /// Returns the value that the templates get.
    pub(super) fn value(&self) -> Value {
        let typed = serde_json::from_str(&self.text).ok().filter(|value| !self.is_always_text && is_typed(value));
        typed.unwrap_or_else(|| self.text.clone().into())
    }

    pub(super) fn set(&mut self, value: &Value) {
        self.text = tree::as_text(value);
    }
}

/// Helm takes any other text as it is.
fn is_typed(value: &Value) -> bool {
    value.is_i64() || value.is_boolean() || value.is_null()
}
