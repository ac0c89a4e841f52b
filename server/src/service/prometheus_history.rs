//! Loads a workload's history from Prometheus, in the background of the pages that show it.

use std::sync::Arc;
use std::time::Duration;

use health::Key;
use health::model::archive::Archive;
use health::prometheus_history::{ChartedWorkload, Queries, Range, Trend, Window};
use health::record::rollouts::Rollout;
use tokio::sync::Semaphore;
use tokio::time::timeout;

use super::cache::{Cache, Cached};
use super::{Authorized, ServiceError, revisions};
use crate::cluster::Permission;
use crate::index::{Resource, trend_subject};
use crate::prometheus::{Prometheus, PrometheusError};

/// The deadline for loading one history, including the wait for a permit.
pub(crate) const TREND_DEADLINE: Duration = Duration::from_secs(20);
const REVISIONS_DEADLINE: Duration = Duration::from_secs(5);
/// Each load is four queries, and Prometheus runs 20 queries at a time for all its users.
const MAX_CONCURRENT_LOADS: usize = 3;

pub(super) struct Trends {
    prometheus: Arc<Prometheus>,
    cache: Cache<Request, Trend>,
    turns: Semaphore,
}

#[derive(Clone, Eq, Hash, PartialEq)]
struct Request {
    key: Key,
    range: Range,
    /// Whether the workload's rollouts are in ControllerRevisions and the caller may list those.
    reads_revisions: bool,
}

impl Trends {
    pub(crate) fn new(prometheus: Arc<Prometheus>) -> Self {
        Self { prometheus, cache: Cache::of("histories"), turns: Semaphore::new(MAX_CONCURRENT_LOADS) }
    }
}

/// Returns the history, or `None` without a Prometheus. If nothing recent is cached, it waits at most `max_wait`, and
/// the load continues in the background.
pub(crate) async fn load(
    authorized: &Authorized,
    key: &Key,
    range: Range,
    max_wait: Duration,
) -> Result<Option<Cached<Trend>>, ServiceError> {
    let knows_pods = authorized.with_evidence(key, |evidence| evidence.pods.is_some())?;
    let forbidden =
        || ServiceError::Forbidden(format!("History is of pods, and you may not list those of {}.", key.namespace));
    if !authorized.may_list(Resource::POD, &key.namespace) {
        return Err(forbidden());
    }
    let Some(trends) = &authorized.backend.trends else { return Ok(None) };
    match knows_pods {
        true => {}
        false if authorized.status().is_synced() => return Err(forbidden()),
        false => return Err(ServiceError::Unavailable("The pods have not been read yet.".to_owned())),
    }
    let request = Request { key: key.clone(), range, reads_revisions: reads_revisions(authorized, key).await };
    let load = || {
        let subject =
            authorized.backend.store.read(|index| Some(trend_subject(index, &authorized.evidence(index, key)?)));
        let authorized = authorized.clone();
        let trends = trends.clone();
        let request = request.clone();
        async move {
            let subject = subject.ok_or("The workload has been deleted.")?;
            let loaded = timeout(TREND_DEADLINE, query_prometheus(&authorized, &trends, &request, subject)).await;
            loaded.unwrap_or(Err(PrometheusError::Late(TREND_DEADLINE))).map_err(|error| format!("{error}."))
        }
    };
    let store = authorized.backend.store.clone();
    let row = key.clone();
    let done = move || store.update(|index| index.rows.mark_changed(row));
    Ok(Some(trends.cache.get(&request, lifetime(range), max_wait, load, done).await))
}

async fn reads_revisions(authorized: &Authorized, key: &Key) -> bool {
    let Some(archive @ Archive::ControllerRevisions) = Archive::of(key.kind) else { return false };
    let resource = archive.plural();
    let namespace = key.namespace.clone();
    let permission = Permission { verb: "list", group: "apps", resource, namespace, ..Permission::default() };
    authorized.rights.for_page(permission, authorized.is_reachable()).await == Some(true)
}

async fn query_prometheus(
    authorized: &Authorized,
    trends: &Trends,
    request: &Request,
    mut subject: ChartedWorkload,
) -> Result<Trend, PrometheusError> {
    let _turn = trends.turns.acquire().await;
    let window = Window::ending(request.range, authorized.now());
    let sources = trends.prometheus.sources(TREND_DEADLINE).await?;
    let queries = Queries::new(&subject, request.range, trends.prometheus.cluster(), sources);
    let (answers, archived) = tokio::join!(
        trends.prometheus.answer(&queries, window, TREND_DEADLINE),
        archived_rollouts(authorized, request)
    );
    let lacks_rollouts = archived.is_none() && Archive::of(request.key.kind) == Some(Archive::ControllerRevisions);
    subject.rollouts = archived.unwrap_or(subject.rollouts);
    let mut trend = Trend::new(&subject, window, &answers?);
    let note = "Its ControllerRevisions could not be listed, so rollouts may be missing.";
    trend.notes.extend(lacks_rollouts.then(|| note.to_owned()));
    Ok(trend)
}

async fn archived_rollouts(authorized: &Authorized, request: &Request) -> Option<Vec<Rollout>> {
    let key = request.reads_revisions.then_some(&request.key)?;
    let revisions = timeout(REVISIONS_DEADLINE, revisions::list(authorized, key)).await.ok()?.ok()?;
    Some(
        revisions
            .iter()
            .filter_map(|revision| Some(Rollout { at: revision.created?, revision: Some(revision.number) }))
            .collect(),
    )
}

fn lifetime(range: Range) -> Duration {
    Duration::from_secs(match range {
        Range::Hour => 15,
        Range::Day => 60,
        Range::Week => 300,
    })
}
