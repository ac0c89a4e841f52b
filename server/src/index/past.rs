//! Remembers the deleted pods that had trouble, so that an outage outlasts its pods.

use std::collections::VecDeque;

use health::assess::past::PastPod;
use health::{Time, Workload};

use super::last_wanted::LastWanted;
use super::local::LocalKey;

/// The most pods that are kept for each namespace, and for each of its workloads. The oldest are dropped first.
const PER_NAMESPACE: usize = 32;
const PER_WORKLOAD: usize = 8;
const LIFETIME_SECONDS: i64 = 24 * 3_600;

#[derive(Default)]
pub(crate) struct Past(VecDeque<(LocalKey, PastPod, LastWanted)>);

impl Past {
    pub(crate) fn add(&mut self, row: LocalKey, pod: PastPod, wanted: LastWanted) {
        if self.0.iter().filter(|(known, ..)| *known == row).count() >= PER_WORKLOAD {
            self.0.iter().position(|(known, ..)| *known == row).and_then(|oldest| self.0.remove(oldest));
        } else if self.0.len() >= PER_NAMESPACE {
            self.0.pop_front();
        }
        self.0.push_back((row, pod, wanted));
    }

    pub(crate) fn expire(&mut self, now: Time) {
        self.0.retain(|(_, pod, _)| now - pod.deleted <= LIFETIME_SECONDS);
    }

    pub(crate) fn of<'a>(&'a self, workload: &'a Workload) -> impl Iterator<Item = &'a PastPod> {
        let own = self.0.iter().filter(|(row, _, wanted)| row.names(&workload.key) && wanted.was_by(workload));
        own.map(|(_, pod, _)| pod)
    }
}
