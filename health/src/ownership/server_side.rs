//! Plans the bookkeeping for server-side apply, which Helm 4, Flux and `kubectl apply --server-side` use.

use serde_json::{Value, json};

use super::Bookkeeping;
use super::edited::{Edited, EditedSetting};
use super::managed_fields::{Entry, entries, fields_of};
use crate::Seconds;
use crate::model::template::DEFAULT_GRACE;
use crate::model::template::grace_of;

pub(super) fn plan(edited: &Edited<'_>, bookkeeping: &mut Bookkeeping) {
    give_back(edited, bookkeeping);
    for setting in &edited.handlers {
        hand_over_handler(edited.object, setting, bookkeeping);
    }
    if let Some(grace) = &edited.grace {
        hand_over_long_sleeps(edited, grace, bookkeeping);
        hand_over_short_grace(edited, grace, bookkeeping);
    }
}

/// Returns the latest applier that `fits`. Only one manager gets a field, because two owners would conflict on deploy.
fn latest_applier<'a>(object: &'a Value, fits: impl Fn(Entry<'a>) -> bool) -> Option<Entry<'a>> {
    entries(object).filter(|entry| entry.is_apply() && fits(*entry)).max_by_key(|entry| entry.time())
}

/// Returns the manager that applies the container of `setting`.
fn container_applier<'a>(object: &'a Value, setting: &EditedSetting<'_>) -> Option<Entry<'a>> {
    latest_applier(object, |entry| entry.sets(object, &setting.pointer).is_some())
}

/// Gives the edited fields back to their owner, because a write takes them away. The next deploy then acts as it would
/// have without the edit. A removed setting is given back too, to record that the manifest has it.
fn give_back(edited: &Edited<'_>, bookkeeping: &mut Bookkeeping) {
    let object = edited.object;
    // A changed grace period stays unowned. That tells a later edit that the deployed value is not known.
    let is_grace = |pointer: &str| edited.grace.as_ref().is_some_and(|grace| grace.pointer == pointer);
    for pointer in edited.written.iter().filter(|pointer| !is_grace(pointer)) {
        let owns = |entry: Entry<'_>| entry.path_to(object, pointer).is_some_and(|path| entry.at(&path).is_some());
        if let Some(applier) = latest_applier(object, owns) {
            bookkeeping.release.give_back(applier, object, pointer);
        }
    }
}

/// Gives the edit's handler to the deployer. The next deploy adds its own handler again, so it must remove this one.
fn hand_over_handler(object: &Value, setting: &EditedSetting<'_>, bookkeeping: &mut Bookkeeping) {
    let Some(handler) = setting.handler() else { return };
    let with_handler = latest_applier(object, |entry| !entry.handlers(object, &setting.pointer).is_empty());
    let applier = with_handler.or_else(|| container_applier(object, setting).filter(|_| was_replaced(object, setting)));
    if let Some(applier) = applier.filter(|entry| !entry.handlers(object, &setting.pointer).contains(&handler)) {
        let fields = json!({format!("f:{handler}"): fields_of(&setting.after[handler])});
        bookkeeping.release.hand_over(applier, object, &setting.pointer, &fields);
    }
}

/// Returns whether an edit whose fields were never released replaced the handler. An edit that added the whole setting
/// also owns `.`.
fn was_replaced(object: &Value, setting: &EditedSetting<'_>) -> bool {
    entries(object).filter(|entry| entry.is_own()).any(|own| {
        let mut handlers = own.handlers(object, &setting.pointer).into_iter();
        own.owned(object, &setting.pointer).is_some_and(|fields| {
            fields.get(".").is_none() && handlers.any(|handler| fields[format!("f:{handler}")].get(".").is_some())
        })
    })
}

/// Gives added sleep hooks to the deployer, so that the next deploy removes them. A sleep must not be longer than the
/// grace period that the deploy restores.
fn hand_over_long_sleeps(edited: &Edited<'_>, grace: &EditedSetting<'_>, bookkeeping: &mut Bookkeeping) {
    let object = edited.object;
    let is_applied = latest_applier(object, |entry| entry.owned(object, &grace.pointer).is_some()).is_some();
    let restored = match grace_of(grace.original()) {
        seconds if is_applied || grace.earlier.is_some() => seconds,
        DEFAULT_GRACE => return,
        // Someone has changed the grace period, so the manifest may have any value.
        _ => Seconds::ZERO,
    };
    for hook in edited.hooks_sleeping_over(restored).filter(|hook| hook.is_changed() || grace.is_changed()) {
        let Some(applier) = container_applier(object, hook) else { continue };
        if applier.owned(object, &hook.pointer).is_none() {
            bookkeeping.release.hand_over(applier, object, &hook.pointer, &fields_of(hook.after));
            bookkeeping.warnings.push(hook.removed_by_deploy());
        }
    }
}

/// Gives a short grace period to the deployer. If the manifest lacks it, it would otherwise remain after the next
/// deploy, which may restore a longer sleep.
fn hand_over_short_grace(edited: &Edited<'_>, grace: &EditedSetting<'_>, bookkeeping: &mut Bookkeeping) {
    let object = edited.object;
    let sleeps = |entry: Entry<'_>| edited.hooks().any(|hook| entry.handlers(object, &hook.pointer).contains(&"sleep"));
    if grace.is_changed()
        && grace_of(grace.after) < DEFAULT_GRACE
        && let Some(applier) = latest_applier(object, sleeps)
    {
        bookkeeping.release.hand_over(applier, object, &grace.pointer, &json!({}));
    }
}
