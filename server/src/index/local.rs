//! Follows owner references. Owners are found by kind and name, so a link works even before its other end is loaded.

use health::model::workload::Owner;
use health::{Key, Kind, Pod, Workload};

/// Names an object within its namespace.
#[derive(Clone, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub(crate) struct LocalKey {
    pub(crate) kind: Kind,
    pub(crate) name: String,
}

impl LocalKey {
    pub(crate) fn of(key: &Key) -> Self {
        Self { kind: key.kind, name: key.name.clone() }
    }

    pub(crate) fn key(self, namespace: &str) -> Key {
        Key { namespace: namespace.to_owned(), kind: self.kind, name: self.name }
    }

    fn of_owner(owner: Option<&Owner>) -> Option<Self> {
        owner.and_then(|owner| Some(Self { kind: owner.kind?, name: owner.row_name() }))
    }

    /// Returns the owner that creates its pods through `workload`, such as the Deployment of a ReplicaSet.
    pub(crate) fn above(workload: &Workload) -> Option<Self> {
        Self::of_owner(workload.owner.as_ref()).filter(|owner| owner.kind.facts().through == Some(workload.key.kind))
    }

    pub(crate) fn holding(pod: &Pod) -> Self {
        let owner = Self::of_owner(pod.owner.as_ref()).filter(|owner| owner.kind != Kind::Pod);
        owner.unwrap_or_else(|| Self { kind: Kind::Pod, name: pod.name.clone() })
    }

    /// Infers a pod's workload when ReplicaSets cannot be read. A Deployment names its ReplicaSets `<name>-<hash>`.
    pub(crate) fn presumed_above(pod: &Pod) -> Option<Self> {
        let pod_owner = Self::holding(pod);
        let kind = Kind::ALL.into_iter().find(|kind| kind.facts().through == Some(pod_owner.kind))?;
        Some(Self { kind, name: pod_owner.name.strip_suffix(pod.revision.as_deref()?)?.strip_suffix('-')?.to_owned() })
    }
}
