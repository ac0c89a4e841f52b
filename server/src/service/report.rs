//! Reports only read, and are redacted for every caller.

use health::rules;
use health::view::fleet::Query;
use health::view::report::{Entry, Report, Unread};

use super::Service;

/// Workloads read under one hold of the lock.
const BATCH: usize = 200;
/// These arrange a page, and leave nothing out of a report.
const NOT_FILTERS: [&str; 4] = ["sort", "limit", "offset", "namespace"];

impl Service {
    /// Of every workload that `query` matches, on any page. It takes a while on a large cluster.
    pub fn report(&self, query: &Query) -> Report {
        let mut report = self.empty_report(query);
        let mut rows = self.fleet(&Query { offset: 0, limit: u32::MAX, ..query.clone() }).items;
        rows.sort_by(|a, b| a.key.cmp(&b.key));
        for batch in rows.chunks(BATCH) {
            let found: Vec<_> = self.store.read(|index| {
                let seen = batch.iter().filter_map(|row| Some((self.evidence(index, &row.key)?, row.health)));
                seen.map(|(it, health)| (it.workload.clone(), it.for_rules(), health)).collect()
            });
            // Outside the lock: while one reader is slow, a waiting writer holds up all others.
            report.workloads.extend(found.iter().map(|(workload, subject, health)| Entry {
                health: Some(*health),
                ..Entry::new(workload, &rules::check(subject))
            }));
        }
        report
    }

    /// With its time, its scope and what could not be read, but no workloads.
    pub(super) fn empty_report(&self, query: &Query) -> Report {
        let required = self.store.read(|index| index.required().to_vec());
        let mut status = self.status();
        if let Some(namespace) = &query.namespace {
            self.store.read(|index| index.keep_gaps_to(namespace, self.limited_visibility(), &mut status));
        }
        let mut report = Report::of_cluster(&status, self.now(), filters(query), &required);
        if let Some(namespace) = &query.namespace {
            report.narrow_to(namespace);
        }
        // It does not say whether anything is left out, since that too would tell of what is hidden.
        let message = "Only what your own rights in the cluster let you list is included.".to_owned();
        report.unread.extend(self.limited_visibility().map(|_| Unread { message, ..Unread::default() }));
        report
    }
}

/// Those besides the namespace, such as `lacks=readiness`.
pub(super) fn filters(query: &Query) -> Vec<String> {
    let filters = query.pairs().into_iter().filter(|(name, _)| !NOT_FILTERS.contains(name));
    filters.map(|(name, value)| format!("{name}={value}")).collect()
}
