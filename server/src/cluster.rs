//! Defines the interface to a cluster. Watched objects arrive through a [`crate::index::store::Store`], and all other
//! access goes through this module.

pub mod demo;
pub mod files;
pub mod kubernetes;

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use health::probe_check::{Answer, Call, Transport};
use health::redact::Unredacted;
use health::{Key, Kind};
use k8s_openapi::api::core::v1::Event;
use serde_json::Value;

pub(crate) use self::kubernetes::is_loopback;
pub use self::kubernetes::usable_no_proxy;
use crate::identity::{BearerToken, Identity};
use crate::index::{Node, Resource, WatchTarget};

const RETRY_AFTER: &str = "Retry-After";
const MAX_RETRY_AFTER: Duration = Duration::from_secs(120);

#[async_trait]
pub trait Cluster: Send + Sync {
    /// Reads the whole object from the cluster. It holds env values, so it must never be shown or logged.
    async fn get(&self, key: &Key) -> Result<Value, ClusterError>;

    /// Lists one page of whole objects, starting at the continue token `from`. They hold env values, as with `get`.
    async fn list(&self, target: &WatchTarget, from: &str) -> Result<Page, ClusterError>;

    /// Sends an RFC 6902 patch exactly once.
    async fn patch(&self, key: &Key, patch: &[Value], dry_run: bool) -> Result<Patched, ClusterError>;

    async fn may(&self, permission: &Permission) -> Result<bool, ClusterError>;

    async fn user(&self) -> Result<String, ClusterError>;

    async fn logs(&self, request: &LogRequest) -> Result<LogTail, ClusterError>;

    async fn record(&self, namespace: &str, event: &Event) -> Result<(), ClusterError>;

    /// Reads unwatched objects as JSON. They can hold env values, so they must never be shown or logged.
    async fn find(&self, lookup: &Lookup) -> Result<Vec<String>, ClusterError> {
        Err(ClusterError::refused(404, format!("there are no {} here", lookup.plural)))
    }

    /// Sends one request of a probe to a pod, and follows no redirect. An error always comes from the cluster, never
    /// from the pod.
    async fn attempt(&self, _attempt: &Attempt<'_>) -> Result<Attempted, ClusterError> {
        Err(ClusterError::refused(400, "there are no running pods here"))
    }

    /// Asks the Eviction API, exactly once, to delete the pod with this name and uid.
    async fn evict(&self, _namespace: &str, _pod: &str, _uid: &str) -> Result<(), ClusterError> {
        Err(ClusterError::refused(400, "there are no running pods here"))
    }

    /// Asks the cluster whose token this is. Returns `None` if the cluster does not accept it.
    async fn review_token(&self, _token: &BearerToken) -> Result<Option<Identity>, ClusterError> {
        Ok(None)
    }

    /// Returns this cluster, limited to the rights of `person`. Returns `None` if the cluster has no RBAC, and so is
    /// the same for everyone.
    fn for_person(&self, _person: Person) -> Option<Arc<dyn Cluster>> {
        None
    }

    /// Returns whether the API server is on a loopback address, as that of kind or behind a tunnel is.
    fn is_local(&self) -> bool {
        false
    }
}

#[async_trait]
pub(crate) trait Kubelets: Cluster {
    /// Returns the text of one node's `/metrics/probes`.
    async fn probe_metrics(&self, node: &Node, route: Route) -> Result<String, ClusterError>;

    /// Returns the lines about CPU throttling in one node's `/metrics/cadvisor`.
    async fn throttling_metrics(&self, _node: &Node, _route: Route) -> Result<String, ClusterError> {
        Ok(String::new())
    }
}

/// How a kubelet is reached: through the API server's proxy, or directly.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(crate) enum Route {
    Proxy,
    Kubelet { verify: bool },
}

#[derive(Debug)]
pub struct Person {
    pub(crate) identity: Arc<Identity>,
    /// The person's groups that may be impersonated.
    pub(crate) acting_groups: Vec<String>,
}

/// A query for objects that the index does not hold, or holds only in part.
#[derive(Clone, Debug)]
pub struct Lookup {
    pub(crate) api_version: &'static str,
    pub(crate) plural: &'static str,
    /// `None` means all namespaces.
    pub(crate) namespace: Option<String>,
    pub(crate) pick: Pick,
}

#[derive(Clone, Debug)]
pub(crate) enum Pick {
    Name(String),
    /// An object by its name, for a caller who may only list.
    Listed(String),
    /// A label selector, which may be empty.
    Labels(String),
}

pub struct Page {
    pub(crate) items: Vec<Value>,
    /// The continue token of the next page, or `None` on the last page.
    pub(crate) next: Option<String>,
}

pub struct Patched {
    pub(crate) object: Value,
    pub(crate) warnings: Vec<String>,
}

/// A permission to check with RBAC. An empty namespace or name means all namespaces or names.
#[derive(Clone, Debug, Default, Eq, Hash, PartialEq)]
pub struct Permission {
    pub(crate) verb: &'static str,
    pub group: &'static str,
    pub resource: &'static str,
    pub(crate) subresource: &'static str,
    pub(crate) namespace: String,
    pub(crate) name: String,
}

