//! Remembers recently deleted pods, because the event about a failed preStop hook can outlive its pod.

use std::collections::VecDeque;

use health::assess::DEPARTED_FOR;
use health::{Field, Pod, Time};

use super::local::LocalKey;

/// The most deleted pods that are kept for each namespace. The oldest are dropped first.
const CAPACITY: usize = 64;

#[derive(Default)]
pub(crate) struct Departed(VecDeque<(LocalKey, Pod, Time)>);

impl Departed {
    pub(crate) fn add(&mut self, row: LocalKey, pod: Pod, at: Time) {
        if pod.template.containers.iter().any(|container| container.setting(Field::PreStop).is_some()) {
            if self.0.len() == CAPACITY {
                self.0.pop_front();
            }
            self.0.push_back((row, pod, at));
        }
    }

    pub(crate) fn expire(&mut self, now: Time) {
        self.0.retain(|(.., at)| now - *at <= DEPARTED_FOR);
    }

    pub(crate) fn find(&self, uid: &str) -> Option<&Pod> {
        self.0.iter().map(|(_, pod, _)| pod).find(|pod| pod.kubelet_uid() == uid)
    }

    pub(crate) fn of(&self, row: &LocalKey) -> impl Iterator<Item = &Pod> {
        self.0.iter().filter(move |(known, ..)| known == row).map(|(_, pod, _)| pod)
    }
}
