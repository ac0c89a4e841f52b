//! How the index stands in for a cluster when it is filled from files.

use health::view::{ClusterStatus, Gap, Saved};

/// What files say of themselves, where a cluster's watches would say it.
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
