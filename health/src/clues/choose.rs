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
        let is_error = complaint.severity >= Severity::Error;
        let rank = if has_exited { (Clarity::Empty, is_error) } else { (complaint.clarity, is_error) };
        (complaint.clarity > Clarity::Empty, !complaint.is_tolerated, is_final(error, has_exited), rank)
    })?;
    let cause = clearer_cause(last, course).or_else(|| first_of_run(last, course).filter(|_| has_exited));
    let says_something = last.complaint.clarity > Clarity::Empty;
    let is_kept = match cause {
        Some(cause) => says_something && adds_to(cause, last),
        None => says_something || last.complaint.severity == Severity::Fatal,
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
    let known = &last.complaint;
    let is_clearer = |error: &&Occurrence| {
        let complaint = &error.complaint;
        let is_sure = complaint.clarity == Clarity::Sure;
        // A program often retries what fails until a deadline passes, and then reports only the deadline.
        let explains_timeout = known.kind == ClueKind::Timeout && is_sure && complaint.kind != known.kind;
        // A stack trace names its own cause, so a vague error or one warning before it is a coincidence.
        let is_credible = match (known.record.has_trace, complaint.severity >= Severity::Error) {
            (true, is_error) => is_sure && (is_error || error.repeats > 1 || complaint.kind == ClueKind::DiskFull),
            (false, is_error) => is_sure || is_error,
        };
        (complaint.clarity > known.clarity || explains_timeout) && (is_credible || known.clarity == Clarity::Empty)
    };
    let rank = |error: &&Occurrence| (error.complaint.clarity, error.complaint.severity >= Severity::Error);
    near(last, course).filter(is_clearer).max_by_key(rank)
}

/// In a run of errors that are equally vague, or all about settings, each follows from the first.
fn first_of_run<'a>(last: &Occurrence, course: &'a Course<'a>) -> Option<&'a Occurrence<'a>> {
    let known = &last.complaint;
    let is_run = matches!(known.kind, ClueKind::Other | ClueKind::Config) && !known.record.has_trace;
    near(last, course).filter(|error| is_run && error.position < last.position).find(|error| {
        let complaint = &error.complaint;
        let is_alike =
            (complaint.kind, complaint.clarity) == (known.kind, known.clarity) && known.clarity > Clarity::Empty;
        is_alike && complaint.severity >= Severity::Error && complaint.record.head.is_logged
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
