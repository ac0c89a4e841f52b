//! Stores the objects of one namespace, and the links between them.

mod addresses;
mod evidence;
mod owners;
mod pods;
mod retired;
mod services;
mod survey;

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use health::model::labels::Labels;
use health::model::retired::Retired;
use health::model::service::Service;
use health::record::counters::{Reading, Series};
use health::record::deleted::DeletedPod;
use health::record::memory::SavedMemory;
use health::{Event, Kind, ObservedPod, Pod, PodMemory, Template, Time, Workload};

use self::owners::Owners;
use self::pods::{Pods, Tracked};
use self::retired::RetiredSets;
use self::services::Services;
use super::deleted_pods::DeletedPods;
use super::events::Events;
use super::last_wanted::LastWanted;
use super::links::{Links, link, pack, unlink};
use super::local::LocalKey;
use super::nodes::CounterUpdate;
use super::{ListGeneration, Node, Resource};

static NO_TEMPLATE: LazyLock<Arc<Template>> = LazyLock::new(Arc::default);

struct Seen<T> {
    object: T,
    generation: ListGeneration,
}

#[derive(Default)]
pub(crate) struct Namespace {
    workloads: BTreeMap<LocalKey, Box<Seen<Workload>>>,
    /// The ReplicaSets of each Deployment, except those in `retired`, and the Jobs of each CronJob.
    pod_owners: Links,
    retired: RetiredSets,
    pods: Pods,
    /// The pods of each direct owner. A pod that is itself a workload counts as its own owner.
    members: Links<Arc<str>>,
    owners: Owners,
    pub(super) deleted: DeletedPods,
    events: Events,
    services: Services,
    /// Whether an object was ever deleted here. In a new namespace, events can arrive before their subjects.
    has_had_deletion: bool,
}

/// Each method that changes something returns the rows that it may have affected.
impl Namespace {
    pub(crate) fn is_empty(&self) -> bool {
        self.is_vacant() && self.events.is_empty()
    }

    /// Returns whether the namespace holds nothing but the traces of deleted objects.
    pub(crate) fn is_abandoned(&self) -> bool {
        self.has_had_deletion && self.is_vacant()
    }

    fn is_vacant(&self) -> bool {
        self.workloads.is_empty() && self.retired.is_empty() && self.pods.is_empty() && self.services.is_empty()
    }

    pub(crate) fn has_workloads(&self) -> bool {
        !self.workloads.is_empty()
    }

    pub(crate) fn put_workload(&mut self, mut workload: Workload, generation: ListGeneration) -> Vec<LocalKey> {
        let local = LocalKey::of(&workload.key);
        if let Some(set) = Retired::of(&workload) {
            return self.put_retired(&local, set, generation);
        }
        let above = LocalKey::above(&workload);
        if let Some(above) = &above {
            // The template is dropped, because only its hash is needed.
            workload.template = NO_TEMPLATE.clone();
            if !above.kind.is_custom() {
                workload.labels = Labels::default();
            }
        }
        if let Some(known) = self.workloads.get_mut(&local).filter(|known| known.object == workload) {
            known.generation = generation;
            return Vec::new();
        }
        // Most changes are of the status, which no Service depends on.
        let is_same =
            |known: &Workload| known.template_hash == workload.template_hash && known.labels == workload.labels;
        if !self.workload(&local).is_some_and(is_same) {
            self.services.note_changed_workload();
        }
        let mut affected = self.remove_workload(&local);
        if let Some(above) = above {
            link(&mut self.pod_owners, above.clone(), local.clone());
            affected.push(above);
        }
        self.workloads.insert(local.clone(), Box::new(Seen { object: workload, generation }));
        affected.extend(self.relink(&local, None));
        affected
    }

    fn put_retired(&mut self, local: &LocalKey, set: Retired, generation: ListGeneration) -> Vec<LocalKey> {
        let mut affected = Vec::new();
        if self.retired.get(local) != Some(&set) {
            // Most sets are retired when first listed. They were never rows, so nothing needs to be queued for them.
            let may_be_row = self.workloads.contains_key(local);
            affected = self.remove_workload(local);
            affected.retain(|row| may_be_row || row != local);
            affected.push(retired::row_of(&set));
        }
        self.retired.put(set, generation);
        affected
    }

