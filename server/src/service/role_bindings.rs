//! Reads RoleBindings, to learn in which namespaces a person probably has rights. This only decides which access
//! reviews are sent first. It never grants anything.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use k8s_openapi::api::rbac::v1::{RoleBinding, Subject};

use super::cache::Cache;
use crate::cluster::{Cluster, Lookup, Pick};
use crate::identity::Identity;

const LIFETIME: Duration = Duration::from_secs(300);

/// The namespaces in which each user or group is bound to a role.
type Bound = HashMap<String, Vec<Arc<str>>>;

pub(super) struct RoleBindings {
    cluster: Arc<dyn Cluster>,
    cache: Cache<(), Bound>,
}

impl RoleBindings {
    pub(super) fn new(cluster: Arc<dyn Cluster>) -> Self {
        Self { cluster, cache: Cache::of("RoleBindings") }
    }

    /// The result is empty if the RoleBindings may not be listed, or have not been read within `max_wait`.
    pub(super) async fn namespaces_of(&self, identity: &Identity, max_wait: Duration) -> HashSet<Arc<str>> {
        let load = || {
            let cluster = self.cluster.clone();
            async move { Ok(read(&*cluster).await) }
        };
        let bound = self.cache.get(&(), LIFETIME, max_wait, load, || {}).await.value.unwrap_or_default();
        let names = identity.groups().iter().map(String::as_str).chain([identity.user()]);
        names.filter_map(|name| bound.get(name)).flatten().cloned().collect()
    }
}

async fn read(cluster: &dyn Cluster) -> Bound {
    let pick = Pick::Labels(String::new());
    let all = Lookup { api_version: "rbac.authorization.k8s.io/v1", plural: "rolebindings", namespace: None, pick };
    let found = cluster.find(&all).await.unwrap_or_default();
    let mut bound = Bound::new();
    for binding in found.iter().filter_map(|json| serde_json::from_str::<RoleBinding>(json).ok()) {
        let namespace: Arc<str> = binding.metadata.namespace.unwrap_or_default().into();
        for Subject { kind, name, namespace: own, .. } in binding.subjects.unwrap_or_default() {
            let name = match kind.as_str() {
                "ServiceAccount" => format!("system:serviceaccount:{}:{name}", own.as_deref().unwrap_or(&namespace)),
                _ => name,
            };
            bound.entry(name).or_default().push(namespace.clone());
        }
    }
    bound
}
