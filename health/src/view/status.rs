use std::collections::BTreeSet;

use serde::Serialize;

use crate::Time;

/// The status of a cluster's data, which shows how complete and how current the data is.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
pub struct ClusterStatus {
    pub name: String,
    /// Whether this is the demo, whose pods are not real.
    pub simulated: bool,
    /// The namespaces that are watched. An empty list means all namespaces.
    pub namespaces: Vec<String>,
    /// The resource lists that are still loading.
    pub loading: Vec<Loading>,
    /// The current outage. It is set while the data is stale.
    pub outage: Option<Outage>,
    /// The data that cannot be read, and so is not shown.
    pub gaps: Vec<Gap>,
    pub counters: Counters,
    /// This is set when the data comes from files instead of a live cluster.
    pub saved: Option<Saved>,
}

#[derive(Clone, Copy, Debug, Eq, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Saved {
    pub from: SavedFrom,
    /// The point in time for which everything is assessed.
    pub time: Time,
}

#[derive(Clone, Copy, Debug, Eq, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "lowercase")]
pub enum SavedFrom {
    Snapshot,
    /// The files hold objects with their status, including pods.
    Dump,
    Manifests,
}

/// The status of reading the kubelets' probe counters. Everything else works without the counters.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Counters {
    /// Whether at least one kubelet answers.
    pub read: bool,
    /// A note on why some or all counts are missing, such as the permission that is needed.
    pub note: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Loading {
    pub resource: String,
    pub loaded: u64,
    pub total: Option<u64>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
pub struct Outage {
    pub error: String,
    /// The time at which the data was last known to be current, or `null` if the cluster has never answered.
    pub data_from: Option<Time>,
    /// Whether a login plugin is still running. If so, the outage may end when the user has logged in.
    #[serde(skip)]
    pub is_awaiting_login: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Gap {
    pub message: String,
}

impl ClusterStatus {
    /// Combines several statuses into one, in which each message names its cluster. It has an outage if any cluster has
    /// one.
    pub fn of_all(statuses: &[ClusterStatus]) -> ClusterStatus {
        let mut all = ClusterStatus::default();
        // Each gap is a banner, so one that several clusters have is given once.
        let mut shared_gaps: Vec<(String, &Gap)> = Vec::new();
        for ClusterStatus { name, loading, outage, gaps, counters, saved, .. } in statuses {
            let named = |text: &String| format!("{name}: {text}");
            all.name += &if all.name.is_empty() { name.clone() } else { format!(", {name}") };
            all.loading.extend(loading.iter().map(|list| Loading { resource: named(&list.resource), ..list.clone() }));
            gaps.iter().for_each(|gap| match shared_gaps.iter_mut().find(|(_, known)| *known == gap) {
                Some((names, _)) => *names += &format!(", {name}"),
                None => shared_gaps.push((name.clone(), gap)),
            });
            all.outage =
                all.outage.or(outage.as_ref().map(|outage| Outage { error: named(&outage.error), ..outage.clone() }));
            all.saved = all.saved.or(*saved);
            all.counters.read |= counters.read;
            all.counters.note = all.counters.note.or(counters.note.as_ref().map(named));
        }
        all.gaps =
            shared_gaps.iter().map(|(names, gap)| Gap { message: format!("{names}: {}", gap.message) }).collect();
        all.namespaces = in_any(statuses.iter().map(|status| &status.namespaces));
        all
    }

    pub fn is_synced(&self) -> bool {
        self.loading.is_empty()
    }
}

/// Returns the union of lists of namespaces. An empty list means all namespaces.
pub(crate) fn in_any<'a>(lists: impl Iterator<Item = &'a Vec<String>> + Clone) -> Vec<String> {
    if lists.clone().any(Vec::is_empty) {
        return Vec::new();
    }
    lists.flatten().cloned().collect::<BTreeSet<_>>().into_iter().collect()
}
