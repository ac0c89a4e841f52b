//! The index as a caller with limited rights sees it. What they may not list is taken out of the evidence before it is
//! assessed, so no sentence can quote it.

use std::collections::BTreeMap;
use std::ops::Bound::{Excluded, Unbounded};
use std::sync::Arc;

use health::view::{ClusterStatus, Gap, Loading, Summary};
use health::{Evidence, Key, Kind, Time, assess};
use parking_lot::Mutex;

use super::{Index, Resource, Row};

/// What an assessment draws on, besides the workload.
pub const EVIDENCE: [Resource; 3] = [Resource::POD, Resource::Event, Resource::Service];
/// A banner names no more namespaces than this.
const NAMED: usize = 3;

#[derive(Clone, Copy, Debug, Default, Eq, PartialEq)]
pub struct Resources(u32);

/// What one caller may list.
#[derive(Clone, Debug, Default)]
pub struct Visibility {
    pub everywhere: Resources,
    /// Only those in which they may see a workload.
    pub namespaces: BTreeMap<String, Resources>,
    /// An object that they may get by name.
    pub named: Option<Key>,
    /// They may list all that the index holds.
    pub is_whole: bool,
    /// Why some questions went unanswered, and so count as refused.
    pub failure: Option<String>,
}

/// A row's summaries for those who lack some of its evidence: at most one for each subset of [`EVIDENCE`].
#[derive(Default)]
pub(super) struct RestrictedSummaries(Mutex<Vec<RestrictedSummary>>);

struct RestrictedSummary {
    missing: Resources,
    look_again: Option<Time>,
    summary: Arc<Summary>,
}

impl Resources {
    fn bit(resource: Resource) -> u32 {
        match resource {
            Resource::Event => 1,
            Resource::Service => 2,
            Resource::Workload(kind) => 4 << kind as u32,
        }
    }

    pub fn has(self, resource: Resource) -> bool {
        self.0 & Self::bit(resource) != 0
    }

    pub fn with(self, resource: Resource) -> Self {
        Self(self.0 | Self::bit(resource))
    }

    pub fn iter(self) -> impl Iterator<Item = Resource> {
        Resource::all().filter(move |resource| self.has(*resource))
    }
}

impl FromIterator<Resource> for Resources {
    fn from_iter<I: IntoIterator<Item = Resource>>(resources: I) -> Self {
        resources.into_iter().fold(Self::default(), Self::with)
    }
}

impl Visibility {
    pub fn within(&self, namespace: &str) -> Resources {
        Resources(self.everywhere.0 | self.namespaces.get(namespace).map_or(0, |own| own.0))
    }

    /// `source` is the object that holds the workload's template.
    pub fn shows(&self, key: &Key, source: &Key) -> bool {
        let lists = |key: &Key| self.within(&key.namespace).has(Resource::Workload(key.kind));
        (lists(key) && lists(source))
            || (self.named.as_ref() == Some(source) && (key.kind == source.kind || lists(key)))
    }

    pub fn narrow(&self, evidence: &mut Evidence<'_>) {
        let allowed = self.within(&evidence.workload.key.namespace);
        if !allowed.has(Resource::POD) {
            (evidence.pods, evidence.departed, evidence.short_since) = (None, Vec::new(), None);
        }
        if !allowed.has(Resource::POD) || !allowed.has(Resource::Event) {
            evidence.events.clear();
            evidence.pods.iter_mut().flatten().chain(&mut evidence.departed).for_each(|pod| pod.events = &[]);
        }
        if !allowed.has(Resource::Service) {
            evidence.behind_service = None;
        }
    }

    fn gaps(&self) -> impl Iterator<Item = String> {
        let lacking = EVIDENCE.into_iter().filter_map(|resource| {
            // Without the pods, their events would not be shown in any case.
            let misses = |it: Resources| !it.has(resource) && (resource != Resource::Event || it.has(Resource::POD));
            let places: Vec<&str> =
                self.namespaces.keys().filter(|name| misses(self.within(name))).map(String::as_str).collect();
            let places = match places.len() {
                0 => return None,
                1..=NAMED => places.join(", "),
                many => format!("{many} namespaces"),
            };
            Some(format!("You may not list {} in {places}, so {}.", resource.label(), resource.loss()))
        });
        let failed =
            self.failure.iter().map(|why| format!("Your rights could not be checked, so less is shown: {why}"));
        failed.chain(lacking.filter(|_| self.failure.is_none()))
    }
}

