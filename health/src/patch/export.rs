//! Exports an edit for a repository. The manifest there has no uid and no defaults, and other patches may apply to it.

use std::collections::BTreeMap;

use serde_json::{Map, Value, json};

use super::operations::{self, PatchOperation};
use crate::edit::{Refusal, place, rebase};
use crate::model::tree::{self, KeyPath};
use crate::{Change, Field, Workload, ownership};

/// Knative's webhook gives this name to a container that has none in its manifest.
const DEFAULTED_NAME: &str = "user-container";

/// An exported edit. It names only what changes, so it can be combined with other patches in any order.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Export {
    /// The `test` operations on names. If a list in the manifest is in another order, the build fails instead of
    /// changing the wrong entry.
    pub guards: Vec<PatchOperation>,
    /// Pointers to the containers that must have a `lifecycle` first. A JSON patch cannot add a missing `lifecycle`
    /// without replacing an existing one.
    pub needs_lifecycle: Vec<String>,
    /// The operations of the JSON patch (RFC 6902).
    pub operations: Vec<PatchOperation>,
    /// The path and the whole value of each setting. A `null` value removes the setting.
    settings: Vec<(KeyPath, Value)>,
}

impl Export {
    /// Adds one change to `workload`, whose source is `object`. `change.to` is as the cluster stores it, and `asked`
    /// is the same value without the cluster's defaults. `shown` may hide the credentials in a setting.
    pub fn add(
        &mut self,
        object: &Value,
        workload: &Workload,
        change: &Change,
        asked: &Value,
        shown: impl Fn(&Value) -> Value,
    ) -> Result<(), Refusal> {
        let place = place(workload, change)?;
        let path = tree::path_of(&place.setting);
        let is_own_name = |name: &Value| name.as_str().is_some_and(|name| !name.starts_with(DEFAULTED_NAME));
        for guard in
            operations::name_tests(object, &path).filter(|test| is_own_name(&test.value)).map(PatchOperation::Test)
        {
            if !self.guards.contains(&guard) {
                self.guards.push(guard);
            }
        }
        // Knative's webhook stores a readiness probe that the manifest need not have.
        let may_be_default = change.field == Field::ReadinessProbe && workload.limits().aggressive_readiness;
        let is_in_manifest =
            !change.from.is_null() && ownership::manifest_sets(object, &place.setting).unwrap_or(!may_be_default);
        if is_in_manifest || change.to.is_null() {
            let shown = shown(&change.to);
            for (within, value) in tree::steps(&[], &change.from, &tree::without_nulls(&change.to)) {
                let value = value.map(|_| tree::at(&shown, &within).clone());
                self.operations.push(operations::operation(([&path[..], &within].concat(), value)));
            }
        } else {
            let container = place.container.filter(|_| change.field.is_under_lifecycle());
            self.needs_lifecycle.extend(container.filter(|pointer| !self.needs_lifecycle.contains(pointer)));
            self.operations.push(operations::operation((path.clone(), Some(shown(asked)))));
        }
        self.settings.push((path, shown(asked)));
        Ok(())
    }

    /// Sets a field that is not a setting, such as the name of a Knative Revision.
    pub fn set(&mut self, pointer: &str, value: &str) {
        self.operations.push(operations::operation((tree::path_of(pointer), Some(value.into()))));
        self.settings.push((tree::path_of(pointer), value.into()));
    }

    /// Returns the part of the manifest that changes. Only names are copied from the rest, so it holds no env values.
    pub fn snippet(&self, object: &Value) -> Value {
        let writes: Vec<Write<'_>> = self.settings.iter().map(|(path, value)| (&path[..], value)).collect();
        let mut manifest = json!({
            "apiVersion": object["apiVersion"], "kind": object["kind"], "metadata": {"name": object["metadata"]["name"]},
        });
        if let (Value::Object(entries), Value::Object(written)) = (&mut manifest, outline(object, &writes)) {
            written.into_iter().for_each(|(key, value)| _ = entries.entry(key).or_insert(value));
        }
        manifest
    }
}

/// The rest of a path, and the value that is written there.
type Write<'a> = (&'a [String], &'a Value);

fn outline(stored: &Value, writes: &[Write<'_>]) -> Value {
    let mut below: BTreeMap<&String, Vec<Write<'_>>> = BTreeMap::new();
    for ((step, rest), value) in writes.iter().filter_map(|(path, value)| Some((path.split_first()?, *value))) {
        below.entry(step).or_default().push((rest, value));
    }
    if below.is_empty() {
        return writes.last().map_or(Value::Null, |(_, value)| (*value).clone());
    }
    let Value::Array(entries) = stored else {
        return below.into_iter().map(|(key, writes)| (key.clone(), outline(&stored[key], &writes))).collect();
    };
    let touched = entries.iter().enumerate().filter_map(|(place, entry)| {
        let mut named: Map<String, Value> =
            entry.get("name").map(|name| ("name".to_owned(), name.clone())).into_iter().collect();
        named.extend(outline(entry, below.get(&place.to_string())?).as_object()?.clone());
        Some(Value::Object(named))
    });
    touched.collect()
}

/// Combines several fixes into one edit, which may change each setting only once. If two fixes set a length of time,
/// the longer one wins, because it satisfies both.
pub fn combine(changes: impl IntoIterator<Item = Change>) -> Vec<Change> {
    let mut combined: Vec<Change> = Vec::new();
    for change in changes {
        match combined.iter_mut().find(|known| known.is_same_setting(&change)) {
            None => combined.push(change),
            Some(known) => {
                known.to = match known.to.as_i64().zip(change.to.as_i64()) {
                    Some((one, other)) => one.max(other).into(),
                    None => rebase(&change, &known.to).to,
                };
            }
        }
    }
    combined
}
