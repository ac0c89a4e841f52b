//! The one door. Pages and the JSON API both come through here, and read-only mode and RBAC are enforced here alone.

mod audit;
mod clusters;
mod edit;
mod edit_tasks;
mod error;
mod explain;
mod export;
mod gitops;
mod journal;
mod kustomize;
mod logs;
pub mod metrics;
mod operator;
mod release;
mod report;
mod reviewed;
mod revisions;
mod rights;
mod snapshot;
mod text;
mod trend;
mod trial;
mod users;

use std::sync::Arc;

use health::gitops::Applied;
use health::view::fleet::{Listing, Query};
use health::view::{Access, ClusterStatus, Detail};
use health::{Assessment, Evidence, Key, Workload, assess, rules};
use tokio::sync::watch;

pub use self::clusters::{Changes, Clusters};
pub use self::edit::{Intent, Outcome};
pub use self::edit_tasks::EDIT_TASKS;
pub use self::error::ServiceError;
pub use self::explain::Explanation;
use self::journal::Journal;
pub use self::logs::{LOG_LINES, Log};
pub use self::reviewed::{Reviewed, Submitted};
use self::rights::Rights;
use self::trend::Trends;
pub use self::trend::{Cached, TREND_DEADLINE};
use self::users::Users;
pub use self::users::{Focus, GroupPolicy};
use crate::cluster::{Cluster, Permission};
use crate::index::store::Store;
use crate::index::{Index, Visibility};

#[derive(Clone)]
pub struct Service {
    cluster: Arc<dyn Cluster>,
    store: Store,
    rights: Arc<Rights>,
    /// `None` if the caller has the rights with which the index was filled.
    visibility: Option<Arc<Visibility>>,
    users: Arc<Users>,
    journal: Arc<Journal>,
    trends: Option<Arc<Trends>>,
    read_only: bool,
    allow_exec: bool,
}

/// Proof that the caller may edit a workload. Nothing that writes or shows a stored credential can be called without one.
#[derive(Clone, Debug)]
pub struct Permit {
    key: Key,
}

impl Service {
    pub fn new(cluster: Arc<dyn Cluster>, store: Store, read_only: bool) -> Self {
        Self {
            rights: Rights::new(cluster.clone()),
            visibility: None,
            users: Arc::default(),
            journal: Arc::default(),
            trends: None,
            cluster,
            store,
            read_only,
            allow_exec: false,
        }
    }

    pub fn is_read_only(&self) -> bool {
        self.read_only
    }

    pub fn now(&self) -> health::Time {
        self.store.now()
    }

    /// The time as of which workloads are assessed. It stands still while the data is stale.
    fn assessed_at(&self) -> health::Time {
        self.store.assessed_at()
    }

    pub fn status(&self) -> ClusterStatus {
        self.store.read(|index| {
            self.visibility.as_ref().map_or_else(|| index.status(), |visibility| index.status_within(visibility))
        })
    }

    pub fn name(&self) -> String {
        self.store.read(|index| index.cluster().to_owned())
    }

    pub fn changes(&self) -> watch::Receiver<()> {
        self.store.changes()
    }

    pub fn fleet(&self, query: &Query) -> Listing {
        let Some(visibility) = self.limited_visibility() else {
            return self.store.read(|index| index.fleet(query, self.now()));
        };
        let now = self.assessed_at();
        let mut namespaces = self.store.read(|index| index.namespaces_within(visibility));
        namespaces.retain(|name| query.namespace.as_ref().is_none_or(|wanted| name == wanted));
        // The lock is let go between namespaces, since each row may have to be assessed for this caller.
        let rows =
            namespaces.iter().flat_map(|name| self.store.read(|index| index.rows_seen_in(name, visibility, now)));
        query.run(rows.collect::<Vec<_>>().iter())
    }

    /// Differs whenever there is news of the workload. It is not for showing.
    pub fn version(&self, key: &Key) -> Option<u64> {
        self.store.read(|index| index.version(key))
    }

    /// Has the counters behind these rows read often, for a while.
    pub fn mark_viewed(&self, listing: &Listing) {
        let name = self.name();
        self.store.viewed().mark(listing.items.iter().filter(|row| row.cluster == name).map(|row| &row.key));
    }

