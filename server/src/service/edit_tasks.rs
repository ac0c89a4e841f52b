//! Tracks the running edits. Each runs on its own task, which a shutdown waits for.

use std::sync::LazyLock;

use health::edit::Refusal;
use tokio::task::JoinHandle;
use tokio_util::task::TaskTracker;

use super::{Outcome, ServiceError};
use crate::telemetry::metrics;

pub(crate) static EDIT_TASKS: LazyLock<TaskTracker> = LazyLock::new(TaskTracker::new);

/// Runs `edit` to its end even if its caller disconnects, and counts its outcome.
pub(super) fn spawn(
    cluster: String,
    edit: impl Future<Output = Result<Outcome, ServiceError>> + Send + 'static,
) -> JoinHandle<Result<Outcome, ServiceError>> {
    EDIT_TASKS.spawn(async move {
        let result = edit.await;
        metrics::edit_ended(&cluster, outcome_label(&result));
        result
    })
}

fn outcome_label(result: &Result<Outcome, ServiceError>) -> &'static str {
    match result {
        Ok(outcome) if outcome.review.applied => "applied",
        Ok(outcome) if outcome.held_back.is_some() => "held-back",
        Ok(outcome) if outcome.review.patch.is_empty() => "unchanged",
        Ok(_) => "dry-run",
        Err(ServiceError::Refused(Refusal::Conflict { .. })) => "conflict",
        Err(ServiceError::Refused(Refusal::Invalid { .. })) => "invalid",
        Err(ServiceError::Refused(Refusal::Unacknowledged(_))) => "held-back",
        Err(ServiceError::Forbidden(_)) => "forbidden",
        Err(ServiceError::NotFound(_)) => "not-found",
        Err(ServiceError::Unavailable(_)) => "unavailable",
    }
}
