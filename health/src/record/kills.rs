//! Answers who killed a container. The chart, the probe states, the diagnoses and the episodes all ask here.
//!
//! A `Killing` event is proof, but the kubelet reaches its rate limit for routine events within a few restarts. After
//! that, the kill is inferred from how long the container ran, its exit code and the probe's failures.

mod inferred;

use std::cmp::Reverse;

use super::{ObservedContainer, STATUS_LAG};
use crate::model::event::Signal;
use crate::model::pod::{ContainerStatus, Exit, LONGEST_BACK_OFF};
use crate::time::Clock;
use crate::{Probe, ProbeKind, Seconds, Time};

const RESTARTING_PROBES: [ProbeKind; 2] = [ProbeKind::Startup, ProbeKind::Liveness];
/// A process that handles the stop signal is assumed to exit within this time, including preStop.
const PROMPT_STOP: Seconds = Seconds(10);
/// The kubelet gives a process at least this long to stop.
const MIN_GRACE: Seconds = Seconds(2);

#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(crate) struct Kill {
    pub(crate) by: ProbeKind,
    /// Whether an event has named the probe. If not, the kill is inferred from the timing and the exit code.
    pub(crate) is_reported: bool,
    /// The start of the killed life. It is unknown if the kubelet has dropped the container's `lastState`.
    pub(crate) life_began: Option<Time>,
    /// The kill began between these two times. They are equal if an event gives the time.
    pub(crate) earliest: Time,
    pub(crate) latest: Time,
    /// Whether the kill came too soon for any check to have passed.
    pub(crate) is_in_first_window: bool,
}

/// A life that has ended.
#[derive(Clone, Copy)]
struct Ended {
    started: Time,
    finished: Time,
    code: i32,
    /// The container's number of restarts, as it was while this was the last exit.
    restarts: u32,
    is_first: bool,
}

impl Kill {
    fn at(at: Time, by: ProbeKind, probe: &Probe, life_began: Time) -> Kill {
        let is_in_first_window = at - life_began <= latest_kill(probe);
        Kill { by, is_reported: true, life_began: Some(life_began), earliest: at, latest: at, is_in_first_window }
    }

    /// Returns a time before the first of the failed checks that led to the kill.
    pub(super) fn first_check(&self, probe: &Probe) -> Time {
        let bound = self.earliest - probe.longest_span(probe.failures) - STATUS_LAG;
        self.life_began.map_or(bound, |began| bound.max(began))
    }
}

