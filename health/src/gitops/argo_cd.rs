use serde_json::Value;

use super::{Revert, items, touches};

/// Predicts whether Argo CD will revert an edit. Returns `None` if the Application lists its objects and this one is
/// not among them. The Application then only has the same name, and may be for another cluster.
pub(super) fn verdict(
    application: &Value,
    project: Option<&Value>,
    object: &Value,
    paths: &[&str],
) -> Option<(Revert, String)> {
    let resources = &application["status"]["resources"];
    if resources.is_array() && !items(resources).any(|resource| names(resource, object)) {
        return None;
    }
    let automated = &application["spec"]["syncPolicy"]["automated"];
    // A jq expression or a field manager cannot be evaluated here, so it may cover anything.
    let may_cover = |rule: &Value| {
        touches(&rule["jsonPointers"], paths)
            || ["jqPathExpressions", "managedFieldsManagers"].iter().any(|list| items(&rule[list]).next().is_some())
    };
    let ignored = items(&application["spec"]["ignoreDifferences"]).any(|rule| names(rule, object) && may_cover(rule));
    let (revert, sentence) = if application["metadata"]["annotations"]["argocd.argoproj.io/skip-reconcile"] == "true" {
        (Revert::Later, "It is paused, so the edit stays until it is resumed and synced.")
    } else if !automated.is_object() || automated["enabled"] == false {
        (Revert::Later, "It syncs only on request, so the edit stays until the next sync.")
    } else if automated["selfHeal"] != true {
        (Revert::Later, "It does not self-heal, so the edit stays until the next sync, which any commit can start.")
    } else if ignored {
        (Revert::Maybe, "It self-heals, but its ignoreDifferences may cover this, so the edit may be reverted.")
    } else if project.is_some_and(|project| has_sync_window(project, application)) {
        (
            Revert::Later,
            "It self-heals, but its project has a sync window. The edit is reverted as soon as that allows a sync, which may be now.",
        )
    } else if project.is_none() {
        (Revert::Soon, "It self-heals, so the edit will be reverted within moments, unless a sync window delays that.")
    } else {
        (Revert::Soon, "It self-heals, so the edit will be reverted within moments.")
    };
    Some((revert, sentence.to_owned()))
}

/// Returns whether a window of the project may apply to the Application. Its schedule is not evaluated.
fn has_sync_window(project: &Value, application: &Value) -> bool {
    let destination = &application["spec"]["destination"];
    let own = [
        ("applications", &application["metadata"]["name"]),
        ("namespaces", &destination["namespace"]),
        ("clusters", &destination["server"]),
        ("clusters", &destination["name"]),
    ];
    // Only the plain start of a pattern is compared, so a window is never missed.
    let may_match = |pattern: &str, name: &str| match pattern.split_once(['*', '?', '[', '{']) {
        Some((start, _)) => name.starts_with(start),
        None => name == pattern,
    };
    items(&project["spec"]["syncWindows"]).any(|window| {
        own.iter().any(|(list, name)| {
            let mut patterns = items(&window[list]).filter_map(Value::as_str);
            patterns.any(|pattern| name.as_str().is_some_and(|name| may_match(pattern, name)))
        })
    })
}

fn names(reference: &Value, object: &Value) -> bool {
    let meta = &object["metadata"];
    [("kind", &object["kind"]), ("name", &meta["name"]), ("namespace", &meta["namespace"])]
        .into_iter()
        .all(|(key, own)| reference[key].is_null() || reference[key] == "*" || reference[key] == *own)
}
