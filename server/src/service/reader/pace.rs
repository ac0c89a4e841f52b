//! Limits one kind of request to one cluster.

use std::collections::VecDeque;
use std::time::Duration;

use tokio::sync::Mutex;
use tokio::time::{Instant, sleep_until};

const REQUESTS: usize = 5;
/// It is a little over a second, so that requests which the network bunches still keep to the limit.
const WINDOW: Duration = Duration::from_millis(1_100);

/// The times of the last requests. The lock is fair, so waiting callers take turns.
#[derive(Default)]
pub(super) struct Pace(Mutex<VecDeque<Instant>>);

impl Pace {
    pub(super) async fn take_turn(&self) {
        let mut sent = self.0.lock().await;
        if let Some(&oldest) = sent.front().filter(|_| sent.len() == REQUESTS) {
            sleep_until(oldest + WINDOW).await;
            sent.pop_front();
        }
        sent.push_back(Instant::now());
    }

    /// Returns whether a request could be sent now, and would leave a turn for a page.
    pub(super) fn has_room(&self) -> bool {
        let recent = |sent: &VecDeque<Instant>| sent.iter().filter(|at| at.elapsed() < WINDOW).count();
        self.0.try_lock().is_ok_and(|sent| recent(&sent) < REQUESTS - 1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test(start_paused = true)]
    async fn no_second_has_more_than_five_requests_and_the_background_leaves_one_for_a_page() {
        let (pace, began) = (Pace::default(), Instant::now());
        let mut turns = Vec::new();
        for _ in 0..11 {
            let had_room = pace.has_room();
            pace.take_turn().await;
            turns.push((had_room, began.elapsed().as_secs()));
        }
        assert_eq!(turns[..6], [(true, 0), (true, 0), (true, 0), (true, 0), (false, 0), (false, 1)]);
        assert_eq!((turns[9].1, turns[10].1), (1, 2));
    }
}
