//! Searches for the values that make a chart give the wanted settings.
//!
//! Markers suggest one edit at a time. An edit is kept only if the real chart, rendered with the real draft, comes
//! closer to the goal and changes nothing else.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use anyhow::Result;
use serde_json::{Value, json};

use super::Chart;
use super::marks::{self, Mark, Round};
use super::slots::{Reach, Slot, slots, switches};
use super::suggest::Reader;
use super::templates::Template;
use super::values_file::{Edit, ValuesFile};
use super::workbench::Workbench;
use crate::repository::file::TextFile;
use crate::repository::goal::Goal;
use crate::repository::proof::{Proof, list_effects};
use crate::repository::rendering::Rendering;
use crate::repository::tree::{self, KeyPath};
use crate::repository::yaml::YamlText;
use crate::repository::{WriteError, patch};

/// The most drafts that are rendered for one setting.
const MAX_DRAFTS: usize = 80;

struct Search<'a> {
    bench: Workbench<'a>,
    file: ValuesFile<'a>,
    template: Template,
    proof: Proof<'a>,
    repeated_keys_before: usize,
    /// The index of the goal that is being worked on. The goals before it must stay met.
    turn: usize,
    tried: HashSet<String>,
    marked: HashMap<(String, Round, Reach), Rc<Marked>>,
    /// A value that sets the goal, and what else it changes.
    shared: Option<(KeyPath, Vec<String>)>,
}

/// The edits so far, and the workload's object as the chart renders it with them.
#[derive(Clone)]
struct Progress {
    edits: Vec<Edit>,
    object: Value,
}

/// The marks of one round, and the goal's container in each rendering that had them.
type Marked = (Vec<Mark>, Vec<Value>);

pub(in crate::repository) fn write<'a>(chart: &'a Chart, mut proof: Proof<'a>) -> Result<Vec<TextFile>, WriteError> {
    let file = ValuesFile::open(chart)?;
    let bench = Workbench::new(chart)?;
    proof.learn_random(&Rendering::read(chart.render()?)?);
    let template = Template::read(&bench, proof.before.template_of(proof.rendered.object).unwrap_or_default());
    let mut progress = Progress { edits: Vec::new(), object: proof.object().clone() };
    let mut search = Search {
        bench,
        file,
        template,
        repeated_keys_before: repeated_keys(proof.before),
        proof,
        turn: 0,
        tried: HashSet::new(),
        marked: HashMap::new(),
        shared: None,
    };
    for turn in 0..search.proof.goals.len() {
        search = Search { turn, tried: HashSet::new(), marked: HashMap::new(), shared: None, ..search };
        progress = search.solve(&progress)?.ok_or_else(|| search.refusal())?;
    }
    Ok(vec![search.file.draft(&search.bench, &progress.edits)?])
}

