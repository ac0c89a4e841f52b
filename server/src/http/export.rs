//! Cures and fixes as patches for a repository. Nothing here writes.

use app::pages::ProposalPage;
use axum::Json;
use axum::http::StatusCode;
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use health::review::{Proposal, Remedy};

use super::api::{InCluster, WorkloadPath};
use super::error::{ErrorBody, Failure};
use super::extract::{OneCluster, Pairs, Target};

fn remedy(query: &Pairs) -> Result<Remedy, Failure> {
    Remedy::parse(|name| query.get(name)).ok_or_else(|| Failure::bad_request("Name either a cause or a rule."))
}

pub async fn page(Target(visit, key): Target, query: Pairs) -> Result<Response, Failure> {
    let proposal = visit.service.proposal(&key, &remedy(&query)?).await?;
    Ok(visit.show(StatusCode::OK, &ProposalPage { key, proposal }))
}

/// Get a cure or a fix as a Kustomize patch and a YAML snippet. It needs no right to write.
#[utoipa::path(get, path = "/api/v1/workloads/{namespace}/{kind}/{name}/patch",
    params(
        WorkloadPath, InCluster,
        ("cause" = Option<String>, Query, description = "For the cure of this diagnosis"),
        ("rule" = Option<String>, Query, description = "For the fix of this finding"),
        ("container" = Option<String>, Query, description = "Picks one of several"),
        ("field" = Option<String>, Query, description = "Picks one of several findings"),
    ),
    responses(
        (status = OK, description = "The change, redacted unless the caller may edit", body = Proposal),
        (status = BAD_REQUEST, description = "Not exactly one of `cause` and `rule` is given", body = ErrorBody),
        (status = NOT_FOUND, description = "There is no such workload, cure or fix", body = ErrorBody),
    ))]
pub async fn get_patch(Target(visit, key): Target, query: Pairs) -> Result<Json<Proposal>, Failure> {
    Ok(Json(visit.service.proposal(&key, &remedy(&query)?).await?))
}

/// Download one rule's fixes for all workloads that match, as a Kustomize component. It takes the filters of the list.
#[utoipa::path(get, path = "/api/v1/fixes", params(InCluster, ("rule" = String, Query)),
    responses(
        (status = OK, description = "A kustomization.yaml", body = String, content_type = "application/yaml"),
        (status = BAD_REQUEST, description = "A parameter is wrong", body = ErrorBody),
        (status = UNPROCESSABLE_ENTITY, description = "The rule has no fix, or too many workloads match", body = ErrorBody),
    ))]
pub async fn download_fixes(OneCluster(visit): OneCluster, query: Pairs) -> Result<Response, Failure> {
    query.require("rule")?;
    let headers =
        [(CONTENT_TYPE, "application/yaml"), (CONTENT_DISPOSITION, "attachment; filename=kustomization.yaml")];
    Ok((headers, visit.service.fixes(&query.fleet_query()?).await?).into_response())
}
