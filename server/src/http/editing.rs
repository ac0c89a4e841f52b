//! Form, review, apply. Each step is a plain POST that carries all its state, and a failure gives that state back.

use app::pages::{ConflictPage, EditPage, Receipt, ReviewPage, WorkloadPage, WorkloadView};
use axum::body::Bytes;
use axum::http::StatusCode;
use axum::response::Response;
use health::edit::{Change, Draft, Form, POD_GRACE_PATH, Preset, Refusal, RowAction, adapt_copy};
use health::{Field, Key, Problem, Setting};
use serde::de::DeserializeOwned;

use super::error::{Failure, status_of};
use super::extract::{Editing, Pairs, Target};
use super::pages::load_workload;
use super::visit::Visit;
use crate::service::{Intent, Outcome, Permit, ServiceError};

pub async fn open_form(Editing(visit, key, permit): Editing, query: Pairs) -> Result<Response, Failure> {
    let workload = visit.service.editable(&permit)?;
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
    Ok(visit.show(StatusCode::OK, &edit_page(&visit, key, Some(&permit), form, draft).await))
}

pub async fn submit_form(Target(visit, key): Target, body: Bytes) -> Result<Response, Failure> {
    let permit = permit_or_outage(&visit, &key).await?;
    let fields = Pairs::parse(&body);
    let action = fields.get("action").unwrap_or("review");
    if action == "reopen" {
        let changes: Vec<Change> = hidden(&fields, "changes")?;
        let permit = permit?;
        let reopened = Form::reopen(&visit.service.editable(&permit)?, &changes);
        let (form, draft) = reopened.ok_or_else(|| Failure::bad_request("These changes do not fit one form."))?;
        return Ok(visit.show(StatusCode::OK, &edit_page(&visit, key, Some(&permit), form, draft).await));
    }
    let (form, draft) = (hidden(&fields, "context")?, Draft::from_pairs(fields.iter()));
    let mut page = edit_page(&visit, key, permit.as_ref().ok(), form, draft).await;
    if let Some(preset) = Preset::parse(action, page.form.field) {
        preset.fill(&page.form, &mut page.draft);
        return Ok(visit.show(StatusCode::OK, &page));
    }
    if let Some(action) = RowAction::parse(action) {
        page.draft.act(action);
        return Ok(visit.show(StatusCode::OK, &page));
    }
    if !page.form.problems(&page.draft).is_empty() {
        page.refused = Some(Problem {
            path: String::new(),
            message: "The cluster would refuse this. See the marked fields.".to_owned(),
        });
        return Ok(visit.show(StatusCode::UNPROCESSABLE_ENTITY, &page));
    }
    if action == "try" {
        return super::trying::beside_form(&visit, page, &fields).await;
    }
    let changes = page.form.changes(&page.draft);
    match edit(&visit, permit, &changes, Intent::DryRun).await {
        result @ (Ok(_) | Err(ServiceError::Refused(Refusal::Conflict { .. }))) => {
            Ok(show_review(&visit, page.key, changes, result))
        }
        Err(error) => {
            page.refused = Some(Problem { path: input_at_fault(&page, &error), message: error.to_string() });
            Ok(visit.show(status_of(&error), &page))
        }
    }
}

