//! Takes a snapshot. The index keeps too little of each object, so the objects are listed again, a page at a time.

use std::cell::LazyCell;
use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;
use std::time::Duration;

use futures::channel::mpsc::{Sender, channel};
use futures::{SinkExt, Stream, StreamExt, stream};
use health::redact::EnvHashes;
use health::rules::Policy;
use health::view::fleet::Query;
use health::{Key, Template, parse};
use serde_json::{Value, json};
use tokio::sync::Semaphore;

use super::report::{self, filters};
use super::{Authorized, ServiceError};
use crate::cluster::{ClusterError, Permission};
use crate::index::{Index, Resource, WatchTarget};
use crate::manifest::snapshot::{self, ENTRIES, HISTORY, Header, PAST_PODS, STOPS, Trimmer};

/// Snapshots are limited, because each one holds a page of whole objects in memory.
static CONCURRENT_SNAPSHOTS: Semaphore = Semaphore::const_new(8);

struct Writer {
    out: Sender<String>,
    trimmer: Trimmer,
    is_empty: bool,
    scope: Scope,
}

/// Which objects are saved.
struct Scope {
    query: Query,
    /// The matching workloads.
    keys: BTreeSet<Key>,
    /// The uids of all objects of the matching workloads, and their namespaces. It is `None` if no filter besides the
    /// namespace is given.
    matching: Option<(HashSet<String>, HashSet<String>)>,
}

impl Scope {
    fn includes(&self, resource: Resource, object: &Value) -> bool {
        let text = |key: &str| object["metadata"][key].as_str().unwrap_or_default();
        self.matching.as_ref().is_none_or(|(uids, namespaces)| match resource {
            // The rules about traffic must know every Service that could select a pod.
            Resource::Service => namespaces.contains(text("namespace")),
            _ => {
                let mut owners = object["metadata"]["ownerReferences"].as_array().into_iter().flatten();
                uids.contains(text("uid"))
                    || owners.any(|owner| owner["uid"].as_str().is_some_and(|uid| uids.contains(uid)))
            }
        })
    }

    /// Returns the names of the matching workloads in a custom resource, if a filter is given.
    fn entries_of(&self, resource: Resource, object: &Value) -> Option<Vec<String>> {
        let Resource::Workload(kind) = resource else { return None };
        self.matching.as_ref().filter(|_| kind.is_custom())?;
        let keys = parse::workloads(kind, &object.to_string()).ok()?.into_iter().map(|workload| workload.key);
        Some(keys.filter(|key| self.keys.contains(key)).map(|key| key.name).collect())
    }
}

/// Streams a snapshot of the workloads that `query` matches. It is redacted for every caller.
pub fn take(authorized: &Authorized, query: &Query) -> Result<impl Stream<Item = String> + use<>, ServiceError> {
    let status = authorized.status();
    if status.saved.is_some() {
        return Err(ServiceError::invalid("A snapshot is taken of a cluster, and this is read from files."));
    }
    if status.outage.is_some() || !status.is_synced() {
        return Err(ServiceError::Unavailable("A snapshot can be taken once the cluster has been read.".to_owned()));
    }
    let (out, pieces) = channel(1);
    let authorized = authorized.clone();
    let writer = Writer { out, trimmer: Trimmer::default(), is_empty: true, scope: snapshot_scope(&authorized, query) };
    // The writer runs only while the stream is polled, so it stops when the reader drops the stream.
    let writing = stream::once(async move { write_snapshot(&authorized, writer).await });
    Ok(stream::select(pieces, writing.filter_map(|()| std::future::ready(None))).boxed())
}

/// Waits for the first reading of the kubelets' counters, or for a note that says why there is none.
pub(crate) async fn await_counters(authorized: &Authorized, max_wait: Duration) {
    let tried =
        |index: &Index| index.counters.read || index.counters.note.is_some() || index.rows.iter().next().is_none();
    authorized.backend.store.wait_until(max_wait, tried).await;
}

fn snapshot_scope(authorized: &Authorized, query: &Query) -> Scope {
    let rows = authorized.fleet(&Query { offset: 0, limit: u32::MAX, ..query.clone() }).items;
    let keys: BTreeSet<Key> = rows.iter().map(|row| row.key.clone()).collect();
    let matching = (!filters(query).is_empty()).then(|| {
        let mut uids = HashSet::new();
        let mut namespaces = HashSet::new();
        for key in &keys {
            namespaces.insert(key.namespace.clone());
            uids.extend(authorized.backend.store.read(|index| index.uids_of(key)));
        }
        (uids, namespaces)
    });
    Scope { query: query.clone(), keys, matching }
}

async fn write_snapshot(authorized: &Authorized, mut writer: Writer) {
    let _turn = CONCURRENT_SNAPSHOTS.acquire().await;
    _ = writer.out.send(snapshot::opening()).await;
    let mut watches = listable_targets(authorized).await;
    let query = writer.scope.query.clone();
    if let Some(namespace) = &query.namespace {
        watches.retain(|target| target.includes(namespace));
        watches.iter_mut().for_each(|target| target.namespace = Some(namespace.clone()));
    }
    // Pods change most often, so they are read last, closest to the time of the snapshot.
    watches.sort_by_key(|target| target.resource == Resource::POD);
    let mut lists = Vec::new();
    let mut failures = Vec::new();
    for target in watches {
        match write_list(authorized, &target, &mut writer).await {
            Ok(()) => lists.push(target.into()),
            Err(error) => failures.push(format!("Not all {} could be saved: {error}", target.resource.label())),
        }
    }
    let status = authorized.status();
    let report = report::without_workloads(authorized, &query);
    // The waivers of other workloads would tell that those exist.
    let policy = authorized.backend.store.read(|index| index.policy().clone()).about(&writer.scope.keys);
    let header = Header {
        probescope: env!("CARGO_PKG_VERSION").to_owned(),
        cluster: status.name,
        time: report.time,
        simulated: status.simulated,
        namespaces: report.scope.namespaces,
        filters: report.scope.filters,
        required: report.required.iter().map(|field| field.key().to_owned()).collect(),
        policy: (policy != Policy::requiring(report.required.clone())).then_some(policy),
        lists,
        unread: report.unread.into_iter().map(|unread| unread.message).chain(failures).collect(),
        counters_read: status.counters.read,
    };
    _ = writer.out.send(header.closing()).await;
}

