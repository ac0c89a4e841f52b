//! The pages that only read. Their streams load the same models.

use app::pages::{FleetPage, LogsPage, WorkloadPage, WorkloadView};
use axum::extract::State;
use axum::http::StatusCode;
use axum::response::Response;
use health::Key;
use health::fleet::Query;

use super::App;
use super::error::{Failure, status_of};
use super::extract::{Pairs, Target};
use crate::service::LOG_LINES;

pub fn load_fleet(app: &App, query: Query) -> FleetPage {
    let listing = app.service.fleet(&query);
    app.service.attend(&listing);
    FleetPage { listing, namespaces: app.service.namespaces(), query }
}

pub async fn load_workload(app: &App, key: Key, view: WorkloadView) -> WorkloadPage {
    WorkloadPage { detail: app.service.workload(&key).await.ok(), key, view, receipt: None }
}

pub async fn fleet(State(app): State<App>, query: Pairs) -> Result<Response, Failure> {
    Ok(app.show(StatusCode::OK, &load_fleet(&app, query.fleet_query()?)))
}

/// A missing workload still gets a live page, which fills in when it appears.
pub async fn workload(State(app): State<App>, Target(key): Target, query: Pairs) -> Result<Response, Failure> {
    let page = load_workload(&app, key, query.workload_view()?).await;
    let missing = page.detail.is_none() && app.service.status().is_synced();
    Ok(app.show(if missing { StatusCode::NOT_FOUND } else { StatusCode::OK }, &page))
}

pub async fn logs(State(app): State<App>, Target(key): Target, query: Pairs) -> Result<Response, Failure> {
    let (pod, container) = (query.require("pod")?.to_owned(), query.require("container")?.to_owned());
    let previous = query.flag("previous")?;
    let text = app.service.logs(&key, &pod, &container, previous).await;
    let status = text.as_ref().map_or_else(status_of, |_| StatusCode::OK);
    let text = text.map_err(|error| error.to_string());
    Ok(app.show(status, &LogsPage { key, pod, container, previous, line_limit: LOG_LINES, text }))
}
