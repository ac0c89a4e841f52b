//! The API server rejects the controller's pods because of a quota, an admission rule or a missing service account.

use crate::diagnose::wording::{event_line, gist};
use crate::diagnose::{Cause, Certainty, Diagnosis};
use crate::{Event, Evidence, redact};

pub(crate) fn diagnose(evidence: &Evidence<'_>) -> Option<Diagnosis> {
    let newest_pod = evidence.pods().iter().map(|observed| observed.pod.created).max();
    // Only some kinds report this in a condition. An event remains after the problem is solved, so it counts only while
    // pods are missing.
    let is_rejection = |event: &&Event| event.reason == "FailedCreate" && Some(event.last) >= newest_pod;
    let rejections = || evidence.events.iter().copied().filter(is_rejection).filter(|_| evidence.is_short_of_pods());
    let event = rejections().max_by_key(|event| event.last);
    let condition = evidence.workload.status.create_failure.clone();
    let message = condition.clone().or_else(|| event.map(|event| redact::event(event, evidence.template_of(event))))?;
    let reason = message.split_once("forbidden: ").map_or(message.as_str(), |(_, reason)| reason);
    let present = evidence.count(|observed| observed.pod.is_active());
    let wanted = evidence.wanted;
    let happens =
        format!("The API server rejects new pods, so only {present} of {wanted} exist. It says {}.", gist(reason));
    let diagnosis =
        Diagnosis::new(Cause::CannotCreatePods, Certainty::Confirmed, "Pods cannot be created", &[&happens])
            .since(rejections().map(|event| event.first).chain(evidence.short_since).min())
            .advising("Check the namespace's quota and admission rules. No probe setting can help.");
    let diagnosis = Diagnosis { pods: wanted.saturating_sub(present), ..diagnosis };
    Some(diagnosis.citing(event.map(|event| event_line(event, evidence.template_of(event))).or(condition)))
}
