//! Searches for the values that make a chart give one wanted setting.
//!
//! Names and markers suggest edits. An edit is kept only if the real chart, rendered with the real draft, comes closer
//! to the goal and changes nothing else.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use anyhow::Result;
use health::model::handler::handler_keys;
use health::model::tree::{self, KeyPath, Step};
use serde_json::{Value, json};

use super::guess::{self, Root};
use super::layer::Layer;
use super::marks::{self, Round};
use super::names::last;
use super::outline::may_give;
use super::slots::{Reach, Slot, slots, switches};
use super::suggest::Reader;
use super::workbench::{Workbench, readable};
use crate::repository::goal::Goal;
use crate::repository::proof::Proof;
use crate::repository::rendering::Rendering;
use crate::repository::source::Source;

/// The most runs of Helm for one setting.
const MAX_RUNS: usize = 40;

/// Renders the drafts of one layer, each once.
pub(super) struct Drafts<'a> {
    pub(super) source: &'a Source,
    pub(super) layer: &'a Layer<'a>,
    pub(super) proof: Proof<'a>,
    pub(super) rendered: HashMap<String, Option<Rc<Rendering>>>,
    /// How often the unchanged chart has been rendered again, to see which values are random.
    pub(super) repeats: usize,
}

pub(super) struct Search<'a, 'drafts> {
    pub(super) drafts: &'a mut Drafts<'drafts>,
    pub(super) bench: &'a Workbench<'a>,
    pub(super) goal: &'a Goal,
    /// The index of the goal's object.
    pub(super) object: usize,
    /// The goals that must stay met, each with the index of its object.
    pub(super) met: &'a [(usize, &'a Goal)],
    /// A value that sets the goal, and what else it changes.
    pub(super) shared: Option<(KeyPath, Vec<String>)>,
    pub(super) runs_before: usize,
}

/// The edits so far, and the objects as the chart renders them with those.
#[derive(Clone)]
pub(super) struct Progress {
    pub(super) edits: Vec<Step>,
    pub(super) objects: Rc<Vec<Value>>,
}

impl Drafts<'_> {
    fn render(&mut self, values: &Value, edits: &[Step]) -> Result<Option<Rc<Rendering>>> {
        let key = json!(edits).to_string();
        if !self.rendered.contains_key(&key) {
            let draft = self.layer.draft(values, edits).ok();
            let rendered = draft.map(|(chart, files)| readable(chart.render(&self.source.namespace, &files)));
            self.rendered.insert(key.clone(), rendered.transpose()?.flatten());
        }
        Ok(self.rendered[&key].clone())
    }

    /// Names what else changes. A time stamp can be equal in two quick renderings and differ in a later one, so the
    /// unchanged chart is rendered again up to twice.
    pub(super) fn side_effects(&mut self, after: &Rendering, is_worth_a_run: bool) -> Result<Vec<String>> {
        let mut effects = self.proof.side_effects(after);
        if is_worth_a_run && self.repeats < 2 && effects.iter().any(|effect| effect.object.is_some()) {
            self.repeats += 1;
            self.proof.learn_random(&self.source.render_with(&[])?);
            effects = self.proof.side_effects(after);
        }
        Ok(self.proof.describe(&effects))
    }
}

impl Search<'_, '_> {
    pub(super) fn runs(&self) -> usize {
        self.drafts.rendered.len() + self.bench.runs()
    }

    fn has_runs_left(&self) -> bool {
        self.runs() < self.runs_before + MAX_RUNS
    }

    fn distance(&self, progress: &Progress) -> usize {
        self.goal.distance(&progress.objects[self.object])
    }

    fn names(&self) -> [&str; 2] {
        let workload = self.drafts.proof.before.objects[self.object]["metadata"]["name"].as_str();
        [workload, self.goal.change.container.as_deref()].map(Option::unwrap_or_default)
    }

    /// A value that replaces the whole setting comes last, because the user then loses the chart's later changes to it.
    pub(super) fn solve(&mut self, start: &Progress) -> Result<Option<Progress>> {
        if self.distance(start) == 0 {
            return Ok(Some(start.clone()));
        }
        let Goal { change, path, defaults, .. } = self.goal;
        let now = tree::at(&start.objects[self.object], path);
        if !may_give(&self.bench.template.lines_of(change.field), now, &defaults.without(&change.to)) {
            return self.approach(start, Reach::General, true);
        }
        for root in guess::roots(&self.values(start), &self.bench.template, self.goal, &self.names()) {
            if let Some(done) =
                self.guess(start, &root)?.map_or_else(|| self.replace(start, &root), |it| Ok(Some(it)))?
            {
                return Ok(Some(done));
            }
        }
        let mut switched = None;
        for may_replace in [false, true] {
            for reach in [Reach::Named, Reach::Near] {
                if let Some(done) = self.approach(start, reach, may_replace)? {
                    return Ok(Some(done));
                }
            }
            if switched.is_none() {
                switched = Some(self.switched(start)?);
            }
            for other in switched.iter().flatten() {
                if let Some(done) = self.approach(other, Reach::Near, may_replace)? {
                    return Ok(Some(done));
                }
            }
        }
        self.approach(start, Reach::General, true)
    }

