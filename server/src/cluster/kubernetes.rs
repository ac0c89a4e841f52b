//! Accesses a real cluster through kube's client.

mod backoff;
mod bearer;
mod connection;
mod discovery;
mod id_token;
mod kubeconfig;
mod kubelet;
mod log_tail;
mod login_plugin;
mod lookup;
mod pager;
mod person;
mod probe_check;
mod proxy;
mod request;
mod watch;

use std::sync::Arc;

use async_trait::async_trait;
use axum::http::Method;
use health::Key;
use health::ownership::FIELD_MANAGER;
use k8s_openapi::api::authorization::v1::{ResourceAttributes, SelfSubjectAccessReview, SelfSubjectAccessReviewSpec};
use k8s_openapi::api::core::v1::Event;
use kube::Client;
use serde_json::{Value, json};

use self::connection::Connection;
use self::discovery::Discovery;
pub use self::kubeconfig::Kubeconfig;
use self::pager::Pager;
pub(crate) use self::proxy::is_loopback;
pub use self::proxy::usable_no_proxy;
use self::request::{Call, collection_path};
use self::watch::Watcher;
use super::{
    Attempt, Attempted, Cluster, ClusterError, LogRequest, LogTail, Lookup, Page, Patched, Permission, Person,
};
use crate::identity::{BearerToken, Identity};
use crate::index::store::Store;
use crate::index::{Index, Resource, WatchTarget};

const PAGE_SIZE: u32 = 250;

pub struct Kubernetes {
    connection: Connection,
    /// The signed-in person, if any. Reads are checked against their RBAC rights, and all other requests are sent
    /// in their name.
    person: Option<Person>,
}

impl Kubernetes {
    /// Returns at once. Signing in and the first sync continue in the background, and report to the store.
    pub fn start(kubeconfig: Kubeconfig, namespaces: &[String]) -> (Arc<Self>, Store) {
        let watches = WatchTarget::all(namespaces);
        let store = Store::start(Index::new(kubeconfig.name(), false, &watches));
        let own_namespace = kubeconfig.namespace().to_owned();
        let connection = Connection::start(kubeconfig, store.clone());
        let (custom, built_in): (Vec<_>, Vec<_>) =
            watches.into_iter().partition(|target| target.resource.custom().is_some());
        tokio::spawn(Discovery::new(custom, own_namespace.clone(), connection.clone(), store.clone()).run());
        for target in built_in {
            tokio::spawn(Watcher::new(target, own_namespace.clone(), connection.clone(), store.clone()).run());
        }
        (Arc::new(Self { connection, person: None }), store)
    }

    async fn call(&self, call: Call) -> Result<request::Reply, ClusterError> {
        let _turn = self.connection.turn().await?;
        call.send(&self.connection.client()?).await
    }

    async fn act(&self, call: Call) -> Result<request::Reply, ClusterError> {
        let _turn = self.connection.turn().await?;
        call.send(&self.acting_client().await?).await.map_err(|error| self.explain(error))
    }

    async fn acting_client(&self) -> Result<Client, ClusterError> {
        match (&self.person, self.token()) {
            (_, Some(token)) => bearer::client(self.connection.session()?, token).await,
            (Some(person), None) => person::impersonating(self.connection.session()?, person),
            (None, None) => self.connection.client(),
        }
    }

    fn token(&self) -> Option<&BearerToken> {
        self.person.as_ref()?.identity.token()
    }

    fn explain(&self, error: ClusterError) -> ClusterError {
        if self.token().is_some() { bearer::explain(error) } else { person::explain(error) }
    }

    async fn check_may_read(&self, permission: Permission) -> Result<(), ClusterError> {
        if self.person.is_none() || self.may(&permission).await? {
            return Ok(());
        }
        let Permission { verb, resource, namespace, .. } = permission;
        let place = if namespace.is_empty() { "all namespaces" } else { &namespace };
        Err(ClusterError::refused(403, format!("you may not {verb} {resource} in {place}")))
    }
}

fn object_path(key: &Key) -> String {
    format!("{}/{}", collection_path(Resource::Workload(key.kind), Some(&key.namespace)), request::segment(&key.name))
}

fn pod_path(namespace: &str, pod: &str) -> String {
    object_path(&Key { namespace: namespace.to_owned(), kind: health::Kind::Pod, name: pod.to_owned() })
}

#[async_trait]
impl Cluster for Kubernetes {
    async fn get(&self, key: &Key) -> Result<Value, ClusterError> {
        self.check_may_read(Permission::get(key)).await?;
        self.call(Call::get(object_path(key))).await?.json()
    }

