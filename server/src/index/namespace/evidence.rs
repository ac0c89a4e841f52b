//! Collects the evidence for one row from the objects of a namespace.

use health::record::deleted::PastPod;
use health::status::rollout;
use health::{Event, Evidence, Kind, ObservedPod, Pod, PodMemory, Workload};

use super::{LocalKey, Namespace, Tracked};

impl Namespace {
    /// Returns the workload of a row, or `None` if `local` is not a row.
    pub(crate) fn row(&self, local: &LocalKey) -> Option<&Workload> {
        let workload = self.workload(local).filter(|workload| LocalKey::above(workload).is_none())?;
        // An empty ReplicaSet under a controller that probescope does not follow is an old revision, not a row.
        let is_history = local.kind == Kind::ReplicaSet && workload.owner.is_some() && workload.wanted == 0;
        (!is_history && self.adopters(local).next().is_none()).then_some(workload)
    }

    /// Returns the rows that show the built-in workload `new`, if it is a new generation of a known one.
    pub(crate) fn rows_rewritten_by(&self, new: &Workload) -> impl Iterator<Item = &Workload> {
        let local = LocalKey::of(&new.key);
        let is_rewritten = self.workload(&local).is_some_and(|known| known.generation != new.generation);
        let rows = is_rewritten.then(|| self.adopters(&local).chain([local]));
        rows.into_iter().flatten().filter_map(|row| self.row(&row))
    }

    pub(crate) fn evidence<'a>(&'a self, local: &LocalKey, pods_known: bool) -> Option<Evidence<'a>> {
        Some(self.with_adopted(self.own_evidence(self.row(local)?, pods_known)))
    }

    /// Returns the evidence of one workload, without that of the workloads that it has adopted.
    pub(crate) fn own_evidence_of(&self, local: &LocalKey) -> Option<Evidence<'_>> {
        Some(self.own_evidence(self.workload(local)?, true))
    }

    pub(crate) fn past_of(&self, local: &LocalKey) -> Vec<&PastPod> {
        self.workload(local)
            .into_iter()
            .flat_map(|workload| self.deleted.of(workload))
            .filter_map(|pod| pod.trouble.as_deref())
            .collect()
    }

    pub(crate) fn has_stops(&self, local: &LocalKey) -> bool {
        self.workload(local).is_some_and(|workload| self.deleted.of(workload).any(|pod| pod.stop.is_some()))
    }

    pub(super) fn own_evidence<'a>(&'a self, workload: &'a Workload, pods_known: bool) -> Evidence<'a> {
        let local = &LocalKey::of(&workload.key);
        let pod_owners: Vec<&Workload> =
            self.pod_owners.get(local).into_iter().flatten().filter_map(|key| self.workload(key)).collect();
        let made = pod_owners.iter().flat_map(|pod_owner| self.pods_of(&LocalKey::of(&pod_owner.key)));
        let observe = |pod: &'a Pod, memory: Option<&'a PodMemory>| {
            let holder = LocalKey::holding(pod);
            let pod_owner = self.workload(&holder).filter(|pod_owner| LocalKey::above(pod_owner).is_some());
            let made_from = pod_owner.map(|pod_owner| pod_owner.template_hash);
            let made_from = made_from.or_else(|| Some(self.retired.get(&holder)?.template_hash));
            ObservedPod {
                pod,
                memory,
                events: self.events.about(pod.kubelet_uid()),
                outdated: rollout::is_outdated(pod, made_from, workload),
            }
        };
        let pods = made.chain(self.pods_of(local)).chain(self.unlinked_pods(local));
        let of_jobs =
            pod_owners.iter().filter(|pod_owner| pod_owner.key.kind.facts().runs_to_completion).map(|job| job.wanted);
        let controllers =
            pod_owners.iter().copied().chain([workload]).filter(|controller| !controller.key.kind.is_made_from_pods());
        // The spec of an unknown controller is not read, so it is taken to want the pods that it has.
        let is_unknown = workload.key.kind == Kind::Controller;
        let active = || self.pods_of(local).filter(|stored| stored.pod.is_active()).count();
        let wanted = if is_unknown { u32::try_from(active()).unwrap_or(u32::MAX) } else { workload.wanted };
        Evidence {
            wanted: of_jobs.fold(wanted, u32::saturating_add),
            events: controllers.flat_map(|controller| self.events.about(&controller.uid)).collect(),
            pod_owners: pod_owners.clone(),
            retired: self.retired.of(local).collect(),
            deleted: self.deleted.of(workload).map(|deleted| deleted.observe(|pod| observe(pod, None))).collect(),
            failed_hooks_of_unseen: self.failed_hooks_of_unseen(local),
            ..Evidence::new(
                workload,
                pods_known.then(|| pods.map(|stored| observe(&stored.pod, Some(&stored.memory))).collect()),
            )
        }
    }

    fn failed_hooks_of_unseen(&self, local: &LocalKey) -> Vec<&Event> {
        let mut events = self.events.failed_hooks(&local.name);
        events.retain(|event| {
            self.pod_about(event).is_none() && self.rows_naming_pod(&event.subject_name).contains(local)
        });
        events
    }

    /// Returns the workloads whose pods get such a name: that of their direct owner, a hyphen and a suffix.
    pub(crate) fn rows_naming_pod(&self, pod: &str) -> Vec<LocalKey> {
        let Some((owner, _)) = pod.rsplit_once('-') else { return Vec::new() };
        let row_of = |kind: Kind| {
            let local = LocalKey { kind, name: owner.to_owned() };
            let known = self.workload(&local).map(|workload| LocalKey::above(workload).unwrap_or(local.clone()));
            known.or_else(|| self.retired.get(&local).map(super::retired::row_of))
        };
        Kind::ALL.into_iter().filter(|kind| kind.facts().through.is_none()).filter_map(row_of).collect()
    }

    /// Returns the pods whose ReplicaSet is retired, or has not been read.
    fn unlinked_pods<'a>(&'a self, local: &LocalKey) -> Vec<&'a Tracked> {
        self.pods_named_alike(local).filter(|stored| self.row_of(&stored.pod) == *local).collect()
    }

    /// Returns whether a pod may be the row's own, which only its ReplicaSet can tell.
    pub(crate) fn has_doubtful_pod(&self, local: &LocalKey) -> bool {
        self.pods_named_alike(local).any(|stored| self.row_of(&stored.pod) == LocalKey::holding(&stored.pod))
    }

    fn pods_named_alike<'a>(&'a self, local: &LocalKey) -> impl Iterator<Item = &'a Tracked> + use<'a> {
        // `.` follows `-` in ASCII, so this range holds every name that starts with `<name>-`.
        let named_alike = local.kind.facts().through.map(|kind| {
            LocalKey { kind, name: format!("{}-", local.name) }..LocalKey { kind, name: format!("{}.", local.name) }
        });
        let pod_owners = named_alike.into_iter().flat_map(|range| self.members.range(range));
        pod_owners.filter(|(pod_owner, _)| self.workload(pod_owner).is_none()).flat_map(|(it, _)| self.pods_of(it))
    }
}
