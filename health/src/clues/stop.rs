//! Finds the line at which a program begins to stop. An error that follows a request to stop tells nothing.

use super::complaint::{Complaint, Severity};
use super::line::Line;
use super::phrases::Sign;
use super::progress::Step;
use super::reading::Ending;
use super::record::Record;

pub(super) struct Stop<'a> {
    /// The number of its record.
    pub(super) position: usize,
    pub(super) line: &'a Line,
}

impl<'a> Stop<'a> {
    /// Returns the first sign of the last stop. An entrypoint may stop a first server, and then start the real one.
    pub(super) fn find(records: &'a [Record]) -> Option<Stop<'a>> {
        let start = records.iter().rposition(is_start).unwrap_or(0);
        let first = |shows: fn(&Line) -> bool| {
            records.iter().enumerate().skip(start).find_map(|(position, record)| {
                Some(Stop { position, line: record.prose().take(2).find(|line| shows(line))? })
            })
        };
        first(is_signal).or_else(|| first(|line| line.has(Sign::Shutdown) && !line.has_failure()))
    }

    /// A program that fails shuts down too, and often names the reason only afterwards.
    pub(super) fn was_asked_for(&self, records: &[Record], ending: Ending) -> bool {
        is_signal(self.line) || (ending == Ending::Stopped && !ends_fatally(&records[..self.position]))
    }
}

fn is_start(record: &Record) -> bool {
    Step::of(record) == Step::Listening && !record.head.has_failure()
}

/// A crash is a signal too, and a parent also reports the signals that it sends.
fn is_signal(line: &Line) -> bool {
    let is_crash = line.has(Sign::Fatal) || line.text.contains("signal 11");
    line.has(Sign::StopSignal) && !is_crash && !line.has(Sign::Consequence)
}

fn ends_fatally(records: &[Record]) -> bool {
    let last = records.iter().rev().find_map(|record| match Complaint::of(record) {
        Some(complaint) => Some(complaint.severity == Severity::Fatal),
        None => (Step::of(record) != Step::Noise).then_some(false),
    });
    last.unwrap_or(false)
}
