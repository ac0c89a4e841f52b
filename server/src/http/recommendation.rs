//! Serves the recommendation for a workload, as JSON and in the editor.

use app::pages::RecommendationPage;
use axum::Json;
use axum::http::{HeaderMap, StatusCode};
use axum::response::Response;
use health::edit::{Recommendation, Sheet};
use health::rules::PortOwner;

use super::editing::edit_page;
use super::error::{ErrorBody, Failure};
use super::extract::{InCluster, Pairs, Target, WorkloadPath};
use crate::service::recommendation::recommend;

const PORT_OWNER: &str = "portOwner";

/// Propose one coherent set of probes, hooks and grace period. It may send a few requests to one of the pods.
#[utoipa::path(get, path = "/api/v1/workloads/{namespace}/{kind}/{name}/recommendation",
    params(
        WorkloadPath, InCluster,
        ("portOwner" = Option<Vec<String>>, Query, description = "The container that listens on one of `unownedPorts`, as `PORT:CONTAINER`"),
    ),
    responses(
        (status = OK, description = "The changes and their reasons", body = Recommendation),
        (status = BAD_REQUEST, description = "A parameter is wrong", body = ErrorBody),
        (status = FORBIDDEN, description = "The caller may not read the workload", body = ErrorBody),
        (status = NOT_FOUND, description = "There is no such workload", body = ErrorBody),
        (status = UNPROCESSABLE_ENTITY, description = "The workload has no such container", body = ErrorBody),
        (status = SERVICE_UNAVAILABLE, description = "The first sync is not done, or too many investigations are running", body = ErrorBody),
    ))]
pub(crate) async fn get_recommendation(
    Target(context, key): Target,
    query: Pairs,
    headers: HeaderMap,
) -> Result<Json<Recommendation>, Failure> {
    Ok(Json(recommend(&context.authorized, &key, &port_owners(&query)?, is_asked_here(&headers)).await?))
}

pub(crate) async fn page(Target(context, key): Target, query: Pairs, headers: HeaderMap) -> Result<Response, Failure> {
    let port_owners = port_owners(&query)?;
    let recommendation = recommend(&context.authorized, &key, &port_owners, is_asked_here(&headers)).await?;
    let permit = context.authorized.permit(&key).await.ok().filter(|_| !recommendation.changes.is_empty());
    let editor = match permit.as_ref().and_then(|permit| permit.workload().ok()) {
        Some(workload) => {
            let sheet = Sheet::of_all(&workload, &recommendation.changes);
            Some(edit_page(&context, key.clone(), permit.as_ref(), sheet).await)
        }
        None => None,
    };
    Ok(context.show(StatusCode::OK, &RecommendationPage { key, recommendation, port_owners, editor }))
}

fn port_owners(query: &Pairs) -> Result<Vec<PortOwner>, Failure> {
    let owners = query.all(PORT_OWNER).map(str::parse).collect::<Result<_, _>>();
    owners.map_err(|why| Failure::bad_request(format!("{PORT_OWNER} cannot be read: {why}.")).at(PORT_OWNER.to_owned()))
}

/// A program sends no such header, and a browser sends `none` for an address that the user typed.
fn is_asked_here(headers: &HeaderMap) -> bool {
    headers.get("sec-fetch-site").is_none_or(|site| site == "same-origin" || site == "none")
}
