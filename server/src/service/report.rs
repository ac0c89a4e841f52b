//! Reports only read, and are redacted for every caller.

use health::fleet::Query;
use health::report::{Entry, Report};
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
        let mut rows = self.fleet(&Query { offset: 0, limit: u32::MAX, ..query.clone() }).items;
        rows.sort_by(|a, b| a.key.cmp(&b.key));
        for batch in rows.chunks(BATCH) {
            self.store.read(|index| {
                report.workloads.extend(batch.iter().filter_map(|row| {
                    let evidence = index.evidence(&row.key)?;
                    let entry = Entry::new(evidence.workload, &rules::check(&evidence.for_rules()));
                    Some(Entry { health: Some(row.health), ..entry })
                }));
            });
        }
        report
    }
}
