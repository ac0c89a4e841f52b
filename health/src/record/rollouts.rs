//! Works out when rollouts began, for the timeline, the history chart, the revisions and Activity.
//!
//! The creation of a ReplicaSet or a ControllerRevision is the start of the first rollout of its template. A rollback
//! reuses the object, so only the pods or a watch tell when that began.

mod activity;

use serde::Serialize;

pub use self::activity::RolloutRecord;
use crate::model::archive::Archived;
use crate::model::workload::Strategy;
use crate::{Evidence, Kind, Time, Workload};

#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema), schema(as = TrendRollout))]
pub struct Rollout {
    pub at: Time,
    pub revision: Option<i64>,
}

/// A rollout, and the object that tells of it. There is none if only the pods do.
pub(crate) struct Sourced<'a> {
    pub(crate) rollout: Rollout,
    pub(crate) made: Option<(Kind, &'a str)>,
    /// The name of the revision, where its number says nothing.
    pub(crate) revision_name: Option<String>,
}

/// One use of a kept template.
pub(crate) struct Numbered<'a> {
    pub(crate) number: i64,
    pub(crate) kept: &'a Archived,
    /// It is `None` for a rollback.
    pub(crate) began: Option<Time>,
}

/// An object that the workload's controller made for one version of the template.
struct Revision<'a> {
    kind: Kind,
    name: &'a str,
    /// The name of the object's controller.
    made_by: &'a str,
    template_hash: u64,
    first_rollout: Rollout,
}

impl Rollout {
    fn that_made(pod_owner: &Workload) -> Rollout {
        Rollout { at: pod_owner.created, revision: pod_owner.status.first_revision }
    }
}

pub(crate) fn of_workload<'a>(evidence: &'a Evidence<'_>) -> Vec<Sourced<'a>> {
    if evidence.workload.key.kind.facts().runs_to_completion {
        return Vec::new();
    }
    let is_numbered = !has_named_revisions(evidence);
    let serving = revisions(evidence).filter(|revision| !revision.kind.facts().runs_to_completion);
    let made = serving.map(|revision| {
        let Rollout { at, revision: number } = revision.first_rollout;
        Sourced {
            rollout: Rollout { at, revision: number.filter(|_| is_numbered) },
            made: Some((revision.kind, revision.name)),
            revision_name: knative_name(evidence, &revision),
        }
    });
    let by_pods = |at| Sourced { rollout: Rollout { at, revision: None }, made: None, revision_name: None };
    made.chain(of_pods(evidence).map(by_pods)).collect()
}

/// Returns each revision that a controller keeps, oldest first.
pub(crate) fn of_archive(archive: &[Archived]) -> Vec<Numbered<'_>> {
    let mut uses: Vec<(i64, &Archived)> =
        archive.iter().flat_map(|kept| kept.numbers.iter().map(move |number| (*number, kept))).collect();
    uses.sort_by_key(|(number, kept)| (*number, kept.created));
    let mut latest_made = Time(i64::MIN);
    let mut numbered = Vec::new();
    for (number, kept) in uses {
        // A reused ControllerRevision does not keep its earlier numbers, but it is older than the revision before it.
        let is_first_use = kept.numbers.first() == Some(&number) && kept.created >= latest_made;
        latest_made = latest_made.max(kept.created);
        numbered.push(Numbered { number, kept, began: is_first_use.then_some(kept.created) });
    }
    numbered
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
        template_hash: pod_owner.template_hash,
        first_rollout: Rollout::that_made(pod_owner),
    });
    let retired = evidence.retired.iter().map(|set| Revision {
        kind: Kind::ReplicaSet,
        name: &set.name,
        made_by: set.deployment(),
        template_hash: set.template_hash,
        first_rollout: Rollout { at: set.created, revision: set.first_revision.map(|number| number.get().into()) },
    });
    in_use.chain(retired)
}

/// Finds a rollout that only the pods show. Neither a StatefulSet nor a rollback creates a ReplicaSet.
fn of_pods(evidence: &Evidence<'_>) -> Option<Time> {
    let newest = revisions(evidence).map(|revision| revision.first_rollout.at).max();
    let pods = || evidence.pods().iter().chain(evidence.just_deleted());
    // A custom owner's template never has the same text as its ReplicaSet's, so the pods are checked too.
    let is_current = |revision: &Revision<'_>| {
        revision.template_hash == evidence.workload.template_hash
            || pods().any(|observed| {
                !observed.outdated && observed.pod.owner.as_ref().is_some_and(|owner| owner.name == revision.name)
            })
    };
    if revisions(evidence).any(|revision| Some(revision.first_rollout.at) == newest && is_current(&revision)) {
        return None;
    }
    let earlier =
        pods().filter(|observed| observed.outdated).map(|observed| observed.pod.created).chain(newest).min()?;
    pods()
        .filter(|observed| !observed.outdated && observed.pod.created >= earlier)
        .map(|observed| observed.pod.created)
        .min()
}
