//! Derives the health of a workload from the conditions of its pods.

use super::{Condition, PodAssessment};
use crate::time::Clock;
use crate::{Evidence, Health, Seconds};

/// A controller has this long to create a pod before the pod counts as missing.
const CREATION_ALLOWANCE: Seconds = Seconds(10);

pub(crate) fn health(evidence: &Evidence<'_>, pods: &[PodAssessment], clock: &Clock) -> Health {
    let is_replaced = evidence.has_replaced_outdated();
    let in_use = || evidence.pods().iter().zip(pods).filter(|(observed, _)| !(observed.outdated && is_replaced));
    let any = |condition: Condition| in_use().any(|(_, pod)| pod.condition == condition);
    if evidence.pods.is_none() {
        Health::Unknown
    } else if evidence.wanted == 0 {
        Health::Idle
    } else if any(Condition::Unready) || any(Condition::Condemned) {
        Health::Failing
    } else if evidence.is_short_of_pods() {
        let coming = evidence.workload.status.create_failure.is_none()
            && (any(Condition::Starting) || expects_pods(evidence, clock));
        if coming { Health::Starting } else { Health::Failing }
    } else if any(Condition::Starting) {
        Health::Starting
    } else {
        Health::Healthy
    }
}

/// Returns whether the controller may be about to create the missing pods, or may be waiting for old pods to stop.
fn expects_pods(evidence: &Evidence<'_>, clock: &Clock) -> bool {
    let departures = evidence.pods().iter().filter_map(|observed| observed.pod.deletion_deadline);
    let mut moments = departures.chain(evidence.short_since).chain([evidence.workload.created]);
    moments.any(|moment| clock.is_before(moment + CREATION_ALLOWANCE))
}
