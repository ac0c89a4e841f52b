//! Builds reports. They only read, and they are redacted for every caller.

use health::view::fleet::Query;
use health::view::report::{Entry, Report, Unread};

use super::Authorized;

/// The number of workloads that are read each time that the lock is taken.
const BATCH: usize = 200;
/// These parameters are not listed as filters. The first three only arrange a page, and the namespace is listed
/// separately.
const NOT_FILTERS: [&str; 4] = ["sort", "limit", "offset", "namespace"];

/// Builds a report on every workload that `query` matches, on all pages. This is slow on a large cluster.
pub fn build(authorized: &Authorized, query: &Query) -> Report {
    let mut report = without_workloads(authorized, query);
    let mut rows = authorized.fleet(&Query { offset: 0, limit: u32::MAX, ..query.clone() }).items;
    rows.sort_by(|a, b| a.key.cmp(&b.key));
    for batch in rows.chunks(BATCH) {
        let found: Vec<_> = authorized.backend.store.read(|index| {
            let seen = batch.iter().filter_map(|row| Some((authorized.evidence(index, &row.key)?, row)));
            seen.map(|(evidence, row)| (evidence.workload.clone(), evidence.for_rules(), row)).collect()
        });
        // The rules run outside the lock. A slow reader makes a writer wait, and a waiting writer blocks all other
        // readers.
        report.workloads.extend(found.iter().map(|(workload, subject, row)| Entry {
            health: Some(row.health),
            causes: row.causes.to_vec(),
            ..Entry::new(workload, subject)
        }));
    }
    report
}

/// Returns a report with its time, its scope and what could not be read, but no workloads.
pub(super) fn without_workloads(authorized: &Authorized, query: &Query) -> Report {
    let required = authorized.backend.store.read(|index| Vec::from_iter(index.policy().required.iter().copied()));
    let status = authorized.status_in(query.namespace.as_deref());
    let mut report = Report::of_cluster(&status, authorized.now(), filters(query), &required);
    if let Some(namespace) = &query.namespace {
        report.narrow_to(namespace);
    }
    // The message does not say whether anything was left out, because that would reveal that hidden objects exist.
    let message = "Only what your own rights in the cluster let you list is included.".to_owned();
    report.unread.extend(authorized.limited_visibility().map(|_| Unread { message, ..Unread::default() }));
    report
}

/// Returns the filters other than the namespace, such as `lacks=readiness`.
pub(super) fn filters(query: &Query) -> Vec<String> {
    let filters = query.pairs().into_iter().filter(|(name, _)| !NOT_FILTERS.contains(name));
    filters.map(|(name, value)| format!("{name}={value}")).collect()
}
