//! The one write: read the object, plan a guarded patch, try it in a dry run, and only then send it.

use std::sync::Arc;
use std::time::Duration;

use health::edit::{self, Change, Changes, Refusal};
use health::gitops::Applied;
use health::review::Review;
use health::view::Source;
use health::{Evidence, Key, Workload, wire};
use serde_json::{Value, json};
use tokio::sync::Semaphore;
use tokio::time::{Instant, sleep_until};

use super::{Permit, Service, ServiceError, audit, text};
use crate::cluster::{ClusterError, Patched};
use crate::now;

/// A failed guard means that nothing was written, so the edit is planned again from a fresh read, this many times.
const ATTEMPTS: u32 = 4;
const MAX_CHANGES: usize = 200;
/// How long an applied edit waits to come back through the watch, so that the next page shows it.
const ECHO_PATIENCE: Duration = Duration::from_secs(2);
/// A write whose reply was lost may still be on its way, and the connection may need a moment to come back.
const LOOKS: u32 = 4;
const BETWEEN_LOOKS: Duration = Duration::from_secs(1);

/// An edit outlives a caller who hangs up, so connections do not bound their number.
static AT_ONCE: Semaphore = Semaphore::const_new(256);

#[derive(Clone, Debug, PartialEq)]
pub enum Intent {
    DryRun,
    Apply,
    /// Apply only if what the user saw in review still holds.
    ApplyReviewed {
        template: String,
        outage_accepted: bool,
        controller_accepted: bool,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub struct Outcome {
    pub review: Review,
    /// Why a reviewed edit was not applied, and must be looked at again.
    pub held_back: Option<&'static str>,
}

/// An edit that has passed its dry run.
struct Prepared {
    workload: Workload,
    review: Review,
}

impl Service {
    /// Runs on a task of its own, so that a caller who hangs up cannot part a write from its audit record.
    pub async fn edit(
        self: &Arc<Self>,
        permit: Permit,
        changes: Vec<Change>,
        intent: Intent,
    ) -> Result<Outcome, ServiceError> {
        if changes.len() > MAX_CHANGES {
            return Err(ServiceError::invalid(format!("An edit may hold at most {MAX_CHANGES} changes.")));
        }
        let service = self.clone();
        let turn = AT_ONCE.acquire().await;
        let task = crate::shutdown::spawn_edit(self.name(), async move {
            let _turn = turn;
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
        let Some(Prepared { workload, mut review }) = self.prepare(key, changes).await? else { return Ok(None) };
        let held_back = match intent {
            Intent::ApplyReviewed { template, .. } if *template != review.template => Some(
                "The pod template has changed since your review, so nothing was applied. This is the change against the new one.",
            ),
            Intent::ApplyReviewed { outage_accepted: false, .. } if review.effect.outage => Some(
                "Nothing was applied: this change may leave the workload with no pod, which you must accept below.",
            ),
            Intent::ApplyReviewed { controller_accepted: false, .. } if review.controlled_by.is_some() => {
                Some("Nothing was applied: a controller may undo this change, which you must acknowledge below.")
            }
            _ => None,
        };
        if *intent == Intent::DryRun {
            review.warnings.extend(self.warn_of_failures(key, &review.changes()).await);
        }
        if *intent == Intent::DryRun || held_back.is_some() || review.patch.is_empty() {
            return Ok(Some(Outcome { review, held_back }));
        }
        let user = self.cluster.user().await.unwrap_or_else(|_| "an unknown user".to_owned());
        let mut patch = review.patch.clone();
        if *intent != Intent::Apply && workload.generation > 0 {
            // Closes the gap between the comparison above and the write.
            patch.insert(0, json!({"op": "test", "path": "/metadata/generation", "value": workload.generation}));
        }
        let object = match self.cluster.patch(&workload.source(), &patch, false).await {
            Ok(patched) => patched.object,
            Err(error) if is_failed_guard(&error) => return Ok(None),
            Err(error @ (ClusterError::NoAnswer(_) | ClusterError::Refused { code: 500.., .. })) => {
                review
                    .warnings
                    .push("The cluster's reply was lost, but a fresh read shows the change in place.".to_owned());
                self.find_out(&workload, &review, &error).await?
            }
            Err(error) => return Err(rejection(error, changes)),
        };
        review.applied = true;
        if let Ok(verified) = edit::verify(&object, &workload, changes) {
            review.undo.changes = verified.changes.iter().map(Change::reversed).collect();
        }
        audit::record(&*self.cluster, &self.name(), &user, &workload, &review.changes()).await;
        let generation = object["metadata"]["generation"].as_i64().unwrap_or(0);
        for change in review.changes() {
            self.journal.record(key, Applied { change, at: now(), uid: workload.uid.clone(), generation });
        }
        self.store
            .wait_until(ECHO_PATIENCE, |index| index.workload(key).is_none_or(|it| it.generation >= generation))
            .await;
        Ok(Some(Outcome { review, held_back: None }))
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
                Err(error) => return Err(rejection(error, changes)),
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
        let (text, masked) =
            text::describe(&self.cluster.kubectl_flags(), &workload, &object, &verified.changes, &patch);
        let management = self.management(&object, &patch).await;
        let review = Review {
            applied: false,
            patch,
            text,
            masked,
            warnings: tried
                .warnings
                .into_iter()
                .chain(verified.warnings)
                .chain(edit::cautions(&workload, &verified.changes))
                .collect(),
            effect,
            undo: Changes { changes: verified.changes.iter().map(Change::reversed).collect() },
            source: Source::of(&workload.source()),
            controlled_by: workload.owner.as_ref().map(Source::of_owner),
            managed_by: management.as_ref().map(|it| it.manager),
            management,
            template: format!("{}-{:x}", workload.uid, workload.template_hash),
        };
        Ok(Some(Prepared { workload, review }))
    }

    /// After a write with no clear answer, looks at what is stored rather than sending it again.
    async fn find_out(&self, before: &Workload, review: &Review, error: &ClusterError) -> Result<Value, ServiceError> {
        let (began, mut finding) = (Instant::now(), "");
        for look in 0..LOOKS {
            sleep_until(began + BETWEEN_LOOKS * look).await;
            finding = match self.cluster.get(&before.source()).await {
                Ok(object) if holds(&object, before, review) => return Ok(object),
                Ok(_) => "A fresh read shows that it has not been applied.",
                Err(_) => "Whether it was applied is unknown.",
            };
            if began.elapsed() > BETWEEN_LOOKS * LOOKS {
                break;
            }
        }
        let Key { namespace, kind, name } = &before.key;
        tracing::warn!(namespace, kind = kind.slug(), name, %error, finding, "an edit got no clear answer");
        Err(ServiceError::Unavailable(format!(
            "The write got no clear answer ({error}), and was not sent again. {finding} Trying again is safe: it cannot be applied twice."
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
    let read = wire::workloads(row.source().kind, &source.to_string())
        .map_err(|error| ServiceError::invalid(format!("The workload cannot be read: {error}.")))?;
    let fresh = match row.reference() {
        Some(_) => read.first().map(|holder| row.with_template_of(holder)),
        None => read.into_iter().find(|it| it.key == row.key && it.reference().is_none()),
    };
    let gone = || ServiceError::NotFound(format!("{} no longer holds {}.", row.source().name, row.key.name));
    Ok(fresh.ok_or_else(gone)?.with_schema(row.origin.as_ref().and_then(|origin| origin.schema.clone())))
}

/// A failed `test` is a 422 that names no cause. A 409 is the API server losing a race of its own.
fn is_failed_guard(error: &ClusterError) -> bool {
    match error {
        ClusterError::Refused { code: 422, causes, message } => {
            causes.is_empty() && message.contains("the server rejected our request")
        }
        other => other.code() == Some(409),
    }
}

/// Names the field as the caller knows it, where the cause lies in one of their changes.
fn rejection(error: ClusterError, changes: &[Change]) -> ServiceError {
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
