//! Chooses the errors that tell. Most errors in a log do not: they are over, or the program lives with them.

use super::complaint::{Clarity, Severity};
use super::course::{Course, Occurrence};
use super::lookup;
use super::phrases::Sign;
use super::reading::ClueKind;

/// A program may write this many ordinary records between the error that ends it and its exit.
const MAX_LAST_WORDS: usize = 8;
/// A cause stands at most this many ordinary records before the error that it leads to.
const MAX_LEAD: usize = 3;
/// A wait is a loop from this many rounds on.
const MIN_ROUNDS: u32 = 3;

pub(super) struct Choice<'a> {
    /// The most telling error comes first.
    pub(super) errors: Vec<&'a Occurrence<'a>>,
    /// Whether the program gave up with the first of them.
    pub(super) is_fatal: bool,
}

pub(super) fn choose<'a>(course: &'a Course<'a>, has_exited: bool) -> Option<Choice<'a>> {
    let stands = |error: &&Occurrence| if has_exited { has_ended_it(error) } else { goes_on(error) };
    let standing = course.errors.iter().filter(stands);
    let last = standing.max_by_key(|error| {
        let complaint = &error.complaint;
        let weight = if has_exited { complaint.severity.min(Severity::Error) } else { Severity::Remark };
        let clarity = if has_exited { Clarity::Empty } else { complaint.clarity };
        (complaint.clarity > Clarity::Empty, !complaint.is_tolerated, is_final(error, has_exited), weight, clarity)
    })?;
    let cause = cause_of(last, course, has_exited);
    let mut errors = Vec::from_iter(cause.into_iter().chain([last]));
    errors.retain(|error| {
        error.complaint.clarity > Clarity::Empty || (cause.is_none() && error.complaint.severity == Severity::Fatal)
    });
    Some(Choice { errors, is_fatal: has_exited || is_final(last, false) })
}

/// Returns whether the log ends by repeating one error or one wait.
pub(super) fn is_stuck(course: &Course) -> bool {
    course.errors.iter().any(|error| {
        let is_still = [error.gap, error.after].iter().all(|progress| progress.successes + progress.listeners == 0);
        let is_loop =
            error.repeats >= MIN_ROUNDS && error.gap.ordinary <= MAX_LEAD && error.after.ordinary <= error.gap.ordinary;
        is_still && is_loop && !error.complaint.is_tolerated && (error.complaint.is_wait || goes_on(error))
    })
}

/// A server also calls it fatal when it ends one session, and then it carries on.
fn is_final(error: &Occurrence, has_exited: bool) -> bool {
    let Occurrence { complaint, after, .. } = error;
    let has_carried_on = if has_exited {
        after.listeners > 0 && after.good() > 1
    } else {
        after.good() > 0 || after.ordinary > MAX_LEAD
    };
    complaint.severity == Severity::Fatal && !has_carried_on && (has_exited || !complaint.is_tolerated)
}

/// Returns whether a program that has exited may have done so for this error.
fn has_ended_it(error: &Occurrence) -> bool {
    let Occurrence { complaint, after, .. } = error;
    let allowed = match (complaint.severity, complaint.clarity) {
        _ if complaint.is_wait => return goes_on(error),
        _ if complaint.is_tolerated && complaint.severity < Severity::Error => return false,
        _ if complaint.is_tolerated => 0,
        (Severity::Error | Severity::Fatal, Clarity::Likely | Clarity::Sure) => MAX_LAST_WORDS,
        (Severity::Error | Severity::Fatal, _) | (_, Clarity::Sure) => MAX_LEAD,
        _ => 0,
    };
    is_final(error, true) || (after.good() == 0 && after.ordinary <= allowed) || repeats_to_the_end(error)
}

