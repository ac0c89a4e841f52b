//! Runs an edit: it reads the object, plans a guarded patch, does a dry run, sends the patch once and releases its
//! fields.

use std::sync::Arc;
use std::time::Duration;

use health::edit::{self, Acknowledgement, Refusal};
use health::gitops::Applied;
use health::model::edit_record::ChangeRecord;
use health::ownership::{Bookkeeping, FIELD_MANAGER};
use health::patch::WriteTarget;
use health::view::Source;
use health::view::receipt::Receipt;
use health::view::review::Review;
use health::{Change, Changes, Evidence, Key, Workload};
use serde_json::{Value, json};
use tokio::sync::Semaphore;

use super::rejection::{is_failed_guard, rejection};
use super::review_text::Described;
use super::reviewed::{Reviewed, random_id, review_token};
use super::{Authorized, Permit, ServiceError, audit, gitops, hand_back, read_back, source, try_probe};
use crate::cluster::{ClusterError, Patched};

/// The maximum number of attempts. A failed guard means that nothing was written, so the edit is planned again from a
/// fresh read.
const ATTEMPTS: u32 = 4;
const MAX_CHANGES: usize = 200;
/// How long to wait for the watch to deliver an applied edit, so that the next page shows it.
const WATCH_ECHO_TIMEOUT: Duration = Duration::from_secs(2);
/// Edits need their own limit. An edit continues after its caller disconnects, so the connection limit is not enough.
static CONCURRENT_EDITS: Semaphore = Semaphore::const_new(256);

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Intent {
    /// A dry run for the review page, which asks for each acknowledgement itself.
    Review,
    /// The edit is applied only if what the user saw in the review is still true.
    ApplyReviewed(Reviewed),
    /// The edit comes directly from the JSON API.
    Direct { dry_run: bool, acknowledged: Vec<Acknowledgement> },
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Outcome {
    pub(crate) review: Review,
    /// The reason why a reviewed edit was not applied and must be reviewed again.
    pub(crate) held_back: Option<&'static str>,
    /// The receipt, if the edit was applied.
    pub(crate) receipt: Option<Arc<Receipt>>,
}

/// An edit that has passed its dry run.
struct Prepared {
    workload: Workload,
    review: Review,
    bookkeeping: Bookkeeping,
}

pub(crate) async fn run(permit: Permit, changes: Vec<Change>, intent: Intent) -> Result<Outcome, ServiceError> {
    run_holding((), permit, changes, intent).await
}

/// Runs the edit on its own task, so that its bookkeeping and audit record are finished even if the caller disconnects.
/// `lock` is held until that task ends.
pub(super) async fn run_holding(
    lock: impl Send + 'static,
    permit: Permit,
    changes: Vec<Change>,
    intent: Intent,
) -> Result<Outcome, ServiceError> {
    let authorized = permit.authorized().clone();
    if changes.len() > MAX_CHANGES {
        return Err(ServiceError::invalid(format!("An edit may hold at most {MAX_CHANGES} changes.")));
    }
    let turn = CONCURRENT_EDITS.acquire().await;
    let task = super::edit_tasks::spawn(authorized.name(), async move {
        let _held = (turn, lock);
        for _ in 0..ATTEMPTS {
            if let Some(outcome) = attempt(&authorized, permit.key(), &changes, &intent).await? {
                return Ok(outcome);
            }
        }
        Err(ServiceError::Unavailable("The workload keeps changing, so nothing was written. Try again.".to_owned()))
    });
    task.await
        .unwrap_or_else(|_| Err(ServiceError::Unavailable("The edit was cut short. Check what is stored.".to_owned())))
}

/// Makes one attempt at the edit. Returns `None` if the object changed during the attempt.
async fn attempt(
    authorized: &Authorized,
    key: &Key,
    changes: &[Change],
    intent: &Intent,
) -> Result<Option<Outcome>, ServiceError> {
    let Some(mut prepared) = prepare(authorized, key, changes).await? else { return Ok(None) };
    let review = &mut prepared.review;
    let (dry_run, held_back) = match intent {
        Intent::Review => (true, None),
        Intent::ApplyReviewed(reviewed) => (false, reviewed.objection(review)),
        Intent::Direct { dry_run, acknowledged } => {
            let risks = review.risks(acknowledged);
            // A dry run is how a script learns of the effect and of the owner.
            let is_refused = !dry_run || risks.iter().any(|risk| risk.acknowledgement == Acknowledgement::BlocksDeploy);
            if is_refused && !risks.is_empty() {
                return Err(Refusal::Unacknowledged(risks).into());
            }
            (*dry_run, None)
        }
    };
    if dry_run {
        review.warnings.extend(try_probe::warn_of_failures(authorized, key, &review.changes()).await);
    }
    if dry_run || held_back.is_some() || review.patch.is_empty() {
        return Ok(Some(Outcome { review: prepared.review, held_back, receipt: None }));
    }
    apply(authorized, prepared, changes, intent).await
}

/// Writes the edit. Returns `None` if a guard failed, which means that nothing was written.
async fn apply(
    authorized: &Authorized,
    prepared: Prepared,
    changes: &[Change],
    intent: &Intent,
) -> Result<Option<Outcome>, ServiceError> {
    let Prepared { workload, mut review, bookkeeping } = prepared;
    let key = &workload.key;
    let source = workload.source();
    let user = authorized.cluster.user().await.ok();
    let mut patch = [&review.patch[..], &bookkeeping.annotation_patch].concat();
    let mut id = random_id();
    if let Intent::ApplyReviewed(reviewed) = intent {
        id = reviewed.receipt_id(changes);
        // This guard fails if the object changes between the comparison with the review and the write.
        let guard = json!({"op": "test", "path": "/metadata/generation", "value": workload.generation});
        patch.splice(..0, (workload.generation > 0).then_some(guard));
    }
    let object = match authorized.cluster.patch(&source, &patch, false).await {
        Ok(patched) => patched.object,
        Err(error) if is_failed_guard(&error) => return Ok(None),
        Err(error @ (ClusterError::NoAnswer(_) | ClusterError::Refused { code: 500.., .. })) => {
            let found = read_back::stored_object(authorized, &workload, &review, &bookkeeping, &error).await?;
            review
                .warnings
                .push("The cluster's reply was lost, but a fresh read shows the change in place.".to_owned());
            found
        }
        Err(error) => return Err(rejection(error, &workload, changes)),
    };
    review.applied = true;
    if let Ok(verified) = edit::verify(&object, &workload, changes) {
        review.undo.changes = verified.changes.iter().map(Change::reversed).collect();
    }
    let stored = review.changes();
    let generation = object["metadata"]["generation"].as_i64().unwrap_or(0);
    let record = ChangeRecord::new(&workload, generation, &stored, authorized.now());
    let record = ChangeRecord { user, manager: Some(FIELD_MANAGER.to_owned()), ..record };
    let audited = audit::record(authorized, &workload, &stored, record);
    ((), review.unfinished) =
        tokio::join!(audited, hand_back::send(authorized, &source, &bookkeeping.release, &object));
    review.warnings.extend(review.blocks_deploy.clone());

    let applied = |change| Applied { change, at: authorized.now(), uid: workload.uid.clone(), generation };
    let receipt = Arc::new(Receipt {
        id,
        key: key.clone(),
        edits: stored.into_iter().map(applied).collect(),
        warnings: review.warnings.clone(),
        management: review.management.as_ref().map(|management| management.summary.clone()),
        unfinished: review.unfinished.clone(),
        write_target: WriteTarget::of(&workload, &object),
        repeated: false,
        is_redacted: false,
    });
    authorized.backend.journal.record(receipt.clone());
    // An unfinished release is also added to the warnings, because a script may read only those.
    review
        .warnings
        .extend(review.unfinished.as_ref().map(|unfinished| format!("{}\n{}", unfinished.message, unfinished.command)));
    authorized
        .backend
        .store
        .wait_until(WATCH_ECHO_TIMEOUT, |index| {
            index.objects.workload(key).is_none_or(|workload| workload.generation >= generation)
        })
        .await;
    Ok(Some(Outcome { review, held_back: None, receipt: Some(receipt) }))
}

async fn prepare(authorized: &Authorized, key: &Key, changes: &[Change]) -> Result<Option<Prepared>, ServiceError> {
    let (object, workload) = source::fetch(authorized, key).await?;
    let mut patch: Vec<Value> =
        edit::plan(&object, &workload, changes)?.iter().map(|operation| json!(operation)).collect();
    let tried = match patch.is_empty() {
        true => Patched { object: object.clone(), warnings: Vec::new() },
        false => match authorized.cluster.patch(&workload.source(), &patch, true).await {
            Ok(tried) => tried,
            Err(error) if is_failed_guard(&error) => return Ok(None),
            Err(error) => return Err(rejection(error, &workload, changes)),
        },
    };
    let verified = edit::verify(&tried.object, &workload, changes)?;
    if verified.changes.is_empty() {
        patch.clear();
    }
    let effect = authorized.with_evidence(key, |seen| {
        // A custom resource gets its pod count and its rollout strategy from its children.
        if key.kind.is_custom() {
            return edit::effect(seen, &verified.changes);
        }
        let wanted = if key.kind.facts().runs_to_completion { seen.wanted } else { workload.wanted };
        edit::effect(&Evidence { workload: &workload, wanted, ..seen.clone() }, &verified.changes)
    })?;
    let findings = authorized.with_evidence(key, |seen| {
        Evidence { workload: &workload, ..seen.clone() }.for_rules().findings_brought_by(&verified.changes)
    })?;
    let bookkeeping = match patch.is_empty() {
        true => Bookkeeping::default(),
        false => source::bookkeeping(authorized, &object, &workload, &verified.changes, &patch),
    };
    let described = Described {
        object: &object,
        workload: &workload,
        changes: &verified.changes,
        asked: changes,
        pending: Some((&patch, &bookkeeping)),
    };
    let (text, masked) = described.texts(&authorized.cluster_flags())?;
    let management = gitops::of_edit(authorized, &described, &patch).await;
    let of_cluster =
        tried.warnings.iter().map(|warning| workload.template.env.mask(warning, |value| key.name.contains(value)));
    let review = Review {
        applied: false,
        patch,
        text,
        masked,
        warnings: of_cluster
            .chain(verified.warnings)
            .chain(edit::cautions(&workload, if verified.changes.is_empty() { &[] } else { changes }))
            .chain(bookkeeping.warnings.iter().cloned())
            .collect(),
        findings,
        blocks_deploy: bookkeeping.blocks_deploy.clone(),
        unfinished: None,
        effect,
        undo: Changes { changes: verified.changes.iter().map(Change::reversed).collect() },
        source: Source::of(&workload.source()),
        controlled_by: workload.reconciler().map(Source::of_owner),
        managed_by: management.as_ref().map(|management| management.manager),
        management,
        token: review_token(&workload),
    };
    Ok(Some(Prepared { workload, review, bookkeeping }))
}
