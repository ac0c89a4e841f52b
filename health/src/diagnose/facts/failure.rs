//! Decides whether a probe's failures are a trouble yet, or still.

use super::{Case, Intermittence, ProbeFacts, SETTLED, START_UP_TOLERANCE, Stage};
use crate::model::symptom::Symptom;
use crate::record::{Kill, latest_kill};
use crate::{ProbeKind, ProbeState, ProbeStatus};

impl<'a> ProbeFacts<'a> {
    /// Returns the trouble of a running container's probe, if it has lasted long enough to be reported.
    pub(crate) fn of_running(case: Case<'a>, kind: ProbeKind, now: &ProbeStatus) -> Option<Self> {
        let subject = case.subject;
        let (probe, status) = subject.container.probe(kind).zip(subject.status)?;
        let started = status.running_since()?;
        if let Some(intermittence) = Intermittence::of(&case, kind, probe, started) {
            return Self::new(case, kind, Stage::Intermittent(intermittence));
        }
        if now.state == ProbeState::Unknown && !case.evidence.investigations.is_empty() {
            // A proxy reports one result for several containers, so only a check can tell which of them fails.
            let has_failed_check = |facts: &Self| facts.checks.saved().is_some_and(|reply| reply.symptom.is_some());
            return Self::new(case, kind, Stage::Failing).filter(has_failed_check);
        }
        if kind == ProbeKind::Readiness && !status.ready && !case.evidence.investigations.is_empty() {
            // A new life gets no time to start for a probe that a check has shown to be wrong.
            let corrected = Self::new(case, kind, Stage::Failing).filter(Self::is_shown_wrong);
            if corrected.is_some() {
                return corrected;
            }
        }
        if now.state > ProbeState::Errored || subject.container.unknown_port_name(probe).is_some() {
            return None;
        }
        let is_starting =
            !case.has_served() && case.clock.is_before(started + subject.container.start_allowance(status.started));
        let is_counting_down = kind == ProbeKind::Liveness && now.state == ProbeState::Failing;
        let is_tolerated = || case.clock.is_before(now.since.unwrap_or(started) + START_UP_TOLERANCE);
        if (is_starting || is_counting_down) && is_tolerated() {
            return None;
        }
        if is_counting_down && !subject.is_seen_failing(kind, probe, case.clock) {
            return None;
        }
        let facts = Self::new(case, kind, if is_starting { Stage::StartingUp } else { Stage::Failing })?;
        let may_not_have_run = is_starting && kind == ProbeKind::Readiness && facts.event.is_none();
        (!may_not_have_run).then_some(facts)
    }

    /// Returns the trouble of the probe that killed the last life, if it may kill again. `now` is that probe's status.
    pub(crate) fn of_last_kill(case: Case<'a>, kill: Kill, now: Option<&ProbeStatus>) -> Option<Self> {
        let state = now.map(|now| now.state);
        if is_single_late_kill(&case, kill) {
            match state {
                Some(ProbeState::Failing) => return Self::new(case, kill.by, Stage::Killing(kill)),
                Some(ProbeState::NoFailureSeen | ProbeState::Passing) => {
                    return Self::new(case, kill.by, Stage::Recovered(kill));
                }
                _ => {}
            }
        }
        let restarts = case.subject.status?.restarts;
        let is_over = state == Some(ProbeState::Passing) && (kill.by == ProbeKind::Startup || restarts < 2);
        let may_repeat = case.unsettled_exit().is_some() || is_still_to_be_decided(&case, kill);
        if is_over || !may_repeat {
            return None;
        }
        Self::new(case, kill.by, Stage::Killing(kill))
    }

    /// Returns whether this failure of a running container is more than the way to another end like the last one.
    /// `last_kill` is that end, if a probe caused it.
    pub(crate) fn is_new_trouble(&self, last_kill: Option<&ProbeFacts<'_>>) -> bool {
        // A server that is starting or dying does not say that a path is wrong.
        let is_wrong_request = self.symptom.status().is_some_and(|status| status < 500);
        if !self.case.has_served() && !is_wrong_request && !self.is_shown_wrong() {
            return false;
        }
        let Some(killer) = last_kill else { return true };
        let are_known = self.symptom != Symptom::Unknown && killer.symptom != Symptom::Unknown;
        if killer.kind == self.kind || (are_known && self.symptom == killer.symptom) {
            return false;
        }
        let kill_is_due = self.since + killer.probe.longest_span(killer.probe.failures + 1);
        are_known || !self.case.clock.is_before(kill_is_due)
    }

    /// Returns whether a corrected probe has passed. After a kill, the killer's diagnosis has that correction.
    fn is_shown_wrong(&self) -> bool {
        self.checks.correction().is_some() && self.case.subject.last_kill().is_none()
    }
}

/// Returns whether liveness killed only the first life, after a good start. The second life proves nothing until it has
/// lasted as long.
fn is_single_late_kill(case: &Case<'_>, kill: Kill) -> bool {
    let Some(status) = case.subject.status.filter(|status| status.ready && status.restarts == 1) else { return false };
    let Some((started, length)) = status.running_since().zip(status.last_exit().and_then(|exit| exit.length())) else {
        return false;
    };
    let had_come_up = !kill.is_in_first_window && length > START_UP_TOLERANCE / 2 && length <= SETTLED;
    kill.by == ProbeKind::Liveness && kill.is_reported && had_come_up && case.clock.is_before(started + length)
}

/// Returns whether the new life has yet to outlast the probe. The length of the last life does not tell this if the
/// kubelet has dropped its exit, or if a long grace period made up most of it.
fn is_still_to_be_decided(case: &Case<'_>, kill: Kill) -> bool {
    let subject = case.subject;
    let Some((probe, status)) = subject.container.probe(kill.by).zip(subject.status) else { return false };
    let decided_within = match status.last_exit() {
        None => subject.longest_doomed_life(probe),
        Some(_) if kill.is_in_first_window && latest_kill(probe) <= SETTLED => latest_kill(probe),
        Some(_) => return false,
    };
    status.running_since().is_none_or(|started| case.clock.is_before(started + decided_within))
}