#[derive(Clone, Debug)]
pub struct LogRequest {
    pub namespace: String,
    pub pod: String,
    pub container: String,
    pub previous: bool,
    pub lines: u32,
    /// Of a longer log, the end is kept.
    pub bytes: usize,
    /// Whether each line begins with the time at which the runtime got it.
    pub timestamps: bool,
}

pub struct LogTail {
    pub text: Unredacted,
    /// Whether older lines were left out because the log was too large.
    pub truncated: bool,
}

pub struct Attempt<'a> {
    pub(crate) namespace: &'a str,
    pub pod: &'a str,
    pub(crate) container: &'a str,
    /// The host that the kubelet would put in the Host header, without the port. No connection is made to it.
    pub(crate) host: &'a str,
    pub call: &'a Call,
    pub transport: Transport,
    pub max_wait: Duration,
}

pub struct Attempted {
    pub answer: Unredacted<Answer>,
    /// The duration of the attempt, without the time that it took to open a tunnel.
    pub took: Duration,
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum ClusterError {
    /// The API server refused the request.
    #[error("{message}")]
    Refused { code: u16, message: String, causes: Vec<Cause> },
    /// No answer came, so a write may or may not have happened.
    #[error("{0}")]
    NoAnswer(String),
    /// The client is not signed in, so no request was sent.
    #[error("{0}")]
    NotSignedIn(String),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Cause {
    pub(crate) field: String,
    pub(crate) message: String,
}

impl ClusterError {
    pub(crate) fn refused(code: u16, message: impl Into<String>) -> Self {
        ClusterError::Refused { code, message: message.into(), causes: Vec::new() }
    }

    /// Adds the value of a Retry-After header to a refusal.
    pub(crate) fn with_retry_after(mut self, seconds: &str) -> Self {
        if let ClusterError::Refused { causes, .. } = &mut self {
            causes.push(Cause { field: RETRY_AFTER.to_owned(), message: seconds.to_owned() });
        }
        self
    }

    /// Returns the delay that the server asked for, or zero.
    pub(crate) fn retry_after(&self) -> Duration {
        let ClusterError::Refused { causes, .. } = self else { return Duration::ZERO };
        let asked = causes.iter().find(|cause| cause.field == RETRY_AFTER).and_then(|cause| cause.message.parse().ok());
        Duration::from_secs(asked.unwrap_or(0)).min(MAX_RETRY_AFTER)
    }

    /// Returns one of a few fixed words for the error, to use in a metric or a log.
    pub(crate) fn reason_label(&self) -> &'static str {
        match self.code() {
            Some(401) => "unauthorized",
            Some(403) => "forbidden",
            Some(410) => "expired",
            Some(429) => "throttled",
            Some(_) => "refused",
            None => "no-answer",
        }
    }

    pub(crate) fn code(&self) -> Option<u16> {
        match self {
            ClusterError::Refused { code, .. } => Some(*code),
            _ => None,
        }
    }
}

impl Permission {
    pub(crate) fn patch(key: &Key) -> Self {
        let facts = key.kind.facts();
        let namespace = key.namespace.clone();
        // The row of an unknown controller shows many pods, so it needs the right for all pods.
        let name = if key.kind == Kind::Controller { String::new() } else { key.name.clone() };
        Self { verb: "patch", group: facts.group, resource: facts.plural, subresource: "", namespace, name }
    }

    pub(crate) fn get(key: &Key) -> Self {
        Self { verb: "get", ..Self::patch(key) }
    }

    /// An empty `pod` means every pod of the namespace.
    pub(crate) fn read_log(namespace: &str, pod: &str) -> Self {
        let pod = Key { namespace: namespace.to_owned(), kind: Kind::Pod, name: pod.to_owned() };
        Self { subresource: "log", ..Self::get(&pod) }
    }

    pub fn list(resource: Resource, namespace: &str) -> Self {
        let (group, resource) = match resource {
            Resource::Workload(kind) => (kind.facts().group, kind.facts().plural),
            core => ("", core.api().1),
        };
        Self { verb: "list", group, resource, namespace: namespace.to_owned(), ..Self::default() }
    }
}

impl Lookup {
    /// Returns whether a name is enough to find the one object. Otherwise all namespaces are searched for it.
    pub(crate) fn can_get(&self) -> bool {
        self.namespace.is_some() || self.plural == "namespaces"
    }

    pub(crate) fn permission(&self) -> Permission {
        let group = self.api_version.split_once('/').map_or("", |(group, _)| group);
        let (verb, name) = match &self.pick {
            Pick::Name(name) if self.can_get() => ("get", name.clone()),
            _ => ("list", String::new()),
        };
        let namespace = self.namespace.clone().unwrap_or_default();
        Permission { verb, group, resource: self.plural, subresource: "", namespace, name }
    }
}
