//! Tracks the workloads that somebody has viewed recently.

use std::collections::HashMap;
use std::time::Duration;

use health::Key;
use parking_lot::Mutex;
use tokio::time::Instant;

/// How long a workload counts as viewed. An open page reloads its workloads more often than this.
const SPAN: Duration = Duration::from_secs(30);
/// The most workloads that are tracked. The counters of any others are read only by the slow sweep.
const CAPACITY: usize = 2_000;

#[derive(Default)]
pub(crate) struct ViewedWorkloads(Mutex<HashMap<Key, Instant>>);

impl ViewedWorkloads {
    pub(crate) fn mark<'a>(&self, keys: impl IntoIterator<Item = &'a Key>) {
        let mut seen = self.0.lock();
        let now = Instant::now();
        for key in keys {
            if let Some(at) = seen.get_mut(key) {
                *at = now;
            } else if seen.len() < CAPACITY {
                seen.insert(key.clone(), now);
            }
        }
    }

    pub(crate) fn rows(&self, now: Instant) -> Vec<Key> {
        let mut seen = self.0.lock();
        seen.retain(|_, at| now.saturating_duration_since(*at) < SPAN);
        seen.keys().cloned().collect()
    }
}
