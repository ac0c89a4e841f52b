//! A sheet is one form for all the settings of a workload. It has a [`Form`] for each, so they share one review and one
//! rollout.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Draft, Form, POD_GRACE_PATH, RowAction};
use crate::{Change, Field, Problem, Setting, Workload};

/// The name of the box that says whether a probe or hook is wanted.
pub const WANTED_INPUT: &str = "wanted";

/// The forms. They are sent in a hidden input, so the server keeps nothing between requests.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
pub struct Sheet(pub Vec<Form>);

impl Sheet {
    /// Opens a sheet whose drafts make `changes`. A setting that the workload cannot hold is left out.
    pub fn open(workload: &Workload, changes: &[Change]) -> (Sheet, Vec<Draft>) {
        let containers = workload.template.containers.iter();
        let of_containers =
            containers.flat_map(|container| Field::OF_CONTAINER.map(|field| (Some(container.name.as_str()), field)));
        let of_pod = [Field::Grace, Field::ProgressDeadline].into_iter();
        let has_budget =
            workload.max_unavailable.is_some() || changes.iter().any(|change| change.field == Field::MaxUnavailable);
        let of_pod = of_pod.chain(has_budget.then_some(Field::MaxUnavailable));
        let settings = of_containers.chain(of_pod.map(|field| (None, field)));
        let open = |(container, field): (Option<&str>, Field)| {
            let stored = Change::of(workload, container, field, Setting::value_of(workload.setting(container, field)));
            let change = changes.iter().find(|change| change.is_same_setting(&stored)).unwrap_or(&stored);
            let base = [&change.to, &change.from].into_iter().find(|value| !value.is_null() || !field.has_handler());
            let (form, mut draft) = Form::open(workload, container, field, base.cloned());
            // The grace period has a form of its own here.
            draft.unset(POD_GRACE_PATH);
            if field.has_handler() && !change.to.is_null() {
                draft.set(WANTED_INPUT, "on");
            }
            (Form { from: change.from.clone(), ..form }, draft)
        };
        let (forms, drafts) =
            settings.filter(|(container, field)| workload.cannot_hold(*container, *field).is_none()).map(open).unzip();
        (Sheet(forms), drafts)
    }

    /// Returns whether both sheets have forms for the same settings, in the same places.
    pub fn has_settings_of(&self, other: &Sheet) -> bool {
        self.0
            .iter()
            .map(|form| (&form.container, form.field))
            .eq(other.0.iter().map(|form| (&form.container, form.field)))
    }

    /// Returns what the names of the inputs of the form at `place` begin with.
    pub fn prefix(place: usize) -> String {
        format!("s{place}.")
    }

    /// Splits the name of an input or an action into the place of its form and its own name.
    pub fn split(name: &str) -> Option<(usize, &str)> {
        let (place, own) = name.strip_prefix('s')?.split_once('.')?;
        Some((place.parse().ok()?, own))
    }

    /// Builds the drafts from a submitted sheet, or from the same sheet read in the browser.
    pub fn drafts<'a>(&self, pairs: impl IntoIterator<Item = (&'a str, &'a str)>) -> Vec<Draft> {
        let mut of_forms = vec![Vec::new(); self.0.len()];
        for (name, text) in pairs {
            if let Some((own_pairs, own)) =
                Sheet::split(name).and_then(|(place, own)| Some((of_forms.get_mut(place)?, own)))
            {
                own_pairs.push((own, text));
            }
        }
        of_forms.into_iter().map(Draft::from_pairs).collect()
    }

    /// Adds or removes a row, if `action` is the button of a list. Returns the place of its form.
    pub fn act(drafts: &mut [Draft], action: &str) -> Option<usize> {
        let (place, own) = Sheet::split(action)?;
        drafts.get_mut(place)?.act(RowAction::parse(own)?);
        Some(place)
    }

    /// Returns the change of each form, even if it changes nothing.
    fn each_change(&self, drafts: &[Draft]) -> impl Iterator<Item = Change> {
        self.0.iter().zip(drafts).map(|(form, draft)| Change {
            container: form.container.clone(),
            field: form.field,
            from: form.from.clone(),
            to: if is_wanted(form, draft) { draft.apply(form.field, &form.base) } else { Value::Null },
        })
    }

    pub fn changes(&self, drafts: &[Draft]) -> Vec<Change> {
        self.each_change(drafts).filter(|change| change.from != change.to).collect()
    }

    /// Returns what the API server would reject, for each form. A setting that stays as it is stored has no problem.
    pub fn problems(&self, drafts: &[Draft]) -> Vec<Vec<Problem>> {
        let changes: Vec<Change> = self.each_change(drafts).collect();
        let grace = changes.iter().find(|change| change.field == Field::Grace);
        let of_form = |((form, draft), change): ((&Form, &Draft), &Change)| {
            let grace = grace.filter(|grace| form.field.is_hook() && grace.from != grace.to);
            match grace {
                _ if !is_wanted(form, draft) => Vec::new(),
                Some(grace) => Form { pod_grace: grace.to.clone(), ..form.clone() }.problems(draft),
                None if change.from == change.to => Vec::new(),
                None => form.problems(draft),
            }
        };
        self.0.iter().zip(drafts).zip(&changes).map(of_form).collect()
    }
}

fn is_wanted(form: &Form, draft: &Draft) -> bool {
    !form.field.has_handler() || draft.input(WANTED_INPUT).is_some()
}
