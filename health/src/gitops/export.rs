//! An edit for a repository. All is derived from the planned patch and its object, so it holds for every kind.

use std::collections::BTreeMap;

use serde_json::{Map, Value, json};

use crate::edit::{Change, rebase};

/// Knative's webhook gives this name to a container that has none in its manifest.
const DEFAULTED_NAME: &str = "user-container";

/// Without the guards that only the live object passes, which has a uid and defaults. Those on names stay,
/// so that a manifest whose list is in another order fails to build rather than has the wrong entry changed.
pub fn portable(patch: &[Value]) -> Vec<Value> {
    let guards_name = |operation: &Value| {
        operation["path"].as_str().is_some_and(|path| path.ends_with("/name"))
            && operation["value"].as_str().is_some_and(|name| !name.starts_with(DEFAULTED_NAME))
    };
    let mut kept: Vec<Value> = Vec::new();
    for operation in patch {
        if operation["op"] != "test" || (guards_name(operation) && !kept.contains(operation)) {
            kept.push(operation.clone());
        }
    }
    kept
}

/// The part of the manifest that `patch` writes. Of the rest it has only names, and so no env value. `null` is a removal.
pub fn snippet(object: &Value, patch: &[Value]) -> Value {
    let writes: Vec<Write<'_>> = (patch.iter().filter(|operation| operation["op"] != "test"))
        .filter_map(|operation| Some((operation["path"].as_str()?, &operation["value"])))
        .collect();
    let mut manifest = json!({
        "apiVersion": object["apiVersion"], "kind": object["kind"], "metadata": {"name": object["metadata"]["name"]},
    });
    if let (Value::Object(entries), Value::Object(written)) = (&mut manifest, outline(object, &writes)) {
        written.into_iter().for_each(|(key, value)| _ = entries.entry(key).or_insert(value));
    }
    manifest
}

/// The rest of a JSON pointer, and what is written there.
type Write<'a> = (&'a str, &'a Value);

fn outline(stored: &Value, writes: &[Write<'_>]) -> Value {
    let mut below: BTreeMap<&str, Vec<Write<'_>>> = BTreeMap::new();
    for (path, value) in writes.iter().filter_map(|(path, value)| Some((path.strip_prefix('/')?, *value))) {
        let (step, rest) = path.split_at(path.find('/').unwrap_or(path.len()));
        below.entry(step).or_default().push((rest, value));
    }
    // A parent that is added empty, or removed once empty, is told by what is written within it.
    if below.is_empty() {
        return writes.last().map_or(Value::Null, |(_, value)| (*value).clone());
    }
    let Value::Array(entries) = stored else {
        let key = |step: &str| step.replace("~1", "/").replace("~0", "~");
        return below.into_iter().map(|(step, writes)| (key(step), outline(&stored[key(step)], &writes))).collect();
    };
    let touched = entries.iter().enumerate().filter_map(|(place, entry)| {
        let mut named: Map<String, Value> =
            entry.get("name").map(|name| ("name".to_owned(), name.clone())).into_iter().collect();
        named.extend(outline(entry, below.get(place.to_string().as_str())?).as_object()?.clone());
        Some(Value::Object(named))
    });
    touched.collect()
}

/// Several fixes as one edit, which may change each setting only once. Of two lengths of time, the longer holds both.
pub fn combine(changes: impl IntoIterator<Item = Change>) -> Vec<Change> {
    let mut combined: Vec<Change> = Vec::new();
    for change in changes {
        match combined.iter_mut().find(|it| it.field == change.field && it.container == change.container) {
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
