//! Everything known about one cluster, in slim form. It is synchronous, and gives the same result in whatever order objects arrive.
//!
//! ```text
//! Deployment ← ReplicaSet ← Pod ← Event        a row is the workload at the left of its chain
//! CronJob    ← Job        ← Pod
//! any other workload      ← Pod
//! ```
//!
//! A row of a custom kind takes in the chains that are made from it, which are then no rows of their own.

mod collect_garbage;
mod departed;
mod events;
mod links;
mod local;
mod namespace;
mod nodes;
mod pod_names;
mod recording;
mod rows;
mod slim_object;
pub mod store;
mod templates;
mod unpacked;
mod viewed;
mod visibility;
mod watches;
mod windows;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use health::model::schema::Schema;
use health::parse::ReadPod;
use health::rules::{self, Remarks};
use health::text::words;
use health::view::{ClusterStatus, Counters, Gap, Summary};
use health::{Evidence, Field, Key, Kind, Time, Workload};

use self::local::LocalKey;
use self::namespace::Namespace;
pub use self::nodes::Node;
use self::nodes::ProbedNodes;
pub use self::pod_names::PodName;
pub use self::recording::Recording;
use self::rows::Row;
pub use self::slim_object::{Resource, SlimObject};
use self::templates::Templates;
use self::unpacked::Unpacked;
pub use self::visibility::{EVIDENCE, Resources, Visibility};
pub use self::watches::{WatchState, WatchTarget, Watches};
use self::windows::Windows;

/// Rises with each list. What a finished list has not stamped was deleted while nobody watched.
#[derive(Clone, Copy, Debug, Default, Eq, Ord, PartialEq, PartialOrd)]
pub struct ListGeneration(u32);

