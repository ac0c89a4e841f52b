//! Plans the bookkeeping for client-side apply, which plain `kubectl apply` and Argo CD use.

use serde_json::{Value, json};

use super::Bookkeeping;
use super::edited::{Edited, EditedSetting, sleep_seconds};
use super::managed_fields::{entries, escape_step};
use crate::Seconds;
use crate::model::handler::handler_keys;
use crate::model::template::grace_of;
use crate::model::tree;

const ANNOTATION: &str = "/metadata/annotations/kubectl.kubernetes.io~1last-applied-configuration";

/// The manifest of the last apply. The type has no `Debug`, because the manifest holds env values.
pub(super) struct LastApplied {
    manifest: Value,
    /// The changes made to `manifest` so far.
    patch: Vec<Value>,
}

pub(super) fn plan(edited: &Edited<'_>, bookkeeping: &mut Bookkeeping) {
    let object = edited.object;
    let Some(mut last) = LastApplied::of(object) else { return };
    if let Some(grace) = &edited.grace {
        record_long_sleeps(edited, grace, &mut last, &mut bookkeeping.warnings);
        record_short_grace(edited, grace, &mut last);
    }
    for setting in &edited.handlers {
        record_handler(object, setting, &mut last);
    }
    if last.patch.is_empty() {
        return;
    }
    bookkeeping.annotation_patch = vec![
        json!({"op": "test", "path": ANNOTATION, "value": object.pointer(ANNOTATION)}),
        json!({"op": "add", "path": ANNOTATION, "value": format!("{}\n", last.manifest)}),
    ];
    bookkeeping.manifest_patch = last.patch;
    // When kubectl moves an object to server-side apply, it takes over the fields of this annotation's owner.
    for owner in entries(object).filter(|entry| !entry.is_own()) {
        bookkeeping.release.give_back(owner, object, ANNOTATION);
    }
}

/// Records the edit's handler. The next deploy adds its own handler again, and removes the edit's handler only if the
/// annotation has it.
fn record_handler(object: &Value, setting: &EditedSetting<'_>, last: &mut LastApplied) {
    let Some((handler, pointer)) = setting.handler().zip(last.locate(object, &setting.pointer)) else { return };
    let recorded: Vec<String> = handler_keys(last.get(&pointer)).into_iter().map(str::to_owned).collect();
    if recorded.is_empty() || recorded == [handler] {
        return;
    }
    for old in recorded {
        last.set(&pointer, &old, Value::Null);
    }
    last.set(&pointer, handler, setting.after[handler].clone());
}

/// Records added sleep hooks, so that the next deploy removes them. A sleep must not be longer than the grace period
/// that the deploy restores.
fn record_long_sleeps(
    edited: &Edited<'_>,
    grace: &EditedSetting<'_>,
    last: &mut LastApplied,
    warnings: &mut Vec<String>,
) {
    let Some(restored) = last.get(&grace.pointer).as_i64().map(Seconds) else { return };
    for hook in edited.hooks_sleeping_over(restored) {
        let Some(pointer) = last.locate(edited.object, &hook.pointer) else { continue };
        let Some((container, key)) = pointer.rsplit_once("/lifecycle/") else { continue };
        if !last.get(&pointer).is_null() {
            continue;
        }
        let lifecycle = format!("{container}/lifecycle");
        if last.get(&lifecycle).is_null() {
            last.set(container, "lifecycle", json!({}));
        }
        last.set(&lifecycle, key, hook.after.clone());
        warnings.push(hook.removed_by_deploy());
    }
}

/// Records a short grace period that the manifest lacks. Otherwise it would remain after the next deploy, which may
/// restore a longer sleep.
fn record_short_grace(edited: &Edited<'_>, grace: &EditedSetting<'_>, last: &mut LastApplied) {
    let pointers = edited.hooks().filter_map(|hook| last.locate(edited.object, &hook.pointer));
    let longest_sleep = pointers.filter_map(|pointer| sleep_seconds(last.get(&pointer))).max();
    if longest_sleep > Some(grace_of(grace.after))
        && last.get(&grace.pointer).is_null()
        && let Some((pod, key)) = grace.pointer.rsplit_once('/')
    {
        last.set(pod, key, grace.after.clone());
    }
}

impl LastApplied {
    pub(crate) fn of(object: &Value) -> Option<LastApplied> {
        let manifest = serde_json::from_str(object.pointer(ANNOTATION)?.as_str()?).ok()?;
        Some(LastApplied { manifest, patch: Vec::new() })
    }

    /// Returns whether the manifest sets the field at `pointer`, or `None` if the manifest lacks the container.
    pub(crate) fn sets(&self, object: &Value, pointer: &str) -> Option<bool> {
        self.locate(object, pointer).map(|pointer| !self.get(&pointer).is_null())
    }

    /// Converts a pointer into `object` to a pointer into the manifest, whose lists may be in another order.
    fn locate(&self, object: &Value, pointer: &str) -> Option<String> {
        let mut located = String::new();
        let mut live = object;
        for step in tree::path_of(pointer) {
            let Value::Array(items) = live else {
                live = &live[&step];
                located += &format!("/{}", escape_step(&step));
                continue;
            };
            let index: usize = step.parse().ok()?;
            live = items.get(index)?;
            // Knative gives a name to a container that has none in its manifest, so such a container is matched by
            // position.
            let is_same = |(place, item): (usize, &Value)| {
                if item["name"].is_null() { place == index } else { item["name"] == live["name"] }
            };
            let place = self.get(&located).as_array()?.iter().enumerate().position(is_same)?;
            located += &format!("/{place}");
        }
        Some(located)
    }

    fn get(&self, pointer: &str) -> &Value {
        self.manifest.pointer(pointer).unwrap_or(&Value::Null)
    }

    /// Sets `key` of the object at `parent`. `null` removes it.
    fn set(&mut self, parent: &str, key: &str, value: Value) {
        let Some(entries) = self.manifest.pointer_mut(parent).and_then(Value::as_object_mut) else { return };
        let path = format!("{parent}/{}", escape_step(key));
        if value.is_null() {
            entries.shift_remove(key);
            self.patch.push(json!({"op": "remove", "path": path}));
        } else {
            entries.insert(key.to_owned(), value.clone());
            self.patch.push(json!({"op": "add", "path": path, "value": value}));
        }
    }
}
