//! Holds the clusters for the life of the process. Reading a workload from them needs an [`Authorized`].

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use futures::future::{join_all, select_all};
use health::Key;
use health::view::ClusterStatus;
use tokio::sync::watch;

use super::details::SharedDetails;
use super::journal::Journal;
use super::prometheus_history::Trends;
use super::reader::Reader;
use super::rights::Rights;
use super::role_bindings::RoleBindings;
use super::tokens::Tokens;
use super::users::Users;
use super::{Authorized, Clusters, Focus, GroupPolicy, ServiceError, access};
use crate::cluster::Cluster;
use crate::counters::throttling::ThrottlingSource;
use crate::identity::{BearerToken, Caller, Identity};
use crate::index::store::Store;
use crate::index::{Index, LogRights};
use crate::prometheus::Prometheus;

/// One cluster. Each backend has its own index and connection, so it never waits for another.
pub struct Backend {
    pub(super) cluster: Arc<dyn Cluster>,
    pub(super) own_rights: Arc<Rights>,
    users: Users,
    tokens: Tokens,
    pub(super) read_only: bool,
    pub(super) hides_logs: bool,
    pub(super) reader: Arc<Reader>,
    pub(super) store: Store,
    pub(super) journal: Journal,
    pub(super) details: SharedDetails,
    pub(super) role_bindings: RoleBindings,
    pub(super) trends: Option<Arc<Trends>>,
    pub(super) allow_exec: bool,
    pub(super) workload_metrics: bool,
}

#[derive(Default)]
pub struct BackendOptions {
    pub read_only: bool,
    pub allow_exec: bool,
    /// Whether the metrics name each workload that has a problem.
    pub workload_metrics: bool,
    pub groups: GroupPolicy,
    pub prometheus: Option<Arc<Prometheus>>,
    pub throttling: Option<Arc<dyn ThrottlingSource>>,
    /// Whether strangers can reach the dashboard, so that no log is read or shown.
    pub hides_logs: bool,
}

/// A non-empty set of backends. It never exposes a backend, so code must name a caller to read anything.
#[derive(Clone)]
pub struct Backends {
    first: Arc<Backend>,
    others: Vec<Arc<Backend>>,
    started: Arc<AtomicBool>,
}

/// Checks bearer tokens, and gives no other access to the clusters.
#[derive(Clone)]
pub(crate) struct TokenReviewer(Backends);

/// A subscription to changes in any of the clusters.
pub struct Changes(Vec<watch::Receiver<()>>);

/// An opaque value that changes whenever one workload or its cluster's status changes. It can only be compared.
#[derive(PartialEq)]
pub struct Version(Option<u64>, ClusterStatus);

impl Backend {
    pub fn new(cluster: Arc<dyn Cluster>, store: Store, options: BackendOptions) -> Arc<Self> {
        let own_rights = Rights::new(cluster.clone());
        Arc::new(Self {
            reader: Reader::new(own_rights.clone(), store.clone(), options.throttling, options.hides_logs),
            own_rights,
            hides_logs: options.hides_logs,
            role_bindings: RoleBindings::new(cluster.clone()),
            details: SharedDetails::default(),
            cluster,
            users: Users::new(options.groups),
            tokens: Tokens::default(),
            read_only: options.read_only,
            store,
            journal: Journal::default(),
            trends: options.prometheus.map(|prometheus| Arc::new(Trends::new(prometheus))),
            allow_exec: options.allow_exec,
            workload_metrics: options.workload_metrics,
        })
    }

    /// Returns access with the rights of the kubeconfig, for a subcommand or a dashboard without sign-in.
    pub fn with_own_rights(self: &Arc<Self>) -> Authorized {
        Authorized {
            backend: self.clone(),
            cluster: self.cluster.clone(),
            rights: self.own_rights.clone(),
            visibility: None,
            log_rights: LogRights::default(),
            read_only: self.read_only,
            used: Arc::default(),
        }
    }

