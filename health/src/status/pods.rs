//! Derives the condition of a pod.

use serde::Serialize;

use crate::model::field::PerProbe;
use crate::model::pod::{ContainerStatus, RunState};
use crate::model::template::START_UP_ALLOWANCE;
use crate::time::Clock;
use crate::{Container, ObservedPod, Pod, ProbeStatus, Seconds, Time};

#[derive(Clone, Debug, PartialEq)]
pub struct PodAssessment {
    pub(crate) condition: Condition,
    /// The probe statuses of each container, in the order of the pod's own template.
    pub(crate) probes: Vec<PerProbe<ProbeStatus>>,
}

/// The condition of a pod. The values are in order, worst first.
#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Condition {
    /// The pod is not ready, and its start-up time is over.
    Unready,
    /// The kubelet is stopping one of the pod's containers because a probe failed. The pod may still count as ready.
    Condemned,
    Starting,
    Ready,
    /// Some containers have finished their work, and the others are ready. Kubernetes calls such a pod unready.
    PartlyFinished,
    Terminating,
    Finished,
}

pub(crate) fn assess_pod(observed: &ObservedPod<'_>, clock: &Clock) -> PodAssessment {
    let pod = observed.pod;
    let condition = if pod.is_finished() {
        Condition::Finished
    } else if pod.deletion_deadline.is_some() {
        Condition::Terminating
    } else if observed.containers().any(|subject| subject.kill_under_way(clock).is_some()) {
        Condition::Condemned
    } else if pod.ready {
        Condition::Ready
    } else if pod.is_partly_finished() {
        Condition::PartlyFinished
    } else if start_up_deadline(pod).is_some_and(|deadline| clock.is_before(deadline)) {
        Condition::Starting
    } else {
        Condition::Unready
    };
    let probes = observed.containers().map(|subject| PerProbe::from_fn(|kind| subject.probe_status(kind, clock)));
    PodAssessment { condition, probes: probes.collect() }
}

/// Returns when the start-up of an unready pod ends, or `None` if readiness, a restart or a crash has ended it.
fn start_up_deadline(pod: &Pod) -> Option<Time> {
    let crashed = |status: &ContainerStatus| {
        let has_failed = status.restarts > 0 || status.last_exit().is_some_and(|exit| exit.code != 0);
        has_failed && !status.ready
    };
    if pod.stale || pod.has_been_ready() || pod.statuses.iter().any(crashed) {
        return None;
    }
    let unready_since = |container: &Container| {
        let status = pod.status(&container.name).filter(|status| !status.ready)?;
        Some(status.running_since()? + container.start_allowance(status.started))
    };
    let deadlines = pod.template.containers.iter().filter_map(unready_since);
    // A gatekeeper is unready until every container is ready, so the slowest one decides.
    let deadline = if pod.template.has_gatekeeper() { deadlines.max() } else { deadlines.min() };
    // With no running container to wait for, count from the last sign of progress.
    deadline.or_else(|| {
        let progress = pod.statuses.iter().filter_map(|status| match &status.state {
            RunState::Running { since } => Some(*since),
            RunState::Exited(exit) => exit.finished,
            RunState::Waiting { .. } => None,
        });
        let longest = pod.template.containers.iter().map(|container| container.start_allowance(false)).max();
        Some(progress.max().unwrap_or(pod.created) + longest.unwrap_or(Seconds::ZERO).max(START_UP_ALLOWANCE))
    })
}
