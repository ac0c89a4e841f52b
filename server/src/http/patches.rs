//! Exports cures, fixes and edits as patches for a repository. This module never writes to the cluster.

use app::links;
use app::pages::ProposalPage;
use axum::Json;
use axum::http::StatusCode;
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use health::Key;
use health::view::review::{Proposal, Remedy};

use super::context::RequestContext;
use super::error::{ErrorBody, Failure};
use super::extract::{InCluster, OneCluster, Pairs, Target, WorkloadPath};
use super::receipt::CarriedReceipt;
use crate::service;

async fn proposal(
    context: &RequestContext,
    key: &Key,
    query: &Pairs,
    carried: CarriedReceipt,
) -> Result<Proposal, Failure> {
    let authorized = &context.authorized;
    let proposal = match (Remedy::parse(|name| query.get(name)), query.get(links::RECEIPT), query.get("settings")) {
        (Some(remedy), None, None) => service::patches::proposal(authorized, key, &remedy).await,
        (None, Some(links::RECENT_EDITS), None) => service::patches::patch_of_recent_edits(authorized, key).await,
        (None, Some(id), None) => {
            let forgotten =
                "probescope no longer remembers this edit. The workload's present settings can be exported.";
            let receipt =
                carried.find(context, key, id).ok_or_else(|| Failure::new(StatusCode::NOT_FOUND, forgotten))?;
            service::patches::patch_of_receipt(authorized, &receipt).await
        }
        (None, None, Some(links::STORED_SETTINGS)) => service::patches::patch_of_stored_settings(authorized, key).await,
        _ => return Err(Failure::bad_request("Name one of these: a cause, a rule, edit=recent or settings=stored.")),
    };
    Ok(proposal?)
}

pub(crate) async fn page(
    Target(context, key): Target,
    query: Pairs,
    carried: CarriedReceipt,
) -> Result<Response, Failure> {
    let proposal = proposal(&context, &key, &query, carried).await?;
    Ok(context.show(StatusCode::OK, &ProposalPage { key, proposal }))
}

/// Get a cure, a fix or applied edits as a Kustomize patch and a YAML snippet. It needs no right to write.
#[utoipa::path(get, path = "/api/v1/workloads/{namespace}/{kind}/{name}/patch",
    params(
        WorkloadPath, InCluster,
        ("cause" = Option<String>, Query, description = "For the fix of this diagnosis"),
        ("symptom" = Option<String>, Query, description = "With `cause`: the `symptom` of the diagnosis, if several have that cause"),
        ("rule" = Option<String>, Query, description = "For the fix of this finding"),
        ("container" = Option<String>, Query, description = "Picks one of several"),
        ("field" = Option<String>, Query, description = "Picks one of several findings"),
        ("edit" = Option<String>, Query, description = "`recent`, for the edits that this process applied in the last day"),
        ("settings" = Option<String>, Query, description = "`stored`, for all probes and hooks, and the grace period"),
    ),
    responses(
        (status = OK, description = "The change, redacted unless the caller may edit", body = Proposal),
        (status = BAD_REQUEST, description = "Not exactly one of `cause`, `rule`, `edit` and `settings` is given", body = ErrorBody),
        (status = NOT_FOUND, description = "There is no such workload, fix or edit", body = ErrorBody),
    ))]
pub(crate) async fn get_patch(
    Target(context, key): Target,
    query: Pairs,
    carried: CarriedReceipt,
) -> Result<Json<Proposal>, Failure> {
    Ok(Json(proposal(&context, &key, &query, carried).await?))
}

/// Download one rule's fixes for all workloads that match, as a Kustomize component. It takes the filters of the list.
#[utoipa::path(get, path = "/api/v1/fixes", params(InCluster, ("rule" = String, Query)),
    responses(
        (status = OK, description = "A kustomization.yaml", body = String, content_type = "application/yaml"),
        (status = BAD_REQUEST, description = "A parameter is wrong", body = ErrorBody),
        (status = UNPROCESSABLE_ENTITY, description = "The rule has no fix, or too many workloads match", body = ErrorBody),
    ))]
pub(crate) async fn download_fixes(OneCluster(context): OneCluster, query: Pairs) -> Result<Response, Failure> {
    query.require("rule")?;
    let headers =
        [(CONTENT_TYPE, "application/yaml"), (CONTENT_DISPOSITION, "attachment; filename=kustomization.yaml")];
    Ok((headers, service::patches::fixes(&context.authorized, &query.fleet_query()?).await?).into_response())
}
