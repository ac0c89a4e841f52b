//! Compares the requested changes with what the API server stored.

use serde_json::Value;

use super::{Refusal, place};
use crate::{Change, Workload};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Verified {
    /// The changes, with `to` as the cluster stores it, including defaults. Changes that have no effect are left out.
    pub changes: Vec<Change>,
    pub warnings: Vec<String>,
}

/// Checks `changes` against `result`, the patched object. A disabled feature or a schema can silently drop a field.
pub fn verify(result: &Value, workload: &Workload, changes: &[Change]) -> Result<Verified, Refusal> {
    let mut verified = Verified::default();
    for change in changes {
        let stored = result.pointer(&place(workload, change)?.setting).unwrap_or(&Value::Null);
        let mut differences = Vec::new();
        compare(&change.to, stored, String::new(), &mut differences);
        for (path, kept) in differences {
            let name = format!("{}{path}", change.field.key());
            if !kept {
                let limits = workload.limits();
                if let Some(bar) = limits.bar(change.container.as_deref(), change.field, &change.to) {
                    let message = format!("{} Nothing was changed.", bar.reason);
                    return Err(change.invalid(bar.part.as_deref().unwrap_or_default(), message));
                }
                let message = format!(
                    "This cluster would drop {name} without saving it: the field is unknown here, \
                     or its feature is switched off. Nothing was changed."
                );
                return Err(change.invalid(path.trim_start_matches('.'), message));
            }
            verified.warnings.push(format!("The cluster stores another value for {name} than the one asked for."));
        }
        if *stored != change.from {
            verified.changes.push(Change { to: stored.clone(), ..change.clone() });
        }
    }
    Ok(verified)
}

/// Lists the paths of the leaves that differ, and whether anything is stored there. It skips zeros, which Go omits.
fn compare(wanted: &Value, stored: &Value, path: String, differences: &mut Vec<(String, bool)>) {
    match wanted {
        // An empty handler such as `tcpSocket: {}` still has a meaning, so its absence is a difference.
        Value::Object(entries) if entries.is_empty() && stored.is_null() => differences.push((path, false)),
        Value::Object(entries) => {
            entries.iter().for_each(|(key, entry)| compare(entry, &stored[key], format!("{path}.{key}"), differences));
        }
        Value::Array(items) => {
            items
                .iter()
                .enumerate()
                .for_each(|(i, item)| compare(item, &stored[i], format!("{path}[{i}]"), differences));
        }
        _ if wanted == stored || wanted.is_null() || *wanted == 0 || *wanted == "" || *wanted == false => {}
        _ => differences.push((path, !stored.is_null())),
    }
}
