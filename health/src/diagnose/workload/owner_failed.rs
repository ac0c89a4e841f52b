//! The workload's own controller reports a failure. By then it may have removed the pods that showed the fault.

use crate::diagnose::wording::{deadline_advice, exit_line};
use crate::diagnose::{Cause, Certainty, Diagnosis};
use crate::model::pod::Phase;
use crate::model::workload::{Failed, OwnerFailure};
use crate::record::timeline::MomentKind;
use crate::text::words;
use crate::{Evidence, Pod, Workload, timing};

const QUOTE_LIMIT: usize = 200;

pub(crate) fn diagnose(evidence: &Evidence<'_>) -> Option<Diagnosis> {
    let (owner, failure) = evidence.owner_failure()?;
    let kind = owner.key.kind.title();
    let (title, happens, advice) = match failure.what {
        Failed::Revision { .. } => (
            "Newest Revision has failed",
            "Knative reports that the newest Revision has failed.".to_owned(),
            revision_advice(owner),
        ),
        Failed::Route => (
            "Knative cannot route traffic",
            "Knative reports that the Service is not ready.".to_owned(),
            "Check the Revisions that `spec.traffic` names.".to_owned(),
        ),
        Failed::Install => (
            "Operator install has failed",
            "OLM reports that the ClusterServiceVersion has failed.".to_owned(),
            "Read the status of the ClusterServiceVersion.".to_owned(),
        ),
        Failed::Rollout => (
            "Rollout was given up",
            format!("The {kind} has stopped rolling out its current template."),
            "Find out why the new pods were rejected. Then retry the rollout, or restore the older template."
                .to_owned(),
        ),
        Failed::Spec => {
            ("Controller rejects the spec", format!("The {kind} is not valid."), format!("Correct the {kind}."))
        }
        Failed::Job => (
            "Job has failed",
            format!("The Job {} has failed.", words::code(&owner.key.name)),
            "Read the log of its last pod.".to_owned(),
        ),
    };
    let has_fallback = failure.what == Failed::Revision { has_fallback: true };
    let fallback = if has_fallback { "An older Revision still gets the traffic." } else { "" };
    let diagnosis =
        Diagnosis::new(Cause::OwnerFailed, Certainty::Confirmed, title, &[&happens, &quote(failure), fallback]);
    let pod = last_failed_pod(evidence, owner);
    let status = format!("The status of {kind} {}: {}. {}", owner.source().name, failure.reason, failure.message);
    let diagnosis = Diagnosis { pod: pod.map(|pod| pod.name.clone()), pods: pod.is_some().into(), ..diagnosis };
    let lines = [status.trim_end().to_owned()].into_iter().chain(pod.into_iter().flat_map(exit_lines));
    Some(diagnosis.since(failure.since).advising(&advice).citing(lines).citing(last_probe_failure(evidence)))
}

fn quote(failure: &OwnerFailure) -> String {
    let said = if failure.message.is_empty() { &failure.reason } else { &failure.message };
    match said.trim_end_matches('.') {
        "" => String::new(),
        said => format!("Its status says {}.", words::code(&words::shorten_middle(said, QUOTE_LIMIT))),
    }
}

fn revision_advice(owner: &Workload) -> String {
    let deadline = owner.origin.as_ref().and_then(|origin| origin.gives_up_after);
    let budgets = || owner.template.containers.iter().filter_map(timing::start_budget);
    match deadline.filter(|deadline| budgets().any(|budget| budget.kill.least > *deadline)) {
        Some(deadline) => deadline_advice(deadline),
        None => "Check the container's port and probes. Any change to the template starts a new Revision.".to_owned(),
    }
}

fn last_failed_pod<'a>(evidence: &Evidence<'a>, owner: &Workload) -> Option<&'a Pod> {
    let is_own = |pod: &&Pod| pod.owner.as_ref().is_some_and(|own| own.name == owner.key.name);
    let failed = evidence.pods().iter().map(|observed| observed.pod).filter(|pod| pod.phase == Phase::Failed);
    failed.filter(is_own).max_by_key(|pod| (pod.created, &pod.name))
}

fn exit_lines(pod: &Pod) -> impl Iterator<Item = String> {
    let failed =
        pod.statuses.iter().filter_map(|status| Some((status, status.last_exit().filter(|exit| exit.code != 0)?)));
    failed.map(|(status, exit)| exit_line(pod, status, exit))
}

/// Returns the last probe failure of the last deleted pod that had trouble.
fn last_probe_failure(evidence: &Evidence<'_>) -> Option<String> {
    let past = evidence.troubled().pop()?;
    let moment = past.moments.iter().find(|moment| moment.kind == MomentKind::ProbeFailed)?;
    Some(format!("In the deleted pod {}, last at {}: {}", past.name, moment.at, moment.text))
}
