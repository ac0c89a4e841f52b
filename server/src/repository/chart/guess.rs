//! Guesses the values from their names. Most charts name a probe after its key, so one rendering can prove a guess.

use std::cmp::Reverse;

use health::model::tree::{self, KeyPath, Step};
use health::{Field, Timing};
use serde_json::Value;

use super::layer::Layer;
use super::marks::is_yaml_map;
use super::names::{has_word, is_named_like, last};
use super::slots::{Reach, Slot, affinity, slots};
use super::templates::{Template, chains};
use crate::repository::goal::Goal;
use crate::repository::yaml::YamlText;

const MAX_ROOTS: usize = 2;
/// A chart gives the setting only while one of these is on.
const SWITCHES: [&str; 3] = ["enabled", "enable", "create"];
/// With this switch, a chart takes the whole setting as it is written.
const CUSTOM: &str = "custom";
const SPEC: &str = "spec";

/// A value that may stand for the whole setting.
pub(super) struct Root {
    path: KeyPath,
    value: Value,
    /// The path and the text of the value, at or above this one, that the chart takes as a text of YAML.
    text: Option<(KeyPath, String)>,
    /// The keys that the templates read near the setting, at any depth.
    known_keys: Vec<String>,
}

/// Returns the likeliest values first. `names` are those of the workload and its container.
pub(super) fn roots(values: &Value, template: &Template, goal: &Goal, names: &[&str]) -> Vec<Root> {
    let field = goal.change.field;
    let near = template.text_near(field);
    let mut all = Vec::new();
    for (path, _) in slots(values, template, field, Reach::Near) {
        let Some(path) = root_at(values, &path, field) else { continue };
        let value = tree::at(values, &path).clone();
        if value.is_null() || value.is_object() == field.has_handler() || text_at(values, &path, field).is_some() {
            all.push((path, value));
        }
    }
    let score = |slot: &Slot| affinity(slot, template, &near, &goal.change.from, names);
    all.sort_by_cached_key(|slot| (Reverse(score(slot)), slot.0.len(), slot.0.clone()));
    all.dedup();
    let known_keys =
        Vec::from_iter(chains(&near).into_iter().flat_map(|(_, keys)| keys).chain(near.split('"').map(str::to_owned)));
    // A value that the template names in full leaves no doubt about the others.
    let is_named = |(path, _): &Slot| template.names(&near, path);
    let has_named = all.iter().any(is_named);
    let likely = all.into_iter().filter(|slot| !has_named || is_named(slot)).take(MAX_ROOTS);
    likely
        .map(|(path, value)| Root { text: text_at(values, &path, field), path, value, known_keys: known_keys.clone() })
        .collect()
}

fn text_at(values: &Value, path: &[String], field: Field) -> Option<(KeyPath, String)> {
    let holders = [path, &path[..path.len() - 1]].into_iter().filter(|_| field.has_handler());
    let mut texts = holders.filter_map(|holder| Some((holder.to_vec(), tree::at(values, holder).as_str()?.to_owned())));
    texts.find(|(_, text)| text.trim().is_empty() || is_yaml_map(text))
}

/// Returns the edit of a value such as `customLivenessProbe`, which takes the place of the probe at `root`.
pub(super) fn replacement(root: &Root, values: &Value, goal: &Goal) -> Option<Step> {
    let (_, above) = root.path.split_last().filter(|_| !goal.change.to.is_null())?;
    let name = format!("{CUSTOM}{}", goal.change.field.key());
    let (key, value) = tree::at(values, above).as_object()?.iter().find(|(key, _)| key.eq_ignore_ascii_case(&name))?;
    let is_unused = value.is_null() || value.as_object().is_some_and(|map| map.is_empty());
    is_unused.then(|| (tree::child(above, key), Some(goal.change.to.clone())))
}

