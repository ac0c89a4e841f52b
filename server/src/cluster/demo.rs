//! The demo is a small simulated shop with no cluster behind it. Its objects go through the same parser and index as
//! real ones, but its pods are simulated, so it proves nothing about Kubernetes.

mod api_server;
mod archive;
mod controller;
mod kubelet;
mod metrics;
mod owner;
mod pod;
mod program;

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use async_trait::async_trait;
use health::model::archive::Archive;
use health::ownership::FIELD_MANAGER;
use health::redact::Unredacted;
use health::{Key, Kind, Seconds, Time};
use k8s_openapi::api::core::v1::Event;
use parking_lot::Mutex;
use serde_json::Value;

use self::controller::Controller;
use self::owner::Owner;
use crate::clock::now;
use crate::cluster::{
    Attempt, Attempted, Cluster, ClusterError, LogRequest, LogTail, Lookup, Page, Patched, Permission,
};
use crate::index::store::Store;
use crate::index::{Index, Resource, SlimObject, WatchState, WatchTarget};

const SHOP: &str = concat!(
    include_str!("demo/shop.yaml"),
    "---\n",
    include_str!("demo/backoffice.yaml"),
    "---\n",
    include_str!("demo/media.yaml"),
    "---\n",
    include_str!("demo/owners.yaml")
);
const SERVICES: &str = include_str!("demo/services.yaml");
/// The demo starts with this many seconds already simulated, so that its faults are visible at once.
const HEAD_START: Seconds = Seconds(240);

pub struct Demo {
    controllers: Mutex<Vec<Controller>>,
    /// When both locks are needed, `controllers` is locked first.
    owners: Mutex<Vec<Owner>>,
    store: Store,
}

impl Demo {
    pub fn start(namespaces: &[String]) -> Result<(Arc<Self>, Store)> {
        let opened = now() - HEAD_START;
        let manifests: Vec<Value> = serde_saphyr::from_multiple(SHOP)?;
        let (owners, manifests): (Vec<_>, Vec<_>) =
            manifests.into_iter().partition(|manifest| Owner::kind_of(manifest).is_some());
        let mut owners = owners.into_iter().map(|object| Owner::new(object, opened)).collect::<Result<Vec<_>>>()?;
        owners.retain(|owner| namespaces.is_empty() || namespaces.contains(&owner.key.namespace));
        let mut controllers =
            manifests.into_iter().map(|manifest| Controller::new(manifest, opened)).collect::<Result<Vec<_>>>()?;
        controllers.retain(|controller| namespaces.is_empty() || namespaces.contains(&controller.key().namespace));
        let watches = WatchTarget::all(namespaces);
        let mut index = Index::new("demo", true, &watches);
        for target in &watches {
            let generation = index.objects.begin_list();
            index.end_list(target, generation, target.namespace.clone());
            index.set_watch_state(target, WatchState::Live);
        }
        for service in serde_saphyr::from_multiple::<Value>(SERVICES)? {
            if namespaces.is_empty() || namespaces.iter().any(|name| service["metadata"]["namespace"] == **name) {
                index.apply(SlimObject::read(Resource::Service, &service.to_string()), opened);
            }
        }
        let store = Store::new(index);
        let demo =
            Arc::new(Self { controllers: Mutex::new(controllers), owners: Mutex::new(owners), store: store.clone() });
        let mut played = demo.play(opened, true);
        while store.settle() {}
        store.keep_settling();
        let player = demo.clone();
        tokio::spawn(async move {
            loop {
                tokio::time::sleep(Duration::from_millis(250)).await;
                played = player.play(played, false);
            }
        });
        Ok((demo, store))
    }

    /// Simulates each second from `from` to now, and returns the next second to simulate. After a long pause, as when a
    /// laptop sleeps, the older seconds are skipped. In the head start each second is assessed, so that Activity sees it.
    fn play(&self, from: Time, is_head_start: bool) -> Time {
        let until = now();
        let mut controllers = self.controllers.lock();
        for owner in self.owners.lock().iter_mut() {
            self.store.update(|index| owner.step(from, &mut controllers, index));
        }
        for second in from.max(until - HEAD_START).0..=until.0 {
            self.store.update(|index| {
                controllers.iter_mut().for_each(|controller| controller.step(Time(second), index));
                while is_head_start && index.settle(Time(second)) {}
            });
        }
        from.max(until + Seconds(1))
    }

