use std::collections::BTreeSet;

use serde::Serialize;

use crate::Time;

/// How far what is shown can be trusted.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
pub struct ClusterStatus {
    pub name: String,
    /// This is the demo, and its pods are not real.
    pub simulated: bool,
    /// The namespaces that are watched. Empty for all of them.
    pub namespaces: Vec<String>,
    /// Lists that have not been read to their end yet.
    pub loading: Vec<Loading>,
    /// Set while the data is stale.
    pub outage: Option<Outage>,
    /// What cannot be read, and so is not shown.
    pub gaps: Vec<Gap>,
    pub counters: Counters,
    /// Set when files stand in for the cluster.
    pub saved: Option<Saved>,
}

#[derive(Clone, Copy, Debug, Eq, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Saved {
    pub from: SavedFrom,
    /// The moment as of which everything is assessed.
    pub time: Time,
}

#[derive(Clone, Copy, Debug, Eq, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "lowercase")]
pub enum SavedFrom {
    Snapshot,
    /// Objects with their status, pods among them.
    Dump,
    Manifests,
}

/// How the reading of the kubelets' probe counters goes. All else works without them.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Counters {
    /// At least one kubelet answers.
    pub read: bool,
    /// Why some or all counts are missing, such as the permission that would add them.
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
    /// When the data was last known to be current. `null` if the cluster has never answered.
    pub data_from: Option<Time>,
    /// A login plugin is still running, so the outage may end when the user has logged in.
    #[serde(skip)]
    pub is_awaiting_login: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Gap {
    pub message: String,
}

impl ClusterStatus {
    /// Several as one, in which each sentence names its cluster. It has an outage if any has.
    pub fn of_all(statuses: &[ClusterStatus]) -> ClusterStatus {
        let mut all = ClusterStatus::default();
        for ClusterStatus { name, loading, outage, gaps, counters, .. } in statuses {
            let named = |text: &String| format!("{name}: {text}");
            all.name += &if all.name.is_empty() { name.clone() } else { format!(", {name}") };
            all.loading.extend(loading.iter().map(|list| Loading { resource: named(&list.resource), ..list.clone() }));
            all.gaps.extend(gaps.iter().map(|gap| Gap { message: named(&gap.message) }));
            all.outage =
                all.outage.or(outage.as_ref().map(|outage| Outage { error: named(&outage.error), ..outage.clone() }));
            all.counters.read |= counters.read;
            all.counters.note = all.counters.note.or(counters.note.as_ref().map(named));
        }
        all.namespaces = in_any(statuses.iter().map(|status| &status.namespaces));
        all
    }

    pub fn is_synced(&self) -> bool {
        self.loading.is_empty()
    }
}

/// The union of lists of namespaces, where an empty one stands for all.
pub(crate) fn in_any<'a>(lists: impl Iterator<Item = &'a Vec<String>> + Clone) -> Vec<String> {
    if lists.clone().any(Vec::is_empty) {
        return Vec::new();
    }
    lists.flatten().cloned().collect::<BTreeSet<_>>().into_iter().collect()
}
