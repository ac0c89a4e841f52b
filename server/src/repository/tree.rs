//! Reads, changes and compares JSON values by path.

use serde_json::{Map, Value};

/// The keys that lead to a value. The index of a list item is written as text.
pub(crate) type KeyPath = Vec<String>;

pub(super) fn path_of(pointer: &str) -> KeyPath {
    pointer.split('/').skip(1).map(|step| step.replace("~1", "/").replace("~0", "~")).collect()
}

pub(super) fn pointer(path: &[String]) -> String {
    path.iter().map(|step| format!("/{}", step.replace('~', "~0").replace('/', "~1"))).collect()
}

pub(super) fn child(path: &[String], step: impl ToString) -> KeyPath {
    [path, &[step.to_string()]].concat()
}

pub(super) fn get<'a>(value: &'a Value, path: &[String]) -> Option<&'a Value> {
    path.iter().try_fold(value, |value, step| match value {
        Value::Array(items) => items.get(step.parse::<usize>().ok()?),
        _ => value.get(step),
    })
}

/// Returns `null` for a value that is absent.
pub(super) fn at<'a>(value: &'a Value, path: &[String]) -> &'a Value {
    get(value, path).unwrap_or(&Value::Null)
}

/// Stores `new`, also if it is `null`. Whatever is in the way becomes a map.
pub(super) fn set(value: &mut Value, path: &[String], new: Value) {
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
pub(super) fn assign(value: &mut Value, path: &[String], new: &Value) {
    match path.split_last() {
        Some((key, parent)) if new.is_null() => {
            value.pointer_mut(&pointer(parent)).and_then(Value::as_object_mut).map(|map| map.shift_remove(key));
        }
        _ => set(value, path, new.clone()),
    }
}

pub(super) fn nested(path: &[String], value: Value) -> Value {
    let mut root = Value::Null;
    set(&mut root, path, value);
    root
}

/// Returns the keys of `first`, and then those that only `second` has.
pub(super) fn keys_of_both<'a>(first: &'a Value, second: &'a Value) -> impl Iterator<Item = &'a String> {
    let keys = |value: &'a Value| value.as_object().into_iter().flat_map(Map::keys);
    keys(first).chain(keys(second).filter(|key| first.get(key).is_none()))
}

/// Returns the paths at which two values differ. It looks into two lists only if they have the same length.
pub(super) fn differences(one: &Value, other: &Value) -> Vec<KeyPath> {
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

/// Cuts `path` at the first list in `value`. Helm and Kubernetes replace the lists of a setting whole.
pub(super) fn end_at_list(path: &mut KeyPath, value: &Value) {
    path.truncate((0..path.len()).find(|depth| at(value, &path[..*depth]).is_array()).unwrap_or(path.len()));
}

/// Calls `visit` with every value below `value`, parents first. It looks into a value only if `visit` returns true.
pub(super) fn walk(value: &Value, path: &[String], visit: &mut dyn FnMut(&KeyPath, &Value) -> bool) {
    let entries = value.as_object().into_iter().flatten().map(|(key, entry)| (child(path, key), entry));
    let items = value.as_array().into_iter().flatten().enumerate().map(|(index, item)| (child(path, index), item));
    for (path, value) in entries.chain(items) {
        if visit(&path, value) {
            walk(value, &path, visit);
        }
    }
}

pub(super) fn strings(value: &Value) -> Vec<String> {
    let mut found = Vec::from_iter(value.as_str().map(str::to_owned));
    walk(value, &[], &mut |_, value| {
        found.extend(value.as_str().map(str::to_owned));
        true
    });
    found
}
