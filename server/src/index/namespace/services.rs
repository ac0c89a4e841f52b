//! Stores the Services of one namespace, and matches them with workloads without comparing every pair.

use std::sync::OnceLock;

use health::Workload;
use health::model::service::{Selectors, Service};

use super::Seen;
use crate::index::ListGeneration;

#[derive(Default)]
pub(super) struct Services {
    /// The list is sorted by name.
    all: Vec<Seen<Service>>,
    /// This is built when it is first needed after a change.
    selectors: OnceLock<Selectors>,
    /// The old and new forms of the Services that have changed. They are matched with the rows in one pass.
    changed: Vec<Service>,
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

    pub(super) fn put(&mut self, service: Service, generation: ListGeneration) {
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

    pub(super) fn routing_to(&self, workload: &Workload) -> Vec<&Service> {
        let selectors = self.selectors.get_or_init(|| Selectors::new(self.iter()));
        selectors.routing_to(workload, |place| &self.all[place].object)
    }

    /// Returns a test for the workloads that the changes since the last call may have affected.
    pub(super) fn take_changes(&mut self) -> impl Fn(&Workload) -> bool + use<> {
        let changed = std::mem::take(&mut self.changed);
        let selectors = Selectors::new(changed.iter());
        move |workload| !selectors.routing_to(workload, |place| &changed[place]).is_empty()
    }

    pub(super) fn has_changes(&self) -> bool {
        !self.changed.is_empty()
    }
}
