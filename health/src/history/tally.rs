//! The kubelet's counts for one probe, and how they have moved from one reading to the next.

use serde::{Deserialize, Serialize};

use super::saved::SavedCounter;
use crate::history::counters::{Counts, Reading, Series};
use crate::time::Clock;
use crate::{ProbeKind, Time};

const BATCH_LIMIT: usize = 16;
/// An older reading still gives counts, but says how a probe is doing only until the next is overdue.
const FRESH_FOR: i64 = 90;
const UNKNOWN: u32 = u32::MAX;

#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
pub struct Tally {
    container: u16,
    kind: ProbeKind,
    counts: Counts,
    mean_micros: u32,
    within_millis: u32,
    read_at: Time,
    next_within: u16,
    /// The readings between which the counts last moved.
    moved: (Time, Time),
    /// Oldest first. Empty until a run fails, so that a probe that only passes takes no more room.
    batches: Box<[Batch]>,
}

/// Runs that fell between two readings. If it has both passes and failures, their order is not known.
#[derive(Clone, Copy, Debug, Deserialize, Eq, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Batch {
    pub from: Time,
    pub until: Time,
    pub passed: u32,
    pub failed: u32,
}

/// Of the runs that passed. The kubelet does not time a failure, so the slowest runs may be missing.
#[derive(Clone, Copy, Debug, Eq, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
pub struct Latency {
    pub mean_micros: u32,
    /// No pass took longer. `null` if one was beyond the kubelet's scale, or the counts come from Prometheus.
    pub within_millis: Option<u32>,
}

impl Tally {
    pub(super) fn new(container: u16, kind: ProbeKind, since: Time) -> Self {
        Self {
            container,
            kind,
            counts: Counts::default(),
            mean_micros: UNKNOWN,
            within_millis: UNKNOWN,
            read_at: since,
            next_within: 0,
            moved: (since, since),
            batches: Box::default(),
        }
    }

    pub(super) fn save(&self, name: impl Fn(u16) -> Option<String>) -> Option<SavedCounter> {
        Some(SavedCounter {
            container: name(self.container)?,
            probe: self.kind.field(),
            passed: self.counts.passed,
            failed: self.counts.failed,
            mean_micros: self.latency().map(|latency| latency.mean_micros),
            within_millis: self.latency().and_then(|latency| latency.within_millis),
            read_at: self.read_at,
            next_within_seconds: self.next_within,
            moved_between: self.moved,
            batches: self.batches.to_vec(),
        })
    }

    pub(super) fn restore(container: u16, saved: &SavedCounter) -> Option<Self> {
        Some(Self {
            container,
            kind: saved.probe.probe()?,
            counts: Counts { passed: saved.passed, failed: saved.failed },
            mean_micros: saved.mean_micros.unwrap_or(UNKNOWN),
            within_millis: saved.within_millis.unwrap_or(UNKNOWN),
            read_at: saved.read_at,
            next_within: saved.next_within_seconds,
            moved: saved.moved_between,
            batches: saved.batches.iter().copied().take(BATCH_LIMIT).collect(),
        })
    }

    pub(super) fn is_of(&self, container: u16, kind: ProbeKind) -> bool {
        self.container == container && self.kind == kind
    }

    pub(super) fn update(&mut self, counts: Counts, series: &Series<'_>, reading: Reading) {
        let Reading { at: now, next_within } = reading;
        if now < self.read_at {
            return;
        }
        let gained = counts.passed.checked_sub(self.counts.passed).zip(counts.failed.checked_sub(self.counts.failed));
        // A count that fell was reset by a restart of the kubelet, so all that it holds is new.
        let (passed, failed) = gained.unwrap_or((counts.passed, counts.failed));
        if failed > 0 || (passed > 0 && !self.batches.is_empty()) {
            self.push(Batch { from: self.read_at, until: now, passed, failed });
        }
        if passed > 0 || failed > 0 {
            self.moved = (self.read_at, now);
        }
        self.counts = counts;
        (self.read_at, self.next_within) = (now, next_within);
        self.mean_micros = series.mean_micros().unwrap_or(UNKNOWN);
        self.within_millis = series.within_millis().unwrap_or(UNKNOWN);
    }

    fn push(&mut self, batch: Batch) {
        let outcomes = |batch: &Batch| (batch.passed > 0, batch.failed > 0);
        let mut batches = self.batches();
        match batches.last_mut() {
            Some(last) if outcomes(last) == outcomes(&batch) && outcomes(last) != (true, true) => {
                last.until = batch.until;
                last.passed = last.passed.saturating_add(batch.passed);
                last.failed = last.failed.saturating_add(batch.failed);
            }
            _ => batches.push(batch),
        }
        batches.drain(..batches.len().saturating_sub(BATCH_LIMIT));
        self.batches = batches.into();
    }

    /// The kubelet's own totals: since the pod began, or since the kubelet last restarted.
    pub fn counts(&self) -> Counts {
        self.counts
    }

    pub fn read_at(&self) -> Time {
        self.read_at
    }

    /// How long a reading stands: long enough for the next to be lost, and the one after it to be a little late.
    pub fn lifetime(&self) -> i64 {
        FRESH_FOR.max(i64::from(self.next_within) * 5 / 2)
    }

    pub fn is_fresh(&self, clock: &Clock) -> bool {
        clock.is_before(self.read_at + self.lifetime())
    }

    /// However slow the sweep.
    pub fn is_recent(&self, clock: &Clock) -> bool {
        clock.is_before(self.read_at + FRESH_FOR)
    }

    pub fn latency(&self) -> Option<Latency> {
        let known = |number: u32| (number != UNKNOWN).then_some(number);
        Some(Latency { mean_micros: known(self.mean_micros)?, within_millis: known(self.within_millis) })
    }

    /// Oldest first. With no failure yet, one batch holds every pass, and `from` bounds only the last of them.
    pub fn batches(&self) -> Vec<Batch> {
        if self.batches.is_empty() { self.latest().into_iter().collect() } else { self.batches.to_vec() }
    }

    /// The last batch, narrowed to the readings between which its last run fell.
    pub fn latest(&self) -> Option<Batch> {
        let (passed, failed) = self.batches.last().map_or((self.counts.passed, 0), |last| (last.passed, last.failed));
        (passed > 0 || failed > 0).then_some(Batch { from: self.moved.0, until: self.moved.1, passed, failed })
    }
}
