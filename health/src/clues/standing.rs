//! Decides whether one error still stands at the end of the log.

use super::complaint::{Clarity, Severity};
use super::course::Occurrence;
use super::line::Shape;
use super::lookup;
use super::phrases::Sign;
use super::reading::ClueKind;

/// This many ordinary records may come from other threads, and do not show that the program has carried on.
pub(super) const FEW: usize = 3;
/// A wait or a vague error is a loop from this many rounds on.
pub(super) const MIN_ROUNDS: u32 = 3;
/// A program may write this many ordinary records between a clear error and its exit.
const MAX_LAST_WORDS: usize = 8;

/// Returns whether the program gave up. A server also calls it fatal when it ends one session, and then carries on.
pub(super) fn is_final(error: &Occurrence, has_exited: bool) -> bool {
    let Occurrence { complaint, after, .. } = error;
    if complaint.severity != Severity::Fatal {
        return false;
    }
    if has_exited {
        return after.listeners == 0 || after.logged == 0 || after.good() == 1;
    }
    // PHP and Rails call each failed request fatal.
    let allowed = match (error.was_up(), complaint.clarity) {
        (false, _) => FEW,
        (true, Clarity::Sure) => 0,
        (true, _) => return false,
    };
    after.good() + after.failed_requests == 0 && after.ordinary <= allowed && !complaint.is_tolerated
}

/// Returns whether a program that has exited may have done so for this error.
pub(super) fn has_ended_it(error: &Occurrence) -> bool {
    let Occurrence { complaint, after, .. } = error;
    let is_error = complaint.severity >= Severity::Error;
    let allowed = match complaint.clarity {
        _ if complaint.is_wait => return goes_on(error),
        _ if complaint.is_tolerated && !is_error => return false,
        _ if complaint.is_tolerated => 0,
        Clarity::Likely | Clarity::Sure if is_error => MAX_LAST_WORDS,
        _ if is_error => FEW,
        Clarity::Sure if complaint.record.has(Sign::Retry) => 1,
        _ => 0,
    };
    // Python writes an uncaught exception at once, and what it has printed before only as it exits.
    let is_uncaught = complaint.record.head.shape == Shape::Traceback && after.logged + after.served == 0;
    // Another thread may announce its port while this one fails.
    let is_race =
        is_error && complaint.clarity == Clarity::Sure && !complaint.record.has(Sign::Retry) && after.ordinary <= 1;
    let is_last_word = after.good() <= if is_race { after.listeners } else { 0 } && after.ordinary <= allowed;
    is_final(error, true) || is_uncaught || is_last_word || repeats_to_the_end(error)
}

/// Returns whether an error still troubles a program that runs.
pub(super) fn goes_on(error: &Occurrence) -> bool {
    let complaint = &error.complaint;
    if is_final(error, false) || is_lasting(error) {
        return true;
    }
    if complaint.is_tolerated || complaint.clarity == Clarity::Empty {
        return false;
    }
    if complaint.is_wait {
        return still_waits(error);
    }
    is_unresolved(error) || fails_requests(error) || repeats_to_the_end(error)
}

/// A runtime that is out of memory or an application that has not loaded stays so, whatever else the process writes.
fn is_lasting(error: &Occurrence) -> bool {
    let Occurrence { complaint, after, .. } = error;
    let is_out_of_memory =
        complaint.kind == ClueKind::Heap && complaint.severity >= Severity::Error && after.good() == 0;
    is_out_of_memory || (complaint.record.has(Sign::Lasting) && after.served == 0)
}

/// A script may announce only once that it waits for an address.
fn still_waits(error: &Occurrence) -> bool {
    let Occurrence { complaint, gap, after, repeats, .. } = error;
    let is_loop = *repeats >= MIN_ROUNDS && gap.good() == 0 && gap.ordinary <= FEW;
    let has_port = || lookup::address(complaint.record, complaint.line).is_some_and(|address| address.port.is_some());
    after.good() == 0 && after.ordinary <= gap.ordinary && (is_loop || has_port())
}

