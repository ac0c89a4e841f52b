//! The course of a life, as its log shows it: what went wrong, what went well, and when it was told to stop.

use std::collections::{HashMap, HashSet};

use super::complaint::Complaint;
use super::line::Line;
use super::lookup;
use super::progress::{Progress, Step};
use super::reading::Ending;
use super::record::Record;
use super::stop::Stop;

/// The tail of a log lacks its start. A program that has written more records than this is taken to be at work.
const LONGEST_START: usize = 100;

/// The last time that an error stands in the log.
pub(super) struct Occurrence<'a> {
    pub(super) complaint: Complaint<'a>,
    /// The number of its record.
    pub(super) position: usize,
    pub(super) repeats: u32,
    /// The progress from the start to this time.
    pub(super) before: Progress,
    /// The most progress between two times.
    pub(super) gap: Progress,
    /// The progress between this time and the end.
    pub(super) after: Progress,
}

impl Occurrence<'_> {
    /// Returns whether the program had begun to serve.
    pub(super) fn was_up(&self) -> bool {
        self.before.listeners + self.before.served > 0 || self.before.ordinary > LONGEST_START
    }
}

pub(super) struct Course<'a> {
    /// Each different error before the stop, in the order of their last times.
    pub(super) errors: Vec<Occurrence<'a>>,
    pub(super) stop: Option<&'a Line>,
    /// Whether the program was told to stop, so that its end is no failure.
    pub(super) was_stopped: bool,
}

impl<'a> Course<'a> {
    pub(super) fn of(records: &'a [Record], ending: Ending) -> Course<'a> {
        let stop = Stop::find(records);
        let cut = stop.as_ref().filter(|stop| stop.was_asked_for(records, ending)).map(|stop| stop.position);
        let mut progress = Progress::default();
        let mut ports = HashSet::new();
        let mut seen: HashMap<u64, Occurrence<'a>> = HashMap::new();
        for (position, record) in records.iter().enumerate().take(cut.unwrap_or(records.len())) {
            let Some(complaint) = Complaint::of(record) else {
                let step = Step::of(record);
                // A buffered line comes late. It is no news if its port was announced before.
                let port = (step == Step::Listening).then(|| lookup::listen_address(&record.head)?.port).flatten();
                if port.is_none_or(|port| ports.insert(port)) {
                    progress.count(step, record.head.is_logged);
                }
                continue;
            };
            let earlier = seen.get(&complaint.fingerprint);
            let repeats = earlier.map_or(1, |earlier| earlier.repeats.saturating_add(1));
            let gap = earlier.map(|earlier| earlier.gap.most(progress.since(earlier.before))).unwrap_or_default();
            let error = Occurrence { complaint, position, repeats, before: progress, gap, after: Progress::default() };
            seen.insert(error.complaint.fingerprint, error);
        }
        let mut errors =
            Vec::from_iter(seen.into_values().map(|error| Occurrence { after: progress.since(error.before), ..error }));
        errors.sort_unstable_by_key(|error| error.position);
        Course { errors, stop: stop.map(|stop| stop.line), was_stopped: cut.is_some() }
    }
}
