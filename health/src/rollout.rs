//! How far a workload's pods have caught up with its template.

use serde::Serialize;

use crate::workload::Strategy;
use crate::{Evidence, ObservedPod, Pod, Template, Workload, words};

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
pub struct Progress {
    pub stage: Stage,
    /// Ready pods on the current template.
    pub updated_ready: u32,
    pub outdated: u32,
    pub summary: String,
    pub stuck: Option<Stuck>,
}

#[derive(Clone, Copy, Debug, Eq, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Stage {
    /// No pod is left on an older template, and all that are wanted are ready.
    Complete,
    /// No pod is left on an older template, but some are not ready.
    Unready,
    Rolling,
    /// By design, the older pods stay until someone acts.
    Held,
    Stalled,
    Unknown,
}

/// A StatefulSet that will not replace a broken pod by itself.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Stuck {
    pub summary: String,
    pub command: String,
}

/// Whether `pod` comes from an older template of `workload`. `maker` is the ReplicaSet or Job between them, if known.
pub fn is_outdated(pod: &Pod, maker: Option<&Workload>, workload: &Workload) -> bool {
    match (maker, &workload.status.revision, &pod.revision) {
        // Whatever differs was put there at admission, since the template cannot have changed.
        _ if workload.strategy == Strategy::Immutable => false,
        (Some(maker), ..) => maker.template_hash != workload.template_hash,
        // After an undo, a DaemonSet keeps pods whose template is current under an older number.
        (None, Some(current), Some(own)) if workload.status.current => own != current && !workload.status.all_updated,
        _ => differs(&pod.template, &workload.template),
    }
}

/// Containers that were injected into the pod are no difference.
fn differs(running: &Template, stored: &Template) -> bool {
    running.grace_seconds() != stored.grace_seconds()
        || stored.containers.iter().any(|wanted| {
            running.container(&wanted.name).is_none_or(|it| it.settings != wanted.settings || it.image != wanted.image)
        })
}

pub(crate) fn ordinal(pod: &Pod) -> u32 {
    pod.name.rsplit('-').next().and_then(|digits| digits.parse().ok()).unwrap_or(0)
}

/// An ordered StatefulSet waits for every pod to be ready before it replaces any, the broken one included.
pub(crate) fn stuck(evidence: &Evidence<'_>, is_old: impl Fn(&ObservedPod<'_>) -> bool) -> Option<Stuck> {
    let Strategy::Ordinal { ordered: true, partition, .. } = evidence.workload.strategy else { return None };
    let broken = (evidence.pods().iter())
        .filter(|observed| is_old(observed) && observed.pod.is_active() && !observed.pod.ready)
        .min_by_key(|observed| ordinal(observed.pod))?
        .pod;
    let name = &broken.name;
    let remedy =
        if ordinal(broken) < partition { "Lower the partition to include it, then delete it" } else { "Delete it" };
    Some(Stuck {
        summary: format!(
            "{name} is not ready, and this StatefulSet replaces no pod until all are. \
             {remedy} once the change is applied, and it comes back with the new settings."
        ),
        command: shell_words::join(["kubectl", "--namespace", &evidence.workload.key.namespace, "delete", "pod", name]),
    })
}

pub fn progress(evidence: &Evidence<'_>) -> Progress {
    let workload = evidence.workload;
    let is_old = |observed: &ObservedPod<'_>| observed.outdated && observed.pod.is_active();
    let outdated = evidence.count(is_old);
    let lingers = |observed: &ObservedPod<'_>| observed.outdated && !observed.pod.is_finished();
    let leaving = evidence.count(lingers) - outdated;
    let updated_ready = evidence.count(|observed| !observed.outdated && observed.pod.is_serving());
    let counts = format!("{updated_ready} of {} ready on the current template", words::count(evidence.wanted, "pod"));
    let older = format!("{outdated} on an older one");
    let held_by = match workload.strategy {
        Strategy::Paused => Some("The rollout is paused."),
        Strategy::OnDelete => Some("A pod is replaced only when it is deleted."),
        Strategy::FutureJobs => Some("A running Job keeps its settings."),
        Strategy::Ordinal { partition, .. } => (evidence.count(|it| lingers(it) && ordinal(it.pod) >= partition) == 0)
            .then_some("Pods below the partition keep their settings."),
        _ => None,
    };
    let (stage, summary) = match held_by {
        _ if evidence.pods.is_none() => (Stage::Unknown, "Its pods cannot be seen.".to_owned()),
        _ if !workload.status.current => (Stage::Rolling, "Waiting for the controller to see the change.".to_owned()),
        _ if outdated == 0 && evidence.wanted == 0 => (Stage::Complete, "No pods are wanted now.".to_owned()),
        _ if outdated == 0 && updated_ready >= evidence.wanted => (Stage::Complete, format!("{counts}.")),
        _ if outdated == 0 && leaving > 0 => (Stage::Rolling, format!("{counts}, {leaving} shutting down.")),
        _ if outdated == 0 => (Stage::Unready, format!("{counts}.")),
        Some(reason) => (Stage::Held, format!("{counts}, {older}. {reason}")),
        None if workload.status.deadline_exceeded => {
            (Stage::Stalled, format!("{counts}, {older}. The progress deadline has passed."))
        }
        None => (Stage::Rolling, format!("{counts}, {older}.")),
    };
    Progress { stage, updated_ready, outdated, summary, stuck: stuck(evidence, |observed| observed.outdated) }
}
