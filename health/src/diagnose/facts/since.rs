//! Finds the earliest known time of a probe's failure. That time must not move forward while the failure goes on.

use super::{ProbeFacts, SETTLED};
use crate::model::event::Signal;
use crate::model::symptom::Symptom;
use crate::record::Spell;
use crate::{Event, ProbeKind, Time};

impl ProbeFacts<'_> {
    pub(super) fn earliest_failure(&self, spell: &Spell<'_>) -> Time {
        let pod = self.case.pod();
        if let Some(intermittence) = self.intermittence() {
            return intermittence.since;
        }
        let has_lost_readiness = self.kind == ProbeKind::Readiness && !pod.ready && pod.has_been_ready();
        if let (true, Some(lost)) = (has_lost_readiness, pod.ready_changed) {
            return lost;
        }
        let started = self.case.subject.status.and_then(|status| status.running_since());
        let own = self.first_of(spell).or(self.kill().map(|kill| kill.latest)).or(started).unwrap_or(pod.created);
        let earlier = [self.first_of_repeated_kills(), self.first_under_liveness(spell), self.first_under_readiness()];
        earlier.into_iter().flatten().fold(own, Time::min)
    }

    fn first_of(&self, spell: &Spell<'_>) -> Option<Time> {
        let symptom = |event: &Event| Symptom::of(&self.probe.handler, event);
        let alike = spell.events.iter().filter(|event| Some(symptom(event)) == self.event.map(symptom));
        let first_event = alike.map(|event| event.first).min();
        // One event also counts the failures from before the last pass.
        first_event.into_iter().chain(spell.passed_at).max()
    }

    /// Kills that follow each other closely are one failure, although each life passes for a while.
    fn first_of_repeated_kills(&self) -> Option<Time> {
        let subject = self.case.subject;
        let lives = subject.lives();
        let is_repeat = match self.kill() {
            Some(kill) => subject.has_killed_before(self.kind) && kill.latest - kill.life_began? <= SETTLED,
            None => {
                let is_young = self.case.clock.is_before(subject.status?.running_since()? + SETTLED);
                subject.last_kill()?.by == self.kind && is_young
            }
        };
        if !is_repeat {
            return None;
        }
        let ends_of_long_lives = lives.iter().filter_map(|life| life.ended.filter(|at| *at - life.started > SETTLED));
        let last_stable = ends_of_long_lives.map(|ended| ended - subject.longest_doomed_life(self.probe)).max();
        let first = self.event?.first;
        Some(last_stable.map_or(first, |stable| first.max(stable)))
    }

    /// A readiness probe with the same check often gets the same failing answer some time before the first kill.
    fn first_under_readiness(&self) -> Option<Time> {
        let pod = self.case.pod();
        if !self.kind.kills() || !self.symptom.is_answer() || pod.ready || !self.is_shared_with(ProbeKind::Readiness) {
            return None;
        }
        let is_alike = |event: &&Event| {
            event.signal == Signal::ProbeFailed(ProbeKind::Readiness)
                && Symptom::of(&self.probe.handler, event) == self.symptom
                && pod.ready_changed.is_none_or(|unready_since| unready_since <= event.first)
        };
        self.case.subject.events().filter(is_alike).map(|event| event.first).min()
    }

    /// After the liveness probe has killed a container, the startup probe takes over the same failing check.
    fn first_under_liveness(&self, spell: &Spell<'_>) -> Option<Time> {
        if self.kind != ProbeKind::Startup || !self.is_shared_with(ProbeKind::Liveness) {
            return None;
        }
        let is_after_last_start = |event: &&Event| spell.passed_at.is_none_or(|at| event.first >= at);
        let failure = self.case.subject.last_event(Signal::ProbeFailed(ProbeKind::Liveness));
        failure.filter(is_after_last_start).map(|event| event.first)
    }
}
