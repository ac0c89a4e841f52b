//! Works out when rollouts began, from ReplicaSets and pods.

use serde::Serialize;

use super::timeline::{Moment, MomentKind};
use crate::model::workload::Strategy;
use crate::{Evidence, Kind, Time, Workload};

#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema), schema(as = TrendRollout))]
pub struct Rollout {
    pub at: Time,
    pub revision: Option<i64>,
}

/// An object that the workload's controller made for one version of the template.
struct Revision<'a> {
    kind: Kind,
    name: &'a str,
    /// The name of the object's controller.
    made_by: &'a str,
    created: Time,
    template_hash: u64,
    number: Option<i64>,
}

pub(super) fn rollouts(evidence: &Evidence<'_>) -> Vec<Moment> {
    if evidence.workload.key.kind.facts().runs_to_completion {
        return Vec::new();
    }
    let made = revisions(evidence).map(|revision| {
        let Revision { kind, name, number, .. } = revision;
        let kind = kind.name();
        let text = match knative_name(evidence, &revision).or(number.map(|number| number.to_string())) {
            Some(revision) => format!("Revision {revision} began to roll out, as {kind} {name}"),
            None => format!("A rollout began, as {kind} {name}"),
        };
        moment(revision.created, text)
    });
    made.chain(of_pods(evidence)).collect()
}

pub(crate) fn rollout_times(evidence: &Evidence<'_>) -> Vec<Rollout> {
    if evidence.workload.key.kind.facts().runs_to_completion {
        return Vec::new();
    }
    let serving = revisions(evidence).filter(|revision| !revision.kind.facts().runs_to_completion);
    let made = serving.map(|revision| Rollout { at: revision.created, revision: revision.number });
    made.chain(of_pods(evidence).map(|moment| Rollout { at: moment.at, revision: None })).collect()
}

/// Knative gives each Revision its own Deployment, so every ReplicaSet there has the number 1.
fn has_named_revisions(evidence: &Evidence<'_>) -> bool {
    evidence.workload.strategy == Strategy::NewRevision
}

fn knative_name(evidence: &Evidence<'_>, revision: &Revision<'_>) -> Option<String> {
    let made_it = |child: &&&Workload| has_named_revisions(evidence) && child.key.name == revision.made_by;
    evidence.workload.revision_of(evidence.pod_owners.iter().find(made_it)?).map(str::to_owned)
}

/// Returns the workload's revisions. A Deployment under a custom owner is not one.
fn revisions<'a>(evidence: &'a Evidence<'_>) -> impl Iterator<Item = Revision<'a>> {
    let in_use = evidence.pod_owners.iter().filter(|pod_owner| pod_owner.key.kind.facts().through.is_none());
    let in_use = in_use.map(|pod_owner| Revision {
        kind: pod_owner.key.kind,
        name: &pod_owner.key.name,
        made_by: pod_owner.owner.as_ref().map_or("", |owner| &owner.name),
        created: pod_owner.created,
        template_hash: pod_owner.template_hash,
        number: pod_owner.status.first_revision,
    });
    let retired = evidence.retired.iter().map(|set| Revision {
        kind: Kind::ReplicaSet,
        name: &set.name,
        made_by: set.deployment(),
        created: set.created,
        template_hash: set.template_hash,
        number: set.first_revision.map(|number| number.get().into()),
    });
    let is_numbered = !has_named_revisions(evidence);
    in_use.chain(retired).map(move |revision| Revision { number: revision.number.filter(|_| is_numbered), ..revision })
}

/// Finds a rollout that only the pods show. Neither a StatefulSet nor a rollback creates a ReplicaSet.
fn of_pods(evidence: &Evidence<'_>) -> Option<Moment> {
    let newest = revisions(evidence).map(|revision| revision.created).max();
    let pods = || evidence.pods().iter().chain(evidence.just_deleted());
    // A custom owner's template never has the same text as its ReplicaSet's, so the pods are checked too.
    let is_current = |revision: &Revision<'_>| {
        revision.template_hash == evidence.workload.template_hash
            || pods().any(|observed| {
                !observed.outdated && observed.pod.owner.as_ref().is_some_and(|owner| owner.name == revision.name)
            })
    };
    if revisions(evidence).any(|revision| Some(revision.created) == newest && is_current(&revision)) {
        return None;
    }
    let earlier =
        pods().filter(|observed| observed.outdated).map(|observed| observed.pod.created).chain(newest).min()?;
    let first = pods()
        .filter(|observed| !observed.outdated && observed.pod.created >= earlier)
        .map(|observed| observed.pod.created)
        .min()?;
    Some(moment(first, "The oldest pod of the current revision was made".to_owned()))
}

fn moment(at: Time, text: String) -> Moment {
    Moment { at, first: at, kind: MomentKind::Rollout, pod: None, container: None, text, count: 1 }
}
