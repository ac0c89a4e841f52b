//! An edit: read the object, plan a guarded patch, try it in a dry run, send it once, and release its fields.

use std::sync::Arc;
use std::time::Duration;

use health::deploy::{Acknowledgement, Bookkeeping};
use health::edit::{self, Refusal};
use health::gitops::Applied;
use health::view::Source;
use health::view::receipt::Receipt;
use health::view::review::Review;
use health::{Change, Changes, Evidence, Key, Workload, parse};
use serde_json::{Value, json};
use tokio::sync::Semaphore;
use tokio::time::{Instant, sleep_until};

use super::reviewed::{Reviewed, random_id, review_token};
use super::text::Described;
use super::{Permit, Service, ServiceError, audit};
use crate::clock::now;
use crate::cluster::{ClusterError, Patched};

/// A failed guard means that nothing was written, so the edit is planned again from a fresh read, this many times.
const ATTEMPTS: u32 = 4;
const MAX_CHANGES: usize = 200;
/// How long an applied edit waits to come back through the watch, so that the next page shows it.
const WATCH_ECHO_TIMEOUT: Duration = Duration::from_secs(2);
/// A write whose reply was lost may still be on its way, and the connection may need a moment to come back.
const READ_BACK_ATTEMPTS: u32 = 4;
const READ_BACK_INTERVAL: Duration = Duration::from_secs(1);

/// An edit outlives a caller who hangs up, so connections do not bound their number.
static CONCURRENT_EDITS: Semaphore = Semaphore::const_new(256);

#[derive(Clone, Debug, PartialEq)]
pub enum Intent {
    /// A dry run for the review page, which asks for each acknowledgement itself.
    Review,
    /// Apply only if what the user saw in review still holds.
    ApplyReviewed(Reviewed),
    /// A call of the API.
    Direct { dry_run: bool, acknowledged: Vec<Acknowledgement> },
}

#[derive(Clone, Debug, PartialEq)]
pub struct Outcome {
    pub review: Review,
    /// Why a reviewed edit was not applied, and must be looked at again.
    pub held_back: Option<&'static str>,
    /// Set if it was applied.
    pub receipt: Option<Arc<Receipt>>,
}

/// An edit that has passed its dry run.
struct Prepared {
    workload: Workload,
    review: Review,
    bookkeeping: Bookkeeping,
}

impl Service {
    pub async fn edit(
        self: &Arc<Self>,
        permit: Permit,
        changes: Vec<Change>,
        intent: Intent,
    ) -> Result<Outcome, ServiceError> {
        self.edit_holding((), permit, changes, intent).await
    }

    /// Runs on a task of its own, so that a caller who hangs up cannot part a write from its bookkeeping and its
    /// audit record. `lock` is held until that task ends.
    pub(super) async fn edit_holding(
        self: &Arc<Self>,
        lock: impl Send + 'static,
        permit: Permit,
        changes: Vec<Change>,
        intent: Intent,
    ) -> Result<Outcome, ServiceError> {
        if changes.len() > MAX_CHANGES {
            return Err(ServiceError::invalid(format!("An edit may hold at most {MAX_CHANGES} changes.")));
        }
        let service = self.clone();
        let turn = CONCURRENT_EDITS.acquire().await;
        let task = super::edit_tasks::spawn(self.name(), async move {
            let _held = (turn, lock);
            for _ in 0..ATTEMPTS {
                if let Some(outcome) = service.attempt(&permit.key, &changes, &intent).await? {
                    return Ok(outcome);
                }
            }
            Err(ServiceError::Unavailable("The workload keeps changing, so nothing was written. Try again.".to_owned()))
        });
        task.await.unwrap_or_else(|_| {
            Err(ServiceError::Unavailable("The edit was cut short. Check what is stored.".to_owned()))
        })
    }

    /// `None` if the object changed under the attempt.
    async fn attempt(&self, key: &Key, changes: &[Change], intent: &Intent) -> Result<Option<Outcome>, ServiceError> {
        let Some(mut prepared) = self.prepare(key, changes).await? else { return Ok(None) };
        let review = &mut prepared.review;
        let (dry_run, held_back) = match intent {
            Intent::Review => (true, None),
            Intent::ApplyReviewed(reviewed) => (false, reviewed.objection(review)),
            Intent::Direct { dry_run, acknowledged } => match &review.blocks_deploy {
                Some(reason) if !acknowledged.contains(&Acknowledgement::BlocksDeploy) => {
                    return Err(Refusal::BlocksDeploy(reason.clone()).into());
                }
                _ => (*dry_run, None),
            },
        };
        if dry_run {
            review.warnings.extend(self.warn_of_failures(key, &review.changes()).await);
        }
        if dry_run || held_back.is_some() || review.patch.is_empty() {
            return Ok(Some(Outcome { review: prepared.review, held_back, receipt: None }));
        }
        self.apply(prepared, changes, intent).await
    }

