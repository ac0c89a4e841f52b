//! How a container's earlier lives ended, and since when they have ended alike.

use super::{Case, SETTLED, START_UP_TOLERANCE};
use crate::model::event::Signal;
use crate::model::pod::{Exit, LONGEST_BACK_OFF};
use crate::record::lives::Life;
use crate::{ProbeKind, Seconds, Time};

/// An end that came longer than this before a trouble has nothing to do with it.
const RELATED_WITHIN: Seconds = Seconds::hours(1);

#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(crate) enum LifeEnd {
    KilledBy(ProbeKind),
    OutOfMemory,
    Exited(i32),
}

/// The lives that ended in one way.
pub(crate) struct EarlierEnd {
    pub(crate) end: LifeEnd,
    pub(crate) times: u32,
    pub(crate) last: Time,
}

impl LifeEnd {
    fn of(life: &Life) -> Option<(LifeEnd, Time)> {
        let end = match life.killed_by {
            Some(kind) => LifeEnd::KilledBy(kind),
            None if life.out_of_memory => LifeEnd::OutOfMemory,
            None => LifeEnd::Exited(life.exit_code?),
        };
        Some((end, life.ended?))
    }
}

impl Case<'_> {
    pub(crate) fn last_end(&self) -> Option<LifeEnd> {
        self.subject.lives().iter().rev().find_map(LifeEnd::of).map(|(end, _)| end)
    }

    /// Returns the ends other than `present` that came shortly before a trouble that began at `since`, oldest first.
    pub(crate) fn earlier_ends(&self, present: Option<LifeEnd>, since: Time) -> Vec<EarlierEnd> {
        let mut ends: Vec<EarlierEnd> = Vec::new();
        // An event counts the kills of the lives that nobody watched too.
        for kind in ProbeKind::ALL {
            let event = self.subject.last_event(Signal::Condemned(kind));
            let end = LifeEnd::KilledBy(kind);
            ends.extend(event.map(|event| EarlierEnd { end, times: event.count, last: event.last }));
        }
        let reported = ends.len();
        for (end, at) in self.subject.lives().iter().filter_map(LifeEnd::of) {
            match ends.iter_mut().enumerate().find(|(_, known)| known.end == end) {
                Some((place, _)) if place < reported => {}
                Some((_, known)) => (known.times, known.last) = (known.times + 1, at),
                None => ends.push(EarlierEnd { end, times: 1, last: at }),
            }
        }
        ends.retain(|earlier| Some(earlier.end) != present && since - earlier.last <= RELATED_WITHIN);
        ends.sort_by_key(|earlier| earlier.last);
        ends
    }

    /// Returns when the lives began to end as the last one did, with `exit`.
    ///
    /// The pod's status shows only that exit, and the memory only the last few. So the time comes from the kubelet's
    /// `BackOff` event where it can, and stays the same for a probescope that has only just started.
    pub(crate) fn exits_since(&self, exit: &Exit) -> Time {
        let created = self.pod().created;
        let lives = self.subject.lives();
        let present = self.last_end();
        let mut since = exit.finished.unwrap_or(created);
        for (life, (end, at)) in lives.iter().rev().filter_map(|life| Some((life, LifeEnd::of(life)?))) {
            if Some(end) != present {
                return since;
            }
            since = at;
            if at - life.started > SETTLED {
                return since;
            }
        }
        let length = exit.length().unwrap_or(Seconds::ZERO);
        let restarts = self.subject.status.map_or(0, |status| status.restarts);
        // An event that is older than all restarts can account for began in an earlier crash loop.
        let longest_loop = (LONGEST_BACK_OFF + length) * restarts.into();
        let back_offs = self.subject.events().filter(|event| event.reason == "BackOff").map(|event| event.first);
        let since = back_offs.filter(|first| since - *first <= longest_loop).fold(since, Time::min);
        let kills = ProbeKind::ALL.into_iter().filter_map(|kind| self.subject.last_event(Signal::Condemned(kind)));
        if let Some(last_kill) = kills.map(|event| event.last).max() {
            return since.max(last_kill).min(exit.finished.unwrap_or(since));
        }
        // The first back-off follows the second life.
        let is_from_the_start = length <= START_UP_TOLERANCE && since - created <= length * 2 + START_UP_TOLERANCE;
        if is_from_the_start { created } else { since }
    }
}
