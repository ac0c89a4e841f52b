//! Stores the slim objects of one cluster by namespace, and notes which rows each change may affect.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, OnceLock};

use health::model::event::Signal;
use health::model::schema::Schema;
use health::parse::ReadPod;
use health::record::counters::{Reading, Series};
use health::record::deleted::{DeletedPod, PastPod};
use health::record::memory::SavedMemory;
use health::record::stops::PodStop;
use health::rules::Remarks;
use health::{Event, Evidence, Key, Kind, Pod, PodMemory, Seconds, Time, Workload};

use super::last_wanted::LastWanted;
use super::local::LocalKey;
use super::namespace::Namespace;
use super::nodes::{CounterUpdate, ProbedNodes};
use super::templates::Templates;
use super::unpacked::Unpacked;
use super::{Resource, SlimObject, WatchTarget, Watches};

const COLLECTION_INTERVAL: Seconds = Seconds(60);
/// This is how long a cluster keeps an event by default, in seconds.
const ORPHAN_EVENT_LIFETIME: Seconds = Seconds::hours(1);

/// A number that increases with each list. An object that a finished list has not marked with its number was deleted
/// while no watch was open.
#[derive(Clone, Copy, Debug, Default, Eq, Ord, PartialEq, PartialOrd)]
pub struct ListGeneration(u32);

#[derive(Default)]
pub struct Objects {
    namespaces: BTreeMap<String, Namespace>,
    /// The namespaces that hold a workload. Every open list shows them, so all share one copy.
    in_use: OnceLock<Arc<[String]>>,
    unpacked: Unpacked,
    pub probed_nodes: ProbedNodes,
    templates: Templates,
    schemas: BTreeMap<Kind, Arc<Schema>>,
    /// The remarks about each workload's manifest, if the workload was read from a file.
    remarks: BTreeMap<Key, Remarks>,
    /// The rows whose pods a snapshot may have left out.
    pub(crate) without_pods: BTreeSet<Key>,
    generation: ListGeneration,
    /// The objects that could not be parsed, by resource, namespace and name.
    unreadable: BTreeMap<(Resource, String, String), ListGeneration>,
    /// The rows that have new evidence.
    changed: BTreeSet<Key>,
    /// The namespaces in which a Service has changed.
    rerouted: BTreeSet<String>,
    /// The last time that an object was stored or removed.
    pub(super) last_change: Time,
    last_collected: Time,
}

impl Objects {
    pub(super) fn apply(&mut self, slim_object: SlimObject, may_prune_events: bool, now: Time) {
        let generation = self.generation;
        self.last_change = now;
        match slim_object {
            SlimObject::Workload(mut workload) => {
                let Key { namespace, kind, name } = workload.key.clone();
                self.forget_unreadable(Resource::Workload(kind), &namespace, &name);
                // The template of a Deployment's ReplicaSet or a CronJob's Job is not kept.
                if LocalKey::above(&workload).is_none() {
                    self.templates.share(&mut workload.template);
                }
                self.templates.share_setting(&mut workload.progress_deadline);
                self.templates.share_setting(&mut workload.max_unavailable);
                self.change(&namespace, |space| space.put_workload(*workload, generation));
            }
            SlimObject::Custom(key, workloads) => {
                self.forget_unreadable(Resource::Workload(key.kind), &key.namespace, &key.name);
                let schema = self.schemas.get(&key.kind);
                let workloads = workloads.into_iter().map(|workload| workload.with_schema(schema.cloned())).collect();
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
                self.change(&namespace, |space| {
                    let named =
                        (event.signal == Signal::PreStopFailed).then(|| space.rows_naming_pod(&event.subject_name));
                    named.into_iter().flatten().chain(space.put_event(*event, may_prune_events)).collect()
                });
            }
            SlimObject::Service(service) => {
                self.forget_unreadable(Resource::Service, &service.namespace, &service.name);
                self.change(&service.namespace.clone(), |space| space.put_service(service, generation));
            }
            SlimObject::Edit(_) | SlimObject::Routine => {}
            SlimObject::Unreadable { resource, namespace, name } => {
                self.remove(resource, &namespace, &name, now);
                self.unreadable.insert((resource, namespace, name), generation);
            }
        }
    }

