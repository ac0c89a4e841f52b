//! Works out which probe, if any, made the kubelet kill a container.
//!
//! A `Killing` event is proof, but the kubelet reaches its rate limit for routine events within a few restarts. After
//! that, the kill is inferred from how long the container ran, its exit code and the probe's failures.

use super::{STATUS_LAG, Subject};
use crate::assess::lives::Life;
use crate::history::Batch;
use crate::model::event::{self, Signal};
use crate::model::pod::{ContainerStatus, Exit};
use crate::time::Clock;
use crate::{Event, Probe, ProbeKind, Time, timing};

/// After this many restarts, a kill may have left no event.
const QUIET_AFTER_RESTARTS: u32 = 4;
/// The longest pause before a restart, with some time for the start itself.
const MAX_BACK_OFF_SECONDS: i64 = 330;
/// Counts that come through Prometheus can be this old when they are read.
const MAX_COUNTER_LAG_SECONDS: i64 = 60;
/// The exit codes for SIGKILL and SIGTERM.
const SIGNALLED: [i32; 2] = [137, 143];
const RESTARTING_PROBES: [ProbeKind; 2] = [ProbeKind::Startup, ProbeKind::Liveness];

#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub struct Kill {
    pub by: ProbeKind,
    /// Whether an event names the probe. If not, the kill is inferred from the timing and the exit code.
    pub(crate) recorded: bool,
}

