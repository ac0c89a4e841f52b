//! The pod's node has stopped reporting, or has evicted the pod.

use super::{Cause, CauseFacts, Diagnosis, not_started};
use crate::Pod;
use crate::model::pod::Phase;

pub(super) const FACTS: CauseFacts = CauseFacts {
    slug: "node-problem",
    seen_when: "The node has stopped reporting, or has evicted the pod",
    cure: None,
    cure_loosens_probe: false,
    #[cfg(test)]
    examples,
};

pub(crate) fn diagnose(pod: &Pod) -> Option<Diagnosis> {
    let node = pod.node.as_deref()?;
    let (summary, evidence) = if pod.stale {
        let since = pod.ready_changed.map(|at| format!(" at {at}")).unwrap_or_default();
        (
            format!("The node {node} has stopped reporting, so its container states are stale; no probe is at fault."),
            format!("The control plane marked {} as not ready{since}.", pod.name),
        )
    } else {
        let obstacle = pod.obstacle.as_ref().filter(|_| pod.phase == Phase::Failed)?;
        (
            format!("The node {node} gave up the pod, and no probe is at fault: {}.", not_started::gist(obstacle)),
            format!("{}: {obstacle}", pod.name),
        )
    };
    Some(Diagnosis::new(Cause::NodeProblem, None, summary).citing([evidence]))
}

#[cfg(test)]
fn examples() -> Vec<super::Example> {
    use crate::assess::tests::examples::*;

    let overruled = json!([{"type": "Ready", "status": "False"}, {"type": "ContainersReady", "status": "True"}]);
    vec![Example::new("a lost node", slow_start().patch(conditions(overruled)))]
}
