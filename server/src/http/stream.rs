//! Serves one event stream for each open page. A message lists the regions that changed, as HTML.
//!
//! A stream has no queue. It renders the current state when its client is ready for more, so a slow client costs
//! nothing.

use std::convert::Infallible;
use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;
use std::time::Duration;

use app::live::{HEARTBEAT_EVENT, HEARTBEAT_INTERVAL};
use app::pages::{FleetPage, Page, Withdrawal, render_regions};
use axum::extract::{Path, State};
use axum::http::request::Parts;
use axum::response::sse::{Event, KeepAlive, Sse};
use axum::response::{IntoResponse, Response};
use futures::StreamExt;
use futures::future::Either;
use health::view::ClusterStatus;
use health::view::fleet::Listing;
use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

use super::App;
use super::context::{RequestContext, RequestScope};
use super::error::Failure;
use super::extract::Pairs;
use super::pages::load_fleet;
use crate::identity::Caller;
use crate::service::grounds::Grounds;
use crate::service::{Changes, Focus, Version};

/// No event announces a change of rights, so a page is reloaded this often even when nothing happens.
const RECHECK: Duration = Duration::from_secs(5);

pub(crate) async fn fleet(State(app): State<App>, query: Pairs, parts: Parts) -> Result<Response, Failure> {
    let scope = RequestScope::of_fleet_page(&parts, &app)?;
    let query = query.fleet_query()?;
    let last_confirmed = Arc::new(Mutex::new((Listing::default(), Arc::default())));
    Ok(follow(scope, move |context| {
        let (query, last_confirmed) = (query.clone(), last_confirmed.clone());
        async move {
            let mut page = load_fleet(&context, query).await;
            let is_confirmed = context.clusters.confirm(&mut page.listing).await;
            // The totals and the namespaces change only while every right behind them is confirmed.
            let (totals, namespaces) = &mut *last_confirmed.lock();
            if is_confirmed {
                *totals = Listing { items: Vec::new(), ..page.listing };
                *namespaces = page.namespaces.clone();
                return page;
            }
            let listing = Listing { items: page.listing.items, ..*totals };
            FleetPage { listing, namespaces: namespaces.clone(), query: page.query }
        }
    }))
}

pub(crate) async fn status(State(app): State<App>, parts: Parts) -> Result<Response, Failure> {
    Ok(follow(RequestScope::of(&parts, &app, Focus::Status)?, |_| std::future::ready(Withdrawal::default())))
}

/// Serves the stream of a page of one moment, for a signed-in user.
pub(crate) async fn status_and_rights(
    State(app): State<App>,
    Path(grounds): Path<String>,
    parts: Parts,
) -> Result<Response, Failure> {
    let grounds = Arc::new(Grounds::decode(&grounds).ok_or_else(|| Failure::bad_request("Reload the page."))?);
    Ok(follow(RequestScope::of(&parts, &app, Focus::Status)?, move |context| {
        let grounds = grounds.clone();
        async move { Withdrawal { has_happened: grounds.are_withdrawn(&context.clusters).await } }
    }))
}

struct Follower<P, L> {
    scope: RequestScope,
    load: L,
    changes: Changes,
    /// The result of [`RequestScope::page_version`] from just before the page was last loaded.
    loaded_at: Option<Version>,
    shown: Option<(P, Vec<ClusterStatus>)>,
    /// A hash of each region as last sent.
    sent: Vec<u64>,
    hasher: RandomState,
}

pub(super) fn follow<P, L, F>(scope: RequestScope, load: L) -> Response
where
    P: Page + PartialEq + Send + 'static,
    L: Fn(RequestContext) -> F + Send + 'static,
    F: Future<Output = P> + Send,
{
    let stopped = ended(scope.app.stopping.clone(), &scope.caller);
    let changes = scope.changes();
    let follower =
        Follower { scope, load, changes, loaded_at: None, shown: None, sent: Vec::new(), hasher: RandomState::new() };
    let messages = futures::stream::unfold(follower, |mut follower| async move {
        loop {
            if follower.shown.is_some() {
                tokio::time::sleep(P::REDRAW_INTERVAL).await;
                let Follower { scope, changes, loaded_at, .. } = &mut follower;
                _ = tokio::time::timeout(RECHECK, wait_for_change(scope, changes, loaded_at.as_ref())).await;
            }
            follower.loaded_at = follower.scope.page_version();
            let context = follower.scope.clone().authorize().await;
            follower.scope.mark_open();
            let page = (follower.load)(context.clone()).await;
            let regions = follower.changed_regions(&context, page);
            if !regions.is_empty() {
                let event = Event::default().retry(Duration::from_secs(1)).json_data(regions).ok()?;
                return Some((Ok::<_, Infallible>(event), follower));
            }
        }
    });
    // The heartbeat is an event, because a script cannot see an SSE comment. The page needs it to detect a dead stream.
    let heartbeat = Event::default().comment("").event(HEARTBEAT_EVENT).data("[]");
    let keep_alive = KeepAlive::new().interval(HEARTBEAT_INTERVAL).event(heartbeat);
    Sse::new(messages.take_until(stopped)).keep_alive(keep_alive).into_response()
}

/// Waits for a change. A workload's page ignores changes to other workloads.
async fn wait_for_change(scope: &RequestScope, changes: &mut Changes, loaded_at: Option<&Version>) {
    changes.next().await;
    while loaded_at.is_some() && scope.page_version().as_ref() == loaded_at {
        changes.next().await;
    }
}

/// Completes when the process stops, or the caller's session ends.
pub(super) fn ended(stopping: CancellationToken, caller: &Caller) -> impl Future<Output = ()> + use<> {
    let session_ended = match caller {
        Caller::Anyone => Either::Left(std::future::pending()),
        Caller::Person { session, .. } => Either::Right(session.ended()),
    };
    async move { _ = stopping.run_until_cancelled(session_ended).await }
}

impl<P: Page + PartialEq, L> Follower<P, L> {
    fn changed_regions(&mut self, context: &RequestContext, page: P) -> Vec<String> {
        let statuses = context.clusters.statuses();
        if self.shown.as_ref().is_some_and(|(shown, before)| *shown == page && *before == statuses) {
            return Vec::new();
        }
        // Rows are marked when their cluster goes stale, so they must be rendered again even if they have not changed.
        let is_stale = |status: &ClusterStatus| status.outage.is_some();
        let kept =
            self.shown.as_ref().filter(|(_, before)| before.iter().map(is_stale).eq(statuses.iter().map(is_stale)));
        let regions = render_regions(&context.site(), &context.frame(), &page, kept.map(|(shown, _)| shown));
        let hashes = regions.iter().map(|html| self.hasher.hash_one(html)).collect();
        let before = std::mem::replace(&mut self.sent, hashes);
        self.shown = Some((page, statuses));
        let changed = regions.into_iter().enumerate().filter(|(place, _)| before.get(*place) != self.sent.get(*place));
        changed.map(|(_, html)| html).collect()
    }
}
