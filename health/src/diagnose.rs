//! Finds out why a workload has a problem now.
//!
//! ```text
//! record, logs, checks of an investigation ─→ facts ─→ each hypothesis weighs them ─→ choose ─→ diagnosis
//! ```
//!
//! Only the reasons why a probe fails compete, so only `probe` holds hypotheses. The causes in `pod`, `stop` and
//! `workload` are plain functions.

mod cause;
mod choose;
mod claim;
mod clue;
mod diagnosis;
mod facts;
mod failing_probes;
mod fix;
mod merge;
mod pod;
mod probe;
mod stop;
#[cfg(test)]
mod tests;
mod troubles;
mod with_output;
mod wording;
mod workload;

pub use self::cause::{Blame, Cause, Knowledge, Traits};
pub use self::clue::{Clue, ClueSource, Dependency};
pub use self::diagnosis::{Certainty, Diagnosis, Fix, Leads};
use self::facts::Case;
pub(crate) use self::facts::log_before_kill;
pub(crate) use self::failing_probes::{FailingProbe, failing_probes};
use self::merge::Merged;
use self::troubles::Trouble;
pub(crate) use self::workload::unknown::diagnose as unknown;
use crate::model::pod::Phase;
use crate::status::{Condition, PodAssessment};
use crate::time::Clock;
use crate::{Evidence, ObservedPod};

pub(crate) fn diagnose(evidence: &Evidence<'_>, assessed: &[PodAssessment], clock: &Clock) -> Vec<Diagnosis> {
    let wants_pods = evidence.pods.is_some() && evidence.wanted > 0;
    let mut diagnoses =
        if wants_pods { of_pods(evidence, assessed, clock) } else { of_failed_job(evidence, assessed, clock) };
    diagnoses.extend(workload::service_misses_port::diagnose(evidence));
    diagnoses.extend(of_stops(evidence, clock));
    // The owner comes last, because a pod tells more about the cause.
    diagnoses.extend(workload::owner_failed::diagnose(evidence));
    merge::without_repeated_fixes(diagnoses)
}

fn of_pods(evidence: &Evidence<'_>, assessed: &[PodAssessment], clock: &Clock) -> Vec<Diagnosis> {
    let has_replaced_outdated = evidence.has_replaced_outdated();
    let is_short = evidence.is_short_of_pods();
    let newest = evidence.pods().iter().map(|observed| observed.pod.created).max();
    let matters = |(observed, assessed): &(&ObservedPod<'_>, &PodAssessment)| match assessed.condition {
        // A failed pod stays listed for days. It matters only if no pod was created after it.
        Condition::Finished => is_short && observed.pod.phase == Phase::Failed && Some(observed.pod.created) == newest,
        Condition::Terminating => is_short && observed.pod.stale,
        _ => !(observed.outdated && has_replaced_outdated),
    };
    let mut pods: Vec<_> = evidence.pods().iter().zip(assessed).filter(matters).collect();
    // The first pod with a trouble stands for the others.
    pods.sort_by_key(|(observed, assessed)| (observed.outdated, assessed.condition, &observed.pod.name));
    let troubles = pods.into_iter().flat_map(|(observed, assessed)| {
        troubles::of_pod(evidence, observed, assessed, clock).into_iter().map(move |trouble| (observed, trouble))
    });
    let mut merged = Merged::of_troubles(evidence, troubles);
    merged.add_for_workload(workload::cannot_create_pods::diagnose(evidence));
    for observed in evidence.pods().iter().chain(evidence.just_deleted()) {
        let cases = observed.containers().map(|subject| Case::new(evidence, subject, clock));
        merged.add_for_workload(cases.filter_map(|case| stop::prestop_failed::diagnose(&case)));
    }
    merged.add_for_workload(stop::prestop_failed::of_unseen_pods(evidence, clock));
    let mut diagnoses = merged.in_order();
    diagnoses.extend(workload::rollout_blocked::diagnose(evidence, &diagnoses));
    diagnoses
}

/// Diagnoses the pods that do not stop, or did not stop well. These matter even when no pods are wanted.
fn of_stops(evidence: &Evidence<'_>, clock: &Clock) -> Vec<Diagnosis> {
    let mut found: Vec<(&ObservedPod<'_>, Diagnosis)> = Vec::new();
    for observed in evidence.pods() {
        let cases = observed.containers().map(|subject| Case::new(evidence, subject, clock));
        let in_hook = cases.filter_map(|case| stop::prestop_running::diagnose(&case));
        let held = stop::sidecar_blocks_job::diagnose(evidence, observed, clock);
        found.extend(held.into_iter().chain(in_hook).map(|diagnosis| (observed, diagnosis)));
    }
    // The pod that has waited longest stands for the others.
    found.sort_by_key(|(observed, diagnosis)| (diagnosis.since, &observed.pod.name));
    let mut merged = Merged::default();
    found.into_iter().for_each(|(observed, diagnosis)| merged.add(&[observed], diagnosis));
    let mut diagnoses = merged.in_order();
    diagnoses.extend(stop::killed_on_stop::diagnose(evidence, clock));
    diagnoses
}

/// Diagnoses a failed Job, which wants no pods but still has a problem. Only kills by a probe are reported, not exits
/// of the Job's own program.
fn of_failed_job(evidence: &Evidence<'_>, assessed: &[PodAssessment], clock: &Clock) -> Vec<Diagnosis> {
    let pods = evidence.pods().iter().zip(assessed);
    let Some((last, assessed)) = pods.max_by_key(|(observed, _)| (observed.pod.created, &observed.pod.name)) else {
        return Vec::new();
    };
    let is_job = evidence.workload.key.kind.facts().runs_to_completion;
    let mut attempts = evidence.pods().iter().filter(|observed| observed.pod.owner == last.pod.owner);
    if !is_job || last.outdated || !attempts.all(|observed| observed.pod.phase == Phase::Failed) {
        return Vec::new();
    }
    let is_reported_kill =
        |trouble: &Trouble<'_>| trouble.probe().and_then(|facts| facts.kill()).is_some_and(|kill| kill.is_reported);
    let kills = troubles::of_pod(evidence, last, assessed, clock).into_iter().filter(is_reported_kill);
    Merged::of_troubles(evidence, kills.map(|trouble| (last, trouble))).in_order()
}
