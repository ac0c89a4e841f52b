//! Implements `--from`, which shows a snapshot, a dump or manifests in place of a cluster. The clock is stopped, and
//! there is no API server to ask.

mod load;
mod read;
mod split;

use std::sync::Arc;

use anyhow::Result;
use async_trait::async_trait;
use health::{Key, Kind};
use k8s_openapi::api::core::v1::Event;
use serde_json::Value;

use super::{Cluster, ClusterError, LogRequest, LogTail, Lookup, Page, Patched, Permission};
use crate::index::WatchTarget;
use crate::index::store::Store;
use crate::repository::Repository;

pub struct Files {
    kept: load::Kept,
}

impl Files {
    /// Returns one cluster or, if the files hold several workloads of one name, one for each part of the files.
    pub fn start(repository: &Repository) -> Result<Vec<(Arc<Self>, Store)>> {
        let start = |(index, kept)| {
            let store = Store::start(index);
            while store.settle() {}
            (Arc::new(Self { kept }), store)
        };
        Ok(read::indexes(repository)?.into_iter().map(start).collect())
    }
}

/// A snapshot that is opened for one use. No task keeps its rows assessed, so it is freed afterwards.
pub(crate) struct OpenSnapshot {
    pub(crate) files: Arc<Files>,
    pub(crate) store: Store,
    pub(crate) filters: Vec<String>,
}

impl OpenSnapshot {
    /// Returns `None` if `input` is no snapshot.
    pub(crate) fn read(input: &[u8]) -> Result<Option<Self>> {
        let files = Arc::new(Files { kept: load::Kept::default() });
        Ok(read::snapshot(input)?.map(|(index, filters)| Self { files, store: Store::new(index), filters }))
    }
}

fn absent<T>() -> Result<T, ClusterError> {
    Err(ClusterError::refused(404, "this is read from files, which do not hold that"))
}

#[async_trait]
impl Cluster for Files {
    async fn get(&self, key: &Key) -> Result<Value, ClusterError> {
        self.kept.sources.get(key).and_then(|json| serde_json::from_str(json).ok()).map_or_else(absent, Ok)
    }

    async fn list(&self, _: &WatchTarget, _: &str) -> Result<Page, ClusterError> {
        absent()
    }

    async fn find(&self, lookup: &Lookup) -> Result<Vec<String>, ClusterError> {
        match lookup.namespace.as_ref().and_then(|namespace| self.kept.replica_sets.get(namespace)) {
            Some(found) if lookup.plural == Kind::ReplicaSet.facts().plural => Ok(found.clone()),
            _ => absent(),
        }
    }

    async fn patch(&self, _: &Key, _: &[Value], _: bool) -> Result<Patched, ClusterError> {
        absent()
    }

    async fn may(&self, _: &Permission) -> Result<bool, ClusterError> {
        Ok(false)
    }

    async fn user(&self) -> Result<String, ClusterError> {
        absent()
    }

    async fn logs(&self, _: &LogRequest) -> Result<LogTail, ClusterError> {
        absent()
    }

    async fn record(&self, _: &str, _: &Event) -> Result<(), ClusterError> {
        absent()
    }
}
