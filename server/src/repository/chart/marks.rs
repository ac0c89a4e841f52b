//! Puts a marker in place of each value, and reads from where the markers come out what a value must be.

use std::collections::VecDeque;
use std::rc::Rc;

use anyhow::Result;
use health::model::tree::{self, KeyPath};
use serde_json::{Value, json};

use super::names::{has_word, last};
use super::slots::Slot;
use super::workbench::Workbench;
use crate::repository::rendering::Rendering;
use crate::repository::yaml::YamlText;

/// One marker can make a chart fail, so a group that fails is split. This limits the renderings of one round.
const MAX_SPLITS: usize = 9;

/// The values of one kind are marked together. Kinds are kept apart, because one value often hides another.
#[derive(Clone, Copy, Debug, Eq, Hash, PartialEq)]
pub(super) enum Round {
    /// Each map gets one more key.
    Maps,
    /// Each number, and each text or list that occurs in the setting, is replaced.
    Scalars,
    /// Each empty value gets a number.
    EmptyAsNumbers,
    EmptyAsMaps,
}

#[derive(Clone)]
pub(super) struct Mark {
    pub(super) slot: KeyPath,
    original: Value,
    marker: Value,
    number: i64,
}

impl Round {
    pub(super) const FILLED_FIRST: [Round; 4] =
        [Round::Maps, Round::Scalars, Round::EmptyAsNumbers, Round::EmptyAsMaps];
    pub(super) const EMPTY_FIRST: [Round; 4] = [Round::EmptyAsNumbers, Round::EmptyAsMaps, Round::Maps, Round::Scalars];

    /// `settings` are the rendered settings that are being traced.
    pub(super) fn marks(self, slots: &[Slot], settings: &Value) -> Vec<Mark> {
        let texts = tree::strings(settings);
        let json = settings.to_string();
        let mut marks: Vec<Mark> = Vec::new();
        // A marker in a switch can turn the whole workload off.
        for (index, (slot, original)) in (0..).zip(slots).filter(|(_, (slot, _))| !has_word(last(slot), &["enable"])) {
            // The steps are uneven, so that one marker plus an offset is not another marker.
            let number: i64 = 10_007 + 101 * index + index * index % 43;
            let word = word(number);
            let is_empty = is_empty(original);
            let marker = match (self, original) {
                (_, Value::Bool(_)) => continue,
                (Round::Maps, Value::Object(_)) if !is_empty => json!({word: "x"}),
                (Round::Scalars, Value::Number(_)) => number.into(),
                (Round::Scalars, Value::String(text)) if text.parse::<i64>().is_ok() => number.to_string().into(),
                (Round::Scalars, Value::String(text)) if is_yaml_map(text) => word.into(),
                (Round::Scalars, Value::String(text)) if !is_empty && texts.iter().any(|own| own.contains(text)) => {
                    word.into()
                }
                (Round::Scalars, Value::Array(items)) if !items.is_empty() && json.contains(&original.to_string()) => {
                    if items[0].is_object() {
                        json!([{"name": word, "value": word}])
                    } else {
                        json!([word])
                    }
                }
                (Round::EmptyAsNumbers, _) if is_empty && !original.is_object() => number.into(),
                (Round::EmptyAsNumbers, Value::Array(items)) if items.is_empty() => json!([word]),
                (Round::EmptyAsMaps, _) if is_empty => json!({word: "x"}),
                (Round::EmptyAsMaps, Value::Array(items)) if items.is_empty() => json!([{"name": word, "value": word}]),
                _ => continue,
            };
            if !marks.iter().any(|above| above.marker.is_array() && slot.starts_with(&above.slot)) {
                marks.push(Mark { slot: slot.clone(), original: original.clone(), marker, number });
            }
        }
        marks
    }
}

/// Renders the chart with `marks` on top of `values`. It returns the renderings that are `usable`.
pub(super) fn render(
    bench: &Workbench<'_>,
    values: &[Slot],
    marks: &[Mark],
    usable: impl Fn(&Rendering) -> bool,
) -> Result<Vec<Rc<Rendering>>> {
    let mut groups = VecDeque::from([marks]);
    let mut renderings = Vec::new();
    for _ in 0..MAX_SPLITS {
        let Some(group) = groups.pop_front().filter(|group| !group.is_empty()) else { break };
        let all = Vec::from_iter(values.iter().cloned().chain(group.iter().map(Mark::as_value)));
        match bench.render(&all)?.filter(|rendering| usable(rendering)) {
            Some(rendering) => renderings.push(rendering),
            None if group.len() > 1 => groups.extend(<[_; 2]>::from(group.split_at(group.len() / 2))),
            None => {}
        }
    }
    Ok(renderings)
}

