//! What the index gives to a snapshot, and how it stands in for a cluster when it is filled from files.

use health::history::SavedHistory;
use health::rules::Remarks;
use health::view::{ClusterStatus, Gap, Saved};
use health::{Event, History, Key, Pod};

use super::{Feed, Index};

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
    pub fn freeze(&mut self, recording: Recording, whole: &[Feed]) {
        whole.iter().for_each(|feed| self.feeds.loaded(feed, feed.namespace.clone()));
        (self.cluster, self.simulated) = (recording.name.clone(), recording.simulated);
        self.recording = Some(recording);
    }
}
