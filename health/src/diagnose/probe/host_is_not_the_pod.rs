//! The probe names a host, which the kubelet connects to from the node.

use serde_json::Value;

use crate::diagnose::Fix;
use crate::diagnose::claim::{Claim, Support};
use crate::diagnose::facts::ProbeFacts;
use crate::model::symptom::Symptom;
use crate::rules::host_that_is_the_node;

pub(super) fn weigh(facts: &ProbeFacts<'_>) -> Option<Claim> {
    facts.probe.handler.host()?;
    if facts.has_passed || ![Symptom::Refused, Symptom::Unreachable].contains(&facts.symptom) {
        return None;
    }
    let claim = Claim::new(Support::Likely, "the check does not reach the pod");
    let claim = claim.because("The probe names a host. The kubelet connects to that host from the node.");
    Some(claim.corrected_by(without_host(facts)))
}

fn without_host(facts: &ProbeFacts<'_>) -> Option<Fix> {
    let case = &facts.case;
    let host = host_that_is_the_node(&case.pod().template, &facts.probe.handler)?;
    let fields = case.with_siblings(facts.kind, |other| other.host() == Some(host));
    case.fix("Remove `host`, so that the kubelet connects to the pod.".to_owned(), &fields, |probe| {
        let handlers = probe.as_object_mut().into_iter().flat_map(|probe| probe.values_mut());
        handlers.filter_map(Value::as_object_mut).for_each(|handler| _ = handler.shift_remove("host"));
    })
}
