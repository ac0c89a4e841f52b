//! Takes a snapshot. The index keeps too little of an object to save it, so objects are listed afresh, a page at a time.

use std::sync::Arc;
use std::time::Duration;

use futures::channel::mpsc::{Sender, channel};
use futures::{SinkExt, Stream, StreamExt, stream};
use health::report::Report;
use serde_json::{Value, json};
use tokio::sync::Semaphore;

use super::{Service, ServiceError};
use crate::cluster::{ClusterError, Permission};
use crate::index::{Feed, Index, Resource};
use crate::snapshot::{self, HISTORY, Header, Trimmer};

/// Each holds a page of whole objects.
static AT_ONCE: Semaphore = Semaphore::const_new(8);

struct Writer {
    out: Sender<String>,
    trimmer: Trimmer,
    is_empty: bool,
}

impl Service {
    /// The text of the file, in pieces. It is redacted for every caller.
    pub fn snapshot(self: &Arc<Self>) -> Result<impl Stream<Item = String> + use<>, ServiceError> {
        let status = self.status();
        if status.saved.is_some() {
            return Err(ServiceError::invalid("A snapshot is taken of a cluster, and this is read from files."));
        }
        if status.outage.is_some() || !status.is_synced() {
            return Err(ServiceError::Unavailable(
                "A snapshot can be taken once the cluster has been read.".to_owned(),
            ));
        }
        let (out, pieces) = channel(1);
        let (service, writer) = (self.clone(), Writer { out, trimmer: Trimmer::default(), is_empty: true });
        // The reader drives the writing, which therefore ends when the reader goes.
        let writing = stream::once(async move { service.write_snapshot(writer).await });
        Ok(stream::select(pieces, writing.filter_map(|()| std::future::ready(None))).boxed())
    }

    /// Waits for the first reading of the kubelets' counters, or for the reason why there is none.
    pub async fn await_counters(&self, patience: Duration) {
        let tried =
            |index: &Index| index.counters.read || index.counters.note.is_some() || index.rows().next().is_none();
        self.store.wait_until(patience, tried).await;
    }

    async fn write_snapshot(&self, mut writer: Writer) {
        let _turn = AT_ONCE.acquire().await;
        _ = writer.out.send(snapshot::opening()).await;
        let mut feeds = self.feeds_in_reach().await;
        // Pods change most, so they are read nearest to the time that is saved.
        feeds.sort_by_key(|feed| feed.resource == Resource::POD);
        let (mut lists, mut failures) = (Vec::new(), Vec::new());
        for feed in feeds {
            match self.write_list(&feed, &mut writer).await {
                Ok(()) => lists.push(feed.into()),
                Err(error) => failures.push(format!("Not all {} could be saved: {error}", feed.resource.label())),
            }
        }
        let (status, time) = (self.status(), self.now());
        let unread = Report::of_cluster(&status, time, Vec::new(), &[]).unread.into_iter().map(|it| it.message);
        let header = Header {
            probescope: env!("CARGO_PKG_VERSION").to_owned(),
            cluster: status.name,
            time,
            simulated: status.simulated,
            namespaces: status.namespaces,
            lists,
            unread: unread.chain(self.limit_note()).chain(failures).collect(),
            counters_read: status.counters.read,
        };
        _ = writer.out.send(header.closing()).await;
    }

    async fn feeds_in_reach(&self) -> Vec<Feed> {
        let listed = self.store.read(|index| index.feeds.listed());
        let Some(sight) = self.limited_sight() else { return listed };
        let (mut feeds, rest): (Vec<_>, Vec<_>) = listed.into_iter().partition(|it| sight.everywhere.has(it.resource));
        let pairs = || rest.iter().flat_map(|feed| sight.namespaces.keys().map(move |name| (feed, name)));
        let pairs = || pairs().filter(|(feed, name)| feed.includes(name));
        let questions = pairs().map(|(feed, name)| Permission::list(feed.resource, name)).collect();
        let answers = self.rights.recent(questions, true).await;
        // After a failed review the list is tried, and is either checked then or reported as not saved.
        let kept = pairs().zip(answers).filter(|(_, answer)| *answer != Ok(false));
        feeds.extend(kept.map(|((feed, name), _)| Feed { resource: feed.resource, namespace: Some(name.clone()) }));
        feeds
    }

    async fn write_list(&self, feed: &Feed, writer: &mut Writer) -> Result<(), ClusterError> {
        // Each event is saved after the object that it is about.
        let mut next = (feed.resource != Resource::Event).then(String::new);
        while let Some(from) = next {
            let page = self.cluster.list(feed, &from).await?;
            let mut text = String::new();
            for object in &page.items {
                let trimmed = writer.trimmer.trim(object);
                let namespace = object["metadata"]["namespace"].as_str().unwrap_or_default();
                let mut items = self.store.read(|index| with_memory(index, feed.resource, trimmed));
                if !self.may_list(Resource::Event, namespace) {
                    items.truncate(1);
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
}

/// The object with its history, then its events.
fn with_memory(index: &Index, resource: Resource, trimmed: Value) -> Vec<Value> {
    let text = |key: &str| trimmed["metadata"][key].as_str().unwrap_or_default().to_owned();
    let (namespace, name, uid) = (text("namespace"), text("name"), text("uid"));
    let pod = index.pod(&namespace, &name).filter(|(pod, _)| pod.uid == uid);
    let mut object = json!({"apiVersion": resource.api().0, "kind": resource.kind_name()});
    if let (Some(entries), Value::Object(rest)) = (object.as_object_mut(), trimmed) {
        entries.extend(rest);
        entries.extend(pod.map(|(pod, history)| (HISTORY.to_owned(), json!(history.save(pod)))));
    }
    let template = pod.map(|(pod, _)| pod.template.as_ref());
    let events = index.events_about(&namespace, &uid).iter().map(|event| snapshot::event(&namespace, event, template));
    std::iter::once(object).chain(events).collect()
}
