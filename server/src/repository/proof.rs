//! Decides whether a new rendering has the wanted settings, and nothing else that is new.

use serde_json::Value;

use super::goal::Goal;
use super::rendering::{Rendered, Rendering, title};
use super::tree::{self, KeyPath};

/// A message names this many changes that were not asked for.
const MAX_SHOWN_EFFECTS: usize = 5;

pub(super) struct Proof<'a> {
    pub(super) before: &'a Rendering,
    pub(super) rendered: &'a Rendered,
    pub(super) goals: Vec<Goal>,
    /// The values that differ between two renderings of the same source, each with the index of its object.
    random: Vec<(usize, KeyPath)>,
}

impl<'a> Proof<'a> {
    pub(super) fn new(before: &'a Rendering, rendered: &'a Rendered, goals: Vec<Goal>) -> Proof<'a> {
        Proof { before, rendered, goals, random: Vec::new() }
    }

    pub(super) fn object(&self) -> &'a Value {
        &self.before.objects[self.rendered.object]
    }

    /// Returns the workload's object in a rendering that has the same objects as the first one.
    pub(super) fn object_in<'b>(&self, rendering: &'b Rendering) -> &'b Value {
        rendering.objects.get(self.rendered.object).unwrap_or(&Value::Null)
    }

    /// Takes another rendering of the unchanged source. What differs in it is no effect of a write.
    pub(super) fn learn_random(&mut self, again: &Rendering) {
        self.random.extend(self.differences(again));
    }

    pub(super) fn holds(&self, after: &Rendering) -> bool {
        self.is_met(after) && self.side_effects(after).is_empty()
    }

    pub(super) fn is_met(&self, after: &Rendering) -> bool {
        self.goals.iter().all(|goal| goal.distance(self.object_in(after)) == 0)
    }

    /// Names what differs outside the wanted settings. It gives no values, because they can be secret.
    pub(super) fn side_effects(&self, after: &Rendering) -> Vec<String> {
        let before = self.before;
        if before.objects.len() != after.objects.len() {
            let only_in = |one: &Rendering, other: &Rendering| {
                Vec::from_iter(one.objects.iter().filter(|object| other.counterpart(object).is_none()).map(title))
            };
            let names = [only_in(before, after), only_in(after, before)].concat();
            return vec![format!("which objects there are ({})", names.join(", "))];
        }
        let is_random = |object: usize, path: &KeyPath| {
            self.random.iter().any(|(known, above)| *known == object && path.starts_with(above))
        };
        let effects = self.differences(after).into_iter().filter(|(object, path)| !is_random(*object, path));
        effects.map(|(object, path)| format!("{} of {}", path.join("."), title(&before.objects[object]))).collect()
    }

    fn differences(&self, after: &Rendering) -> Vec<(usize, KeyPath)> {
        let of_pair = |(index, (old, new)): (usize, (&Value, &Value))| {
            let paths = match index == self.rendered.object {
                true => tree::differences(&self.without_goals(old), &self.without_goals(new)),
                false => tree::differences(old, new),
            };
            paths.into_iter().map(move |path| (index, path))
        };
        self.before.objects.iter().zip(&after.objects).enumerate().flat_map(of_pair).collect()
    }

    /// Takes out the wanted settings, and the maps that held nothing else.
    fn without_goals(&self, object: &Value) -> Value {
        let mut rest = object.clone();
        for Goal { path, .. } in &self.goals {
            tree::assign(&mut rest, path, &Value::Null);
            for above in (1..path.len()).rev().map(|depth| &path[..depth]) {
                if tree::at(&rest, above).as_object().is_some_and(|map| map.is_empty()) {
                    tree::assign(&mut rest, above, &Value::Null);
                }
            }
        }
        rest
    }
}

pub(super) fn list_effects(effects: &[String]) -> String {
    let more = effects.len().saturating_sub(MAX_SHOWN_EFFECTS);
    let shown = effects.iter().take(MAX_SHOWN_EFFECTS).cloned().chain((more > 0).then(|| format!("{more} more")));
    shown.map(|effect| format!("\n  {effect}")).collect()
}
