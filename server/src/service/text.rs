//! An edit as people read it: a diff, a kubectl command, and YAML for a repository.

use std::time::Duration;

use health::edit::{Change, kubectl_command};
use health::review::ReviewText;
use health::{Workload, gitops, redact};
use serde_json::{Value, json};
use similar::TextDiff;

use super::kustomize::{self, Aim};

/// Enough to show a setting whole.
const CONTEXT_LINES: usize = 40;
/// After this the diff is still right, but may not be the shortest.
const DIFF_PATIENCE: Duration = Duration::from_millis(500);

/// As stored, and with credentials hidden.
pub fn describe(
    kubectl_flags: &[String],
    workload: &Workload,
    object: &Value,
    changes: &[Change],
    patch: &[Value],
) -> (ReviewText, ReviewText) {
    if patch.is_empty() {
        return Default::default();
    }
    let rename = workload.origin.as_ref().and_then(|origin| origin.rename.as_ref());
    let renamed = rename.map(|it| lines("revision", &format!("name: {}\n", it.from), &format!("name: {}\n", it.to)));
    let text = |changes: &[Change], patch: &[Value]| ReviewText {
        diff: changes.iter().map(diff).chain(renamed.clone()).collect(),
        command: kubectl_command(kubectl_flags, &workload.source(), &json!(patch)),
        kustomize: format!("patches:\n{}", kustomize::entry(object, patch, Aim::Loose)),
        snippet: kustomize::yaml(&gitops::snippet(object, patch)),
    };
    let masked: Vec<Change> = changes.iter().map(Change::redacted).collect();
    (text(changes, patch), text(&masked, &patch.iter().map(redact::setting).collect::<Vec<_>>()))
}

fn diff(change: &Change) -> String {
    let yaml = |value: &Value| match value {
        Value::Null => String::new(),
        value => super::kustomize::yaml(&json!({change.field.key(): value})),
    };
    let (before, after) = (yaml(&change.from), yaml(&change.to));
    let place = change.container.as_ref().map_or("workload".to_owned(), |name| format!("container {name}"));
    lines(&place, &before, &after)
}

fn lines(place: &str, before: &str, after: &str) -> String {
    let lines = TextDiff::configure().timeout(DIFF_PATIENCE).diff_lines(before, after);
    lines.unified_diff().context_radius(CONTEXT_LINES).header(place, place).to_string()
}
