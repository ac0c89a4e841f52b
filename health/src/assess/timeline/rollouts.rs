//! Works out when rollouts began, from ReplicaSets and pods.

use serde::Serialize;

use super::{Moment, MomentKind};
use crate::{Evidence, Time, Workload};

#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema), schema(as = TrendRollout))]
pub struct Rollout {
    pub at: Time,
    pub revision: Option<i64>,
}

pub(super) fn rollouts(evidence: &Evidence<'_>) -> Vec<Moment> {
    if evidence.workload.key.kind.facts().runs_to_completion {
        return Vec::new();
    }
    let made = revisions(evidence).map(|pod_owner| {
        let kind = pod_owner.key.kind.name();
        let name = &pod_owner.key.name;
        let text = match pod_owner.status.first_revision {
            Some(number) => format!("Revision {number} began to roll out, as {kind} {name}"),
            None => format!("A rollout began, as {kind} {name}"),
        };
        moment(pod_owner.created, text)
    });
    made.chain(of_pods(evidence)).collect()
}

pub(crate) fn rollout_times(evidence: &Evidence<'_>) -> Vec<Rollout> {
    if evidence.workload.key.kind.facts().runs_to_completion {
        return Vec::new();
    }
    let serving = revisions(evidence).filter(|pod_owner| !pod_owner.key.kind.facts().runs_to_completion);
    let made = serving.map(|pod_owner| Rollout { at: pod_owner.created, revision: pod_owner.status.first_revision });
    made.chain(of_pods(evidence).map(|moment| Rollout { at: moment.at, revision: None })).collect()
}

/// Returns the pod owners that count as revisions. A Deployment under a custom owner is not one.
fn revisions<'a>(evidence: &'a Evidence<'_>) -> impl Iterator<Item = &'a Workload> {
    evidence.pod_owners.iter().copied().filter(|pod_owner| pod_owner.key.kind.facts().through.is_none())
}

/// Finds a rollout that only the pods show. Neither a StatefulSet nor a rollback creates a ReplicaSet.
fn of_pods(evidence: &Evidence<'_>) -> Option<Moment> {
    let newest = revisions(evidence).map(|pod_owner| pod_owner.created).max();
    let pods = || evidence.pods().iter().chain(&evidence.departed);
    // A custom owner's template never has the same text as its ReplicaSet's, so the pods are checked too.
    let is_current = |pod_owner: &Workload| {
        pod_owner.template_hash == evidence.workload.template_hash
            || pods().any(|observed| {
                !observed.outdated && observed.pod.owner.as_ref().is_some_and(|owner| owner.name == pod_owner.key.name)
            })
    };
    if revisions(evidence).any(|pod_owner| Some(pod_owner.created) == newest && is_current(pod_owner)) {
        return None;
    }
    let earlier =
        pods().filter(|observed| observed.outdated).map(|observed| observed.pod.created).chain(newest).min()?;
    let first = pods()
        .filter(|observed| !observed.outdated && observed.pod.created >= earlier)
        .map(|observed| observed.pod.created)
        .min()?;
    Some(moment(first, "The oldest pod of the current revision was made".to_owned()))
}

fn moment(at: Time, text: String) -> Moment {
    Moment { at, first: at, kind: MomentKind::Rollout, pod: None, container: None, text, count: 1 }
}
