//! Describes a fix in words, for someone who will type it into a manifest.

use serde_json::Value;

use crate::model::tree;
use crate::rules::Finding;
use crate::{Change, Field};

/// YAML does not read these words as strings unless they are quoted.
const RESERVED: [&str; 9] = ["true", "false", "yes", "no", "on", "off", "y", "n", "null"];

/// Returns one step for each value that changes, such as `set livenessProbe.failureThreshold: 6`.
pub fn advice(finding: &Finding) -> Vec<String> {
    finding.fix.iter().flat_map(|fix| describe_changes(&fix.changes, finding.container.as_ref())).collect()
}

/// Returns the steps of `changes`. Each names its container, unless that is `known`.
pub fn describe_changes(changes: &[Change], known: Option<&String>) -> Vec<String> {
    let mut all = Vec::new();
    for Change { container, field, from, to } in changes {
        let parent = match field {
            Field::MaxUnavailable => "rollingUpdate.",
            _ if field.is_under_lifecycle() => "lifecycle.",
            _ => "",
        };
        let elsewhere = container.as_ref().filter(|name| Some(*name) != known);
        let place = elsewhere.map(|name| format!("in container {name}, ")).unwrap_or_default();
        for (path, value) in tree::steps(&[format!("{parent}{}", field.key())], from, &tree::without_nulls(to)) {
            all.push(match value {
                Some(value) => format!("{place}set {}: {}", path.join("."), flow(&value)),
                None => format!("{place}remove {}", path.join(".")),
            });
        }
    }
    all
}

/// Formats a value as YAML on one line.
pub fn flow(value: &Value) -> String {
    let is_bare = |text: &str| {
        text.starts_with(|first: char| first.is_ascii_alphabetic() || first == '/')
            && text.chars().all(|character| character.is_ascii_alphanumeric() || "/._-".contains(character))
            && !RESERVED.iter().any(|word| word.eq_ignore_ascii_case(text))
    };
    match value {
        Value::String(text) if is_bare(text) => text.clone(),
        Value::Array(items) => format!("[{}]", items.iter().map(flow).collect::<Vec<_>>().join(", ")),
        Value::Object(entries) => {
            let entries: Vec<String> = entries.iter().map(|(key, entry)| format!("{key}: {}", flow(entry))).collect();
            format!("{{{}}}", entries.join(", "))
        }
        _ => value.to_string(),
    }
}
