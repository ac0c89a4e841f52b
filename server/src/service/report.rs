//! Reports only read, and are redacted for every caller.

use health::fleet::Query;
use health::report::{Entry, Report, Unread};
use health::rules;

use super::Service;

/// Workloads read under one hold of the lock.
const BATCH: usize = 200;
/// These arrange a page, and leave nothing out of a report.
const NOT_FILTERS: [&str; 4] = ["sort", "limit", "offset", "namespace"];

impl Service {
    /// Of every workload that `query` matches, on any page. It takes a while on a large cluster.
    pub fn report(&self, query: &Query) -> Report {
        let filters = query.pairs().into_iter().filter(|(name, _)| !NOT_FILTERS.contains(name));
        let filters = filters.map(|(name, value)| format!("{name}={value}")).collect();
        let required = self.store.read(|index| index.required().to_vec());
        let mut report = Report::of_cluster(&self.status(), self.now(), filters, &required);
        if let Some(namespace) = &query.namespace {
            report.narrow_to(namespace);
        }
        report.unread.extend(self.limit_note().map(|message| Unread { message, ..Unread::default() }));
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

    /// It does not say whether anything is left out, since that too would tell of what is hidden.
    pub(super) fn limit_note(&self) -> Option<String> {
        self.limited_sight().map(|_| "Only what your own rights in the cluster let you list is included.".to_owned())
    }
}
