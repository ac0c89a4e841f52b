//! Discovers which custom kinds are installed, reads their schemas, and watches each kind while it is installed. It
//! polls discovery and OpenAPI, which any user may read, because few users may watch CRDs.

use std::collections::{BTreeMap, HashMap};
use std::time::Duration;

use health::Kind;
use health::model::schema::Schema;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{APIGroupList, APIResourceList};
use kube::Client;
use serde::Deserialize;
use tokio::task::JoinSet;

use super::connection::Connection;
use super::request::Call;
use super::watch::Watcher;
use crate::cluster::ClusterError;
use crate::index::store::Store;
use crate::index::{Resource, WatchTarget};

const PAUSE: Duration = Duration::from_secs(5);

pub(crate) struct Discovery {
    /// The watch targets of all custom kinds.
    watches: Vec<WatchTarget>,
    own_namespace: String,
    connection: Connection,
    store: Store,
    installed: BTreeMap<Kind, Installed>,
}

#[derive(Default)]
struct Installed {
    watchers: JoinSet<()>,
    /// The URL from which the kind's schema was read. It holds a hash of the document.
    schema_at: Option<String>,
}

#[derive(Default, Deserialize)]
struct Documents {
    paths: HashMap<String, Document>,
}

#[derive(Deserialize)]
struct Document {
    #[serde(rename = "serverRelativeURL")]
    address: String,
}

impl Discovery {
    pub(crate) fn new(watches: Vec<WatchTarget>, own_namespace: String, connection: Connection, store: Store) -> Self {
        store.update(|index| watches.iter().for_each(|target| index.watches.await_discovery(target)));
        Self { watches, own_namespace, connection, store, installed: BTreeMap::new() }
    }

    pub(crate) async fn run(mut self) {
        loop {
            let client = self.connection.reachable().await.client;
            let served = served_kinds(&client).await;
            // The schemas are read before the watches start, so that no row is assessed with the wrong schema.
            for kind in served.iter().flatten() {
                self.installed.entry(*kind).or_default();
            }
            self.read_schemas(&client).await;
            let pause = served.as_ref().err().map_or(PAUSE, |error| error.retry_after().max(PAUSE));
            match served {
                Ok(served) => self.follow(&served).await,
                // After a failure the known kinds are kept, and the built-in kinds do not wait for the unknown ones.
                Err(error) => {
                    tracing::debug!(%error, "discovery failed");
                    self.follow(&self.installed.keys().copied().collect::<Vec<_>>()).await;
                }
            }
            tokio::select! {
                () = tokio::time::sleep(pause) => {}
                () = self.connection.lost() => {}
            }
        }
    }

    async fn follow(&mut self, served: &[Kind]) {
        for kind in Kind::custom() {
            let is_served = served.contains(&kind);
            if !is_served && let Some(mut gone) = self.installed.remove(&kind) {
                gone.watchers.shutdown().await;
            }
            let mut idle = self.installed.get_mut(&kind).filter(|installed| installed.watchers.is_empty());
            for target in self.watches.iter().filter(|target| target.resource == Resource::Workload(kind)) {
                self.store.update(|index| index.discovered(target, is_served));
                if let Some(Installed { watchers, .. }) = &mut idle {
                    let connection = self.connection.clone();
                    let store = self.store.clone();
                    watchers.spawn(Watcher::new(target.clone(), self.own_namespace.clone(), connection, store).run());
                }
            }
        }
    }

    /// Reads the schemas that have changed. A failed read is retried next time, and until then only the dry run
    /// validates an edit.
    async fn read_schemas(&mut self, client: &Client) {
        if self.installed.is_empty() {
            return;
        }
        let documents: Documents = get(client, "/openapi/v3").await.and_then(|reply| reply.json()).unwrap_or_default();
        for (kind, installed) in &mut self.installed {
            let path = format!("apis/{}", kind.api_version());
            let address = documents.paths.get(&path).map(|document| &document.address);
            let Some(address) = address.filter(|address| Some(*address) != installed.schema_at.as_ref()) else {
                continue;
            };
            let Ok(reply) = get(client, &format!("/openapi/v3/{path}")).await else { continue };
            let schema = Schema::read(*kind, &String::from_utf8_lossy(&reply.body));
            self.store.update(|index| index.objects.set_schema(*kind, schema));
            installed.schema_at = Some(address.clone());
        }
    }
}

async fn get(client: &Client, path: &str) -> Result<super::request::Reply, ClusterError> {
    Call::get(path.to_owned()).send(client).await
}

/// Returns the custom kinds that the cluster serves. Checking the API group is not enough, because Argo CD and Argo
/// Rollouts share one.
async fn served_kinds(client: &Client) -> Result<Vec<Kind>, ClusterError> {
    let list: APIGroupList = get(client, "/apis").await?.json()?;
    let mut served = Vec::new();
    for kind in Kind::custom() {
        let api_version = kind.api_version();
        if !list.groups.iter().flat_map(|group| &group.versions).any(|version| version.group_version == api_version) {
            continue;
        }
        let list: APIResourceList = match get(client, &format!("/apis/{api_version}")).await {
            Err(error) if error.code() == Some(404) => continue,
            reply => reply?.json()?,
        };
        served.extend(list.resources.iter().any(|resource| resource.name == kind.facts().plural).then_some(kind));
    }
    Ok(served)
}
