//! Serves the form for all the settings of a workload, and the recommendation that opens in it.

use app::pages::{RecommendationPage, SheetForm, SheetPage};
use axum::Json;
use axum::body::Bytes;
use axum::http::{HeaderMap, StatusCode};
use axum::response::Response;
use health::edit::{Draft, Recommendation, Refusal, Sheet};
use health::{Change, Key};

use super::api::{InCluster, WorkloadPath};
use super::context::RequestContext;
use super::editing::{hidden, permit_or_outage, review, show_review};
use super::error::{ErrorBody, Failure, status_of};
use super::extract::{Editing, Pairs, Target};
use crate::service::{self, Permit, ServiceError};

/// A workload has six forms for each container. Checking the forms takes time, so their number is limited.
const MAX_FORMS: usize = 1_000;

/// Propose one coherent set of probes, hooks and grace period. It may send a few requests to one of the pods.
#[utoipa::path(get, path = "/api/v1/workloads/{namespace}/{kind}/{name}/recommendation", params(WorkloadPath, InCluster),
    responses(
        (status = OK, description = "The changes and their reasons", body = Recommendation),
        (status = FORBIDDEN, description = "The caller may not read the workload", body = ErrorBody),
        (status = NOT_FOUND, description = "There is no such workload", body = ErrorBody),
        (status = SERVICE_UNAVAILABLE, description = "The first sync is not done, or too many investigations are running", body = ErrorBody),
    ))]
pub(crate) async fn get_recommendation(
    Target(context, key): Target,
    headers: HeaderMap,
) -> Result<Json<Recommendation>, Failure> {
    Ok(Json(service::recommendation::recommend(&context.authorized, &key, is_asked_here(&headers)).await?))
}

pub(crate) async fn recommendation(Target(context, key): Target, headers: HeaderMap) -> Result<Response, Failure> {
    let recommendation = service::recommendation::recommend(&context.authorized, &key, is_asked_here(&headers)).await?;
    let permit = context.authorized.permit(&key).await.ok().filter(|_| !recommendation.changes.is_empty());
    let form = permit.and_then(|permit| opened(&permit, &recommendation.changes).ok());
    Ok(context.show(StatusCode::OK, &RecommendationPage { key, recommendation, form }))
}

pub(crate) async fn open(Editing(context, key, permit): Editing) -> Result<Response, Failure> {
    Ok(context.show(StatusCode::OK, &SheetPage { key, form: opened(&permit, &[])?, refused: None }))
}

/// Goes back from a review to a form that gives the same `changes`.
pub(super) fn reopen(
    context: &RequestContext,
    key: Key,
    permit: &Permit,
    changes: &[Change],
) -> Result<Response, Failure> {
    let form = SheetForm { is_result_of_post: true, ..opened(permit, changes)? };
    Ok(context.show(StatusCode::OK, &SheetPage { key, form, refused: None }))
}

pub(crate) async fn submit(Target(context, key): Target, body: Bytes) -> Result<Response, Failure> {
    let permit = permit_or_outage(&context, &key).await?;
    let fields = Pairs::parse(&body);
    let sheet: Sheet = hidden(&fields, "context")?;
    if sheet.0.len() > MAX_FORMS {
        return Err(Failure::bad_request(format!("One form may hold at most {MAX_FORMS} settings.")));
    }
    let mut drafts = sheet.drafts(fields.iter());
    let acted_on = fields.get("action").and_then(|action| Sheet::act(&mut drafts, action));
    let (status, refused) = if acted_on.is_some() {
        (StatusCode::OK, None)
    } else if sheet.problems(&drafts).iter().any(|problems| !problems.is_empty()) {
        (StatusCode::UNPROCESSABLE_ENTITY, Some("The cluster would refuse this. See the marked fields.".to_owned()))
    } else {
        let changes = sheet.changes(&drafts);
        let result = if changes.is_empty() {
            Err(ServiceError::invalid("Nothing is changed yet."))
        } else {
            review(permit.clone(), &changes).await
        };
        match result {
            Ok(_) | Err(ServiceError::Refused(Refusal::Conflict { .. })) => {
                return Ok(show_review(&context, key, changes, result));
            }
            Err(error) => (status_of(&error), Some(error.to_string())),
        }
    };
    let form = SheetForm { acted_on, is_result_of_post: true, ..form(permit.as_ref().ok(), sheet, drafts) };
    Ok(context.show(status, &SheetPage { key, form, refused }))
}

fn opened(permit: &Permit, changes: &[Change]) -> Result<SheetForm, ServiceError> {
    let (sheet, drafts) = Sheet::open(&permit.workload()?, changes);
    Ok(form(Some(permit), sheet, drafts))
}

fn form(permit: Option<&Permit>, sheet: Sheet, drafts: Vec<Draft>) -> SheetForm {
    let subject = permit.and_then(|permit| permit.for_rules().ok());
    SheetForm { sheet, drafts, subject, acted_on: None, is_result_of_post: false }
}

/// A program sends no such header, and a browser sends `none` for an address that the user typed.
fn is_asked_here(headers: &HeaderMap) -> bool {
    headers.get("sec-fetch-site").is_none_or(|site| site == "same-origin" || site == "none")
}