    fn remove_workload(&mut self, local: &LocalKey) -> Vec<LocalKey> {
        let retired_from = self.retired.remove(local).as_ref().map(retired::row_of);
        let old = self.workloads.remove(local).map(|seen| seen.object);
        let above = old.as_ref().and_then(LocalKey::above);
        if let Some(above) = &above {
            unlink(&mut self.pod_owners, above, local);
        }
        let presumed = self.pods_of(local).next().and_then(|stored| LocalKey::presumed_above(&stored.pod));
        [Some(local.clone()), above, retired_from, presumed]
            .into_iter()
            .flatten()
            .chain(self.relink(local, old.as_ref()))
            .collect()
    }

    pub(crate) fn put_pod(
        &mut self,
        mut pod: Pod,
        as_workload: Option<Workload>,
        probed_node: Option<Arc<Node>>,
        generation: ListGeneration,
        now: Time,
    ) -> Vec<LocalKey> {
        // Most pods in a relist are unchanged. They need no assessment and no new memory.
        if as_workload.is_none() && self.pods.confirm(&pod, generation) {
            return Vec::new();
        }
        let (old, mut memory) =
            self.take_pod(&pod.name).map(|stored| (Some(stored.pod), stored.memory)).unwrap_or_default();
        if let Some(old) = &old {
            pod.recall(old);
        }
        memory.observe(old.as_ref(), &pod, now);
        // The row of an unknown controller has the settings of its newest pod.
        let is_newest = |new: &Workload| {
            let known = self.workload(&LocalKey::of(&new.key)).filter(|_| new.key.kind == Kind::Controller);
            known.is_none_or(|known| (known.created, &known.uid) <= (new.created, &new.uid))
        };
        if let Some(workload) = as_workload.filter(is_newest) {
            self.put_workload(Workload { template: pod.template.clone(), ..workload }, generation);
        }
        self.events.retain(pod.kubelet_uid(), |event| event.matters_to(&pod.template));
        let affected: Vec<LocalKey> = old.iter().chain([&pod]).map(|pod| self.row_of(pod)).collect();
        // A webhook can add a container, with ports that the workload's template lacks.
        if old.as_ref().is_none_or(|old| old.uid != pod.uid) {
            affected.iter().for_each(|row| self.services.note_new_pod(row));
        }
        link(
            &mut self.members,
            LocalKey::holding(&pod),
            self.pods.insert(&Tracked { pod, memory }, probed_node, generation),
        );
        affected
    }

    fn take_pod(&mut self, name: &str) -> Option<Tracked> {
        let (name, tracked) = self.pods.remove(name)?;
        let holder = LocalKey::holding(&tracked.pod);
        unlink(&mut self.members, &holder, &name);
        if holder.kind.is_made_from_pods() && !self.members.contains_key(&holder) {
            self.workloads.remove(&holder);
        }
        Some(tracked)
    }

    fn remove_pod(&mut self, name: &str, at: Option<Time>) -> Vec<LocalKey> {
        let Some(tracked) = self.take_pod(name) else { return Vec::new() };
        let row = self.row_of(&tracked.pod);
        if row.kind.is_made_from_pods() {
            self.services.note_changed_workload();
        }
        let events = self.events.about(tracked.pod.kubelet_uid());
        let observed = ObservedPod { pod: &tracked.pod, events, outdated: false, memory: Some(&tracked.memory) };
        self.deleted.add(&row, DeletedPod::of(&observed, at), LastWanted::of(&observed, at), at);
        vec![row]
    }

    pub(crate) fn pods(&self) -> &Pods {
        &self.pods
    }

    pub(crate) fn repack(&mut self) {
        self.pods.repack();
    }

