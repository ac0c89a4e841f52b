//! An edit as people read it: a diff, and a kubectl command.

use std::time::Duration;

use health::edit::{Change, kubectl_command};
use health::review::ReviewText;
use health::{Key, redact};
use serde_json::{Value, json};
use similar::TextDiff;

/// Enough to show a setting whole.
const CONTEXT_LINES: usize = 40;
/// After this the diff is still right, but may not be the shortest.
const DIFF_PATIENCE: Duration = Duration::from_millis(500);

/// As stored, and with credentials hidden.
pub fn describe(kubectl_flags: &[String], key: &Key, changes: &[Change], patch: &[Value]) -> (ReviewText, ReviewText) {
    if patch.is_empty() {
        return Default::default();
    }
    let text = |changes: &[Change], patch: &Value| ReviewText {
        diff: changes.iter().map(diff).collect(),
        command: kubectl_command(kubectl_flags, key, patch),
    };
    let masked: Vec<Change> = changes.iter().map(Change::redacted).collect();
    (text(changes, &json!(patch)), text(&masked, &redact::setting(&json!(patch))))
}

fn diff(change: &Change) -> String {
    let yaml = |value: &Value| match value {
        Value::Null => String::new(),
        value => {
            serde_saphyr::to_string(&json!({change.field.key(): value})).unwrap_or_else(|_| format!("{value:#}\n"))
        }
    };
    let (before, after) = (yaml(&change.from), yaml(&change.to));
    let place = change.container.as_ref().map_or("workload".to_owned(), |name| format!("container {name}"));
    let lines = TextDiff::configure().timeout(DIFF_PATIENCE).diff_lines(&before, &after);
    lines.unified_diff().context_radius(CONTEXT_LINES).header(&place, &place).to_string()
}
