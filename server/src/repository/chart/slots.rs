//! Lists the values of a chart that are worth a marker. Names decide what is tried, and a rendering proves it.

use std::collections::{BTreeMap, HashSet};

use health::model::handler::handler_keys;
use health::model::tree::{self, KeyPath};
use health::{Field, ProbeKind};
use serde_json::Value;

use super::names::{has_word, is_named_like, last, may_hold};
use super::templates::{Template, chains};
use crate::repository::goal::Goal;

/// A map with one of these keys describes a container, so a template may read more keys of it.
const CONTAINER_KEYS: [&str; 6] = ["image", "resources", "replicas", "replicaCount", "port", "livenessProbe"];
const MAX_SWITCHES: usize = 4;

/// A path in the values, and what it holds. That is `null` for a key that only a template names.
pub(super) type Slot = (KeyPath, Value);

#[derive(Clone, Copy, Debug, Eq, Hash, PartialEq)]
pub(super) enum Reach {
    /// The values that are named like the setting. They are few, so their markers seldom make a chart fail.
    Named,
    /// The values that the templates name near the setting, or that are named like it.
    Near,
    /// The maps that are named for any field of a container or a pod.
    General,
}

pub(super) fn slots(values: &Value, template: &Template, field: Field, reach: Reach) -> Vec<Slot> {
    let text = if reach == Reach::General { template.included_text() } else { template.text_near(field) };
    let scope = &template.scope;
    let chains = chains(&text);
    // A key in a chain from `.Values` names one value. Anywhere else, it can name any value with that key.
    let tokens = text.split(|c: char| !c.is_alphanumeric() && !"_-.".contains(c));
    let words: HashSet<&str> =
        tokens.filter(|token| !token.contains(".Values.")).flat_map(|it| it.split('.')).collect();
    let is_in_chain = |path: &[String]| {
        let own = path.strip_prefix(&scope[..]).unwrap_or(path);
        let keys = tree::without_indices(own);
        !keys.is_empty() && chains.iter().any(|(is_absolute, chain)| *is_absolute && chain.starts_with(keys))
    };
    let mut found = BTreeMap::new();
    let mut holders = vec![scope.clone()];
    tree::walk(values, &[], &mut |path, value| {
        // Helm copies `global` into each subchart, where it cannot be set.
        let is_copy = path.len() > 1 && path[path.len() - 1] == "global";
        let is_inside = path.starts_with(scope) || path[0] == "global";
        let is_named = tree::without_indices(path).last().is_some_and(|key| words.contains(key.as_str()));
        if is_inside && !is_copy && (is_named || is_in_chain(path) || is_named_like(path, field)) {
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
    for (is_absolute, keys) in chains {
        for holder in if is_absolute { std::slice::from_ref(scope) } else { &holders[..] } {
            let path = [&holder[..], &keys].concat();
            let is_blocked = |depth: usize| {
                !tree::at(values, &path[..depth]).is_object() && !tree::at(values, &path[..depth]).is_null()
            };
            if !(holder.len()..path.len()).any(is_blocked) {
                found.entry(path.clone()).or_insert_with(|| tree::at(values, &path).clone());
            }
        }
    }
    // A template can loop once for each replica, and a marker is a large number.
    found.retain(|path, value| value.is_object() || !has_word(last(path), &["replica", "shard"]));
    found.retain(|path, value| match reach {
        Reach::Named => is_named_like(path, field),
        Reach::Near => true,
        Reach::General => (may_hold(path, field) && !is_for_a_probe(path)) || value.get("image").is_some(),
    });
    found.into_iter().collect()
}

pub(super) fn is_for_a_probe(path: &[String]) -> bool {
    ProbeKind::ALL.iter().any(|kind| is_named_like(path, kind.field()))
}

/// Returns the likeliest changes that turn a setting on or off, or that choose its handler.
pub(super) fn switches(slots: &[Slot], template: &Template, goal: &Goal, names: &[&str]) -> Vec<Slot> {
    let handler = |setting: &Value| handler_keys(setting).first().map(|key| key.to_string()).unwrap_or_default();
    let old = handler(&goal.change.from);
    let new = handler(&goal.change.to);
    let short = |key: &str| key.trim_end_matches("Get").trim_end_matches("Socket").to_owned();
    let flipped = |(path, value): &Slot| match value {
        Value::Bool(is_on) => Some((path.clone(), Value::Bool(!is_on))),
        Value::Null if has_word(last(path), &["enable"]) => Some((path.clone(), Value::Bool(true))),
        Value::String(text) if old != new && !new.is_empty() && *text == old => {
            Some((path.clone(), new.clone().into()))
        }
        Value::String(text) if old != new && !new.is_empty() && *text == short(&old) => {
            Some((path.clone(), short(&new).into()))
        }
        _ => None,
    };
    let near = template.text_near(goal.change.field);
    let score = |slot: &Slot| {
        affinity(slot, template, &near, &Value::Null, names)
            + 8 * usize::from(is_named_like(&slot.0, goal.change.field))
    };
    // To turn something off gives no setting.
    let is_useful =
        |(path, value): &Slot| goal.change.to.is_null() || *value != false || !has_word(last(path), &["enable"]);
    let mut all: Vec<Slot> = slots.iter().filter_map(flipped).filter(is_useful).collect();
    all.sort_by_cached_key(|slot| (std::cmp::Reverse(score(slot)), slot.0.len()));
    all.truncate(MAX_SWITCHES);
    all
}

/// Rates how likely a value is to be for one container's setting, of the many that a chart can have. `near` is the
/// text near the setting, and `names` are those of the workload and the container.
pub(super) fn affinity(
    (path, value): &Slot,
    template: &Template,
    near: &str,
    rendered: &Value,
    names: &[&str],
) -> usize {
    let own = path.strip_prefix(&template.scope[..]).unwrap_or(path);
    let shared = own.iter().filter(|key| names.iter().any(|name| name.contains(&key.to_lowercase()))).count();
    let fields = [value, &value["spec"]].into_iter().filter_map(Value::as_object).flatten();
    let agrees = fields.filter_map(|(key, entry)| Some(rendered.get(key)? == entry)).min();
    8 * usize::from(template.names(near, path))
        + 3 * usize::from(agrees == Some(true))
        + 2 * shared
        + usize::from(!value.is_null())
}

/// Returns the outermost list that `slot` is in.
pub(super) fn list_above<'a>(values: &Value, slot: &'a [String]) -> Option<&'a [String]> {
    (1..slot.len()).map(|depth| &slot[..depth]).find(|above| tree::at(values, above).is_array())
}
