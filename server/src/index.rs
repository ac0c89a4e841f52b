//! Everything known about one cluster, in slim form. It is synchronous, and gives the same result in whatever order objects arrive.
//!
//! ```text
//! Deployment ← ReplicaSet ← Pod ← Event        a row is the workload at the left of its chain
//! CronJob    ← Job        ← Pod
//! any other workload      ← Pod
//! ```
//!
//! A row of a custom kind takes in the chains that are made from it, which are then no rows of their own.

mod arrival;
mod departed;
mod events;
mod feeds;
mod links;
mod local;
mod namespace;
mod nodes;
mod pod_names;
mod recording;
mod rows;
mod sight;
pub mod store;
mod templates;
mod tidy;
mod unpacked;
mod viewed;
mod windows;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use health::model::schema::Schema;
use health::parse::ReadPod;
use health::rules::{self, Remarks};
use health::text::words;
use health::view::{ClusterStatus, Counters, Gap, Summary};
use health::{Evidence, Field, Key, Kind, Time, Workload};

pub use self::arrival::{Arrival, Resource};
pub use self::feeds::{Feed, FeedState, Feeds};
use self::local::Local;
use self::namespace::Namespace;
pub use self::nodes::Node;
use self::nodes::Probers;
pub use self::pod_names::PodName;
pub use self::recording::Recording;
use self::rows::Row;
pub use self::sight::{EVIDENCE, Resources, Sight};
use self::templates::Templates;
use self::unpacked::Unpacked;
use self::windows::Windows;

/// Rises with each list. What a finished list has not stamped was deleted while nobody watched.
#[derive(Clone, Copy, Debug, Default, Eq, Ord, PartialEq, PartialOrd)]
pub struct Listing(u32);

pub struct Index {
    cluster: String,
    simulated: bool,
    pub feeds: Feeds,
    pub counters: Counters,
    namespaces: BTreeMap<String, Namespace>,
    unpacked: Unpacked,
    probers: Probers,
    templates: Templates,
    schemas: BTreeMap<Kind, Arc<Schema>>,
    listing: Listing,
    unreadable: BTreeMap<(Resource, String, String), Listing>,
    rows: BTreeMap<Key, Row>,
    assessments: u64,
    windows: Windows,
    unsettled: BTreeSet<Key>,
    deadlines: BTreeSet<(Time, Key)>,
    published: ClusterStatus,
    tidied: Time,
    /// When an object last came or went.
    last_change: Time,
    /// The time as of which rows were last assessed.
    clock: Time,
    required: Vec<Field>,
    /// These two are of files.
    recording: Option<Recording>,
    remarks: BTreeMap<Key, Remarks>,
}

impl Index {
    pub fn new(cluster: &str, simulated: bool, feeds: &[Feed]) -> Self {
        Self {
            cluster: cluster.to_owned(),
            simulated,
            feeds: Feeds::new(feeds),
            counters: Counters::default(),
            namespaces: BTreeMap::new(),
            unpacked: Unpacked::default(),
            probers: Probers::default(),
            templates: Templates::default(),
            schemas: BTreeMap::new(),
            listing: Listing::default(),
            unreadable: BTreeMap::new(),
            rows: BTreeMap::new(),
            assessments: 0,
            windows: Windows::default(),
            unsettled: BTreeSet::new(),
            deadlines: BTreeSet::new(),
            published: ClusterStatus::default(),
            tidied: Time::default(),
            last_change: Time::default(),
            clock: Time::default(),
            required: Vec::new(),
            recording: None,
            remarks: BTreeMap::new(),
        }
    }

    pub fn cluster(&self) -> &str {
        &self.cluster
    }

    /// Adds to the house policy. A snapshot brings the one under which it was taken.
    pub fn require(&mut self, more: impl IntoIterator<Item = Field>) {
        let required = rules::policy(self.required.iter().copied().chain(more));
        if required != self.required {
            self.required = required;
            self.unsettled.extend(self.rows.keys().cloned());
        }
    }

    pub fn required(&self) -> &[Field] {
        &self.required
    }

