//! Reads, changes and compares JSON values by path.

use jsonptr::{Pointer, PointerBuf};
use serde_json::{Map, Value};

/// The keys that lead to a value. The index of a list item is written as text.
pub type KeyPath = Vec<String>;

/// A path, and the value that it gets. `None` removes the key. `null` is a value, which Helm gives a meaning.
pub type Step = (KeyPath, Option<Value>);

/// Returns the path of a JSON pointer. Text that is no pointer gives the empty path.
pub fn path_of(pointer: &str) -> KeyPath {
    Pointer::parse(pointer).into_iter().flat_map(Pointer::tokens).map(|token| token.decoded().into_owned()).collect()
}

pub fn pointer(path: &[String]) -> PointerBuf {
    PointerBuf::from_tokens(path)
}

pub fn child(path: &[String], step: impl ToString) -> KeyPath {
    [path, &[step.to_string()]].concat()
}

/// Returns the path without the indices at its end, so that its last step is the key of a map.
pub fn without_indices(path: &[String]) -> &[String] {
    &path[..path.iter().rposition(|step| step.parse::<usize>().is_err()).map_or(0, |at| at + 1)]
}

/// Returns a text as it is, and any other value as JSON.
pub fn as_text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

pub fn get<'a>(value: &'a Value, path: &[String]) -> Option<&'a Value> {
    path.iter().try_fold(value, |value, step| match value {
        Value::Array(items) => items.get(step.parse::<usize>().ok()?),
        _ => value.get(step),
    })
}

/// Returns `null` for a value that is absent.
pub fn at<'a>(value: &'a Value, path: &[String]) -> &'a Value {
    get(value, path).unwrap_or(&Value::Null)
}

/// Stores `new`, also if it is `null`. Whatever is in the way becomes a map.
pub fn set(value: &mut Value, path: &[String], new: Value) {
    let Some((step, rest)) = path.split_first() else { return *value = new };
    if let (Value::Array(items), Ok(index)) = (&mut *value, step.parse::<usize>()) {
        let index = index.min(items.len());
        items.resize(items.len().max(index + 1), Value::Null);
        return set(&mut items[index], rest, new);
    }
    if !value.is_object() {
        *value = Value::Object(Map::new());
    }
    set(&mut value[step], rest, new);
}

/// Stores `new` or, if it is `null`, removes the key.
pub fn assign(value: &mut Value, path: &[String], new: &Value) {
    apply(value, path, Some(new).filter(|new| !new.is_null()));
}

/// Makes one step. The other keys keep their order.
pub fn apply(value: &mut Value, path: &[String], new: Option<&Value>) {
    match (path.split_last(), new) {
        (Some((key, parent)), None) => {
            pointer(parent).resolve_mut(value).ok().and_then(Value::as_object_mut).map(|map| map.shift_remove(key));
        }
        _ => set(value, path, new.cloned().unwrap_or_default()),
    }
}

/// Returns `value` without the keys that hold `null`.
pub fn without_nulls(value: &Value) -> Value {
    match value {
        Value::Array(items) => items.iter().map(without_nulls).collect(),
        Value::Object(entries) => {
            let present = entries.iter().filter(|(_, entry)| !entry.is_null());
            present.map(|(key, entry)| (key.clone(), without_nulls(entry))).collect()
        }
        _ => value.clone(),
    }
}

pub fn nested(path: &[String], value: Value) -> Value {
    let mut root = Value::Null;
    set(&mut root, path, value);
    root
}

/// Returns the keys of `first`, and then those that only `second` has.
pub fn keys_of_both<'a>(first: &'a Value, second: &'a Value) -> impl Iterator<Item = &'a String> {
    let keys = |value: &'a Value| value.as_object().into_iter().flat_map(Map::keys);
    keys(first).chain(keys(second).filter(|key| first.get(key).is_none()))
}

/// Returns the paths at which two values differ. It looks into two lists only if they have the same length.
pub fn differences(one: &Value, other: &Value) -> Vec<KeyPath> {
    let below = |step: String, one, other| {
        differences(one, other).into_iter().map(move |rest| [vec![step.clone()], rest].concat())
    };
    match (one, other) {
        _ if one == other => Vec::new(),
        (Value::Object(_), Value::Object(_)) => {
            keys_of_both(other, one).flat_map(|key| below(key.clone(), &one[key], &other[key])).collect()
        }
        (Value::Array(ones), Value::Array(others)) if ones.len() == others.len() => {
            let pairs = ones.iter().zip(others).enumerate();
            pairs.flat_map(|(index, (one, other))| below(index.to_string(), one, other)).collect()
        }
        _ => vec![Vec::new()],
    }
}

/// Returns the steps that lead from one value at `path` to another. A list is one step, because Helm and Kubernetes
/// replace the lists of a setting whole.
pub fn steps(path: &[String], from: &Value, to: &Value) -> Vec<Step> {
    if !from.is_object() || !to.is_object() {
        return Vec::from_iter((from != to).then(|| (path.to_vec(), Some(to.clone()).filter(|to| !to.is_null()))));
    }
    let below = |key: &String| match (from.get(key), to.get(key)) {
        (Some(old), Some(new)) if old == new || !new.is_null() => steps(&child(path, key), old, new),
        (_, new) => vec![(child(path, key), new.cloned())],
    };
    keys_of_both(from, to).flat_map(below).collect()
}

/// Calls `visit` with every value below `value`, parents first. It looks into a value only if `visit` returns true.
pub fn walk(value: &Value, path: &[String], visit: &mut dyn FnMut(&KeyPath, &Value) -> bool) {
    let entries = value.as_object().into_iter().flatten().map(|(key, entry)| (child(path, key), entry));
    let items = value.as_array().into_iter().flatten().enumerate().map(|(index, item)| (child(path, index), item));
    for (path, value) in entries.chain(items) {
        if visit(&path, value) {
            walk(value, &path, visit);
        }
    }
}

pub fn strings(value: &Value) -> Vec<String> {
    let mut found = Vec::from_iter(value.as_str().map(str::to_owned));
    walk(value, &[], &mut |_, value| {
        found.extend(value.as_str().map(str::to_owned));
        true
    });
    found
}