/// Returns whether an error still troubles a program that runs.
fn goes_on(error: &Occurrence) -> bool {
    let Occurrence { complaint, after, repeats, .. } = error;
    let is_last_word = after.good() + after.ordinary == 0;
    if complaint.is_tolerated || complaint.clarity == Clarity::Empty {
        return is_final(error, false);
    }
    if complaint.is_wait {
        let is_loop = *repeats >= MIN_ROUNDS && error.gap.good() == 0;
        return is_last_word
            && (is_loop || lookup::address(complaint.record, complaint.line).is_some_and(|it| it.port.is_some()));
    }
    let is_grave = match complaint.severity {
        Severity::Error | Severity::Fatal => {
            complaint.clarity > Clarity::Unsorted || complaint.record.has_trace || complaint.record.head.level.is_some()
        }
        _ => complaint.clarity == Clarity::Sure && complaint.record.has(Sign::Retry),
    };
    // A runtime that has run out of memory is seldom well again, whatever else it writes.
    let is_lasting = complaint.kind == ClueKind::Heap && complaint.severity >= Severity::Error && after.good() == 0;
    let fails_requests =
        complaint.clarity == Clarity::Sure && after.failed_requests > 1 && after.served + after.successes == 0;
    is_final(error, false) || (is_last_word && is_grave) || is_lasting || fails_requests || repeats_to_the_end(error)
}

/// Returns whether the error repeats, and the log ends before its next time is overdue.
fn repeats_to_the_end(error: &Occurrence) -> bool {
    let Occurrence { complaint, gap, after, repeats } = error;
    let needed = match (complaint.severity, complaint.clarity) {
        (Severity::Error | Severity::Fatal, Clarity::Likely | Clarity::Sure) | (Severity::Warning, Clarity::Sure) => 2,
        (Severity::Error | Severity::Fatal, _) | (_, Clarity::Likely | Clarity::Sure) => MIN_ROUNDS,
        _ if gap.good() + after.good() == 0 => MIN_ROUNDS,
        _ => return false,
    };
    // A liveness probe may pass while the readiness probe fails. Only a clear error outweighs such requests.
    let served = if complaint.clarity == Clarity::Sure || after.failed_requests > 0 { gap.served } else { 0 };
    let is_due = after.successes + after.listeners == 0 && after.served <= served && after.ordinary <= gap.ordinary + 1;
    *repeats >= needed && is_due && !complaint.is_tolerated && complaint.clarity > Clarity::Empty
}

/// Returns an error shortly before or after `last` that says more about the cause.
fn cause_of<'a>(last: &'a Occurrence<'a>, course: &'a Course<'a>, has_exited: bool) -> Option<&'a Occurrence<'a>> {
    let is_near = |error: &&Occurrence| {
        let between = error.after.since(last.after);
        between.good() == 0 && between.ordinary <= MAX_LEAD
    };
    let is_clearer = |error: &&Occurrence| {
        let (complaint, known) = (&error.complaint, &last.complaint);
        // A stack trace names its own cause, so a mere warning before it is a coincidence.
        let is_credible = complaint.severity >= Severity::Error
            || (complaint.clarity == Clarity::Sure && (!known.record.has_trace || error.repeats > 1))
            || known.clarity == Clarity::Empty;
        let is_bug = known.record.has_trace && complaint.clarity < Clarity::Sure && known.clarity > Clarity::Empty;
        complaint.clarity > known.clarity && is_credible && !is_bug && !complaint.is_tolerated && !complaint.is_wait
    };
    let near = course.errors.iter().filter(is_near);
    let clearer = near
        .clone()
        .filter(is_clearer)
        .max_by_key(|error| (error.complaint.clarity, error.complaint.severity.min(Severity::Error)));
    // In a run of errors of no known kind, each follows from the first.
    let starts_run = |error: &&Occurrence| {
        let complaint = &error.complaint;
        complaint.severity >= Severity::Error
            && complaint.clarity == Clarity::Unsorted
            && !complaint.is_tolerated
            && complaint.record.head.is_logged
    };
    let is_run = has_exited && last.complaint.clarity == Clarity::Unsorted && !last.complaint.record.has_trace;
    clearer.or_else(|| near.take_while(|error| !std::ptr::eq(*error, last)).find(starts_run).filter(|_| is_run))
}
