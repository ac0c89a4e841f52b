//! Serves the read-only pages. Their event streams load the same models.

use std::sync::Arc;

use app::links;
use app::pages::{FleetPage, LogsPage, ShownReceipt, WorkloadPage, WorkloadView};
use axum::extract::State;
use axum::http::StatusCode;
use axum::http::request::Parts;
use axum::response::Response;
use health::Key;
use health::view::fleet::Query;
use health::view::receipt::Receipt;

use super::App;
use super::context::{RequestContext, RequestScope};
use super::error::{Failure, status_of};
use super::extract::{Pairs, Target};
use super::receipt::CarriedReceipt;
use crate::service::{self, LOG_LINES};

pub(crate) fn load_fleet(context: &RequestContext, query: Query) -> FleetPage {
    let listing = context.clusters.fleet(&query);
    context.clusters.mark_viewed(&listing);
    FleetPage { listing, namespaces: context.clusters.namespaces(), query }
}

/// Loads a workload's page. `receipt` is the receipt that the URL names, or `Some(None)` if it is no longer known.
pub(crate) async fn load_workload(
    context: &RequestContext,
    key: Key,
    view: WorkloadView,
    receipt: Option<Option<Arc<Receipt>>>,
) -> WorkloadPage {
    let detail = context.authorized.workload(&key).await.ok();
    let receipt = receipt.zip(detail.as_ref()).map(|(receipt, detail)| match receipt {
        Some(receipt) => ShownReceipt::Known {
            reverted: service::reviewed::reverted_since(&context.authorized, &receipt),
            receipt: if detail.access.sees_credentials() { receipt } else { Arc::new(receipt.redacted()) },
        },
        None => ShownReceipt::Forgotten,
    });
    WorkloadPage { detail, key, view, receipt }
}

pub(crate) async fn fleet(State(app): State<App>, query: Pairs, parts: Parts) -> Result<Response, Failure> {
    let context = RequestScope::of_fleet_page(&parts, &app)?.authorize().await;
    Ok(context.show(StatusCode::OK, &load_fleet(&context, query.fleet_query()?)))
}

/// Serves a workload's page. A missing workload still gets a live page, which updates when the workload appears.
pub(crate) async fn workload(
    Target(context, key): Target,
    query: Pairs,
    carried: CarriedReceipt,
) -> Result<Response, Failure> {
    let receipt = query.get(links::RECEIPT).map(|id| carried.find(&context, &key, id));
    let page = load_workload(&context, key, query.workload_view()?, receipt).await;
    let status = match context.authorized.check_may_see(&page.key) {
        Err(unchecked) => status_of(&unchecked),
        Ok(()) if page.detail.is_none() && context.authorized.status().is_synced() => StatusCode::NOT_FOUND,
        Ok(()) => StatusCode::OK,
    };
    Ok(context.show(status, &page))
}

pub(crate) async fn logs(Target(context, key): Target, query: Pairs) -> Result<Response, Failure> {
    let pod = query.require("pod")?.to_owned();
    let container = query.require("container")?.to_owned();
    let previous = query.flag("previous")?;
    let log = service::logs::read(&context.authorized, &key, &pod, &container, previous, LOG_LINES).await;
    let status = log.as_ref().map_or_else(status_of, |_| StatusCode::OK);
    let truncated = log.as_ref().is_ok_and(|log| log.truncated);
    let text = log.map(|log| log.text).map_err(|error| error.to_string());
    Ok(context.show(status, &LogsPage { key, pod, container, previous, line_limit: LOG_LINES, text, truncated }))
}
