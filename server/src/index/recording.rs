//! Describes the source of an index that was filled from files.

use health::view::{ClusterStatus, Gap, Saved};

/// The status of the files. It takes the place of the status that a cluster's watches give.
pub struct Recording {
    pub name: String,
    pub simulated: bool,
    pub namespaces: Vec<String>,
    pub gaps: Vec<Gap>,
    pub saved: Saved,
}

impl Recording {
    pub(super) fn status(&self) -> ClusterStatus {
        let namespaces = self.namespaces.clone();
        let gaps = self.gaps.clone();
        ClusterStatus { namespaces, gaps, saved: Some(self.saved), ..ClusterStatus::default() }
    }
}
