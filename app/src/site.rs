//! Where a page is served, and to whom. It is the context of a render, from which [`crate::links`] completes each URL.

use health::view::ClusterStatus;
use leptos::prelude::with_context;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Site {
    /// This is empty, or a path such as `/probes`.
    pub base_path: String,
    /// The names of the clusters. This is empty unless several are served.
    pub clusters: Vec<String>,
    /// The status of each of `clusters`, on a page that is about them all.
    pub statuses: Vec<ClusterStatus>,
    /// The one of `clusters` that the page is about, and that its links name.
    pub cluster: Option<String>,
    pub visitor: Option<Visitor>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Visitor {
    pub name: String,
    /// Where a sign-out is posted, if there is such a place.
    pub sign_out: Option<String>,
}

impl Site {
    pub fn read<T>(read: impl Fn(&Site) -> T) -> T {
        with_context(&read).unwrap_or_else(|| read(&Site::default()))
    }

    /// Whether there are several clusters and the page is about all of them.
    pub fn spans_clusters(&self) -> bool {
        self.cluster.is_none() && !self.clusters.is_empty()
    }

    pub fn is_stale(&self, cluster: &str) -> bool {
        self.statuses.iter().any(|status| status.name == cluster && status.outage.is_some())
    }
}
