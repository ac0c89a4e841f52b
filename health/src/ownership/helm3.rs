//! Plans the bookkeeping for Helm 3, and for Helm 4 without server-side apply.
//!
//! Helm records a release in a Secret, which probescope never reads or writes. Helm's entry in `managedFields` is
//! therefore the only evidence of what the chart sets.

use serde_json::Value;

use super::Bookkeeping;
use super::edited::{Edited, EditedSetting, sleep_seconds};
use super::managed_fields::{Entry, entries};
use crate::gitops::{Claim, Driver};
use crate::model::handler::handler_keys;
use crate::model::template::DEFAULT_GRACE;
use crate::model::template::grace_of;

const RELEASE_ANNOTATION: &str = "/metadata/annotations/meta.helm.sh~1release-name";

/// The value that the chart has for a probe or hook.
enum ChartSetting {
    Handler(&'static str),
    Nothing,
    /// Helm does not take ownership of a value that is already set, so the chart may have adopted an edit without a
    /// trace.
    Unknown,
}

/// Returns Helm's entry, if Helm deploys the object without server-side apply.
pub(super) fn entry(object: &Value) -> Option<Entry<'_>> {
    deployer(object).filter(|entry| !entry.is_apply())
}

/// Returns the entry of the last deploy by Helm or by a server-side apply.
pub(super) fn deployer(object: &Value) -> Option<Entry<'_>> {
    // An entry stays behind when a release is moved to another tool.
    if Claim::of(object).is_some_and(|claim| matches!(claim.driver, Driver::Application | Driver::Kustomization)) {
        return None;
    }
    let deploys = |entry: &Entry<'_>| {
        let spec = &entry.fields()["f:spec"];
        let has_template = spec.get("f:template").or(spec.get("f:jobTemplate")).is_some();
        let is_helm = entry.manager().to_ascii_lowercase().contains("helm") || has_marked_release(*entry, object);
        (is_helm && !corrects_drift(*entry, object))
            || (entry.is_apply() && has_template && spec.to_string().contains("\"f:image\""))
    };
    entries(object).filter(deploys).max_by_key(|entry| (entry.time(), entry.is_apply()))
}

/// Helm's library writes under the name of the program that holds it, such as Rancher's `fleetagent`.
fn has_marked_release(entry: Entry<'_>, object: &Value) -> bool {
    // A person can write the annotation too, to let Helm adopt an object.
    let is_by_hand = entry.manager().starts_with("kubectl");
    !is_by_hand && entry.fields().get("f:spec").is_some() && entry.sets(object, RELEASE_ANNOTATION) == Some(true)
}

/// Flux deploys with server-side apply, and corrects drift with a patch under the same name. The `helm` command never
/// corrects drift, so its update is a deploy.
fn corrects_drift(entry: Entry<'_>, object: &Value) -> bool {
    let also_applies = entries(object).any(|other| other.is_apply() && other.manager() == entry.manager());
    !entry.is_apply() && also_applies && entry.manager() != "helm"
}

pub(super) fn plan(edited: &Edited<'_>, bookkeeping: &mut Bookkeeping) {
    let object = edited.object;
    let Some(helm) = entry(object) else { return };
    // Helm gets its fields back, so that its entry still shows later edits what the chart sets.
    for pointer in &edited.written {
        bookkeeping.release.give_back(helm, object, pointer);
    }
    // Helm also owns the defaults. Given back with another value, such a field would look like the chart's own.
    for field in edited.fields.iter().filter(|field| field.was_default) {
        bookkeeping.release.withhold(helm, object, &field.pointer);
    }
    let mut reasons: Vec<String> =
        edited.handlers.iter().filter_map(|setting| two_handlers(helm, object, setting)).collect();
    if let Some(grace) = &edited.grace {
        reasons.extend(long_sleep(helm, edited, grace).or_else(|| short_grace(helm, edited, grace)));
    }
    bookkeeping.blocks_deploy = (!reasons.is_empty()).then(|| {
        format!(
            "Helm deploys this workload without server-side apply, as Helm 3 does. {} \
             Make the change in the chart instead, or undo this edit before the next helm upgrade or helm rollback.",
            reasons.join(" ")
        )
    });
}