    /// `None` if a guard failed, and so nothing was written.
    async fn apply(
        &self,
        prepared: Prepared,
        changes: &[Change],
        intent: &Intent,
    ) -> Result<Option<Outcome>, ServiceError> {
        let Prepared { workload, mut review, bookkeeping } = prepared;
        let (key, source) = (&workload.key, workload.source());
        let user = self.cluster.user().await.unwrap_or_else(|_| "an unknown user".to_owned());
        let mut patch = [&review.patch[..], &bookkeeping.annotation_patch].concat();
        let mut id = random_id();
        if let Intent::ApplyReviewed(reviewed) = intent {
            id = reviewed.receipt_id(changes);
            // This closes the gap between the comparison with the review and the write.
            let guard = json!({"op": "test", "path": "/metadata/generation", "value": workload.generation});
            patch.splice(..0, (workload.generation > 0).then_some(guard));
        }
        let object = match self.cluster.patch(&source, &patch, false).await {
            Ok(patched) => patched.object,
            Err(error) if is_failed_guard(&error) => return Ok(None),
            Err(error @ (ClusterError::NoAnswer(_) | ClusterError::Refused { code: 500.., .. })) => {
                let found = self.read_back(&workload, &review, &bookkeeping, &error).await?;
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
        let (cluster, stored) = (self.name(), review.changes());
        let audited = audit::record(&*self.cluster, &cluster, &user, &workload, &stored);
        ((), review.unfinished) = tokio::join!(audited, self.release(&source, &bookkeeping.release, &object));
        review.warnings.extend(review.blocks_deploy.clone());

        let generation = object["metadata"]["generation"].as_i64().unwrap_or(0);
        let applied = |change| Applied { change, at: now(), uid: workload.uid.clone(), generation };
        let receipt = Arc::new(Receipt {
            id,
            key: key.clone(),
            edits: stored.into_iter().map(applied).collect(),
            warnings: review.warnings.clone(),
            unfinished: review.unfinished.clone(),
            repeated: false,
            is_redacted: false,
        });
        self.journal.record(receipt.clone());
        // A script that reads only the warnings must hear of it too.
        review.warnings.extend(review.unfinished.as_ref().map(|it| format!("{}\n{}", it.message, it.command)));
        self.store
            .wait_until(WATCH_ECHO_TIMEOUT, |index| index.workload(key).is_none_or(|it| it.generation >= generation))
            .await;
        Ok(Some(Outcome { review, held_back: None, receipt: Some(receipt) }))
    }

    pub(super) fn bookkeeping(
        &self,
        object: &Value,
        workload: &Workload,
        changes: &[Change],
        patch: &[Value],
    ) -> Bookkeeping {
        let mut earlier = self.journal.net_edits(&workload.key);
        earlier.retain(|edit| edit.uid == workload.uid);
        Bookkeeping::plan(object, workload, changes, patch, &earlier)
    }

    /// The source object of a row, fresh from the cluster, and the workload that it holds now.
    pub(super) async fn fetch(&self, key: &Key) -> Result<(Value, Workload), ServiceError> {
        // Only a row can be edited: not a Deployment's ReplicaSet, nor anything outside the watched namespaces.
        let row = self.with_evidence(key, |evidence| evidence.workload.clone())?;
        let object = self.cluster.get(&row.source()).await?;
        let workload = slim(&row, &object)?;
        Ok((object, workload))
    }

    async fn prepare(&self, key: &Key, changes: &[Change]) -> Result<Option<Prepared>, ServiceError> {
        let (object, workload) = self.fetch(key).await?;
        let mut patch: Vec<Value> =
            edit::plan(&object, &workload, changes)?.iter().map(|operation| json!(operation)).collect();
        let tried = match patch.is_empty() {
            true => Patched { object: object.clone(), warnings: Vec::new() },
            false => match self.cluster.patch(&workload.source(), &patch, true).await {
                Ok(tried) => tried,
                Err(error) if is_failed_guard(&error) => return Ok(None),
                Err(error) => return Err(rejection(error, &workload, changes)),
            },
        };
        let verified = edit::verify(&tried.object, &workload, changes)?;
        if verified.changes.is_empty() {
            patch.clear();
        }
        let effect = self.with_evidence(key, |seen| {
            // What an owner wants, and how it replaces pods, is in its children.
            if key.kind.is_custom() {
                return edit::effect(seen, &verified.changes);
            }
            let wanted = if key.kind.facts().runs_to_completion { seen.wanted } else { workload.wanted };
            edit::effect(&Evidence { workload: &workload, wanted, ..seen.clone() }, &verified.changes)
        })?;
        let findings = self.with_evidence(key, |seen| {
            Evidence { workload: &workload, ..seen.clone() }.for_rules().findings_brought_by(&verified.changes)
        })?;
        let bookkeeping = match patch.is_empty() {
            true => Bookkeeping::default(),
            false => self.bookkeeping(&object, &workload, &verified.changes, &patch),
        };
        let described = Described {
            object: &object,
            workload: &workload,
            changes: &verified.changes,
            asked: changes,
            pending: Some((&patch, &bookkeeping)),
        };
        let (text, masked) = described.texts(&self.cluster.kubectl_flags())?;
        let management = self.management(&object, &patch).await;
        let of_cluster =
            tried.warnings.iter().map(|warning| workload.template.env.mask(warning, |value| key.name.contains(value)));
        let review = Review {
            applied: false,
            patch,
            text,
            masked,
            warnings: of_cluster
                .chain(verified.warnings)
                .chain(edit::cautions(&workload, &verified.changes))
                .chain(bookkeeping.warnings.iter().cloned())
                .collect(),
            findings,
            blocks_deploy: bookkeeping.blocks_deploy.clone(),
            unfinished: None,
            effect,
            undo: Changes { changes: verified.changes.iter().map(Change::reversed).collect() },
            source: Source::of(&workload.source()),
            controlled_by: workload.owner.as_ref().map(Source::of_owner),
            managed_by: management.as_ref().map(|it| it.manager),
            management,
            token: review_token(&workload),
        };
        Ok(Some(Prepared { workload, review, bookkeeping }))
    }

    /// After a write with no clear answer, looks at what is stored rather than sending it again.
    async fn read_back(
        &self,
        before: &Workload,
        review: &Review,
        bookkeeping: &Bookkeeping,
        error: &ClusterError,
    ) -> Result<Value, ServiceError> {
        let (began, mut is_known) = (Instant::now(), false);
        for attempt in 0..READ_BACK_ATTEMPTS {
            sleep_until(began + READ_BACK_INTERVAL * attempt).await;
            is_known = match self.cluster.get(&before.source()).await {
                Ok(object) if holds(&object, before, review) => return Ok(object),
                read => read.is_ok(),
            };
            if began.elapsed() > READ_BACK_INTERVAL * READ_BACK_ATTEMPTS {
                break;
            }
        }
        let finding = match is_known {
            true => "A fresh read shows that it has not been applied.",
            false => "Whether it was applied is unknown.",
        };
        let command = self.release_command(&before.source(), &bookkeeping.release).filter(|_| !is_known);
        let completion =
            command.map(|it| format!(" If it was applied, this command keeps the next deploy working:\n{it}"));
        let Key { namespace, kind, name } = &before.key;
        tracing::warn!(namespace, kind = kind.slug(), name, %error, finding, "an edit got no clear answer");
        Err(ServiceError::Unavailable(format!(
            "The write got no clear answer ({error}), and was not sent again. {finding} Trying again is safe: it cannot be applied twice.{}",
            completion.unwrap_or_default()
        )))
    }
}

/// Whether `object` is still the same workload, and has all the changes of `review`.
fn holds(object: &Value, before: &Workload, review: &Review) -> bool {
    slim(before, object).is_ok_and(|after| {
        let stored = |change: &Change| Change::of(&after, change.container.as_deref(), change.field, Value::Null).from;
        after.uid == before.uid && review.changes().iter().all(|change| stored(change) == change.to)
    })
}

fn slim(row: &Workload, source: &Value) -> Result<Workload, ServiceError> {
    let read = parse::workloads(row.source().kind, &source.to_string())
        .map_err(|error| ServiceError::invalid(format!("The workload cannot be read: {error}.")))?;
    let fresh = match row.reference() {
        Some(_) => read.first().map(|holder| row.with_template_of(holder)),
        None => read.into_iter().find(|it| it.key == row.key && it.reference().is_none()),
    };
    let gone = || ServiceError::NotFound(format!("{} no longer holds {}.", row.source().name, row.key.name));
    Ok(fresh.ok_or_else(gone)?.with_schema(row.origin.as_ref().and_then(|origin| origin.schema.clone())))
}

/// A failed `test` is a 422 that names no cause. A 409 is the API server losing a race of its own.
pub(super) fn is_failed_guard(error: &ClusterError) -> bool {
    match error {
        ClusterError::Refused { code: 422, causes, message } => {
            causes.is_empty() && message.contains("the server rejected our request")
        }
        other => other.code() == Some(409),
    }
}

/// Names the field as the caller knows it, where the cause lies in one of their changes.
fn rejection(mut error: ClusterError, workload: &Workload, changes: &[Change]) -> ServiceError {
    // An admission webhook may quote any part of the object.
    if let ClusterError::Refused { message, causes, .. } = &mut error {
        for text in causes.iter_mut().map(|cause| &mut cause.message).chain([message]) {
            *text = workload.template.env.mask(text, |value| workload.key.name.contains(value));
        }
    }
    if let ClusterError::Refused { code: 422, causes, .. } = &error {
        for cause in causes {
            if let Some(start) = changes.iter().find_map(|change| cause.field.find(change.field.key())) {
                let field = cause.field[start..].to_owned();
                return Refusal::Invalid {
                    message: format!("The cluster refused {field}: {}", cause.message),
                    field: Some(field),
                }
                .into();
            }
        }
    }
    error.into()
}