    fn guess(&mut self, start: &Progress, root: &Root) -> Result<Option<Progress>> {
        let switch = root.switch(self.goal);
        let on = if switch.is_empty() { None } else { self.with_edits(start, &switch)? };
        let setting = |progress: &Progress| tree::at(&progress.objects[self.object], &self.goal.path).clone();
        // A key that comes out in the setting is no switch. One that changes nothing yet may not be needed.
        let on = on.filter(|on| switch.iter().all(|(slot, _)| tree::get(&setting(on), last(slot)).is_none()));
        let off = on.as_ref().is_none_or(|on| setting(on).is_null()).then_some(start);
        if let Some(done) = on.as_ref().filter(|on| self.distance(on) == 0) {
            return Ok(Some(done.clone()));
        }
        let mut tries = Vec::new();
        for from in off.into_iter().chain(&on) {
            let ways = root.differences(self.goal, &from.objects[self.object], self.drafts.layer);
            tries.extend(ways.into_iter().map(|edits| (from, edits)));
        }
        tries.extend(root.custom(self.goal).map(|edits| (start, edits)));
        for (from, edits) in tries {
            if let Some(done) = self.finish_with(from, &edits)? {
                return Ok(Some(done));
            }
        }
        Ok(None)
    }

    /// Uses the value that a chart has for a probe of the user's own, unless single values give the change.
    fn replace(&mut self, start: &Progress, root: &Root) -> Result<Option<Progress>> {
        let Some(edit) = guess::replacement(root, &self.values(start), self.goal) else { return Ok(None) };
        let keeps_handler = handler_keys(&self.goal.change.from) == handler_keys(&self.goal.change.to);
        let single = if keeps_handler { self.follow(start, &[Round::Scalars], Reach::Near, false)? } else { None };
        single.map_or_else(|| self.finish_with(start, &[edit]), |done| Ok(Some(done)))
    }

    fn finish_with(&mut self, from: &Progress, edits: &[Step]) -> Result<Option<Progress>> {
        Ok(self.with_edits(from, edits)?.filter(|next| self.distance(next) == 0))
    }

    fn approach(&mut self, start: &Progress, reach: Reach, may_replace: bool) -> Result<Option<Progress>> {
        // An empty value may replace the whole setting, which makes any earlier edit of its parts useless.
        let mut rounds = Vec::from(if may_replace { Round::EMPTY_FIRST } else { Round::FILLED_FIRST });
        // If no template names the setting, only a map that is copied whole can bring it in.
        if reach == Reach::General || self.bench.template.text_near(self.goal.change.field).is_empty() {
            rounds.retain(|round| matches!(round, Round::Maps | Round::EmptyAsMaps));
        }
        self.follow(start, &rounds, reach, may_replace)
    }

    /// Keeps each edit that the markers of `rounds` suggest, if it comes closer to the goal.
    fn follow(
        &mut self,
        start: &Progress,
        rounds: &[Round],
        reach: Reach,
        may_replace: bool,
    ) -> Result<Option<Progress>> {
        let mut progress = start.clone();
        for &round in rounds {
            if self.distance(&progress) == 0 || !self.has_runs_left() {
                break;
            }
            for (slot, value) in self.suggestions(&progress, round, reach, may_replace)? {
                for edit in self.drafts.layer.edits(slot, value) {
                    let distance = self.distance(&progress);
                    let next = if distance == 0 { None } else { self.with_edits(&progress, &[edit])? };
                    if let Some(next) = next.filter(|next| self.distance(next) < distance) {
                        progress = next;
                        break;
                    }
                }
            }
        }
        Ok(Some(progress).filter(|progress| self.distance(progress) == 0))
    }

