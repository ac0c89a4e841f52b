//! Stores the Services of one namespace, and matches them with workloads without comparing every pair.

use std::collections::BTreeSet;
use std::sync::OnceLock;

use health::Workload;
use health::model::service::{Miss, Selectors, Service};

use super::{LocalKey, Seen};
use crate::index::ListGeneration;

#[derive(Default)]
pub(super) struct Services {
    /// The list is sorted by name.
    all: Vec<Seen<Service>>,
    /// This is built when it is first needed after a change.
    selectors: OnceLock<Selectors>,
    /// The old and new forms of the Services that have changed. They are matched with the rows in one pass.
    changed: Vec<Service>,
    /// Whether a workload or a pod has changed in a way that may change what a Service misses.
    needs_survey: bool,
    /// The workloads whose pods the last survey looked at.
    asked_for_pods: BTreeSet<LocalKey>,
}

impl Services {
    pub(super) fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    fn place(&self, name: &str) -> Result<usize, usize> {
        self.all.binary_search_by(|seen| seen.object.name.as_str().cmp(name))
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &Service> + Clone {
        self.all.iter().map(|seen| &seen.object)
    }

    pub(super) fn get(&self, name: &str) -> Option<&Service> {
        Some(&self.all.get(self.place(name).ok()?)?.object)
    }

    pub(super) fn put(&mut self, mut service: Service, generation: ListGeneration) {
        service.miss = self.get(&service.name).and_then(|known| known.miss.clone());
        if let Ok(place) = self.place(&service.name)
            && self.all[place].object == service
        {
            self.all[place].generation = generation;
            return;
        }
        self.remove(&service.name);
        let (Ok(place) | Err(place)) = self.place(&service.name);
        self.changed.push(service.clone());
        self.all.insert(place, Seen { object: service, generation });
        self.selectors.take();
    }

    pub(super) fn remove(&mut self, name: &str) {
        if let Ok(place) = self.place(name) {
            self.changed.push(self.all.remove(place).object);
            self.selectors.take();
        }
    }

    pub(super) fn unseen_by(&self, generation: ListGeneration) -> impl Iterator<Item = &str> {
        self.all.iter().filter(move |seen| seen.generation < generation).map(|seen| seen.object.name.as_str())
    }

    pub(super) fn of(&self, workload: &Workload) -> Vec<&Service> {
        let selectors = self.selectors.get_or_init(|| Selectors::new(self.iter()));
        selectors.of(workload, |place| &self.all[place].object)
    }

    pub(super) fn note_changed_workload(&mut self) {
        self.needs_survey |= !self.all.is_empty();
    }

    pub(super) fn note_new_pod(&mut self, row: &LocalKey) {
        self.needs_survey |= self.asked_for_pods.contains(row);
    }

    /// Stores what each Service misses, in the order of [`Self::iter`].
    pub(super) fn keep_survey(&mut self, misses: Vec<Option<Box<Miss>>>, asked_for_pods: BTreeSet<LocalKey>) {
        for (seen, miss) in self.all.iter_mut().zip(misses).filter(|(seen, miss)| seen.object.miss != *miss) {
            self.changed.push(seen.object.clone());
            seen.object.miss = miss;
            self.changed.push(seen.object.clone());
            self.selectors.take();
        }
        (self.needs_survey, self.asked_for_pods) = (false, asked_for_pods);
    }

    /// Returns a test for the workloads that the changes since the last call may have affected.
    pub(super) fn take_changes(&mut self) -> impl Fn(&Workload) -> bool + use<> {
        let changed = std::mem::take(&mut self.changed);
        let selectors = Selectors::new(changed.iter());
        move |workload| !selectors.of(workload, |place| &changed[place]).is_empty()
    }

    pub(super) fn has_changes(&self) -> bool {
        self.needs_survey || !self.changed.is_empty()
    }
}
