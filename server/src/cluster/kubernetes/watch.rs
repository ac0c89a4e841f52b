//! List, then watch, one resource. kube's watcher does not say when a watch has reopened or how far a list has got,
//! and gives up a whole page for one unreadable object.

use std::time::Duration;

use futures::{StreamExt, TryStreamExt};
use health::wire;
use http_body_util::BodyExt;
use kube::Client;
use serde::Deserialize;
use serde_json::value::RawValue;
use tokio::time::{Instant, sleep_until, timeout};
use tokio_util::codec::{FramedRead, LinesCodec};
use tokio_util::io::StreamReader;

use super::connection::{Connection, Session};
use super::pager::{LONGEST_OBJECT, Pager};
use super::request::{Call, collection_path, refusal, unreadable};
use crate::cluster::ClusterError;
use crate::index::{Arrival, Feed, FeedState, Resource};
use crate::now;
use crate::store::Store;

const PAGE_SIZE: u32 = 500;
/// The server ends each watch after this long, so one that lasts longer has stalled.
const WATCH_LIFETIME: Duration = Duration::from_secs(240);
const SHORTEST_PAUSE: Duration = Duration::from_millis(500);
const LONGEST_PAUSE: Duration = Duration::from_secs(15);
/// How often to try again what RBAC has refused.
const RIGHTS_PAUSE: Duration = Duration::from_secs(20);
const REINSTALL_PAUSE: Duration = Duration::from_secs(2);

pub struct Watcher {
    feed: Feed,
    /// The context's namespace, for when all of them are forbidden.
    own_namespace: String,
    connection: Connection,
    store: Store,
    position: Option<Position>,
}

/// Where the watch resumes.
struct Position {
    server: u64,
    namespace: Option<String>,
    version: String,
}

#[derive(Deserialize)]
struct WatchEvent<'a> {
    r#type: &'a str,
    #[serde(borrow)]
    object: &'a RawValue,
}

impl Watcher {
    pub fn new(feed: Feed, own_namespace: String, connection: Connection, store: Store) -> Self {
        Self { feed, own_namespace, connection, store, position: None }
    }

    pub async fn run(mut self) {
        let mut backoff = SHORTEST_PAUSE;
        loop {
            let session = self.connection.reachable().await;
            let began = Instant::now();
            let count = crate::metrics::watch_errors(&self.store, self.feed.resource);
            let pause = match self.step(&session).await.inspect_err(count) {
                Ok(()) => {
                    backoff = SHORTEST_PAUSE;
                    SHORTEST_PAUSE
                }
                // Discovery ends this watcher, unless the CRD is back by then.
                Err(error) if error.code() == Some(404) && self.feed.resource.custom().is_some() => {
                    self.position = None;
                    self.set(FeedState::Absent);
                    REINSTALL_PAUSE
                }
                Err(error) if matches!(error.code(), Some(403 | 404)) => {
                    // With a position, the list was allowed and only the watch is not.
                    let listed = self.position.take().is_some();
                    self.set(if listed { FeedState::Polled } else { FeedState::Forbidden });
                    RIGHTS_PAUSE
                }
                Err(error) => {
                    if error.code() == Some(410) {
                        self.position = None;
                    }
                    // A quiet event watch gets no bookmarks, so its expiry is routine and nothing was missed.
                    if error.code() != Some(410) || self.feed.resource != Resource::Event {
                        self.set(FeedState::Broken(error.to_string()));
                    }
                    let pause = backoff;
                    backoff = (backoff * 2).min(LONGEST_PAUSE);
                    pause
                }
            };
            tokio::select! {
                () = sleep_until(began + pause) => {}
                () = self.connection.lost() => backoff = SHORTEST_PAUSE,
            }
        }
    }

