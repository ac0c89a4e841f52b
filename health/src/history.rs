//! Remembers the past of one pod, because a pod's status shows only the present.
//!
//! Keep one [`History`] beside each pod. Call [`History::observe`] whenever the pod arrives or changes, and
//! [`History::record`] with the pod's part of each scrape. Then assess again. Drop the history with the pod.

pub mod counters;
mod saved;
mod tally;

use std::hash::{DefaultHasher, Hash, Hasher};

use serde::{Deserialize, Serialize};

pub use self::saved::SavedHistory;
pub use self::tally::Latency;
pub(crate) use self::tally::{Batch, Tally};
use crate::history::counters::{Reading, Series};
use crate::{Pod, ProbeKind, Time};

const CHANGE_LIMIT: usize = 16;

/// The history of one pod. Containers are identified by their index in the pod's template, which never changes.
///
/// The serialized form only keeps the history small in memory. To store a history, use [`SavedHistory`].
#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize)]
pub struct History {
    /// A hash of the pod's uid. A new pod with the same name starts with an empty history.
    identity: u64,
    watched_since: Time,
    /// The changes of readiness, oldest first. The list is empty until a running container becomes unready.
    changes: Vec<ReadinessChange>,
    starts: Vec<Start>,
    tallies: Vec<Tally>,
}

#[derive(Clone, Copy, Debug, Deserialize, Eq, PartialEq, Serialize)]
pub(crate) struct ReadinessChange {
    container: u16,
    pub(crate) ready: bool,
    pub(crate) at: Time,
}

/// The latest instance of a container that was seen to become ready.
#[derive(Clone, Copy, Debug, Deserialize, Eq, PartialEq, Serialize)]
struct Start {
    container: u16,
    began: Time,
    /// The seconds from start to ready, or `None` if the container was already ready when it was first seen.
    took: Option<u32>,
}

impl History {
    /// Records an update of the pod. `old` is the previous state of the pod, if there is one.
    pub fn observe(&mut self, old: Option<&Pod>, new: &Pod, now: Time) {
        self.follow(new, now);
        let Some(old) = old.filter(|old| old.uid == new.uid && new.is_active() && !new.stale) else { return };
        for (container, spec) in (0..=u16::MAX).zip(&new.template.containers) {
            let Some((status, began)) =
                new.status(&spec.name).and_then(|status| Some((status, status.running_since()?)))
            else {
                continue;
            };
            let before = old.status(&spec.name).filter(|status| status.running_since() == Some(began));
            if before.is_some_and(|status| status.ready) == status.ready {
                continue;
            }
            let served_before = self.starts.iter().any(|start| start.container == container && start.began == began)
                || (old.has_been_ready() && before.is_some());
            if !status.ready || served_before {
                if self.changes.len() == CHANGE_LIMIT {
                    self.changes.remove(0);
                }
                self.changes.push(ReadinessChange { container, ready: status.ready, at: now });
            }
            if !served_before {
                // The pod's own timestamp uses the same clock as `began`, and is right even if this update came late.
                let ready_at = new.ready_changed.filter(|&at| new.ready && at >= began).unwrap_or(now);
                let took = u32::try_from(ready_at - began).ok().filter(|_| status.ready);
                self.starts.retain(|start| start.container != container);
                self.starts.push(Start { container, began, took });
            }
        }
    }

    /// Records a counter reading. `series` is what [`crate::history::counters::Scrape::pods`] gives for this pod's
    /// name.
    pub fn record(&mut self, pod: &Pod, series: &[Series<'_>], reading: Reading) {
        self.follow(pod, reading.at);
        for series in series {
            let Some((container, counts)) = place(pod, series.container).zip(series.counts(&pod.uid)) else { continue };
            if !self.tallies.iter().any(|tally| tally.is_of(container, series.kind)) {
                self.tallies.push(Tally::new(container, series.kind, pod.created.min(reading.at)));
            }
            if let Some(tally) = self.tallies.iter_mut().find(|tally| tally.is_of(container, series.kind)) {
                tally.update(counts, series, reading);
            }
        }
    }

    /// Returns how many probes have ever passed, and the total number of failures. More passes do not change the
    /// result.
    pub fn outcomes(&self) -> (usize, u64) {
        let counts = || self.tallies.iter().map(Tally::counts);
        (counts().filter(|counts| counts.passed > 0).count(), counts().map(|counts| u64::from(counts.failed)).sum())
    }

    pub(crate) fn watched_since(&self) -> Time {
        self.watched_since
    }

    pub(crate) fn tally(&self, pod: &Pod, container: &str, kind: ProbeKind) -> Option<&Tally> {
        let container = self.own_place(pod, container)?;
        self.tallies.iter().find(|tally| tally.is_of(container, kind))
    }

    /// Returns the changes of readiness, oldest first. A restart does not count, nor does the first time that an
    /// instance becomes ready.
    pub(crate) fn readiness_changes(
        &self,
        pod: &Pod,
        container: &str,
    ) -> impl Iterator<Item = ReadinessChange> + use<'_> {
        let container = self.own_place(pod, container);
        self.changes.iter().copied().filter(move |change| Some(change.container) == container)
    }

    /// Returns the seconds from start to ready, for the latest instance that was seen to become ready.
    pub(crate) fn start_up(&self, pod: &Pod, container: &str) -> Option<i64> {
        let container = self.own_place(pod, container)?;
        self.starts.iter().find(|start| start.container == container)?.took.map(i64::from)
    }

    fn own_place(&self, pod: &Pod, container: &str) -> Option<u16> {
        place(pod, container).filter(|_| self.identity == identity(pod))
    }

    fn follow(&mut self, pod: &Pod, now: Time) {
        let identity = identity(pod);
        if self.identity != identity {
            *self = History { identity, watched_since: now, ..History::default() };
        }
    }
}

fn place(pod: &Pod, container: &str) -> Option<u16> {
    u16::try_from(pod.template.containers.iter().position(|spec| spec.name == container)?).ok()
}

fn identity(pod: &Pod) -> u64 {
    let mut hasher = DefaultHasher::new();
    pod.uid.hash(&mut hasher);
    hasher.finish()
}
