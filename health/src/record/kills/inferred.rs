//! Infers the kills that left no event of their own.

use super::Ended;
use crate::model::event::{self, Signal};
use crate::model::pod::{ContainerStatus, Exit};
use crate::record::memory::Batch;
use crate::record::{ObservedContainer, STATUS_LAG};
use crate::time::Clock;
use crate::{Event, Probe, ProbeKind, Seconds, Time, timing};

/// After this many restarts, a kill may have left no event.
const QUIET_AFTER_RESTARTS: u32 = 4;
/// Counts that come through Prometheus can be this old when they are read.
const MAX_COUNTER_LAG: Seconds = Seconds(60);

impl ObservedContainer<'_> {
    /// Infers a kill when the counters stop after enough failures in a row. The kubelet does not probe a container that
    /// it is killing.
    pub(super) fn stopped_counting(
        &self,
        kind: ProbeKind,
        probe: &Probe,
        status: &ContainerStatus,
        clock: &Clock,
    ) -> Option<Time> {
        let tally = self.tally(kind)?;
        let (latest, started) = tally.latest().zip(status.running_since())?;
        let is_of_this_life = latest.from >= started || status.restarts == 0;
        let has_reached_threshold = latest.passed == 0
            && i64::from(latest.failed) >= probe.failures
            && latest.until - started >= timing::kill_window(probe).least;
        let has_stopped = tally.read_at() - latest.until > probe.longest_span(3) + STATUS_LAG;
        let has_passed = kind == ProbeKind::Startup && status.started;
        if !is_of_this_life || !has_reached_threshold || !has_stopped || has_passed {
            return None;
        }
        clock.is_before(latest.until + self.grace_after(probe) + STATUS_LAG).then_some(latest.until)
    }

    /// Infers a kill when the last life used its whole grace period, and the failures of this one stopped at the age at
    /// which that kill began.
    pub(super) fn repeats_last_kill(
        &self,
        kind: ProbeKind,
        probe: &Probe,
        status: &ContainerStatus,
        clock: &Clock,
    ) -> Option<Time> {
        let started = status.running_since().filter(|_| status.restarts >= QUIET_AFTER_RESTARTS)?;
        let failed = self.last_event(Signal::ProbeFailed(kind))?.last;
        let (age, grace) = (failed - started, self.grace_after(probe));
        let last_age = status.last_exit()?.length()? - grace;
        let is_same_age = age.max(last_age) - age.min(last_age) <= probe.period + STATUS_LAG;
        let is_old_enough = age >= timing::kill_window(probe).least.max(Seconds(1));
        let has_passed_since = self.passed_after(kind, failed) || (kind == ProbeKind::Startup && status.started);
        if !is_same_age || !is_old_enough || has_passed_since || self.last_kill()?.by != kind {
            return None;
        }
        clock.is_before(failed + grace + STATUS_LAG).then_some(failed)
    }

    pub(super) fn has_probably_killed(&self, kind: ProbeKind, probe: &Probe, life: Ended) -> bool {
        if !self.is_within_reach(probe, life) {
            return false;
        }
        if self.is_between_kills(kind, life) {
            return true;
        }
        if self.has_counted_too_few_failures(kind, probe, life) {
            return false;
        }
        let is_on_time = life.finished - life.started <= self.longest_doomed_life(probe);
        let has_failed_within = self.has_failed_within(kind, life);
        let is_pattern = self.kills_are_the_pattern(kind, life.restarts);
        if Exit::is_signal(life.code) {
            // A busy kubelet sends its events many seconds after the status that they explain, or never.
            let event_may_be_late = is_on_time && (has_failed_within || self.may_hold_back_kills());
            if self.event_was_due(life) {
                return event_may_be_late;
            }
            return is_on_time || is_pattern || has_failed_within;
        }
        // A process that handles the signal picks its own code, most often 0. It picks the same one each time.
        if self.event_was_due(life) {
            return false;
        }
        if life.code == 0 && has_failed_within && self.has_failed_at_end(kind, probe, life) {
            return true;
        }
        if !is_on_time || self.exits_otherwise_when_killed(kind, life) {
            return false;
        }
        // Failures stop being reported when the kubelet throttles them, and kills may then stop being reported too.
        let has_ever_failed =
            self.last_event(Signal::ProbeFailed(kind)).is_some() || self.counted_failures(kind, life).is_some();
        let may_have_failed = has_failed_within || (has_ever_failed && self.reported_at(kind).is_none());
        is_pattern || (life.code == 0 && may_have_failed)
    }

    /// Returns whether a probe may have killed the life that ended with `exit`, although nothing shows that it did.
    pub(crate) fn may_hide_a_kill(&self, exit: &Exit) -> bool {
        let Some(life) = self.ended(exit) else { return false };
        let is_quiet = !self.event_was_due(life) || self.may_hold_back_kills();
        self.restarting_probes().any(|(kind, probe)| {
            let is_ruled_out = !self.is_within_reach(probe, life)
                || self.has_counted_too_few_failures(kind, probe, life)
                || self.exits_otherwise_when_killed(kind, life);
            !is_ruled_out && (is_quiet || self.has_failed_at_end(kind, probe, life))
        })
    }

    /// Returns whether the probe killed every life for as long as the kubelet reported kills. If the reports stopped
    /// earlier, the later lives ended in some other way.
    pub(super) fn kills_are_the_pattern(&self, kind: ProbeKind, restarts: u32) -> bool {
        let Some(event) = self.last_event(Signal::Condemned(kind)) else { return self.pod_stopped_by(kind).is_some() };
        event.count >= restarts.min(QUIET_AFTER_RESTARTS) || (event.count > 1 && self.is_throttled())
    }

    fn is_within_reach(&self, probe: &Probe, life: Ended) -> bool {
        // Both ends of a life are in whole seconds.
        let is_old_enough = life.finished - life.started >= timing::kill_window(probe).least - Seconds(1);
        is_old_enough && self.container.unknown_port_name(probe).is_none()
    }

    fn event_was_due(&self, life: Ended) -> bool {
        life.restarts < QUIET_AFTER_RESTARTS && !self.observed.events.is_empty()
    }

    /// Repeats update one event, so a later kill overwrites the time of an earlier one.
    fn is_between_kills(&self, kind: ProbeKind, life: Ended) -> bool {
        let Some(event) = self.last_event(Signal::Condemned(kind)) else { return false };
        let is_between =
            |life: &Ended| event.first < life.started + Seconds(1) && life.finished + Seconds(1) < event.last;
        let lives = self.exits().filter_map(|exit| self.ended(exit)).filter(is_between).count();
        let kills = usize::try_from(event.count.saturating_sub(2)).unwrap_or(usize::MAX);
        // With fewer kills than lives, only the exit code tells which lives they ended.
        is_between(&life) && (kills >= lives || (kills > 0 && Exit::is_signal(life.code)))
    }

    fn has_failed_within(&self, kind: ProbeKind, life: Ended) -> bool {
        let mut failures = self.events().filter(|event| event.signal == Signal::ProbeFailed(kind));
        failures.any(|event| event.last > life.started && event.first <= life.finished)
    }

    fn has_failed_at_end(&self, kind: ProbeKind, probe: &Probe, life: Ended) -> bool {
        let longest_stop = self.grace_after(probe) + STATUS_LAG;
        let is_at_end = |event: &Event| event.last <= life.finished && life.finished - event.last <= longest_stop;
        self.last_event(Signal::ProbeFailed(kind)).is_some_and(is_at_end)
    }

    /// Returns the most failures that the kubelet can have counted within the life, if it has been asked since.
    fn counted_failures(&self, kind: ProbeKind, life: Ended) -> Option<i64> {
        let tally = self.tally(kind).filter(|tally| tally.read_at() > life.finished)?;
        let has_caught_up = tally.read_at() - life.finished > MAX_COUNTER_LAG;
        let may_be_within = |batch: &Batch| !has_caught_up || batch.until >= life.started;
        Some(tally.batches().into_iter().filter(may_be_within).map(|batch| i64::from(batch.failed)).sum())
    }

    fn has_counted_too_few_failures(&self, kind: ProbeKind, probe: &Probe, life: Ended) -> bool {
        self.counted_failures(kind, life).is_some_and(|failed| failed < probe.failures)
    }

    /// Returns whether the last reported kill by this probe ended with another exit code than `life` did.
    fn exits_otherwise_when_killed(&self, kind: ProbeKind, life: Ended) -> bool {
        let lives = self.exits().filter_map(|exit| self.ended(exit));
        let killed = lives.filter(|other| self.reported_kill_of(*other).is_some_and(|kill| kill.by == kind));
        killed.last().is_some_and(|killed| killed.code != life.code)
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
}
