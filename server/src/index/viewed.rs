//! The workloads that somebody has looked at lately.

use std::collections::HashMap;
use std::time::Duration;

use health::Key;
use parking_lot::Mutex;
use tokio::time::Instant;

/// Longer than an open page goes without loading its workloads again.
const SPAN: Duration = Duration::from_secs(30);
/// Workloads beyond this many are left to the sweep.
const CAPACITY: usize = 2_000;

#[derive(Default)]
pub struct ViewedWorkloads(Mutex<HashMap<Key, Instant>>);

impl ViewedWorkloads {
    pub fn mark<'a>(&self, keys: impl IntoIterator<Item = &'a Key>) {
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

    pub fn rows(&self, now: Instant) -> Vec<Key> {
        let mut seen = self.0.lock();
        seen.retain(|_, at| now.saturating_duration_since(*at) < SPAN);
        seen.keys().cloned().collect()
    }
}
