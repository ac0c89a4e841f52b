//! Serves a workload's history from Prometheus.

use std::sync::Arc;
use std::time::Duration;

use app::pages::TrendState;
use axum::Json;
use health::prometheus_history::{Range, Trend};

use super::error::{ErrorBody, Failure};
use super::extract::{InCluster, Pairs, Target, WorkloadPath};
use crate::service::{self, Cached, ServiceError, TREND_DEADLINE};

/// Get a workload's probe failures, latency and restarts over time, from Prometheus.
#[utoipa::path(get, path = "/api/v1/workloads/{namespace}/{kind}/{name}/history",
    params(WorkloadPath, InCluster, ("range" = Option<Range>, Query, description = "`hour` by default")),
    responses(
        (status = OK, description = "Its past and present pods together", body = Trend),
        (status = BAD_REQUEST, description = "The range is wrong", body = ErrorBody),
        (status = FORBIDDEN, description = "The caller may not list the namespace's pods", body = ErrorBody),
        (status = NOT_FOUND, description = "There is no such workload, or no `--prometheus-url`", body = ErrorBody),
        (status = SERVICE_UNAVAILABLE, description = "Prometheus failed, or took over 20 s", body = ErrorBody),
    ))]
pub(crate) async fn get_history(Target(context, key): Target, query: Pairs) -> Result<Json<Arc<Trend>>, Failure> {
    let max_wait = TREND_DEADLINE + Duration::from_secs(1);
    match service::prometheus_history::load(&context.authorized, &key, range(&query)?, max_wait).await? {
        Some(Cached { value: Some(trend), failure: None }) => Ok(Json(trend)),
        Some(Cached { failure, .. }) => {
            Err(ServiceError::Unavailable(failure.unwrap_or_else(|| "Prometheus has not answered.".to_owned())).into())
        }
        None => Err(ServiceError::NotFound("History needs --prometheus-url.".to_owned()).into()),
    }
}

pub(super) fn state_of(kept: &Result<Option<Cached<Trend>>, ServiceError>) -> TrendState {
    match kept {
        Ok(Some(Cached { value: Some(trend), failure })) => {
            TrendState::Loaded { trend: trend.clone(), failure: failure.clone() }
        }
        Ok(Some(Cached { failure, .. })) => failure.clone().map_or(TrendState::Loading, TrendState::Failed),
        Ok(None) => TrendState::NoPrometheus,
        Err(error) => TrendState::Failed(error.to_string()),
    }
}

pub(super) fn range(query: &Pairs) -> Result<Range, Failure> {
    let wrong = || Failure::bad_request("range must be hour, day or week.").at("range".to_owned());
    query.get("range").map_or(Ok(Range::default()), |text| Range::parse(text).ok_or_else(wrong))
}
