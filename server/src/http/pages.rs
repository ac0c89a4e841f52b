//! The pages that only read. Their streams load the same models.

use app::pages::{FleetPage, LogsPage, WorkloadPage, WorkloadView};
use axum::http::StatusCode;
use axum::response::Response;
use health::Key;
use health::fleet::Query;

use super::error::{Failure, status_of};
use super::extract::{Pairs, Target};
use super::visit::Visit;
use crate::service::LOG_LINES;

pub fn load_fleet(visit: &Visit, query: Query) -> FleetPage {
    let listing = visit.clusters.fleet(&query);
    visit.clusters.attend(&listing);
    FleetPage { listing, namespaces: visit.clusters.namespaces(), query }
}

pub async fn load_workload(visit: &Visit, key: Key, view: WorkloadView) -> WorkloadPage {
    WorkloadPage { detail: visit.service.workload(&key).await.ok(), key, view, receipt: None }
}

pub async fn fleet(visit: Visit, query: Pairs) -> Result<Response, Failure> {
    Ok(visit.show(StatusCode::OK, &load_fleet(&visit, query.fleet_query()?)))
}

/// A missing workload still gets a live page, which fills in when it appears.
pub async fn workload(Target(visit, key): Target, query: Pairs) -> Result<Response, Failure> {
    let page = load_workload(&visit, key, query.workload_view()?).await;
    let status = match visit.service.check_may_see(&page.key) {
        Err(unchecked) => status_of(&unchecked),
        Ok(()) if page.detail.is_none() && visit.service.status().is_synced() => StatusCode::NOT_FOUND,
        Ok(()) => StatusCode::OK,
    };
    Ok(visit.show(status, &page))
}

pub async fn logs(Target(visit, key): Target, query: Pairs) -> Result<Response, Failure> {
    let (pod, container) = (query.require("pod")?.to_owned(), query.require("container")?.to_owned());
    let previous = query.flag("previous")?;
    let text = visit.service.logs(&key, &pod, &container, previous).await;
    let status = text.as_ref().map_or_else(status_of, |_| StatusCode::OK);
    let text = text.map_err(|error| error.to_string());
    Ok(visit.show(status, &LogsPage { key, pod, container, previous, line_limit: LOG_LINES, text }))
}