async fn listable_targets(authorized: &Authorized) -> Vec<WatchTarget> {
    let listed = authorized.backend.store.read(|index| index.watches.listed());
    let Some(visibility) = authorized.limited_visibility() else { return listed };
    let (mut watches, rest): (Vec<_>, Vec<_>) =
        listed.into_iter().partition(|target| visibility.everywhere.has(target.resource));
    let pairs = || rest.iter().flat_map(|target| visibility.namespaces.keys().map(move |name| (target, name)));
    let pairs = || pairs().filter(|(target, name)| target.includes(name));
    let questions = pairs().map(|(target, name)| Permission::list(target.resource, name)).collect();
    let answers = authorized.rights.recent(questions, true).await;
    // If a review failed, the list is still tried. The right is then checked again, or the list is reported as not
    // saved.
    let kept = pairs().zip(answers).filter(|(_, answer)| *answer != Ok(false));
    watches.extend(
        kept.map(|((target, name), _)| WatchTarget { resource: target.resource, namespace: Some(name.clone()) }),
    );
    watches
}

async fn write_list(authorized: &Authorized, target: &WatchTarget, writer: &mut Writer) -> Result<(), ClusterError> {
    // Events are not listed. Each event is saved from the index, after the object that it is about.
    let mut next = (target.resource != Resource::Event).then(String::new);
    while let Some(from) = next {
        let page = authorized.cluster.list(target, &from).await?;
        let mut text = String::new();
        for object in page.items.iter().filter(|object| writer.scope.includes(target.resource, object)) {
            let mut trimmed = writer.trimmer.trim(object);
            if let Some(names) = writer.scope.entries_of(target.resource, object) {
                trimmed[ENTRIES] = names.into();
            }
            let namespace = object["metadata"]["namespace"].as_str().unwrap_or_default();
            let mut items = authorized.backend.store.read(|index| with_memory(index, target.resource, object, trimmed));
            let sees_events = authorized.may_list(Resource::Event, namespace);
            if !sees_events {
                items.truncate(1);
            }
            if let Some(item) = items.first_mut().filter(|_| authorized.may_list(Resource::POD, namespace)) {
                authorized.backend.store.read(|index| add_deleted_pods(index, target.resource, item, sees_events));
            }
            for item in items {
                text += if std::mem::take(&mut writer.is_empty) { "\n" } else { ",\n" };
                text += &item.to_string();
            }
        }
        _ = writer.out.send(text).await;
        next = page.next;
    }
    Ok(())
}

/// Adds what a workload remembers of its deleted pods. The record of a past pod quotes its events.
fn add_deleted_pods(index: &Index, resource: Resource, object: &mut Value, sees_events: bool) {
    let Resource::Workload(kind) = resource else { return };
    let text = |key: &str| object["metadata"][key].as_str().unwrap_or_default().to_owned();
    let key = Key { namespace: text("namespace"), kind, name: text("name") };
    let Some(entries) = object.as_object_mut() else { return };
    let past = Some(index.objects.past_of(&key)).filter(|past| sees_events && !past.is_empty());
    entries.extend(past.map(|past| (PAST_PODS.to_owned(), json!(past))));
    let stops = Some(index.objects.stops_of(&key)).filter(|stops| !stops.is_empty());
    entries.extend(stops.map(|stops| (STOPS.to_owned(), json!(stops))));
}

/// Returns the object with its history, followed by its events.
fn with_memory(index: &Index, resource: Resource, whole: &Value, trimmed: Value) -> Vec<Value> {
    let text = |key: &str| trimmed["metadata"][key].as_str().unwrap_or_default().to_owned();
    let namespace = text("namespace");
    let name = text("name");
    let uid = text("uid");
    let pod = index.objects.pod(&namespace, &name).filter(|(pod, _)| pod.uid == uid);
    let mut object = json!({"apiVersion": resource.api().0, "kind": resource.kind_name()});
    if let (Some(entries), Value::Object(rest)) = (object.as_object_mut(), trimmed) {
        entries.extend(rest);
        entries.extend(pod.map(|(pod, history)| (HISTORY.to_owned(), json!(history.save(pod)))));
    }
    let template = LazyCell::new(|| match pod {
        Some((pod, _)) => pod.template.clone(),
        None => Arc::new(Template { env: EnvHashes::of_object(whole), ..Template::default() }),
    });
    let subject = pod.map_or(uid.as_str(), |(pod, _)| pod.kubelet_uid());
    let events = index
        .objects
        .events_about(&namespace, subject)
        .iter()
        .map(|event| snapshot::event(&namespace, event, &template));
    std::iter::once(object).chain(events).collect()
}
