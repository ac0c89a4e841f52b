//! The container that is being diagnosed, in its pod and its workload.

use serde_json::Value;

use crate::model::pod::Exit;
use crate::record::ObservedContainer;
use crate::record::deleted::Tolerance;
use crate::status::rollout;
use crate::time::Clock;
use crate::{Container, Evidence, Field, Handler, ObservedPod, Pod, Probe, ProbeKind, Seconds, Setting, Workload};

/// During start-up, a probe or hook gets this long before it is reported as a problem.
pub(crate) const START_UP_TOLERANCE: Seconds = Seconds(60);
/// A container that ran for this long was not in a crash loop. The kubelet resets its back-off at the same age.
pub(crate) const SETTLED: Seconds = Seconds(600);
/// One exit after a life that was no longer than this is taken for the start of a crash loop.
const SHORT_LIFE: Seconds = Seconds(30);
/// A life in a crash loop can be half as long again as the last one, and this much more.
const LIFE_MARGIN: Seconds = Seconds(10);

#[derive(Clone, Copy)]
pub(crate) struct Case<'a> {
    pub(crate) evidence: &'a Evidence<'a>,
    pub(crate) workload: &'a Workload,
    pub(crate) subject: ObservedContainer<'a>,
    pub(crate) clock: &'a Clock,
}

impl<'a> Case<'a> {
    pub(crate) fn new(evidence: &'a Evidence<'a>, subject: ObservedContainer<'a>, clock: &'a Clock) -> Self {
        Self { evidence, workload: evidence.workload, subject, clock }
    }

    pub(crate) fn name(&self) -> &'a str {
        &self.subject.container.name
    }

    pub(crate) fn pod(&self) -> &'a Pod {
        self.subject.observed.pod
    }

    pub(crate) fn probes(&self) -> impl Iterator<Item = (ProbeKind, &'a Probe)> + use<'a> {
        let container = self.subject.container;
        ProbeKind::ALL.into_iter().filter_map(move |kind| Some((kind, container.probe(kind)?)))
    }

    pub(crate) fn port_of(&self, handler: &Handler) -> Option<u16> {
        self.subject.container.resolve(handler.port()?)
    }

    /// Returns whether the running container is ready, or has been.
    pub(crate) fn has_served(&self) -> bool {
        self.subject.status.is_some_and(|status| status.ready) || self.pod().has_been_ready()
    }

    /// Returns the last exit if it still matters: the container is down, or may yet end in the same way.
    pub(crate) fn unsettled_exit(&self) -> Option<&'a Exit> {
        let status = self.subject.status?;
        let exit = status.last_exit()?;
        let Some(started) = status.running_since() else { return Some(exit) };
        let last_life = exit.length().unwrap_or(Seconds::ZERO);
        let is_crash_loop = if status.restarts > 1 { last_life <= SETTLED } else { last_life <= SHORT_LIFE };
        let may_repeat = is_crash_loop && self.clock.is_before(started + last_life + last_life / 2 + LIFE_MARGIN);
        let is_coming_up = !self.has_served() && self.clock.is_before(started + START_UP_TOLERANCE);
        (may_repeat || is_coming_up).then_some(exit)
    }

    /// Returns whether an earlier pod failed the same check with a smaller `allowance`. More of it did not help then.
    pub(crate) fn was_raised<T: Ord>(
        &self,
        kind: ProbeKind,
        probe: &Probe,
        allowance: impl Fn(&Tolerance) -> Option<T>,
    ) -> bool {
        let own = Tolerance::of(self.subject, kind, probe);
        let older = self.evidence.pods().iter().filter(|other| other.outdated && !self.subject.observed.outdated);
        let of_deleted = self.evidence.troubled().into_iter().flat_map(|past| past.tolerances.iter().cloned());
        let is_smaller =
            |earlier: &Tolerance| allowance(earlier).zip(allowance(&own)).is_some_and(|(then, now)| then < now);
        let mut earlier = older.flat_map(Tolerance::of_failing_probes).chain(of_deleted);
        earlier.any(|earlier| earlier.is_of_same_check(&own) && is_smaller(&earlier))
    }

    pub(crate) fn older_release(&self) -> Option<&'a Container> {
        older_release(self.evidence, self.subject.observed, self.name())
    }

    /// Returns the value of `field` in the workload, which may differ from the value in this pod.
    pub(crate) fn in_force(&self, field: Field) -> Value {
        Setting::value_of(self.workload.template.container(self.name()).and_then(|container| container.in_force(field)))
    }

    pub(crate) fn runs_stored(&self, field: Field) -> bool {
        rollout::runs(self.subject.container, self.workload, field)
    }

    /// Returns the probe of `kind`, then the other probes with the same fault. Fixing only one would leave the pod
    /// down.
    pub(crate) fn with_siblings(&self, kind: ProbeKind, shares_fault: impl Fn(&Handler) -> bool) -> Vec<Field> {
        let siblings = self.probes().filter(|(other, probe)| *other != kind && shares_fault(&probe.handler));
        [kind].into_iter().chain(siblings.map(|(other, _)| other)).map(ProbeKind::field).collect()
    }
}

/// Returns the same container in an older pod that still serves with another image than `failing` has.
pub(crate) fn older_release<'a>(
    evidence: &Evidence<'a>,
    failing: &ObservedPod<'_>,
    container: &str,
) -> Option<&'a Container> {
    let new = failing.pod.template.container(container).filter(|_| !failing.outdated)?;
    let serving = evidence.pods().iter().filter(|observed| observed.outdated && observed.pod.is_serving());
    serving.filter_map(|observed| observed.pod.template.container(container)).find(|old| old.image != new.image)
}
