//! Carries a user's edit over to a setting that someone else has changed meanwhile.

use serde_json::Value;

use super::Change;
use crate::handler::handler_keys;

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

fn merge(original: &Value, mine: &Value, theirs: &Value) -> Value {
    match (mine, theirs) {
        _ if mine == original => theirs.clone(),
        (Value::Object(my_entries), Value::Object(their_entries)) if original.is_object() => {
            let keys = their_entries.keys().chain(my_entries.keys());
            let merged = keys.map(|key| (key.clone(), merge(&original[key], &mine[key], &theirs[key])));
            Value::Object(merged.filter(|(_, entry)| !entry.is_null()).collect())
        }
        _ => mine.clone(),
    }
}
