//! Every container is ready, but a readiness gate keeps the pod unready.

use super::{Cause, CauseFacts, Certainty, Diagnosis};
use crate::Pod;
use crate::text::words;

pub(super) const FACTS: CauseFacts = CauseFacts {
    slug: "readiness-gate",
    seen_when: "Every container is ready, but a readiness gate is not met",
    cure: None,
    cure_loosens_probe: false,
    #[cfg(test)]
    examples,
};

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

#[cfg(test)]
fn examples() -> Vec<super::Example> {
    use crate::assess::tests::examples::*;

    vec![Example::new(
        "a gate",
        (pod(json!({})).status(json!({"ready": true})))
            .patch(json!({"spec": {"readinessGates": [{"conditionType": "example.com/lb"}]}})),
    )]
}