impl Subject<'_> {
    fn last_kill(&self, kind: ProbeKind) -> Option<Time> {
        self.last_event(Signal::Condemned(kind)).map(|event| event.last).or_else(|| self.pod_stopped_by(kind))
    }

    /// Returns when the probe stopped the whole pod. That event names no probe, but it comes right after a failure.
    fn pod_stopped_by(&self, kind: ProbeKind) -> Option<Time> {
        let pod = self.observed.pod;
        let by_itself = pod.deletion_deadline.is_none() && pod.obstacle.is_none();
        if !(kind.kills() && by_itself && pod.template.ends_with(self.container)) {
            return None;
        }
        let (stopped, failed) = self.last_event(Signal::Stopping).zip(self.last_event(Signal::ProbeFailed(kind)))?;
        (stopped.first >= failed.first && stopped.first - failed.last <= STATUS_LAG).then_some(stopped.first)
    }

    /// Returns how many seconds the container has to stop after `probe` triggers a kill.
    pub(crate) fn grace_after(&self, probe: &Probe) -> i64 {
        self.observed.pod.template.grace_after(self.container, probe)
    }

    /// Returns the longest time that a container can run if `probe` never passes.
    pub(crate) fn longest_doomed_run(&self, probe: &Probe) -> i64 {
        latest_kill(probe).saturating_add(self.grace_after(probe).max(2))
    }

    /// Returns when the probe triggered a kill of the container that is still running.
    pub(crate) fn condemned_at(&self, kind: ProbeKind, clock: &Clock) -> Option<Time> {
        let status = self.status?;
        let started = status.running_since()?;
        // A quick restart falls in the same second as the kill that caused it.
        let recorded = self.last_kill(kind).filter(|&at| at > started || (at == started && status.restarts == 0));
        recorded
            .or_else(|| self.condemned_unrecorded(kind, status, clock))
            .or_else(|| self.condemned_by_count(kind, status, clock))
    }

    /// Infers a kill when the counters stop after enough failures in a row. The kubelet does not probe a container that
    /// it is killing.
    fn condemned_by_count(&self, kind: ProbeKind, status: &ContainerStatus, clock: &Clock) -> Option<Time> {
        let (probe, tally) = self.container.probe(kind).filter(|_| kind.kills()).zip(self.tally(kind))?;
        let (latest, started) = tally.latest().zip(status.running_since())?;
        let stopped = latest.passed == 0
            && i64::from(latest.failed) >= probe.failures
            && (latest.from >= started || status.restarts == 0)
            && latest.until - started >= timing::kill_window(probe).least
            && tally.read_at() - latest.until > probe.longest_span(3) + STATUS_LAG
            && !(kind == ProbeKind::Startup && status.started);
        (stopped && clock.is_before(latest.until + self.grace_after(probe) + STATUS_LAG)).then_some(latest.until)
    }

    /// Infers a kill when the last instance used its whole grace period, and probing of this one stopped at the same
    /// age.
    fn condemned_unrecorded(&self, kind: ProbeKind, status: &ContainerStatus, clock: &Clock) -> Option<Time> {
        let probe = self.container.probe(kind).filter(|_| status.restarts >= QUIET_AFTER_RESTARTS)?;
        let started = status.running_since()?;
        let failed = self.last_event(Signal::ProbeFailed(kind))?.last;
        let age = failed - started;
        let grace = self.grace_after(probe);
        let condemned_before = status.last_exit()?.length()?.saturating_sub(grace);
        let repeats = age >= timing::kill_window(probe).least.max(1)
            && age.abs_diff(condemned_before) <= (probe.period + STATUS_LAG).unsigned_abs()
            && self.killed_last_run(kind);
        let passed_since = self.passed_after(kind, failed) || (kind == ProbeKind::Startup && status.started);
        (repeats && !passed_since && clock.is_before(failed + grace + STATUS_LAG)).then_some(failed)
    }

    /// Returns whether the probe killed the instance that exited last.
    pub(crate) fn killed_last_run(&self, kind: ProbeKind) -> bool {
        self.last_run_kill().is_some_and(|kill| kill.by == kind)
    }

    pub(crate) fn last_run_kill(&self) -> Option<Kill> {
        let status = self.status?;
        let Some(exit) = status.last_exit() else { return self.kill_of_lost_exit(status) };
        if exit.is_out_of_memory() || exit.never_ran() {
            return None;
        }
        let (started, finished) = exit.started.zip(exit.finished)?;
        let during = |at: Time| (at > started || (at == started && status.restarts <= 1)) && at <= finished + 1;
        if let Some(by) = RESTARTING_PROBES.into_iter().find(|&kind| self.last_kill(kind).is_some_and(during)) {
            return Some(Kill { by, recorded: true });
        }
        let suspects = RESTARTING_PROBES.into_iter().filter(|&kind| self.could_have_killed(kind, status, exit));
        let by = suspects.min_by_key(|&kind| std::cmp::Reverse(self.last_kill(kind)))?;
        Some(Kill { by, recorded: self.last_kill(by).is_some() })
    }

    /// Finds the kill from its event alone. The kubelet drops `lastState` once the runtime has removed the container.
    fn kill_of_lost_exit(&self, status: &ContainerStatus) -> Option<Kill> {
        let ended_last_life = |kind: &ProbeKind| {
            let Some((event, probe)) = self.last_event(Signal::Condemned(*kind)).zip(self.container.probe(*kind))
            else {
                return false;
            };
            let longest_pause = self.grace_after(probe).saturating_add(MAX_BACK_OFF_SECONDS);
            let just_before = |started: Time| (0..=longest_pause).contains(&(started - event.last));
            status.restarts > 0
                && self.kills_are_the_pattern(*kind, status)
                && status.running_since().is_none_or(just_before)
        };
        let by = RESTARTING_PROBES.into_iter().filter(ended_last_life).max_by_key(|kind| self.last_kill(*kind))?;
        Some(Kill { by, recorded: true })
    }

    /// Returns whether the probe killed every life for as long as the kubelet reported kills. If the reports stopped
    /// earlier, the later lives ended in some other way.
    fn kills_are_the_pattern(&self, kind: ProbeKind, status: &ContainerStatus) -> bool {
        let Some(event) = self.last_event(Signal::Condemned(kind)) else { return self.pod_stopped_by(kind).is_some() };
        event.count >= status.restarts.min(QUIET_AFTER_RESTARTS) || (event.count > 1 && self.is_throttled())
    }

    /// Returns whether the kubelet holds warnings back. Before Kubernetes 1.32, it then holds back kills too.
    pub(crate) fn is_throttled(&self) -> bool {
        event::throttled_until(self.observed.events).is_some()
    }

    /// Returns whether a kubelet before 1.32 would hold back the next kill. Each earlier kill has used up four events
    /// of its allowance: the kill itself, and three for the next start.
    fn may_hold_back_kills(&self) -> bool {
        let weight = |event: &Event| match event.signal {
            Signal::Condemned(_) => event.count.saturating_mul(4),
            _ if event.warning => event.count,
            _ => 0,
        };
        self.observed.events.iter().map(weight).fold(0, u32::saturating_add) >= event::WARNING_BURST
    }

    /// Returns whether a probe may have killed the last life and left no event. A process that handles the stop signal
    /// most often exits with 0.
    pub(crate) fn may_hide_a_kill(&self, exit: &Exit) -> bool {
        let is_quiet = self.status.is_some_and(|status| status.restarts >= QUIET_AFTER_RESTARTS)
            || self.observed.events.is_empty()
            || self.may_hold_back_kills();
        let was_in_reach = |kind| {
            self.container.probe(kind).is_some_and(|probe| exit.length() >= Some(timing::kill_window(probe).least))
        };
        exit.code == 0 && is_quiet && RESTARTING_PROBES.into_iter().any(was_in_reach)
    }

    fn could_have_killed(&self, kind: ProbeKind, status: &ContainerStatus, exit: &Exit) -> bool {
        let (Some(probe), Some(length)) = (self.container.probe(kind), exit.length()) else { return false };
        let earliest = timing::kill_window(probe).least.saturating_sub(1);
        if length < earliest || self.container.unknown_port_name(probe).is_some() {
            return false;
        }
        let is_pattern = self.kills_are_the_pattern(kind, status);
        // Repeats update one event, so a later kill overwrites the time of this one.
        let overwritten = self.last_event(Signal::Condemned(kind)).is_some_and(|event| {
            event.count > 1 && Some(event.first) <= exit.finished && Some(event.last) > exit.finished
        });
        if overwritten {
            return true;
        }
        // These are the most failures that the kubelet can have counted within the life.
        let counted = self.tally(kind).filter(|tally| Some(tally.read_at()) > exit.finished).map(|tally| {
            let has_caught_up = Some(tally.read_at() + -MAX_COUNTER_LAG_SECONDS) > exit.finished;
            let may_be_within = |batch: &Batch| !has_caught_up || Some(batch.until) >= exit.started;
            tally.batches().into_iter().filter(may_be_within).map(|batch| i64::from(batch.failed)).sum::<i64>()
        });
        let failure = self.last_event(Signal::ProbeFailed(kind));
        let failed_within = failure.is_some_and(|event| Some(event.last) > exit.started);
        // Failures stop being reported when the kubelet throttles them, and kills may then stop being reported too.
        let may_have_failed =
            failed_within || (self.last_kill(kind).is_none() && (failure.is_some() || counted.is_some()));
        let on_time = length <= self.longest_doomed_run(probe);
        // A busy kubelet sends its events many seconds after the status that they explain, or never.
        let event_may_be_missing =
            on_time && (failed_within || self.may_hold_back_kills()) && SIGNALLED.contains(&exit.code);
        let event_was_due = status.restarts < QUIET_AFTER_RESTARTS && !self.observed.events.is_empty();
        if (event_was_due && !event_may_be_missing) || counted.is_some_and(|failed| failed < probe.failures) {
            return false;
        }
        if SIGNALLED.contains(&exit.code) {
            on_time || is_pattern || failed_within
        } else {
            // A process that handles the signal picks its own code, most often 0. It picks the same one each time.
            let other_code =
                |life: &Life| life.killed_by == Some(kind) && life.exit_code.is_some_and(|code| code != exit.code);
            let differs = self.lives().iter().rfind(|life| life.killed_by == Some(kind)).is_some_and(other_code);
            let failed_at_end = failure.zip(exit.finished).is_some_and(|(event, finished)| {
                failed_within
                    && (0..=self.grace_after(probe).saturating_add(STATUS_LAG)).contains(&(finished - event.last))
            });
            (exit.code == 0 && failed_at_end)
                || (on_time && !differs && (is_pattern || (exit.code == 0 && may_have_failed)))
        }
    }
}

/// Returns the most seconds from a container's start to its kill, for a probe that never passes and may hang.
pub(super) fn latest_kill(probe: &Probe) -> i64 {
    probe.delay.saturating_add(probe.longest_span(probe.failures)).saturating_add(STATUS_LAG)
}