    /// Returns the rows, as they are now, whose settings `object` may change.
    pub(super) fn rows_rewritten_by(&self, object: &SlimObject) -> Vec<Workload> {
        match object {
            SlimObject::Workload(new) => {
                let space = self.namespaces.get(&new.key.namespace);
                space.map(|space| space.rows_rewritten_by(new).cloned().collect()).unwrap_or_default()
            }
            SlimObject::Custom(_, rows) => rows.iter().filter_map(|new| self.workload(&new.key)).cloned().collect(),
            _ => Vec::new(),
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

    pub(crate) fn set_schema(&mut self, kind: Kind, schema: Option<Schema>) {
        let schema = schema.map(Arc::new);
        self.schemas.remove(&kind);
        self.schemas.extend(schema.clone().map(|schema| (kind, schema)));
        for name in self.namespaces.keys().cloned().collect::<Vec<_>>() {
            self.change(&name, |space| space.set_schema(kind, schema.as_ref()));
        }
    }

    /// Drops the objects that the list `generation` did not see. If `coverage_changed`, the rows that depend on
    /// `resource` are assessed again.
    pub(super) fn sweep(
        &mut self,
        resource: Resource,
        namespace: &str,
        generation: ListGeneration,
        coverage_changed: bool,
    ) {
        self.change(namespace, |space| space.sweep(resource, generation, coverage_changed));
    }

    pub(super) fn sweep_unreadable(&mut self, target: &WatchTarget, generation: ListGeneration) {
        self.unreadable.retain(|(resource, namespace, _), seen| {
            *resource != target.resource || !target.includes(namespace) || *seen >= generation
        });
    }

    pub(crate) fn remark(&mut self, key: &Key, remarks: Remarks) {
        if remarks == Remarks::default() {
            self.remarks.remove(key);
        } else {
            self.remarks.insert(key.clone(), remarks);
        }
    }

    pub(crate) fn restore_memory(&mut self, namespace: &str, pod: &str, saved: &SavedMemory) {
        if let Some(space) = self.namespaces.get_mut(namespace) {
            space.restore_memory(pod, saved);
        }
    }

    /// Returns the deleted pods that are remembered for a workload, oldest first.
    pub(crate) fn past_of(&self, key: &Key) -> Vec<&PastPod> {
        self.namespaces.get(&key.namespace).map(|space| space.past_of(&LocalKey::of(key))).unwrap_or_default()
    }

    pub(crate) fn restore_deleted_pods(&mut self, key: &Key, troubles: Vec<PastPod>, stops: Vec<PodStop>) {
        let Some(space) = self.namespaces.get_mut(&key.namespace) else { return };
        // A snapshot stores the two parts in separate lists.
        let troubles =
            troubles.into_iter().map(|pod| DeletedPod { trouble: Some(Box::new(pod)), ..DeletedPod::default() });
        let stops = stops.into_iter().map(|stop| DeletedPod { stop: Some(stop), ..DeletedPod::default() });
        troubles.chain(stops).for_each(|pod| space.deleted.add(&LocalKey::of(key), pod, LastWanted::RESTORED, None));
    }

    /// Returns the stops of a workload's own pods, as a snapshot stores them.
    pub(crate) fn stops_of(&self, key: &Key) -> Vec<PodStop> {
        let local = LocalKey::of(key);
        let space = self.namespaces.get(&key.namespace).filter(|space| space.has_stops(&local));
        let Some(evidence) = space.and_then(|space| space.own_evidence_of(&local)) else { return Vec::new() };
        self.unpacked.note(&key.namespace, evidence.pods().len());
        evidence.saved_stops()
    }

    /// Adds a reading of the counters to the memory of a pod on `node`, and returns the pod's row.
    pub(super) fn record(
        &mut self,
        node: &str,
        namespace: &str,
        pod: &str,
        series: &[Series<'_>],
        reading: Reading,
    ) -> Option<(Key, CounterUpdate)> {
        let (row, update) = self.namespaces.get_mut(namespace)?.record(node, pod, series, reading)?;
        Some((row.key(namespace), update))
    }

    /// Returns the namespaces in which a Service has changed since [`Self::take_changed`].
    pub(super) fn rerouted(&self) -> impl Iterator<Item = &String> {
        self.rerouted.iter()
    }

    pub(super) fn take_changed(&mut self) -> BTreeSet<Key> {
        for namespace in std::mem::take(&mut self.rerouted) {
            self.change(&namespace, Namespace::take_rerouted);
        }
        std::mem::take(&mut self.changed)
    }

    pub(super) fn expire_deleted_pods(&mut self, namespace: &str, now: Time) {
        if let Some(space) = self.namespaces.get_mut(namespace) {
            space.deleted.expire(now);
        }
    }

    /// Drops unused data that no watch event would remove. Otherwise the last events and pods of every deleted
    /// namespace would stay in memory.
    pub(super) fn collect_garbage(&mut self, now: Time) {
        if now - self.last_collected < COLLECTION_INTERVAL {
            return;
        }
        self.last_collected = now;
        self.namespaces.retain(|_, space| {
            space.deleted.expire(now);
            space.expire_stops(now);
            space.prune_orphan_events(now - ORPHAN_EVENT_LIFETIME);
            space.repack();
            !space.is_empty() && !space.is_abandoned()
        });
        self.templates.sweep();
        self.probed_nodes.sweep();
    }

    /// Drops the copies of pods that were unpacked for readers.
    pub(super) fn repack(&mut self) {
        for namespace in self.unpacked.take_namespaces() {
            if let Some(space) = self.namespaces.get_mut(&namespace) {
                space.repack();
            }
        }
    }

    fn forget_unreadable(&mut self, resource: Resource, namespace: &str, name: &str) {
        if !self.unreadable.is_empty() {
            self.unreadable.remove(&(resource, namespace.to_owned(), name.to_owned()));
        }
    }

    /// Changes a namespace. `change` must return the rows that it may have affected.
    fn change(&mut self, namespace: &str, change: impl FnOnce(&mut Namespace) -> Vec<LocalKey>) {
        let space = self.namespaces.entry(namespace.to_owned()).or_default();
        let had_workloads = space.has_workloads();
        for local in change(space) {
            self.changed.extend(space.adopters(&local).chain([local]).map(|row| row.key(namespace)));
        }
        space.repack();
        if space.has_workloads() != had_workloads {
            self.in_use.take();
        }
        if space.has_rerouted() {
            self.rerouted.insert(namespace.to_owned());
        }
        if space.is_empty() {
            self.namespaces.remove(namespace);
        }
    }

    /// Returns the workload of a row, without unpacking any pod.
    pub(crate) fn workload(&self, key: &Key) -> Option<&Workload> {
        self.namespaces.get(&key.namespace)?.row(&LocalKey::of(key))
    }

    /// Returns the evidence for a row, or `None` if `key` is not a row.
    pub(super) fn evidence(&self, key: &Key, watches: &Watches) -> Option<Evidence<'_>> {
        let loaded = |kind: Kind| watches.covers(Resource::Workload(kind), &key.namespace);
        // A Deployment's pods can be recognised by name. A CronJob needs its Jobs, which say how many pods it wants.
        let knows_pod_owners = |kind: Kind| {
            kind.facts().through.is_none_or(|pod_owner| !pod_owner.facts().runs_to_completion || loaded(pod_owner))
        };
        let children = key.kind.facts().custom.map(|custom| custom.children).unwrap_or_default();
        let pod_owners_known =
            knows_pod_owners(key.kind) && children.iter().all(|&kind| loaded(kind) && knows_pod_owners(kind));
        let knows_pods = loaded(Kind::Pod) && pod_owners_known && !self.without_pods.contains(key);
        let space = self.namespaces.get(&key.namespace)?;
        let mut evidence = space.evidence(&LocalKey::of(key), knows_pods)?;
        self.unpacked.note(&key.namespace, evidence.pods().len());
        // A pod without `pod-template-hash` is not recognised by name, and must not count as missing.
        let lacks_pods = evidence.pods().len() < evidence.wanted as usize;
        if lacks_pods && !key.kind.facts().through.is_none_or(loaded) && space.has_doubtful_pod(&LocalKey::of(key)) {
            evidence.pods = None;
        }
        evidence.services =
            watches.covers(Resource::Service, &key.namespace).then(|| space.services_of(evidence.workload));
        evidence.remarks = self.remarks.get(key);
        Some(evidence)
    }

    pub fn pod(&self, namespace: &str, name: &str) -> Option<(&Pod, &PodMemory)> {
        let found = self.namespaces.get(namespace)?.pod(name)?;
        self.unpacked.note(namespace, 1);
        Some(found)
    }

    pub fn events_about(&self, namespace: &str, uid: &str) -> &[Event] {
        self.namespaces.get(namespace).map_or(&[], |space| space.events_about(uid))
    }

    /// Returns the namespaces that hold a workload.
    pub(crate) fn namespaces(&self) -> Arc<[String]> {
        let in_use = self.namespaces.iter().filter(|(_, space)| space.has_workloads());
        self.in_use.get_or_init(|| in_use.map(|(name, _)| name.clone()).collect()).clone()
    }

    /// Returns the namespaces that hold any object.
    pub(super) fn all_namespaces(&self) -> impl Iterator<Item = (&String, &Namespace)> {
        self.namespaces.iter()
    }

    pub(super) fn namespace(&self, name: &str) -> Option<&Namespace> {
        self.namespaces.get(name)
    }

    /// Returns the resource, namespace and name of each object that could not be parsed.
    pub(super) fn unreadable(&self) -> impl Iterator<Item = &(Resource, String, String)> {
        self.unreadable.keys()
    }

    pub(super) fn has_many_unpacked(&self) -> bool {
        self.unpacked.are_many()
    }
}