impl ObservedContainer<'_> {
    /// Returns the kill of the container that is still running.
    pub(crate) fn kill_under_way(&self, clock: &Clock) -> Option<Kill> {
        let (status, started) = self.status.zip(self.status?.running_since())?;
        self.reported_kill_under_way().or_else(|| {
            let of_probe = |(kind, probe)| {
                let at = self.repeats_last_kill(kind, probe, status, clock);
                Some(Kill::at(at.or_else(|| self.stopped_counting(kind, probe, status, clock))?, kind, probe, started))
            };
            self.restarting_probes().find_map(of_probe)
        })
    }

    /// This is the part of [`Self::kill_under_way`] that does not depend on the present time.
    pub(super) fn reported_kill_under_way(&self) -> Option<Kill> {
        let (status, started) = self.status.zip(self.status?.running_since())?;
        // A quick restart falls in the same second as the kill that caused it.
        let is_of_this_life = |at: &Time| *at > started || (*at == started && status.restarts == 0);
        let of_probe =
            |(kind, probe)| Some(Kill::at(self.reported_at(kind).filter(is_of_this_life)?, kind, probe, started));
        self.restarting_probes().find_map(of_probe)
    }

    /// Returns the kill that ended the last life, if a probe ended it.
    pub(crate) fn last_kill(&self) -> Option<Kill> {
        let status = self.status?;
        match status.last_exit() {
            Some(exit) => self.kill_of(exit),
            None => self.kill_of_lost_exit(status),
        }
    }

    /// Returns the kill that led to one of the container's exits.
    pub(super) fn kill_of(&self, exit: &Exit) -> Option<Kill> {
        let life = self.ended(exit)?;
        self.reported_kill_of(life).or_else(|| {
            let suspects =
                self.restarting_probes().filter(|(kind, probe)| self.has_probably_killed(*kind, probe, life));
            let (by, probe) = suspects.min_by_key(|(kind, _)| Reverse(self.reported_at(*kind)))?;
            let grace = self.grace_after(probe).max(MIN_GRACE);
            // Only a process that needed SIGKILL has used its whole grace period.
            let longest_stop = if life.code == Exit::SIGKILL { grace } else { PROMPT_STOP };
            // Any other code can also be a new fault that strikes at the same age.
            let ends_as_kills_do = life.code == 0 || Exit::is_signal(life.code);
            Some(Kill {
                by,
                is_reported: self.reported_at(by).is_some() && ends_as_kills_do,
                life_began: Some(life.started),
                earliest: (life.finished - grace).max(life.started),
                latest: life.finished,
                is_in_first_window: life.finished - life.started <= latest_kill(probe) + longest_stop,
            })
        })
    }

    /// Returns how long the container has to stop after `probe` triggers a kill.
    pub(crate) fn grace_after(&self, probe: &Probe) -> Seconds {
        self.observed.pod.template.grace_after(self.container, probe)
    }

    /// Returns the longest time that a container can run if `probe` never passes.
    pub(crate) fn longest_doomed_life(&self, probe: &Probe) -> Seconds {
        latest_kill(probe) + self.grace_after(probe).max(MIN_GRACE)
    }

    /// Returns whether the probe of `kind` has killed the container more than once.
    pub(crate) fn has_killed_before(&self, kind: ProbeKind) -> bool {
        self.last_event(Signal::Condemned(kind)).is_some_and(|event| event.count > 1)
    }

    fn restarting_probes(&self) -> impl Iterator<Item = (ProbeKind, &Probe)> {
        RESTARTING_PROBES.into_iter().filter_map(|kind| Some((kind, self.container.probe(kind)?)))
    }

    /// Returns `None` for an exit that no probe can have caused.
    fn ended(&self, exit: &Exit) -> Option<Ended> {
        if exit.is_out_of_memory() || exit.never_ran() {
            return None;
        }
        let (started, finished) = exit.started.zip(exit.finished)?;
        let later = self.exits().filter(|other| other.started.is_some_and(|other| other > started)).count();
        let status = self.status?;
        let restarts = status.restarts.saturating_sub(u32::try_from(later).unwrap_or(u32::MAX));
        // The kubelet counts a restart when the next life starts.
        let is_first = restarts <= u32::from(status.running_since().is_some());
        Some(Ended { started, finished, code: exit.code, restarts, is_first })
    }

    /// One event counts all kills by a probe, but has only the times of the first and the last.
    fn reported_kill_of(&self, life: Ended) -> Option<Kill> {
        let is_within = |at: &Time| {
            // A quick restart falls in the same second as the kill that caused it.
            let is_after_start = *at > life.started || (*at == life.started && life.is_first);
            is_after_start && *at <= life.finished + Seconds(1)
        };
        self.restarting_probes().find_map(|(kind, probe)| {
            let first = self.last_event(Signal::Condemned(kind)).map(|event| event.first);
            let at = self.reported_at(kind).into_iter().chain(first).find(is_within)?;
            Some(Kill::at(at, kind, probe, life.started))
        })
    }

    /// Returns when the probe is last reported to have killed the container.
    fn reported_at(&self, kind: ProbeKind) -> Option<Time> {
        self.last_event(Signal::Condemned(kind)).map(|event| event.last).or_else(|| self.pod_stopped_by(kind))
    }

    /// Returns when the probe stopped the whole pod. That event names no probe, but it comes right after a failure.
    fn pod_stopped_by(&self, kind: ProbeKind) -> Option<Time> {
        let pod = self.observed.pod;
        let has_stopped_by_itself = pod.deletion_deadline.is_none() && pod.obstacle.is_none();
        if !has_stopped_by_itself || !pod.template.ends_with(self.container) {
            return None;
        }
        let (stopped, failed) = self.last_event(Signal::Stopping).zip(self.last_event(Signal::ProbeFailed(kind)))?;
        (stopped.first >= failed.first && stopped.first - failed.last <= STATUS_LAG).then_some(stopped.first)
    }

    /// Finds the kill from its event alone. The kubelet drops `lastState` once the runtime has removed the container.
    fn kill_of_lost_exit(&self, status: &ContainerStatus) -> Option<Kill> {
        let pod = self.observed.pod;
        let of_probe = |(kind, probe): (ProbeKind, &Probe)| {
            let at = self.last_event(Signal::Condemned(kind))?.last;
            let longest_pause = self.grace_after(probe) + LONGEST_BACK_OFF;
            let led_to_this_life =
                status.running_since().is_none_or(|since| at <= since && since - at <= longest_pause);
            (status.restarts > 0 && led_to_this_life && self.kills_are_the_pattern(kind, status.restarts))
                .then_some((at, kind))
        };
        let (at, by) = self.restarting_probes().filter_map(of_probe).max()?;
        let was_never_ready = !pod.ready
            && self.container.probe(ProbeKind::Readiness).is_some()
            && pod.ready_changed.is_some_and(|at| at <= pod.created + PROMPT_STOP);
        Some(Kill {
            by,
            is_reported: true,
            life_began: None,
            earliest: at,
            latest: at,
            is_in_first_window: was_never_ready,
        })
    }
}

/// Returns the longest time from a container's start to its kill, for a probe that never passes and may hang.
pub(crate) fn latest_kill(probe: &Probe) -> Seconds {
    (probe.delay + probe.longest_span(probe.failures)) + STATUS_LAG
}
