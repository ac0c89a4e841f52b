//! Finds out why a workload has a problem now. Each cause has its own file, and `examine` decides which causes the
//! evidence about a pod supports.

mod bad_status;
mod cannot_create_pods;
mod case;
mod command_failed;
mod command_not_found;
mod connection_refused;
mod diagnosis;
mod discovery;
mod examine;
mod failure;
mod flapping;
mod investigated;
mod killed_on_stop;
mod killed_while_starting;
mod liveness_dependency;
mod loopback_bind;
#[cfg(test)]
mod manual;
mod near_miss;
mod node_problem;
mod not_started;
mod out_of_memory;
mod owner_failed;
mod poststart_failed;
mod poststart_running;
mod prestop_failed;
mod prestop_running;
mod probe_failing;
mod probe_timeout;
mod process_exited;
mod readiness_gate;
mod release;
mod rollout_blocked;
mod sidecar_blocks_job;
mod stuck_terminating;
mod symptom;
mod unknown;
mod unknown_port_name;
mod unreachable;
mod wrong_protocol;
mod wrong_scheme;

use std::collections::BTreeMap;

use serde::{Serialize, Serializer};

pub use self::diagnosis::{Certainty, Cure, Diagnosis};
pub use self::discovery::Discovery;
pub(crate) use self::discovery::{Fix, Mistake, Suspicion, Verdict};
pub(crate) use self::investigated::suspicion;
pub use self::investigated::{by_container, revise};
pub(crate) use self::symptom::{Symptom, http_status};
pub(crate) use self::unknown::diagnose as unknown;
#[cfg(test)]
use crate::assess::tests::examples::Example;
use crate::assess::{Condition, PodAssessment};
use crate::model::pod::Phase;
use crate::time::Clock;
use crate::{Evidence, ObservedPod};

/// The cause of a problem. Root causes come first: problems outside the probes, then hooks, then the reasons why a
/// probe fails, then the effects of a failing probe.
#[derive(Clone, Copy, Debug, Eq, Hash, Ord, PartialEq, PartialOrd, strum::VariantArray)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema), schema(rename_all = "kebab-case"))]
pub enum Cause {
    CannotCreatePods,
    NodeProblem,
    NotStarted,
    OutOfMemory,
    ProcessExited,
    ReadinessGate,
    PoststartFailed,
    PoststartRunning,
    LoopbackBind,
    Unreachable,
    LivenessDependency,
    KilledWhileStarting,
    ConnectionRefused,
    UnknownPortName,
    BadStatus,
    WrongScheme,
    WrongProtocol,
    ProbeTimeout,
    CommandNotFound,
    CommandFailed,
    ProbeFailing,
    Flapping,
    NearMiss,
    StuckTerminating,
    SidecarBlocksJob,
    PrestopRunning,
    PrestopFailed,
    KilledOnStop,
    RolloutBlocked,
    OwnerFailed,
    Unknown,
}

/// The fixed facts about a cause. Each cause defines them in its own file.
#[cfg_attr(not(test), expect(dead_code, reason = "a test writes the manual from these fields"))]
struct CauseFacts {
    /// The name of the cause in the JSON API.
    slug: &'static str,
    /// The situation in which the cause is reported, as Markdown for the manual.
    seen_when: &'static str,
    /// A description of what the fix sets, or `None` if the cause never offers a fix.
    cure: Option<&'static str>,
    /// Whether the fix makes the probe less strict. Such a fix could let a bad release replace a good one.
    cure_loosens_probe: bool,
    /// The scenes that must get this cause and no other.
    #[cfg(test)]
    examples: fn() -> Vec<Example>,
}

impl Cause {
    pub const ALL: &[Cause] = <Cause as strum::VariantArray>::VARIANTS;

