//! Lists the values of a chart that are worth a marker. Names decide what is tried, and a rendering proves it.

use std::collections::{BTreeMap, HashSet};

use health::Field;
use health::model::handler::handler_keys;
use serde_json::Value;

use super::templates::{Template, chains};
use crate::repository::goal::Goal;
use crate::repository::tree::{self, KeyPath};

/// A map with one of these keys describes a container, so a template may read more keys of it.
const CONTAINER_KEYS: [&str; 6] = ["image", "resources", "replicas", "replicaCount", "port", "livenessProbe"];
const MAX_SWITCHES: usize = 8;

/// A path in the values, and what it holds. That is `null` for a key that only a template names.
pub(super) type Slot = (KeyPath, Value);

#[derive(Clone, Copy, Debug, Eq, Hash, PartialEq)]
pub(super) enum Reach {
    /// The values that are named like the setting. They are few, so their markers seldom make a chart fail.
    Named,
    /// The values that the templates name near the setting, or that are named like it.
    Near,
    All,
}

pub(super) fn slots(values: &Value, template: &Template, field: Field, reach: Reach) -> Vec<Slot> {
    let text = if reach == Reach::All { template.all_text() } else { template.text_near(field) };
    let words: HashSet<&str> = text.split(|c: char| !c.is_alphanumeric() && !"_-".contains(c)).collect();
    let scope = &template.scope;
    let mut found = BTreeMap::new();
    let mut holders = vec![scope.clone()];
    tree::walk(values, &[], &mut |path, value| {
        // Helm copies `global` into each subchart, where it cannot be set.
        let is_copy = path.len() > 1 && path[path.len() - 1] == "global";
        let is_inside = path.starts_with(scope) || path[0] == "global";
        let is_named =
            path.iter().rfind(|key| key.parse::<usize>().is_err()).is_some_and(|key| words.contains(key.as_str()));
        if is_inside && !is_copy && (reach == Reach::All || is_named || is_named_like(path, field)) {
            found.insert(path.clone(), value.clone());
        }
        let is_holder = is_inside && CONTAINER_KEYS.iter().any(|key| value.get(key).is_some());
        holders.extend(
            (is_holder
                || (is_inside && value.as_object().is_some_and(|map| !map.is_empty()) && is_named_like(path, field)))
            .then(|| path.clone()),
        );
        !is_copy && (is_inside || scope.starts_with(path))
    });
    let named = if reach == Reach::All { template.own_text() } else { &text };
    for (is_absolute, keys) in chains(named) {
        for holder in if is_absolute { std::slice::from_ref(scope) } else { &holders[..] } {
            let path = [&holder[..], &keys].concat();
            let is_blocked = |depth: usize| {
                !tree::at(values, &path[..depth]).is_object() && !tree::at(values, &path[..depth]).is_null()
            };
            if (is_absolute || reach != Reach::All) && !(holder.len()..path.len()).any(is_blocked) {
                found.entry(path.clone()).or_insert_with(|| tree::at(values, &path).clone());
            }
        }
    }
    // A template can loop once for each replica, and a marker is a large number.
    found.retain(|path, value| value.is_object() || !has_word(&path[path.len() - 1..], &["replica", "shard"]));
    found.into_iter().filter(|(path, _)| reach != Reach::Named || is_named_like(path, field)).collect()
}

/// Returns the likeliest changes that turn a setting on or off, or that choose its handler.
pub(super) fn switches(slots: &[Slot], template: &Template, goal: &Goal, names: &[&str]) -> Vec<Slot> {
    let handler = |setting: &Value| handler_keys(setting).first().map(|key| key.to_string()).unwrap_or_default();
    let old = handler(&goal.change.from);
    let new = handler(&goal.change.to);
    let short = |key: &str| key.trim_end_matches("Get").trim_end_matches("Socket").to_owned();
    let flipped = |(path, value): &Slot| match value {
        Value::Bool(is_on) => Some((path.clone(), Value::Bool(!is_on))),
        Value::Null if has_word(&path[path.len() - 1..], &["enable"]) => Some((path.clone(), Value::Bool(true))),
        Value::String(text) if old != new && !new.is_empty() && *text == old => {
            Some((path.clone(), new.clone().into()))
        }
        Value::String(text) if old != new && !new.is_empty() && *text == short(&old) => {
            Some((path.clone(), short(&new).into()))
        }
        _ => None,
    };
    let near = template.text_near(goal.change.field);
    let score = |(path, _): &Slot| {
        let own = path.strip_prefix(&template.scope[..]).unwrap_or(path);
        let chain = format!(".Values.{}", own.join("."));
        let shared = own.iter().filter(|key| names.iter().any(|name| name.contains(&key.to_lowercase()))).count();
        4 * usize::from(near.contains(&chain)) + 4 * usize::from(is_named_like(path, goal.change.field)) + shared
    };
    let mut all: Vec<Slot> = slots.iter().filter_map(flipped).collect();
    all.sort_by_cached_key(|slot| (std::cmp::Reverse(score(slot)), slot.0.len()));
    all.truncate(MAX_SWITCHES);
    all
}

fn is_named_like(path: &[String], field: Field) -> bool {
    let words: &[&str] = match field {
        Field::StartupProbe => &["startup"],
        Field::LivenessProbe => &["liveness"],
        Field::ReadinessProbe => &["readiness"],
        Field::PostStart | Field::PreStop | Field::StopSignal => &["lifecycle", "prestop", "poststart"],
        Field::Grace => &["grace"],
        Field::ProgressDeadline => &["deadline"],
        Field::MaxUnavailable => &["strategy", "unavailable"],
    };
    has_word(path, words)
}

fn has_word(path: &[String], words: &[&str]) -> bool {
    path.iter().map(|key| key.to_lowercase()).any(|key| words.iter().any(|word| key.contains(word)))
}
