//! Handles the three steps of an edit: form, review and apply. Each step is a plain POST that carries all its state,
//! and a failure returns that state to the user.

use app::pages::{ConflictPage, EditPage, ReviewPage};
use axum::body::Bytes;
use axum::http::StatusCode;
use axum::response::Response;
use health::edit::{Draft, Form, POD_GRACE_PATH, Preset, Refusal, RowAction, adapt_copy};
use health::{Change, Field, Key, Problem, Setting};
use serde::de::DeserializeOwned;

use super::context::RequestContext;
use super::error::{Failure, status_of};
use super::extract::{Editing, Pairs, Target};
use super::receipt::{self, CarriedReceipt};
use crate::service::{self, Intent, Outcome, Permit, Reviewed, ServiceError, Submitted};

pub(crate) async fn open_form(Editing(context, key, permit): Editing, query: Pairs) -> Result<Response, Failure> {
    let workload = permit.workload()?;
    let field = parse_field(query.require("field")?)?;
    let container = field.is_of_container().then(|| query.require("container")).transpose()?;
    if let Some(name) = container.filter(|name| workload.template.container(name).is_none()) {
        return Err(Failure::new(StatusCode::NOT_FOUND, format!("{} has no container named {name}.", key.name)));
    }
    if let Some(reason) = workload.cannot_hold(container, field) {
        return Err(ServiceError::invalid(reason).into());
    }
    let copy = match query.get("copy").and_then(|source| source.split_once('/')) {
        Some((container, source)) => workload.setting(Some(container), parse_field(source)?).map(Setting::value),
        None => None,
    };
    let (form, draft) = Form::open(&workload, container, field, copy.map(|source| adapt_copy(&source, field)));
    Ok(context.show(StatusCode::OK, &edit_page(&context, key, Some(&permit), form, draft).await))
}

pub(crate) async fn submit_form(Target(context, key): Target, body: Bytes) -> Result<Response, Failure> {
    let permit = permit_or_outage(&context, &key).await?;
    let fields = Pairs::parse(&body);
    let action = fields.get("action").unwrap_or("review");
    if action == "reopen" {
        let changes: Vec<Change> = hidden(&fields, "changes")?;
        let permit = permit?;
        let Some((form, draft)) = Form::reopen(&permit.workload()?, &changes) else {
            return super::sheet::reopen(&context, key, &permit, &changes);
        };
        return Ok(context.show(StatusCode::OK, &edit_page(&context, key, Some(&permit), form, draft).await));
    }
    let form = hidden(&fields, "context")?;
    let draft = Draft::from_pairs(fields.iter());
    let mut page = edit_page(&context, key, permit.as_ref().ok(), form, draft).await;
    if let Some(preset) = Preset::parse(action, page.form.field) {
        preset.fill(&page.form, &mut page.draft);
        return Ok(context.show(StatusCode::OK, &page));
    }
    if let Some(action) = RowAction::parse(action) {
        page.draft.act(action);
        return Ok(context.show(StatusCode::OK, &page));
    }
    if !page.form.problems(&page.draft).is_empty() {
        page.refused = Some(Problem {
            path: String::new(),
            message: "The cluster would refuse this. See the marked fields.".to_owned(),
        });
        return Ok(context.show(StatusCode::UNPROCESSABLE_ENTITY, &page));
    }
    if action == "try" {
        return super::trying::beside_form(&context, page, &fields).await;
    }
    let changes = page.form.changes(&page.draft);
    match review(permit, &changes).await {
        result @ (Ok(_) | Err(ServiceError::Refused(Refusal::Conflict { .. }))) => {
            Ok(show_review(&context, page.key, changes, result))
        }
        Err(error) => {
            page.refused = Some(Problem { path: input_at_fault(&page, &error), message: error.to_string() });
            Ok(context.show(status_of(&error), &page))
        }
    }
}

