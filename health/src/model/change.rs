//! Describes a change to one setting. Rules, causes and forms all use this type.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::text::credentials;
use crate::{Container, Field, Setting, Template, Workload};

/// A change to one setting, from the value that the caller read to the value that they want. `null` means not set.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
pub struct Change {
    /// The name of the container. It is left out for `terminationGracePeriodSeconds` and `progressDeadlineSeconds`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub container: Option<String>,
    pub field: Field,
    pub from: Value,
    pub to: Value,
}

/// The body of an edit. All of its changes are applied together, or none is.
#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Changes {
    pub changes: Vec<Change>,
}

/// One value within a setting, before and after a change. `null` means not set.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Difference {
    /// The path to the value, such as `httpGet.port`. It is empty for a setting that is one value.
    pub path: String,
    pub from: Option<String>,
    pub to: Option<String>,
}

impl Change {
    /// Creates a change from the value that `workload` stores now.
    pub fn of(workload: &Workload, container: Option<&str>, field: Field, to: Value) -> Change {
        let from = Setting::value_of(workload.setting(container, field));
        Change { container: container.map(str::to_owned), field, from, to }
    }

    /// Returns the name of the setting for messages, such as `readiness probe of app`.
    pub fn subject(&self) -> String {
        self.field.subject(self.container.as_deref())
    }

    /// Returns each value that differs. It is not redacted.
    pub fn differences(&self) -> Vec<Difference> {
        differences(String::new(), &self.from, &self.to)
    }

    pub fn is_same_setting(&self, other: &Change) -> bool {
        self.field == other.field && self.container == other.container
    }

    /// Returns whether a probe gets a TCP check that it did not have.
    pub fn brings_tcp_check(&self) -> bool {
        self.field.probe().is_some()
            && self.to["tcpSocket"].is_object()
            && self.to["tcpSocket"] != self.from["tcpSocket"]
    }

    pub fn reversed(&self) -> Change {
        Change { from: self.to.clone(), to: self.from.clone(), ..self.clone() }
    }

    pub fn redacted(&self) -> Change {
        Change { from: credentials::setting(&self.from), to: credentials::setting(&self.to), ..self.clone() }
    }

    pub fn holds_credential(&self) -> bool {
        self.redacted() != *self
    }
}

impl Template {
    /// Returns the settings that differ. A container that `after` lacks is left out, because its settings were removed
    /// with it.
    pub(crate) fn changes_to(&self, after: &Template) -> Vec<Change> {
        let of_containers = after.containers.iter().flat_map(|container| {
            let older = self.container(&container.name);
            let settings = move |field| (older.and_then(|older| older.setting(field)), container.setting(field));
            Field::OF_CONTAINER.map(|field| (Some(&container.name), field, settings(field)))
        });
        let grace = (None, Field::Grace, (self.grace.as_ref(), after.grace.as_ref()));
        let changes =
            of_containers.chain([grace]).filter(|(.., (from, to))| from != to).map(|(container, field, (from, to))| {
                Change {
                    container: container.cloned(),
                    field,
                    from: Setting::value_of(from),
                    to: Setting::value_of(to),
                }
            });
        // The settings are compared as values too, because a ControllerRevision sorts its keys.
        changes.filter(|change| change.from != change.to).collect()
    }

    /// Returns a copy with each `to` applied, valid or not. A change to something that is not in the template is
    /// skipped.
    pub fn with_changes(&self, changes: &[Change]) -> Template {
        let mut draft = self.clone();
        for change in changes {
            if let Some(slot) = draft.slot(change) {
                *slot = Setting::from_value(&change.to);
            }
        }
        draft.containers.iter_mut().for_each(Container::rewrite_liveness);
        draft.containers.iter_mut().for_each(Container::drop_unused_variables);
        draft
    }

    fn slot(&mut self, change: &Change) -> Option<&mut Option<Setting>> {
        if change.field == Field::Grace {
            return Some(&mut self.grace);
        }
        let container =
            self.containers.iter_mut().find(|container| Some(&container.name) == change.container.as_ref())?;
        container.slot(change.field)
    }
}

fn differences(path: String, from: &Value, to: &Value) -> Vec<Difference> {
    if from == to {
        return Vec::new();
    }
    if from.is_object() || to.is_object() {
        let keys =
            |value: &Value| value.as_object().into_iter().flat_map(|object| object.keys().cloned()).collect::<Vec<_>>();
        let removed = keys(from).into_iter().filter(|key| to.get(key).is_none());
        let nested = keys(to).into_iter().chain(removed).flat_map(|key| {
            let path = if path.is_empty() { key.clone() } else { format!("{path}.{key}") };
            differences(path, &from[&key], &to[&key])
        });
        return nested.collect();
    }
    let text = |value: &Value| (!value.is_null()).then(|| super::tree::as_text(value));
    vec![Difference { path, from: text(from), to: text(to) }]
}