impl Mark {
    fn as_value(&self) -> Slot {
        match self.marker.is_object() {
            true => (tree::child(&self.slot, word(self.number)), "x".into()),
            false => (self.slot.clone(), self.marker.clone()),
        }
    }

    pub(super) fn was_empty(&self) -> bool {
        is_empty(&self.original)
    }

    /// Returns whether the keys of the marked map come out as keys of `rendered`.
    pub(super) fn is_key_of(&self, rendered: &Value) -> bool {
        self.marker.is_object() && rendered.get(word(self.number)).is_some()
    }

    /// Returns whether `rendered` is the marked value and nothing else.
    pub(super) fn is_all_of(&self, rendered: &Value) -> bool {
        *rendered == self.marker || rendered.as_str().is_some_and(|text| text.eq_ignore_ascii_case(&self.printed()))
    }

    /// Returns whether the value is the description of a container.
    pub(super) fn is_container(&self) -> bool {
        self.original.get("image").is_some()
    }

    /// Returns what the value must be for the template to give `wanted` where it gave `rendered`. `marks` are all the
    /// marks of that rendering.
    pub(super) fn invert(&self, rendered: &Value, before: &Value, wanted: &Value, marks: &[Mark]) -> Option<Value> {
        let value = match wanted {
            _ if rendered == before => return None,
            Value::Object(_) if self.is_all_of(rendered) && self.original.as_str().is_some_and(is_yaml_map) => {
                let mut yaml = YamlText::parse(self.original.as_str()?).ok()?;
                tree::steps(&[], before, wanted).iter().try_for_each(|step| yaml.apply(0, &[], step)).ok()?;
                return Some(yaml.text.into());
            }
            _ if self.is_all_of(rendered) => wanted.clone(),
            Value::Number(_) => self.invert_number(rendered, before, wanted)?.into(),
            _ => {
                let others = marks.iter().filter(|other| other.number != self.number);
                let text = others.fold(rendered.as_str()?.to_owned(), |text, other| {
                    text.replace(&other.printed(), &plain(&other.original))
                });
                let (start, end) = text.split_once(&self.printed())?;
                wanted.as_str()?.strip_prefix(start)?.strip_suffix(end)?.into()
            }
        };
        // A number stays a number, and a number in quotes keeps its quotes.
        let number = value.as_i64().or_else(|| value.as_str()?.parse().ok());
        Some(match (number, self.original.as_str()) {
            (Some(number), Some(text)) if text.parse::<i64>().is_ok() => number.to_string().into(),
            (Some(number), _) if self.marker.is_number() => number.into(),
            _ => value,
        })
    }

    /// Solves a template that adds to the value, or multiplies it.
    fn invert_number(&self, rendered: &Value, before: &Value, wanted: &Value) -> Option<i64> {
        let original = self.original.as_i64().or_else(|| self.original.as_str()?.parse().ok())?;
        let [rendered, before, wanted, original, marker] =
            [rendered.as_i64()?, before.as_i64()?, wanted.as_i64()?, original, self.number].map(i128::from);
        let value = if rendered - marker == before - original {
            wanted - (before - original)
        } else if before != 0 && rendered * original == before * marker {
            wanted * original / before
        } else {
            return None;
        };
        value.try_into().ok()
    }

    /// Returns the marker as a template prints it inside a text.
    fn printed(&self) -> String {
        match &self.marker {
            Value::Object(_) => format!("map[{}:x]", word(self.number)),
            marker => plain(marker),
        }
    }
}

fn is_empty(value: &Value) -> bool {
    value.is_null() || *value == "" || *value == json!({})
}

fn word(number: i64) -> String {
    format!("zq{number}qz")
}

fn plain(value: &Value) -> String {
    if value.is_null() { String::new() } else { tree::as_text(value) }
}

/// Some charts take a whole probe as a text.
pub(super) fn is_yaml_map(text: &str) -> bool {
    text.contains('\n')
        && YamlText::parse(text).is_ok_and(|yaml| yaml.value_at(0, &[]).is_some_and(|value| value.is_object()))
}
