//! Tells what happened in the last day: incidents, rollouts and changes of health settings.

mod incident;
mod query;

use std::cmp::Reverse;

use serde::Serialize;

pub use self::incident::{Affected, Incident, Shared, SharedKind};
pub use self::query::ActivityQuery;
use crate::model::edit_record::{ChangeRecord, ChangedSetting};
use crate::model::writer;
use crate::record::rollouts::RolloutRecord;
use crate::{Key, Seconds, Time};

/// Activity covers this many seconds.
pub const RETENTION: Seconds = Seconds::days(1);
const MAX_INCIDENTS: usize = 100;
const MAX_ENTRIES: usize = 500;

/// Each list is sorted, newest first.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
pub struct Activity {
    /// The time since which probescope has watched every cluster. What is older was rebuilt, and may be incomplete.
    pub watched_since: Time,
    /// Whether a limit was reached, so that something in this time is left out.
    pub truncated: bool,
    pub incidents: Vec<Incident>,
    pub changes: Vec<Entry>,
    pub rollouts: Vec<Entry>,
}

/// One change of health settings, or the start of one rollout.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema), schema(as = ActivityEntry))]
pub struct Entry {
    pub time: Time,
    pub cluster: String,
    #[serde(flatten)]
    pub key: Key,
    pub summary: String,
    /// The values before and after. Credentials are hidden. A rollout has none.
    pub settings: Vec<ChangedSetting>,
    /// The images that are new in a rollout.
    pub images: Vec<String>,
    /// The user who made the edit in probescope, or `null` if no person is known.
    pub user: Option<String>,
    /// The field manager that wrote the object, or `null` if that is not known.
    pub manager: Option<String>,
    /// Whether probescope did not see this happen, and knows of it only from an Event or a ReplicaSet.
    pub rebuilt: bool,
}

/// What one caller may see of the records of one or more clusters, before it is grouped.
#[derive(Default)]
pub struct Records {
    /// This is `None` until a cluster has been read.
    pub watched_since: Option<Time>,
    /// The latest time at which something was dropped because a record was full.
    pub dropped_at: Option<Time>,
    pub affected: Vec<Affected>,
    pub changes: Vec<Entry>,
    pub rollouts: Vec<Entry>,
}

impl Activity {
    pub fn new(records: Records, query: &ActivityQuery, now: Time) -> Activity {
        let Records { watched_since, dropped_at, affected, mut changes, mut rollouts } = records;
        let (since, until) = query.range(now);
        // The whole day is grouped first, so that the time filter never cuts an incident in two.
        let mut incidents = incident::group(affected);
        incidents.retain(|found| found.started_at <= until && found.ended_at.is_none_or(|ended| ended >= since));
        let mut truncated = dropped_at >= Some(since) || incidents.len() > MAX_INCIDENTS;
        // An incident that goes on matters more than one that has ended.
        incidents.sort_by_key(|found| (found.ended_at.is_some(), Reverse(found.started_at)));
        incidents.truncate(MAX_INCIDENTS);
        incidents.sort_by_key(|found| Reverse(found.started_at));
        incidents.iter_mut().for_each(|found| found.conclude(&changes, &rollouts));
        for entries in [&mut changes, &mut rollouts] {
            entries.retain(|entry| (since..=until).contains(&entry.time));
            entries.reverse();
            entries.sort_by_key(|entry| Reverse(entry.time));
            truncated |= entries.len() > MAX_ENTRIES;
            entries.truncate(MAX_ENTRIES);
        }
        Activity { watched_since: watched_since.unwrap_or(now), truncated, incidents, changes, rollouts }
    }
}

impl Entry {
    pub fn of_change(cluster: &str, record: &ChangeRecord) -> Entry {
        Entry {
            time: record.time,
            cluster: cluster.to_owned(),
            key: record.key.clone(),
            summary: record.summary(),
            settings: record.settings.clone(),
            images: Vec::new(),
            user: record.user.clone(),
            manager: record.manager.clone(),
            rebuilt: record.is_rebuilt,
        }
    }

    pub fn of_rollout(cluster: &str, record: &RolloutRecord) -> Entry {
        Entry {
            time: record.time,
            cluster: cluster.to_owned(),
            key: record.key.clone(),
            summary: record.summary(),
            settings: Vec::new(),
            images: record.images.clone(),
            user: None,
            manager: record.manager.clone(),
            rebuilt: record.is_rebuilt,
        }
    }

    pub fn author(&self) -> String {
        writer::author(self.user.as_deref(), self.manager.as_deref())
    }

    /// Returns whether this rollout only carries out one of `changes`, and so says nothing new.
    pub fn follows_from(&self, changes: &[Entry]) -> bool {
        let is_cause = |change: &Entry| {
            change.key == self.key && change.cluster == self.cluster && (self.time - change.time).abs() <= Seconds(2)
        };
        self.images.is_empty() && changes.iter().any(is_cause)
    }
}
