//! The pod's node has stopped reporting, or has evicted the pod.

use super::{Cause, CauseFacts, Certainty, Diagnosis, not_started};
use crate::Pod;
use crate::model::pod::Phase;
use crate::text::words;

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
    let node = words::code(node);
    let diagnosis = if pod.stale {
        let happens = format!("Node {node} has stopped reporting. The states of this pod's containers are stale.");
        let when = pod.ready_changed.map(|at| format!(" at {at}")).unwrap_or_default();
        Diagnosis::new(Cause::NodeProblem, Certainty::Likely, "Node has stopped reporting", &[&happens])
            .citing([format!("The control plane marked {} as not ready{when}.", pod.name)])
    } else {
        let obstacle = pod.obstacle.as_ref().filter(|_| pod.phase == Phase::Failed)?;
        let happens = format!("Node {node} has stopped the pod. It says {}.", not_started::gist(obstacle));
        Diagnosis::new(Cause::NodeProblem, Certainty::Confirmed, "Node has stopped the pod", &[&happens])
            .citing([format!("{}: {obstacle}", pod.name)])
    };
    Some(diagnosis.since(pod.ready_changed).advising("Check the node. No probe setting can help."))
}

#[cfg(test)]
fn examples() -> Vec<super::Example> {
    use crate::assess::tests::examples::*;

    let overruled = json!([{"type": "Ready", "status": "False"}, {"type": "ContainersReady", "status": "True"}]);
    vec![Example::new("a lost node", slow_start().patch(conditions(overruled)))]
}