    fn with<T>(
        &self,
        key: &Key,
        act: impl FnOnce(&mut Controller) -> Result<T, ClusterError>,
    ) -> Result<T, ClusterError> {
        let mut controllers = self.controllers.lock();
        act(controllers.iter_mut().find(|controller| controller.key() == key).ok_or_else(not_found)?)
    }
}

fn not_found() -> ClusterError {
    ClusterError::refused(404, "the demo has no such object")
}

#[async_trait]
impl Cluster for Demo {
    async fn get(&self, key: &Key) -> Result<Value, ClusterError> {
        if let Some(owner) = self.owners.lock().iter().find(|owner| owner.key == *key) {
            return Ok(owner.object.clone());
        }
        if key.kind == Kind::Pod {
            let pods: Vec<Value> = self.controllers.lock().iter().flat_map(|it| it.objects(Resource::POD)).collect();
            return pods.into_iter().find(|pod| pod["metadata"]["name"] == *key.name).ok_or_else(not_found);
        }
        self.with(key, |controller| Ok(controller.object().clone()))
    }

    async fn list(&self, target: &WatchTarget, _: &str) -> Result<Page, ClusterError> {
        let mut items = match target.resource {
            Resource::Service => serde_saphyr::from_multiple(SERVICES).map_err(|_| not_found())?,
            resource => {
                self.controllers.lock().iter().flat_map(|controller| controller.objects(resource)).collect::<Vec<_>>()
            }
        };
        let owners = self.owners.lock();
        items.extend(
            owners
                .iter()
                .filter(|owner| Resource::Workload(owner.key.kind) == target.resource)
                .map(|owner| owner.object.clone()),
        );
        items.retain(|item| target.includes(item["metadata"]["namespace"].as_str().unwrap_or_default()));
        Ok(Page { items, next: None })
    }

    async fn patch(&self, key: &Key, patch: &[Value], dry_run: bool) -> Result<Patched, ClusterError> {
        if let Some(owner) = self.owners.lock().iter_mut().find(|owner| owner.key == *key) {
            return Ok(Patched { object: owner.patch(patch, dry_run)?, warnings: Vec::new() });
        }
        self.with(key, |controller| {
            let mut object = api_server::patched(key.kind, controller.object(), patch)?;
            api_server::note_writer(&mut object, FIELD_MANAGER, now());
            if !dry_run {
                controller.replace(object.clone()).map_err(|error| ClusterError::refused(422, error.to_string()))?;
            }
            Ok(Patched { object, warnings: Vec::new() })
        })
    }

    async fn may(&self, _: &Permission) -> Result<bool, ClusterError> {
        Ok(true)
    }

    async fn user(&self) -> Result<String, ClusterError> {
        Ok("demo".to_owned())
    }

    async fn logs(&self, request: &LogRequest) -> Result<LogTail, ClusterError> {
        let text =
            self.controllers.lock().iter().find_map(|controller| controller.log(request)).ok_or_else(not_found)?;
        Ok(LogTail { text: Unredacted::new(text), truncated: false })
    }

    async fn record(&self, _: &str, _: &Event) -> Result<(), ClusterError> {
        Err(ClusterError::refused(403, "the demo keeps no Events"))
    }

    /// Finds revisions, which are the demo's only unwatched objects. The caller must filter them by owner.
    async fn find(&self, lookup: &Lookup) -> Result<Vec<String>, ClusterError> {
        let holds = |key: &Key| Archive::of(key.kind).is_some_and(|archive| archive.plural() == lookup.plural);
        Ok(self
            .controllers
            .lock()
            .iter()
            .filter(|controller| holds(controller.key()))
            .flat_map(|controller| controller.revisions.objects())
            .collect())
    }

    async fn attempt(&self, attempt: &Attempt<'_>) -> Result<Attempted, ClusterError> {
        self.controllers.lock().iter().find_map(|controller| controller.attempt(attempt, now())).ok_or_else(not_found)
    }
}
