//! What the index gives to a snapshot, and how it stands in for a cluster when it is filled from files.

use health::history::SavedHistory;
use health::rules::Remarks;
use health::view::{ClusterStatus, Gap, Saved};
use health::{Event, History, Key, Pod};

use super::{Index, LocalKey, Visibility, WatchTarget};

/// What files say of themselves, where a cluster's feeds would say it.
pub struct Recording {
    pub name: String,
    pub simulated: bool,
    pub namespaces: Vec<String>,
    pub gaps: Vec<Gap>,
    pub saved: Saved,
}

impl Recording {
    pub(super) fn status(&self) -> ClusterStatus {
        let (namespaces, gaps) = (self.namespaces.clone(), self.gaps.clone());
        ClusterStatus { namespaces, gaps, saved: Some(self.saved), ..ClusterStatus::default() }
    }
}

impl Index {
    pub fn pod(&self, namespace: &str, name: &str) -> Option<(&Pod, &History)> {
        let found = self.namespaces.get(namespace)?.pod(name)?;
        self.unpacked.note(namespace, 1);
        Some(found)
    }

    pub fn events_about(&self, namespace: &str, uid: &str) -> &[Event] {
        self.namespaces.get(namespace).map_or(&[], |space| space.events_about(uid))
    }

    /// Of every object that a row is made from.
    pub fn uids_of(&self, key: &Key) -> Vec<String> {
        let Some(evidence) = self.evidence(key) else { return Vec::new() };
        // A row that takes its template from another object has that object's uid.
        let own =
            self.namespaces.get(&key.namespace).into_iter().flat_map(|space| space.holder_uids(&LocalKey::of(key)));
        let workloads = evidence.pod_owners.iter().chain([&evidence.workload]).map(|workload| &workload.uid);
        workloads.chain(own).chain(evidence.pods().iter().map(|observed| &observed.pod.uid)).cloned().collect()
    }

    /// The note on unreadable objects names one, which must be in the namespace that was asked for.
    pub fn keep_gaps_to(&self, namespace: &str, visibility: Option<&Visibility>, status: &mut ClusterStatus) {
        let is_seen =
            |resource, place: &str| visibility.is_none_or(|visibility| visibility.within(place).has(resource));
        let of_all = self.unreadable_gap(is_seen);
        status.gaps.retain(|gap| Some(gap) != of_all.as_ref());
        status.gaps.extend(self.unreadable_gap(|resource, place| place == namespace && is_seen(resource, place)));
    }

    pub fn restore_history(&mut self, namespace: &str, pod: &str, saved: &SavedHistory) {
        if let Some(space) = self.namespaces.get_mut(namespace) {
            space.restore_history(pod, saved);
        }
    }

    pub fn remark(&mut self, key: &Key, remarks: Remarks) {
        if remarks == Remarks::default() {
            self.remarks.remove(key);
        } else {
            self.remarks.insert(key.clone(), remarks);
        }
    }

    /// Ends the loading. `whole` are the lists of which the files hold every item.
    pub fn freeze(&mut self, recording: Recording, whole: &[WatchTarget]) {
        whole.iter().for_each(|target| self.watches.loaded(target, target.namespace.clone()));
        (self.cluster, self.simulated) = (recording.name.clone(), recording.simulated);
        self.recording = Some(recording);
    }
}