impl Index {
    /// For each namespace, the kinds that its rows are of or take their templates from.
    pub fn kinds_in_use(&self) -> BTreeMap<String, Resources> {
        let mut kinds: BTreeMap<String, Resources> = BTreeMap::new();
        let mut next = self.rows.first_key_value();
        while let Some((key, row)) = next {
            let known = kinds.entry(key.namespace.clone()).or_default();
            *known = known.with(Resource::Workload(key.kind)).with(Resource::Workload(row.source));
            // Rows are in the order of namespace, kind and name, and no name sorts after this.
            let name = if key.kind.is_custom() { key.name.clone() } else { char::MAX.to_string() };
            let passed = Key { namespace: key.namespace.clone(), kind: key.kind, name };
            next = self.rows.range((Excluded(passed), Unbounded)).next();
        }
        kinds
    }

    pub fn rows_within(&self, visibility: &Visibility, now: Time) -> Vec<Arc<Summary>> {
        self.namespaces_within(visibility)
            .iter()
            .flat_map(|namespace| self.rows_seen_in(namespace, visibility, now))
            .collect()
    }

    /// Those in which `visibility` may reach a row.
    pub fn namespaces_within(&self, visibility: &Visibility) -> Vec<String> {
        if visibility.everywhere.iter().any(|resource| matches!(resource, Resource::Workload(_))) {
            self.namespaces.keys().cloned().collect()
        } else {
            visibility.namespaces.keys().cloned().collect()
        }
    }

    pub fn rows_seen_in(&self, namespace: &str, visibility: &Visibility, now: Time) -> Vec<Arc<Summary>> {
        let allowed = visibility.within(namespace);
        let lists = |kind: Kind| allowed.has(Resource::Workload(kind));
        let missing: Resources = EVIDENCE.into_iter().filter(|resource| !allowed.has(*resource)).collect();
        let rows = self.rows_in(namespace).filter_map(|(key, row)| match lists(key.kind) && lists(row.source) {
            true if missing == Resources::default() => Some(row.summary.clone()),
            true => self.restricted(key, row, visibility, missing, now),
            false => None,
        });
        rows.collect()
    }

    fn restricted(
        &self,
        key: &Key,
        row: &Row,
        visibility: &Visibility,
        missing: Resources,
        now: Time,
    ) -> Option<Arc<Summary>> {
        let mut kept = row.restricted.0.lock();
        kept.retain(|it| it.look_again.is_none_or(|time| now < time));
        if let Some(known) = kept.iter().find(|it| it.missing == missing) {
            return Some(known.summary.clone());
        }
        let mut evidence = self.evidence(key)?;
        visibility.narrow(&mut evidence);
        let assessment = assess(&evidence, now);
        let summary = Arc::new(Summary::new(&self.cluster, &evidence, &assessment));
        kept.reserve_exact(1);
        kept.push(RestrictedSummary { missing, look_again: assessment.look_again, summary: summary.clone() });
        Some(summary)
    }

    /// Without the names and counts of what `visibility` does not reach.
    pub fn status_within(&self, visibility: &Visibility) -> ClusterStatus {
        let mut status = self.status();
        let unreadable = self.unreadable_gap(|resource, namespace| visibility.within(namespace).has(resource));
        // The feeds speak to the holder of the kubeconfig.
        let own = self.watches.status().gaps.into_iter().map(|gap| gap.message.replace("You may", "probescope may"));
        let hidden: Vec<&String> =
            status.namespaces.iter().filter(|name| !visibility.namespaces.contains_key(*name)).collect();
        let own =
            own.filter(|text| visibility.is_whole || !hidden.iter().any(|name| text.contains(&format!(" in {name},"))));
        status.gaps = visibility.gaps().chain(own).map(|message| Gap { message }).chain(unreadable).collect();
        if !visibility.is_whole {
            status.namespaces = visibility.namespaces.keys().cloned().collect();
            status.loading.iter_mut().for_each(|list| *list = Loading { loaded: 0, total: None, ..list.clone() });
            // It can name a node.
            let note = || "Counts of passes and failures are not available for every pod.".to_owned();
            status.counters.note = status.counters.note.map(|_| note());
        }
        status
    }
}