impl Search<'_> {
    fn goal(&self) -> &Goal {
        &self.proof.goals[self.turn]
    }

    /// A value that replaces the whole setting comes last, because the user then loses the chart's later changes to it.
    fn solve(&mut self, start: &Progress) -> Result<Option<Progress>> {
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
        match self.approach(start, Reach::All, false)? {
            None => self.approach(start, Reach::All, true),
            done => Ok(done),
        }
    }

    fn approach(&mut self, start: &Progress, reach: Reach, may_replace: bool) -> Result<Option<Progress>> {
        let mut progress = start.clone();
        let mut rounds = Round::ALL.to_vec();
        // A value that replaces the setting makes any earlier edit of its parts useless.
        rounds.rotate_left(if may_replace { 2 } else { 0 });
        // If no template names the setting, only a map that is copied whole can bring it in.
        if self.template.text_near(self.goal().change.field).is_empty() {
            rounds.retain(|round| matches!(round, Round::Maps | Round::EmptyAsMaps));
        }
        for round in rounds {
            if self.goal().distance(&progress.object) == 0 {
                break;
            }
            for (slot, value) in self.suggestions(&progress, round, reach, may_replace)? {
                for edit in self.file.edits(slot, value) {
                    let distance = self.goal().distance(&progress.object);
                    let next = if distance == 0 { None } else { self.with_edit(&progress, edit)? };
                    if let Some(next) = next.filter(|next| self.goal().distance(&next.object) < distance) {
                        progress = next;
                        break;
                    }
                }
            }
        }
        Ok(Some(progress).filter(|progress| self.goal().distance(&progress.object) == 0))
    }

    /// Returns the states that one switch leads to, where that switch changes only the goal's setting.
    fn switched(&mut self, start: &Progress) -> Result<Vec<Progress>> {
        let goal = self.goal().clone();
        let names =
            [self.proof.rendered.workload.key.name.as_str(), goal.change.container.as_deref().unwrap_or_default()];
        let mut states = Vec::new();
        for (slot, value) in switches(&self.slots(start, Reach::Near), &self.template, &goal, &names) {
            let next = self.with_edit(start, (slot, Some(value)))?;
            states
                .extend(next.filter(|next| tree::at(&next.object, &goal.path) != tree::at(&start.object, &goal.path)));
        }
        Ok(states)
    }

    /// Renders the draft with one more edit. It returns `None` if that fails, or changes anything but the open goals.
    fn with_edit(&mut self, from: &Progress, edit: Edit) -> Result<Option<Progress>> {
        let slot = edit.0.clone();
        let edits = [&from.edits[..], &[edit]].concat();
        self.tried.insert(json!(edits).to_string());
        let Some(draft) = self.file.draft(&self.bench, &edits).ok().filter(|_| self.tried.len() <= MAX_DRAFTS) else {
            return Ok(None);
        };
        let Some(after) = self.file.render(&draft)? else { return Ok(None) };
        let object = after.counterpart(self.proof.object()).unwrap_or(self.proof.object_in(&after)).clone();
        let [old, new] = [&from.object, &object].map(|object| self.goal().steps(object));
        // An edit that takes the setting or the workload away has not given any wanted value.
        let remains = |path: &[String]| {
            after.counterpart(&from.object).is_some() && !tree::at(&object, &path[..path.len() - 1]).is_null()
        };
        let has_helped = old.iter().any(|(path, value)| tree::at(&object, path) == value && remains(path));
        let mut effects = self.proof.side_effects(&after);
        if has_helped && !effects.is_empty() {
            // A time stamp can be equal in two quick renderings, and differ in a later one.
            self.proof.learn_random(&Rendering::read(self.bench.chart.render()?)?);
            effects = self.proof.side_effects(&after);
        }
        let undone = self.proof.goals[..self.turn].iter().filter(|goal| goal.distance(&object) > 0);
        effects.extend(undone.map(|goal| format!("the {}", goal.change.subject())));
        // Some tools refuse a key that is there twice, and others take either one.
        let is_clean = effects.is_empty() && repeated_keys(&after) <= self.repeated_keys_before;
        let is_new = |(path, _): &&(KeyPath, Value)| !old.iter().any(|(known, _)| path.starts_with(known));
        effects.extend(new.iter().filter(is_new).map(|(path, _)| path[self.goal().container_depth..].join(".")));
        if has_helped && !effects.is_empty() && self.goal().distance(&object) <= self.goal().distance(&from.object) {
            self.shared.get_or_insert((slot, effects));
        }
        Ok(is_clean.then_some(Progress { edits, object }))
    }

    fn slots(&self, progress: &Progress, reach: Reach) -> Vec<Slot> {
        let mut values = self.bench.values.clone();
        progress.values().into_iter().for_each(|(slot, value)| tree::set(&mut values, &slot, value));
        slots(&values, &self.template, self.goal().change.field, reach)
    }

    fn marked(&mut self, progress: &Progress, round: Round, reach: Reach) -> Result<Rc<Marked>> {
        let key = (json!(progress.edits).to_string(), round, reach);
        if let Some(known) = self.marked.get(&key) {
            return Ok(known.clone());
        }
        let marks = round.marks(&self.slots(progress, reach), tree::at(&progress.object, &self.goal().path));
        let holder = |rendering: &Rendering| {
            let holder = self.goal().holder(rendering.counterpart(&progress.object)?, &progress.object);
            Some(holder.clone()).filter(Value::is_object)
        };
        let renderings =
            marks::render(&self.bench, &progress.values(), &marks, |rendering| holder(rendering).is_some())?;
        let marked = Rc::new((marks, renderings.iter().filter_map(holder).collect()));
        self.marked.insert(key, marked.clone());
        Ok(marked)
    }

    fn suggestions(&mut self, progress: &Progress, round: Round, reach: Reach, may_replace: bool) -> Result<Vec<Slot>> {
        let (marks, holders) = &*self.marked(progress, round, reach)?;
        let goal = self.goal();
        let now = goal.holder(&progress.object, &progress.object);
        let mut wanted = now.clone();
        for (path, value) in goal.steps(&progress.object) {
            tree::assign(&mut wanted, &path[goal.container_depth..], &value);
        }
        let is_empty_round = matches!(round, Round::EmptyAsNumbers | Round::EmptyAsMaps);
        // An empty value that gives a whole probe or all hooks usually hides the chart's own.
        let replaces = is_empty_round && !may_replace && goal.change.field.has_handler();
        let least_depth = if replaces { goal.path.len() - goal.container_depth + 1 } else { 0 };
        let mut found: Vec<Slot> = Vec::new();
        for marked in holders {
            let reader = Reader { goal, marks, marked, now, wanted: &wanted, least_depth };
            reader.read(&[], &mut found);
        }
        let mut seen = HashSet::new();
        found.retain(|slot| seen.insert(json!(slot).to_string()));
        Ok(found)
    }

    fn refusal(&self) -> WriteError {
        let goal = self.goal();
        let subject = goal.change.subject();
        let steps = goal.steps(self.proof.object());
        let path = steps.first().map_or(&goal.path, |(path, _)| path);
        let is_rendered = !goal.change.from.is_null();
        let line = self.template.line_of(&path[goal.path.len() - 1..], goal.change.container.as_deref(), is_rendered);
        let reason = match &self.shared {
            Some((slot, effects)) => {
                format!(
                    "The value {} sets the {subject}, but it also changes:{}",
                    slot.join("."),
                    list_effects(effects)
                )
            }
            None => format!("No value of the chart was found that gives this {subject}."),
        };
        let object = self.proof.object();
        let operations = Value::from_iter(patch::operations(&self.proof).iter().map(health::redact::setting));
        let target = json!({"kind": object["kind"], "name": object["metadata"]["name"]});
        let [target, operations] = [target, operations].map(|value| patch::to_yaml(&value).unwrap_or_default());
        let indented = |text: String| String::from_iter(text.lines().map(|line| format!("\n    {line}")));
        WriteError::NoPlace(format!(
            "{}: {reason}\n\nChange the template, or give this patch to a Kustomize post-renderer:\n\n\
             patches:\n- target:{}\n  patch: |{}",
            line.describe(&self.bench),
            indented(target),
            indented(operations),
        ))
    }
}

impl Progress {
    fn values(&self) -> Vec<Slot> {
        self.edits.iter().map(|(slot, value)| (slot.clone(), value.clone().unwrap_or_default())).collect()
    }
}

fn repeated_keys(rendering: &Rendering) -> usize {
    YamlText::parse(&rendering.text).map_or(0, |yaml| yaml.documents.iter().map(|root| root.repeated_keys()).sum())
}
