//! A sheet is the editor's model. It has a [`Form`] for each of its settings, which share one review and one rollout.
//! The editor for one setting is a sheet too.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Draft, Form, Preset, RowAction};
use crate::model::template::grace_of;
use crate::{Change, Field, Problem, Setting, Workload};

/// The name of the input that says whether a probe or hook is wanted.
pub const WANTED_INPUT: &str = "wanted";

/// The sheet is sent in a hidden input, so the server keeps nothing between requests.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
pub struct Sheet {
    pub forms: Vec<Form>,
    /// Whether the sheet is for its first setting alone. A hook then brings the pod's grace period along, because a
    /// longer sleep needs both to change in one patch.
    pub is_single: bool,
}

impl Sheet {
    /// Opens a sheet of all settings, whose drafts make `changes`.
    pub fn of_all(workload: &Workload, changes: &[Change]) -> (Sheet, Vec<Draft>) {
        let containers = workload.template.containers.iter();
        let of_containers =
            containers.flat_map(|container| Field::OF_CONTAINER.map(|field| (Some(container.name.as_str()), field)));
        let has_budget =
            workload.max_unavailable.is_some() || changes.iter().any(|change| change.field == Field::MaxUnavailable);
        let of_pod =
            [Field::Grace, Field::ProgressDeadline].into_iter().chain(has_budget.then_some(Field::MaxUnavailable));
        Sheet::open(workload, of_containers.chain(of_pod.map(|field| (None, field))), changes, false)
    }

    /// Opens a sheet for one setting. If the setting is absent, its draft is a sensible new one.
    pub fn of_one(
        workload: &Workload,
        container: Option<&str>,
        field: Field,
        changes: &[Change],
    ) -> (Sheet, Vec<Draft>) {
        let settings = [(container, field)].into_iter().chain(field.is_hook().then_some((None, Field::Grace)));
        Sheet::open(workload, settings, changes, true)
    }

    /// Goes back from a review to the smallest sheet that gives the same `changes`.
    pub fn reopen(workload: &Workload, changes: &[Change]) -> (Sheet, Vec<Draft>) {
        let only = match changes {
            [only] => Some(only),
            [hook, grace] if hook.field.is_hook() && grace.field == Field::Grace => Some(hook),
            _ => None,
        };
        // Only the sheet of all settings can remove a probe or a hook.
        let fits = |only: &&Change| {
            let is_removal = only.to.is_null() && only.field.has_handler();
            !is_removal && workload.cannot_hold(only.container.as_deref(), only.field).is_none()
        };
        match only.filter(fits) {
            Some(only) => Sheet::of_one(workload, only.container.as_deref(), only.field, changes),
            None => Sheet::of_all(workload, changes),
        }
    }

    /// A setting that the workload cannot hold is left out.
    fn open<'a>(
        workload: &Workload,
        settings: impl Iterator<Item = (Option<&'a str>, Field)>,
        changes: &[Change],
        is_single: bool,
    ) -> (Sheet, Vec<Draft>) {
        let open = |(container, field): (Option<&str>, Field)| {
            let stored = Change::of(workload, container, field, Setting::value_of(workload.setting(container, field)));
            let change = changes.iter().find(|change| change.is_same_setting(&stored)).unwrap_or(&stored);
            let base = [&change.to, &change.from].into_iter().find(|value| !value.is_null() || !field.has_handler());
            let (form, mut draft) = Form::open(workload, container, field, base.cloned());
            if field.has_handler() && (is_single || !change.to.is_null()) {
                draft.set(WANTED_INPUT, "on");
            }
            (Form { from: change.from.clone(), ..form }, draft)
        };
        let (forms, drafts) =
            settings.filter(|(container, field)| workload.cannot_hold(*container, *field).is_none()).map(open).unzip();
        (Sheet { forms, is_single }, drafts)
    }

