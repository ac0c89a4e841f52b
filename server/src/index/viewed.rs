//! Tracks the workloads that somebody has viewed recently.

use std::collections::HashMap;
use std::time::Duration;

use health::Key;
use parking_lot::Mutex;
use tokio::sync::Notify;
use tokio::time::Instant;

/// How long a workload counts as viewed. An open page reloads its workloads more often than this.
const SPAN: Duration = Duration::from_secs(30);
/// The most workloads that are tracked. The counters of any others are read only by the slow sweep.
const CAPACITY: usize = 2_000;

#[derive(Default)]
pub(crate) struct ViewedWorkloads {
    seen: Mutex<HashMap<Key, Instant>>,
    hurry: Notify,
}

impl ViewedWorkloads {
    pub(crate) fn mark<'a>(&self, keys: impl IntoIterator<Item = &'a Key>) {
        let mut seen = self.seen.lock();
        let now = Instant::now();
        for key in keys {
            if let Some(at) = seen.get_mut(key) {
                *at = now;
            } else if seen.len() < CAPACITY {
                seen.insert(key.clone(), now);
            }
        }
    }

    /// Asks for the counters of the viewed workloads at once, because a command waits for them.
    pub(crate) fn hurry(&self) {
        self.hurry.notify_one();
    }

    pub(crate) async fn hurried(&self) {
        self.hurry.notified().await;
    }

    pub(crate) fn rows(&self, now: Instant) -> Vec<Key> {
        let mut seen = self.seen.lock();
        seen.retain(|_, at| now.saturating_duration_since(*at) < SPAN);
        seen.keys().cloned().collect()
    }
}