    const fn facts(self) -> &'static CauseFacts {
        match self {
            Cause::CannotCreatePods => &cannot_create_pods::FACTS,
            Cause::NodeProblem => &node_problem::FACTS,
            Cause::NotStarted => &not_started::FACTS,
            Cause::OutOfMemory => &out_of_memory::FACTS,
            Cause::ProcessExited => &process_exited::FACTS,
            Cause::ReadinessGate => &readiness_gate::FACTS,
            Cause::PoststartFailed => &poststart_failed::FACTS,
            Cause::PoststartRunning => &poststart_running::FACTS,
            Cause::PrestopFailed => &prestop_failed::FACTS,
            Cause::KilledWhileStarting => &killed_while_starting::FACTS,
            Cause::ConnectionRefused => &connection_refused::FACTS,
            Cause::UnknownPortName => &unknown_port_name::FACTS,
            Cause::BadStatus => &bad_status::FACTS,
            Cause::WrongScheme => &wrong_scheme::FACTS,
            Cause::ProbeTimeout => &probe_timeout::FACTS,
            Cause::CommandNotFound => &command_not_found::FACTS,
            Cause::CommandFailed => &command_failed::FACTS,
            Cause::ProbeFailing => &probe_failing::FACTS,
            Cause::Flapping => &flapping::FACTS,
            Cause::NearMiss => &near_miss::FACTS,
            Cause::LoopbackBind => &loopback_bind::FACTS,
            Cause::Unreachable => &unreachable::FACTS,
            Cause::LivenessDependency => &liveness_dependency::FACTS,
            Cause::WrongProtocol => &wrong_protocol::FACTS,
            Cause::RolloutBlocked => &rollout_blocked::FACTS,
            Cause::OwnerFailed => &owner_failed::FACTS,
            Cause::Unknown => &unknown::FACTS,
            Cause::SidecarBlocksJob => &sidecar_blocks_job::FACTS,
            Cause::PrestopRunning => &prestop_running::FACTS,
            Cause::KilledOnStop => &killed_on_stop::FACTS,
            Cause::StuckTerminating => &stuck_terminating::FACTS,
        }
    }

    pub const fn slug(self) -> &'static str {
        self.facts().slug
    }

    /// Returns the situation in which the cause is reported, as Markdown.
    pub const fn seen_when(self) -> &'static str {
        self.facts().seen_when
    }

    #[cfg(test)]
    pub(super) fn examples(self) -> Vec<Example> {
        (self.facts().examples)()
    }
}

impl Serialize for Cause {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.slug())
    }
}

pub(crate) fn diagnose(evidence: &Evidence<'_>, assessed: &[PodAssessment], clock: &Clock) -> Vec<Diagnosis> {
    let wants_pods = evidence.pods.is_some() && evidence.wanted > 0;
    let mut diagnoses =
        if wants_pods { of_pods(evidence, assessed, clock) } else { of_failed_job(evidence, assessed, clock) };
    for stopping in of_stopping(evidence, clock) {
        // A hook that outlasts the grace period fails, and gets its container killed. That is one fault with one fix.
        let has_same_fix = |known: &Diagnosis| known.cure.is_some() && known.cure == stopping.cure;
        diagnoses.retain(|known| !(known.cause == Cause::PrestopFailed && has_same_fix(known)));
        diagnoses.push(stopping);
    }
    // The owner comes last, because a pod tells more about the cause.
    diagnoses.extend(owner_failed::diagnose(evidence));
    diagnoses
}

