//! Lays an edit over a source that may have changed since the edit was made.

use health::model::tree::{self, KeyPath, Step};
use health::redact;
use health::view::report::flow;
use serde_json::Value;

use super::goal::Goal;
use super::patch::has_variable;

/// Returns the steps that make the edit from `from` to `to` in the setting that `goal` starts from. The error has a
/// text for each value that the edit changes, and for which the source has a third.
pub(super) fn replay(goal: &Goal, from: &Value, to: &Value) -> Result<Vec<Step>, Vec<String>> {
    let written = [from, to, &goal.change.from];
    let [old, new, source] = written.map(|setting| goal.defaults.without(setting));
    // A value cannot go into a probe or a handler that the source no longer has.
    let reachable = |(path, _): Step| {
        let absent = (0..path.len()).find(|depth| tree::at(&source, &path[..*depth]).is_null());
        path[..absent.unwrap_or(path.len())].to_vec()
    };
    let mut paths = Vec::from_iter(goal.changes(from, to).into_iter().map(reachable));
    paths.dedup();
    paths.retain(|path| tree::at(&source, path) != tree::at(&new, path));
    let conflicts = paths.iter().filter(|path| tree::at(&source, path) != tree::at(&old, path));
    let conflicts = Vec::from_iter(conflicts.map(|path| describe(goal, path, written)));
    let step = |path: KeyPath| {
        let value = tree::get(to, &path).filter(|value| !value.is_null()).cloned();
        (path, value)
    };
    if conflicts.is_empty() { Ok(paths.into_iter().map(step).collect()) } else { Err(conflicts) }
}

fn describe(goal: &Goal, path: &[String], settings: [&Value; 3]) -> String {
    let [from, to, source] = settings.map(|setting| match tree::at(&redact::setting(setting), path) {
        Value::Null => "not set".to_owned(),
        value => flow(value),
    });
    let is_variable = path.first().is_none_or(|key| key != "exec") && has_variable(tree::at(settings[2], path));
    let hint = if is_variable { "\n  The source has a variable. Change it where that is set." } else { "" };
    format!(
        "The {}:\n  before the edit: {from}\n  after the edit:  {to}\n  in the source:   {source}{hint}",
        goal.name_of(path)
    )
}
