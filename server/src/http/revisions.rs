//! Serves a workload's revisions, as a page and in the JSON API.

use app::pages::RevisionsPage;
use axum::Json;
use axum::http::StatusCode;
use axum::response::Response;
use health::view::revision::Revision;
use serde::Serialize;
use utoipa::ToSchema;

use super::api::{InCluster, WorkloadPath};
use super::error::{ErrorBody, Failure, status_of};
use super::extract::Target;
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

pub(crate) async fn page(Target(context, key): Target) -> Response {
    let revisions = service::revisions::list(&context.authorized, &key).await;
    let status = revisions.as_ref().map_or_else(status_of, |_| StatusCode::OK);
    context.show(status, &RevisionsPage { key, revisions: revisions.map_err(|error| error.to_string()) })
}
