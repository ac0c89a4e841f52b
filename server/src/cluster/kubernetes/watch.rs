//! Lists one resource, and then watches it.
//!
//! kube's `watcher` could replace this module if it reported when a watch has reopened and how much of a list has
//! loaded. The pages need both to say whether the data is current. `watcher` also drops a whole page for one unreadable
//! object, unless each object is wrapped in a guard: <https://github.com/kube-rs/kube/issues/774>.

use std::time::Duration;

use futures::{StreamExt, TryStreamExt};
use health::{Kind, Time, parse};
use http_body_util::BodyExt;
use kube::Client;
use serde::Deserialize;
use serde_json::value::RawValue;
use tokio::time::{Instant, sleep, timeout_at};
use tokio_util::codec::{FramedRead, LinesCodec, LinesCodecError};
use tokio_util::io::StreamReader;

use super::backoff::Backoff;
use super::connection::{Connection, Session};
use super::pager::{MAX_OBJECT_SIZE, Pager};
use super::request::{Call, collection_path, refusal, unreadable};
use crate::cluster::ClusterError;
use crate::index::store::Store;
use crate::index::{EVIDENCE, Resource, SlimObject, WatchState, WatchTarget};
use crate::telemetry::metrics;

const PAGE_SIZE: u32 = 500;
/// The server ends each watch after this long, so a watch that lasts longer has stalled. There is no other way to tell
/// a dead connection from a quiet one. Also, the server checks credentials and rights only when a watch opens.
const WATCH_LIFETIME: Duration = Duration::from_secs(20);
const MAX_WATCH_LIFETIME: Duration = Duration::from_secs(240);
/// The lifetime of the first watch after a stall. The data counts as current once it gives an event or ends on time.
const TRIAL_LIFETIME: Duration = Duration::from_secs(2);
const OVERDUE: Duration = Duration::from_secs(10);
const MIN_PAUSE: Duration = Duration::from_millis(500);
/// The delay before retrying a request that RBAC has refused.
const RIGHTS_PAUSE: Duration = Duration::from_secs(20);
const REINSTALL_PAUSE: Duration = Duration::from_secs(2);
/// The delay before a refusal is checked again. An API server that has just started refuses everyone for a moment.
const REFUSAL_RECHECK_PAUSE: Duration = Duration::from_secs(3);
/// After this many consecutive failures, a custom kind is reported as a gap and no longer makes the whole cluster
/// stale.
const CUSTOM_KIND_FAILURES: u32 = 4;
/// The other lists wait at most this long for the workloads, so that the API server first sends what fills the screen.
const HEAD_START: Duration = Duration::from_secs(6);

pub(crate) struct Watcher {
    target: WatchTarget,
    /// The context's namespace. The watcher falls back to it if it may not list all namespaces.
    own_namespace: String,
    connection: Connection,
    store: Store,
    position: Option<Position>,
    backoff: Backoff,
    stalled: bool,
    /// The reason of the last failure that was logged. It is cleared when the watch is live again.
    logged_failure: Option<&'static str>,
    /// The last time at which the watch was known to be up to date.
    current_at: Option<Time>,
}

/// The position at which the watch resumes.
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

/// Returns whether the objects of `resource` are mostly evidence for a row, rather than rows themselves.
fn is_evidence(resource: Resource) -> bool {
    let mut pod_owners = Kind::ALL.into_iter().filter_map(|kind| kind.facts().through).map(Resource::Workload);
    EVIDENCE.contains(&resource) || pod_owners.any(|pod_owner| pod_owner == resource)
}

impl Watcher {
    pub(crate) fn new(target: WatchTarget, own_namespace: String, connection: Connection, store: Store) -> Self {
        Self {
            target,
            own_namespace,
            connection,
            store,
            position: None,
            backoff: Backoff::default(),
            stalled: false,
            logged_failure: None,
            current_at: None,
        }
    }

    pub(crate) async fn run(mut self) {
        if is_evidence(self.target.resource) {
            let rows = || Resource::all().filter(|resource| !is_evidence(*resource) && resource.custom().is_none());
            self.store.wait_until(HEAD_START, |index| rows().all(|resource| !index.watches.awaits(resource))).await;
        }
        loop {
            let session = self.connection.reachable().await;
            let began = Instant::now();
            let resumed = self.position.is_some();
            let pause = match self.step(&session).await {
                Ok(()) => {
                    self.backoff.reset();
                    MIN_PAUSE.saturating_sub(began.elapsed())
                }
                Err(error) => {
                    self.report_failure(&error, resumed);
                    self.recover_from(&error, resumed)
                }
            };
            tokio::select! {
                () = sleep(pause) => {}
                () = self.connection.lost() => self.backoff.reset(),
            }
        }
    }

