//! Tracks the kubelet's counts for one probe, and how they change from one reading to the next.

use serde::{Deserialize, Serialize};

use super::saved::SavedCounter;
use crate::record::counters::{Counts, Reading, Series};
use crate::time::Clock;
use crate::{ProbeKind, Seconds, Time};

const BATCH_LIMIT: usize = 16;
/// A reading older than this many seconds still gives counts, but shows the probe's state only until the next reading
/// is overdue.
const FRESH_FOR: Seconds = Seconds(90);
const UNKNOWN: u32 = u32::MAX;

#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
pub(crate) struct Tally {
    container: u16,
    kind: ProbeKind,
    counts: Counts,
    mean_micros: u32,
    within_millis: u32,
    read_at: Time,
    next_within: u16,
    /// The times of the two readings between which the counts last changed.
    moved: (Time, Time),
    /// The batches, oldest first. The list is empty until a check fails, which saves memory for probes that only pass.
    batches: Box<[Batch]>,
}

/// The checks that ran between two readings. If there are both passes and failures, their order is not known.
#[derive(Clone, Copy, Debug, Deserialize, Eq, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Batch {
    pub(crate) from: Time,
    pub(crate) until: Time,
    pub(crate) passed: u32,
    pub(crate) failed: u32,
}

/// The duration of the checks that passed. The kubelet does not time a failure, so the slowest checks may be missing.
#[derive(Clone, Copy, Debug, Eq, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
pub struct Latency {
    pub mean_micros: u32,
    /// An upper bound for the duration of a pass. It is `null` if a pass was beyond the kubelet's largest histogram
    /// bucket, or if the counts come from Prometheus.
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
        // A count that went down was reset by a restart of the kubelet, so the whole count is new.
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

    /// Returns the kubelet's own totals since the pod started, or since the kubelet last restarted.
    pub(crate) fn counts(&self) -> Counts {
        self.counts
    }

    pub(crate) fn read_at(&self) -> Time {
        self.read_at
    }

    /// Returns how many seconds a reading stays valid. This allows for one lost reading and a slightly late one after
    /// it.
    pub(crate) fn lifetime(&self) -> Seconds {
        FRESH_FOR.max(Seconds(self.next_within.into()) * 5 / 2)
    }

    pub(crate) fn is_fresh(&self, clock: &Clock) -> bool {
        clock.is_before(self.read_at + self.lifetime())
    }

    /// Returns whether the reading is less than [`FRESH_FOR`] seconds old, however slow the sweep is.
    pub(crate) fn is_recent(&self, clock: &Clock) -> bool {
        clock.is_before(self.read_at + FRESH_FOR)
    }

    pub(crate) fn latency(&self) -> Option<Latency> {
        let known = |number: u32| (number != UNKNOWN).then_some(number);
        Some(Latency { mean_micros: known(self.mean_micros)?, within_millis: known(self.within_millis) })
    }

    /// Returns the batches, oldest first. Before any failure, one batch holds every pass, and `from` applies only to
    /// the latest passes.
    pub(crate) fn batches(&self) -> Vec<Batch> {
        if self.batches.is_empty() { self.latest().into_iter().collect() } else { self.batches.to_vec() }
    }

    /// Returns the last batch, with its times narrowed to the two readings around its last check.
    pub(crate) fn latest(&self) -> Option<Batch> {
        let (passed, failed) = self.batches.last().map_or((self.counts.passed, 0), |last| (last.passed, last.failed));
        (passed > 0 || failed > 0).then_some(Batch { from: self.moved.0, until: self.moved.1, passed, failed })
    }
}
