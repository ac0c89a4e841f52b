//! When rollouts began, as far as ReplicaSets and pods tell.

use super::{Moment, MomentKind};
use crate::{Evidence, Time};

pub(super) fn rollouts(evidence: &Evidence<'_>) -> Vec<Moment> {
    if evidence.workload.key.kind.facts().runs_to_completion {
        return Vec::new();
    }
    let made = evidence.makers.iter().map(|maker| {
        let (kind, name) = (maker.key.kind.name(), &maker.key.name);
        let text = match maker.status.first_revision {
            Some(number) => format!("Revision {number} began to roll out, as {kind} {name}"),
            None => format!("A rollout began, as {kind} {name}"),
        };
        moment(maker.created, text)
    });
    made.chain(of_pods(evidence)).collect()
}

/// A StatefulSet makes no ReplicaSet, nor does a return to an earlier template. Only the pods show these rollouts.
fn of_pods(evidence: &Evidence<'_>) -> Option<Moment> {
    let newest = evidence.makers.iter().map(|maker| maker.created).max();
    let current = evidence.workload.template_hash;
    if evidence.makers.iter().any(|maker| Some(maker.created) == newest && maker.template_hash == current) {
        return None;
    }
    let pods = || evidence.pods().iter().chain(&evidence.departed);
    let earlier = pods().filter(|it| it.outdated).map(|it| it.pod.created).chain(newest).min()?;
    let first = pods().filter(|it| !it.outdated && it.pod.created >= earlier).map(|it| it.pod.created).min()?;
    Some(moment(first, "The oldest pod of the current revision was made".to_owned()))
}

fn moment(at: Time, text: String) -> Moment {
    Moment { at, first: at, kind: MomentKind::Rollout, pod: None, container: None, text, count: 1 }
}
