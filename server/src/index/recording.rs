//! Describes the source of an index that was filled from files.

use health::view::{ClusterStatus, Gap, Saved};

/// The status of the files. It takes the place of the status that a cluster's watches give.
pub(crate) struct Recording {
    pub(crate) name: String,
    pub(crate) simulated: bool,
    pub(crate) namespaces: Vec<String>,
    pub(crate) gaps: Vec<Gap>,
    pub(crate) saved: Saved,
}

impl Recording {
    pub(super) fn status(&self) -> ClusterStatus {
        let namespaces = self.namespaces.clone();
        let gaps = self.gaps.clone();
        ClusterStatus { namespaces, gaps, saved: Some(self.saved), ..ClusterStatus::default() }
    }
}
