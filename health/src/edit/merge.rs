//! Carries a user's edit over to a setting that someone else has changed meanwhile.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use crate::Change;
use crate::model::handler::handler_keys;

/// `change` on top of `stored`: the user's value where they changed one, and the stored value elsewhere.
pub fn rebase(change: &Change, stored: &Value) -> Change {
    let mut to = merge(&change.from, &change.to, stored);
    let mine = handler_keys(&change.to);
    // Where the user's handler came through, one that the other side switched to must go.
    if let Value::Object(entries) = &mut to
        && mine.iter().any(|key| entries.contains_key(*key))
    {
        for key in handler_keys(stored).into_iter().filter(|key| !mine.contains(key)) {
            entries.shift_remove(key);
        }
    }
    Change { from: stored.clone(), to, ..change.clone() }
}

/// A command is taken whole from one side, since a mix of two commands is a command that nobody wrote.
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

/// Merges lists such as `httpHeaders` entry by entry. `None` unless every entry has a name.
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
    /// A header may be repeated, and the case of its name means nothing.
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