    async fn authorize(self: &Arc<Self>, caller: &Caller, focus: &Focus) -> Authorized {
        let mut authorized = self.with_own_rights();
        let Caller::Person { identity, .. } = caller else { return authorized };
        authorized.read_only |= self.users.is_read_only(identity);
        if let Some(rights) = self.users.rights_of(&*self.cluster, identity) {
            authorized.cluster = rights.cluster();
            authorized.rights = rights;
            authorized.visibility = Some(Arc::new(access::visibility(&authorized, identity, focus).await));
        }
        authorized
    }

    pub(super) fn name(&self) -> String {
        self.store.read(|index| index.cluster().to_owned())
    }
}

impl Backends {
    pub fn new(first: Arc<Backend>, others: Vec<Arc<Backend>>) -> Self {
        Self { first, others, started: Arc::default() }
    }

    pub(crate) async fn authorize(&self, caller: &Caller, focus: &Focus) -> Clusters {
        let others = join_all(self.others.iter().map(|backend| backend.authorize(caller, focus)));
        let (first, others) = tokio::join!(self.first.authorize(caller, focus), others);
        Clusters::new(first, others)
    }

    /// Starts to read the logs of workloads with a problem, so that the list has their clues.
    pub(crate) fn read_ahead(&self) {
        self.iter().for_each(|backend| _ = tokio::spawn(backend.reader.clone().keep_reading()));
    }

    pub(crate) fn token_reviewer(&self) -> TokenReviewer {
        TokenReviewer(self.clone())
    }

    pub(crate) fn are_several(&self) -> bool {
        !self.others.is_empty()
    }

    pub(crate) fn names(&self) -> Vec<String> {
        self.iter().map(Backend::name).collect()
    }

    pub(crate) fn only(&self, name: &str) -> Result<Backends, ServiceError> {
        let named = self.others.iter().chain([&self.first]).find(|backend| backend.name() == name);
        let named = named.ok_or_else(|| ServiceError::NotFound(format!("There is no cluster named {name} here.")))?;
        Ok(Backends::new(named.clone(), Vec::new()))
    }

    /// Returns whether the first sync is done. An unreadable cluster does not block the others. The result stays true
    /// once it is true, because the first sync of a cluster that comes back would otherwise make every replica unready
    /// at once.
    pub fn have_started(&self) -> bool {
        let statuses: Vec<ClusterStatus> = self.iter().map(|backend| backend.store.read(Index::status)).collect();
        let are_settled = statuses.iter().any(ClusterStatus::is_synced)
            && statuses.iter().all(|status| status.is_synced() || status.outage.is_some());
        self.started.fetch_or(are_settled, Ordering::Relaxed) || are_settled
    }

    pub(crate) fn changes(&self) -> Changes {
        Changes(self.iter().map(|backend| backend.store.changes()).collect())
    }

    /// Returns the version of `key`, which must be a workload of the first cluster.
    pub(crate) fn version_of(&self, key: &Key) -> Version {
        self.first.store.read(|index| Version(index.rows.version(key), index.status()))
    }

    fn iter(&self) -> impl Iterator<Item = &Backend> {
        std::iter::once(&self.first).chain(&self.others).map(Arc::as_ref)
    }
}

impl TokenReviewer {
    /// Asks the named cluster, or else the first, and returns its name with the identity. No other cluster gets the
    /// token, because it could use the token against the cluster that issued it.
    pub(crate) async fn identify(
        &self,
        token: BearerToken,
        cluster: Option<&str>,
    ) -> Result<Option<(String, Arc<Identity>)>, ServiceError> {
        let asked = self.0.iter().find(|backend| cluster.is_none_or(|name| backend.name() == name));
        let Some(backend) = asked else { return Ok(None) };
        Ok(backend.tokens.identify(&*backend.cluster, token).await?.map(|identity| (backend.name(), identity)))
    }
}

impl Changes {
    pub(crate) async fn next(&mut self) {
        _ = select_all(self.0.iter_mut().map(|receiver| Box::pin(receiver.changed()))).await;
        self.0.iter_mut().for_each(watch::Receiver::mark_unchanged);
    }
}
