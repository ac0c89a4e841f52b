//! Defines how a snapshot stores a history. These names are part of that format, so they must stay the same when
//! [`History`] changes.

use serde::{Deserialize, Serialize};

use super::{Batch, CHANGE_LIMIT, History, ReadinessChange, Start, Tally, identity, place};
use crate::{Field, Pod, Time};

#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct SavedHistory {
    watched_since: Time,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    readiness_changes: Vec<SavedChange>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    starts: Vec<SavedStart>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    counters: Vec<SavedCounter>,
}

#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
struct SavedChange {
    container: String,
    ready: bool,
    at: Time,
}

#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
struct SavedStart {
    container: String,
    began: Time,
    took_seconds: Option<u32>,
}

#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct SavedCounter {
    pub(crate) container: String,
    pub(crate) probe: Field,
    pub(crate) passed: u32,
    pub(crate) failed: u32,
    pub(crate) mean_micros: Option<u32>,
    pub(crate) within_millis: Option<u32>,
    pub(crate) read_at: Time,
    pub(crate) next_within_seconds: u16,
    pub(crate) moved_between: (Time, Time),
    pub(crate) batches: Vec<Batch>,
}

impl History {
    pub fn save(&self, pod: &Pod) -> SavedHistory {
        let name = |place: u16| Some(pod.template.containers.get(usize::from(place))?.name.clone());
        let change = |change: &ReadinessChange| {
            Some(SavedChange { container: name(change.container)?, ready: change.ready, at: change.at })
        };
        let start = |start: &Start| {
            Some(SavedStart { container: name(start.container)?, began: start.began, took_seconds: start.took })
        };
        SavedHistory {
            watched_since: self.watched_since,
            readiness_changes: self.changes.iter().filter_map(change).collect(),
            starts: self.starts.iter().filter_map(start).collect(),
            counters: self.tallies.iter().filter_map(|tally| tally.save(name)).collect(),
        }
    }

    pub fn restore(pod: &Pod, saved: &SavedHistory) -> History {
        let change = |change: &SavedChange| {
            Some(ReadinessChange { container: place(pod, &change.container)?, ready: change.ready, at: change.at })
        };
        let start = |start: &SavedStart| {
            Some(Start { container: place(pod, &start.container)?, began: start.began, took: start.took_seconds })
        };
        History {
            identity: identity(pod),
            watched_since: saved.watched_since,
            changes: saved.readiness_changes.iter().filter_map(change).take(CHANGE_LIMIT).collect(),
            starts: saved.starts.iter().filter_map(start).collect(),
            tallies: saved
                .counters
                .iter()
                .filter_map(|counters| Tally::restore(place(pod, &counters.container)?, counters))
                .collect(),
        }
    }
}
