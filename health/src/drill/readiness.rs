//! Decides whether a workload can spare a pod, and which one.

use crate::status::rollout::{self, Stage};
use crate::{Assessment, ClusterFlags, Evidence, Health, Key, Kind, Pod};

/// The reason why a drill must not begin.
#[derive(Clone, Debug, Eq, PartialEq, thiserror::Error)]
pub enum Obstacle {
    #[error("A {0} does not replace an evicted pod in a way that a drill can follow.")]
    NotReplaced(&'static str),
    #[error("Its pods cannot be read.")]
    PodsUnknown,
    #[error("It is not well: {0}. See `probescope explain`.")]
    Unwell(String),
    #[error("Its rollout has not ended. {0}")]
    MidRollout(String),
    #[error("It has {0}, and a drill needs at least 2. An eviction would leave nothing to answer.")]
    TooFewPods(&'static str),
    /// This passes by itself. Until then, a failed request could be due to the other pod.
    #[error("The pod {0} is still stopping.")]
    StillStopping(String),
}

fn replaces_pods(kind: Kind) -> bool {
    !kind.is_made_from_pods() && !kind.facts().runs_to_completion
}

/// Returns the command for a drill of a workload, if its kind can have one. The URL is left for the user to fill in.
pub fn command(key: &Key, cluster_flags: &ClusterFlags) -> Option<String> {
    replaces_pods(key.kind).then(|| cluster_flags.probescope("drill", key, &["--url", "https://HOST/PATH"]))
}

/// Returns the oldest ready pod. A balancer is most likely to know that one.
pub fn choose_pod<'a>(evidence: &Evidence<'a>, assessment: &Assessment) -> Result<&'a Pod, Obstacle> {
    let kind = evidence.workload.key.kind;
    if !replaces_pods(kind) {
        return Err(Obstacle::NotReplaced(kind.title()));
    }
    let pods = || evidence.pods().iter().map(|observed| observed.pod);
    let progress = rollout::progress(evidence);
    // A drill is the way to look into a bad stop, so those causes are no obstacle.
    let problem = assessment.diagnoses.iter().find(|found| !found.cause.traits().is_about_past_stop);
    let oldest = pods().filter(|pod| pod.is_serving()).min_by_key(|pod| (pod.created, &pod.name));
    let stopping = pods().find(|pod| pod.deletion_deadline.is_some() && !pod.is_finished());
    if evidence.pods.is_none() {
        Err(Obstacle::PodsUnknown)
    } else if let Some(problem) = problem {
        Err(Obstacle::Unwell(problem.title.clone()))
    } else if matches!(progress.stage, Stage::Rolling | Stage::Held | Stage::Stalled) {
        Err(Obstacle::MidRollout(progress.summary))
    } else if matches!(assessment.health, Health::Failing | Health::Starting) {
        Err(Obstacle::Unwell(format!("{} of {} pods are ready", evidence.serving(), evidence.wanted)))
    } else if let Some(pod) = oldest.filter(|_| evidence.serving() > 1) {
        stopping.map_or(Ok(pod), |stopping| Err(Obstacle::StillStopping(stopping.name.clone())))
    } else {
        Err(Obstacle::TooFewPods(if oldest.is_some() { "one ready pod" } else { "no ready pod" }))
    }
}
