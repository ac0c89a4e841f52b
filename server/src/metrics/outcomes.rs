//! One fixed word for each way in which an edit or a watch can end.

use health::edit::Refusal;

use crate::cluster::ClusterError;
use crate::service::{Outcome, ServiceError};

pub fn of_edit(result: &Result<Outcome, ServiceError>) -> &'static str {
    match result {
        Ok(outcome) if outcome.review.applied => "applied",
        Ok(outcome) if outcome.held_back.is_some() => "held-back",
        Ok(outcome) if outcome.review.patch.is_empty() => "unchanged",
        Ok(_) => "dry-run",
        Err(ServiceError::Refused(Refusal::Conflict { .. })) => "conflict",
        Err(ServiceError::Refused(Refusal::Invalid { .. })) => "invalid",
        Err(ServiceError::Refused(Refusal::BlocksDeploy(_))) => "held-back",
        Err(ServiceError::Forbidden(_)) => "forbidden",
        Err(ServiceError::NotFound(_)) => "not-found",
        Err(ServiceError::Unavailable(_)) => "unavailable",
    }
}

pub fn of_watch(error: &ClusterError) -> &'static str {
    match error.code() {
        Some(401) => "unauthorized",
        Some(403) => "forbidden",
        Some(410) => "expired",
        Some(429) => "throttled",
        Some(_) => "refused",
        None => "no-answer",
    }
}