/// Posted to the workload's own URL, so that after Apply the address bar holds a link to share.
pub async fn review_or_apply(Target(visit, key): Target, body: Bytes) -> Result<Response, Failure> {
    let permit = permit_or_outage(&visit, &key).await?;
    let fields = Pairs::parse(&body);
    let changes: Vec<Change> = hidden(&fields, "changes")?;
    let intent = match fields.get("action") {
        Some("apply") => Intent::ApplyReviewed {
            template: fields.require("template")?.to_owned(),
            outage_accepted: fields.get("outage").is_some(),
            controller_accepted: fields.get("controller").is_some(),
        },
        _ => Intent::DryRun,
    };
    if let (Intent::DryRun, Ok(granted)) = (&intent, &permit)
        && let Some((changes, reason)) = visit.service.prefer_startz(granted, &changes).await
    {
        let mut result = edit(&visit, permit, &changes, Intent::DryRun).await;
        if let Ok(outcome) = &mut result {
            outcome.review.warnings.push(reason);
        }
        return Ok(show_review(&visit, key, changes, result));
    }
    let receipt = match edit(&visit, permit.clone(), &changes, intent.clone()).await {
        Ok(Outcome { review, .. }) if review.applied => {
            Receipt { changes: review.changes(), warnings: review.warnings, repeated: false }
        }
        // A reload, or a second press of Apply.
        Err(conflict @ ServiceError::Refused(Refusal::Conflict { .. })) if intent != Intent::DryRun => {
            match already_applied(&visit, permit, &changes).await {
                Some(changes) => Receipt { changes, warnings: Vec::new(), repeated: true },
                None => return Ok(show_review(&visit, key, changes, Err(conflict))),
            }
        }
        result => return Ok(show_review(&visit, key, changes, result)),
    };
    Ok(visit.show(
        StatusCode::OK,
        &WorkloadPage { receipt: Some(receipt), ..load_workload(&visit, key, WorkloadView::default()).await },
    ))
}

async fn edit_page(visit: &Visit, key: Key, permit: Option<&Permit>, form: Form, draft: Draft) -> EditPage {
    let subject = permit.and_then(|permit| visit.service.for_rules(permit).ok());
    let detail = visit.service.workload(&key).await.ok();
    EditPage::new(key, form, draft, subject.zip(detail))
}

/// A refusal ends the request, but a cluster that is away must not cost the user their draft.
async fn permit_or_outage(visit: &Visit, key: &Key) -> Result<Result<Permit, ServiceError>, Failure> {
    match visit.service.permit(key).await {
        Err(refusal @ ServiceError::Forbidden(_)) => Err(refusal.into()),
        other => Ok(other),
    }
}

async fn edit(
    visit: &Visit,
    permit: Result<Permit, ServiceError>,
    changes: &[Change],
    intent: Intent,
) -> Result<Outcome, ServiceError> {
    visit.service.edit(permit?, changes.to_vec(), intent).await
}

/// `changes` as they are stored, if making them again from the present values would change nothing.
async fn already_applied(
    visit: &Visit,
    permit: Result<Permit, ServiceError>,
    changes: &[Change],
) -> Option<Vec<Change>> {
    let workload = visit.service.editable(permit.as_ref().ok()?).ok()?;
    let again: Vec<Change> =
        changes.iter().map(|it| Change::of(&workload, it.container.as_deref(), it.field, it.to.clone())).collect();
    let nothing_left = edit(visit, permit, &again, Intent::DryRun).await.ok()?.review.patch.is_empty();
    nothing_left
        .then(|| changes.iter().zip(again).map(|(asked, now)| Change { to: now.from, ..asked.clone() }).collect())
}

fn show_review(visit: &Visit, key: Key, changes: Vec<Change>, result: Result<Outcome, ServiceError>) -> Response {
    match result {
        Ok(Outcome { review, held_back }) => visit.show(
            StatusCode::OK,
            &ReviewPage { key, changes, review: Ok(review), alert: held_back.map(str::to_owned) },
        ),
        Err(ServiceError::Refused(Refusal::Conflict { change, stored })) => {
            visit.show(StatusCode::CONFLICT, &ConflictPage { key, changes, conflicting: *change, stored })
        }
        Err(error) => {
            visit.show(status_of(&error), &ReviewPage { key, changes, review: Err(error.to_string()), alert: None })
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

pub fn parse_field(key: &str) -> Result<Field, Failure> {
    Field::parse(key).ok_or_else(|| Failure::bad_request(format!("There is no setting named {key}.")))
}

fn hidden<T: DeserializeOwned>(fields: &Pairs, name: &str) -> Result<T, Failure> {
    serde_json::from_str(fields.require(name)?)
        .map_err(|_| Failure::bad_request(format!("The form's {name} cannot be read.")))
}
