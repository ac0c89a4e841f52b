//! Serves the endpoints for kubelets and Prometheus. It also has a router for a separate listener with only those.

use std::sync::Arc;
use std::time::Instant;

use axum::Router;
use axum::body::Body;
use axum::extract::{MatchedPath, Request, State};
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use http_body_util::BodyExt;

use super::context::RequestContext;
use super::guards;
use crate::identity::Caller;
use crate::service::{Backends, Clusters, Focus};
use crate::telemetry::metrics::{self, OpenStream};

/// Returns the router of the operations listener, which needs no sign-in.
pub(crate) fn router(backends: Backends, allowed_hosts: &[String]) -> Router {
    let ready = async |State(backends): State<Backends>| readiness(backends.have_started());
    Router::new()
        .route("/startz", get(ready))
        .route("/readyz", get(ready))
        .route("/healthz", get("ok\n"))
        .route("/metrics", get(all_metrics))
        .layer(middleware::from_fn_with_state(Arc::<[String]>::from(allowed_hosts), guards::allowed_host))
        .with_state(backends)
}

/// Answers a readiness probe. The dashboard stays ready when it loses a cluster, because stale data with a banner is
/// better than no page.
pub(super) fn readiness(has_started: bool) -> (StatusCode, &'static str) {
    if has_started {
        (StatusCode::OK, "ok\n")
    } else {
        (StatusCode::SERVICE_UNAVAILABLE, "the first sync is not done\n")
    }
}

async fn all_metrics(State(backends): State<Backends>) -> Response {
    exposition(&backends.authorize(&Caller::Anyone, &Focus::Status).await)
}

/// Serves metrics on the dashboard's own listener. As on a page, the totals count only what the caller may see.
pub(super) async fn metrics(context: RequestContext) -> Response {
    exposition(&context.clusters)
}

fn exposition(clusters: &Clusters) -> Response {
    ([(CONTENT_TYPE, metrics::CONTENT_TYPE)], crate::service::metrics::render(clusters)).into_response()
}

pub(super) async fn measure(request: Request, next: Next) -> Response {
    let route = request.extensions().get::<MatchedPath>().cloned();
    let method = request.method().clone();
    let began = Instant::now();
    let response = next.run(request).await;
    let route = route.as_ref().map_or("other", MatchedPath::as_str);
    metrics::request_answered(route, &method, response.status(), began.elapsed());
    if response.headers().get(CONTENT_TYPE).is_none_or(|kind| kind != "text/event-stream") {
        return response;
    }
    let open = OpenStream::count();
    response.map(|body| {
        Body::new(body.map_frame(move |frame| {
            let _held_by_the_body = &open;
            frame
        }))
    })
}
