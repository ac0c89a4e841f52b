//! Remembers the deleted pods that had trouble, so that an outage outlasts its pods.

use std::collections::VecDeque;

use health::Time;
use health::assess::past::PastPod;

use super::local::LocalKey;

/// The most pods that are kept for each namespace, and for each of its workloads. The oldest are dropped first.
const PER_NAMESPACE: usize = 32;
const PER_WORKLOAD: usize = 8;
const LIFETIME_SECONDS: i64 = 24 * 3_600;

#[derive(Default)]
pub(crate) struct Past(VecDeque<(LocalKey, PastPod)>);

impl Past {
    pub(crate) fn add(&mut self, row: LocalKey, pod: PastPod) {
        if self.of(&row).count() >= PER_WORKLOAD {
            self.0.iter().position(|(known, _)| *known == row).and_then(|oldest| self.0.remove(oldest));
        } else if self.0.len() >= PER_NAMESPACE {
            self.0.pop_front();
        }
        self.0.push_back((row, pod));
    }

    pub(crate) fn expire(&mut self, now: Time) {
        self.0.retain(|(_, pod)| now - pod.deleted <= LIFETIME_SECONDS);
    }

    pub(crate) fn of<'a>(&'a self, row: &LocalKey) -> impl Iterator<Item = &'a PastPod> {
        self.0.iter().filter(move |(known, _)| known == row).map(|(_, pod)| pod)
    }
}
