//! Chooses the lives that a workload's page draws.

use serde::Serialize;

use super::PodDetail;
use crate::record::lives::Life;
use crate::{Evidence, Time};

const MAX_PODS: usize = 10;

/// The known lives of one pod's containers.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct PodLives {
    pub pod: String,
    /// The time at which the pod was deleted, or `null` if it still exists.
    pub deleted: Option<Time>,
    /// The lives of each container, oldest first.
    pub lives: Vec<Life>,
}

/// Returns the lives of the first of `pods`, and then those of the deleted pods, newest first.
pub(super) fn of(evidence: &Evidence<'_>, pods: &[PodDetail]) -> Vec<PodLives> {
    let present = pods.iter().take(MAX_PODS).filter_map(|shown| {
        let observed = evidence.pods().iter().find(|observed| observed.pod.name == shown.name)?;
        let lives = observed.containers().flat_map(|subject| subject.lives()).collect();
        Some(PodLives { pod: shown.name.clone(), deleted: None, lives })
    });
    let past = evidence.troubled().into_iter().rev().take(MAX_PODS);
    let past =
        past.map(|past| PodLives { pod: past.name.clone(), deleted: Some(past.deleted), lives: past.lives.clone() });
    present.chain(past).filter(|pod| !pod.lives.is_empty()).collect()
}
