//! Suggests values from the places at which markers come out.

use health::model::tree;
use serde_json::Value;

use super::marks::Mark;
use super::names::may_hold;
use super::slots::Slot;
use crate::repository::goal::Goal;

/// Compares a container that was rendered with markers to the same container as it is now, and as it is wanted.
pub(super) struct Reader<'a> {
    pub(super) goal: &'a Goal,
    pub(super) marks: &'a [Mark],
    pub(super) marked: &'a Value,
    pub(super) now: &'a Value,
    pub(super) wanted: &'a Value,
    /// A marker that comes out at a shorter path is passed over.
    pub(super) least_depth: usize,
}

impl Reader<'_> {
    /// Suggests values for what differs at `path`. The values that set the least come first.
    pub(super) fn read(&self, path: &[String], found: &mut Vec<Slot>) {
        let [marked, now, wanted] = [self.marked, self.now, self.wanted].map(|value| tree::at(value, path));
        if now == wanted || marked.is_null() {
            return;
        }
        let indices = (0..wanted.as_array().map_or(0, Vec::len)).map(|index| index.to_string());
        for key in tree::keys_of_both(wanted, now).cloned().chain(indices) {
            self.read(&tree::child(path, key), found);
        }
        if path.len() < self.least_depth {
            return;
        }
        // A template that prints a value as it is would print nothing for `null`, so the default is tried first.
        let is_number =
            marked.is_number() && wanted.is_null() && path.len() > self.goal.path.len() - self.goal.container_depth;
        let default = path.last().filter(|_| is_number).and_then(|key| self.goal.defaults.of_key(key));
        let mut marks = Vec::from_iter(self.marks.iter().filter(|mark| self.is_meant(mark, path, marked)));
        marks.sort_by_key(|mark| std::cmp::Reverse(mark.slot.len()));
        for mark in marks {
            let values =
                default.iter().chain([wanted]).filter_map(|wanted| mark.invert(marked, now, wanted, self.marks));
            found.extend(values.map(|value| (mark.slot.clone(), value)));
            if mark.is_key_of(marked) && !mark.is_all_of(marked) {
                found.extend(mark.was_empty().then(|| (mark.slot.clone(), wanted.clone())));
                let mut steps = tree::steps(&mark.slot, now, wanted);
                steps.sort_by_key(|(_, value)| value.is_none());
                found.extend(steps.into_iter().map(|(slot, value)| (slot, value.unwrap_or_default())));
            }
        }
    }

    /// The keys of any map can come out beside the setting, if a template indents it wrongly. So a map counts only if
    /// the template gives it the setting's own key, if it already holds a part of the setting, or if its name fits.
    fn is_meant(&self, mark: &Mark, path: &[String], marked: &Value) -> bool {
        let field = self.goal.change.field;
        let is_in_setting = path.len() + self.goal.container_depth >= self.goal.path.len()
            || path.last().is_some_and(|key| {
                ["lifecycle", "rollingUpdate", "strategy", "updateStrategy"].contains(&key.as_str())
            });
        !mark.is_key_of(marked)
            || (is_in_setting && (mark.is_all_of(marked) || !mark.was_empty()))
            || mark.is_container()
            || may_hold(&mark.slot, field)
    }
}