    /// Counts every failure, but logs it only if its reason is new, so that a lasting fault does not fill the log.
    fn report_failure(&mut self, error: &ClusterError, resumed: bool) {
        let cluster = self.cluster_name();
        let kind = self.target.resource.slug();
        let reason = error.reason_label();
        metrics::watch_failed(&cluster, kind, reason);
        if !self.is_routine(error, resumed) && self.logged_failure.replace(reason) != Some(reason) {
            tracing::warn!(cluster, kind, namespace = self.target.namespace, reason, %error, "a watch failed");
        }
    }

    fn go_live(&mut self) {
        self.set(WatchState::Live);
        if self.logged_failure.take().is_some() {
            let kind = self.target.resource.slug();
            tracing::info!(
                cluster = self.cluster_name(),
                kind,
                namespace = self.target.namespace,
                "a watch works again"
            );
        }
    }

    fn cluster_name(&self) -> String {
        self.store.read(|index| index.cluster().to_owned())
    }

    /// Returns whether the error is the normal expiry of an event watch. A quiet event watch gets no bookmarks, so it
    /// expires although nothing was missed.
    fn is_routine(&self, error: &ClusterError, resumed: bool) -> bool {
        error.code() == Some(410) && resumed && self.target.resource == Resource::Event
    }

    /// Handles an error, and returns the delay before the next step. `resumed` is true if the failed step began with a
    /// position.
    fn recover_from(&mut self, error: &ClusterError, resumed: bool) -> Duration {
        let is_custom = self.target.resource.custom().is_some();
        match error.code() {
            // Discovery will stop this watcher, unless the CRD has been installed again by then.
            Some(404) if is_custom => {
                self.position = None;
                self.set(WatchState::Absent);
                REINSTALL_PAUSE
            }
            Some(403 | 404) if resumed => {
                self.position = None;
                self.fall_behind(error);
                REFUSAL_RECHECK_PAUSE
            }
            Some(403 | 404) => {
                // If there is a position, the list was allowed and only the watch was refused.
                let listed = self.position.take().is_some();
                self.set(if listed { WatchState::Polled } else { WatchState::Forbidden });
                RIGHTS_PAUSE
            }
            code => {
                if code == Some(410) {
                    self.position = None;
                }
                if is_custom && self.backoff.failures() >= CUSTOM_KIND_FAILURES {
                    self.set(WatchState::Failing(error.to_string()));
                } else if !self.is_routine(error, resumed) {
                    self.fall_behind(error);
                }
                self.backoff.after(error)
            }
        }
    }

    async fn step(&mut self, session: &Session) -> Result<(), ClusterError> {
        if self.may_widen(session).await {
            self.position = None;
        }
        if self.position.as_ref().is_none_or(|position| position.server != session.server) {
            self.position = None;
            self.position = Some(match self.list(session, self.target.namespace.clone()).await {
                Err(error) if error.code() == Some(403) && self.target.namespace.is_none() => {
                    self.list(session, Some(self.own_namespace.clone())).await?
                }
                listed => listed?,
            });
            self.current_at = Some(self.store.now());
        }
        let mut connection = self.connection.clone();
        tokio::select! {
            watched = self.watch(&session.client) => watched,
            () = connection.lost() => Ok(()),
        }
    }

    /// Returns whether a watch that fell back to one namespace may now read all namespaces.
    async fn may_widen(&self, session: &Session) -> bool {
        self.position.as_ref().is_some_and(|position| position.namespace != self.target.namespace)
            && self.collection(None).query("limit", 1).send(&session.client).await.is_ok()
    }

