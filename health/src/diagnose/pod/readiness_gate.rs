//! Every container is ready, but a readiness gate keeps the pod unready.

use crate::Pod;
use crate::diagnose::{Cause, Certainty, Diagnosis};
use crate::text::words;

pub(crate) fn diagnose(pod: &Pod) -> Option<Diagnosis> {
    let all_ready =
        pod.template.containers.iter().all(|container| pod.status(&container.name).is_some_and(|status| status.ready));
    if pod.unmet_gates.is_empty() || !all_ready {
        return None;
    }
    let gates = words::list(pod.unmet_gates.iter().map(|gate| words::code(gate)));
    let happens = format!("Every container is ready. The pod still waits for the readiness gate {gates}.");
    let evidence =
        format!("No controller has set the condition {} to True on {}.", words::list(&pod.unmet_gates), pod.name);
    let diagnosis =
        Diagnosis::new(Cause::ReadinessGate, Certainty::Confirmed, "Pod waits for a readiness gate", &[&happens]);
    let advice = "Check the controller that sets this condition, such as a load balancer's. No probe setting can help.";
    Some(diagnosis.since(pod.ready_changed).advising(advice).citing([evidence]))
}
