//! Defines what one request may do with one cluster. Every read here is limited to what the caller may see.

use std::sync::Arc;
use std::time::Duration;

use health::gitops::Applied;
use health::view::fleet::{Listing, Query};
use health::view::{Access, ClusterStatus, Detail};
use health::{Assessment, ClusterFlags, Evidence, Key, Workload, assess, rules};
use parking_lot::Mutex;
use tokio::sync::watch;

use super::details::Viewpoint;
use super::grounds::Ground;
use super::investigation::may_read_answers;
use super::rights::Rights;
use super::{Backend, ServiceError, clues};
use crate::cluster::{Cluster, Permission};
use crate::index::{Index, LogRights, MIN_SHARED_PODS, Resource, Viewer, Visibility};

/// One caller's access to one cluster. It holds the rights of one moment, so use it for only one request or one redraw
/// of a live page.
#[derive(Clone)]
pub struct Authorized {
    pub(super) backend: Arc<Backend>,
    /// This client sends requests in the caller's name.
    pub(super) cluster: Arc<dyn Cluster>,
    pub(super) rights: Arc<Rights>,
    /// What the caller may list, or `None` if the caller has the same rights as the watches that fill the index.
    pub(super) visibility: Option<Arc<Visibility>>,
    /// This is empty until [`super::clues`] has asked. So a report, a snapshot or an Event cannot hold a log's text.
    pub(super) log_rights: LogRights,
    pub(super) read_only: bool,
    /// The rights that this request has used, besides those in `visibility`.
    pub(super) used: Arc<Mutex<Vec<Ground>>>,
}

/// Proof that the caller may edit a workload. Every function that writes to a workload takes one, and the edit form
/// reads stored credentials through it.
#[derive(Clone)]
pub struct Permit {
    authorized: Authorized,
    key: Key,
}

impl Authorized {
    pub(crate) fn is_read_only(&self) -> bool {
        self.read_only
    }

    pub fn now(&self) -> health::Time {
        self.backend.store.now()
    }

    /// Returns the time as of which workloads are assessed. That time does not advance while the data is stale.
    pub(super) fn assessed_at(&self) -> health::Time {
        self.backend.store.assessed_at()
    }

    pub fn status(&self) -> ClusterStatus {
        self.status_in(None)
    }

    /// Returns the status. With a `namespace`, it names no unreadable object outside that namespace.
    pub(super) fn status_in(&self, namespace: Option<&str>) -> ClusterStatus {
        self.backend.store.read(|index| match (&self.visibility, namespace) {
            (Some(visibility), _) => index.visible_to(visibility).status(namespace),
            (None, Some(namespace)) => index.status_in(namespace),
            (None, None) => index.status(),
        })
    }

    pub(crate) fn name(&self) -> String {
        self.backend.name()
    }

    pub(super) fn cluster_flags(&self) -> ClusterFlags {
        self.backend.store.read(|index| index.cluster_flags.clone())
    }

    pub(crate) fn changes(&self) -> watch::Receiver<()> {
        self.backend.store.changes()
    }

    pub fn fleet(&self, query: &Query) -> Listing {
        let Some(visibility) = self.limited_visibility() else {
            return self.backend.store.read(|index| index.rows.fleet(query, self.now()));
        };
        let now = self.assessed_at();
        let mut namespaces = self.backend.store.read(|index| index.visible_to(visibility).namespaces());
        namespaces.retain(|name| query.namespace.as_ref().is_none_or(|wanted| name == wanted));
        // The lock is released between namespaces, because each row may have to be assessed for this caller.
        let rows = namespaces
            .iter()
            .flat_map(|name| self.backend.store.read(|index| index.visible_to(visibility).rows_in(name, now)));
        query.run(rows.collect::<Vec<_>>().iter())
    }

    /// Marks these rows as viewed, so that their counters are read more often for a while.
    pub(crate) fn mark_viewed(&self, listing: &Listing) {
        let name = self.name();
        self.backend.store.viewed().mark(listing.items.iter().filter(|row| row.cluster == name).map(|row| &row.key));
    }

    pub fn namespaces(&self) -> Arc<[String]> {
        match self.limited_visibility() {
            Some(visibility) => visibility.namespaces.keys().cloned().collect(),
            None => self.backend.store.read(|index| index.objects.namespaces()),
        }
    }

    /// Checks that the caller may see the workload. The answer is the same whether or not the workload exists.
    pub(crate) fn check_may_see(&self, key: &Key) -> Result<(), ServiceError> {
        match self.limited_visibility().filter(|visibility| !visibility.shows(key, &self.source(key))) {
            None => Ok(()),
            Some(Visibility { failure: Some(why), .. }) => {
                Err(ServiceError::Unavailable(format!("Your rights could not be checked: {why}")))
            }
            Some(_) => {
                let kind = key.kind.title();
                let Key { namespace, name, .. } = key;
                Err(ServiceError::Forbidden(format!("You may not read the {kind} {namespace}/{name}.")))
            }
        }
    }

    /// Returns whether the caller may list `resource`. Use it for data that comes from pods but is not kept in the
    /// index.
    pub(crate) fn may_list(&self, resource: Resource, namespace: &str) -> bool {
        self.limited_visibility().is_none_or(|visibility| visibility.within(namespace).has(resource))
    }

    pub async fn workload(&self, key: &Key) -> Result<Arc<Detail>, ServiceError> {
        self.workload_within(key, clues::PAGE_PATIENCE).await
    }