    async fn list(&self, target: &WatchTarget, from: &str) -> Result<Page, ClusterError> {
        self.check_may_read(Permission::list(target.resource, target.namespace.as_deref().unwrap_or_default())).await?;
        let call = Call::get(collection_path(target.resource, target.namespace.as_deref()));
        let mut pager = Pager::new(call, PAGE_SIZE).resume(from);
        let mut items = Vec::new();
        pager.page(&self.connection.client()?, |item| items.push(serde_json::from_str::<Value>(item))).await?;
        let items = items.into_iter().collect::<Result<_, _>>().map_err(|_| request::unreadable())?;
        Ok(Page { items, next: pager.token().map(str::to_owned) })
    }

    async fn patch(&self, key: &Key, patch: &[Value], dry_run: bool) -> Result<Patched, ClusterError> {
        let mut call = Call::get(object_path(key)).query("fieldManager", FIELD_MANAGER);
        if dry_run {
            call = call.query("dryRun", "All");
        }
        let reply = self.act(call.body(Method::PATCH, "application/json-patch+json", &patch)).await?;
        Ok(Patched { object: reply.json()?, warnings: reply.warnings })
    }

    async fn may(&self, permission: &Permission) -> Result<bool, ClusterError> {
        let attributes = ResourceAttributes {
            verb: Some(permission.verb.to_owned()),
            group: Some(permission.group.to_owned()),
            resource: Some(permission.resource.to_owned()),
            subresource: Some(permission.subresource.to_owned()),
            namespace: Some(permission.namespace.clone()),
            name: Some(permission.name.clone()),
            ..Default::default()
        };
        if let Some(person) = self.person.as_ref().filter(|_| self.token().is_none()) {
            return person::may(&self.connection.client()?, person, attributes).await;
        }
        let spec = SelfSubjectAccessReviewSpec { resource_attributes: Some(attributes), ..Default::default() };
        let question = SelfSubjectAccessReview { spec, ..Default::default() };
        let call = Call::post("/apis/authorization.k8s.io/v1/selfsubjectaccessreviews".to_owned(), &question);
        let answer: SelfSubjectAccessReview = self.act(call).await?.json()?;
        Ok(answer.status.is_some_and(|status| status.allowed))
    }

    async fn user(&self) -> Result<String, ClusterError> {
        if let Some(person) = &self.person {
            return Ok(person.identity.user().to_owned());
        }
        let _turn = self.connection.turn().await?;
        person::own_name(&self.connection.client()?).await
    }

    async fn logs(&self, request: &LogRequest) -> Result<LogTail, ClusterError> {
        let call = Call::get(pod_path(&request.namespace, &request.pod) + "/log")
            .query("container", &request.container)
            .query("previous", request.previous)
            .query("tailLines", request.lines);
        let call = if request.timestamps { call.query("timestamps", true) } else { call };
        let _turn = self.connection.turn().await?;
        log_tail::read(call, request.bytes, &self.acting_client().await?).await.map_err(|error| self.explain(error))
    }

    async fn record(&self, namespace: &str, event: &Event) -> Result<(), ClusterError> {
        self.act(Call::post(collection_path(Resource::Event, Some(namespace)), event)).await.map(drop)
    }

    async fn find(&self, lookup: &Lookup) -> Result<Vec<String>, ClusterError> {
        self.check_may_read(lookup.permission()).await?;
        let _turn = self.connection.turn().await?;
        lookup::find(&self.connection.client()?, lookup).await
    }

    async fn attempt(&self, attempt: &Attempt<'_>) -> Result<Attempted, ClusterError> {
        let _turn = self.connection.turn().await?;
        probe_check::attempt(self.acting_client().await?, attempt).await.map_err(|error| self.explain(error))
    }

    async fn evict(&self, namespace: &str, pod: &str, uid: &str) -> Result<(), ClusterError> {
        let eviction = json!({
            "apiVersion": "policy/v1",
            "kind": "Eviction",
            "metadata": {"namespace": namespace, "name": pod},
            "deleteOptions": {"preconditions": {"uid": uid}},
        });
        self.act(Call::post(pod_path(namespace, pod) + "/eviction", &eviction)).await.map(drop)
    }

    async fn review_token(&self, token: &BearerToken) -> Result<Option<Identity>, ClusterError> {
        bearer::review(&self.connection.client()?, token).await
    }

    fn for_person(&self, person: Person) -> Option<Arc<dyn Cluster>> {
        Some(Arc::new(Self { connection: self.connection.clone(), person: Some(person) }))
    }

    fn is_local(&self) -> bool {
        self.connection.session().is_ok_and(|session| session.config.cluster_url.host().is_some_and(is_loopback))
    }
}
