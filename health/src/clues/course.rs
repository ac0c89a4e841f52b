//! The course of a life, as its log shows it: what went wrong, what went well, and when it was told to stop.

use std::collections::{HashMap, HashSet};

use super::complaint::{Complaint, Severity};
use super::line::{Level, Line};
use super::lookup;
use super::phrases::Sign;
use super::progress::{Progress, Step};
use super::reading::Ending;
use super::record::Record;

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
        self.before.listeners + self.before.served > 0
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
        let stop = find_stop(records);
        // A program that fails shuts down too, and often names the reason only afterwards.
        let cut = stop.filter(|(at, line)| {
            line.has(Sign::StopSignal) || (ending == Ending::Stopped && !follows_error(&records[..*at]))
        });
        let mut progress = Progress::default();
        let mut ports = HashSet::new();
        let mut seen: HashMap<u64, Occurrence<'a>> = HashMap::new();
        for (position, record) in records.iter().enumerate().take(cut.map_or(records.len(), |(at, _)| at)) {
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
        Course { errors, stop: stop.map(|(_, line)| line), was_stopped: cut.is_some() }
    }
}

/// Returns the first sign of the last stop. An entrypoint may stop a first server, and then start the real one.
fn find_stop(records: &[Record]) -> Option<(usize, &Line)> {
    let is_start =
        |record: &Record| record.has(Sign::Listening) && Step::of(record) != Step::Noise && !record.head.has_failure();
    let start = records.iter().rposition(is_start).unwrap_or(0);
    let first = |sign: Sign| {
        records.iter().enumerate().skip(start).find_map(|(at, record)| {
            let is_stop =
                |line: &&Line| line.has(sign) && !is_crash(line) && (sign == Sign::StopSignal || !line.has_failure());
            Some((at, record.prose().take(2).find(is_stop)?))
        })
    };
    first(Sign::StopSignal).or_else(|| first(Sign::Shutdown))
}

/// A crash is a signal too, and a parent also reports the signals that it sends.
fn is_crash(line: &Line) -> bool {
    line.has(Sign::Fatal)
        || line.has(Sign::Consequence)
        || line.text.contains("SIGCHLD")
        || line.text.contains("signal 11")
}

fn follows_error(earlier: &[Record]) -> bool {
    let last = earlier
        .iter()
        .map(|record| (record, Complaint::of(record)))
        .rfind(|(record, complaint)| complaint.is_some() || Step::of(record) != Step::Noise);
    last.and_then(|(_, complaint)| complaint).is_some_and(|complaint| complaint.severity == Severity::Fatal)
}

/// Returns whether a record shows neither progress nor a logger's routine.
pub(super) fn is_neutral(record: &Record) -> bool {
    matches!(Step::of(record), Step::Ordinary | Step::Noise)
        && record.head.level.is_none_or(|level| level >= Level::Warning)
}
