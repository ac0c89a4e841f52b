//! Finds the spell of failure that a probe is in: the time since the probe is last known to have passed.
//!
//! An event from before the spell belongs to an earlier problem, and is never the reason for this one.

use super::lives::Life;
use super::memory::{Batch, Tally};
use super::{Kill, ObservedContainer, STATUS_LAG};
use crate::model::event::Signal;
use crate::model::symptom::Symptom;
use crate::{Event, Probe, ProbeKind, Seconds, Time, timing};

pub(crate) struct Spell<'a> {
    /// The probe passed at or after this time. It is `None` if no pass is known.
    pub(crate) passed_at: Option<Time>,
    /// The probe's failures and errors since then.
    pub(crate) events: Vec<&'a Event>,
    subject: ObservedContainer<'a>,
    probe: &'a Probe,
    kill: Option<Kill>,
    lives: Vec<Life>,
}

impl<'a> ObservedContainer<'a> {
    /// Returns the spell that led to `kill` or, with none, the spell that lasts until now.
    pub(crate) fn spell(self, kind: ProbeKind, probe: &'a Probe, kill: Option<Kill>) -> Spell<'a> {
        let lives = self.lives();
        let passes = self.known_passes(kind, probe, kill, &lives).into_iter();
        let passed_at = passes.filter(|at| kill.is_none_or(|kill| *at < kill.latest)).max();
        let signals = [Signal::ProbeFailed(kind), Signal::ProbeErrored(kind)];
        let is_of_spell =
            |event: &&Event| signals.contains(&event.signal) && passed_at.is_none_or(|at| event.last >= at);
        Spell { passed_at, events: self.events().filter(is_of_spell).collect(), subject: self, probe, kill, lives }
    }

    /// Returns times at or after which the probe has passed.
    fn known_passes(&self, kind: ProbeKind, probe: &Probe, kill: Option<Kill>, lives: &[Life]) -> Vec<Time> {
        let pod = self.observed.pod;
        let batches = self.tally(kind).map(Tally::batches).unwrap_or_default();
        // The passes of a batch that reaches into the next life may have come after the kill.
        let next_start = kill.and_then(|kill| {
            let starts = lives.iter().map(|life| life.started);
            starts.filter(|started| *started >= kill.latest && Some(*started) != kill.life_began).min()
        });
        let has_pass = |batch: &&Batch| batch.passed > 0 && next_start.is_none_or(|next| batch.until < next);
        let mut passes: Vec<Time> = batches.iter().filter(has_pass).map(|batch| batch.from).collect();
        if kind != ProbeKind::Liveness {
            passes.extend(lives.iter().flat_map(Life::ready_times));
        } else if self.container.probe(ProbeKind::Startup).is_none() {
            // Liveness waits for the startup probe, so only without one does a long life show a pass.
            let last_pass =
                |life: &Life| Some(life.ended? - self.longest_doomed_life(probe)).filter(|at| *at > life.started);
            passes.extend(lives.iter().filter_map(last_pass));
            passes.extend(kill.filter(|kill| !kill.is_in_first_window).map(|kill| kill.first_check(probe)));
        }
        if kind == ProbeKind::Readiness && !pod.ready && pod.has_been_ready() {
            passes.extend(pod.ready_changed.map(|lost| lost - probe.longest_span(probe.failures) - STATUS_LAG));
        }
        passes
    }
}

impl<'a> Spell<'a> {
    /// Returns the most useful event, which is usually the latest. In a crash loop an answer may tell more than a later
    /// refusal, because nothing listens at the start of each life.
    pub(crate) fn telling_event(&self) -> Option<&'a Event> {
        let is_silence = |event: &Event| Symptom::of(&self.probe.handler, event).is_silence();
        let latest = self.events.iter().copied().max_by_key(|event| event.last)?;
        let restarts = self.subject.status.map_or(0, |status| status.restarts);
        let Some(kill) = self.kill.filter(|_| restarts > 0 && is_silence(latest)) else { return Some(latest) };
        let is_answer = |event: &&Event| !is_silence(event) && i64::from(event.count) >= self.probe.failures.min(2);
        let Some(answer) = self.events.iter().copied().filter(is_answer).max_by_key(|event| event.last) else {
            return Some(latest);
        };
        let killed_life_had_no_answer =
            !self.subject.is_throttled() && kill.life_began.is_some_and(|began| answer.last < began);
        let life = self.lives.iter().rfind(|life| life.holds(latest.last));
        let until_kill = timing::kill_window(self.probe).least.max(Seconds(1));
        let lasted_to_kill = life.is_some_and(|life| latest.last - life.started >= until_kill);
        // The refusals of a start would have begun before the first answer, and there are few of them.
        let has_taken_over =
            latest.first > answer.last && i64::from(latest.count) >= self.probe.failures && latest.count > restarts;
        Some(if killed_life_had_no_answer || lasted_to_kill || has_taken_over { latest } else { answer })
    }
}