    pub fn apply(&mut self, arrival: Arrival, now: Time) {
        let listing = self.listing;
        self.last_change = now;
        match arrival {
            Arrival::Workload(mut workload) => {
                let Key { namespace, kind, name } = workload.key.clone();
                self.forget_unreadable(Resource::Workload(kind), &namespace, &name);
                self.templates.share(&mut workload.template);
                self.templates.share_setting(&mut workload.progress_deadline);
                self.change(&namespace, |space| space.put_workload(*workload, listing));
            }
            Arrival::Custom(key, workloads) => {
                self.forget_unreadable(Resource::Workload(key.kind), &key.namespace, &key.name);
                let schema = self.schemas.get(&key.kind);
                let workloads = workloads.into_iter().map(|it| it.with_schema(schema.cloned())).collect();
                self.change(&key.namespace, |space| space.put_custom(Local::of(&key), workloads, listing));
            }
            Arrival::Pod(read) => {
                let ReadPod { namespace, mut pod, workload } = *read;
                self.forget_unreadable(Resource::POD, &namespace, &pod.name);
                self.templates.share(&mut pod.template);
                let prober = self.probers.share(&pod);
                self.change(&namespace, |space| space.put_pod(pod, workload, prober, listing, now));
            }
            Arrival::Event(namespace, event) => {
                // Until the pods are in, any event may turn out to be about one of them.
                let may_prune = !self.feeds.awaits(Resource::POD);
                self.change(&namespace, |space| space.put_event(*event, may_prune));
            }
            Arrival::Service(service) => {
                self.forget_unreadable(Resource::Service, &service.namespace, &service.name);
                self.change(&service.namespace.clone(), |space| space.put_service(service, listing));
            }
            Arrival::Routine => {}
            Arrival::Unreadable { resource, namespace, name } => {
                self.remove(resource, &namespace, &name, now);
                self.unreadable.insert((resource, namespace, name), listing);
            }
        }
    }

    pub fn remove(&mut self, resource: Resource, namespace: &str, name: &str, now: Time) {
        self.last_change = now;
        self.forget_unreadable(resource, namespace, name);
        self.change(namespace, |space| space.remove(resource, name, Some(now)));
    }

    pub fn begin_listing(&mut self) -> Listing {
        self.listing.0 += 1;
        self.listing
    }

    /// `covered` is the namespace that was really listed, which RBAC may have made narrower than the feed's.
    pub fn end_listing(&mut self, feed: &Feed, listing: Listing, covered: Option<String>) {
        let before = self.coverage(feed);
        self.feeds.loaded(feed, covered);
        self.sweep(feed, listing, before);
        if feed.resource == Resource::POD && feed.namespace.is_none() {
            links::pack(&mut self.rows);
        }
    }

    /// A list has given all that is in `namespace`, whose rows therefore need not wait for the rest.
    pub fn end_namespace(&mut self, feed: &Feed, listing: Listing, namespace: &str) {
        if self.feeds.finish(feed, namespace) {
            self.change(namespace, |space| space.sweep(feed.resource, listing, true));
        }
    }

    pub fn set_feed(&mut self, feed: &Feed, state: FeedState) {
        let before = state.is_closed().then(|| self.coverage(feed));
        if self.feeds.set(feed, state)
            && let Some(before) = before
        {
            let everything = self.begin_listing();
            self.sweep(feed, everything, before);
        }
    }

    /// A kind that is installed later loads quietly: the dashboard does not go back to starting for it.
    pub fn discovered(&mut self, feed: &Feed, installed: bool) {
        if !installed {
            self.set_feed(feed, FeedState::Absent);
        } else if self.feeds.is_undiscovered(feed) {
            self.set_feed(feed, FeedState::Starting);
        }
    }

    pub fn set_schema(&mut self, kind: Kind, schema: Option<Schema>) {
        let schema = schema.map(Arc::new);
        self.schemas.remove(&kind);
        self.schemas.extend(schema.clone().map(|schema| (kind, schema)));
        for name in self.namespaces.keys().cloned().collect::<Vec<_>>() {
            self.change(&name, |space| space.set_schema(kind, schema.as_ref()));
        }
    }

    /// Each namespace of `feed`, and whether it has been read there.
    fn coverage(&self, feed: &Feed) -> Vec<(String, bool)> {
        let names = self.namespaces.keys().filter(|name| feed.includes(name));
        names.map(|name| (name.clone(), self.feeds.covers(feed.resource, name))).collect()
    }

