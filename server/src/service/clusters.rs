//! Combines several clusters into one fleet, limited to what one caller may see.

use std::collections::BTreeSet;
use std::sync::Arc;

use health::view::ClusterStatus;
use health::view::fleet::{Listing, Query};
use health::view::report::{Earlier, Report};

use super::access::fleet_page;
use super::{Authorized, baseline, clues, report};

/// A non-empty set of clusters, each limited to the caller's rights.
#[derive(Clone)]
pub(crate) struct Clusters {
    first: Authorized,
    others: Vec<Authorized>,
}

impl Clusters {
    pub(super) fn new(first: Authorized, others: Vec<Authorized>) -> Self {
        Self { first, others }
    }

    pub(crate) fn first(&self) -> &Authorized {
        &self.first
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &Authorized> {
        std::iter::once(&self.first).chain(&self.others)
    }

    pub(crate) fn are_several(&self) -> bool {
        !self.others.is_empty()
    }

    pub(crate) fn names(&self) -> Vec<String> {
        self.iter().map(|authorized| authorized.name()).collect()
    }

    pub(crate) fn statuses(&self) -> Vec<ClusterStatus> {
        self.iter().map(|authorized| authorized.status()).collect()
    }

    pub(crate) fn status(&self) -> ClusterStatus {
        if self.are_several() { ClusterStatus::of_all(&self.statuses()) } else { self.first.status() }
    }

    pub(crate) fn fleet(&self, query: &Query) -> Listing {
        if !self.are_several() {
            return self.first.fleet(query);
        }
        let through_page = Query { offset: 0, limit: query.offset.saturating_add(query.limit), ..query.clone() };
        query.merge(&self.iter().map(|authorized| authorized.fleet(&through_page)).collect::<Vec<_>>())
    }

    /// Removes the rows that the caller may no longer see. Returns whether the rest of the listing may be shown too.
    pub(crate) async fn confirm(&self, listing: &mut Listing) -> bool {
        for authorized in self.iter() {
            fleet_page::confirm_rows(authorized, listing).await;
        }
        self.iter().filter_map(Authorized::limited_visibility).all(|visibility| !visibility.is_unconfirmed)
    }

    /// Puts into each row what its logs and its dependencies add, as far as the caller may see that.
    pub(crate) async fn add_clues(&self, listing: &mut Listing) {
        for authorized in self.iter() {
            clues::add_to_rows(authorized, &mut listing.items).await;
        }
    }

    pub(crate) fn mark_viewed(&self, listing: &Listing) {
        self.iter().for_each(|authorized| authorized.mark_viewed(listing));
    }

    pub(crate) fn namespaces(&self) -> Arc<[String]> {
        if !self.are_several() {
            return self.first.namespaces();
        }
        BTreeSet::from_iter(self.iter().flat_map(|authorized| authorized.namespaces().to_vec())).into_iter().collect()
    }

    pub(crate) fn report(&self, query: &Query) -> Report {
        let first = report::build(&self.first, query);
        if self.are_several() {
            first.joined(self.others.iter().map(|authorized| report::build(authorized, query)))
        } else {
            first
        }
    }

    /// `earlier` is a JSON report or a snapshot.
    pub(crate) fn compared_report(&self, query: &Query, earlier: &[u8]) -> anyhow::Result<(Report, Earlier)> {
        let policy = self.first.backend.store.read(|index| index.policy().clone());
        let earlier = baseline::for_cluster(earlier, query, &policy)?;
        let mut report = self.report(query);
        report.compare_with(&earlier);
        Ok((report, earlier))
    }
}
