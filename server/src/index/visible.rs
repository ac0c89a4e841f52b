//! Presents the index as a caller with limited rights sees it.

use std::sync::Arc;

use health::view::{ClusterStatus, Counters, Gap, Loading, Summary};
use health::{Key, Kind, Time, assess};
use parking_lot::Mutex;

use super::gaps::{self, Grantee};
use super::{EVIDENCE, Index, Resource, Resources, Row, Visibility};

pub struct VisibleIndex<'a> {
    pub(super) index: &'a Index,
    pub(super) visibility: &'a Visibility,
}

/// A row's summaries for callers who may not see all its evidence. There is at most one for each subset of
/// [`EVIDENCE`].
#[derive(Default)]
pub(super) struct RestrictedSummaries(Mutex<Vec<RestrictedSummary>>);

struct RestrictedSummary {
    missing: Resources,
    look_again: Option<Time>,
    summary: Arc<Summary>,
}

impl VisibleIndex<'_> {
    /// Returns the namespaces in which the caller may see a row.
    pub fn namespaces(&self) -> Vec<String> {
        if self.visibility.everywhere.iter().any(|resource| matches!(resource, Resource::Workload(_))) {
            self.index.objects.all_namespaces().map(|(name, _)| name.clone()).collect()
        } else {
            self.visibility.namespaces.keys().cloned().collect()
        }
    }

    pub fn rows_in(&self, namespace: &str, now: Time) -> Vec<Arc<Summary>> {
        let allowed = self.visibility.within(namespace);
        let lists = |kind: Kind| allowed.has(Resource::Workload(kind));
        let missing: Resources = EVIDENCE.into_iter().filter(|resource| !allowed.has(*resource)).collect();
        let rows = self.index.rows.in_namespace(namespace).filter(|(key, row)| lists(key.kind) && lists(row.source));
        if missing == Resources::default() {
            return rows.map(|(_, row)| row.summary.clone()).collect();
        }
        rows.filter_map(|(key, row)| self.restricted_summary(key, row, missing, now)).collect()
    }

    fn restricted_summary(&self, key: &Key, row: &Row, missing: Resources, now: Time) -> Option<Arc<Summary>> {
        let mut cached = row.restricted.0.lock();
        cached.retain(|entry| entry.look_again.is_none_or(|time| now < time));
        if let Some(entry) = cached.iter().find(|entry| entry.missing == missing) {
            return Some(entry.summary.clone());
        }
        let evidence = self.visibility.restrict(self.index.evidence(key)?);
        let assessment = assess(&evidence, now);
        let summary = Arc::new(Summary::new(self.index.cluster(), &evidence, &assessment));
        cached.reserve_exact(1);
        cached.push(RestrictedSummary { missing, look_again: assessment.look_again, summary: summary.clone() });
        Some(summary)
    }

    /// Returns the status as the caller may see it. With a `namespace`, it names no unreadable object outside that
    /// namespace. Every field is named here, so a new field does not compile until someone decides who may see it.
    pub fn status(&self, namespace: Option<&str>) -> ClusterStatus {
        let whole = self.index.status();
        let sees_all = self.visibility.is_whole;
        let restrict_list = |list: Loading| Loading {
            resource: list.resource,
            loaded: if sees_all { list.loaded } else { 0 },
            total: list.total.filter(|_| sees_all),
        };
        // The original note can name a node, so a caller with limited rights gets a general note.
        let general_note = || "Counts of passes and failures are not available for every pod.".to_owned();
        ClusterStatus {
            name: whole.name,
            simulated: whole.simulated,
            outage: whole.outage,
            saved: whole.saved,
            namespaces: if sees_all { whole.namespaces } else { self.visibility.namespaces.keys().cloned().collect() },
            loading: whole.loading.into_iter().map(restrict_list).collect(),
            gaps: self.gaps(namespace),
            counters: Counters {
                read: whole.counters.read,
                note: whole.counters.note.map(|note| if sees_all { note } else { general_note() }),
            },
        }
    }

    fn gaps(&self, namespace: Option<&str>) -> Vec<Gap> {
        let visibility = self.visibility;
        let is_visible = |name: &str| visibility.is_whole || visibility.namespaces.contains_key(name);
        let of_watches = self.index.watches.gaps().into_iter().filter(|gap| gap.namespace().is_none_or(is_visible));
        let unreadable = gaps::unreadable(&self.index.objects, |resource, place| {
            !visibility.is_unconfirmed
                && namespace.is_none_or(|wanted| wanted == place)
                && visibility.within(place).has(resource)
        });
        let of_caller = visibility.gaps().map(|message| Gap { message });
        of_caller.chain(of_watches.map(|gap| gap.describe(Grantee::Server))).chain(unreadable).collect()
    }
}
