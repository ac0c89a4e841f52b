//! Serves a workload's history, as a page and in the JSON API.

use std::sync::Arc;
use std::time::Duration;

use app::pages::{TrendPage, TrendState};
use axum::Json;
use axum::http::StatusCode;
use axum::response::Response;
use health::Key;
use health::trend::{Range, Trend};

use super::api::{InCluster, WorkloadPath};
use super::context::RequestContext;
use super::error::{ErrorBody, Failure, status_of};
use super::extract::{Pairs, Target};
use super::stream::follow;
use crate::service::{self, Cached, ServiceError, TREND_DEADLINE};

/// A fast Prometheus answers within this time, so a page without JavaScript needs no reload.
const PAGE_TIMEOUT: Duration = Duration::from_millis(250);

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
    match service::trend::load(&context.authorized, &key, range(&query)?, max_wait).await? {
        Some(Cached { value: Some(trend), failure: None }) => Ok(Json(trend)),
        Some(Cached { failure, .. }) => {
            Err(ServiceError::Unavailable(failure.unwrap_or_else(|| "Prometheus has not answered.".to_owned())).into())
        }
        None => Err(ServiceError::NotFound("History needs --prometheus-url.".to_owned()).into()),
    }
}

pub(crate) async fn page(Target(context, key): Target, query: Pairs) -> Result<Response, Failure> {
    let (status, page) = load(&context, key, range(&query)?, PAGE_TIMEOUT).await;
    Ok(context.show(status, &page))
}

pub(crate) async fn stream(Target(context, key): Target, query: Pairs) -> Result<Response, Failure> {
    let range = range(&query)?;
    Ok(follow(context.scope, move |context| {
        let key = key.clone();
        async move { load(&context, key, range, Duration::ZERO).await.1 }
    }))
}

async fn load(context: &RequestContext, key: Key, range: Range, max_wait: Duration) -> (StatusCode, TrendPage) {
    let kept = service::trend::load(&context.authorized, &key, range, max_wait).await;
    let status = kept.as_ref().map_or_else(status_of, |_| StatusCode::OK);
    let state = match kept {
        Ok(Some(Cached { value: Some(trend), failure })) => TrendState::Loaded { trend, failure },
        Ok(Some(Cached { failure, .. })) => failure.map_or(TrendState::Loading, TrendState::Failed),
        Ok(None) => TrendState::NoPrometheus,
        Err(error) => TrendState::Failed(error.to_string()),
    };
    (status, TrendPage { key, range, state })
}

fn range(query: &Pairs) -> Result<Range, Failure> {
    let wrong = || Failure::bad_request("range must be hour, day or week.").at("range".to_owned());
    query.get("range").map_or(Ok(Range::default()), |text| Range::parse(text).ok_or_else(wrong))
}
