//! Serves the fleet page and the log page. The fleet's event stream loads the same model.

use app::pages::{FleetPage, LogsPage};
use axum::extract::State;
use axum::http::StatusCode;
use axum::http::request::Parts;
use axum::response::Response;
use health::view::fleet::{Query, page_start};

use super::App;
use super::context::{RequestContext, RequestScope};
use super::error::{Failure, status_of};
use super::extract::{Pairs, Target};
use crate::service::{self, LOG_LINES};

pub(crate) async fn load_fleet(context: &RequestContext, mut query: Query) -> FleetPage {
    let mut listing = context.clusters.fleet(&query);
    let offset = page_start(query.offset, query.limit, listing.total);
    if offset != query.offset {
        query.offset = offset;
        listing = context.clusters.fleet(&query);
    }
    context.clusters.mark_viewed(&listing);
    context.clusters.add_clues(&mut listing).await;
    FleetPage { listing, namespaces: context.clusters.namespaces(), query }
}

pub(crate) async fn fleet(State(app): State<App>, query: Pairs, parts: Parts) -> Result<Response, Failure> {
    let context = RequestScope::of_fleet_page(&parts, &app)?.authorize().await;
    Ok(context.show(StatusCode::OK, &load_fleet(&context, query.fleet_query()?).await))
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