    async fn list(&self, session: &Session, namespace: Option<String>) -> Result<Position, ClusterError> {
        let generation = self.store.update(|index| index.objects.begin_list());
        let mut pager = Pager::new(self.collection(namespace.as_deref()), PAGE_SIZE);
        let mut loaded = 0_u64;
        let mut reached = None::<String>;
        loop {
            let take = |item: &str| {
                let slim_object = SlimObject::read(self.target.resource, item);
                loaded += 1;
                self.store.update(|index| {
                    // A list is sorted by namespace, so a new namespace means that the previous one is complete.
                    if let SlimObject::Pod(pod) = &slim_object
                        && reached.as_ref() != Some(&pod.namespace)
                        && let Some(finished) = reached.replace(pod.namespace.clone())
                    {
                        index.end_namespace(&self.target, generation, &finished);
                    }
                    index.apply(slim_object, self.store.now());
                });
            };
            let end = pager.page(&session.client, take).await?;
            let total = end.remaining_item_count.map(|remaining| loaded.saturating_add(remaining));
            self.store.update(|index| index.watches.progress(&self.target, loaded, total));
            if pager.token().is_none() {
                self.store.update(|index| index.end_list(&self.target, generation, namespace.clone()));
                return Ok(Position { server: session.server, namespace, version: end.resource_version });
            }
        }
    }

    /// Runs one watch. Returns `Ok` when the stream ends or breaks, because reopening it will show any real error.
    async fn watch(&mut self, client: &Client) -> Result<(), ClusterError> {
        let Some(position) = &self.position else { return Ok(()) };
        let lifetime = self.lifetime();
        let call = self
            .collection(position.namespace.as_deref())
            .query("watch", true)
            .query("resourceVersion", &position.version)
            .query("allowWatchBookmarks", true)
            .query("timeoutSeconds", lifetime.as_secs());
        let body = call.open(client).await?.into_body().into_data_stream().map_err(std::io::Error::other);
        if !self.stalled {
            self.go_live();
        }
        let mut lines = FramedRead::new(StreamReader::new(body), LinesCodec::new_with_max_length(MAX_OBJECT_SIZE));
        let end = Instant::now() + lifetime;
        loop {
            // A watch that is still delivering a backlog is late, but not stalled.
            let Ok(next) = timeout_at(end.max(Instant::now()) + OVERDUE, lines.next()).await else {
                self.stalled = true;
                return Err(ClusterError::NoAnswer("the watch has stalled".to_owned()));
            };
            match &next {
                Some(Ok(line)) => self.take(line)?,
                Some(Err(LinesCodecError::MaxLineLengthExceeded)) => {
                    return Err(ClusterError::refused(410, format!("an object is over {} MiB", MAX_OBJECT_SIZE >> 20)));
                }
                Some(Err(LinesCodecError::Io(_))) => return Ok(()),
                None => {}
            }
            self.current_at = Some(self.store.now());
            if std::mem::take(&mut self.stalled) {
                self.go_live();
            }
            if next.is_none() {
                return Ok(());
            }
        }
    }

    /// Returns the lifetime of the next watch. It grows with the number of watches, so that together they reopen about
    /// once a second.
    fn lifetime(&self) -> Duration {
        if self.stalled {
            return TRIAL_LIFETIME;
        }
        Duration::from_secs(self.store.read(|index| index.watches.count()) as u64)
            .clamp(WATCH_LIFETIME, MAX_WATCH_LIFETIME)
    }

    fn take(&mut self, line: &str) -> Result<(), ClusterError> {
        let event: WatchEvent<'_> = serde_json::from_str(line).map_err(|_| unreadable())?;
        let resource = self.target.resource;
        let json = event.object.get();
        if event.r#type == "ERROR" {
            // Every error is treated as an expired watch, because only a new list can recover what was missed.
            return Err(refusal(410, json.as_bytes()));
        }
        let identity = parse::identity(json).map_err(|_| unreadable())?;
        match event.r#type {
            "ADDED" | "MODIFIED" => {
                let slim_object = SlimObject::read(resource, json);
                self.store.update(|index| index.apply(slim_object, self.store.now()));
            }
            "DELETED" => self
                .store
                .update(|index| index.objects.remove(resource, &identity.namespace, &identity.name, self.store.now())),
            _ => {}
        }
        if let Some(position) = &mut self.position {
            position.version = identity.resource_version.into_owned();
        }
        Ok(())
    }

    fn collection(&self, namespace: Option<&str>) -> Call {
        let selector = self.target.resource.custom().and_then(|custom| custom.selector);
        let call = Call::get(collection_path(self.target.resource, namespace));
        selector.into_iter().fold(call, |call, selector| call.query("labelSelector", selector))
    }

    fn fall_behind(&self, error: &ClusterError) {
        self.store.update(|index| index.watches.fall_behind(&self.target, error.to_string(), self.current_at));
    }

    fn set(&self, state: WatchState) {
        self.store.update(|index| index.set_watch_state(&self.target, state));
    }
}