    fn sweep(&mut self, feed: &Feed, listing: Listing, coverage_before: Vec<(String, bool)>) {
        for (name, was_covered) in coverage_before {
            let coverage_changed = self.feeds.covers(feed.resource, &name) != was_covered;
            self.change(&name, |space| space.sweep(feed.resource, listing, coverage_changed));
        }
        self.unreadable.retain(|(resource, namespace, _), seen| {
            *resource != feed.resource || !feed.includes(namespace) || *seen >= listing
        });
    }

    fn forget_unreadable(&mut self, resource: Resource, namespace: &str, name: &str) {
        if !self.unreadable.is_empty() {
            self.unreadable.remove(&(resource, namespace.to_owned(), name.to_owned()));
        }
    }

    /// `change` returns the rows that it may have affected.
    fn change(&mut self, namespace: &str, change: impl FnOnce(&mut Namespace) -> Vec<Local>) {
        let space = self.namespaces.entry(namespace.to_owned()).or_default();
        for local in change(space) {
            self.unsettled.extend(space.adopters(&local).chain([local]).map(|row| row.key(namespace)));
        }
        space.repack();
        if space.is_empty() {
            self.namespaces.remove(namespace);
        }
    }

    /// That of [`Index::evidence`], with no pod unpacked.
    pub fn workload(&self, key: &Key) -> Option<&Workload> {
        self.namespaces.get(&key.namespace)?.row(&Local::of(key))
    }

    /// `None` if `key` is no row.
    pub fn evidence(&self, key: &Key) -> Option<Evidence<'_>> {
        let loaded = |kind: Kind| self.feeds.covers(Resource::Workload(kind), &key.namespace);
        // A Deployment's pods can be told by name, but what a CronJob wants is only in its Jobs.
        let knows_makers =
            |kind: Kind| kind.facts().through.is_none_or(|maker| !maker.facts().runs_to_completion || loaded(maker));
        let children = key.kind.facts().custom.map(|custom| custom.children).unwrap_or_default();
        let makers_known = knows_makers(key.kind) && children.iter().all(|&kind| loaded(kind) && knows_makers(kind));
        let space = self.namespaces.get(&key.namespace)?;
        let mut evidence = space.evidence(&Local::of(key), loaded(Kind::Pod) && makers_known)?;
        self.unpacked.note(&key.namespace, evidence.pods().len());
        evidence.behind_service =
            self.feeds.covers(Resource::Service, &key.namespace).then(|| space.is_behind_service(evidence.workload));
        (evidence.required, evidence.remarks) = (&self.required, self.remarks.get(key));
        evidence.short_since = self.rows.get(key).and_then(|row| row.shortage.since());
        Some(evidence)
    }

    pub fn rows(&self) -> impl Iterator<Item = &Arc<Summary>> {
        self.rows.values().map(|row| &row.summary)
    }

    /// Those that hold a workload.
    pub fn namespaces(&self) -> Vec<String> {
        self.namespaces.iter().filter(|(_, space)| space.has_workloads()).map(|(name, _)| name.clone()).collect()
    }

    pub fn status(&self) -> ClusterStatus {
        if self.published.name.is_empty() { self.current_status() } else { self.published.clone() }
    }

    fn current_status(&self) -> ClusterStatus {
        let read = self.recording.as_ref().map_or_else(|| self.feeds.status(), Recording::status);
        let mut status = ClusterStatus { name: self.cluster.clone(), simulated: self.simulated, ..read };
        status.counters = self.counters.clone();
        status.gaps.extend(self.unreadable_gap(|_, _| true));
        status
    }

    fn unreadable_gap(&self, shown: impl Fn(Resource, &str) -> bool) -> Option<Gap> {
        let mut objects = self.unreadable.keys().filter(|(resource, namespace, _)| shown(*resource, namespace));
        let (resource, namespace, name) = objects.next()?;
        let count = words::count(i64::try_from(objects.count() + 1).unwrap_or(i64::MAX), "object");
        let message = format!("{count} could not be read, such as {namespace}/{name} among the {}.", resource.label());
        Some(Gap { message })
    }
}
