//! Serves the editor, for one setting or for all. Each step is a plain POST that carries all its state, and a failure
//! returns that state to the user.

use app::pages::EditPage;
use axum::body::Bytes;
use axum::http::StatusCode;
use axum::response::Response;
use health::edit::{Draft, Refusal, Sheet, adapt_copy};
use health::{Change, Key, Problem, Setting};

use super::context::RequestContext;
use super::error::{Failure, status_of};
use super::extract::{Editing, Pairs, Target, parse_field};
use super::receipt::CarriedReceipt;
use super::review::{Reviewer, chosen_changes, permit_or_outage};
use crate::service::{Permit, ServiceError};

/// A workload has six forms for each container. Checking the forms takes time, so their number is limited.
const MAX_FORMS: usize = 1_000;

pub(crate) async fn open_one(Editing(context, key, permit): Editing, query: Pairs) -> Result<Response, Failure> {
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
    let copy = copy.map(|source| Change::of(&workload, container, field, adapt_copy(&source, field)));
    let sheet = Sheet::of_one(&workload, container, field, copy.as_slice());
    Ok(context.show(StatusCode::OK, &edit_page(&context, key, Some(&permit), sheet).await))
}

pub(crate) async fn open_all(Editing(context, key, permit): Editing) -> Result<Response, Failure> {
    let sheet = Sheet::of_all(&permit.workload()?, &[]);
    Ok(context.show(StatusCode::OK, &edit_page(&context, key, Some(&permit), sheet).await))
}

pub(crate) async fn submit(
    Target(context, key): Target,
    carried: CarriedReceipt,
    body: Bytes,
) -> Result<Response, Failure> {
    let permit = permit_or_outage(&context, &key).await?;
    let fields = Pairs::parse(&body);
    let action = fields.get("action").unwrap_or("review");
    let sheet = match action {
        "reopen" => Sheet::reopen(&permit.clone()?.workload()?, &chosen_changes(&fields)?),
        _ => submitted_sheet(&fields)?,
    };
    let mut page = edit_page(&context, key, permit.as_ref().ok(), sheet).await;
    page.is_result_of_post = true;
    page.acted_on = page.sheet.act(&mut page.drafts, action);
    if action == "reopen" || page.acted_on.is_some() {
        return Ok(context.show(StatusCode::OK, &page));
    }
    let to_try = Some(Sheet::split(action)).filter(|(_, own)| *own == "try").map(|(place, _)| place);
    let problems = page.sheet.problems(&page.drafts).into_iter().enumerate();
    if problems.filter(|(place, _)| to_try.is_none_or(|tried| tried == *place)).any(|(_, own)| !own.is_empty()) {
        page.alert = Some("The cluster would refuse this. See the marked fields.".to_owned());
        return Ok(context.show(StatusCode::UNPROCESSABLE_ENTITY, &page));
    }
    if let Some(place) = to_try {
        return super::try_probe::beside_form(&context, page, place, &fields).await;
    }
    let reviewer = Reviewer { context: &context, key: &page.key, carried: &carried };
    Ok(match reviewer.review(permit, page.sheet.changes(&page.drafts), None).await {
        Ok(response) => response,
        Err(error) => {
            page.refused = input_at_fault(&page, &error);
            page.alert = Some(error.to_string());
            context.show(status_of(&error), &page)
        }
    })
}

fn submitted_sheet(fields: &Pairs) -> Result<(Sheet, Vec<Draft>), Failure> {
    let sheet: Sheet = fields.json("context")?;
    if sheet.forms.len() > MAX_FORMS {
        return Err(Failure::bad_request(format!("One form may hold at most {MAX_FORMS} settings.")));
    }
    let drafts = sheet.drafts(fields.iter());
    Ok((sheet, drafts))
}

pub(super) async fn edit_page(
    context: &RequestContext,
    key: Key,
    permit: Option<&Permit>,
    sheet: (Sheet, Vec<Draft>),
) -> EditPage {
    let subject = permit.and_then(|permit| permit.for_rules().ok());
    let detail = context.authorized.workload(&key).await.ok();
    EditPage::new(key, sheet, subject.zip(detail.as_deref()))
}

fn input_at_fault(page: &EditPage, error: &ServiceError) -> Option<(usize, Problem)> {
    let ServiceError::Refused(Refusal::Invalid { container, field, message }) = error else { return None };
    let (place, path) = page.sheet.input_at(&page.drafts, container.as_deref(), field.as_deref()?)?;
    Some((place, Problem { path, message: message.clone() }))
}
