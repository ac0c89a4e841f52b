//! Remembers the deleted pods of one namespace. Each part of a [`DeletedPod`] has its own limits, and the oldest are
//! dropped first.

use std::collections::{BTreeMap, VecDeque};

use health::record::deleted::{DeletedPod, LAST_STATE_LIFETIME, TROUBLE_LIFETIME};
use health::record::stops::STOP_LIFETIME;
use health::{Pod, Time, Workload};

use super::last_wanted::LastWanted;
use super::local::LocalKey;

const LAST_STATES_PER_NAMESPACE: usize = 64;
const TROUBLES_PER_NAMESPACE: usize = 32;
const TROUBLES_PER_WORKLOAD: usize = 8;
const STOPS_PER_WORKLOAD: usize = 10;

#[derive(Default)]
pub(crate) struct DeletedPods {
    /// The pods of each row, in the order of their deletion.
    by_row: BTreeMap<LocalKey, Vec<(DeletedPod, LastWanted)>>,
    /// These two find the oldest of each part without a visit to every row.
    last_states: VecDeque<LastState>,
    troubles: VecDeque<(Time, LocalKey)>,
}

struct LastState {
    removed: Time,
    row: LocalKey,
    uid: Box<str>,
}

impl DeletedPods {
    /// `removed` is when the pod left the API server, if that is known.
    pub(crate) fn add(&mut self, row: &LocalKey, pod: DeletedPod, wanted: LastWanted, removed: Option<Time>) {
        if pod.is_empty() {
            return;
        }
        let last_state = pod.last_state.as_deref().zip(removed);
        let queued =
            |(pod, removed): (&Pod, Time)| LastState { removed, row: row.clone(), uid: pod.kubelet_uid().into() };
        self.last_states.extend(last_state.map(queued));
        self.troubles.extend(pod.trouble.as_ref().map(|trouble| (trouble.deleted, row.clone())));
        let pods = self.by_row.entry(row.clone()).or_default();
        pods.reserve_exact(1);
        pods.push((pod, wanted));
        self.limit_stops(row);
        let own_troubles = || self.troubles.iter().enumerate().filter(|(_, (_, known))| known == row);
        if let Some((oldest, _)) = own_troubles().next().filter(|_| own_troubles().count() > TROUBLES_PER_WORKLOAD) {
            self.drop_trouble(oldest);
        } else if self.troubles.len() > TROUBLES_PER_NAMESPACE {
            self.drop_trouble(0);
        }
        if self.last_states.len() > LAST_STATES_PER_NAMESPACE {
            self.drop_oldest_last_state();
        }
    }

    /// This is cheap enough to run before each assessment.
    pub(crate) fn expire(&mut self, now: Time) {
        while self.last_states.front().is_some_and(|oldest| now - oldest.removed > LAST_STATE_LIFETIME) {
            self.drop_oldest_last_state();
        }
        while self.troubles.front().is_some_and(|(deleted, _)| now - *deleted > TROUBLE_LIFETIME) {
            self.drop_trouble(0);
        }
    }

    /// Drops the old stops, and those of workloads that no longer exist. It visits every row.
    pub(crate) fn expire_stops(&mut self, now: Time, exists: impl Fn(&LocalKey) -> bool) {
        self.by_row.retain(|row, pods| {
            let exists = exists(row);
            pods.retain_mut(|(pod, _)| {
                pod.stop.take_if(|stop| !exists || now - stop.began > STOP_LIFETIME);
                !pod.is_empty()
            });
            !pods.is_empty()
        });
    }

    pub(crate) fn last_state(&self, uid: &str) -> Option<&Pod> {
        let row = &self.last_states.iter().find(|known| &*known.uid == uid)?.row;
        let mut pods = self.by_row.get(row)?.iter().filter_map(|(pod, _)| pod.last_state.as_deref());
        pods.find(|pod| pod.kubelet_uid() == uid)
    }

    pub(crate) fn of<'a>(&'a self, workload: &'a Workload) -> impl Iterator<Item = &'a DeletedPod> {
        let pods = self.by_row.get(&LocalKey::of(&workload.key)).into_iter().flatten();
        pods.filter(|(_, wanted)| wanted.was_by(workload)).map(|(pod, _)| pod)
    }

    fn limit_stops(&mut self, row: &LocalKey) {
        let pods = self.by_row.get(row).into_iter().flatten();
        let began: Vec<Time> = pods.filter_map(|(pod, _)| Some(pod.stop.as_ref()?.began)).collect();
        if let Some(&oldest) = began.iter().min().filter(|_| began.len() > STOPS_PER_WORKLOAD) {
            self.take_first(row, |pod| pod.stop.take_if(|stop| stop.began == oldest));
        }
    }

    fn drop_trouble(&mut self, position: usize) {
        if let Some((_, row)) = self.troubles.remove(position) {
            self.take_first(&row, |pod| pod.trouble.take());
        }
    }

    fn drop_oldest_last_state(&mut self) {
        if let Some(oldest) = self.last_states.pop_front() {
            self.take_first(&oldest.row, |pod| pod.last_state.take());
        }
    }

    /// Drops one part from the first pod of `row` that has it.
    fn take_first<T>(&mut self, row: &LocalKey, mut take: impl FnMut(&mut DeletedPod) -> Option<T>) {
        let Some(pods) = self.by_row.get_mut(row) else { return };
        pods.iter_mut().find_map(|(pod, _)| take(pod));
        pods.retain(|(pod, _)| !pod.is_empty());
        if pods.is_empty() {
            self.by_row.remove(row);
        }
    }
}
