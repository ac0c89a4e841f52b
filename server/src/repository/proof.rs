//! Decides whether a new rendering has the wanted settings, and nothing else that is new.

use health::model::tree::{self, KeyPath, Step};
use serde_json::Value;

use super::goal::Goal;
use super::rendering::{Rendering, title};

/// A message names this many changes that were not asked for.
const MAX_SHOWN_EFFECTS: usize = 5;

/// What must change in one object of a rendering.
#[derive(Clone)]
pub(super) struct Amendment {
    pub(super) object: usize,
    /// The settings of a workload. There are none if the object is a deployer, which must get exactly the steps.
    pub(super) goals: Vec<Goal>,
    pub(super) steps: Vec<Step>,
}

pub(super) struct Proof<'a> {
    pub(super) before: &'a Rendering,
    pub(super) amendments: Vec<&'a Amendment>,
    /// The values that differ between two renderings of the same source.
    random: Vec<Effect>,
}

/// A value that has changed.
#[derive(Clone, PartialEq)]
pub(super) struct Effect {
    /// The index of the object, or `None` if the renderings do not have the same objects.
    pub(super) object: Option<usize>,
    pub(super) path: KeyPath,
}

impl Amendment {
    pub(super) fn of_goals(before: &Rendering, object: usize, goals: Vec<Goal>) -> Amendment {
        Amendment { object, steps: goals.iter().flat_map(|goal| goal.steps(&before.objects[object])).collect(), goals }
    }

    pub(super) fn of_steps(object: usize, steps: Vec<Step>) -> Amendment {
        Amendment { object, goals: Vec::new(), steps }
    }

    pub(super) fn is_met(&self, after: &Rendering) -> bool {
        let Some(object) = after.objects.get(self.object) else { return false };
        match self.goals.as_slice() {
            [] => self.steps.iter().all(|(path, value)| tree::get(object, path) == value.as_ref()),
            goals => goals.iter().all(|goal| goal.distance(object) == 0),
        }
    }

    /// Returns the paths below which the object may change.
    fn reach(&self) -> impl Iterator<Item = &KeyPath> {
        self.goals.iter().map(|goal| &goal.path).chain(self.steps.iter().map(|(path, _)| path))
    }
}

impl<'a> Proof<'a> {
    pub(super) fn new(before: &'a Rendering, amendments: impl IntoIterator<Item = &'a Amendment>) -> Proof<'a> {
        Proof { before, amendments: amendments.into_iter().collect(), random: Vec::new() }
    }

    /// Takes another rendering of the unchanged source. What differs in it is no effect of a write.
    pub(super) fn learn_random(&mut self, again: &Rendering) {
        self.random.extend(self.side_effects(again).into_iter().filter(|effect| effect.object.is_some()));
    }

    pub(super) fn holds(&self, after: &Rendering) -> bool {
        self.is_met(after) && self.side_effects(after).is_empty()
    }

    pub(super) fn is_met(&self, after: &Rendering) -> bool {
        self.amendments.iter().all(|amendment| amendment.is_met(after))
    }

    /// Returns what differs outside the amendments.
    pub(super) fn side_effects(&self, after: &Rendering) -> Vec<Effect> {
        let before = self.before;
        if before.objects.len() != after.objects.len() || before.faults.len() < after.faults.len() {
            let only_in = |one: &Rendering, other: &Rendering| {
                Vec::from_iter(one.objects.iter().filter(|object| other.counterpart(object).is_none()).map(title))
            };
            return vec![Effect { object: None, path: [only_in(before, after), only_in(after, before)].concat() }];
        }
        let changed = before.objects.iter().zip(&after.objects).enumerate().filter(|(_, (old, new))| old != new);
        let effects = changed.flat_map(|(index, (old, new))| {
            let paths = tree::differences(&self.without_amended(index, old), &self.without_amended(index, new));
            paths.into_iter().map(move |path| Effect { object: Some(index), path })
        });
        let is_random = |effect: &Effect| {
            self.random.iter().any(|known| known.object == effect.object && effect.path.starts_with(&known.path))
        };
        effects.filter(|effect| !is_random(effect)).collect()
    }

    /// Names each effect. It gives no values, because they can be secret.
    pub(super) fn describe(&self, effects: &[Effect]) -> Vec<String> {
        let describe = |Effect { object, path }: &Effect| match object {
            Some(index) => format!("{} of {}", path.join("."), title(&self.before.objects[*index])),
            None => format!("which objects there are ({})", path.join(", ")),
        };
        effects.iter().map(describe).collect()
    }

    /// Takes out what is amended, and the maps that held nothing else.
    fn without_amended(&self, index: usize, object: &Value) -> Value {
        let mut rest = object.clone();
        for path in self.amendments.iter().filter(|amendment| amendment.object == index).flat_map(|it| it.reach()) {
            tree::apply(&mut rest, path, None);
            for above in (1..path.len()).rev().map(|depth| &path[..depth]) {
                if tree::at(&rest, above).as_object().is_some_and(|map| map.is_empty()) {
                    tree::apply(&mut rest, above, None);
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
