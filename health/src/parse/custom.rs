//! Selects the parser for each custom kind. One object may hold several workloads, or none.

mod argo;
mod clowder;
mod knative;
mod kruise;
mod olm;
mod openshift;

use super::{ParseError, workload};
use crate::{Kind, Workload};

/// Returns the workloads in an object of any kind. The match is exhaustive, so a new kind needs a parser to compile.
pub fn workloads(kind: Kind, json: &str) -> Result<Vec<Workload>, ParseError> {
    match kind {
        Kind::Deployment
        | Kind::StatefulSet
        | Kind::DaemonSet
        | Kind::CronJob
        | Kind::Job
        | Kind::ReplicaSet
        | Kind::ReplicationController
        | Kind::Pod => Ok(vec![workload(kind, json)?]),
        Kind::Ksvc => knative::read(json),
        Kind::ClowdApp => clowder::read(json),
        Kind::Csv => olm::read(json),
        Kind::Rollout => argo::read(json),
        Kind::CloneSet => kruise::read(json),
        Kind::DeploymentConfig => openshift::read(json),
        Kind::Controller => Ok(Vec::new()),
    }
}
