//! Builds the rows of custom kinds. Each row is recomputed from its custom resource and the related built-in workloads,
//! so the order in which they arrive does not matter.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use health::model::schema::Schema;
use health::record::deleted::ObservedDeletion;
use health::{Evidence, Kind, ObservedPod, Workload};

use super::{ListGeneration, LocalKey, Namespace, Seen};
use crate::index::links::{Links, link, unlink};

#[derive(Default)]
pub(crate) struct Owners {
    /// The workloads in each custom resource.
    objects: BTreeMap<LocalKey, Seen<Vec<Workload>>>,
    /// The custom resources that hold each row. During an upgrade, two ClusterServiceVersions hold the same row.
    holders: Links,
    /// The built-in workloads that name each row as their parent. The row itself need not exist.
    children: Links,
    /// The rows that take their template from each built-in workload.
    referrers: Links,
}

fn linked<'a>(links: &'a Links, from: &LocalKey) -> impl Iterator<Item = &'a LocalKey> + use<'a> {
    links.get(from).into_iter().flatten()
}

fn parent_of(workload: &Workload) -> Option<LocalKey> {
    workload.parent().as_ref().map(LocalKey::of)
}

fn reference_of(workload: &Workload) -> Option<LocalKey> {
    workload.reference().as_ref().map(LocalKey::of)
}

impl Namespace {
    /// Stores a custom resource. If `workloads` is empty, the resource is removed.
    pub(crate) fn put_custom(
        &mut self,
        object: LocalKey,
        workloads: Vec<Workload>,
        generation: ListGeneration,
    ) -> Vec<LocalKey> {
        let owners = &mut self.owners;
        let mut rows = BTreeSet::new();
        for old in owners.objects.remove(&object).into_iter().flat_map(|seen| seen.object) {
            let row = LocalKey::of(&old.key);
            unlink(&mut owners.holders, &row, &object);
            rows.insert(row);
        }
        for row in workloads.iter().map(|new| LocalKey::of(&new.key)) {
            link(&mut owners.holders, row.clone(), object.clone());
            rows.insert(row);
        }
        if !workloads.is_empty() {
            owners.objects.insert(object, Seen { object: workloads, generation });
        }
        rows.iter().flat_map(|row| self.resolve(row)).collect()
    }

    pub(crate) fn set_schema(&mut self, kind: Kind, schema: Option<&Arc<Schema>>) -> Vec<LocalKey> {
        for (_, seen) in self.owners.objects.iter_mut().filter(|(object, _)| object.kind == kind) {
            seen.object = seen.object.drain(..).map(|workload| workload.with_schema(schema.cloned())).collect();
        }
        let rows: Vec<LocalKey> = self.owners.holders.keys().filter(|row| row.kind == kind).cloned().collect();
        rows.iter().flat_map(|row| self.resolve(row)).collect()
    }

    pub(super) fn customs_unseen_by(&self, kind: Kind, generation: ListGeneration) -> Vec<String> {
        let stale =
            self.owners.objects.iter().filter(|(object, seen)| object.kind == kind && seen.generation < generation);
        stale.map(|(object, _)| object.name.clone()).collect()
    }

    /// Updates the links after the built-in workload `local` was stored or removed. `old` is its previous value.
    pub(super) fn relink(&mut self, local: &LocalKey, old: Option<&Workload>) -> Vec<LocalKey> {
        let left = old.and_then(parent_of);
        let joined = self.workload(local).and_then(parent_of);
        if let Some(parent) = &left {
            unlink(&mut self.owners.children, parent, local);
        }
        if let Some(parent) = &joined {
            link(&mut self.owners.children, parent.clone(), local.clone());
        }
        let rows: Vec<LocalKey> = linked(&self.owners.referrers, local).cloned().chain(left).chain(joined).collect();
        rows.iter().flat_map(|row| self.resolve(row)).collect()
    }

