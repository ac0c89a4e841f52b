//! Feeds the entries of a recording to an index, as the watches and the reader of the counters would.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use futures::StreamExt;
use health::record::counters::{Reading, Scrape};
use health::view::Investigation;
use health::{Key, Time};
use parking_lot::Mutex;
use probescope::index::store::Store;
use probescope::index::{Index, Resource, SlimObject, WatchState, WatchTarget};
use probescope::service::Authorized;
use probescope::service::investigation::{self, LONGEST_BACK_OFF, Request, Update};
use serde_json::Value;

use crate::recording::{Counted, Entry, ObjectId, What};
use crate::scenario::NAMESPACE;

pub(crate) const COUNTERS_PERIOD: Duration = Duration::from_secs(10);

pub(crate) struct Player {
    pub(crate) store: Store,
    objects: Mutex<BTreeMap<ObjectId, Value>>,
}

fn resource((api_version, kind, _): &ObjectId) -> Resource {
    Resource::of_object(api_version, kind).unwrap()
}

impl Player {
    pub(crate) fn new(now: Time) -> Arc<Player> {
        Player::with_objects(BTreeMap::new(), now)
    }

    /// Returns a dashboard that starts now. It lists the present objects, and has seen nothing of their past.
    pub(crate) fn newcomer(&self) -> Arc<Player> {
        Player::with_objects(self.objects.lock().clone(), self.store.now())
    }

    fn with_objects(objects: BTreeMap<ObjectId, Value>, now: Time) -> Arc<Player> {
        let targets = WatchTarget::all(&[]);
        let mut index = Index::new("recorded", false, &targets);
        targets.iter().for_each(|target| index.set_watch_state(target, WatchState::Absent));
        for target in targets.iter().filter(|target| target.resource.custom().is_none()) {
            let generation = index.objects.begin_list();
            for (_, object) in objects.iter().filter(|(id, _)| resource(id) == target.resource) {
                index.apply(SlimObject::read(target.resource, &object.to_string()), now);
            }
            index.end_list(target, generation, None);
        }
        let player = Player { store: Store::new(index), objects: Mutex::new(objects) };
        player.settle_at(now);
        Arc::new(player)
    }

    pub(crate) fn pod(&self, name: &str) -> Option<Value> {
        self.object(&("v1".to_owned(), "Pod".to_owned(), name.to_owned()))
    }

    pub(crate) fn pods(&self) -> Vec<Value> {
        self.objects.lock().iter().filter(|(id, _)| id.1 == "Pod").map(|(_, pod)| pod.clone()).collect()
    }

    pub(crate) fn object(&self, id: &ObjectId) -> Option<Value> {
        self.objects.lock().get(id).cloned()
    }

    pub(crate) fn settle_at(&self, now: Time) {
        self.store.stop_clock_at(now);
        while self.store.settle() {}
    }

    pub(crate) fn play(&self, Entry { at, what }: &Entry) {
        match what {
            What::Changed { id, patch } => {
                let mut objects = self.objects.lock();
                let object = objects.entry(id.clone()).or_default();
                json_patch::patch(object, patch).unwrap();
                self.store.update(|index| index.apply(SlimObject::read(resource(id), &object.to_string()), *at));
            }
            What::Deleted(id) => {
                self.objects.lock().remove(id);
                self.store.update(|index| index.objects.remove(resource(id), NAMESPACE, &id.2, *at));
            }
            What::Counters(counters) => counters.iter().for_each(|counted| self.count(counted, *at)),
            What::Log { .. } | What::Throttled(..) | What::Investigate {} | What::Answered { .. } | What::End {} => {}
        }
        self.settle_at(*at);
    }

    fn count(&self, (pod, uid, container, probe, passed, failed, mean_micros): &Counted, at: Time) {
        let Some(object) = self.pod(pod) else { return };
        let timed =
            mean_micros.map(|mean| [("duration_seconds_sum", "", mean), ("duration_seconds_count", "", 1_000_000)]);
        let totals = [("total", "successful", *passed), ("total", "failed", *failed)];
        let mut scrape = Scrape::default();
        for (metric, result, value) in totals.into_iter().chain(timed.into_iter().flatten()) {
            let labels = [
                ("namespace", NAMESPACE),
                ("pod", pod),
                ("pod_uid", uid),
                ("container", container),
                ("probe_type", probe),
                ("result", result),
            ];
            scrape.add(metric, |name| labels.iter().find(|label| label.0 == name).map(|label| label.1), value.into());
        }
        let reading = Reading { at, next_within: COUNTERS_PERIOD.as_secs().try_into().unwrap() };
        self.store.update(|index| index.record(object["spec"]["nodeName"].as_str().unwrap(), &scrape, reading));
    }
}

pub(crate) async fn investigate(authorized: Authorized, key: Key) -> Investigation {
    let mut updates = investigation::start(&authorized, &key, Request { pod: None, wait: LONGEST_BACK_OFF }).unwrap();
    loop {
        if let Update::Finished(result) = updates.next().await.unwrap() {
            return result.unwrap();
        }
    }
}
