//! Applies an edit from the review page. A review is written at most once, however often it is submitted.

use std::hash::{BuildHasher, DefaultHasher, Hash, Hasher, RandomState};
use std::sync::Arc;

use health::edit::{Acknowledgement, Refusal};
use health::gitops::{Applied, Reverted};
use health::patch::WriteTarget;
use health::view::receipt::Receipt;
use health::view::review::Review;
use health::{Change, Key, Workload};
use serde_json::json;

use super::{Authorized, Intent, Outcome, Permit, ServiceError, edit, hand_back, source};

/// What the user saw in the review, and which of its boxes they ticked.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Reviewed {
    /// The value of [`Review::token`].
    pub(crate) token: String,
    pub(crate) accepted: Vec<Acknowledgement>,
}

pub(crate) enum Submitted {
    Applied(Arc<Receipt>),
    NotApplied(Box<Outcome>),
}

/// Returns a token that identifies both the reviewed pod template and this one review.
pub(super) fn review_token(workload: &Workload) -> String {
    format!("{}-{:x}.{}", workload.uid, workload.template_hash, random_id())
}

pub(crate) fn random_id() -> String {
    format!("{:016x}", RandomState::new().hash_one(()))
}

fn template_of(token: &str) -> &str {
    token.rsplit_once('.').map_or(token, |(template, _)| template)
}

impl Reviewed {
    /// Returns the id of the receipt. Every replica computes the same id.
    pub(crate) fn receipt_id(&self, changes: &[Change]) -> String {
        let mut hasher = DefaultHasher::new();
        (&self.token, json!(changes).to_string()).hash(&mut hasher);
        format!("{:016x}", hasher.finish())
    }

    /// Returns the reason why the edit must be reviewed again, if any. `review` is the result of its latest dry run.
    pub(super) fn objection(&self, review: &Review) -> Option<&'static str> {
        if template_of(&self.token) != template_of(&review.token) {
            return Some(
                "The pod template has changed since your review, so nothing was applied. This is the change against the new one.",
            );
        }
        Some(match review.risks(&self.accepted).first()?.acknowledgement {
            Acknowledgement::Outage => {
                "Nothing was applied: this change may leave the workload with no pod, which you must accept below."
            }
            Acknowledgement::Controlled => {
                "Nothing was applied: a controller may undo this change, which you must acknowledge below."
            }
            Acknowledgement::BlocksDeploy => {
                "Nothing was applied: this change may block the next deploy, which you must accept below."
            }
        })
    }
}

pub(crate) async fn apply(permit: Permit, changes: Vec<Change>, reviewed: Reviewed) -> Result<Submitted, ServiceError> {
    let authorized = permit.authorized();
    let id = reviewed.receipt_id(&changes);
    let lock = Arc::new(authorized.backend.journal.lock(&id).await);
    if let Some(receipt) = authorized.backend.journal.find(permit.key(), &id) {
        return Ok(Submitted::Applied(receipt));
    }
    // A second click cancels the first request, but the first edit continues and keeps the lock.
    match edit::run_holding(lock.clone(), permit.clone(), changes.clone(), Intent::ApplyReviewed(reviewed)).await {
        Ok(Outcome { receipt: Some(receipt), .. }) => Ok(Submitted::Applied(receipt)),
        Ok(outcome) => Ok(Submitted::NotApplied(Box::new(outcome))),
        Err(conflict @ ServiceError::Refused(Refusal::Conflict { .. })) => {
            receipt_in_place(&permit, &changes, id).await.map(Submitted::Applied).ok_or(conflict)
        }
        Err(error) => Err(error),
    }
}

/// Reviews `changes` against the current values. Returns the review only if all the changes are already applied.
async fn review_in_place(permit: &Permit, changes: &[Change]) -> Option<Outcome> {
    let authorized = permit.authorized();
    let (_, workload) = source::fetch(authorized, permit.key()).await.ok()?;
    let again = changes.iter().map(|asked| from_stored(&workload, asked)).collect();
    edit::run(permit.clone(), again, Intent::Review).await.ok().filter(|outcome| outcome.review.patch.is_empty())
}

/// Returns a receipt for a change that is already applied: by another tab or replica, or by a write with no clear
/// answer.
async fn receipt_in_place(permit: &Permit, changes: &[Change], id: String) -> Option<Arc<Receipt>> {
    let authorized = permit.authorized();
    review_in_place(permit, changes).await?;
    let (object, workload) = source::fetch(authorized, permit.key()).await.ok()?;
    let release = source::bookkeeping(authorized, &object, &workload, &[], &[]).release;
    let applied = |asked: &Change| Applied {
        change: Change { to: from_stored(&workload, asked).from, ..asked.clone() },
        at: authorized.now(),
        uid: workload.uid.clone(),
        generation: workload.generation,
    };
    let receipt = Arc::new(Receipt {
        id,
        key: permit.key().clone(),
        edits: changes.iter().map(applied).collect(),
        warnings: Vec::new(),
        management: None,
        unfinished: hand_back::send(authorized, &workload.source(), &release, &object).await,
        write_target: WriteTarget::of(&workload, &object),
        repeated: true,
        is_redacted: false,
    });
    authorized.backend.journal.record(receipt.clone());
    Some(receipt)
}

/// Returns a receipt with its credentials unredacted. Returns `None` if this process did not apply it or has forgotten
/// it.
pub(crate) fn receipt(authorized: &Authorized, key: &Key, id: &str) -> Option<Arc<Receipt>> {
    authorized.check_may_see(key).ok()?;
    authorized.backend.journal.find(key, id)
}

pub(crate) fn reverted_since(authorized: &Authorized, receipt: &Receipt) -> Vec<Reverted> {
    authorized.with_evidence(&receipt.key, |evidence| receipt.reverted(evidence.workload)).unwrap_or_default()
}

fn from_stored(workload: &Workload, asked: &Change) -> Change {
    Change::of(workload, asked.container.as_deref(), asked.field, asked.to.clone())
}
