//! Turns a wanted setting into the fewest changes to an object.

use health::model::handler::handler_keys;
use health::model::tree::{self, KeyPath, Step};
use health::ownership::Defaults;
use health::{Change, Field, ProbeKind, Setting, Workload, edit, redact};
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use super::patch::has_variable;
use super::{WriteError, conflict};

/// The settings that a source must give.
#[derive(Clone, Deserialize)]
pub(crate) struct Wanted {
    pub(crate) changes: Vec<Asked>,
    #[serde(skip)]
    pub(super) origin: Origin,
}

/// A change as an edit has it. Without `from`, the source gets all of `to`, whatever it has now.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Asked {
    #[serde(default)]
    pub(super) container: Option<String>,
    pub(super) field: Field,
    #[serde(default, deserialize_with = "also_if_null")]
    pub(super) from: Option<Value>,
    pub(crate) to: Value,
}

#[derive(Clone, Copy, Default, Eq, PartialEq)]
pub(super) enum Origin {
    #[default]
    Edit,
    /// A cluster fills in defaults that a manifest need not have.
    Cluster,
    /// A rule works from the defaults of variables, which an environment may not use.
    Rule,
}

fn also_if_null<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Value>, D::Error> {
    Value::deserialize(deserializer).map(Some)
}

impl Wanted {
    pub(super) fn fix(changes: &[Change]) -> Wanted {
        let asked = |Change { container, field, from, to }| Asked { container, field, from: Some(from), to };
        Wanted { changes: changes.iter().cloned().map(asked).collect(), origin: Origin::Rule }
    }
}

/// One setting, as the rendered object must have it.
#[derive(Clone)]
pub(super) struct Goal {
    /// Its `from` is what the source gives now, and its `to` differs only where it must.
    pub(super) change: Change,
    pub(super) path: KeyPath,
    /// The number of steps in `path` that lead to the container. It is 0 for a setting outside the containers.
    pub(super) container_depth: usize,
    pub(super) defaults: Defaults,
    /// The values that stay as they are, because the source has a variable there.
    pub(super) variables: Vec<String>,
}

impl Goal {
    /// Returns a goal that the object already meets.
    pub(super) fn of(
        object: &Value,
        workload: &Workload,
        container: Option<&str>,
        field: Field,
    ) -> Result<Goal, String> {
        let mut change = Change::of(workload, container, field, Value::Null);
        // A cluster always stores `maxUnavailable`, but a manifest may leave it out.
        let stored = Workload { max_unavailable: Setting::from_value(&1.into()), ..workload.clone() };
        let place = edit::place(&stored, &change).map_err(|refusal| refusal.to_string())?;
        let path = tree::path_of(&place.setting);
        change.from = tree::at(object, &path).clone();
        change.to = change.from.clone();
        let container_depth = place.container.map_or(0, |pointer| tree::path_of(&pointer).len());
        Ok(Goal { change, path, container_depth, defaults: Defaults::of(workload, field), variables: Vec::new() })
    }

    /// Returns the goals that `object` does not meet yet, and those in which a variable stays. `place` names the
    /// source in a refusal.
    pub(super) fn all(
        place: &str,
        object: &Value,
        workload: &Workload,
        wanted: &Wanted,
    ) -> Result<Vec<Goal>, WriteError> {
        let mut goals: Vec<Goal> = Vec::new();
        let mut conflicts = Vec::new();
        let mut to_validate = Vec::new();
        for asked in &wanted.changes {
            let mut goal =
                Goal::of(object, workload, asked.container.as_deref(), asked.field).map_err(WriteError::NoPlace)?;
            let subject = goal.change.subject();
            let from = asked.from.as_ref().map(|from| goal.unmasked(from));
            let to = goal.unmasked(&asked.to);
            let steps = match from {
                Some(from) => {
                    conflict::replay(&goal, &from, &to).map_err(|more| conflicts.extend(more)).unwrap_or_default()
                }
                None => goal.steps_to_all_of(&to, wanted.origin),
            };
            steps.iter().for_each(|(path, value)| tree::apply(&mut goal.change.to, path, value.as_ref()));
            if goal.change.to.to_string().contains(redact::MASK) {
                return Err(WriteError::Failed(format!(
                    "the {subject} has a hidden credential, which is never written"
                )));
            } else if goals.iter().any(|known| known.path == goal.path) {
                return Err(WriteError::Failed(format!("the {subject} is changed twice")));
            } else if wanted.origin == Origin::Rule && goal.may_copy_a_variable(object) {
                let reason = "would copy the default of a variable, which an environment may not use";
                return Err(WriteError::NoPlace(format!("{place}: The new {subject} {reason}.")));
            }
            // The cluster gets a value in place of each variable.
            let valid = if has_variable(&goal.change.to) { to } else { goal.change.to.clone() };
            let is_known = wanted.origin != Origin::Rule || !has_variable(&goal.change.to);
            to_validate.extend((!steps.is_empty() && is_known).then(|| Change { to: valid, ..goal.change.clone() }));
            goals.extend((!steps.is_empty() || !goal.variables.is_empty()).then_some(goal));
        }
        if !conflicts.is_empty() {
            return Err(WriteError::NoPlace(format!(
                "{place}: This is a conflict. The source does not have what the edit started from.\n\n{}\n\n\
                 If the edit should win, take \"from\" out of that change.",
                conflicts.join("\n\n")
            )));
        }
        edit::validate(workload, &to_validate)
            .map_err(|refusal| WriteError::Failed(redact::text(&refusal.to_string())))?;
        Ok(goals)
    }

