//! Builds the patch of `managedFields` that follows an edit. The patch drops probescope's entry and gives deployers
//! their fields back, but changes no setting.
//!
//! It cannot be part of the edit, because the API server gives every changed field to the writer.

use serde_json::{Value, json};

use super::managed_fields::{Entry, all_entries, escape_step};

const LIST: &str = "/metadata/managedFields";

#[derive(Clone, Debug, Default)]
pub struct HandBack {
    uid: Value,
    /// This is false for an object that has no `managedFields`, because the API server then records no owners.
    pub(crate) is_needed: bool,
    pub(crate) grants: Vec<Grant>,
}

/// The fields that one manager will be given.
#[derive(Clone, Debug)]
pub(crate) struct Grant {
    /// The manager's entry, with only the granted fields in it.
    pub(crate) entry: Value,
    /// The manager's other fields, which the edit does not touch.
    pub(crate) untouched: Value,
}

impl HandBack {
    pub(crate) fn new(object: &Value) -> HandBack {
        HandBack {
            uid: object["metadata"]["uid"].clone(),
            is_needed: !all_entries(object).is_empty(),
            grants: Vec::new(),
        }
    }

    /// Gives back to `owner` the fields that it owns at `pointer` before the edit.
    pub(super) fn give_back(&mut self, owner: Entry<'_>, object: &Value, pointer: &str) {
        if owner.path_to(object, pointer).is_some_and(|path| owner.at(&path).is_some()) {
            self.hand_over(owner, object, pointer, &json!({}));
        }
    }

    /// Gives `owner` what it owns now at `pointer`, and `fields` too.
    pub(super) fn hand_over(&mut self, owner: Entry<'_>, object: &Value, pointer: &str, fields: &Value) {
        let Some(path) = owner.path_to(object, pointer) else { return };
        let mut granted = owner.at(&path).cloned().unwrap_or_else(|| json!({}));
        unite(&mut granted, fields);
        let granted = path.keys.iter().rfold(granted, |inner, key| json!({key: inner}));
        if !self.grants.iter().any(|grant| grant.is_for(owner)) {
            let mut entry = owner.0.clone();
            let untouched = std::mem::replace(&mut entry["fieldsV1"], json!({}));
            self.grants.push(Grant { entry, untouched });
        }
        for grant in self.grants.iter_mut().filter(|grant| grant.is_for(owner)) {
            unite(&mut grant.entry["fieldsV1"], &granted);
            prune(&mut grant.untouched, &path.keys);
        }
    }

    /// Leaves the field at `pointer` out of what `owner` gets back.
    pub(super) fn withhold(&mut self, owner: Entry<'_>, object: &Value, pointer: &str) {
        let Some(path) = owner.path_to(object, pointer) else { return };
        for grant in self.grants.iter_mut().filter(|grant| grant.is_for(owner)) {
            prune(&mut grant.entry["fieldsV1"], &path.keys);
        }
        self.grants.retain(|grant| grant.entry["fieldsV1"] != json!({}));
    }

    /// Returns whether `owner` will be given the field at `pointer`.
    pub(super) fn grants_to(&self, owner: Entry<'_>, object: &Value, pointer: &str) -> bool {
        self.grants.iter().any(|grant| grant.is_for(owner) && Entry(&grant.entry).owned(object, pointer).is_some())
    }

    /// Returns the patch for `object` as it is stored after the edit. The patch is empty when nothing is left to do.
    pub fn patch(&self, object: &Value) -> Vec<Value> {
        let stored = || all_entries(object).iter().map(Entry).enumerate();
        let mut patch = Vec::new();
        let mut others = stored().filter(|(_, entry)| !entry.is_own()).count();
        for grant in &self.grants {
            match stored().find(|(_, entry)| grant.is_for(*entry)) {
                Some((index, entry)) => patch.extend(grant.operations(&index.to_string(), entry.fields())),
                None => {
                    patch.push(grant.append());
                    others += 1;
                }
            }
        }
        // The API server ignores an empty list. If it accepted one, the next apply would conflict on every field.
        if others > 0 {
            patch.extend(stored().filter(|(_, entry)| entry.is_own()).rev().flat_map(|(index, _)| drop_own(index)));
        }
        if patch.is_empty() || object["metadata"]["uid"] != self.uid {
            return Vec::new();
        }
        std::iter::once(self.guard()).chain(patch).collect()
    }

    pub(crate) fn guard(&self) -> Value {
        json!({"op": "test", "path": "/metadata/uid", "value": self.uid})
    }
}

impl Grant {
    /// The API server keeps one entry for each manager and operation and, for an update, each API version.
    fn is_for(&self, entry: Entry<'_>) -> bool {
        let same = |key: &str| self.entry[key] == entry.0[key];
        same("manager") && same("operation") && (entry.is_apply() || same("apiVersion")) && !entry.is_subresource()
    }

    /// Returns the operations that add what is missing from `present`, the fields of the entry at `index`. They test
    /// the entry first, because any other writer can reorder the list.
    pub(crate) fn operations(&self, index: &str, present: &Value) -> Vec<Value> {
        let mut additions = Vec::new();
        add_missing(present, &self.entry["fieldsV1"], &format!("{LIST}/{index}/fieldsV1"), &mut additions);
        let guard =
            |key: &str| json!({"op": "test", "path": format!("{LIST}/{index}/{key}"), "value": self.entry[key]});
        if additions.is_empty() {
            return additions;
        }
        ["manager", "operation"].map(guard).into_iter().chain(additions).collect()
    }

    /// Returns the operation that adds the entry again, for a manager that lost all its fields in the edit.
    pub(crate) fn append(&self) -> Value {
        json!({"op": "add", "path": format!("{LIST}/-"), "value": self.entry})
    }
}

pub(crate) fn drop_own(index: impl std::fmt::Display) -> [Value; 2] {
    [
        json!({"op": "test", "path": format!("{LIST}/{index}/manager"), "value": super::FIELD_MANAGER}),
        json!({"op": "remove", "path": format!("{LIST}/{index}")}),
    ]
}

fn members(fields: &Value) -> impl Iterator<Item = (&String, &Value)> {
    fields.as_object().into_iter().flatten()
}

fn unite(fields: &mut Value, more: &Value) {
    let Value::Object(own) = fields else { return };
    for (key, inner) in members(more) {
        unite(own.entry(key).or_insert_with(|| json!({})), inner);
    }
}

/// Removes the fields at `keys`, and each parent that is left empty.
fn prune(fields: &mut Value, keys: &[String]) {
    let (Value::Object(own), [key, rest @ ..]) = (fields, keys) else { return };
    let Some(inner) = own.get_mut(key) else { return };
    prune(inner, rest);
    if rest.is_empty() || members(inner).next().is_none() {
        own.shift_remove(key);
    }
}

fn add_missing(present: &Value, wanted: &Value, pointer: &str, additions: &mut Vec<Value>) {
    for (key, inner) in members(wanted) {
        let path = format!("{pointer}/{}", escape_step(key));
        match present.get(key) {
            Some(known) => add_missing(known, inner, &path, additions),
            None => additions.push(json!({"op": "add", "path": path, "value": inner})),
        }
    }
}
