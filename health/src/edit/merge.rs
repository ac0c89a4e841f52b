//! Carries a user's edit over to a setting that someone else has changed meanwhile.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use crate::Change;
use crate::model::handler::handler_keys;

/// A change whose setting no longer has the value that the user started from.
#[derive(Clone, Debug, PartialEq)]
pub struct Conflict {
    /// The place of the change among those of its edit.
    pub place: usize,
    pub change: Change,
    pub stored: Value,
}

/// Applies `change` on top of `stored`. Values that the user changed win, and the other values come from `stored`.
pub fn rebase(change: &Change, stored: &Value) -> Change {
    let mut to = merge(&change.from, &change.to, stored);
    let mine = handler_keys(&change.to);
    // If the user's handler is in the result, any other handler that the other side switched to must be removed.
    if let Value::Object(entries) = &mut to
        && mine.iter().any(|key| entries.contains_key(*key))
    {
        for key in handler_keys(stored).into_iter().filter(|key| !mine.contains(key)) {
            entries.shift_remove(key);
        }
    }
    Change { from: stored.clone(), to, ..change.clone() }
}

/// Merges three versions of a value. A command is taken whole from one side, because nobody wrote a mix of the two.
fn merge(original: &Value, mine: &Value, theirs: &Value) -> Value {
    match (mine, theirs) {
        _ if mine == original => theirs.clone(),
        (Value::Object(my_entries), Value::Object(their_entries)) => {
            let keys = their_entries.keys().chain(my_entries.keys());
            let merged = keys.map(|key| (key.clone(), merge(&original[key], &mine[key], &theirs[key])));
            Value::Object(merged.filter(|(_, entry)| !entry.is_null()).collect())
        }
        _ => merge_named(original, mine, theirs).unwrap_or_else(|| mine.clone()),
    }
}

/// Merges lists such as `httpHeaders` entry by entry. Returns `None` unless every entry has a name.
fn merge_named(original: &Value, mine: &Value, theirs: &Value) -> Option<Value> {
    let [original, mine, theirs] = [named(original)?, named(mine)?, named(theirs)?];
    let mut seen = HashSet::new();
    let names = theirs.order.iter().chain(&mine.order).filter(|name| seen.insert(*name));
    let kept = names.flat_map(|name| {
        let side = if mine.by_name.get(name) == original.by_name.get(name) { &theirs } else { &mine };
        side.by_name.get(name).into_iter().flatten().copied().cloned()
    });
    let kept: Vec<Value> = kept.collect();
    Some(if kept.is_empty() { Value::Null } else { kept.into() })
}

#[derive(Default)]
struct Named<'a> {
    order: Vec<String>,
    /// The entries by lower-case name. A header may be repeated, and its name is not case-sensitive.
    by_name: HashMap<String, Vec<&'a Value>>,
}

fn named(list: &Value) -> Option<Named<'_>> {
    let mut named = Named::default();
    for entry in if list.is_null() { &[] } else { list.as_array()?.as_slice() } {
        let name = entry["name"].as_str()?.to_ascii_lowercase();
        named.by_name.entry(name.clone()).or_default().push(entry);
        named.order.push(name);
    }
    Some(named)
}
