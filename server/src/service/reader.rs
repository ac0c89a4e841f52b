//! Reads the logs, specs and CPU metrics that diagnoses want, with the dashboard's own rights and at a bounded rate.

mod pace;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use futures::future::{BoxFuture, Shared, join_all};
use health::record::logs::{LoggedLife, WantedLog};
use health::record::readings::{Content, Readable};
use health::text::words;
use health::{Key, Kind, parse};
use parking_lot::Mutex;
use tokio::time::{Instant, sleep, timeout_at};

use self::pace::Pace;
use super::rights::Rights;
use crate::cluster::{ClusterError, LogRequest, Permission};
use crate::counters::throttling::ThrottlingSource;
use crate::index::Node;
use crate::index::store::Store;

/// This is enough for a stack trace with its causes, and for the requests that were logged after it.
const LOG_LINES: u32 = 400;
const LOG_BYTES: usize = 256 << 10;
const TICK: Duration = Duration::from_millis(50);
/// Kubelets that do not answer can hold this many background requests.
const MAX_RUNNING: usize = 16;
/// A log can show that the spec is needed, so a caller waits for more than one round.
const MAX_ROUNDS: usize = 3;
const MESSAGE_LIMIT: usize = 200;
const GONE: &str = "The pod is gone";

pub(super) struct Reader {
    rights: Arc<Rights>,
    store: Store,
    throttling: Option<Arc<dyn ThrottlingSource>>,
    hides_logs: bool,
    log_pace: Pace,
    /// A page that has had its turn for a log must not wait again for the spec.
    other_pace: Pace,
    running: Mutex<HashMap<Key, Running>>,
}

#[derive(Clone)]
struct Running {
    began: Instant,
    done: Shared<BoxFuture<'static, ()>>,
}

impl Reader {
    pub(super) fn new(
        rights: Arc<Rights>,
        store: Store,
        throttling: Option<Arc<dyn ThrottlingSource>>,
        hides_logs: bool,
    ) -> Arc<Self> {
        Arc::new(Self {
            rights,
            store,
            throttling,
            hides_logs,
            log_pace: Pace::default(),
            other_pace: Pace::default(),
            running: Mutex::default(),
        })
    }

    /// Reads all that is due for one row. A request that has run for `patience` goes on, but nobody waits for it.
    pub(super) async fn catch_up(self: &Arc<Self>, key: &Key, patience: Duration) {
        for _ in 0..MAX_ROUNDS {
            let Some(Running { began, done }) = self.start(key, usize::MAX) else { return };
            if timeout_at(began + patience, done).await.is_err() {
                return;
            }
        }
    }

    /// Sends one request at a time, so that a page never waits behind a queue.
    pub(super) async fn keep_reading(self: Arc<Self>) {
        loop {
            sleep(TICK).await;
            let busy: Vec<Key> = self.running.lock().keys().cloned().collect();
            if busy.len() >= MAX_RUNNING || !self.log_pace.has_room() || !self.other_pace.has_room() {
                continue;
            }
            let viewed = || self.store.viewed().rows(Instant::now());
            let now = self.store.now();
            let next = self.store.read(|index| index.explanations.next_due(now, viewed, &busy).cloned());
            next.inspect(|key| _ = self.start(key, 1));
        }
    }

    /// Returns the requests that run for the row. If there are none, it starts up to `limit` that are due.
    fn start(self: &Arc<Self>, key: &Key, limit: usize) -> Option<Running> {
        let mut running = self.running.lock();
        if let Some(known) = running.get(key) {
            return Some(known.clone());
        }
        let now = self.store.now();
        let due = self.store.read(|index| index.is_live().then(|| index.explanations.due(key, now)));
        let due = due.filter(|due| !due.is_empty())?;
        let (reader, own) = (self.clone(), key.clone());
        let reads =
            tokio::spawn(
                async move { join_all(due.into_iter().take(limit).map(|what| reader.read(&own, what))).await },
            );
        // A second task ends the entry, so that it also ends if the first one fails.
        let (reader, own) = (self.clone(), key.clone());
        let done = tokio::spawn(reads.map(move |_| _ = reader.running.lock().remove(&own))).map(drop).boxed().shared();
        Some(running.entry(key.clone()).or_insert(Running { began: Instant::now(), done }).clone())
    }

    async fn read(&self, key: &Key, what: Readable) {
        let result = match &what {
            Readable::Log(wanted) => self.log(&key.namespace, wanted).await,
            Readable::Spec(life) => self.spec(&key.namespace, life).await,
            Readable::Throttling(life) => self.cpu(&key.namespace, life).await,
        };
        let now = self.store.now();
        self.store.update(|index| index.keep_reading(key, what, result, now));
    }

    async fn log(&self, namespace: &str, wanted: &WantedLog) -> Result<Content, String> {
        let life = &wanted.life;
        if self.hides_logs || !self.may(Permission::read_log(namespace, "")).await {
            return Err("probescope may not get `pods/log`".to_owned());
        }
        let template = self.store.read(|index| Some(index.objects.pod(namespace, &life.pod)?.0.template.clone()));
        let template = template.ok_or(GONE)?;
        let request = LogRequest {
            namespace: namespace.to_owned(),
            pod: life.pod.clone(),
            container: life.container.clone(),
            previous: wanted.is_previous,
            lines: LOG_LINES,
            bytes: LOG_BYTES,
            timestamps: true,
        };
        self.log_pace.take_turn().await;
        let tail = self.rights.cluster().logs(&request).await.map_err(describe)?;
        wanted.read(&tail.text, &template).map(|content| Content::Log(Box::new(content)))
    }

    async fn spec(&self, namespace: &str, life: &LoggedLife) -> Result<Content, String> {
        let key = Key { namespace: namespace.to_owned(), kind: Kind::Pod, name: life.pod.clone() };
        if !self.may(Permission { name: String::new(), ..Permission::get(&key) }).await {
            return Err("probescope may not get `pods`".to_owned());
        }
        self.other_pace.take_turn().await;
        let pod = self.rights.cluster().get(&key).await.map_err(describe)?;
        Ok(Content::Spec(Box::new(parse::container_spec(&pod, &life.container).ok_or(GONE)?)))
    }

    async fn cpu(&self, namespace: &str, life: &LoggedLife) -> Result<Content, String> {
        let source = self.throttling.as_ref().ok_or("There is no source of CPU metrics")?;
        let node = self.store.read(|index| {
            let (pod, _) = index.objects.pod(namespace, &life.pod)?;
            Some(Node { name: pod.node.clone()?, address: pod.host_address })
        });
        let node = node.ok_or(GONE)?;
        self.other_pace.take_turn().await;
        source.read(&node, namespace, life).await
    }

    /// It asks first, so that a dashboard without the right fills no audit log with refusals.
    async fn may(&self, permission: Permission) -> bool {
        self.rights.for_page(permission, true).await != Some(false)
    }
}

fn describe(error: ClusterError) -> String {
    format!("The cluster says: {}", words::shorten(error.to_string().trim_end_matches('.'), MESSAGE_LIMIT))
}
