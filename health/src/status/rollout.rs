//! Works out how far the rollout of a workload's current template has progressed.

use serde::Serialize;

use crate::model::workload::{Failed, Strategy};
use crate::text::words;
use crate::{Container, Evidence, Field, ObservedPod, Pod, Port, Setting, Template, Workload};

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
pub struct Progress {
    pub stage: Stage,
    /// The number of ready pods on the current template.
    pub updated_ready: u32,
    pub outdated: u32,
    pub summary: String,
    pub stuck: Option<Stuck>,
}

#[derive(Clone, Copy, Debug, Eq, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Stage {
    /// No pod is left on an older template, and all wanted pods are ready.
    Complete,
    /// No pod is left on an older template, but some are not ready.
    Unready,
    Rolling,
    /// The update strategy keeps the older pods until someone acts.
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

/// Returns whether `pod` comes from an older template of `workload`. `made_from` is the template hash of the
/// ReplicaSet or Job between them, if known.
pub fn is_outdated(pod: &Pod, made_from: Option<u64>, workload: &Workload) -> bool {
    match (made_from, &workload.status.revision, &pod.revision) {
        // The template cannot have changed, so any difference was added at admission.
        _ if workload.strategy == Strategy::Immutable => false,
        (Some(hash), ..) => hash != workload.template_hash,
        // After a rollback, a DaemonSet keeps pods that have the current template but an older revision number.
        (None, Some(current), Some(own)) if workload.status.current => {
            !is_revision(own, current) && !workload.status.all_updated
        }
        _ => differs(&pod.template, workload),
    }
}

/// Returns whether `pod`, created by `child`, is older than the last change to `owner`, a workload of a custom kind.
pub fn has_moved_on_from(owner: &Workload, child: &Workload, pod: &Pod) -> bool {
    let revisions = owner.status.revision.as_deref().zip(owner.revision_of(child));
    revisions.is_some_and(|(current, own)| current != own) || !runs_settings(&pod.template, owner)
}

/// A CloneSet labels its pods with only the hash that ends the name of its revision.
fn is_revision(label: &str, revision: &str) -> bool {
    label == revision || revision.rsplit_once('-').is_some_and(|(_, hash)| hash == label)
}

/// Returns whether a pod's settings or images differ from the workload's. Injected containers are ignored.
fn differs(running: &Template, workload: &Workload) -> bool {
    let other_image =
        |stored: &Container| running.container(&stored.name).is_some_and(|container| container.image != stored.image);
    !runs_settings(running, workload) || workload.template.containers.iter().any(other_image)
}

/// Returns whether a pod has the settings that `workload` stores, except for those that its owner decides.
pub(crate) fn runs_settings(running: &Template, workload: &Workload) -> bool {
    let limits = workload.origin.as_ref().map(|origin| &origin.limits);
    let is_owners = |field: Field| limits.is_some_and(|limits| limits.reason(None, field, None).is_some());
    (is_owners(Field::Grace) || running.grace_seconds() == workload.template.grace_seconds())
        && workload.template.containers.iter().all(|stored| {
            running.container(&stored.name).is_some_and(|running| {
                Field::OF_CONTAINER.into_iter().all(|field| is_owners(field) || runs(running, workload, field))
            })
        })
}

/// Returns whether `running` has `field` as `workload` stores it, apart from filled-in defaults and ports.
pub(crate) fn runs(running: &Container, workload: &Workload, field: Field) -> bool {
    let Some(stored) = workload.template.container(&running.name) else { return false };
    let is_proxied = field == Field::ReadinessProbe
        && workload.origin.as_ref().is_some_and(|origin| origin.limits.aggressive_readiness);
    match (stored.in_force(field), running.setting(field)) {
        (wanted, found) if wanted == found => true,
        (Some(wanted), Some(found)) if field.has_handler() => {
            let port = |container: &Container, setting: &Setting| container.resolve(setting.handler().port()?);
            let asked = wanted.handler().port();
            let dialled = found.handler().port();
            let is_filled_in = stored.default_port.is_some() || asked == Some(&Port::Missing);
            let same_number = port(stored, wanted).is_some_and(|number| Some(number) == port(running, found));
            wanted.probe().is_like(found.probe()) && (asked == dialled || is_filled_in || same_number)
        }
        // The proxy adds its own check to a container that has none, and cannot always say which container a probe is
        // for.
        _ => is_proxied,
    }
}

/// Returns the position of the pod in its StatefulSet, counted from 0.
pub(crate) fn ordinal(evidence: &Evidence<'_>, pod: &Pod) -> u32 {
    let number: Option<u32> = pod.name.rsplit('-').next().and_then(|digits| digits.parse().ok());
    number.unwrap_or(0).saturating_sub(evidence.workload.first_ordinal)
}

/// Detects a stuck rollout. An ordered StatefulSet replaces no pod, not even a broken one, until all are ready.
pub(crate) fn stuck(evidence: &Evidence<'_>, is_old: impl Fn(&ObservedPod<'_>) -> bool) -> Option<Stuck> {
    let Strategy::Ordinal { ordered: true, partition, .. } = evidence.workload.strategy else { return None };
    let broken = (evidence.pods().iter())
        .filter(|observed| is_old(observed) && observed.pod.is_active() && !observed.pod.ready)
        .min_by_key(|observed| ordinal(evidence, observed.pod))?
        .pod;
    let name = &broken.name;
    let remedy = if ordinal(evidence, broken) < partition {
        "Lower the partition to include it, then delete it"
    } else {
        "Delete it"
    };
    Some(Stuck {
        summary: format!(
            "{name} is not ready, and this StatefulSet replaces no pod until all are. \
             {remedy} once the change is applied, and it comes back with the new settings."
        ),
        command: evidence.cluster_flags.kubectl(&evidence.workload.key.namespace, &["delete", "pod", name]),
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
        Strategy::Ordinal { partition, .. } => {
            (evidence.count(|observed| lingers(observed) && ordinal(evidence, observed.pod) >= partition) == 0)
                .then_some("Pods below the partition keep their settings.")
        }
        _ => None,
    };
    let hold = workload.origin.as_ref().and_then(|origin| origin.hold.as_deref());
    let has_given_up = workload.status.failure.as_ref().is_some_and(|failure| match failure.what {
        Failed::Revision { .. } | Failed::Rollout | Failed::Spec | Failed::Install => true,
        Failed::Route | Failed::Job => false,
    });
    let standing = if evidence.wanted == 0 { "No pods are wanted now.".to_owned() } else { format!("{counts}.") };
    let (stage, summary) = match held_by {
        _ if evidence.pods.is_none() => (Stage::Unknown, "Its pods cannot be seen.".to_owned()),
        _ if !workload.status.current => (Stage::Rolling, "Waiting for the controller to see the change.".to_owned()),
        _ if has_given_up => (Stage::Stalled, format!("{standing} The controller reports a failure.")),
        _ if hold.is_some() => (Stage::Held, format!("{standing} {}", hold.unwrap_or_default())),
        _ if outdated == 0 && evidence.wanted == 0 => (Stage::Complete, standing),
        _ if outdated > 0 && workload.routes_only_to_current() && evidence.has_replaced_outdated() => {
            (Stage::Complete, format!("{standing} The older Revisions get no traffic."))
        }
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
