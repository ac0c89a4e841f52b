//! Remembers recently deleted pods, because the event about a failed preStop hook can outlive its pod.

use std::collections::VecDeque;

use health::assess::DEPARTED_FOR;
use health::{Field, Pod, Time, Workload};

use super::last_wanted::LastWanted;
use super::local::LocalKey;

/// The most deleted pods that are kept for each namespace. The oldest are dropped first.
const CAPACITY: usize = 64;

#[derive(Default)]
pub(crate) struct Departed(VecDeque<DepartedPod>);

struct DepartedPod {
    row: LocalKey,
    pod: Pod,
    at: Time,
    wanted: LastWanted,
}

impl Departed {
    pub(crate) fn add(&mut self, row: LocalKey, pod: Pod, at: Time, wanted: LastWanted) {
        if pod.template.containers.iter().any(|container| container.setting(Field::PreStop).is_some()) {
            if self.0.len() == CAPACITY {
                self.0.pop_front();
            }
            self.0.push_back(DepartedPod { row, pod, at, wanted });
        }
    }

    pub(crate) fn expire(&mut self, now: Time) {
        self.0.retain(|known| now - known.at <= DEPARTED_FOR);
    }

    pub(crate) fn find(&self, uid: &str) -> Option<&Pod> {
        self.0.iter().map(|known| &known.pod).find(|pod| pod.kubelet_uid() == uid)
    }

    pub(crate) fn of<'a>(&'a self, workload: &'a Workload) -> impl Iterator<Item = &'a Pod> {
        let own = self.0.iter().filter(|known| known.row.names(&workload.key) && known.wanted.was_by(workload));
        own.map(|known| &known.pod)
    }
}