fn charted(helm: Entry<'_>, object: &Value, setting: &EditedSetting<'_>) -> ChartSetting {
    let deployed_since_edit = setting.earlier.is_some_and(|edit| helm.time() > Some(edit.at));
    let added_by_edit = setting.earlier.is_some_and(|edit| edit.change.from.is_null());
    let added_by_hand = entries(object).any(|entry| {
        let owns_whole = entry.owned(object, &setting.pointer).is_some_and(|fields| fields.get(".").is_some());
        owns_whole && entry.time() >= helm.time()
    });
    match helm.handlers(object, &setting.pointer)[..] {
        // A deploy succeeded while the edit's handler was set, so the chart no longer has the recorded handler.
        [handler] if deployed_since_edit && !handler_keys(setting.before).contains(&handler) => ChartSetting::Unknown,
        [handler] => ChartSetting::Handler(handler),
        // The entry can still list a handler that the chart has dropped, next to the current one.
        [_, _, ..] => ChartSetting::Unknown,
        [] if setting.before.is_null() || added_by_hand || (added_by_edit && !deployed_since_edit) => {
            ChartSetting::Nothing
        }
        [] => ChartSetting::Unknown,
    }
}

fn two_handlers(helm: Entry<'_>, object: &Value, setting: &EditedSetting<'_>) -> Option<String> {
    let handler = setting.handler().filter(|handler| !handler_keys(setting.before).contains(handler))?;
    let subject = &setting.subject;
    match charted(helm, object, setting) {
        ChartSetting::Handler(charted) if charted != handler => Some(format!(
            "The next deploy would add the chart's {charted} to the {subject}, and would not remove {handler}. \
             The API server refuses two handlers, so that deploy would fail."
        )),
        ChartSetting::Unknown => Some(format!(
            "If the chart sets the {subject}, the next deploy adds its handler, and does not remove {handler}. \
             The API server refuses two handlers, so that deploy may fail."
        )),
        _ => None,
    }
}

fn long_sleep(helm: Entry<'_>, edited: &Edited<'_>, grace: &EditedSetting<'_>) -> Option<String> {
    let restored = grace_of(grace.original());
    let outlasts = |hook: &&EditedSetting<'_>| !matches!(charted(helm, edited.object, hook), ChartSetting::Handler(_));
    let hook = edited.hooks_sleeping_over(restored).filter(|hook| hook.is_changed()).find(outlasts)?;
    Some(format!(
        "If the chart sets the grace period, the next deploy restores {restored} and keeps the {}. \
         The API server refuses a sleep that is longer than the grace period, so that deploy may fail.",
        hook.subject
    ))
}

/// Explains why a shorter grace period may block the next deploy. Helm also owns the defaults of an object that it
/// creates, so only a non-default value is known to come from the chart.
fn short_grace(helm: Entry<'_>, edited: &Edited<'_>, grace: &EditedSetting<'_>) -> Option<String> {
    let seconds = grace_of(grace.after);
    let comes_back = |hook: &&EditedSetting<'_>| {
        sleep_seconds(hook.original()) > Some(seconds) && helm.handlers(edited.object, &hook.pointer) == ["sleep"]
    };
    let may_outlast = grace.is_changed() && grace_of(grace.original()) == DEFAULT_GRACE;
    let hook = edited.hooks().find(comes_back).filter(|_| may_outlast)?;
    Some(format!(
        "Unless the chart sets the grace period, the next deploy keeps {seconds} and restores the {}. \
         The API server refuses a sleep that is longer than the grace period, so that deploy may fail.",
        hook.subject
    ))
}