    async fn step(&mut self, session: &Session) -> Result<(), ClusterError> {
        if self.position.as_ref().is_none_or(|position| position.server != session.server) {
            self.position = None;
            self.position = Some(match self.list(session, self.feed.namespace.clone()).await {
                Err(error) if error.code() == Some(403) && self.feed.namespace.is_none() => {
                    self.list(session, Some(self.own_namespace.clone())).await?
                }
                listed => listed?,
            });
        }
        let mut connection = self.connection.clone();
        tokio::select! {
            watched = self.watch(&session.client) => watched,
            () = connection.lost() => Ok(()),
        }
    }

    async fn list(&self, session: &Session, namespace: Option<String>) -> Result<Position, ClusterError> {
        let listing = self.store.update(|index| index.begin_listing());
        let mut pager = Pager::new(self.collection(namespace.as_deref()), PAGE_SIZE);
        let (mut loaded, mut reached) = (0_u64, None::<String>);
        loop {
            let take = |item: &str| {
                let arrival = Arrival::read(self.feed.resource, item);
                loaded += 1;
                self.store.update(|index| {
                    // A list comes one namespace after another.
                    if let Arrival::Pod(pod) = &arrival
                        && reached.as_ref() != Some(&pod.namespace)
                        && let Some(finished) = reached.replace(pod.namespace.clone())
                    {
                        index.end_namespace(&self.feed, listing, &finished);
                    }
                    index.apply(arrival, now());
                });
            };
            let end = pager.page(&session.client, take).await?;
            let total = end.remaining_item_count.map(|remaining| loaded.saturating_add(remaining));
            self.store.update(|index| index.feeds.progress(&self.feed, loaded, total));
            if pager.token().is_none() {
                self.store.update(|index| index.end_listing(&self.feed, listing, namespace.clone()));
                return Ok(Position { server: session.server, namespace, version: end.resource_version });
            }
        }
    }

    /// `Ok` when the stream ends, for whatever reason: reopening it will tell if something is wrong.
    async fn watch(&mut self, client: &Client) -> Result<(), ClusterError> {
        let Some(position) = &self.position else { return Ok(()) };
        let call = self
            .collection(position.namespace.as_deref())
            .query("watch", true)
            .query("resourceVersion", &position.version)
            .query("allowWatchBookmarks", true)
            .query("timeoutSeconds", WATCH_LIFETIME.as_secs());
        let body = call.open(client).await?.into_body().into_data_stream().map_err(std::io::Error::other);
        self.set(FeedState::Live);
        let mut lines = FramedRead::new(StreamReader::new(body), LinesCodec::new_with_max_length(LONGEST_OBJECT));
        let follow = async {
            while let Some(Ok(line)) = lines.next().await {
                self.take(&line)?;
            }
            Ok(())
        };
        timeout(WATCH_LIFETIME + Duration::from_secs(10), follow).await.unwrap_or(Ok(()))
    }

    fn take(&mut self, line: &str) -> Result<(), ClusterError> {
        let event: WatchEvent<'_> = serde_json::from_str(line).map_err(|_| unreadable())?;
        let (resource, json) = (self.feed.resource, event.object.get());
        if event.r#type == "ERROR" {
            // Whatever the cause, what was missed can only be had from a new list.
            return Err(refusal(410, json.as_bytes()));
        }
        let identity = wire::identity(json).map_err(|_| unreadable())?;
        match event.r#type {
            "ADDED" | "MODIFIED" => {
                let arrival = Arrival::read(resource, json);
                self.store.update(|index| index.apply(arrival, now()));
            }
            "DELETED" => self.store.update(|index| index.remove(resource, &identity.namespace, &identity.name, now())),
            _ => {}
        }
        if let Some(position) = &mut self.position {
            position.version = identity.resource_version.into_owned();
        }
        Ok(())
    }

    fn collection(&self, namespace: Option<&str>) -> Call {
        let selector = self.feed.resource.custom().and_then(|custom| custom.selector);
        let call = Call::get(collection_path(self.feed.resource, namespace));
        selector.into_iter().fold(call, |call, selector| call.query("labelSelector", selector))
    }

    fn set(&self, state: FeedState) {
        self.store.update(|index| index.set_feed(&self.feed, state));
    }
}
