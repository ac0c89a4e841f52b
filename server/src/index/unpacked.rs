//! Where pods have been unpacked for a reader. Only a writer can drop those copies, since a reader may still hold one.

use std::collections::BTreeSet;

use parking_lot::Mutex;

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

    pub fn are_many(&self) -> bool {
        self.0.lock().1 > MAX_UNPACKED_PODS
    }

    pub fn take_namespaces(&mut self) -> BTreeSet<String> {
        std::mem::take(self.0.get_mut()).0
    }
}
