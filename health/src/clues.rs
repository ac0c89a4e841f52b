//! Reads what a program wrote, and finds the record that tells why it fails.
//!
//! ```text
//! text ─line→ lines with their phrases ─record→ records ─course→ errors, and the progress after each
//!      ─choose→ the errors that tell ─fault→ a quotation, a kind, and what can be looked up
//! ```

mod choose;
mod complaint;
mod course;
mod fault;
mod filler;
mod line;
mod listeners;
mod lookup;
mod output;
mod phrases;
mod progress;
mod reading;
mod record;
mod standing;
mod words;

use self::complaint::{Clarity, Complaint, Severity};
use self::course::Course;
use self::fault::{MAX_QUOTE, describe, excerpt};
use self::output::Body;
pub use self::reading::{Address, ClueKind, Ending, Fault, Listener, Peer, Reading};

const MAX_SHORT_OUTPUT: usize = 3;

/// Reads a log that is already redacted and has no colour codes. It may begin in the middle of a record.
pub fn read(log: &str, ending: Ending) -> Reading {
    let records = record::records(line::lines(log));
    let course = Course::of(&records, ending);
    let choice = choose::choose(&course, ending == Ending::Exited && !course.was_stopped);
    let faults = choice.iter().flat_map(|choice| {
        choice.errors.iter().map(|error| describe(&error.complaint, error.repeats, choice.is_fatal))
    });
    let last_line = records.last().map(|last| Complaint::of(last).map_or(&last.head, |complaint| complaint.line));
    Reading {
        faults: faults.collect(),
        listeners: listeners::listeners(&records),
        stop_signal: course.stop.map(|line| excerpt(line, MAX_QUOTE)),
        last_line: last_line.map(|line| excerpt(line, MAX_QUOTE)),
        is_stuck: choose::is_stuck(&course),
    }
}

/// Reads a short text that is known to report a failure: a termination message, the output of a hook or a probe, or the
/// body of a response. Returns `None` if it says nothing of its own, as a bare `Server Error (500)` does.
pub fn read_output(output: &str) -> Option<Fault> {
    let body = output::body(output);
    let (Body::Plain(text) | Body::Page(text)) = &body;
    let records = record::records(line::lines(text));
    // A long text without a failure in it is the end of a log, and its last line is as harmless as the others.
    let is_short = records.len() <= MAX_SHORT_OUTPUT;
    let complaints = records.iter().filter_map(|record| {
        let is_plain = is_short && course::is_neutral(record);
        Complaint::of(record).or_else(|| Complaint::assumed(record, Severity::Remark).filter(|_| is_plain))
    });
    let least = |complaint: &Complaint| match body {
        Body::Page(_) if !is_short && !complaint.line.has_exception() => Clarity::Sure,
        _ => Clarity::Unsorted,
    };
    let telling = complaints.filter(|complaint| complaint.clarity >= least(complaint));
    let best = telling.max_by_key(|it| {
        (!it.is_tolerated, it.severity >= Severity::Error, it.clarity, it.severity, it.line.text.len().min(40))
    })?;
    Some(describe(&best, 1, best.severity == Severity::Fatal))
}
