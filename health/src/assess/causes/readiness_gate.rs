//! Every container is ready, but a readiness gate keeps the pod unready.

use super::{Cause, CauseFacts, Diagnosis};
use crate::Pod;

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
    let gates = pod.unmet_gates.join(" and ");
    let summary =
        format!("Every container is ready, but the pod waits for the readiness gate {gates}; no probe is at fault.");
    let evidence = format!("No controller has set the condition {gates} to True on {}.", pod.name);
    Some(Diagnosis::new(Cause::ReadinessGate, None, summary).citing([evidence]))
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
