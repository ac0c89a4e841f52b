//! Tells, for each field that an edit changes, whether Helm's next upgrade puts the old value back.
//!
//! Helm restores only what the chart sets. Its entry in `managedFields` shows what that is.

use serde_json::Value;

use super::managed_fields::{Entry, entries, escape_step};
use super::{Bookkeeping, Defaults, helm3};
use crate::edit::place;
use crate::gitops::{FieldRevert, Revert};
use crate::model::handler::handler_keys;
use crate::text::words;
use crate::{Change, Field, Workload};

/// One value that an edit changes, or a whole setting that it adds or removes.
pub(super) struct ChangedField<'a> {
    change: &'a Change,
    /// The keys below the setting.
    path: Vec<&'a str>,
    pub(super) pointer: String,
    before: &'a Value,
    /// Whether the value was the one that the cluster fills in.
    pub(super) was_default: bool,
}

impl<'a> ChangedField<'a> {
    pub(super) fn all(workload: &Workload, changes: &'a [Change]) -> Vec<ChangedField<'a>> {
        let of_change = |change: &'a Change| {
            let setting = place(workload, change).ok()?.setting;
            let field = move |(path, before): (Vec<&'a str>, &'a Value)| {
                let key = path.last().copied().unwrap_or(change.field.key());
                let default = Defaults::of(workload, change.field).of_key(key).or((key == "path").then(|| "/".into()));
                let pointer =
                    path.iter().fold(setting.clone(), |pointer, key| format!("{pointer}/{}", escape_step(key)));
                ChangedField { change, was_default: default.as_ref() == Some(before), path, pointer, before }
            };
            Some(differing(&change.from, &change.to).into_iter().map(field))
        };
        changes.iter().filter_map(of_change).flatten().collect()
    }

    fn describe(&self) -> String {
        match self.path.join(".").as_str() {
            "" => format!("the {}", self.change.subject()),
            path => format!("{} of the {}", words::code(path), self.change.subject()),
        }
    }
}

/// Returns the path and the old value of each difference. A new type of handler counts as a change of the old one.
fn differing<'a>(from: &'a Value, to: &'a Value) -> Vec<(Vec<&'a str>, &'a Value)> {
    let (Value::Object(before), Value::Object(after)) = (from, to) else {
        return Vec::from_iter((from != to).then_some((Vec::new(), from)));
    };
    let replaces_handler = |key: &&String| !handler_keys(from).is_empty() && handler_keys(to).contains(&key.as_str());
    let added = after.keys().filter(|key| !before.contains_key(*key) && !replaces_handler(key));
    let below = |key: &'a String| {
        let inner = differing(&from[key], &to[key]).into_iter();
        inner.map(move |(path, old)| ([vec![key.as_str()], path].concat(), old))
    };
    before.keys().chain(added).flat_map(below).collect()
}

/// Returns the fate of each changed field. The list is empty if `object` has no record of Helm's deploy.
///
/// `bookkeeping` is `None` if the changes have been applied.
pub fn helm_outlook(
    object: &Value,
    workload: &Workload,
    changes: &[Change],
    bookkeeping: Option<&Bookkeeping>,
) -> Vec<FieldRevert> {
    let Some(helm) = helm3::deployer(object) else { return Vec::new() };
    let judge = |field: ChangedField<'_>| {
        let is_granted = bookkeeping.is_some_and(|planned| planned.release.grants_to(helm, object, &field.pointer));
        let what = field.describe();
        let (revert, summary) = match fate(helm, object, workload, &field, is_granted) {
            Fate::Reverted => (Revert::Later, format!("The next upgrade or rollback reverts the change to {what}.")),
            Fate::Stays => (Revert::Never, format!("The change to {what} stays, because the chart does not set it.")),
            Fate::StaysUnlessDefault => (
                Revert::Maybe,
                format!("The change to {what} stays, unless the chart spells out the default, {}.", field.before),
            ),
            Fate::StaysUntilManifestChanges => (
                Revert::Maybe,
                format!(
                    "The change to {what} stays until a release changes that part of the manifest. For a setting of a \
                     container, a new image is enough."
                ),
            ),
            Fate::Unknown => (
                Revert::Maybe,
                format!("It is not known whether the chart sets {what}, because that was changed after a deploy."),
            ),
        };
        let Change { container, field: setting, .. } = field.change.clone();
        FieldRevert { container, field: setting, path: field.path.join("."), revert, summary }
    };
    ChangedField::all(workload, changes).into_iter().map(judge).collect()
}

enum Fate {
    Reverted,
    Stays,
    StaysUnlessDefault,
    StaysUntilManifestChanges,
    Unknown,
}

fn fate(helm: Entry<'_>, object: &Value, workload: &Workload, field: &ChangedField<'_>, is_granted: bool) -> Fate {
    // Helm 3 patches a custom resource with only the difference between two manifests.
    if !helm.is_apply() && workload.source().kind.is_custom() {
        return Fate::StaysUntilManifestChanges;
    }
    // A list that is owned as a whole is also restored as a whole.
    let owns = |entry: Entry<'_>| entry.path_to(object, &field.pointer).is_some_and(|path| entry.at(&path).is_some());
    let is_taken = entries(object).any(|other| other.0 != helm.0 && owns(other));
    match helm.is_apply() {
        true if owns(helm) || is_granted => Fate::Reverted,
        // An edit leaves the grace period without an owner, whoever had set it.
        true if is_taken || (field.change.field == Field::Grace && !field.was_default) => Fate::Unknown,
        true => Fate::Stays,
        // Without server-side apply, Helm also owns the defaults that the cluster has filled in.
        false if field.was_default => Fate::StaysUnlessDefault,
        false if owns(helm) => Fate::Reverted,
        false if field.before.is_null() => Fate::Stays,
        false => Fate::Unknown,
    }
}
