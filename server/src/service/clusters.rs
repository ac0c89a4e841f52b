//! Several clusters as one fleet. Each has its own service, index and connection, so none waits for another.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use futures::future::{join_all, select_all};
use health::view::ClusterStatus;
use health::view::fleet::{Listing, Query};
use health::view::report::Report;
use tokio::sync::watch;

use super::{Focus, Service, ServiceError};
use crate::identity::Caller;

/// At least one.
#[derive(Clone)]
pub struct Clusters {
    first: Arc<Service>,
    others: Vec<Arc<Service>>,
    started: Arc<AtomicBool>,
}

/// Hears of a change in any of the clusters.
pub struct Changes(Vec<watch::Receiver<()>>);

impl From<Arc<Service>> for Clusters {
    fn from(service: Arc<Service>) -> Self {
        Self::new(service, Vec::new())
    }
}

impl Clusters {
    pub fn new(first: Arc<Service>, others: Vec<Arc<Service>>) -> Self {
        Self { first, others, started: Arc::default() }
    }

    pub fn first(&self) -> &Arc<Service> {
        &self.first
    }

    pub fn iter(&self) -> impl Iterator<Item = &Arc<Service>> {
        std::iter::once(&self.first).chain(&self.others)
    }

    pub fn are_several(&self) -> bool {
        !self.others.is_empty()
    }

    pub fn names(&self) -> Vec<String> {
        self.iter().map(|service| service.name()).collect()
    }

    pub fn only(&self, name: &str) -> Result<Clusters, ServiceError> {
        let named = self.iter().find(|service| service.name() == name).cloned().map(Clusters::from);
        named.ok_or_else(|| ServiceError::NotFound(format!("There is no cluster named {name} here.")))
    }

    pub async fn for_caller(&self, caller: &Caller, focus: &Focus) -> Clusters {
        let others = join_all(self.others.iter().map(|service| service.for_caller(caller, focus)));
        let (first, others) = tokio::join!(self.first.for_caller(caller, focus), others);
        Self::new(first, others)
    }

    /// One cluster that cannot be read keeps no other from being served. Once true it stays so, or the first sync of a
    /// cluster that comes back would make every replica unready at once.
    pub fn have_started(&self) -> bool {
        let statuses = self.statuses();
        let are_settled = statuses.iter().any(ClusterStatus::is_synced)
            && statuses.iter().all(|it| it.is_synced() || it.outage.is_some());
        self.started.fetch_or(are_settled, Ordering::Relaxed) || are_settled
    }

    pub fn statuses(&self) -> Vec<ClusterStatus> {
        self.iter().map(|service| service.status()).collect()
    }

    pub fn status(&self) -> ClusterStatus {
        if self.are_several() { ClusterStatus::of_all(&self.statuses()) } else { self.first.status() }
    }

    pub fn changes(&self) -> Changes {
        Changes(self.iter().map(|service| service.changes()).collect())
    }

    pub fn fleet(&self, query: &Query) -> Listing {
        if !self.are_several() {
            return self.first.fleet(query);
        }
        let through_page = Query { offset: 0, limit: query.offset.saturating_add(query.limit), ..query.clone() };
        query.merge(&self.iter().map(|service| service.fleet(&through_page)).collect::<Vec<_>>())
    }

    pub fn mark_viewed(&self, listing: &Listing) {
        self.iter().for_each(|service| service.mark_viewed(listing));
    }

    pub fn namespaces(&self) -> Vec<String> {
        let mut names: Vec<String> = self.iter().flat_map(|service| service.namespaces()).collect();
        names.sort();
        names.dedup();
        names
    }

    pub fn report(&self, query: &Query) -> Report {
        let first = self.first.report(query);
        if self.are_several() { first.joined(self.others.iter().map(|service| service.report(query))) } else { first }
    }
}

impl Changes {
    pub async fn next(&mut self) {
        _ = select_all(self.0.iter_mut().map(|receiver| Box::pin(receiver.changed()))).await;
        self.0.iter_mut().for_each(watch::Receiver::mark_unchanged);
    }
}
