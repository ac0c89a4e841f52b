//! What a workload remembers of a deleted pod. The detail is dropped with age.
//!
//! A snapshot stores [`PastPod`], so its JSON names must stay the same.

use serde::{Deserialize, Serialize};

use super::ObservedContainer;
use super::lives::Life;
use super::stops::{Ending, PodStop};
use super::timeline::{self, Moment};
use crate::model::event::Signal;
use crate::text::words;
use crate::{Evidence, Field, ObservedPod, Pod, Probe, ProbeKind, Seconds, Setting, Time, timing};

/// A failed preStop hook is reported for this long, so the pod's last state is kept for the same time.
pub const LAST_STATE_LIFETIME: Seconds = Seconds(600);
pub const TROUBLE_LIFETIME: Seconds = Seconds::days(1);
const MAX_MOMENTS: usize = 10;
const CHECK_LIMIT: usize = 200;
/// A warning that repeated for this many seconds was more than the noise of a start.
const LASTING_WARNING: Seconds = Seconds(30);

#[derive(Clone, Debug, Default, PartialEq)]
pub struct DeletedPod {
    /// This is kept only for a pod with a preStop hook, because the event about a failed hook can arrive after the pod
    /// is gone.
    pub last_state: Option<Box<Pod>>,
    pub trouble: Option<Box<PastPod>>,
    pub stop: Option<PodStop>,
}

/// A [`DeletedPod`], with the events about its last state.
#[derive(Clone, Copy, Debug)]
pub struct ObservedDeletion<'a> {
    pub last_state: Option<ObservedPod<'a>>,
    pub trouble: Option<&'a PastPod>,
    pub stop: Option<&'a PodStop>,
}

/// The lives and events of a pod that had trouble.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
pub struct PastPod {
    pub(crate) name: String,
    pub deleted: Time,
    pub(crate) lives: Vec<Life>,
    /// The pod's part of the timeline. It is redacted.
    pub(crate) moments: Vec<Moment>,
    pub(crate) tolerances: Vec<Tolerance>,
}

/// How much a probe allowed when it failed. A later pod that fails with more shows that raising it did not help.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Tolerance {
    container: String,
    /// The probe's handler on one line. It is redacted.
    check: String,
    /// The seconds that the container had to start.
    pub(crate) start_seconds: Option<Seconds>,
    pub(crate) timeout_seconds: Seconds,
    /// This is set only for a liveness probe.
    pub(crate) failure_threshold: Option<i64>,
}

impl DeletedPod {
    /// `removed` is when the pod left the API server. It is not known if a list has only shown that the pod is gone.
    pub fn of(observed: &ObservedPod<'_>, removed: Option<Time>) -> DeletedPod {
        let has_hook = observed.pod.template.containers.iter().any(|it| it.setting(Field::PreStop).is_some());
        DeletedPod {
            last_state: (has_hook && removed.is_some()).then(|| Box::new(observed.pod.clone())),
            trouble: removed.and_then(|removed| PastPod::of(observed, removed)).map(Box::new),
            stop: PodStop::of(observed),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.last_state.is_none() && self.trouble.is_none() && self.stop.is_none()
    }

    pub fn observe<'a>(&'a self, observe: impl FnOnce(&'a Pod) -> ObservedPod<'a>) -> ObservedDeletion<'a> {
        let last_state = self.last_state.as_deref().map(observe);
        ObservedDeletion { last_state, trouble: self.trouble.as_deref(), stop: self.stop.as_ref() }
    }
}

impl<'a> Evidence<'a> {
    pub fn just_deleted(&self) -> impl Iterator<Item = &ObservedPod<'a>> {
        self.deleted.iter().filter_map(|deleted| deleted.last_state.as_ref())
    }

    /// Returns the deleted pods that had trouble, oldest first.
    pub fn troubled(&self) -> Vec<&'a PastPod> {
        let mut pods: Vec<&PastPod> = self.deleted.iter().filter_map(|deleted| deleted.trouble).collect();
        pods.sort_by_key(|pod| pod.deleted);
        pods
    }

    /// Returns how the last deleted pods stopped, oldest first.
    pub fn stops(&self) -> Vec<&'a PodStop> {
        let mut stops: Vec<&PodStop> = self.deleted.iter().filter_map(|deleted| deleted.stop).collect();
        stops.sort_by_key(|stop| stop.began);
        stops
    }
}

impl PastPod {
    /// Returns `None` for a pod that had no trouble, so that routine rollouts use no memory.
    fn of(observed: &ObservedPod<'_>, deleted: Time) -> Option<PastPod> {
        let had_trouble = observed.pod.restarts() > 0
            || observed.containers().any(|subject| subject.stop_ending() == Ending::Killed)
            || observed.memory.is_some_and(|memory| memory.has_lost_readiness())
            || observed.events.iter().any(|event| event.warning && event.last - event.first >= LASTING_WARNING);
        had_trouble.then(|| PastPod {
            name: observed.pod.name.clone(),
            deleted,
            lives: observed.containers().flat_map(|subject| subject.lives()).collect(),
            moments: timeline::newest(timeline::of_pod(observed).collect(), MAX_MOMENTS),
            tolerances: Tolerance::of_failing_probes(observed),
        })
    }
}

impl Tolerance {
    pub(crate) fn of(subject: ObservedContainer<'_>, kind: ProbeKind, probe: &Probe) -> Tolerance {
        let container = subject.container;
        let shown = |setting: &Setting| words::shorten(&setting.redacted().handler().to_string(), CHECK_LIMIT);
        Tolerance {
            container: container.name.clone(),
            check: container.setting(kind.field()).map(shown).unwrap_or_default(),
            start_seconds: timing::start_budget(container).map(|budget| budget.kill.least),
            timeout_seconds: probe.timeout,
            failure_threshold: (kind == ProbeKind::Liveness).then_some(probe.failures),
        }
    }

    pub(crate) fn of_failing_probes(observed: &ObservedPod<'_>) -> Vec<Tolerance> {
        let of_probe = |subject: ObservedContainer<'_>, kind: ProbeKind| {
            let probe = subject.container.probe(kind)?;
            let event = subject.last_event(Signal::ProbeFailed(kind))?;
            (i64::from(event.count) >= probe.failures.min(3)).then(|| Tolerance::of(subject, kind, probe))
        };
        observed.containers().flat_map(|subject| ProbeKind::ALL.map(|kind| of_probe(subject, kind))).flatten().collect()
    }

    pub(crate) fn is_of_same_check(&self, other: &Tolerance) -> bool {
        self.container == other.container && self.check == other.check
    }
}
