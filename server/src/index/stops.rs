//! Remembers how the last deleted pods of each workload stopped.

use std::collections::BTreeMap;

use health::assess::stops::{PodStop, STOP_LIFETIME};
use health::{Time, Workload};

use super::last_wanted::LastWanted;
use super::local::LocalKey;

/// The most stops that are kept for each workload. The oldest are dropped first.
const PER_WORKLOAD: usize = 10;

#[derive(Default)]
pub(crate) struct Stops(BTreeMap<LocalKey, Vec<(PodStop, LastWanted)>>);

impl Stops {
    pub(crate) fn add(&mut self, row: LocalKey, stop: PodStop, wanted: LastWanted) {
        let stops = self.0.entry(row).or_default();
        if stops.len() == PER_WORKLOAD {
            stops.remove(0);
        }
        stops.reserve_exact(1);
        stops.insert(stops.partition_point(|(known, _)| known.began <= stop.began), (stop, wanted));
    }

    /// Drops the old stops, and those of workloads that no longer exist.
    pub(crate) fn expire(&mut self, now: Time, exists: impl Fn(&LocalKey) -> bool) {
        self.0.retain(|row, stops| {
            stops.retain(|(stop, _)| now - stop.began <= STOP_LIFETIME);
            !stops.is_empty() && exists(row)
        });
    }

    /// Returns the stops of a workload, oldest first.
    pub(crate) fn of<'a>(&'a self, workload: &'a Workload) -> impl Iterator<Item = &'a PodStop> {
        let stops = self.0.get(&LocalKey::of(&workload.key)).into_iter().flatten();
        stops.filter(|(_, wanted)| wanted.was_by(workload)).map(|(stop, _)| stop)
    }
}
