//! Hands out turns at a steady rate. All open pages of one user share them.

use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::Instant;

/// A user's first page gets this many turns.
const FIRST_TURNS: usize = 20;
/// Unused turns add up for this long, which is the time between two reloads of an idle page.
const SAVED_FOR: Duration = Duration::from_secs(5);

/// The time at which turns were last taken.
#[derive(Default)]
pub(in crate::service) struct Pace(Mutex<Option<Instant>>);

impl Pace {
    /// Takes the turns that have added up at `per_second`, and returns their number.
    pub(in crate::service) fn take(&self, per_second: usize) -> usize {
        let mut taken = self.0.lock();
        let earned = |since: Instant| {
            usize::try_from(since.elapsed().min(SAVED_FOR).as_millis()).unwrap_or(0) * per_second / 1_000
        };
        let turns = taken.map_or(FIRST_TURNS, earned);
        if turns > 0 {
            *taken = Some(Instant::now());
        }
        turns
    }
}
