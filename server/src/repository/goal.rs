//! Turns a wanted setting into the fewest changes to an object.

use health::deploy::Defaults;
use health::{Change, Field, Setting, Workload, edit, redact};
use serde_json::Value;

use super::WriteError;
use super::tree::{self, KeyPath};

/// The settings that a source must give. Only the `to` of each change decides.
#[derive(Clone)]
pub(crate) struct Wanted {
    pub(crate) changes: Vec<Change>,
    /// Whether the values were read from a cluster, which fills in defaults that a manifest need not have.
    pub(crate) has_defaults: bool,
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
}

/// A path in an object, and the value that it gets. `null` removes it.
pub(super) type Step = (KeyPath, Value);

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
        Ok(Goal { change, path, container_depth, defaults: Defaults::of(workload, field) })
    }

    /// Returns the goals that `object` does not meet yet.
    pub(super) fn all(object: &Value, workload: &Workload, wanted: &Wanted) -> Result<Vec<Goal>, WriteError> {
        let mut goals: Vec<Goal> = Vec::new();
        for asked in &wanted.changes {
            let mut goal =
                Goal::of(object, workload, asked.container.as_deref(), asked.field).map_err(WriteError::NoPlace)?;
            let to = unmasked(&asked.to, &goal.change.from, &redact::setting(&goal.change.from));
            let normal = goal.defaults.without(&to);
            for (path, value) in goal.changes(&goal.change.from, &to) {
                // The cluster drops a key that it does not know, so its absence there asks for no removal.
                let was_seen = !tree::at(&asked.from, &path).is_null();
                if !value.is_null() || was_seen || path.last().is_none_or(|key| Defaults::is_known_key(key)) {
                    let is_new = wanted.has_defaults && tree::at(&goal.change.from, &path).is_null();
                    let value = if is_new { tree::at(&normal, &path) } else { &value };
                    tree::assign(&mut goal.change.to, &path, value);
                }
            }
            if goal.change.to.to_string().contains(redact::MASK) {
                let subject = asked.subject();
                return Err(WriteError::invalid(format!(
                    "the {subject} has a hidden credential, which is never written"
                )));
            }
            if goals.iter().any(|known| known.path == goal.path) {
                return Err(WriteError::invalid(format!("the {} is changed twice", asked.subject())));
            }
            goals.extend((goal.change.to != goal.change.from).then_some(goal));
        }
        let changes = Vec::from_iter(goals.iter().map(|goal| goal.change.clone()));
        edit::validate(workload, &changes)
            .map_err(|refusal| WriteError::invalid(redact::text(&refusal.to_string())))?;
        Ok(goals)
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
    fn changes(&self, now: &Value, wanted: &Value) -> Vec<Step> {
        let mut steps: Vec<Step> = Vec::new();
        for mut path in tree::differences(&self.defaults.without(now), &self.defaults.without(wanted)) {
            tree::end_at_list(&mut path, wanted);
            steps.push((path.clone(), tree::at(wanted, &path).clone()));
        }
        steps.dedup();
        steps.sort_by_key(|(_, value)| value.is_null());
        steps
    }
}

/// Puts back each credential that is hidden in `wanted`, where the source has one at the same place.
fn unmasked(wanted: &Value, source: &Value, masked_source: &Value) -> Value {
    let mut whole = wanted.clone();
    tree::walk(wanted, &[], &mut |path, value| {
        if value.as_str().is_some_and(|text| text.contains(redact::MASK)) && tree::at(masked_source, path) == value {
            tree::set(&mut whole, path, tree::at(source, path).clone());
        }
        true
    });
    whole
}
