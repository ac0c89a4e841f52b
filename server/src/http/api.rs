//! Serves the JSON API. The doc comments in this module become the text of the OpenAPI document.

use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::DefaultBodyLimit;
use axum::extract::rejection::JsonRejection;
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::routing::get;
use axum::{Json, Router};
use health::edit::Acknowledgement;
use health::view::review::Review;
use health::view::{ClusterStatus, Detail, Summary};
use health::{Change, Health, Kind};
use serde::{Deserialize, Serialize};
use utoipa::{OpenApi, ToSchema};
use utoipa_axum::router::{OpenApiRouter, UtoipaMethodRouterExt};
use utoipa_axum::routes;

use super::App;
use super::comparison::UPLOAD_LIMIT;
use super::context::RequestContext;
use super::error::{ErrorBody, Failure};
use super::extract::{Editing, InCluster, Pairs, Target, WorkloadPath};
use crate::service::{self, Intent, LOG_LINES, Log};

#[derive(OpenApi)]
#[openapi(info(
    title = "probescope",
    description = "Probes, lifecycle hooks and grace periods of Kubernetes workloads."
))]
struct Document;

pub(crate) fn routes(base_path: &str) -> Router<App> {
    let (router, mut document) = OpenApiRouter::with_openapi(Document::openapi())
        .routes(routes!(get_status))
        .routes(routes!(list_workloads))
        .routes(routes!(get_workload))
        .routes(routes!(get_logs))
        .routes(routes!(super::revisions::list_revisions))
        .routes(routes!(super::prometheus_history::get_history))
        .routes(routes!(edit_workload))
        .routes(routes!(super::patches::get_patch))
        .routes(routes!(super::patches::download_fixes))
        .routes(routes!(super::try_probe::try_probe))
        .routes(routes!(super::investigation::investigate, super::investigation::last_investigation))
        .routes(routes!(super::recommendation::get_recommendation))
        .routes(routes!(super::activity::get_activity))
        .routes(routes!(super::report::export_report))
        .routes(routes!(super::comparison::compare_report).layer(DefaultBodyLimit::max(UPLOAD_LIMIT)))
        .routes(routes!(super::report::take_snapshot))
        .split_for_parts();
    document.servers = (!base_path.is_empty()).then(|| vec![utoipa::openapi::Server::new(base_path)]);
    // The router copies each handler, and the document takes far more memory than its text.
    let text = Bytes::from(serde_json::to_vec(&document).unwrap_or_default());
    router.route("/api/v1/openapi.json", get(([(CONTENT_TYPE, "application/json")], text)))
}

#[derive(Serialize, ToSchema)]
struct Status {
    #[serde(flatten)]
    of_all: ClusterStatus,
    /// The status of each cluster, if the request covers several.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    clusters: Vec<ClusterStatus>,
}

impl Status {
    fn of(context: &RequestContext) -> Self {
        Self { of_all: context.clusters.status(), clusters: context.site().statuses }
    }
}

/// Whether the data is complete and current.
#[utoipa::path(get, path = "/api/v1/status", params(InCluster), responses((status = OK, description = "The cluster's status", body = Status)))]
async fn get_status(context: RequestContext) -> Json<Status> {
    Json(Status::of(&context))
}

#[derive(Serialize, ToSchema)]
struct WorkloadList {
    /// The number of workloads that match, on all pages.
    total: u32,
    items: Vec<Arc<Summary>>,
    /// The status of the cluster, which says whether the list is incomplete or stale.
    status: Status,
}

/// List workloads, worst first.
#[utoipa::path(get, path = "/api/v1/workloads",
    params(
        InCluster,
        ("namespace" = Option<String>, Query),
        ("kind" = Option<Kind>, Query),
        ("health" = Option<Health>, Query),
        ("q" = Option<String>, Query, description = "Words that must each be in the name or the namespace"),
        ("lacks" = Option<String>, Query, description = "`startup`, `liveness`, `readiness` or `prestop`"),
        ("cause" = Option<health::Cause>, Query, description = "The cause of one of its diagnoses"),
        ("rule" = Option<String>, Query, description = "The name of a rule that it breaks"),
        ("sort" = Option<String>, Query, description = "`health`, `since`, `name`, `namespace`, `pods`, `restarts` or `grace`; a leading `-` reverses it"),
        ("limit" = Option<u32>, Query, description = "50 by default, and at most 500"),
        ("offset" = Option<u32>, Query),
    ),
    responses(
        (status = OK, description = "One page of workloads", body = WorkloadList),
        (status = BAD_REQUEST, description = "A parameter is wrong", body = ErrorBody),
    ))]
