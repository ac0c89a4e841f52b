//! Defines how a snapshot stores a memory. These names are part of that format, so they must stay the same when
//! [`PodMemory`] changes.

use serde::{Deserialize, Serialize};

use super::{Batch, CHANGE_LIMIT, Deletion, PodMemory, ReadinessChange, Start, Tally, identity, place};
use crate::model::pod::Exit;
use crate::{Field, Pod, Time};

#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct SavedMemory {
    watched_since: Time,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    readiness_changes: Vec<SavedChange>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    starts: Vec<SavedStart>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    startups: Vec<SavedStartup>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    exits: Vec<SavedExit>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    counters: Vec<SavedCounter>,
    #[serde(skip_serializing_if = "Option::is_none")]
    deletion: Option<Box<Deletion>>,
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
struct SavedStartup {
    container: String,
    took_seconds: u32,
}

#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
struct SavedExit {
    container: String,
    code: i32,
    reason: Option<String>,
    started: Option<Time>,
    finished: Option<Time>,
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

impl PodMemory {
    pub fn save(&self, pod: &Pod) -> SavedMemory {
        let name = |place: u16| Some(pod.template.containers.get(usize::from(place))?.name.clone());
        let change = |change: &ReadinessChange| {
            Some(SavedChange { container: name(change.container)?, ready: change.ready, at: change.at })
        };
        let start = |start: &Start| {
            Some(SavedStart { container: name(start.container)?, began: start.began, took_seconds: start.took })
        };
        let startup =
            |&(place, took_seconds): &(u16, u32)| Some(SavedStartup { container: name(place)?, took_seconds });
        let exit = |(place, exit): &(u16, Exit)| {
            let Exit { code, reason, started, finished } = exit.clone();
            Some(SavedExit { container: name(*place)?, code, reason, started, finished })
        };
        SavedMemory {
            startups: self.startups.iter().filter_map(startup).collect(),
            exits: self.exits.iter().filter_map(exit).collect(),
            watched_since: self.watched_since,
            deletion: self.deletion.clone(),
            readiness_changes: self.changes.iter().filter_map(change).collect(),
            starts: self.starts.iter().filter_map(start).collect(),
            counters: self.tallies.iter().filter_map(|tally| tally.save(name)).collect(),
        }
    }

    pub fn restore(pod: &Pod, saved: &SavedMemory) -> PodMemory {
        let change = |change: &SavedChange| {
            Some(ReadinessChange { container: place(pod, &change.container)?, ready: change.ready, at: change.at })
        };
        let start = |start: &SavedStart| {
            Some(Start { container: place(pod, &start.container)?, began: start.began, took: start.took_seconds })
        };
        let startup = |startup: &SavedStartup| Some((place(pod, &startup.container)?, startup.took_seconds));
        let exit = |exit: &SavedExit| {
            let SavedExit { container, code, reason, started, finished } = exit.clone();
            Some((place(pod, &container)?, Exit { code, reason, started, finished }))
        };
        PodMemory {
            startups: saved.startups.iter().filter_map(startup).collect(),
            exits: saved.exits.iter().filter_map(exit).take(CHANGE_LIMIT).collect(),
            identity: identity(pod),
            watched_since: saved.watched_since,
            deletion: saved.deletion.clone(),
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
