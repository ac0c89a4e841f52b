//! Reads `metadata.managedFields`. A field set is a tree whose keys are `f:NAME`, or `k:KEYS` for an item of a list.

use serde_json::{Value, json};

use super::FIELD_MANAGER;
use crate::Time;
use crate::model::handler::HANDLER_KEYS;
use crate::model::tree;

/// The fields that one manager owns.
#[derive(Clone, Copy)]
pub(super) struct Entry<'a>(pub &'a Value);

/// The path through a field set to one field.
pub(super) struct FieldPath {
    pub(crate) keys: Vec<String>,
    /// Whether the field is inside a list that is owned as a whole. If so, `keys` ends at that list.
    pub(crate) is_atomic: bool,
}

/// Returns the entries for the object itself, without those for its status or scale.
pub(super) fn entries(object: &Value) -> impl Iterator<Item = Entry<'_>> {
    all_entries(object).iter().map(Entry).filter(|entry| !entry.is_subresource())
}

pub(super) fn all_entries(object: &Value) -> &[Value] {
    object["metadata"]["managedFields"].as_array().map_or(&[], Vec::as_slice)
}

impl<'a> Entry<'a> {
    pub(crate) fn manager(self) -> &'a str {
        self.0["manager"].as_str().unwrap_or_default()
    }

    pub(crate) fn is_apply(self) -> bool {
        self.0["operation"] == "Apply"
    }

    pub(crate) fn is_own(self) -> bool {
        self.manager() == FIELD_MANAGER && !self.is_apply()
    }

    pub(crate) fn is_subresource(self) -> bool {
        self.0["subresource"].as_str().is_some_and(|name| !name.is_empty())
    }

    pub(crate) fn time(self) -> Option<Time> {
        serde_json::from_value(self.0["time"].clone()).ok()
    }

    pub(crate) fn fields(self) -> &'a Value {
        &self.0["fieldsV1"]
    }

    /// Returns the path to `pointer`, or `None` if it goes through a list item in which this manager owns nothing.
    pub(crate) fn path_to(self, object: &Value, pointer: &str) -> Option<FieldPath> {
        let mut keys = Vec::new();
        let mut node = object;
        let mut fields = self.fields();
        for step in tree::path_of(pointer) {
            let key = if let Value::Array(items) = node {
                node = items.get(step.parse::<usize>().ok()?)?;
                let members = fields.as_object()?;
                if members.is_empty() {
                    return Some(FieldPath { keys, is_atomic: true });
                }
                members.keys().find(|key| names_item(key, node))?.clone()
            } else {
                node = &node[&step];
                format!("f:{step}")
            };
            fields = &fields[&key];
            keys.push(key);
        }
        Some(FieldPath { keys, is_atomic: false })
    }

    /// Returns the manager's fields at the end of `path`.
    pub(crate) fn at(self, path: &FieldPath) -> Option<&'a Value> {
        path.keys.iter().try_fold(self.fields(), |fields, key| fields.get(key))
    }

    /// Returns the manager's fields at `pointer`, unless they are inside a list that is owned as a whole.
    pub(crate) fn owned(self, object: &Value, pointer: &str) -> Option<&'a Value> {
        self.at(&self.path_to(object, pointer).filter(|path| !path.is_atomic)?)
    }

    /// Returns whether the manager sets the field at `pointer`, or `None` if its fields do not show that.
    pub(crate) fn sets(self, object: &Value, pointer: &str) -> Option<bool> {
        self.path_to(object, pointer).filter(|path| !path.is_atomic).map(|path| self.at(&path).is_some())
    }

    /// Returns the handlers that the manager owns in the probe or hook at `pointer`.
    pub(crate) fn handlers(self, object: &Value, pointer: &str) -> Vec<&'static str> {
        let fields = self.owned(object, pointer).unwrap_or(&Value::Null);
        HANDLER_KEYS.into_iter().filter(|handler| fields.get(format!("f:{handler}")).is_some()).collect()
    }
}

/// Returns the field set of a probe, a hook or a part of one. All lists in them are atomic.
pub(super) fn fields_of(value: &Value) -> Value {
    match value {
        Value::Object(entries) => {
            Value::Object(entries.iter().map(|(key, entry)| (format!("f:{key}"), fields_of(entry))).collect())
        }
        _ => json!({}),
    }
}

pub(super) fn escape_step(key: &str) -> String {
    jsonptr::Token::new(key).encoded().to_owned()
}

fn names_item(key: &str, item: &Value) -> bool {
    let keys = key.strip_prefix("k:").and_then(|keys| serde_json::from_str::<Value>(keys).ok());
    keys.as_ref().and_then(Value::as_object).is_some_and(|keys| keys.iter().all(|(name, value)| item[name] == *value))
}
