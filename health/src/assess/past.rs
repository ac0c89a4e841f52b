//! What a workload remembers of a pod that had trouble, after that pod is deleted.
//!
//! A snapshot stores these types, so their JSON names must stay the same.

use serde::{Deserialize, Serialize};

use super::lives::Life;
use super::state::Subject;
use super::stops::Ending;
use super::timeline::{self, Moment};
use crate::model::event::Signal;
use crate::text::words;
use crate::{ObservedPod, Probe, ProbeKind, Setting, Time, timing};

const MAX_MOMENTS: usize = 10;
const CHECK_LIMIT: usize = 200;
/// A warning that repeated for this many seconds was more than the noise of a start.
const LASTING_WARNING_SECONDS: i64 = 30;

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
    pub(crate) start_seconds: Option<i64>,
    pub(crate) timeout_seconds: i64,
    /// This is set only for a liveness probe.
    pub(crate) failure_threshold: Option<i64>,
}

impl PastPod {
    /// Returns `None` for a pod that had no trouble, so that routine rollouts use no memory.
    pub fn of(observed: &ObservedPod<'_>, deleted: Time) -> Option<PastPod> {
        let had_trouble = observed.pod.restarts() > 0
            || observed.subjects().any(|subject| subject.stop_ending() == Ending::Killed)
            || observed.history.is_some_and(|history| history.has_lost_readiness())
            || observed.events.iter().any(|event| event.warning && event.last - event.first >= LASTING_WARNING_SECONDS);
        had_trouble.then(|| PastPod {
            name: observed.pod.name.clone(),
            deleted,
            lives: observed.subjects().flat_map(|subject| subject.lives()).collect(),
            moments: timeline::newest(timeline::of_pod(observed).collect(), MAX_MOMENTS),
            tolerances: Tolerance::of_failing_probes(observed),
        })
    }
}

impl Tolerance {
    pub(crate) fn of(subject: Subject<'_>, kind: ProbeKind, probe: &Probe) -> Tolerance {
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
        let of_probe = |subject: Subject<'_>, kind: ProbeKind| {
            let probe = subject.container.probe(kind)?;
            let event = subject.last_event(Signal::ProbeFailed(kind))?;
            (i64::from(event.count) >= probe.failures.min(3)).then(|| Tolerance::of(subject, kind, probe))
        };
        observed.subjects().flat_map(|subject| ProbeKind::ALL.map(|kind| of_probe(subject, kind))).flatten().collect()
    }

    pub(crate) fn is_of_same_check(&self, other: &Tolerance) -> bool {
        self.container == other.container && self.check == other.check
    }
}