async fn list_workloads(context: RequestContext, query: Pairs) -> Result<Json<WorkloadList>, Failure> {
    let mut listing = context.clusters.fleet(&query.fleet_query()?);
    context.clusters.add_clues(&mut listing).await;
    Ok(Json(WorkloadList { total: listing.total, items: listing.items, status: Status::of(&context) }))
}

/// Get a workload's settings, and the state of each probe in each of its pods.
#[utoipa::path(get, path = "/api/v1/workloads/{namespace}/{kind}/{name}", params(WorkloadPath, InCluster),
    responses(
        (status = OK, description = "The workload", body = Detail),
        (status = FORBIDDEN, description = "The caller may not read it, whether or not it exists", body = ErrorBody),
        (status = NOT_FOUND, description = "There is no such workload", body = ErrorBody),
        (status = SERVICE_UNAVAILABLE, description = "The first sync is not done, or rights cannot be checked", body = ErrorBody),
    ))]
async fn get_workload(Target(context, key): Target) -> Result<Json<Arc<Detail>>, Failure> {
    Ok(Json(context.authorized.workload(&key).await?))
}

/// Get the end of the log of a container in one of the workload's pods.
#[utoipa::path(get, path = "/api/v1/workloads/{namespace}/{kind}/{name}/logs",
    params(
        WorkloadPath, InCluster,
        ("pod" = String, Query),
        ("container" = String, Query),
        ("previous" = Option<bool>, Query, description = "The log from before the last restart"),
    ),
    responses(
        (status = OK, description = "The last 1,000 lines, redacted", body = Log),
        (status = FORBIDDEN, description = "RBAC refuses", body = ErrorBody),
        (status = NOT_FOUND, description = "The workload has no such pod or container", body = ErrorBody),
    ))]
async fn get_logs(Target(context, key): Target, query: Pairs) -> Result<Json<Log>, Failure> {
    let pod = query.require("pod")?;
    let container = query.require("container")?;
    Ok(Json(service::logs::read(&context.authorized, &key, pod, container, query.flag("previous")?, LOG_LINES).await?))
}

/// The changes to apply. A diagnosis's `cure`, a finding's `fix` and a reply's `undo` can each be sent as this body.
#[derive(Deserialize, ToSchema)]
struct EditRequest {
    /// The changes are applied together, or not at all.
    changes: Vec<Change>,
    /// The risks that the caller accepts.
    #[serde(default)]
    acknowledge: Vec<Acknowledgement>,
}

/// Change probes, hooks or grace periods. A dry run always comes first.
#[utoipa::path(post, path = "/api/v1/workloads/{namespace}/{kind}/{name}/edits", request_body = EditRequest,
    params(WorkloadPath, InCluster, ("dryRun" = Option<bool>, Query, description = "Stop after the dry run")),
    responses(
        (status = OK, description = "What changed, or would", body = Review),
        (status = FORBIDDEN, description = "The dashboard is read-only, or RBAC refuses", body = ErrorBody),
        (status = NOT_FOUND, description = "There is no such workload", body = ErrorBody),
        (status = CONFLICT, description = "`from` is no longer what is stored", body = ErrorBody),
        (status = UNPROCESSABLE_ENTITY, description = "Invalid, or the cluster would drop a field, or a risk is not acknowledged", body = ErrorBody),
        (status = SERVICE_UNAVAILABLE, description = "The cluster gave no clear answer", body = ErrorBody),
    ))]
async fn edit_workload(
    Editing(_, _, permit): Editing,
    query: Pairs,
    body: Result<Json<EditRequest>, JsonRejection>,
) -> Result<Json<Review>, Failure> {
    let Json(EditRequest { changes, acknowledge }) = body.map_err(|rejection| match rejection.status() {
        StatusCode::PAYLOAD_TOO_LARGE => Failure::too_large(),
        status => Failure::new(status, rejection.body_text()),
    })?;
    let intent = Intent::Direct { dry_run: query.flag("dryRun")?, acknowledged: acknowledge };
    Ok(Json(service::edit::run(permit, changes, intent).await?.review))
}
