//! One event stream for each open page. A message is a list of the regions that changed, as HTML.
//!
//! A stream holds no queue: it draws the present state when its client is ready for more, so a slow client costs nothing.

use std::convert::Infallible;
use std::hash::{BuildHasher, RandomState};
use std::time::Duration;

use app::pages::{NoticePage, Page, render_regions_at};
use axum::extract::State;
use axum::response::sse::{Event, KeepAlive, Sse};
use axum::response::{IntoResponse, Response};
use futures::StreamExt;
use health::view::ClusterStatus;
use tokio::sync::watch;

use super::App;
use super::error::Failure;
use super::extract::{Pairs, Target};
use super::pages::{load_fleet, load_workload};

/// A page is redrawn no more often than this.
const PACE: Duration = Duration::from_millis(200);
/// Rights change without any event, so a page is looked at this often even when nothing happens.
const RECHECK: Duration = Duration::from_secs(20);

pub async fn fleet(State(app): State<App>, query: Pairs) -> Result<Response, Failure> {
    let query = query.fleet_query()?;
    Ok(follow(app, move |app| std::future::ready(load_fleet(&app, query.clone()))))
}

pub async fn workload(State(app): State<App>, Target(key): Target, query: Pairs) -> Result<Response, Failure> {
    let view = query.workload_view()?;
    Ok(follow(app, move |app| {
        let key = key.clone();
        async move { load_workload(&app, key, view).await }
    }))
}

pub async fn status(State(app): State<App>) -> Response {
    follow(app, |_| std::future::ready(NoticePage::default()))
}

struct Follower<P, L> {
    app: App,
    load: L,
    changes: watch::Receiver<()>,
    shown: Option<(P, ClusterStatus)>,
    /// A hash of each region as last sent.
    sent: Vec<u64>,
    hasher: RandomState,
}

fn follow<P, L, F>(app: App, load: L) -> Response
where
    P: Page + PartialEq + Send + 'static,
    L: Fn(App) -> F + Send + 'static,
    F: Future<Output = P> + Send,
{
    let stopped = app.stopping.clone().cancelled_owned();
    let changes = app.service.changes();
    let follower = Follower { app, load, changes, shown: None, sent: Vec::new(), hasher: RandomState::new() };
    let messages = futures::stream::unfold(follower, |mut follower| async move {
        loop {
            if follower.shown.is_some() {
                tokio::time::sleep(PACE).await;
                _ = tokio::time::timeout(RECHECK, follower.changes.changed()).await;
            }
            let page = (follower.load)(follower.app.clone()).await;
            let regions = follower.changed_regions(page);
            if !regions.is_empty() {
                let event = Event::default().retry(Duration::from_secs(1)).json_data(regions).ok()?;
                return Some((Ok::<_, Infallible>(event), follower));
            }
        }
    });
    Sse::new(messages.take_until(stopped)).keep_alive(KeepAlive::default()).into_response()
}

impl<P: Page + PartialEq, L> Follower<P, L> {
    fn changed_regions(&mut self, page: P) -> Vec<String> {
        let frame = self.app.frame();
        if self.shown.as_ref().is_some_and(|(shown, status)| *shown == page && *status == frame.status) {
            return Vec::new();
        }
        let regions = render_regions_at(&self.app.site(), &frame, &page, self.shown.as_ref().map(|(shown, _)| shown));
        let hashes = regions.iter().map(|html| self.hasher.hash_one(html)).collect();
        let before = std::mem::replace(&mut self.sent, hashes);
        self.shown = Some((page, frame.status));
        let changed = regions.into_iter().enumerate().filter(|(place, _)| before.get(*place) != self.sent.get(*place));
        changed.map(|(_, html)| html).collect()
    }
}