    /// Returns the steps that give the setting all of `wanted`, but for the values that come from a variable.
    fn steps_to_all_of(&mut self, wanted: &Value, origin: Origin) -> Vec<Step> {
        let normal = self.defaults.without(wanted);
        let mut steps = Vec::new();
        for (path, value) in self.changes(&self.change.from, wanted) {
            let now = tree::at(&self.change.from, &path);
            // A shell's own variable is in the cluster too.
            if has_variable(now) && value.as_ref().is_some_and(|value| !has_variable(value)) {
                self.variables.push(self.name_of(&path));
            } else if origin == Origin::Cluster && now.is_null() {
                steps.push((path.clone(), Some(tree::at(&normal, &path).clone())));
            // The cluster drops a key that it does not know, so its absence there asks for no removal.
            } else if value.is_some() || path.last().is_none_or(|key| Defaults::is_known_key(key)) {
                steps.push((path, value));
            }
        }
        steps
    }

    /// Returns a name such as `liveness probe of app, httpGet.port`.
    pub(super) fn name_of(&self, path: &[String]) -> String {
        let within = if path.is_empty() { String::new() } else { format!(", {}", path.join(".")) };
        self.change.subject() + &within
    }

    /// Returns whether a probe gets a handler in a container whose ports or probes have a variable.
    fn may_copy_a_variable(&self, object: &Value) -> bool {
        let container = tree::at(object, &self.path[..self.container_depth]);
        let probes = ProbeKind::ALL.map(|kind| &container[kind.field().key()]);
        let addresses = probes.iter().flat_map(|probe| ["httpGet", "tcpSocket", "grpc"].map(|key| &probe[key]));
        let is_new =
            self.change.field.probe().is_some() && handler_keys(&self.change.from) != handler_keys(&self.change.to);
        is_new && addresses.chain([&container["ports"]]).any(has_variable)
    }

    /// Returns what must still change in `object`. What is added comes before what is removed.
    pub(super) fn steps(&self, object: &Value) -> Vec<Step> {
        let changes = self.changes(tree::at(object, &self.path), &self.change.to).into_iter();
        changes.map(|(within, value)| ([&self.path[..], &within].concat(), value)).collect()
    }

    /// Counts the single values in which `object` differs from the goal.
    pub(super) fn distance(&self, object: &Value) -> usize {
        let now = self.defaults.without(tree::at(object, &self.path));
        let wanted = self.defaults.without(&self.change.to);
        let size = |value: &Value| {
            let mut size = 1;
            tree::walk(value, &[], &mut |_, _| {
                size += 1;
                true
            });
            size
        };
        let differences = tree::differences(&now, &wanted).into_iter();
        differences.map(|path| size(tree::at(&now, &path)).max(size(tree::at(&wanted, &path)))).sum()
    }

    /// Returns the container of `like` in another rendering of that object, where it may have another index. For a
    /// setting outside the containers, it returns the whole object.
    pub(super) fn holder<'a>(&self, object: &'a Value, like: &Value) -> &'a Value {
        let path = &self.path[..self.container_depth];
        let name = &tree::at(like, path)["name"];
        let list = path.split_last().and_then(|(_, list)| tree::at(object, list).as_array());
        let named = list.map(|list| list.iter().find(|container| container["name"] == *name).unwrap_or(&Value::Null));
        named.unwrap_or_else(|| tree::at(object, path))
    }

    /// Returns the differences that remain when the cluster has filled in its defaults. A list changes as a whole.
    pub(super) fn changes(&self, now: &Value, wanted: &Value) -> Vec<Step> {
        let paths = tree::steps(&[], &self.defaults.without(now), &self.defaults.without(wanted)).into_iter();
        let mut steps = Vec::from_iter(paths.map(|(path, _)| {
            let value = tree::get(wanted, &path).filter(|value| !value.is_null()).cloned();
            (path, value)
        }));
        steps.sort_by_key(|(_, value)| value.is_none());
        steps
    }

    /// Puts back each credential that is hidden in `setting`, where the source has one at the same place.
    fn unmasked(&self, setting: &Value) -> Value {
        let masked_source = redact::setting(&self.change.from);
        let mut whole = setting.clone();
        tree::walk(setting, &[], &mut |path, value| {
            if value.as_str().is_some_and(|text| text.contains(redact::MASK)) && tree::at(&masked_source, path) == value
            {
                tree::set(&mut whole, path, tree::at(&self.change.from, path).clone());
            }
            true
        });
        whole
    }
}
