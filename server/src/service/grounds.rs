//! Describes the rights with which a page of one moment was made. The page's stream checks them again and again, and
//! clears the page when one is withdrawn. They travel in the stream's URL, so that any replica can do that.

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD as BASE64;
use health::Key;
use serde::{Deserialize, Serialize};

use super::{Authorized, Clusters, Focus};
use crate::cluster::Permission;
use crate::index::{EVIDENCE, Resource, Resources};

/// Proxies refuse a request line of more than 8 kB.
const MAX_ENCODED: usize = 7_000;

#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
pub(super) enum Ground {
    /// An empty namespace means all namespaces.
    List {
        namespace: String,
        resources: Resources,
    },
    Get(Key),
    Patch(Key),
    /// An empty name means all pods, or all namespaces.
    ReadLog {
        namespace: String,
        pod: String,
    },
}

/// The grounds in each cluster, by its name.
#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize)]
pub(crate) struct Grounds(Vec<(String, Vec<Ground>)>);

impl Grounds {
    /// Returns the grounds of a page about `focus`. The right to patch counts only if the page holds a credential.
    pub(crate) fn of(clusters: &Clusters, focus: &Focus, holds_credential: bool) -> Self {
        let of_cluster = |authorized: &Authorized| {
            let mut grounds = authorized.used.lock().clone();
            grounds.retain(|ground| holds_credential || !matches!(ground, Ground::Patch(_)));
            grounds.extend(to_see(authorized, focus)?);
            Some((authorized.name(), grounds)).filter(|(_, grounds)| !grounds.is_empty())
        };
        Self(clusters.iter().filter_map(of_cluster).collect())
    }

    /// Returns the text for a URL, or `None` if there is nothing to check.
    pub(crate) fn encode(mut self) -> Option<String> {
        loop {
            let text = BASE64.encode(postcard::to_stdvec(&self).ok()?);
            let (_, longest) = self.0.iter_mut().max_by_key(|(_, grounds)| grounds.len())?;
            if text.len() <= MAX_ENCODED || longest.is_empty() {
                return Some(text);
            }
            longest.truncate(longest.len() * 9 / 10);
        }
    }

    pub(crate) fn decode(text: &str) -> Option<Self> {
        postcard::from_bytes(&BASE64.decode(Some(text).filter(|text| text.len() <= MAX_ENCODED)?).ok()?).ok()
    }

    /// Returns whether RBAC now refuses one of the rights. A review that fails is no refusal, because a short outage
    /// must not take a form away.
    pub(crate) async fn are_withdrawn(&self, clusters: &Clusters) -> bool {
        for authorized in clusters.iter() {
            let Some(visibility) = &authorized.visibility else { continue };
            let name = authorized.name();
            let grounds = self.0.iter().filter(|(cluster, _)| *cluster == name).flat_map(|(_, grounds)| grounds);
            let permissions = grounds.flat_map(|ground| ground.permissions(visibility.everywhere)).collect();
            if authorized.rights.recent(permissions, authorized.is_reachable()).await.contains(&Ok(false)) {
                return true;
            }
        }
        false
    }
}

impl Ground {
    /// Returns the permissions to check, without those that the caller has just been found to have `everywhere`.
    fn permissions(&self, everywhere: Resources) -> Vec<Permission> {
        match self {
            Ground::List { namespace, resources } => {
                let open = resources.iter().filter(|resource| !everywhere.has(*resource));
                open.map(|resource| Permission::list(resource, namespace)).collect()
            }
            Ground::Get(key) => vec![Permission::get(key)],
            Ground::Patch(key) => vec![Permission::patch(key)],
            Ground::ReadLog { namespace, pod } => vec![Permission::read_log(namespace, pod)],
        }
    }
}

/// Returns the rights that let the caller see `focus`, or `None` if nobody signs in.
fn to_see(authorized: &Authorized, focus: &Focus) -> Option<Vec<Ground>> {
    let visibility = authorized.visibility.as_ref()?;
    let list = |namespace: &str, resources| Ground::List { namespace: namespace.to_owned(), resources };
    Some(match focus {
        Focus::Status => Vec::new(),
        Focus::Workload(key) => {
            let used = [key.kind, authorized.source(key).kind].map(Resource::Workload).into_iter().chain(EVIDENCE);
            let listed = used.filter(|resource| visibility.within(&key.namespace).has(*resource)).collect();
            let named = visibility.named.iter().cloned().map(Ground::Get);
            named.chain([list(&key.namespace, listed)]).collect()
        }
        Focus::Fleet { .. } | Focus::FleetPage { .. } | Focus::Activity { .. } => {
            let own = visibility.namespaces.iter().map(|(namespace, resources)| list(namespace, *resources));
            [list("", visibility.everywhere)].into_iter().chain(own).collect()
        }
    })
}
