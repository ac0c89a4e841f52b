//! Defines the route table and the order of the middleware.

mod activity;
mod api;
mod assets;
mod base_path;
mod budgets;
mod comparison;
mod connections;
mod context;
mod editing;
mod error;
mod error_page;
mod extract;
mod guards;
mod headers;
mod investigation;
pub(crate) mod operations;
mod pages;
mod patches;
mod prometheus_history;
mod receipt;
mod recommendation;
mod report;
mod review;
mod revisions;
pub(crate) mod sign_in;
mod stream;
mod try_probe;
mod workload;

use std::sync::Arc;

use axum::extract::{DefaultBodyLimit, State};
use axum::handler::Handler;
use axum::routing::get;
use axum::{Router, middleware};
use tokio_util::sync::CancellationToken;
use tower_http::catch_panic::CatchPanicLayer;
use tower_http::compression::CompressionLayer;
use tower_http::csrf::CsrfLayer;

pub(crate) use self::connections::serve;
use self::context::App;
use crate::service::Backends;

/// A form carries three copies of a setting, and etcd stores at most 1.5 MiB.
pub(crate) const BODY_LIMIT: usize = 4 << 20;

#[derive(Clone, Default)]
pub(crate) struct Options {
    pub(crate) allowed_hosts: Vec<String>,
    /// The path prefix, such as `/probes`. It may be empty.
    pub(crate) base_path: String,
    pub(crate) stopping: CancellationToken,
    pub(crate) sign_in: sign_in::SignIn,
}

pub(crate) fn router(backends: Backends, Options { allowed_hosts, base_path, stopping, sign_in }: Options) -> Router {
    let allowed_hosts: Vec<String> = allowed_hosts.into_iter().chain(sign_in.public_host()).collect();
    let gate = sign_in::Gate::new(sign_in, &base_path, backends.token_reviewer());
    let app = App::new(backends, stopping, base_path.into());
    let upload = DefaultBodyLimit::max(comparison::UPLOAD_LIMIT);
    let routes = Router::new()
        .route("/", get(pages::fleet))
        .route("/workloads/{namespace}/{kind}/{name}", get(workload::page).post(review::review_or_apply))
        .route("/workloads/{namespace}/{kind}/{name}/live", get(workload::stream))
        .route("/workloads/{namespace}/{kind}/{name}/settings", get(workload::page))
        .route("/workloads/{namespace}/{kind}/{name}/settings/live", get(workload::stream))
        .route("/workloads/{namespace}/{kind}/{name}/timing", get(workload::page))
        .route("/workloads/{namespace}/{kind}/{name}/timing/live", get(workload::stream))
        .route("/workloads/{namespace}/{kind}/{name}/history", get(workload::page))
        .route("/workloads/{namespace}/{kind}/{name}/history/live", get(workload::stream))
        .route("/workloads/{namespace}/{kind}/{name}/revisions", get(workload::page))
        .route("/workloads/{namespace}/{kind}/{name}/revisions/live", get(workload::stream))
        .route("/workloads/{namespace}/{kind}/{name}/edit", get(editing::open_one).post(editing::submit))
        .route("/workloads/{namespace}/{kind}/{name}/investigation", get(investigation::open).post(investigation::run))
        .route("/workloads/{namespace}/{kind}/{name}/logs", get(pages::logs))
        .route("/workloads/{namespace}/{kind}/{name}/patch", get(patches::page))
        .route("/workloads/{namespace}/{kind}/{name}/recommendation", get(recommendation::page))
        .route("/workloads/{namespace}/{kind}/{name}/settings/edit", get(editing::open_all).post(editing::submit))
        .route("/workloads/{namespace}/{kind}/{name}/try", get(try_probe::open).post(try_probe::run))
        .route("/activity", get(activity::page))
        .route("/metrics", get(operations::metrics))
        .route("/report", get(report::page).post(comparison::page.layer(upload)))
        .route("/live/activity", get(activity::stream))
        .route("/live/fleet", get(stream::fleet))
        .route("/live/status", get(stream::status))
        .route("/live/status/{grounds}", get(stream::status_and_rights))
        .merge(api::routes(&app.base_path))
        .layer(DefaultBodyLimit::max(BODY_LIMIT))
        .layer(middleware::from_fn_with_state(budgets::Budgets::default(), budgets::keep))
        .layer(CatchPanicLayer::new())
        .layer(middleware::from_fn_with_state(app.clone(), error_page::present))
        .layer(middleware::from_fn_with_state(gate.clone(), sign_in::admit));
    // Only these routes need no sign-in. The others are merged last, so that an unknown path needs sign-in too.
    let routes = Router::new()
        .route("/assets/{version}/{name}", get(assets::serve))
        .route("/startz", get(async |State(app): State<App>| operations::readiness(app.has_started())))
        .route("/readyz", get(async |State(app): State<App>| operations::readiness(app.has_started())))
        .route("/healthz", get("ok\n"))
        .merge(sign_in::routes(&gate))
        .merge(routes)
        .layer(CsrfLayer::new())
        .layer(CatchPanicLayer::new())
        .layer(middleware::from_fn_with_state(gate, sign_in::present))
        .layer(middleware::from_fn_with_state(Arc::from(allowed_hosts), guards::allowed_host))
        .layer(middleware::map_response(guards::security_headers))
        .layer(middleware::from_fn(operations::measure))
        .layer(CompressionLayer::new())
        .with_state(app.clone());
    base_path::mount(app.base_path, routes)
}
