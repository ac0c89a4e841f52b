//! What is remembered of a change of health settings. All of it is redacted and short.
//!
//! An Event carries a [`ChangeRecord`] to other replicas, so its JSON names must stay the same.

use serde::{Deserialize, Serialize};

use super::change::Difference;
use super::writer::Writer;
use crate::text::{credentials, words};
use crate::{Change, Field, Key, Time, Workload};

/// The annotation of probescope's own Event that holds a [`ChangeRecord`].
pub const RECORD_ANNOTATION: &str = "probescope/change";
const MAX_SETTINGS: usize = 12;
pub(crate) const MAX_VALUES: usize = 10;
pub(crate) const TEXT_LIMIT: usize = 120;
const NAME_LIMIT: usize = 253;

/// One write that changed health settings.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
pub struct ChangeRecord {
    pub time: Time,
    pub key: Key,
    /// The uid of the object that was written, and its generation afterwards. Together they identify the write.
    pub uid: String,
    pub generation: i64,
    pub settings: Vec<ChangedSetting>,
    pub user: Option<String>,
    pub manager: Option<String>,
    /// Whether only an Event tells of this write.
    #[serde(skip)]
    pub is_rebuilt: bool,
}

#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct ChangedSetting {
    pub container: Option<String>,
    pub field: Field,
    pub action: Action,
    /// The first values that differ. The list is empty if only a credential changed.
    pub values: Vec<Difference>,
}

#[derive(Clone, Copy, Debug, Deserialize, Eq, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema), schema(as = ChangeAction))]
#[serde(rename_all = "lowercase")]
pub enum Action {
    Added,
    Changed,
    Removed,
}

impl ChangeRecord {
    /// Returns `None` if both versions have the same health settings.
    pub fn between(before: &Workload, after: &Workload, now: Time) -> Option<ChangeRecord> {
        let of_rollout = Field::OF_ROLLOUT
            .map(|field| Change::of(before, None, field, crate::Setting::value_of(after.setting(None, field))));
        let mut changes = before.template.changes_to(&after.template);
        changes.extend(of_rollout.into_iter().filter(|change| change.from != change.to));
        let (manager, time) = last_write(before, after, now);
        (!changes.is_empty())
            .then(|| ChangeRecord { manager, ..ChangeRecord::new(after, after.generation, &changes, time) })
    }

    pub fn new(workload: &Workload, generation: i64, changes: &[Change], time: Time) -> ChangeRecord {
        ChangeRecord {
            time,
            key: workload.key.clone(),
            uid: workload.uid.clone(),
            generation,
            settings: ChangedSetting::of_all(changes),
            user: None,
            manager: None,
            is_rebuilt: false,
        }
    }

    /// Redacts and shortens a record that was read from an Event, because other programs can write Events too.
    pub(crate) fn sanitised(mut self) -> ChangeRecord {
        self.settings.truncate(MAX_SETTINGS);
        self.settings.iter_mut().for_each(ChangedSetting::shorten);
        for value in self.settings.iter_mut().flat_map(|setting| &mut setting.values) {
            value.from.iter_mut().chain(&mut value.to).for_each(|text| *text = credentials::text(text));
        }
        let names = self.user.iter_mut().chain(&mut self.manager).chain([&mut self.uid, &mut self.key.name]);
        names.for_each(|name| *name = words::shorten(name, NAME_LIMIT));
        self
    }

    /// Returns a line such as `Changed the liveness probe of app: timeoutSeconds from 1 to 5.`
    pub fn summary(&self) -> String {
        self.settings.iter().map(ChangedSetting::sentence).collect::<Vec<_>>().join(" ")
    }
}

impl ChangedSetting {
    pub(crate) fn of_all(changes: &[Change]) -> Vec<ChangedSetting> {
        changes.iter().take(MAX_SETTINGS).map(ChangedSetting::of).collect()
    }

    pub fn of(change: &Change) -> ChangedSetting {
        let action = match (change.from.is_null(), change.to.is_null()) {
            (true, _) => Action::Added,
            (_, true) => Action::Removed,
            _ => Action::Changed,
        };
        let values = change.redacted().differences();
        let mut setting = ChangedSetting { container: change.container.clone(), field: change.field, action, values };
        setting.shorten();
        setting
    }

    /// Returns whether both make the same change. The order of the keys in a setting does not matter.
    pub(crate) fn is_like(&self, other: &ChangedSetting) -> bool {
        let is_cut = self.values.len() == MAX_VALUES;
        (&self.container, self.field, self.values.len()) == (&other.container, other.field, other.values.len())
            && (is_cut || self.values.iter().all(|value| other.values.contains(value)))
    }

    fn shorten(&mut self) {
        self.values.truncate(MAX_VALUES);
        self.values.shrink_to_fit();
        let values = self.values.iter_mut();
        let texts = values.flat_map(|value| value.from.iter_mut().chain(&mut value.to).chain([&mut value.path]));
        texts.chain(&mut self.container).for_each(|text| *text = words::shorten(text, TEXT_LIMIT));
    }

    /// Returns a phrase such as `Added the startup probe of app`.
    pub fn heading(&self) -> String {
        let verb = match self.action {
            Action::Added => "Added",
            Action::Changed => "Changed",
            Action::Removed => "Removed",
        };
        format!("{verb} the {}", self.field.subject(self.container.as_deref()))
    }

    fn sentence(&self) -> String {
        let describe = |Difference { path, from, to }: &Difference| {
            let [from, to] = [from, to].map(|text| text.as_deref().unwrap_or("not set"));
            let values = match self.action {
                Action::Added => to.to_owned(),
                Action::Changed => format!("from {from} to {to}"),
                Action::Removed => from.to_owned(),
            };
            words::sentences(&[path, &values])
        };
        match self.values.iter().map(describe).collect::<Vec<_>>().join(", ") {
            values if values.is_empty() => format!("{}: only a hidden value.", self.heading()),
            values => format!("{}: {values}.", self.heading()),
        }
    }
}

/// Returns the manager and the time of the write. After an outage, the write can be long before `now`.
pub(crate) fn last_write(before: &Workload, after: &Workload, now: Time) -> (Option<String>, Time) {
    let manager = Writer::between(&before.writers, &after.writers, now);
    let times = after.writers.iter().filter(|writer| Some(&*writer.manager) == manager).map(|writer| writer.time);
    (manager.map(str::to_owned), times.max().map_or(now, |time| time.min(now)))
}
