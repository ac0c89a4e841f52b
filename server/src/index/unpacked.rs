//! Where pods have been unpacked for a reader. Only a writer can drop those copies, since a reader may still hold one.

use std::collections::BTreeSet;

use parking_lot::Mutex;

use super::Index;

/// Pods handed to readers, after which their copies are not left for the next batch of rows to drop.
const MAX_UNPACKED_PODS: usize = 1_000;

#[derive(Default)]
pub struct Unpacked(Mutex<(BTreeSet<String>, usize)>);

impl Unpacked {
    pub fn note(&self, namespace: &str, pods: usize) {
        let (namespaces, count) = &mut *self.0.lock();
        *count += pods;
        if !namespaces.contains(namespace) {
            namespaces.insert(namespace.to_owned());
        }
    }
}

impl Index {
    pub fn has_many_unpacked(&self) -> bool {
        self.unpacked.0.lock().1 > MAX_UNPACKED_PODS
    }

    pub fn repack(&mut self) {
        for namespace in std::mem::take(self.unpacked.0.get_mut()).0 {
            _ = self.namespaces.get_mut(&namespace).map(|space| space.repack());
        }
    }
}
