//! Reads a short text that is known to report a failure. Unlike in a log, it need not have a level or a known word.

use super::body::{self, Body};
use super::complaint::{Clarity, Complaint, Severity};
use super::fault::describe;
use super::filler::is_only_filler;
use super::line::{self, Level};
use super::progress::Step;
use super::reading::Fault;
use super::record::{self, Record};

/// A text with more records is a page or the end of a log, most of whose lines are harmless.
const MAX_SHORT: usize = 3;
/// A line of this length is a sentence. A shorter one may be only a title.
const SENTENCE: usize = 40;

/// Reads a termination message, the output of a hook or a probe, or the body of a response. Returns `None` if it says
/// nothing of its own, as a bare `Server Error (500)` does.
pub fn read_output(output: &str) -> Option<Fault> {
    let body = body::read(output);
    let (Body::Plain(text) | Body::Page(text)) = &body;
    let records = record::records(line::lines(text));
    let is_short = records.len() <= MAX_SHORT;
    let complaints = records.iter().filter_map(|record| match Complaint::of(record) {
        None if is_short && is_neutral(record) => Complaint::assumed(record, Severity::Remark),
        complaint => complaint,
    });
    let tells = |complaint: &Complaint| {
        let is_in_template = matches!(body, Body::Page(_)) && !is_short && !complaint.line.has_exception();
        let least = if is_in_template { Clarity::Sure } else { Clarity::Unsorted };
        complaint.clarity >= least && !is_only_filler(complaint.line.message())
    };
    let best = complaints.filter(tells).max_by_key(|it| {
        (!it.is_tolerated, it.severity >= Severity::Error, it.clarity, it.severity, it.line.text.len().min(SENTENCE))
    })?;
    Some(describe(&best, 1, best.severity == Severity::Fatal))
}

/// Returns whether a record shows neither a success nor a logger's routine.
fn is_neutral(record: &Record) -> bool {
    let is_routine = record.head.level.is_some_and(|level| level < Level::Warning);
    !is_routine && matches!(Step::of(record), Step::Ordinary | Step::Noise)
}