    /// A log that takes longer than `patience` is left out. The workload's version changes when it comes.
    pub(crate) async fn workload_within(&self, key: &Key, patience: Duration) -> Result<Arc<Detail>, ServiceError> {
        self.check_may_see(key)?;
        let store = &self.backend.store;
        let wanted = store.read(|index| {
            Ok::<_, ServiceError>(index.objects.workload(key).ok_or_else(|| absence(index, key))?.wanted)
        })?;
        store.viewed().mark([key]);
        let (access, may_quote_bodies, informed) =
            tokio::join!(self.access(key), may_read_answers(self, key), clues::within(self, key, patience));
        let build = || informed.build_detail(key, access, may_quote_bodies);
        if wanted < MIN_SHARED_PODS {
            return build();
        }
        let viewpoint = Viewpoint {
            key: key.clone(),
            version: store.read(|index| index.rows.version(key)),
            access,
            may_quote_bodies,
            viewer: informed.viewer(),
        };
        self.backend.details.get(viewpoint, self.now(), build).await
    }

    fn build_detail(&self, key: &Key, access: Access, may_quote_bodies: bool) -> Result<Arc<Detail>, ServiceError> {
        let cluster = self.name();
        let edits = self.backend.journal.net_edits(key);
        let now = self.assessed_at();
        self.with_answers(key, may_quote_bodies, |evidence| {
            Arc::new(Detail {
                reverted: edits.iter().filter_map(|edit| edit.reverted(evidence.workload)).collect(),
                edited: edits.iter().map(Applied::setting).collect(),
                ..Detail::new(&cluster, evidence, &assess(evidence, now), access)
            })
        })
    }

    pub(crate) async fn permit(&self, key: &Key) -> Result<Permit, ServiceError> {
        if self.read_only {
            return Err(ServiceError::Forbidden("This dashboard is read-only.".to_owned()));
        }
        self.check_may_see(key)?;
        let source = self.source(key);
        if !self.rights.allows(&Permission::patch(&source)).await? {
            let kind = source.kind.title();
            let Key { namespace, name, .. } = source;
            return Err(ServiceError::Forbidden(format!("You may not patch the {kind} {namespace}/{name}.")));
        }
        self.used.lock().push(Ground::Patch(source));
        Ok(Permit { authorized: self.clone(), key: key.clone() })
    }

    pub(super) async fn access(&self, key: &Key) -> Access {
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

    /// Returns the object that an edit of this row patches.
    pub(super) fn source(&self, key: &Key) -> Key {
        self.backend.store.read(|index| index.objects.workload(key).map_or_else(|| key.clone(), Workload::source))
    }

    pub(super) fn is_reachable(&self) -> bool {
        self.backend.store.read(|index| index.watches.is_connected())
    }

    pub(super) fn limited_visibility(&self) -> Option<&Visibility> {
        self.visibility.as_deref().filter(|visibility| !visibility.is_whole)
    }

    /// Returns the evidence that the caller may list, or `None` if `key` is not a row that they may see.
    pub(super) fn evidence<'a>(&self, index: &'a Index, key: &Key) -> Option<Evidence<'a>> {
        index.evidence_for(self.viewer(), key)
    }

    pub(super) fn viewer(&self) -> Viewer {
        let visibility = self.visibility.clone().filter(|visibility| !visibility.is_whole);
        Viewer { visibility, log_rights: self.log_rights.clone() }
    }

    pub(super) fn assessment(&self, key: &Key) -> Result<Assessment, ServiceError> {
        let now = self.assessed_at();
        self.with_evidence(key, |evidence| assess(evidence, now))
    }

    /// `read` runs under the lock of the index. It would deadlock if it read from this `Authorized` again.
    pub(super) fn with_evidence<T>(&self, key: &Key, read: impl FnOnce(&Evidence<'_>) -> T) -> Result<T, ServiceError> {
        self.with_answers(key, false, read)
    }

    /// As [`Self::with_evidence`], but a diagnosis may quote what a pod has answered to an investigation.
    pub(super) fn with_answers<T>(
        &self,
        key: &Key,
        may_quote_bodies: bool,
        read: impl FnOnce(&Evidence<'_>) -> T,
    ) -> Result<T, ServiceError> {
        self.check_may_see(key)?;
        self.backend.store.read(|index| {
            let evidence = self.evidence(index, key).ok_or_else(|| absence(index, key))?;
            Ok(read(&Evidence { may_quote_bodies, ..evidence }))
        })
    }
}

impl Permit {
    pub(super) fn authorized(&self) -> &Authorized {
        &self.authorized
    }

    pub(super) fn key(&self) -> &Key {
        &self.key
    }

    /// Returns the workload with its credentials unredacted, for a form.
    pub(crate) fn workload(&self) -> Result<Workload, ServiceError> {
        match self.key.kind.facts().immutable {
            Some(reason) => Err(ServiceError::invalid(reason)),
            None => self.authorized.with_evidence(&self.key, |evidence| evidence.workload.clone()),
        }
    }

    /// Returns the input of the rules with its credentials unredacted, so that the editor can check a draft.
    pub(crate) fn for_rules(&self) -> Result<rules::RuleInput, ServiceError> {
        self.authorized.with_evidence(&self.key, |evidence| evidence.for_rules())
    }
}

fn absence(index: &Index, key: &Key) -> ServiceError {
    if index.status().is_synced() {
        ServiceError::NotFound(format!("There is no {} {}/{} here.", key.kind.title(), key.namespace, key.name))
    } else {
        ServiceError::Unavailable("The cluster has not been read yet.".to_owned())
    }
}