    pub fn namespaces(&self) -> Vec<String> {
        match self.limited_visibility() {
            Some(visibility) => visibility.namespaces.keys().cloned().collect(),
            None => self.store.read(|index| index.namespaces()),
        }
    }

    pub async fn workload(&self, key: &Key) -> Result<Detail, ServiceError> {
        self.check_may_see(key)?;
        self.store.read(|index| index.workload(key).map(drop).ok_or_else(|| absence(index, key)))?;
        self.store.viewed().mark([key]);
        let access = self.access(key).await;
        let cluster = self.name();
        let (edits, now) = (self.journal.net_edits(key), self.assessed_at());
        self.with_evidence(key, |evidence| Detail {
            reverted: edits.iter().filter_map(|edit| edit.reverted(evidence.workload)).collect(),
            edited: edits.iter().map(Applied::setting).collect(),
            ..Detail::new(&cluster, evidence, &assess(evidence, now), access)
        })
    }

    pub async fn permit(&self, key: &Key) -> Result<Permit, ServiceError> {
        if self.read_only {
            return Err(ServiceError::Forbidden("This dashboard is read-only.".to_owned()));
        }
        self.check_may_see(key)?;
        let source = self.source(key);
        if !self.rights.allows(&Permission::patch(&source)).await? {
            let (kind, Key { namespace, name, .. }) = (source.kind.title(), source);
            return Err(ServiceError::Forbidden(format!("You may not patch the {kind} {namespace}/{name}.")));
        }
        Ok(Permit { key: key.clone() })
    }

    /// With its credentials as stored, for a form.
    pub fn editable(&self, permit: &Permit) -> Result<Workload, ServiceError> {
        match permit.key.kind.facts().immutable {
            Some(reason) => Err(ServiceError::invalid(reason)),
            None => self.with_evidence(&permit.key, |evidence| evidence.workload.clone()),
        }
    }

    /// With its credentials as stored, for the editor to check a draft against.
    pub fn for_rules(&self, permit: &Permit) -> Result<rules::Subject, ServiceError> {
        self.with_evidence(&permit.key, |evidence| evidence.for_rules())
    }

    async fn access(&self, key: &Key) -> Access {
        if self.read_only {
            return Access::ReadOnly;
        }
        match self.rights.for_page(Permission::patch(&self.source(key)), self.is_reachable()).await {
            Some(true) if key.kind.facts().immutable.is_some() => Access::Immutable,
            Some(true) => Access::Edit,
            Some(false) => Access::Forbidden,
            None => Access::Unknown,
        }
    }

    /// The object that an edit of this row patches.
    fn source(&self, key: &Key) -> Key {
        self.store.read(|index| index.workload(key).map_or_else(|| key.clone(), Workload::source))
    }

    fn is_reachable(&self) -> bool {
        self.store.read(|index| index.watches.is_connected())
    }

    fn limited_visibility(&self) -> Option<&Visibility> {
        self.visibility.as_deref().filter(|visibility| !visibility.is_whole)
    }

    /// Without what the caller may not list. `None` if `key` is no row of theirs.
    fn evidence<'a>(&self, index: &'a Index, key: &Key) -> Option<Evidence<'a>> {
        let mut evidence = index.evidence(key)?;
        if let Some(visibility) = self.limited_visibility() {
            visibility.shows(key, &evidence.workload.source()).then(|| visibility.narrow(&mut evidence))?;
        }
        Some(evidence)
    }

    fn assessment(&self, key: &Key) -> Result<Assessment, ServiceError> {
        let now = self.assessed_at();
        self.with_evidence(key, |evidence| assess(evidence, now))
    }

    fn with_evidence<T>(&self, key: &Key, read: impl FnOnce(&Evidence<'_>) -> T) -> Result<T, ServiceError> {
        self.check_may_see(key)?;
        self.store.read(|index| Ok(read(&self.evidence(index, key).ok_or_else(|| absence(index, key))?)))
    }
}

fn absence(index: &Index, key: &Key) -> ServiceError {
    if index.status().is_synced() {
        ServiceError::NotFound(format!("There is no {} {}/{} here.", key.kind.title(), key.namespace, key.name))
    } else {
        ServiceError::Unavailable("The cluster has not been read yet.".to_owned())
    }
}
