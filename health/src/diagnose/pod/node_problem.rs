//! The pod's node has stopped reporting, or has evicted the pod.

use crate::Pod;
use crate::diagnose::wording::gist;
use crate::diagnose::{Cause, Certainty, Diagnosis};
use crate::model::pod::Phase;
use crate::text::words;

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
        let happens = format!("Node {node} has stopped the pod. It says {}.", gist(obstacle));
        Diagnosis::new(Cause::NodeProblem, Certainty::Confirmed, "Node has stopped the pod", &[&happens])
            .citing([format!("{}: {obstacle}", pod.name)])
    };
    Some(diagnosis.since(pod.ready_changed).advising("Check the node. No probe setting can help."))
}
