//! Tells the deleted pods of a workload from those of an earlier workload of the same name.

use health::{Kind, ObservedPod, Seconds, Time, Workload};

/// The last second in which a deleted pod is known to have had an owner that wanted it.
#[derive(Clone, Copy)]
pub(crate) struct LastWanted(Time);

impl LastWanted {
    /// A snapshot stores each deleted pod inside its own workload.
    pub(crate) const RESTORED: LastWanted = LastWanted(Time(i64::MAX));

    /// `removed` is when the pod left the API server, if that is known.
    pub(crate) fn of(observed: &ObservedPod<'_>, removed: Option<Time>) -> LastWanted {
        let created = observed.pod.created;
        // Times are in whole seconds, and `kubectl replace --force` deletes and creates a workload within one.
        let before_deletion = observed.deletion_began().or(removed).map(|began| began - Seconds(1));
        LastWanted(before_deletion.map_or(created, |before| before.max(created)))
    }

    /// Returns whether `workload` made the pod, or adopted it.
    pub(crate) fn was_by(self, workload: &Workload) -> bool {
        // An unknown controller is not read, so it has the creation time of its newest pod.
        workload.key.kind == Kind::Controller || workload.created <= self.0
    }
}
