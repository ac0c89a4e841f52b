//! Tracks the namespaces with unpacked pods. Only a writer can drop those copies, since a reader may still hold one.

use std::collections::BTreeSet;

use parking_lot::Mutex;

/// When readers have been given more pods than this, the copies are dropped without waiting for the next batch of rows.
const MAX_UNPACKED_PODS: usize = 1_000;

#[derive(Default)]
pub(crate) struct Unpacked(Mutex<(BTreeSet<String>, usize)>);

impl Unpacked {
    pub(crate) fn note(&self, namespace: &str, pods: usize) {
        let (namespaces, count) = &mut *self.0.lock();
        *count += pods;
        if !namespaces.contains(namespace) {
            namespaces.insert(namespace.to_owned());
        }
    }

    pub(crate) fn are_many(&self) -> bool {
        self.0.lock().1 > MAX_UNPACKED_PODS
    }

    pub(crate) fn take_namespaces(&mut self) -> BTreeSet<String> {
        std::mem::take(self.0.get_mut()).0
    }
}
