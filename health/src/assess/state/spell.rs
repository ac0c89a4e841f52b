//! Finds the spell of failure that a probe is in: the time since the probe is last known to have passed.
//!
//! An event from before the spell belongs to an earlier problem, and is never the reason for this one.

use super::kill::latest_kill;
use super::{STATUS_LAG, Subject};
use crate::assess::lives::Life;
use crate::history::Tally;
use crate::model::event::Signal;
use crate::time::Clock;
use crate::{Probe, ProbeKind, Time};

/// A process that handles the stop signal is assumed to exit within this many seconds, including preStop.
const PROMPT_STOP: i64 = 10;

/// The end of the life that a probe killed last, or is killing now.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Ending {
    /// The start of that life. It is unknown if the kubelet has dropped the container's `lastState`.
    pub(crate) began: Option<Time>,
    /// The kill began between these two times. They are equal if an event gives the time.
    pub(crate) earliest: Time,
    pub(crate) latest: Time,
    /// Whether the kill came too soon for any check to have passed.
    pub(crate) in_first_window: bool,
}

pub(crate) struct Spell {
    /// The probe passed at or after this time. It is `None` if no pass is known.
    pub(crate) passed_at: Option<Time>,
    pub(crate) lives: Vec<Life>,
}

impl Ending {
    /// Returns a time before the first of the failed checks that led to the kill.
    pub(crate) fn first_check(&self, probe: &Probe) -> Time {
        let bound = self.earliest + -probe.longest_span(probe.failures).saturating_add(STATUS_LAG);
        self.began.map_or(bound, |began| bound.max(began))
    }
}

impl Subject<'_> {
    pub(crate) fn ending(&self, kind: ProbeKind, probe: &Probe, clock: &Clock) -> Option<Ending> {
        let status = self.status?;
        let window = latest_kill(probe);
        let exactly = |began: Time, at: Time| Ending {
            began: Some(began),
            earliest: at,
            latest: at,
            in_first_window: at - began <= window,
        };
        if let Some((at, began)) = self.condemned_at(kind, clock).zip(status.running_since()) {
            return Some(exactly(began, at));
        }
        let kill = self.last_event(Signal::Condemned(kind));
        let Some(exit) = status.last_exit() else {
            let pod = self.observed.pod;
            let never_ready = !pod.ready && self.container.probe(ProbeKind::Readiness).is_some();
            let kill = kill?;
            let in_first_window = never_ready && pod.ready_changed.is_some_and(|at| at <= pod.created + PROMPT_STOP);
            return Some(Ending { began: None, earliest: kill.last, latest: kill.last, in_first_window });
        };
        let (began, length) = exit.started.zip(exit.length())?;
        if let Some(kill) = kill.filter(|kill| (1..=length).contains(&(kill.last - began))) {
            return Some(exactly(began, kill.last));
        }
        // Only a process that needed SIGKILL has used its whole grace period.
        let longest =
            if exit.code == 137 { self.longest_doomed_run(probe) } else { window.saturating_add(PROMPT_STOP) };
        let latest = began + length;
        let earliest = (latest + self.grace_after(probe).max(2).saturating_neg()).max(began);
        Some(Ending { began: Some(began), earliest, latest, in_first_window: length <= longest })
    }

    /// Returns the spell that led to `ending` or, with none, the spell that lasts until now.
    pub(crate) fn spell(&self, kind: ProbeKind, probe: &Probe, ending: Option<Ending>) -> Spell {
        let pod = self.observed.pod;
        let lives = self.lives();
        let batches = self.tally(kind).map(Tally::batches).unwrap_or_default();
        let mut passes: Vec<Time> = batches.iter().filter(|batch| batch.passed > 0).map(|batch| batch.from).collect();
        match kind {
            ProbeKind::Liveness => {
                // Liveness waits for the startup probe, so only without one does a long life show a pass.
                let is_unguarded = self.container.probe(ProbeKind::Startup).is_none();
                let last_pass = |life: &Life| {
                    Some(life.ended? + -self.longest_doomed_run(probe)).filter(|at| is_unguarded && *at > life.started)
                };
                passes.extend(lives.iter().filter_map(last_pass));
                let late = ending.filter(|ending| !ending.in_first_window && is_unguarded);
                passes.extend(late.map(|ending| ending.first_check(probe)));
            }
            ProbeKind::Startup | ProbeKind::Readiness => passes.extend(lives.iter().flat_map(Life::ready_times)),
        }
        if kind == ProbeKind::Readiness && !pod.ready && pod.has_been_ready() {
            let failing_for = probe.longest_span(probe.failures).saturating_add(STATUS_LAG);
            passes.extend(pod.ready_changed.map(|lost| lost + -failing_for));
        }
        let passed_at = passes.into_iter().filter(|at| ending.is_none_or(|ending| *at < ending.latest)).max();
        Spell { passed_at, lives }
    }
}