    /// Returns the states that one switch leads to, where that switch changes only the goal's setting.
    fn switched(&mut self, start: &Progress) -> Result<Vec<Progress>> {
        let (index, goal) = (self.object, self.goal);
        let setting = |progress: &Progress| tree::at(&progress.objects[index], &goal.path).clone();
        let mut states = Vec::new();
        for (slot, value) in switches(&self.slots(start, Reach::Near), &self.bench.template, goal, &self.names()) {
            let next = self.with_edits(start, &[(slot, Some(value))])?;
            let is_useful = |next: &Progress| {
                setting(next) != setting(start) && setting(next).is_null() == goal.change.to.is_null()
            };
            states.extend(next.filter(is_useful));
        }
        Ok(states)
    }

    /// Renders the draft with more edits. It returns `None` if that fails, or changes anything but the open goals.
    fn with_edits(&mut self, from: &Progress, more: &[Step]) -> Result<Option<Progress>> {
        let edits = [&from.edits[..], more].concat();
        let Some(after) =
            self.has_runs_left().then(|| self.drafts.render(self.bench.values, &edits)).transpose()?.flatten()
        else {
            return Ok(None);
        };
        let before = &from.objects[self.object];
        // An edit that takes the workload away has not given any wanted value.
        let Some(object) = after.counterpart(before).or(after.objects.get(self.object)) else { return Ok(None) };
        let [old, new] = [before, object].map(|object| self.goal.steps(object));
        let remains = |path: &[String]| {
            after.counterpart(before).is_some() && !tree::at(object, &path[..path.len() - 1]).is_null()
        };
        let has_helped = old.iter().any(|(path, value)| tree::get(object, path) == value.as_ref() && remains(path));
        let has_moved = tree::at(object, &self.goal.path) != tree::at(before, &self.goal.path);
        let mut effects = self.drafts.side_effects(&after, has_moved)?;
        let undone =
            self.met.iter().filter(|(index, goal)| after.objects.get(*index).is_none_or(|it| goal.distance(it) > 0));
        effects.extend(undone.map(|(_, goal)| format!("the {}", goal.change.subject())));
        // Some tools refuse a key that is there twice, and others take either one.
        let is_clean = effects.is_empty() && after.repeated_keys() <= self.drafts.proof.before.repeated_keys();
        let is_new = |(path, _): &&Step| !old.iter().any(|(known, _)| path.starts_with(known));
        effects.extend(new.iter().filter(is_new).map(|(path, _)| path[self.goal.container_depth..].join(".")));
        if has_helped && !effects.is_empty() && self.goal.distance(object) <= self.goal.distance(before) {
            self.shared = self.shared.take().or(more.first().map(|(slot, _)| (slot.clone(), effects)));
        }
        Ok(is_clean.then(|| Progress { edits, objects: Rc::new(after.objects.clone()) }))
    }

    fn values(&self, progress: &Progress) -> Value {
        let mut values = self.bench.values.clone();
        progress.values().into_iter().for_each(|(slot, value)| tree::set(&mut values, &slot, value));
        values
    }

    fn slots(&self, progress: &Progress, reach: Reach) -> Vec<Slot> {
        slots(&self.values(progress), &self.bench.template, self.goal.change.field, reach)
    }

    fn suggestions(&self, progress: &Progress, round: Round, reach: Reach, may_replace: bool) -> Result<Vec<Slot>> {
        let (goal, object) = (self.goal, &progress.objects[self.object]);
        let marks = round.marks(&self.slots(progress, reach), tree::at(object, &goal.path));
        let holder = |rendering: &Rendering| {
            Some(goal.holder(rendering.counterpart(object)?, object).clone()).filter(Value::is_object)
        };
        let renderings =
            marks::render(self.bench, &progress.values(), &marks, |rendering| holder(rendering).is_some())?;
        let now = goal.holder(object, object);
        let mut wanted = now.clone();
        for (path, value) in goal.steps(object) {
            tree::apply(&mut wanted, &path[goal.container_depth..], value.as_ref());
        }
        let is_empty_round = matches!(round, Round::EmptyAsNumbers | Round::EmptyAsMaps);
        // An empty value that gives a whole probe or all hooks usually hides the chart's own.
        let replaces = is_empty_round && !may_replace && goal.change.field.has_handler();
        let least_depth = if replaces { goal.path.len() - goal.container_depth + 1 } else { 0 };
        let mut found: Vec<Slot> = Vec::new();
        for marked in renderings.iter().filter_map(|rendering| holder(rendering)) {
            Reader { goal, marks: &marks, marked: &marked, now, wanted: &wanted, least_depth }.read(&[], &mut found);
        }
        let mut seen = HashSet::new();
        found.retain(|slot| seen.insert(json!(slot).to_string()));
        Ok(found)
    }
}

impl Progress {
    fn values(&self) -> Vec<Slot> {
        self.edits.iter().map(|(slot, value)| (slot.clone(), value.clone().unwrap_or_default())).collect()
    }
}
