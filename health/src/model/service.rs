//! Models a Service, with only the fields that show whose readiness it depends on.

use crate::Workload;

/// A list of labels, sorted by key and with no duplicate keys.
pub type Labels = Box<[(String, String)]>;

#[derive(Clone, Debug, Eq, PartialEq)]
pub struct Service {
    pub namespace: String,
    pub name: String,
    /// The selector is empty if the Service selects no pods, because it has no selector or is an `ExternalName`.
    pub selector: Labels,
    /// Whether the Service also lists pods that are not ready, as a Service for peer discovery does.
    pub(crate) publishes_unready: bool,
}

impl Service {
    /// Returns whether the Service sends traffic to the pods of `workload` when, and only when, they are ready.
    pub fn routes_to(&self, workload: &Workload) -> bool {
        !self.publishes_unready
            && !self.selector.is_empty()
            && self.namespace == workload.key.namespace
            && self.selector.iter().all(|label| workload.labels.binary_search(label).is_ok())
    }
}
