//! Remembers the past of one pod, because a pod's status shows only the present.
//!
//! Keep one [`PodMemory`] beside each pod. Call [`PodMemory::observe`] whenever the pod arrives or changes, and
//! [`PodMemory::record`] with the pod's part of each scrape. Then assess again. Drop the memory with the pod.

mod deletion;
mod saved;
mod tally;

use std::hash::{DefaultHasher, Hash, Hasher};

use serde::{Deserialize, Serialize};

pub(crate) use self::deletion::Deletion;
pub use self::saved::SavedMemory;
pub use self::tally::Latency;
pub(crate) use self::tally::{Batch, Tally};
use crate::model::pod::{ContainerStatus, Exit};
use crate::record::counters::{Reading, Series};
use crate::{Pod, ProbeKind, Seconds, Time};

/// The most changes of readiness, starts and exits that are kept for one pod, of each.
const CHANGE_LIMIT: usize = 16;

/// The memory of one pod. Containers are identified by their index in the pod's template, which never changes.
///
/// The serialized form only keeps the memory small in memory. To store a memory, use [`SavedMemory`].
#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize)]
pub struct PodMemory {
    /// A hash of the pod's uid. A new pod with the same name starts with an empty memory.
    identity: u64,
    watched_since: Time,
    /// The changes of readiness, oldest first. The list is empty until a running container becomes unready.
    changes: Vec<ReadinessChange>,
    /// The starts that were seen to end in readiness, oldest first.
    starts: Vec<Start>,
    /// For each container, the seconds until its startup probe last passed.
    startups: Vec<(u16, u32)>,
    /// The exits that the pod's status no longer shows, oldest first.
    exits: Vec<(u16, Exit)>,
    tallies: Vec<Tally>,
    deletion: Option<Box<Deletion>>,
}

#[derive(Clone, Copy, Debug, Deserialize, Eq, PartialEq, Serialize)]
pub(crate) struct ReadinessChange {
    container: u16,
    pub(crate) ready: bool,
    pub(crate) at: Time,
}

/// A life of a container that was seen to be ready.
#[derive(Clone, Copy, Debug, Deserialize, Eq, PartialEq, Serialize)]
struct Start {
    container: u16,
    began: Time,
    /// The seconds from start to ready, or `None` if the container was already ready when it was first seen.
    took: Option<u32>,
}

impl PodMemory {
    /// Records an update of the pod. `old` is the previous state of the pod, if there is one.
    pub fn observe(&mut self, old: Option<&Pod>, new: &Pod, now: Time) {
        self.follow(new, now);
        let old = old.filter(|old| old.uid == new.uid);
        match &mut self.deletion {
            Some(deletion) => deletion.follow(new),
            None => self.deletion = Deletion::begin(old, new).map(Box::new),
        }
        let Some(old) = old else { return };
        for (container, spec) in (0..=u16::MAX).zip(&new.template.containers) {
            let Some(status) = new.status(&spec.name) else { continue };
            let before = old.status(&spec.name);
            let shown = |exit: &Exit| status.last_exit() == Some(exit) || status.previous_exit.as_deref() == Some(exit);
            for exit in before.into_iter().flat_map(ContainerStatus::exits).filter(|exit| !shown(exit)) {
                push_bounded(&mut self.exits, (container, exit.clone()));
            }
            let Some(began) = status.running_since().filter(|_| new.is_active() && !new.stale) else { continue };
            let before = before.filter(|before| before.running_since() == Some(began));
            if status.started
                && before.is_some_and(|before| !before.started)
                && spec.probe(ProbeKind::Startup).is_some()
            {
                self.startups.retain(|(known, _)| *known != container);
                self.startups.extend(u32::try_from((now - began).0).ok().map(|took| (container, took)));
            }
            if before.is_some_and(|before| before.ready) == status.ready {
                continue;
            }
            let served_before = self.starts.iter().any(|start| start.container == container && start.began == began)
                || (old.has_been_ready() && before.is_some());
            if !status.ready || served_before {
                push_bounded(&mut self.changes, ReadinessChange { container, ready: status.ready, at: now });
            }
            if !served_before {
                // The pod's own timestamp uses the same clock as `began`, and is right even if this update came late.
                let ready_at = new.ready_changed.filter(|&at| new.ready && at >= began).unwrap_or(now);
                let took = u32::try_from((ready_at - began).0).ok().filter(|_| status.ready);
                push_bounded(&mut self.starts, Start { container, began, took });
            }
        }
    }

    /// Records a counter reading. `series` is what [`crate::record::counters::Scrape::pods`] gives for this pod's
    /// name.
    pub fn record(&mut self, pod: &Pod, series: &[Series<'_>], reading: Reading) {
        self.follow(pod, reading.at);
        for series in series {
            let Some((container, counts)) = place(pod, series.container).zip(series.counts(pod.kubelet_uid())) else {
                continue;
            };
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
    pub(crate) fn start_up(&self, pod: &Pod, container: &str) -> Option<Seconds> {
        let container = self.own_place(pod, container)?;
        self.starts.iter().rfind(|start| start.container == container)?.took.map(Seconds::from)
    }

    /// Returns the seconds until the container's startup probe was last seen to pass.
    pub(crate) fn startup_took(&self, pod: &Pod, container: &str) -> Option<Seconds> {
        let container = self.own_place(pod, container)?;
        self.startups.iter().find(|(known, _)| *known == container).map(|(_, took)| Seconds::from(*took))
    }

    /// Returns when the life that started at `began` was first ready, if that was seen.
    pub(crate) fn first_ready(&self, pod: &Pod, container: &str, began: Time) -> Option<Time> {
        let container = self.own_place(pod, container)?;
        let start = self.starts.iter().find(|start| start.container == container && start.began == began)?;
        Some(began + Seconds::from(start.took?))
    }

    /// Returns the container's exits that the pod's status no longer shows, oldest first.
    pub(crate) fn exits(&self, pod: &Pod, container: &str) -> impl Iterator<Item = &Exit> + use<'_> {
        let container = self.own_place(pod, container);
        self.exits.iter().filter(move |(known, _)| Some(*known) == container).map(|(_, exit)| exit)
    }

    pub(crate) fn deletion(&self) -> Option<&Deletion> {
        self.deletion.as_deref()
    }

    pub(crate) fn has_lost_readiness(&self) -> bool {
        !self.changes.is_empty()
    }

    fn own_place(&self, pod: &Pod, container: &str) -> Option<u16> {
        place(pod, container).filter(|_| self.identity == identity(pod))
    }

    fn follow(&mut self, pod: &Pod, now: Time) {
        let identity = identity(pod);
        if self.identity != identity {
            *self = PodMemory { identity, watched_since: now, ..PodMemory::default() };
        }
    }
}

fn push_bounded<T>(list: &mut Vec<T>, item: T) {
    if list.len() >= CHANGE_LIMIT {
        list.remove(0);
    }
    list.push(item);
}

fn place(pod: &Pod, container: &str) -> Option<u16> {
    u16::try_from(pod.template.containers.iter().position(|spec| spec.name == container)?).ok()
}

fn identity(pod: &Pod) -> u64 {
    let mut hasher = DefaultHasher::new();
    pod.uid.hash(&mut hasher);
    hasher.finish()
}