/// Returns whether a grave error is the program's last word.
fn is_unresolved(error: &Occurrence) -> bool {
    let Occurrence { complaint, after, .. } = error;
    let record = complaint.record;
    let is_held_up =
        record.has(Sign::Retry) || record.has(Sign::Waiting) || (complaint.kind == ClueKind::Lock && !error.was_up());
    let is_grave = match (complaint.severity >= Severity::Error, complaint.clarity == Clarity::Sure) {
        (true, true) => true,
        // Once a server is up, one vague error is more likely a request's than its own.
        (true, false) => !error.was_up() && (record.has_trace || record.head.level.is_some()),
        (false, is_sure) => is_sure && (record.is_thrown() || is_held_up),
    };
    // No retry mends these, so a line of another thread does not show that the program has got over them.
    let is_own_fault = matches!(complaint.kind, ClueKind::Permission | ClueKind::Missing | ClueKind::PortTaken);
    let allowed = if is_own_fault && record.has_trace && !error.was_up() { 1 } else { 0 };
    is_grave && after.good() == 0 && after.ordinary <= allowed
}

/// A program may report an outage once, and from then on only answer with errors.
fn fails_requests(error: &Occurrence) -> bool {
    let after = error.after;
    let needed = if after.served == 0 { 2 } else { FEW.max(after.served / 2) };
    error.complaint.clarity == Clarity::Sure && after.failed_requests >= needed && after.successes == 0
}

/// Returns whether the error repeats, and the log ends before its next time is overdue.
fn repeats_to_the_end(error: &Occurrence) -> bool {
    let complaint = &error.complaint;
    let is_error = complaint.severity >= Severity::Error;
    let needed = match complaint.clarity {
        Clarity::Empty => return false,
        Clarity::Sure if complaint.severity >= Severity::Warning => 2,
        Clarity::Likely if is_error => 2,
        Clarity::Unsorted if complaint.severity == Severity::Fatal || (is_error && fails_checks(error)) => 2,
        Clarity::Unsorted if !is_error && !fails_checks(error) && (error.was_up() || error.gap.good() > 0) => {
            return false;
        }
        Clarity::Unsorted if complaint.severity == Severity::Remark && error.gap.ordinary > 1 => return false,
        _ => MIN_ROUNDS,
    };
    error.repeats >= needed && !complaint.is_tolerated && !is_overdue(error) && !is_routine(error)
}

fn is_overdue(error: &Occurrence) -> bool {
    let Occurrence { complaint, gap, after, repeats, .. } = error;
    let is_loop = *repeats >= MIN_ROUNDS;
    // A liveness probe may pass while the readiness probe fails. Only a clear error outweighs such requests.
    let served = if complaint.clarity == Clarity::Sure || gap.failed_requests > 0 { gap.served } else { 0 };
    // A client is connected before it is turned away, in each round.
    let successes =
        if is_loop && matches!(complaint.kind, ClueKind::Login | ClueKind::Overloaded) { gap.successes } else { 0 };
    // A program that retries does nothing else, so its next step shows that it has got through.
    let slack = if is_loop && !complaint.record.has(Sign::Retry) { FEW } else { 1 };
    after.listeners > 0 || after.successes > successes || after.served > served || after.ordinary > gap.ordinary + slack
}

/// A server that works has errors all day, each of one request.
fn is_routine(error: &Occurrence) -> bool {
    let Occurrence { complaint, gap, after, .. } = error;
    let record = complaint.record;
    let is_clear = complaint.clarity == Clarity::Sure && (complaint.severity >= Severity::Error || record.has_trace);
    if !error.was_up()
        || is_clear
        || complaint.severity == Severity::Fatal
        || fails_checks(error)
        || record.has(Sign::Retry)
    {
        return false;
    }
    match complaint.clarity {
        // Its own users mistype their passwords.
        _ if complaint.kind == ClueKind::Login => after.ordinary > 0,
        Clarity::Sure => false,
        Clarity::Unsorted if record.head.level.is_none() && !record.has_trace => true,
        _ => gap.ordinary > FEW || (gap.ordinary > 0 && after.ordinary > 0),
    }
}

/// Returns whether the error comes with a health check, or with requests that all fail.
fn fails_checks(error: &Occurrence) -> bool {
    error.complaint.record.has(Sign::Health)
        || (error.gap.failed_requests > 0 && error.gap.served + error.after.served == 0)
}