/// Returns the path of the setting, if the value at `path` is named for it or for the map that it is in.
fn root_at(values: &Value, path: &[String], field: Field) -> Option<KeyPath> {
    let key = last(path);
    let is_above = match field {
        _ if has_word(key, &[CUSTOM]) => return None,
        _ if field.is_under_lifecycle() => has_word(key, &["lifecycle"]),
        Field::MaxUnavailable => key == ["rollingUpdate"],
        _ => field.probe().is_some() && key == ["probes"],
    };
    let is_itself = if field.is_under_lifecycle() { key == [field.key()] } else { is_named_like(key, field) };
    let short = field.key().trim_end_matches("Probe");
    let has_long = tree::at(values, path).get(field.key()).is_some();
    is_above.then(|| tree::child(path, if has_long { field.key() } else { short })).or(is_itself.then(|| path.to_vec()))
}

impl Root {
    fn knows(&self, key: &str) -> bool {
        self.value.get(key).is_some() || (self.known_keys.iter().any(|known| known == key) && self.is_listed())
    }

    /// Returns whether the value is absent or one of `probes`. Its own keys then do not show what the chart reads.
    fn is_listed(&self) -> bool {
        self.value.is_null() || self.path.iter().any(|key| key == "probes")
    }

    /// Returns the path and the value of the map that holds the fields of the setting.
    fn fields(&self) -> (KeyPath, &Value) {
        if self.knows(SPEC) {
            (tree::child(&self.path, SPEC), &self.value[SPEC])
        } else {
            (self.path.clone(), &self.value)
        }
    }

    fn turn_on(&self, keys: &[&str]) -> Vec<Step> {
        let off = keys.iter().filter(|key| self.knows(key) && self.value[**key] != true);
        off.map(|key| (tree::child(&self.path, key), Some(true.into()))).collect()
    }

    /// Returns the edit that makes the chart give a setting that it does not give now.
    pub(super) fn switch(&self, goal: &Goal) -> Vec<Step> {
        let may_have_one = goal.change.field.probe().is_some() || self.value.is_object();
        if goal.change.from.is_null() && may_have_one { self.turn_on(&SWITCHES) } else { Vec::new() }
    }

    /// Returns ways to write what still differs in `object`. They differ in how they remove a field.
    pub(super) fn differences(&self, goal: &Goal, object: &Value, layer: &Layer<'_>) -> Vec<Vec<Step>> {
        let (fields, _) = self.fields();
        let steps = goal.changes(tree::at(object, &goal.path), &goal.change.to);
        if let Some((holder, text)) = &self.text {
            let inside = &self.path[holder.len()..];
            let edited = YamlText::parse(text).and_then(|mut yaml| {
                let mut steps = steps.into_iter().map(|(within, value)| ([inside, &within].concat(), value));
                steps.try_for_each(|step| yaml.apply(0, &[], &step)).map(|()| yaml.text)
            });
            return Vec::from_iter(edited.map(|text| vec![(holder.clone(), Some(text.into()))]));
        }
        let edit = |(within, value): &Step, takes_out: bool| {
            let slot = [&fields[..], within].concat();
            // A template that prints a number as it is would print nothing for `null`.
            let default = within.last().filter(|key| Timing::ALL.iter().any(|it| it.key() == *key));
            let absent = default.and_then(|key| goal.defaults.of_key(key)).unwrap_or_default();
            let value = value.clone().or((!takes_out || !layer.has(&slot)).then_some(absent));
            (slot, value)
        };
        let mut ways =
            Vec::from([true, false].map(|takes_out| Vec::from_iter(steps.iter().map(|step| edit(step, takes_out)))));
        // A template's `default` replaces the number 0, but not the text "0".
        let quoted =
            |(slot, value): &Step| (slot.clone(), value.clone().map(|it| if it == 0 { "0".into() } else { it }));
        ways.push(ways[1].iter().map(quoted).collect());
        ways.dedup();
        ways.retain(|_| !goal.change.to.is_null());
        ways
    }

    /// Returns the edits that give the whole setting, for a chart that has a switch for that.
    pub(super) fn custom(&self, goal: &Goal) -> Option<Vec<Step>> {
        let (fields, now) = self.fields();
        let is_needed = self.knows(CUSTOM) && self.value[CUSTOM] != true && !goal.change.to.is_null();
        let whole = tree::steps(&fields, now, &goal.defaults.without(&goal.change.to));
        is_needed.then(|| [self.turn_on(&SWITCHES), self.turn_on(&[CUSTOM]), whole].concat())
    }
}
