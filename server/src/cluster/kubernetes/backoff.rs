//! Decides how long to wait after a failed request to the API server. kube's own backoff ignores `Retry-After`.

use std::hash::{BuildHasher, RandomState};
use std::time::Duration;

use crate::cluster::ClusterError;

const MIN_DELAY: Duration = Duration::from_millis(500);
const MAX_DELAY: Duration = Duration::from_secs(15);

#[derive(Default)]
pub(crate) struct Backoff {
    failures: u32,
}

impl Backoff {
    /// Returns the number of consecutive failures.
    pub(crate) fn failures(&self) -> u32 {
        self.failures
    }

    pub(crate) fn reset(&mut self) {
        self.failures = 0;
    }

    /// Counts a failure and returns the delay. Up to 25% of jitter is added, so that clients do not all retry at once.
    pub(crate) fn after(&mut self, error: &ClusterError) -> Duration {
        let doubled = MIN_DELAY.saturating_mul(2u32.saturating_pow(self.failures)).min(MAX_DELAY);
        self.failures = self.failures.saturating_add(1);
        let pause = doubled.max(error.retry_after());
        pause + pause * u32::from(RandomState::new().hash_one(()) as u8) / 1024
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_near(pause: Duration, least: f64) {
        assert!((least..=least * 1.25).contains(&pause.as_secs_f64()), "{pause:?} is not just above {least} s");
    }

    #[test]
    fn pauses_double_up_to_a_limit_and_start_again_after_a_success() {
        let mut backoff = Backoff::default();
        let error = ClusterError::NoAnswer(String::new());
        for least in [0.5, 1.0, 2.0, 4.0, 8.0].into_iter().chain([15.0; 100]) {
            assert_near(backoff.after(&error), least);
        }
        backoff.reset();
        assert_near(backoff.after(&error), 0.5);
    }

    #[test]
    fn the_pause_that_the_server_asks_for_is_kept_within_reason() {
        for (asked, least) in [("7", 7.0), ("0", 0.5), ("soon", 0.5), ("86400", 120.0)] {
            assert_near(Backoff::default().after(&ClusterError::refused(429, "").with_retry_after(asked)), least);
        }
    }
}
