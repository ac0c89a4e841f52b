//! Measures how long a container took to start.

use super::{ObservedContainer, STATUS_LAG};
use crate::model::event::Signal;
use crate::{ProbeKind, Seconds, Time};

impl ObservedContainer<'_> {
    /// Returns an upper bound for the seconds from start to ready. It includes the probe's own delay and period.
    pub(crate) fn started_within(&self) -> Option<Seconds> {
        let pod = self.observed.pod;
        // Without a startup or readiness probe, a container is ready as soon as it runs.
        self.container.probe(ProbeKind::Startup).or(self.container.probe(ProbeKind::Readiness))?;
        let watched = self.observed.memory.and_then(|memory| memory.start_up(pod, &self.container.name));
        let from_status = || {
            let started = self.status?.running_since()?;
            let took = pod.ready_changed.filter(|_| pod.ready)? - started;
            // A later change is more likely a recovery than the start.
            let is_early = (Seconds::ZERO..=self.container.start_allowance(true)).contains(&took);
            (is_early && !self.failed_after_a_pass(started)).then_some(took)
        };
        // Both times are truncated to whole seconds, so one second is added.
        watched.or_else(from_status).map(|took| took + Seconds(1))
    }

    /// Returns an upper bound for the seconds until the probe that guards the start passed. The time that a container
    /// then spends unready, such as while it waits for a database, is no part of its start.
    pub(crate) fn measured_start(&self) -> Option<Seconds> {
        let Some(startup) = self.container.probe(ProbeKind::Startup) else { return self.started_within() };
        let pod = self.observed.pod;
        if let Some(took) = self.observed.memory.and_then(|memory| memory.startup_took(pod, &self.container.name)) {
            return Some(took + Seconds(1));
        }
        let until_ready = self.started_within()?;
        let started = self.status?.running_since()?;
        // Readiness is checked only after the startup probe has passed.
        let first_unready = self.first_failure(ProbeKind::Readiness, started).map(|at| at - started + Seconds(1));
        let last_failure = self.last_event(Signal::ProbeFailed(ProbeKind::Startup)).map(|event| event.last);
        let next_check = last_failure
            .filter(|at| *at >= started && !self.is_throttled())
            .map(|at| at - started + startup.longest_span(1) + Seconds(1));
        [first_unready, next_check].into_iter().flatten().chain([until_ready]).min()
    }

    /// Returns whether the readiness probe began to fail too late for its first check to have failed.
    fn failed_after_a_pass(&self, started: Time) -> bool {
        let unguarded =
            self.container.probe(ProbeKind::Readiness).filter(|_| self.container.probe(ProbeKind::Startup).is_none());
        let is_first_life = self.status.is_some_and(|status| status.restarts == 0);
        unguarded.zip(self.first_failure(ProbeKind::Readiness, started)).is_some_and(|(probe, at)| {
            is_first_life && at - started > (probe.delay + probe.longest_span(2)) + STATUS_LAG
        })
    }

    fn first_failure(&self, kind: ProbeKind, started: Time) -> Option<Time> {
        let failures = self.events().filter(|event| event.signal == Signal::ProbeFailed(kind));
        failures.map(|event| event.first).filter(|first| *first >= started).min()
    }
}
