//! Gives a caller the clues from logs, and the workloads that they lead to, as far as RBAC allows.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use futures::{StreamExt, stream};
use health::Key;
use health::view::Summary;

use super::grounds::Ground;
use super::{Authorized, access};
use crate::cluster::Permission;
use crate::index::{LogRights, MAX_HOPS, Viewer};

/// A page waits this long for a log. If the log comes later, the page's stream shows it.
pub(crate) const PAGE_PATIENCE: Duration = Duration::from_secs(2);
const COMMAND_PATIENCE: Duration = Duration::from_secs(10);
const CONCURRENT_READS: usize = 4;
/// One page asks about no more other namespaces than this.
const MAX_RELATED: usize = 10;

/// Reads what is due for a workload. Returns the caller's access, with the rights that its clues need.
pub(crate) async fn for_workload(authorized: &Authorized, key: &Key) -> Authorized {
    within(authorized, key, PAGE_PATIENCE).await
}

/// As [`for_workload`], but it waits no longer than `patience` for a log.
pub(super) async fn within(authorized: &Authorized, key: &Key, patience: Duration) -> Authorized {
    read_chain(authorized, key, patience).await;
    with_rights(authorized, key).await
}

/// Makes the right to logs a ground of the page, for a page that shows clues and is not live.
pub(crate) async fn note_grounds(authorized: &Authorized, key: &Key) {
    if authorized.visibility.is_none() {
        return;
    }
    let LogRights { everywhere, namespaces } = with_rights(authorized, key).await.log_rights;
    let places = namespaces.into_iter().chain(everywhere.then(String::new));
    authorized.used.lock().extend(places.map(|namespace| Ground::ReadLog { namespace, pod: String::new() }));
}

/// Reads the logs of these workloads, the first ones first, for as long as a command may take.
pub(crate) async fn read_all(authorized: &Authorized, keys: &[Key]) {
    let reads =
        stream::iter(keys).for_each_concurrent(CONCURRENT_READS, |key| read_chain(authorized, key, COMMAND_PATIENCE));
    _ = tokio::time::timeout(COMMAND_PATIENCE, reads).await;
}

/// Returns the namespace that a command has to read too, to follow the error of a workload further.
pub(crate) fn unwatched_namespace(authorized: &Authorized, key: &Key) -> Option<String> {
    authorized.backend.store.read(|index| index.directory(Viewer::WHOLE).unwatched_namespace(key))
}

/// Reads the log of a workload, and then that of each workload on which the one before fails.
async fn read_chain(authorized: &Authorized, key: &Key, patience: Duration) {
    let backend = &authorized.backend;
    let mut chain = Vec::from_iter(authorized.check_may_see(key).ok().map(|()| key.clone()));
    while let Some(last) = chain.last() {
        backend.reader.catch_up(last, patience).await;
        let next = backend.store.read(|index| index.explanations.provider_of(last).cloned());
        let Some(next) = next.filter(|next| !chain.contains(next) && chain.len() < MAX_HOPS) else { break };
        chain.push(next);
    }
}

/// Returns the caller's access, with the rights that the clues of a workload need. It reads no log.
pub(super) async fn with_rights(authorized: &Authorized, key: &Key) -> Authorized {
    let (backend, mut informed) = (&authorized.backend, authorized.clone());
    if authorized.check_may_see(key).is_err() {
        return informed;
    }
    let related = backend.store.read(|index| index.directory(Viewer::WHOLE).related_namespaces(key));
    let mut namespaces: BTreeSet<String> = related.into_iter().take(MAX_RELATED).collect();
    if let Some(visibility) =
        authorized.limited_visibility().filter(|_| namespaces.iter().any(|it| *it != key.namespace))
    {
        let mut places = backend.store.read(|index| index.rows.kinds_in_use());
        places.retain(|name, _| namespaces.contains(name) && *name != key.namespace);
        let mut wider = visibility.clone();
        access::extend(authorized, &mut wider, &places).await;
        informed.visibility = Some(Arc::new(wider));
    }
    namespaces.extend(backend.store.read(|index| index.explanations.has(key)).then(|| key.namespace.clone()));
    informed.log_rights = log_rights(authorized, namespaces).await;
    informed
}

/// Changes the title, the summary and the certainty of the rows that have a problem. No log is read for it.
pub(super) async fn add_to_rows(authorized: &Authorized, rows: &mut [Arc<Summary>]) {
    let (store, cluster) = (&authorized.backend.store, authorized.name());
    let mut rows: Vec<&mut Arc<Summary>> = store.read(|index| {
        rows.iter_mut()
            .filter(|row| row.cluster == cluster && row.cause.is_some() && index.explanations.has(&row.key))
            .collect()
    });
    let namespaces = rows.iter().map(|row| row.key.namespace.clone()).collect();
    let viewer = Viewer { log_rights: log_rights(authorized, namespaces).await, ..authorized.viewer() };
    let now = authorized.assessed_at();
    for row in &mut rows {
        let viewer = viewer.confirmed_for(&row.key.namespace);
        if let Some(explained) = store.read(|index| index.explained_row(&viewer, row, now)) {
            **row = explained;
        }
    }
}

/// A right in all namespaces is checked first, so most callers need one review.
async fn log_rights(authorized: &Authorized, mut namespaces: BTreeSet<String>) -> LogRights {
    if namespaces.is_empty() || authorized.backend.hides_logs {
        return LogRights::default();
    }
    let ask = |places: Vec<&str>| {
        let permissions = places.into_iter().map(|namespace| Permission::read_log(namespace, "")).collect();
        authorized.rights.recent(permissions, authorized.is_reachable())
    };
    let everywhere = authorized.status().saved.is_some() || ask(vec![""]).await == [Ok(true)];
    let asked = if everywhere { Vec::new() } else { namespaces.iter().map(String::as_str).collect() };
    let mut answers = ask(asked).await.into_iter();
    namespaces.retain(|_| answers.next() == Some(Ok(true)));
    LogRights { everywhere, namespaces }
}
