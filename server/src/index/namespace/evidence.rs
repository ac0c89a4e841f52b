//! What the objects of a namespace add up to for one row.

use health::assess::rollout;
use health::{Evidence, History, Kind, ObservedPod, Pod, Workload};

use super::{Local, Namespace, Tracked};

impl Namespace {
    /// `None` if `local` is no row.
    pub fn row(&self, local: &Local) -> Option<&Workload> {
        let workload = self.workload(local).filter(|workload| Local::above(workload).is_none())?;
        // An old revision under a controller that is not followed is only history.
        let is_history = local.kind == Kind::ReplicaSet && workload.owner.is_some() && workload.wanted == 0;
        (!is_history && self.adopters(local).next().is_none()).then_some(workload)
    }

    pub fn evidence<'a>(&'a self, local: &Local, pods_known: bool) -> Option<Evidence<'a>> {
        Some(self.with_adopted(self.own_evidence(self.row(local)?, pods_known)))
    }

    pub(super) fn own_evidence<'a>(&'a self, workload: &'a Workload, pods_known: bool) -> Evidence<'a> {
        let local = &Local::of(&workload.key);
        let makers: Vec<&Workload> =
            self.makers.get(local).into_iter().flatten().filter_map(|it| self.workload(it)).collect();
        let made = makers.iter().flat_map(|maker| self.pods_of(&Local::of(&maker.key)));
        let observe = |pod: &'a Pod, history: Option<&'a History>| {
            let maker = self.workload(&Local::holding(pod)).filter(|maker| Local::above(maker).is_some());
            ObservedPod {
                pod,
                history,
                events: self.events.about(&pod.uid),
                outdated: rollout::is_outdated(pod, maker, workload),
            }
        };
        let pods = made.chain(self.pods_of(local)).chain(self.presumed_pods(local));
        let of_jobs = makers.iter().filter(|maker| maker.key.kind.facts().runs_to_completion).map(|job| job.wanted);
        let controllers = makers.iter().copied().chain([workload]).filter(|it| it.key.kind != Kind::Pod);
        Evidence {
            wanted: of_jobs.fold(workload.wanted, u32::saturating_add),
            events: controllers.flat_map(|it| self.events.about(&it.uid)).collect(),
            makers: makers.clone(),
            departed: self.departed.of(local).map(|pod| observe(pod, None)).collect(),
            ..Evidence::new(workload, pods_known.then(|| pods.map(|it| observe(&it.pod, Some(&it.history))).collect()))
        }
    }

    fn presumed_pods<'a>(&'a self, local: &Local) -> Vec<&'a Tracked> {
        let Some(kind) = local.kind.facts().through else { return Vec::new() };
        // `.` is the character after `-`.
        let named_alike =
            Local { kind, name: format!("{}-", local.name) }..Local { kind, name: format!("{}.", local.name) };
        let unread =
            self.members.range(named_alike).map(|(maker, _)| maker).filter(|maker| self.workload(maker).is_none());
        unread
            .flat_map(|maker| self.pods_of(maker))
            .filter(|it| Local::presumed_above(&it.pod).as_ref() == Some(local))
            .collect()
    }
}
