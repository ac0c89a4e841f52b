//! A Service, cut down to the question of whose readiness it depends on.

use crate::Workload;

/// Sorted by key, with no key twice.
pub type Labels = Box<[(String, String)]>;

#[derive(Clone, Debug, Eq, PartialEq)]
pub struct Service {
    pub namespace: String,
    pub name: String,
    /// Empty if it picks no pods: it has no selector, or is an `ExternalName`.
    pub selector: Labels,
    /// It lists pods whether they are ready or not, as one for peer discovery does.
    pub publishes_unready: bool,
}

impl Service {
    /// Whether it sends traffic to the pods of `workload` when, and only when, they are ready.
    pub fn routes_to(&self, workload: &Workload) -> bool {
        !self.publishes_unready
            && !self.selector.is_empty()
            && self.namespace == workload.key.namespace
            && self.selector.iter().all(|label| workload.labels.binary_search(label).is_ok())
    }
}
