//! The course of a life, as its log shows it: what went wrong, what went well, and when it was told to stop.

use std::collections::HashMap;

use super::complaint::{Complaint, Severity};
use super::line::{Level, Line, Shape};
use super::phrases::Sign;
use super::reading::Ending;
use super::record::Record;

/// What a record that is no complaint shows.
#[derive(Clone, Copy, Eq, PartialEq)]
enum Step {
    /// Debug output, a cleanup or the announcement of a retry is no progress.
    Noise,
    Ordinary,
    Success,
    Listening,
    Served,
    FailedRequest,
}

/// The number of steps of each sort from the start of the log.
#[derive(Clone, Copy, Default)]
pub(super) struct Progress {
    pub(super) ordinary: usize,
    pub(super) successes: usize,
    pub(super) listeners: usize,
    pub(super) served: usize,
    pub(super) failed_requests: usize,
}

/// The last time that an error stands in the log.
pub(super) struct Occurrence<'a> {
    pub(super) complaint: Complaint<'a>,
    pub(super) repeats: u32,
    /// The progress between the time before and this one.
    pub(super) gap: Progress,
    /// The progress between this time and the end.
    pub(super) after: Progress,
}

pub(super) struct Course<'a> {
    /// Each different error before the stop, in the order of their last times.
    pub(super) errors: Vec<Occurrence<'a>>,
    pub(super) stop: Option<&'a Line>,
    /// Whether the program was told to stop, so that its end is no failure.
    pub(super) was_stopped: bool,
}

impl Progress {
    pub(super) fn since(self, earlier: Progress) -> Progress {
        Progress {
            ordinary: self.ordinary.saturating_sub(earlier.ordinary),
            successes: self.successes.saturating_sub(earlier.successes),
            listeners: self.listeners.saturating_sub(earlier.listeners),
            served: self.served.saturating_sub(earlier.served),
            failed_requests: self.failed_requests.saturating_sub(earlier.failed_requests),
        }
    }

    /// Counts the records that show the program to be well.
    pub(super) fn good(self) -> usize {
        self.successes + self.listeners + self.served
    }

    fn count(&mut self, step: Step) {
        match step {
            Step::Noise => {}
            Step::Ordinary => self.ordinary += 1,
            Step::Success => self.successes += 1,
            Step::Listening => self.listeners += 1,
            Step::Served => self.served += 1,
            Step::FailedRequest => self.failed_requests += 1,
        }
    }
}

impl<'a> Course<'a> {
    pub(super) fn of(records: &'a [Record], ending: Ending) -> Course<'a> {
        let stop = find_stop(records);
        // A program that fails shuts down too, and often names the reason only afterwards.
        let cut = stop.filter(|(at, line)| {
            line.has(Sign::StopSignal) || (ending == Ending::Stopped && !follows_error(&records[..*at]))
        });
        let mut progress = Progress::default();
        let mut seen: HashMap<u64, (usize, Progress, Occurrence<'a>)> = HashMap::new();
        for (at, record) in records.iter().enumerate().take(cut.map_or(records.len(), |(at, _)| at)) {
            let Some(complaint) = Complaint::of(record) else {
                progress.count(step(record));
                continue;
            };
            let earlier = seen.get(&complaint.fingerprint);
            let repeats = earlier.map_or(1, |(_, _, earlier)| earlier.repeats.saturating_add(1));
            let gap = earlier.map(|(_, then, _)| progress.since(*then)).unwrap_or_default();
            seen.insert(
                complaint.fingerprint,
                (at, progress, Occurrence { complaint, repeats, gap, after: Progress::default() }),
            );
        }
        let mut errors = Vec::from_iter(seen.into_values());
        errors.sort_unstable_by_key(|(at, ..)| *at);
        let errors = errors.into_iter().map(|(_, then, error)| Occurrence { after: progress.since(then), ..error });
        Course { errors: errors.collect(), stop: stop.map(|(_, line)| line), was_stopped: cut.is_some() }
    }
}

fn step(record: &Record) -> Step {
    let head = &record.head;
    match head.shape {
        Shape::Request(500..) => Step::FailedRequest,
        Shape::Request(..400) => Step::Served,
        Shape::Text if head.level != Some(Level::Debug) && head.level != Some(Level::Warning) => match () {
            () if record.has(Sign::Cleanup) || record.has(Sign::Shutdown) => Step::Noise,
            () if record.has(Sign::Success) => Step::Success,
            () if record.has(Sign::Listening) => Step::Listening,
            () if record.has(Sign::Retry) || record.has(Sign::Advice) => Step::Noise,
            () => Step::Ordinary,
        },
        _ => Step::Noise,
    }
}

/// Returns the first sign of the last stop. An entrypoint may stop a first server, and then start the real one.
fn find_stop(records: &[Record]) -> Option<(usize, &Line)> {
    let is_start =
        |record: &Record| record.has(Sign::Listening) && step(record) != Step::Noise && !record.head.has_failure();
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
        .rfind(|(record, complaint)| complaint.is_some() || step(record) != Step::Noise);
    last.and_then(|(_, complaint)| complaint).is_some_and(|complaint| complaint.severity == Severity::Fatal)
}

/// Returns whether a record shows neither progress nor a logger's routine.
pub(super) fn is_neutral(record: &Record) -> bool {
    matches!(step(record), Step::Ordinary | Step::Noise)
        && record.head.level.is_none_or(|level| level >= Level::Warning)
}