/// Reviews or applies an edit. After applying it, this redirects to the receipt.
pub(crate) async fn review_or_apply(
    Target(context, key): Target,
    carried: CarriedReceipt,
    body: Bytes,
) -> Result<Response, Failure> {
    let permit = permit_or_outage(&context, &key).await?;
    let fields = Pairs::parse(&body);
    let changes: Vec<Change> = hidden(&fields, "changes")?;
    if fields.get("action") != Some("apply") {
        return Ok(review_fix(&context, key, permit, changes).await);
    }
    let reviewed = Reviewed {
        token: fields.require("template")?.to_owned(),
        outage_accepted: fields.get("outage").is_some(),
        controller_accepted: fields.get("controller").is_some(),
        blocked_deploy_accepted: fields.get("blocks-deploy").is_some(),
    };
    let submitted = match (permit, carried.find(&context, &key, &reviewed.receipt_id(&changes))) {
        (_, Some(receipt)) => Ok(Submitted::Applied(receipt)),
        (Ok(permit), None) => service::reviewed::apply(permit, changes.clone(), reviewed).await,
        (Err(outage), None) => Err(outage),
    };
    Ok(match submitted {
        Ok(Submitted::Applied(receipt)) => receipt::redirect(&context, &receipt),
        Ok(Submitted::NotApplied(outcome)) => show_review(&context, key, changes, Ok(*outcome)),
        Err(error) => show_review(&context, key, changes, Err(error)),
    })
}

/// Reviews changes that come from a button instead of the form.
async fn review_fix(
    context: &RequestContext,
    key: Key,
    permit: Result<Permit, ServiceError>,
    changes: Vec<Change>,
) -> Response {
    let preferred = match &permit {
        Ok(permit) => service::operator::prefer_startz(permit, &changes).await,
        Err(_) => None,
    };
    let (changes, reason) = preferred.map_or((changes, None), |(changes, reason)| (changes, Some(reason)));
    let mut result = review(permit, &changes).await;
    if let Ok(outcome) = &mut result {
        outcome.review.warnings.extend(reason);
    }
    show_review(context, key, changes, result)
}

async fn edit_page(context: &RequestContext, key: Key, permit: Option<&Permit>, form: Form, draft: Draft) -> EditPage {
    let subject = permit.and_then(|permit| permit.for_rules().ok());
    let detail = context.authorized.workload(&key).await.ok();
    EditPage::new(key, form, draft, subject.zip(detail))
}

/// Asks for a permit. A refusal ends the request. Other errors go to the handler, so that an outage does not lose the
/// user's draft.
pub(super) async fn permit_or_outage(
    context: &RequestContext,
    key: &Key,
) -> Result<Result<Permit, ServiceError>, Failure> {
    match context.authorized.permit(key).await {
        Err(refusal @ ServiceError::Forbidden(_)) => Err(refusal.into()),
        other => Ok(other),
    }
}

/// Reviews the changes. A user who goes back after Apply finds their own change stored, which is not a conflict.
pub(super) async fn review(permit: Result<Permit, ServiceError>, changes: &[Change]) -> Result<Outcome, ServiceError> {
    let permit = permit?;
    match service::edit::run(permit.clone(), changes.to_vec(), Intent::Review).await {
        Err(conflict @ ServiceError::Refused(Refusal::Conflict { .. })) => {
            service::reviewed::review_in_place(&permit, changes).await.ok_or(conflict)
        }
        result => result,
    }
}

pub(super) fn show_review(
    context: &RequestContext,
    key: Key,
    changes: Vec<Change>,
    result: Result<Outcome, ServiceError>,
) -> Response {
    match result {
        Ok(Outcome { review, held_back, .. }) => {
            let is_refused = held_back.is_some() && review.blocks_deploy.is_some();
            let status = if is_refused { StatusCode::UNPROCESSABLE_ENTITY } else { StatusCode::OK };
            context.show(status, &ReviewPage { key, changes, review: Ok(review), alert: held_back.map(str::to_owned) })
        }
        Err(ServiceError::Refused(Refusal::Conflict { change, stored })) => {
            context.show(StatusCode::CONFLICT, &ConflictPage { key, changes, conflicting: *change, stored })
        }
        Err(error) => {
            context.show(status_of(&error), &ReviewPage { key, changes, review: Err(error.to_string()), alert: None })
        }
    }
}

fn input_at_fault(page: &EditPage, error: &ServiceError) -> String {
    let ServiceError::Refused(Refusal::Invalid { field: Some(field), .. }) = error else { return String::new() };
    match field.strip_prefix(page.form.field.key()) {
        Some(path) => page.form.input_for(path.trim_start_matches('.'), &page.draft),
        None if field == Field::Grace.key() => POD_GRACE_PATH.to_owned(),
        None => String::new(),
    }
}

pub(crate) fn parse_field(key: &str) -> Result<Field, Failure> {
    Field::parse(key).ok_or_else(|| Failure::bad_request(format!("There is no setting named {key}.")))
}

pub(super) fn hidden<T: DeserializeOwned>(fields: &Pairs, name: &str) -> Result<T, Failure> {
    serde_json::from_str(fields.require(name)?)
        .map_err(|_| Failure::bad_request(format!("The form's {name} cannot be read.")))
}