/// Diagnoses the pods that do not stop, or did not stop well. These matter even when no pods are wanted.
fn of_stopping(evidence: &Evidence<'_>, clock: &Clock) -> Vec<Diagnosis> {
    let mut found: Vec<(&ObservedPod<'_>, Diagnosis)> = Vec::new();
    for observed in evidence.pods() {
        let own = [sidecar_blocks_job::diagnose, prestop_running::diagnose]
            .map(|diagnose| diagnose(evidence, observed, clock));
        found.extend(own.into_iter().flatten().map(|diagnosis| (observed, diagnosis)));
    }
    // The pod that has waited longest stands for the others.
    found.sort_by_key(|(observed, diagnosis)| (diagnosis.since, &observed.pod.name));
    let mut merged = BTreeMap::<_, Diagnosis>::new();
    for (observed, diagnosis) in found {
        (merged.entry((diagnosis.cause, diagnosis.container.clone())))
            .and_modify(|known| known.pods = known.pods.saturating_add(1))
            .or_insert_with(|| Diagnosis { pod: Some(observed.pod.name.clone()), ..diagnosis });
    }
    merged.into_values().chain(killed_on_stop::diagnose(evidence, clock)).collect()
}

fn of_pods(evidence: &Evidence<'_>, assessed: &[PodAssessment], clock: &Clock) -> Vec<Diagnosis> {
    let replaced = evidence.has_replaced_outdated();
    // A failed pod stays listed for days. It is examined only if no pod was created after it.
    let newest =
        evidence.pods().iter().map(|observed| observed.pod.created).max().filter(|_| evidence.is_short_of_pods());
    let mut pods: Vec<_> = (evidence.pods().iter().zip(assessed))
        .filter(|(observed, assessed)| match assessed.condition {
            Condition::Finished => observed.pod.phase == Phase::Failed && Some(observed.pod.created) == newest,
            Condition::Terminating => observed.pod.stale && evidence.is_short_of_pods(),
            _ => !(observed.outdated && replaced),
        })
        .collect();
    // The diagnosis from the first pod with a cause is used for all other pods with that cause.
    pods.sort_by_key(|(observed, assessed)| (observed.outdated, assessed.condition, &observed.pod.name));

    let of_pods = pods.into_iter().flat_map(|(observed, assessed)| {
        examine::pod(evidence, observed, assessed, clock).into_iter().map(move |found| (Some(observed), found))
    });
    let everyone = evidence.pods().iter().chain(&evidence.departed);
    let of_hooks = everyone.flat_map(|observed| prestop_failed::diagnose(evidence, observed, clock));
    let of_workload = cannot_create_pods::diagnose(evidence).into_iter().chain(of_hooks).map(|found| (None, found));

    let mut merged = BTreeMap::<_, (bool, Diagnosis)>::new();
    for (observed, mut found) in of_pods.chain(of_workload) {
        let key = (found.cause, found.container.clone());
        merged.entry(key).and_modify(|(_, known)| known.pods = known.pods.saturating_add(1)).or_insert_with(|| {
            if let Some(observed) = observed {
                found.pod = Some(observed.pod.name.clone());
                release::weigh(&mut found, evidence, observed);
            }
            (observed.is_some_and(|observed| observed.outdated), found)
        });
    }
    let mut diagnoses: Vec<_> = merged.into_values().collect();
    // Problems of the current template come first, because outdated pods will be replaced.
    diagnoses.sort_by_key(|(outdated, _)| *outdated);
    let mut diagnoses: Vec<_> = diagnoses.into_iter().map(|(_, found)| liveness_dependency::weigh(found)).collect();
    diagnoses.extend(rollout_blocked::diagnose(evidence, &diagnoses));
    diagnoses
}

/// Diagnoses a failed Job, which wants no pods but still has a problem. Only kills by a probe are reported, not exits
/// of the Job's own program.
fn of_failed_job(evidence: &Evidence<'_>, assessed: &[PodAssessment], clock: &Clock) -> Vec<Diagnosis> {
    let newest =
        evidence.pods().iter().zip(assessed).max_by_key(|(observed, _)| (observed.pod.created, &observed.pod.name));
    let has_failed = |last: &ObservedPod<'_>| {
        evidence.workload.key.kind.facts().runs_to_completion
            && !last.outdated
            && evidence
                .pods()
                .iter()
                .all(|observed| observed.pod.owner != last.pod.owner || observed.pod.phase == Phase::Failed)
    };
    let Some((last, assessed)) = newest.filter(|(last, _)| has_failed(last)) else { return Vec::new() };
    let is_recorded_kill = |found: &Diagnosis| {
        let mut killed = last.subjects().filter(|subject| Some(&subject.container.name) == found.container.as_ref());
        killed.any(|subject| subject.last_run_kill().is_some_and(|kill| kill.recorded && Some(kill.by) == found.probe))
    };
    let of_pod = |found: Diagnosis| Diagnosis { pod: Some(last.pod.name.clone()), ..found };
    examine::pod(evidence, last, assessed, clock).into_iter().filter(is_recorded_kill).map(of_pod).collect()
}
