//! Handles Try from a probe's card, from the editor and from the API. Only a POST sends anything to a pod.

use app::pages::{EditPage, TrialPage, TrialPanel};
use axum::Json;
use axum::body::Bytes;
use axum::extract::rejection::JsonRejection;
use axum::http::StatusCode;
use axum::response::Response;
use health::Key;
use health::probe_check::{Trial, TrialRequest};

use super::context::RequestContext;
use super::error::{ErrorBody, Failure, status_of};
use super::extract::{InCluster, Pairs, Target, WorkloadPath, parse_field};
use crate::service;

/// Run a saved or drafted probe once on a running pod, and judge it as the kubelet would.
#[utoipa::path(post, path = "/api/v1/workloads/{namespace}/{kind}/{name}/try", request_body = TrialRequest,
    params(WorkloadPath, InCluster),
    responses(
        (status = OK, description = "The result, whether the probe passed or not", body = Trial),
        (status = FORBIDDEN, description = "The dashboard is read-only, exec is not allowed, or RBAC refuses", body = ErrorBody),
        (status = NOT_FOUND, description = "There is no such workload, container, saved probe or running pod", body = ErrorBody),
        (status = UNPROCESSABLE_ENTITY, description = "The draft is invalid, or no pod is running", body = ErrorBody),
        (status = SERVICE_UNAVAILABLE, description = "The cluster gave no answer", body = ErrorBody),
    ))]
pub(crate) async fn try_probe(
    Target(context, key): Target,
    body: Result<Json<TrialRequest>, JsonRejection>,
) -> Result<Json<Trial>, Failure> {
    service::try_probe::check_may_try(&context.authorized)?;
    let Json(request) = body.map_err(|rejection| Failure::new(rejection.status(), rejection.body_text()))?;
    Ok(Json(service::try_probe::try_probe(&context.authorized, &key, &request).await?))
}

pub(crate) async fn open(Target(context, key): Target, query: Pairs) -> Result<Response, Failure> {
    let TrialRequest { container, field, .. } = saved(&context, &query)?;
    let panel = TrialPanel {
        pods: service::try_probe::pods_to_try(&context.authorized, &key, &container)?,
        chosen: None,
        result: None,
    };
    Ok(context.show(StatusCode::OK, &TrialPage { key, container, field, panel }))
}

pub(crate) async fn run(Target(context, key): Target, query: Pairs, body: Bytes) -> Result<Response, Failure> {
    let request = TrialRequest { pod: chosen_pod(&Pairs::parse(&body)), ..saved(&context, &query)? };
    let (status, panel) = panel(&context, &key, &request).await;
    Ok(context.show(status, &TrialPage { key, container: request.container, field: request.field, panel }))
}

/// Tries the drafted probe, and renders the form again with its draft, whatever the result is.
pub(crate) async fn beside_form(
    context: &RequestContext,
    mut page: EditPage,
    place: usize,
    fields: &Pairs,
) -> Result<Response, Failure> {
    let request = page.sheet.forms.get(place).zip(page.drafts.get(place)).and_then(|(form, draft)| {
        let probe = Some(form.drafted(draft));
        Some(TrialRequest { container: form.container.clone()?, field: form.field, probe, pod: chosen_pod(fields) })
    });
    let request = request.ok_or_else(|| Failure::bad_request("Only a probe can be tried."))?;
    let (status, panel) = panel(context, &page.key, &request).await;
    (page.tried, page.acted_on) = (Some(panel), Some(place));
    Ok(context.show(status, &page))
}

async fn panel(context: &RequestContext, key: &Key, request: &TrialRequest) -> (StatusCode, TrialPanel) {
    let result = service::try_probe::try_probe(&context.authorized, key, request).await;
    let status = result.as_ref().map_or_else(status_of, |_| StatusCode::OK);
    let chosen = result.as_ref().map_or_else(|_| request.pod.clone(), |trial| Some(trial.pod.clone()));
    let pods = service::try_probe::pods_to_try(&context.authorized, key, &request.container).unwrap_or_default();
    (status, TrialPanel { pods, chosen, result: Some(result.map_err(|error| error.to_string())) })
}

fn saved(context: &RequestContext, query: &Pairs) -> Result<TrialRequest, Failure> {
    service::try_probe::check_may_try(&context.authorized)?;
    let container = query.require("container")?.to_owned();
    let field = parse_field(query.require("field")?)?;
    Ok(TrialRequest { container, field, probe: None, pod: None })
}

fn chosen_pod(fields: &Pairs) -> Option<String> {
    fields.get("pod").map(str::to_owned)
}
