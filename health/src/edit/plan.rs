//! Builds the RFC 6902 patch for an edit. The patch tests the uid, the container's name and the old value before it
//! changes anything.

use std::collections::{BTreeMap, HashSet};

use serde::Serialize;
use serde_json::{Map, Value, json};

use super::{Place, Refusal, place};
use crate::model::limits::{Limits, Why};
use crate::model::template::grace_of;
use crate::{Change, Field, Handler, Workload};

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(tag = "op", rename_all = "lowercase")]
pub enum Operation {
    Test { path: String, value: Value },
    Add { path: String, value: Value },
    Remove { path: String },
}

/// Returns the patch for `changes`, which is empty if nothing would change. `workload` is the parsed form of `object`.
pub fn plan(object: &Value, workload: &Workload, changes: &[Change]) -> Result<Vec<Operation>, Refusal> {
    if let Some(reason) = workload.key.kind.facts().immutable {
        return Err(Refusal::Invalid { container: None, field: None, message: reason.to_owned() });
    }
    let mut places = HashSet::new();
    let mut real = Vec::new();
    let limits = workload.limits();
    for change in changes {
        // Fields that the schema drops are left for the dry run to find, because a dry run is never out of date.
        let bar = limits.bar(change.container.as_deref(), change.field, &change.to);
        if let Some(bar) = bar.filter(|bar| bar.why != Why::Dropped) {
            return Err(change.invalid("", &bar.reason));
        }
        let place = place(workload, change)?;
        if !places.insert(place.setting.clone()) {
            return Err(change.invalid("", format!("The {} is changed twice.", change.subject())));
        }
        let stored = object.pointer(&place.setting).unwrap_or(&Value::Null);
        if *stored != change.from {
            return Err(Refusal::Conflict { change: Box::new(change.clone()), stored: stored.clone() });
        }
        if change.to != change.from {
            if lacks_os_for_signal(object, workload, change, &place) {
                return Err(change.invalid("", "A stop signal needs os.name in the pod's spec, which this has not."));
            }
            real.push((change, place));
        }
    }
    check(workload, &limits, &real.iter().map(|(change, _)| *change).collect::<Vec<_>>())?;
    Ok(operations(object, workload, &real))
}

/// Checks changes that go into a manifest, where no dry run follows.
pub fn validate(workload: &Workload, changes: &[Change]) -> Result<(), Refusal> {
    let limits = workload.limits();
    for change in changes {
        if let Some(bar) = limits.bar(change.container.as_deref(), change.field, &change.to) {
            return Err(change.invalid("", &bar.reason));
        }
    }
    check(workload, &limits, &Vec::from_iter(changes))
}

fn check(workload: &Workload, limits: &Limits, changes: &[&Change]) -> Result<(), Refusal> {
    let new_grace = changes.iter().find(|change| change.field == Field::Grace);
    let grace = new_grace.map_or(workload.template.grace_seconds(), |change| grace_of(&change.to));
    for change in changes {
        if crate::model::proxy::is_rewritten_by_mesh(&change.to) {
            let message = "This is the address of Istio's relay, which Istio puts into each pod by itself. \
                           Give the container's own path and port.";
            return Err(change.invalid("httpGet.path", message));
        }
        if let Some(problem) = limits.problems(change.container.as_deref(), change.field, &change.to, grace).first() {
            let at = if problem.path.is_empty() { String::new() } else { format!(", {}", problem.path) };
            return Err(change.invalid(&problem.path, format!("The {}{at}: {}", change.subject(), problem.message)));
        }
    }
    let Some(new_grace) = new_grace else { return Ok(()) };
    for container in &workload.template.containers {
        for hook in Field::HOOKS {
            let replaced =
                changes.iter().any(|change| change.field == hook && change.container.as_ref() == Some(&container.name));
            if let Some(Handler::Sleep { seconds }) = container.setting(hook).map(|setting| setting.handler())
                && *seconds > grace
                && !replaced
            {
                let hook = hook.label();
                let name = &container.name;
                let message =
                    format!("The {hook} of {name} sleeps for {seconds}, so the grace period cannot be shorter.");
                return Err(new_grace.invalid("", message));
            }
        }
    }
    Ok(())
}

/// Returns whether a stop signal is set without `os.name`. The API server checks this only for built-in kinds. A CRD
/// stores the signal, and the pods then lose it or are rejected.
fn lacks_os_for_signal(object: &Value, workload: &Workload, change: &Change, place: &Place) -> bool {
    let pod_spec = place.container.as_deref().and_then(|container| container.rsplitn(3, '/').nth(2));
    change.field == Field::StopSignal
        && !change.to.is_null()
        && workload.source().kind.facts().custom.is_some()
        && pod_spec.is_none_or(|spec| object.pointer(&format!("{spec}/os/name")).is_none())
}

fn operations(object: &Value, workload: &Workload, changes: &[(&Change, Place)]) -> Vec<Operation> {
    if changes.is_empty() {
        return Vec::new();
    }
    let test = |path: &str, value: Value| Operation::Test { path: path.to_owned(), value };
    let mut patch = vec![test("/metadata/uid", workload.uid.as_str().into())];
    let origin = workload.origin.as_deref();
    if let Some((entry, name)) = origin.and_then(|origin| origin.entry.as_ref()) {
        patch.push(test(&format!("{entry}/name"), name.as_str().into()));
    }
    // This map holds each `lifecycle` that the patch touches, as the operations so far leave it.
    let mut lifecycles: BTreeMap<String, Map<String, Value>> = BTreeMap::new();
    for (change, place) in changes {
        if let Some(container) = &place.container {
            // Some owners allow a container without a name. Only the image identifies such a container.
            let mut marks = ["name", "image"].into_iter().map(|key| format!("{container}/{key}"));
            patch.extend(marks.find_map(|path| Some(test(&path, object.pointer(&path)?.clone()))));
        }
        if let Some(container) = place.container.as_ref().filter(|_| change.field.is_under_lifecycle()) {
            let entries = lifecycles.entry(format!("{container}/lifecycle")).or_insert_with_key(|path| {
                object.pointer(path).and_then(Value::as_object).cloned().unwrap_or_else(|| {
                    patch.extend([test(path, Value::Null), Operation::Add { path: path.clone(), value: json!({}) }]);
                    Map::new()
                })
            });
            entries.insert(change.field.key().to_owned(), change.to.clone());
        }
        patch.push(test(&place.setting, change.from.clone()));
        patch.push(match &change.to {
            Value::Null => Operation::Remove { path: place.setting.clone() },
            value => Operation::Add { path: place.setting.clone(), value: value.clone() },
        });
    }
    // An empty `lifecycle` is removed, so that an undo restores the original template exactly.
    for (path, _) in lifecycles.into_iter().filter(|(_, entries)| entries.values().all(Value::is_null)) {
        patch.extend([test(&path, json!({})), Operation::Remove { path }]);
    }
    if let Some(rename) = origin.and_then(|origin| origin.rename.as_ref()) {
        let set = Operation::Add { path: rename.pointer.to_owned(), value: rename.to.as_str().into() };
        patch.extend([test(rename.pointer, rename.from.as_str().into()), set]);
    }
    patch
}

/// Writes some characters as `\uXXXX`. They must be below U+10000, and occur only inside strings in compact JSON.
pub fn escape_in_json(json: &str, is_escaped: impl Fn(char) -> bool) -> String {
    let mut escaped = String::with_capacity(json.len());
    for character in json.chars() {
        if is_escaped(character) {
            escaped += &format!("\\u{:04x}", u32::from(character));
        } else {
            escaped.push(character);
        }
    }
    escaped
}
