//! Chooses the errors that tell. Most errors in a log do not: they are over, or the program lives with them.

use super::complaint::{Clarity, Severity};
use super::course::{Course, Occurrence};
use super::reading::ClueKind;
use super::standing::{FEW, MIN_ROUNDS, goes_on, has_ended_it, is_final};

/// One message may go on for this many lines that have no header.
const MAX_PARAGRAPH: usize = 16;

pub(super) struct Choice<'a> {
    /// The most telling error comes first.
    pub(super) errors: Vec<&'a Occurrence<'a>>,
    /// Whether the program gave up with them.
    pub(super) is_fatal: bool,
}

pub(super) fn choose<'a>(course: &'a Course<'a>, has_exited: bool) -> Option<Choice<'a>> {
    let standing = course.errors.iter().filter(|error| if has_exited { has_ended_it(error) } else { goes_on(error) });
    // Of equals, the latest wins. An exit comes with the last error, but in a running program the clearest matters.
    let last = standing.max_by_key(|error| {
        let complaint = &error.complaint;
        let severity = complaint.severity.min(Severity::Error);
        let rank =
            if has_exited { (Clarity::Empty, severity.max(Severity::Warning)) } else { (complaint.clarity, severity) };
        (complaint.clarity > Clarity::Empty, !complaint.is_tolerated, is_final(error, has_exited), rank)
    })?;
    let cause = clearer_cause(last, course).or_else(|| first_of_run(last, course).filter(|_| has_exited));
    let says_something = last.complaint.clarity > Clarity::Empty;
    let is_kept = match cause {
        Some(cause) => says_something && adds_to(cause, last),
        None => {
            says_something || (last.complaint.severity == Severity::Fatal && !last.complaint.line.message().is_empty())
        }
    };
    let errors = cause.into_iter().chain(is_kept.then_some(last)).collect();
    Some(Choice { errors, is_fatal: has_exited || is_final(last, false) })
}

/// Returns whether the log ends by repeating one error or one wait.
pub(super) fn is_stuck(course: &Course) -> bool {
    course.errors.iter().any(|error| {
        let Occurrence { complaint, gap, after, repeats, .. } = error;
        let is_still = [gap, after].iter().all(|progress| progress.successes + progress.listeners == 0);
        is_still && *repeats >= MIN_ROUNDS && !complaint.is_tolerated && goes_on(error)
    })
}

/// Returns an error near `last` that says more about the cause.
fn clearer_cause<'a>(last: &Occurrence, course: &'a Course<'a>) -> Option<&'a Occurrence<'a>> {
    let causes = near(last, course).filter(|error| is_deeper(error, last) && is_credible(error, last));
    causes.max_by_key(|error| (error.complaint.clarity, error.complaint.severity >= Severity::Error))
}

fn is_deeper(error: &Occurrence, last: &Occurrence) -> bool {
    let (complaint, known) = (&error.complaint, &last.complaint);
    // A launcher reports that its child has failed, after the child has said why.
    if (complaint.clarity, known.clarity) == (Clarity::Unsorted, Clarity::Unsorted) {
        return complaint.record.is_thrown() && !known.record.is_thrown() && error.position < last.position;
    }
    if complaint.clarity != Clarity::Sure || known.clarity != Clarity::Sure {
        return complaint.clarity > known.clarity;
    }
    // A program often retries what fails until a deadline passes, and then reports only the deadline.
    if known.kind == ClueKind::Timeout {
        return complaint.kind != known.kind;
    }
    // The table of kinds knows which error leads to which, as a denied file does to a lock that is not taken.
    let is_adjacent = !known.record.has_trace && error.after.ordinary == last.after.ordinary;
    let is_other_error = complaint.severity >= Severity::Error && complaint.kind != known.kind;
    is_adjacent && is_other_error && complaint.line.class() < known.line.class()
}

/// A stack trace names its own cause, so a vague error or one warning before it is a coincidence.
fn is_credible(error: &Occurrence, last: &Occurrence) -> bool {
    let complaint = &error.complaint;
    let (is_sure, is_error) = (complaint.clarity == Clarity::Sure, complaint.severity >= Severity::Error);
    match last.complaint.clarity {
        Clarity::Empty => true,
        _ if !last.complaint.record.has_trace => is_sure || is_error,
        _ if error.position > last.position && !is_error => false,
        _ => is_sure && (is_error || error.repeats > 1 || complaint.kind == ClueKind::DiskFull),
    }
}

/// In a run of errors that are equally vague, or all about settings or libraries, each follows from the first.
fn first_of_run<'a>(last: &Occurrence, course: &'a Course<'a>) -> Option<&'a Occurrence<'a>> {
    let known = &last.complaint;
    let is_run =
        matches!(known.kind, ClueKind::Other | ClueKind::Config | ClueKind::Missing) && !known.record.has_trace;
    near(last, course).filter(|error| is_run && error.position < last.position).find(|error| {
        let complaint = &error.complaint;
        let is_alike =
            (complaint.kind, complaint.clarity) == (known.kind, known.clarity) && known.clarity > Clarity::Empty;
        let is_own_message =
            complaint.record.head.is_logged || (known.kind == ClueKind::Missing && !complaint.record.has_trace);
        is_alike && complaint.severity >= Severity::Error && is_own_message
    })
}

/// Returns the errors that no progress separates from `last`.
fn near<'a>(last: &Occurrence, course: &'a Course<'a>) -> impl Iterator<Item = &'a Occurrence<'a>> {
    course.errors.iter().filter(|error| {
        let between = error.after.since(last.after).most(last.after.since(error.after));
        let allowed = if between.logged == 0 { MAX_PARAGRAPH } else { FEW };
        between.good() == 0 && between.ordinary <= allowed && !error.complaint.is_tolerated && !error.complaint.is_wait
    })
}

/// An error that only wraps a certain cause adds nothing to it.
fn adds_to(cause: &Occurrence, last: &Occurrence) -> bool {
    let (cause, last) = (&cause.complaint, &last.complaint);
    let is_own = last.record.has_trace && !cause.line.text.contains(last.line.message());
    is_own || cause.clarity < Clarity::Sure || cause.severity < Severity::Error
}
