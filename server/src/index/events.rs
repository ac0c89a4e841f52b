//! Stores the events of one namespace by their subject, which is the object that they are about.
//!
//! An event is kept while its subject exists, even after it expires in the cluster. So a pod that has been broken for
//! two hours still has its last message.

use std::collections::{BTreeSet, HashMap};

use health::Event;
use health::model::event::Signal;

/// The most events that are kept for each subject. The oldest are dropped first.
const PER_SUBJECT: usize = 32;
/// The limit on subjects that are not in the index, because they are deleted, not yet loaded, or of another kind.
const MAX_ORPHAN_SUBJECTS: usize = 200;

#[derive(Default)]
pub(crate) struct Events {
    by_subject: HashMap<String, Vec<Event>>,
    /// The name and uid of each pod whose preStop hook has failed. Such a pod is usually gone, so only its name leads
    /// to its workload.
    failed_hooks: BTreeSet<(String, String)>,
    /// The number of subjects at which the events of unknown subjects are next pruned.
    prune_at: usize,
}

impl Events {
    pub(crate) fn about(&self, uid: &str) -> &[Event] {
        self.by_subject.get(uid).map_or(&[], Vec::as_slice)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.by_subject.is_empty()
    }

    /// Returns the `FailedPreStopHook` events of the pods whose names begin with `prefix`.
    pub(crate) fn failed_hooks(&self, prefix: &str) -> Vec<&Event> {
        let pods = self.failed_hooks.range((prefix.to_owned(), String::new())..);
        let events = pods.take_while(|(name, _)| name.starts_with(prefix)).flat_map(|(_, uid)| self.about(uid));
        events.filter(|event| event.signal == Signal::PreStopFailed).collect()
    }

    pub(crate) fn put(&mut self, event: Event) {
        if event.signal == Signal::PreStopFailed {
            self.failed_hooks.insert((event.subject_name.clone(), event.subject_uid.clone()));
        }
        let events = self.by_subject.entry(event.subject_uid.clone()).or_default();
        events.retain(|known| known.name != event.name);
        let place = events.partition_point(|known| (known.last, &known.name) < (event.last, &event.name));
        events.reserve_exact(1);
        events.insert(place, event);
        if events.len() > PER_SUBJECT {
            events.remove(0);
        }
    }

    pub(crate) fn retain(&mut self, uid: &str, keep: impl Fn(&Event) -> bool) {
        if let Some(events) = self.by_subject.get_mut(uid) {
            events.retain(keep);
            if events.is_empty() {
                self.by_subject.remove(uid);
            }
        }
    }

    /// Keeps the events of each subject that `is_known` accepts, and of the most recent unknown subjects.
    pub(crate) fn prune(&mut self, is_known: impl Fn(&Event) -> bool) {
        if self.by_subject.len() < self.prune_at.max(2 * MAX_ORPHAN_SUBJECTS) {
            return;
        }
        let newest = self.by_subject.values().filter_map(|events| events.last());
        let mut orphans: Vec<_> =
            newest.filter(|event| !is_known(event)).map(|event| (event.last, event.subject_uid.clone())).collect();
        orphans.sort_unstable();
        for (_, uid) in orphans.iter().rev().skip(MAX_ORPHAN_SUBJECTS) {
            self.by_subject.remove(uid);
        }
        self.prune_at = self.by_subject.len() * 3 / 2;
    }

    /// Handles an event that expired in the cluster. It is dropped only if its subject is gone too.
    pub(crate) fn expire(&mut self, event_name: &str, is_known: impl Fn(&Event) -> bool) {
        if self.by_subject.len() <= 2 * MAX_ORPHAN_SUBJECTS {
            self.retain_subjects(|newest| newest.name != event_name || is_known(newest));
        }
    }

    /// Keeps each subject whose newest event satisfies `keep`.
    pub(crate) fn retain_subjects(&mut self, keep: impl Fn(&Event) -> bool) {
        self.by_subject.retain(|_, events| events.last().is_some_and(&keep));
        self.failed_hooks.retain(|(_, uid)| self.by_subject.contains_key(uid));
    }
}