    /// Recomputes a row. Returns the row and the built-in workloads that it may have hidden or revealed.
    fn resolve(&mut self, row: &LocalKey) -> Vec<LocalKey> {
        let old = self.workloads.remove(row);
        let new = self.resolved(row);
        let mut affected = vec![row.clone()];
        if old.is_some() != new.is_some() {
            affected.extend(linked(&self.owners.children, row).cloned());
        }
        if let Some(holder) = old.and_then(|seen| reference_of(&seen.object)) {
            unlink(&mut self.owners.referrers, &holder, row);
            affected.push(holder);
        }
        if let Some(holder) = new.as_ref().and_then(reference_of) {
            link(&mut self.owners.referrers, holder.clone(), row.clone());
            affected.push(holder);
        }
        if let Some(object) = new {
            self.workloads.insert(row.clone(), Box::new(Seen { object, generation: ListGeneration::default() }));
        }
        affected
    }

    fn resolved(&self, row: &LocalKey) -> Option<Workload> {
        let children: Vec<&Workload> =
            linked(&self.owners.children, row).filter_map(|key| self.workload(key)).collect();
        let makes_them =
            |name: &str| children.iter().any(|child| child.owner.as_ref().is_some_and(|owner| owner.name == name));
        let candidates = linked(&self.owners.holders, row).filter_map(|object| {
            let workloads = &self.owners.objects.get(object)?.object;
            Some((object, workloads.iter().find(|workload| workload.key.name == row.name)?))
        });
        let (_, stored) =
            candidates.max_by_key(|(object, workload)| (makes_them(&object.name), workload.created, &object.name))?;
        let holder = reference_of(stored).and_then(|holder| self.workload(&holder));
        Some(holder.map_or_else(|| stored.clone(), |holder| stored.with_template_of(holder)).with_children(&children))
    }

    /// Returns the uids of the custom resources that hold `row`.
    pub(crate) fn holder_uids<'a>(&'a self, row: &LocalKey) -> impl Iterator<Item = &'a String> + use<'a> {
        let holders = linked(&self.owners.holders, row).filter_map(|object| self.owners.objects.get(object));
        holders.filter_map(|seen| Some(&seen.object.first()?.uid))
    }

    /// Returns the rows that include the built-in workload `local`.
    pub(crate) fn adopters(&self, local: &LocalKey) -> impl Iterator<Item = LocalKey> + use<'_> {
        let parent = self.workload(local).and_then(parent_of).filter(|parent| self.workloads.contains_key(parent));
        linked(&self.owners.referrers, local).cloned().chain(parent)
    }

    /// Adds the pods of the row's children, and of the workload that holds the row's template.
    pub(super) fn with_adopted<'a>(&'a self, mut evidence: Evidence<'a>) -> Evidence<'a> {
        let row = evidence.workload;
        let reference = reference_of(evidence.workload);
        let parts = linked(&self.owners.children, &LocalKey::of(&row.key)).chain(&reference);
        for part in parts.filter_map(|part| Some(self.own_evidence(self.workload(part)?, true))) {
            let holds_template = reference == Some(LocalKey::of(&part.workload.key));
            let against_row = |observed: ObservedPod<'a>| ObservedPod {
                outdated: observed.outdated
                    || (!holds_template
                        && health::status::rollout::has_moved_on_from(row, part.workload, observed.pod)),
                ..observed
            };
            // The row already counts the pods that a child wants, except for the Jobs of a CronJob.
            let counted = if holds_template { 0 } else { part.workload.wanted };
            evidence.wanted = evidence.wanted.saturating_add(part.wanted.saturating_sub(counted));
            if let Some(pods) = &mut evidence.pods {
                pods.extend(part.pods().iter().copied().map(against_row));
            }
            let deleted = part.deleted.iter().copied();
            evidence
                .deleted
                .extend(deleted.map(|pod| ObservedDeletion { last_state: pod.last_state.map(against_row), ..pod }));
            evidence.events.extend(&part.events);
            evidence.retired.extend(&part.retired);
            evidence.pod_owners.extend(part.pod_owners.iter().chain([&part.workload]));
        }
        evidence
    }
}