    /// Adds a reading of the counters to a pod's memory. Returns the pod's row and the kind of update.
    pub(crate) fn record(
        &mut self,
        node: &str,
        pod: &str,
        series: &[Series<'_>],
        reading: Reading,
    ) -> Option<(LocalKey, CounterUpdate)> {
        let (pod, news) = self.pods.change_memory(pod, |pod, memory| {
            let before = memory.outcomes();
            (pod.node.as_deref() == Some(node)).then(|| memory.record(pod, series, reading))?;
            Some(match before {
                _ if memory.outcomes() == before => CounterUpdate::MorePasses,
                (0, 0) => CounterUpdate::FirstCounts,
                _ => CounterUpdate::Other,
            })
        })?;
        Some((self.row_of(&pod), news?))
    }

    pub(crate) fn pod(&self, name: &str) -> Option<(&Pod, &PodMemory)> {
        self.pods.get(name).map(|tracked| (&tracked.pod, &tracked.memory))
    }

    pub(crate) fn events_about(&self, uid: &str) -> &[Event] {
        self.events.about(uid)
    }

    pub(crate) fn restore_memory(&mut self, pod: &str, saved: &SavedMemory) {
        self.pods.change_memory(pod, |pod, memory| *memory = PodMemory::restore(pod, saved));
    }

    pub(crate) fn expire_stops(&mut self, now: Time) {
        self.deleted.expire_stops(now, |row| self.workloads.contains_key(row));
    }

    /// Drops the events of subjects that are not in the index and have had no event since `since`.
    pub(crate) fn prune_orphan_events(&mut self, since: Time) {
        self.with_events(|events, space| {
            events.retain_subjects(|newest| newest.last >= since || !space.rows_about(newest).is_empty());
        });
    }

    pub(crate) fn put_event(&mut self, event: Event, may_prune: bool) -> Vec<LocalKey> {
        if self.pod_about(&event).is_some_and(|pod| !event.matters_to(&pod.template)) {
            return Vec::new();
        }
        let affected = self.rows_about(&event);
        self.events.put(event);
        if may_prune {
            self.with_events(|events, space| events.prune(|event| !space.rows_about(event).is_empty()));
        }
        affected
    }

    fn with_events(&mut self, change: impl FnOnce(&mut Events, &Self)) {
        let mut events = std::mem::take(&mut self.events);
        change(&mut events, self);
        self.events = events;
    }

    /// Stores a Service. The rows that it affects come from [`Self::take_rerouted`].
    pub(crate) fn put_service(&mut self, service: Service, generation: ListGeneration) -> Vec<LocalKey> {
        self.services.put(service, generation);
        Vec::new()
    }

    pub(crate) fn has_rerouted(&self) -> bool {
        self.services.has_changes()
    }

    /// Returns the rows behind the Services that have changed, or that miss something else, since the last call.
    pub(crate) fn take_rerouted(&mut self) -> Vec<LocalKey> {
        self.survey_services();
        let is_affected = self.services.take_changes();
        self.rows().filter(|(_, workload)| is_affected(workload)).map(|(local, _)| local.clone()).collect()
    }

    /// Returns the Services that route to `workload`, and those that are meant for it and select nothing.
    pub(crate) fn services_of(&self, workload: &Workload) -> Vec<&Service> {
        self.services.of(workload)
    }

    /// Returns every Service, in the order of their names.
    pub(crate) fn services(&self) -> impl Iterator<Item = &Service> {
        self.services.iter()
    }

    pub(crate) fn service(&self, name: &str) -> Option<&Service> {
        self.services.get(name)
    }

    /// Returns the rows whose pods `service` selects. It looks at every row of the namespace.
    pub(crate) fn rows_behind(&self, service: &Service) -> Vec<&Workload> {
        self.rows().map(|(_, workload)| workload).filter(|workload| service.selects(workload)).collect()
    }

    /// Removes an object. `at` is the time of its deletion, if that is known.
    pub(crate) fn remove(&mut self, resource: Resource, name: &str, at: Option<Time>) -> Vec<LocalKey> {
        self.has_had_deletion = true;
        if resource != Resource::POD && resource != Resource::Event {
            self.services.note_changed_workload();
        }
        match resource {
            Resource::POD => self.remove_pod(name, at),
            Resource::Workload(kind) if kind.is_custom() => {
                self.put_custom(LocalKey { kind, name: name.to_owned() }, Vec::new(), ListGeneration::default())
            }
            Resource::Workload(kind) => self.remove_workload(&LocalKey { kind, name: name.to_owned() }),
            Resource::Service => {
                self.services.remove(name);
                Vec::new()
            }
            Resource::Event => {
                self.with_events(|events, space| events.expire(name, |event| !space.rows_about(event).is_empty()));
                Vec::new()
            }
        }
    }

    /// Removes the objects that the list `generation` did not see. If `coverage_changed`, the rows that depend on
    /// `resource` are also returned as affected.
    pub(crate) fn sweep(
        &mut self,
        resource: Resource,
        generation: ListGeneration,
        coverage_changed: bool,
    ) -> Vec<LocalKey> {
        let gone: Vec<String> = match resource {
            Resource::POD => self.pods.unseen_by(generation).map(str::to_owned).collect(),
            Resource::Workload(kind) if kind.is_custom() => self.customs_unseen_by(kind, generation),
            Resource::Workload(kind) => {
                let stale =
                    self.workloads.iter().filter(|(local, seen)| local.kind == kind && seen.generation < generation);
                let retired = self.retired.unseen_by(generation).filter(|_| kind == Kind::ReplicaSet);
                stale.map(|(local, _)| local.name.as_str()).chain(retired).map(str::to_owned).collect()
            }
            Resource::Service => self.services.unseen_by(generation).map(str::to_owned).collect(),
            Resource::Event => return Vec::new(),
        };
        let mut affected: Vec<LocalKey> = gone.iter().flat_map(|name| self.remove(resource, name, None)).collect();
        let depends = |kind: Kind| {
            [Resource::POD, Resource::Service].contains(&resource)
                || kind.is_custom()
                || kind.facts().through.map(Resource::Workload) == Some(resource)
        };
        if coverage_changed {
            self.services.note_changed_workload();
            pack(&mut self.workloads);
            pack(&mut self.pod_owners);
            pack(&mut self.members);
            affected.extend(self.rows().map(|(local, _)| local).filter(|local| depends(local.kind)).cloned());
        }
        affected
    }

    fn rows(&self) -> impl Iterator<Item = (&LocalKey, &Workload)> {
        self.workloads
            .iter()
            .map(|(local, seen)| (local, &seen.object))
            .filter(|(_, workload)| LocalKey::above(workload).is_none())
    }

    fn workload(&self, local: &LocalKey) -> Option<&Workload> {
        self.workloads.get(local).map(|seen| &seen.object)
    }

    fn pods_of<'a>(&'a self, owner: &LocalKey) -> impl Iterator<Item = &'a Tracked> + use<'a> {
        self.members.get(owner).into_iter().flatten().filter_map(|name| self.pods.get(name))
    }

    fn row_of(&self, pod: &Pod) -> LocalKey {
        let holder = LocalKey::holding(pod);
        let unlinked = || self.retired.get(&holder).map(retired::row_of).or_else(|| LocalKey::presumed_above(pod));
        self.workload(&holder).map_or_else(unlinked, LocalKey::above).unwrap_or(holder)
    }

    fn pod_about(&self, event: &Event) -> Option<&Pod> {
        let living = self.pods.get(event.subject_name.as_str()).map(|stored| &stored.pod);
        living
            .filter(|pod| pod.kubelet_uid() == event.subject_uid)
            .or_else(|| self.deleted.last_state(&event.subject_uid))
    }

    fn rows_about(&self, event: &Event) -> Vec<LocalKey> {
        if let Some(pod) = self.pod_about(event) {
            return vec![self.row_of(pod)];
        }
        let named = Kind::ALL
            .into_iter()
            .filter_map(|kind| self.workload(&LocalKey { kind, name: event.subject_name.clone() }));
        named
            .filter(|workload| workload.uid == event.subject_uid)
            .map(|workload| LocalKey::above(workload).unwrap_or_else(|| LocalKey::of(&workload.key)))
            .collect()
    }
}
