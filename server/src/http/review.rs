//! Handles the last two steps of an edit in the browser: review and apply.

use app::pages::{ConflictPage, KEEP_THEIRS_INPUT, ReviewPage};
use axum::body::Bytes;
use axum::http::StatusCode;
use axum::response::Response;
use health::edit::{Acknowledgement, Refusal};
use health::{Change, Key};

use super::context::RequestContext;
use super::error::{Failure, status_of};
use super::extract::{Pairs, Target};
use super::receipt::{self, CarriedReceipt};
use crate::service::conflicts::{self, Sorted};
use crate::service::{self, Intent, Outcome, Permit, Reviewed, ServiceError, Submitted};

/// Reviews or applies an edit. After applying it, this redirects to the receipt.
pub(crate) async fn review_or_apply(
    Target(context, key): Target,
    carried: CarriedReceipt,
    body: Bytes,
) -> Result<Response, Failure> {
    let permit = permit_or_outage(&context, &key).await?;
    let fields = Pairs::parse(&body);
    let changes = chosen_changes(&fields)?;
    let reviewer = Reviewer { context: &context, key: &key, carried: &carried };
    let result = match fields.get("action") {
        Some("apply") => {
            let accepted = Acknowledgement::ALL.into_iter().filter(|risk| fields.get(risk.input()).is_some()).collect();
            let reviewed = Reviewed { token: fields.require("template")?.to_owned(), accepted };
            reviewer.apply(permit, changes.clone(), reviewed).await
        }
        _ => reviewer.review_fix(permit, changes.clone()).await,
    };
    Ok(result.unwrap_or_else(|error| {
        let page = ReviewPage { key: key.clone(), changes, review: Err(error.to_string()), alert: None };
        context.show(status_of(&error), &page)
    }))
}

/// Returns the changes of a form, without those that the user has given up on the conflict page.
pub(super) fn chosen_changes(fields: &Pairs) -> Result<Vec<Change>, Failure> {
    let changes: Vec<Change> = fields.json("changes")?;
    let given_up: Vec<usize> = fields.all(KEEP_THEIRS_INPUT).filter_map(|place| place.parse().ok()).collect();
    Ok(changes
        .into_iter()
        .enumerate()
        .filter(|(place, _)| !given_up.contains(place))
        .map(|(_, change)| change)
        .collect())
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

pub(super) struct Reviewer<'a> {
    pub(super) context: &'a RequestContext,
    pub(super) key: &'a Key,
    pub(super) carried: &'a CarriedReceipt,
}

impl Reviewer<'_> {
    /// Shows the review with `remark` among its warnings, or the conflicts.
    pub(super) async fn review(
        &self,
        permit: Result<Permit, ServiceError>,
        changes: Vec<Change>,
        remark: Option<String>,
    ) -> Result<Response, ServiceError> {
        let permit = permit?;
        match service::edit::run(permit.clone(), changes.clone(), Intent::Review).await {
            Err(ServiceError::Refused(Refusal::Conflict { .. })) => self.after_conflict(permit, changes).await,
            result => Ok(self.show(changes, result?, remark)),
        }
    }

    /// Reviews changes that come from a button instead of the form.
    async fn review_fix(
        &self,
        permit: Result<Permit, ServiceError>,
        changes: Vec<Change>,
    ) -> Result<Response, ServiceError> {
        let permit = permit?;
        let preferred = service::operator::prefer_startz(&permit, &changes).await;
        let (changes, reason) = preferred.map_or((changes, None), |(changes, reason)| (changes, Some(reason)));
        self.review(Ok(permit), changes, reason).await
    }

    async fn apply(
        &self,
        permit: Result<Permit, ServiceError>,
        changes: Vec<Change>,
        reviewed: Reviewed,
    ) -> Result<Response, ServiceError> {
        if let Some(receipt) = self.carried.find(self.context, self.key, &reviewed.receipt_id(&changes)) {
            return Ok(receipt::redirect(self.context, &receipt, self.carried));
        }
        let permit = permit?;
        match service::reviewed::apply(permit.clone(), changes.clone(), reviewed).await {
            Ok(Submitted::Applied(receipt)) => Ok(receipt::redirect(self.context, &receipt, self.carried)),
            Ok(Submitted::NotApplied(outcome)) => Ok(self.show(changes, *outcome, None)),
            Err(ServiceError::Refused(Refusal::Conflict { .. })) => self.after_conflict(permit, changes).await,
            Err(error) => Err(error),
        }
    }

    /// A user who goes back after Apply finds their own edit stored, which is no conflict.
    async fn after_conflict(&self, permit: Permit, changes: Vec<Change>) -> Result<Response, ServiceError> {
        let own_edits = self.carried.own_edits(self.context, self.key);
        let Sorted { changes, conflicts, remark } = conflicts::sort_out(&permit, changes, &own_edits).await?;
        if !conflicts.is_empty() {
            return Ok(self
                .context
                .show(StatusCode::CONFLICT, &ConflictPage { key: self.key.clone(), changes, conflicts }));
        }
        let outcome = service::edit::run(permit, changes.clone(), Intent::Review).await?;
        Ok(self.show(changes, outcome, remark))
    }

    fn show(
        &self,
        changes: Vec<Change>,
        Outcome { mut review, held_back, .. }: Outcome,
        remark: Option<String>,
    ) -> Response {
        review.warnings.extend(remark);
        let is_refused = held_back.is_some() && review.blocks_deploy.is_some();
        let status = if is_refused { StatusCode::UNPROCESSABLE_ENTITY } else { StatusCode::OK };
        let alert = held_back.map(str::to_owned);
        self.context.show(status, &ReviewPage { key: self.key.clone(), changes, review: Ok(review), alert })
    }
}
