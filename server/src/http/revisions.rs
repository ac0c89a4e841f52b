//! Serves a workload's revisions in the JSON API.

use axum::Json;
use health::view::revision::Revision;
use serde::Serialize;
use utoipa::ToSchema;

use super::error::{ErrorBody, Failure};
use super::extract::{InCluster, Target, WorkloadPath};
use crate::service;

#[derive(Serialize, ToSchema)]
pub(crate) struct RevisionList {
    /// The revisions, newest first. The list is empty if Kubernetes keeps no revisions for the kind.
    items: Vec<Revision>,
}

/// List a workload's revisions, and the images and health settings that each changed.
#[utoipa::path(get, path = "/api/v1/workloads/{namespace}/{kind}/{name}/revisions", params(WorkloadPath, InCluster),
    responses(
        (status = OK, description = "The revisions that the cluster still keeps", body = RevisionList),
        (status = FORBIDDEN, description = "RBAC refuses to list ReplicaSets or ControllerRevisions", body = ErrorBody),
        (status = NOT_FOUND, description = "There is no such workload", body = ErrorBody),
        (status = SERVICE_UNAVAILABLE, description = "The cluster cannot be asked", body = ErrorBody),
    ))]
pub(crate) async fn list_revisions(Target(context, key): Target) -> Result<Json<RevisionList>, Failure> {
    Ok(Json(RevisionList { items: service::revisions::list(&context.authorized, &key).await? }))
}
