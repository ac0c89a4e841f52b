//! What kubelets and Prometheus ask, and a router with nothing else for a listener of their own.

use std::sync::Arc;
use std::time::Instant;

use axum::Router;
use axum::body::Body;
use axum::extract::{FromRef, MatchedPath, Request, State};
use axum::http::header::CONTENT_TYPE;
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use http_body_util::BodyExt;

use super::context::RequestContext;
use super::{App, guards, synced};
use crate::service::Clusters;
use crate::telemetry::metrics::{self, OpenStream};

impl FromRef<App> for Clusters {
    fn from_ref(app: &App) -> Self {
        app.clusters.clone()
    }
}

/// Nobody signs in here.
pub fn router(clusters: Clusters, allowed_hosts: &[String]) -> Router {
    Router::new()
        .route("/startz", get(synced))
        .route("/readyz", get(synced))
        .route("/healthz", get("ok\n"))
        .route("/metrics", get(async |State(clusters): State<Clusters>| exposition(&clusters)))
        .layer(middleware::from_fn_with_state(Arc::<[String]>::from(allowed_hosts), guards::allowed_host))
        .with_state(clusters)
}

/// On the dashboard's own listener, where totals are the caller's, as they are on a page.
pub(super) async fn metrics(context: RequestContext) -> Response {
    exposition(&context.clusters)
}

fn exposition(clusters: &Clusters) -> Response {
    ([(CONTENT_TYPE, metrics::CONTENT_TYPE)], crate::service::metrics::render(clusters)).into_response()
}

pub(super) async fn measure(request: Request, next: Next) -> Response {
    let (route, method) = (request.extensions().get::<MatchedPath>().cloned(), request.method().clone());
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