pub struct Index {
    cluster: String,
    simulated: bool,
    pub watches: Watches,
    pub counters: Counters,
    namespaces: BTreeMap<String, Namespace>,
    unpacked: Unpacked,
    probed_nodes: ProbedNodes,
    templates: Templates,
    schemas: BTreeMap<Kind, Arc<Schema>>,
    generation: ListGeneration,
    unreadable: BTreeMap<(Resource, String, String), ListGeneration>,
    rows: BTreeMap<Key, Row>,
    assessments: u64,
    windows: Windows,
    unsettled: BTreeSet<Key>,
    deadlines: BTreeSet<(Time, Key)>,
    published: ClusterStatus,
    last_collected: Time,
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
    pub fn new(cluster: &str, simulated: bool, watches: &[WatchTarget]) -> Self {
        Self {
            cluster: cluster.to_owned(),
            simulated,
            watches: Watches::new(watches),
            counters: Counters::default(),
            namespaces: BTreeMap::new(),
            unpacked: Unpacked::default(),
            probed_nodes: ProbedNodes::default(),
            templates: Templates::default(),
            schemas: BTreeMap::new(),
            generation: ListGeneration::default(),
            unreadable: BTreeMap::new(),
            rows: BTreeMap::new(),
            assessments: 0,
            windows: Windows::default(),
            unsettled: BTreeSet::new(),
            deadlines: BTreeSet::new(),
            published: ClusterStatus::default(),
            last_collected: Time::default(),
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

    pub fn apply(&mut self, slim_object: SlimObject, now: Time) {
        let generation = self.generation;
        self.last_change = now;
        match slim_object {
            SlimObject::Workload(mut workload) => {
                let Key { namespace, kind, name } = workload.key.clone();
                self.forget_unreadable(Resource::Workload(kind), &namespace, &name);
                self.templates.share(&mut workload.template);
                self.templates.share_setting(&mut workload.progress_deadline);
                self.change(&namespace, |space| space.put_workload(*workload, generation));
            }
            SlimObject::Custom(key, workloads) => {
                self.forget_unreadable(Resource::Workload(key.kind), &key.namespace, &key.name);
                let schema = self.schemas.get(&key.kind);
                let workloads = workloads.into_iter().map(|it| it.with_schema(schema.cloned())).collect();
                self.change(&key.namespace, |space| space.put_custom(LocalKey::of(&key), workloads, generation));
            }
            SlimObject::Pod(read) => {
                let ReadPod { namespace, mut pod, workload } = *read;
                self.forget_unreadable(Resource::POD, &namespace, &pod.name);
                self.templates.share(&mut pod.template);
                let probed_node = self.probed_nodes.share(&pod);
                self.change(&namespace, |space| space.put_pod(pod, workload, probed_node, generation, now));
            }
            SlimObject::Event(namespace, event) => {
                // Until the pods are in, any event may turn out to be about one of them.
                let may_prune = !self.watches.awaits(Resource::POD);
                self.change(&namespace, |space| space.put_event(*event, may_prune));
            }
            SlimObject::Service(service) => {
                self.forget_unreadable(Resource::Service, &service.namespace, &service.name);
                self.change(&service.namespace.clone(), |space| space.put_service(service, generation));
            }
            SlimObject::Routine => {}
            SlimObject::Unreadable { resource, namespace, name } => {
                self.remove(resource, &namespace, &name, now);
                self.unreadable.insert((resource, namespace, name), generation);
            }
        }
    }

    pub fn remove(&mut self, resource: Resource, namespace: &str, name: &str, now: Time) {
        self.last_change = now;
        self.forget_unreadable(resource, namespace, name);
        self.change(namespace, |space| space.remove(resource, name, Some(now)));
    }

    pub fn begin_list(&mut self) -> ListGeneration {
        self.generation.0 += 1;
        self.generation
    }

    /// `covered` is the namespace that was really listed, which RBAC may have made narrower than the feed's.
    pub fn end_list(&mut self, target: &WatchTarget, generation: ListGeneration, covered: Option<String>) {
        let before = self.coverage(target);
        self.watches.loaded(target, covered);
        self.sweep(target, generation, before);
        if target.resource == Resource::POD && target.namespace.is_none() {
            links::pack(&mut self.rows);
        }
    }

    /// A list has given all that is in `namespace`, whose rows therefore need not wait for the rest.
    pub fn end_namespace(&mut self, target: &WatchTarget, generation: ListGeneration, namespace: &str) {
        if self.watches.finish(target, namespace) {
            self.change(namespace, |space| space.sweep(target.resource, generation, true));
        }
    }

    pub fn set_watch_state(&mut self, target: &WatchTarget, state: WatchState) {
        let before = state.is_closed().then(|| self.coverage(target));
        if self.watches.set(target, state)
            && let Some(before) = before
        {
            let everything = self.begin_list();
            self.sweep(target, everything, before);
        }
    }

    /// A kind that is installed later loads quietly: the dashboard does not go back to starting for it.
    pub fn discovered(&mut self, target: &WatchTarget, installed: bool) {
        if !installed {
            self.set_watch_state(target, WatchState::Absent);
        } else if self.watches.is_undiscovered(target) {
            self.set_watch_state(target, WatchState::Starting);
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

    /// Each namespace of `target`, and whether it has been read there.
    fn coverage(&self, target: &WatchTarget) -> Vec<(String, bool)> {
        let names = self.namespaces.keys().filter(|name| target.includes(name));
        names.map(|name| (name.clone(), self.watches.covers(target.resource, name))).collect()
    }

    fn sweep(&mut self, target: &WatchTarget, generation: ListGeneration, coverage_before: Vec<(String, bool)>) {
        for (name, was_covered) in coverage_before {
            let coverage_changed = self.watches.covers(target.resource, &name) != was_covered;
            self.change(&name, |space| space.sweep(target.resource, generation, coverage_changed));
        }
        self.unreadable.retain(|(resource, namespace, _), seen| {
            *resource != target.resource || !target.includes(namespace) || *seen >= generation
        });
    }

    fn forget_unreadable(&mut self, resource: Resource, namespace: &str, name: &str) {
        if !self.unreadable.is_empty() {
            self.unreadable.remove(&(resource, namespace.to_owned(), name.to_owned()));
        }
    }

    /// `change` returns the rows that it may have affected.
    fn change(&mut self, namespace: &str, change: impl FnOnce(&mut Namespace) -> Vec<LocalKey>) {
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
        self.namespaces.get(&key.namespace)?.row(&LocalKey::of(key))
    }

    /// `None` if `key` is no row.
    pub fn evidence(&self, key: &Key) -> Option<Evidence<'_>> {
        let loaded = |kind: Kind| self.watches.covers(Resource::Workload(kind), &key.namespace);
        // A Deployment's pods can be told by name, but what a CronJob wants is only in its Jobs.
        let knows_pod_owners = |kind: Kind| {
            kind.facts().through.is_none_or(|pod_owner| !pod_owner.facts().runs_to_completion || loaded(pod_owner))
        };
        let children = key.kind.facts().custom.map(|custom| custom.children).unwrap_or_default();
        let pod_owners_known =
            knows_pod_owners(key.kind) && children.iter().all(|&kind| loaded(kind) && knows_pod_owners(kind));
        let space = self.namespaces.get(&key.namespace)?;
        let mut evidence = space.evidence(&LocalKey::of(key), loaded(Kind::Pod) && pod_owners_known)?;
        self.unpacked.note(&key.namespace, evidence.pods().len());
        evidence.behind_service =
            self.watches.covers(Resource::Service, &key.namespace).then(|| space.is_behind_service(evidence.workload));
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
        let read = self.recording.as_ref().map_or_else(|| self.watches.status(), Recording::status);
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