    /// Returns the form of the one setting, if the sheet is for only one.
    pub fn single(&self) -> Option<&Form> {
        self.forms.first().filter(|_| self.is_single)
    }

    /// Returns whether both sheets have forms for the same settings, in the same places.
    pub fn has_settings_of(&self, other: &Sheet) -> bool {
        let own = self.forms.iter().map(|form| (&form.container, form.field));
        own.eq(other.forms.iter().map(|form| (&form.container, form.field)))
    }

    /// Returns the name that an input or an action of the form at `place` has in the page.
    pub fn name(place: usize, own: &str) -> String {
        if place == 0 { own.to_owned() } else { format!("s{place}.{own}") }
    }

    /// Splits the name of an input or an action into the place of its form and its own name.
    pub fn split(name: &str) -> (usize, &str) {
        let prefixed = name.strip_prefix('s').and_then(|rest| rest.split_once('.'));
        prefixed.and_then(|(place, own)| Some((place.parse().ok()?, own))).unwrap_or((0, name))
    }

    /// Builds the drafts from a submitted sheet, or from the same sheet read in the browser.
    pub fn drafts<'a>(&self, pairs: impl IntoIterator<Item = (&'a str, &'a str)>) -> Vec<Draft> {
        let mut of_forms = vec![Vec::new(); self.forms.len()];
        for (name, text) in pairs {
            let (place, own) = Sheet::split(name);
            of_forms.get_mut(place).into_iter().for_each(|own_pairs| own_pairs.push((own, text)));
        }
        of_forms.into_iter().map(Draft::from_pairs).collect()
    }

    /// Does what a preset or the button of a list does, if `action` is one. Returns the place of its form.
    pub fn act(&self, drafts: &mut [Draft], action: &str) -> Option<usize> {
        let (place, own) = Sheet::split(action);
        let (form, draft) = self.forms.get(place).zip(drafts.get_mut(place))?;
        let Some(preset) = Preset::parse(own, form.field) else {
            draft.act(RowAction::parse(own)?);
            return Some(place);
        };
        preset.fill(form, draft);
        for (form, draft) in self.forms.iter().zip(drafts).filter(|(form, _)| form.field == Field::Grace) {
            if let Some(longer) = preset.longer_grace(grace_of(&form.drafted(draft))) {
                draft.set("value", longer.0.to_string());
            }
        }
        Some(place)
    }

    /// Returns the change of each form, even if it changes nothing.
    fn each_change(&self, drafts: &[Draft]) -> impl Iterator<Item = Change> {
        self.forms.iter().zip(drafts).map(|(form, draft)| Change {
            container: form.container.clone(),
            field: form.field,
            from: form.from.clone(),
            to: if is_wanted(form, draft) { form.drafted(draft) } else { Value::Null },
        })
    }

    /// The setting of a sheet for only one is always among the changes, so that its review leads back to that sheet.
    pub fn changes(&self, drafts: &[Draft]) -> Vec<Change> {
        let is_kept = |(place, change): &(usize, Change)| change.from != change.to || (self.is_single && *place == 0);
        self.each_change(drafts).enumerate().filter(is_kept).map(|(_, change)| change).collect()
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
        self.forms.iter().zip(drafts).zip(&changes).map(of_form).collect()
    }

    /// Finds the form and the input that hold `field`, which is a path such as `readinessProbe.httpGet.port`.
    pub fn input_at(&self, drafts: &[Draft], container: Option<&str>, field: &str) -> Option<(usize, String)> {
        let (key, path) = field.split_once('.').unwrap_or((field, ""));
        let is_it = |form: &Form| form.field.key() == key && form.container.as_deref() == container;
        let place = self.forms.iter().position(is_it)?;
        Some((place, self.forms.get(place)?.input_for(path, drafts.get(place)?)))
    }
}

fn is_wanted(form: &Form, draft: &Draft) -> bool {
    !form.field.has_handler() || draft.input(WANTED_INPUT).is_some()
}
