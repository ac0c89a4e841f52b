//! Says what the failed requests of a drill mean, and which drain would have covered them.

use serde::Serialize;

use super::{Fault, Record, Request};
use crate::Change;
use crate::rules::{Subject, drain, fix};
use crate::text::words;

/// Failures that are at most this many seconds apart are taken to have one cause.
const MAX_GAP_SECONDS: f64 = 3.0;
/// The times of the hook and of the exit can be off by this many seconds.
const TIMING_ERROR_SECONDS: f64 = 1.0;
/// A fix allows half as much again as was measured, and at least this many seconds more.
const MIN_MARGIN_SECONDS: f64 = 2.0;

#[derive(Clone, Debug, PartialEq)]
pub struct Verdict {
    pub summary: String,
    pub failures: Failures,
    /// What the fix does, and its changes. They are not redacted.
    pub fix: Option<(String, Vec<Change>)>,
    /// What to do about the failures that the fix does not cover.
    pub advice: Vec<String>,
}

/// The number of failed requests of each kind.
#[derive(Clone, Copy, Debug, Default, Eq, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Failures {
    pub refused: u32,
    pub reset: u32,
    pub timeout: u32,
    pub server_error: u32,
    pub other: u32,
}

type Failure<'a> = (&'a Request, &'a Fault);

pub fn judge(record: &Record, subject: &Subject) -> Verdict {
    let mut failed: Vec<Failure<'_>> = record.failures().collect();
    failed.sort_by(|(one, _), (other, _)| one.sent_at.total_cmp(&other.sent_at));
    let counts = format!("{} of {} failed", failed.len(), words::count(record.requests.len() as i64, "request"));
    let mut verdict =
        Verdict { summary: format!("{counts}."), failures: count(&failed), fix: None, advice: Vec::new() };
    let drain = subject.template.container(&record.container).map_or(0, drain::current);
    let of_stop = caused_by_stop(record, &failed, drain);
    if let Some(((first, _), (last, _))) = of_stop.first().zip(of_stop.last()) {
        let last = last.sent_at.max(0.0);
        if of_stop.len() == failed.len() {
            let [from, to] = [first.sent_at.max(0.0), last].map(|at| format!("{at:.1} s"));
            let when = if from == to { to } else { format!("from {from} to {to}") };
            verdict.summary = format!("{counts}, {when} after the eviction.");
        }
        // A sleep moves the moment at which open connections are cut, but does not prevent it.
        if drain >= drain::IN_CLUSTER && of_stop.iter().all(|(_, fault)| **fault == Fault::Reset) {
            verdict.advice.push(
                "Open connections were cut when the app stopped. A longer sleep does not help with that. Make the app \
                 finish its requests and close its connections on the stop signal."
                    .to_owned(),
            );
        } else if !record.was_killed() {
            add_fix(&mut verdict, subject, last, drain);
        }
    }
    if record.was_killed() {
        verdict.advice.push(format!(
            "{} was killed at the end of its grace period. Make it exit on the stop signal, and then repeat the drill.",
            words::code(&record.container)
        ));
    }
    if let others @ 1.. = failed.len() - of_stop.len() {
        verdict.advice.push(format!(
            "{} did not fail at the time of the stop, so a longer drain does not help there. The new pod may be marked \
             ready before it can answer, or the app may refuse requests while its hook sleeps.",
            words::count(others as i64, "request")
        ));
    }
    verdict
}

/// Returns the run of failures that begins while the old pod stops. `failed` is in order.
fn caused_by_stop<'a>(record: &Record, failed: &'a [Failure<'a>], drain: i64) -> &'a [Failure<'a>] {
    let from = drain as f64 - TIMING_ERROR_SECONDS;
    let until = record.exit_at().map_or(f64::MAX, |exit| exit + MAX_GAP_SECONDS);
    let mut runs = failed.chunk_by(|(one, _), (next, _)| next.sent_at - one.sent_at <= MAX_GAP_SECONDS);
    // A slow request is cut off long after it was sent.
    let is_of_stop =
        |(first, fault): &Failure<'_>| first.sent_at <= until && (first.sent_at >= from || **fault == Fault::Reset);
    runs.rfind(|run| run.first().is_some_and(is_of_stop)).unwrap_or_default()
}

fn add_fix(verdict: &mut Verdict, subject: &Subject, last_failure: f64, drain: i64) {
    let with_margin = last_failure + (last_failure / 2.0).max(MIN_MARGIN_SECONDS);
    let seconds = (with_margin.ceil() as i64).max(drain::IN_CLUSTER).max(drain.saturating_add(1));
    let changes = drain::lengthen(subject, seconds);
    let changed = subject.with_changes(&changes);
    let is_enough = drain::serving(&changed).into_iter().all(|container| drain::current(container) >= seconds);
    let sleep = words::seconds(seconds);
    if is_enough && fix::can_apply(subject, &changes) {
        let grace = words::seconds(changed.template.grace_seconds());
        verdict.fix =
            Some((format!("Sleep for {sleep} in the preStop hook, with a grace period of {grace}."), changes));
    } else {
        verdict.advice.push(format!(
            "Make the pod keep serving for {sleep} after its deletion, and raise its grace period by as much. \
             probescope has no edit that does this for this workload."
        ));
    }
}

fn count(failed: &[Failure<'_>]) -> Failures {
    let mut counts = Failures::default();
    for (_, fault) in failed {
        *match fault {
            Fault::Refused => &mut counts.refused,
            Fault::Reset => &mut counts.reset,
            Fault::Timeout => &mut counts.timeout,
            Fault::Status(500..) => &mut counts.server_error,
            Fault::Status(_) | Fault::Other(_) => &mut counts.other,
        } += 1;
    }
    counts
}
