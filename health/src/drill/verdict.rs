//! Says what the failed requests of a drill mean, and which drain would have covered them.

use serde::Serialize;

use super::{Fault, Record, Request, Route};
use crate::rules::serving::Serving;
use crate::rules::{RuleInput, drain, fix};
use crate::text::words;
use crate::{Change, Container, ProbeKind, Seconds};

/// Failures that are at most this many seconds apart are taken to have one cause.
const MAX_GAP_SECONDS: f64 = 3.0;
/// The times of the hook and of the exit can be off by this many seconds.
const TIMING_ERROR_SECONDS: f64 = 1.0;
/// A balancer can learn of a ready pod this many seconds before probescope does.
const WATCH_LAG_SECONDS: f64 = 0.2;
/// A run of failures has ended if this many requests in a row are answered.
const MIN_ANSWERS_IN_PAUSE: usize = 10;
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

/// The failed requests of a drill, by what caused them.
#[derive(Default)]
struct Blame<'a> {
    of_stop: &'a [Failure<'a>],
    /// These began only after the new pod was ready.
    of_new_pod: usize,
    unexplained: usize,
}

pub fn judge(record: &Record, subject: &RuleInput, route: &Route) -> Verdict {
    let mut failed: Vec<Failure<'_>> = record.failures().collect();
    failed.sort_by(|(one, _), (other, _)| one.sent_at.total_cmp(&other.sent_at));
    let counts = format!("{} of {} failed", failed.len(), words::count(record.requests.len() as i64, "request"));
    let mut verdict =
        Verdict { summary: format!("{counts}."), failures: count(&failed), fix: None, advice: Vec::new() };
    let drain = subject.template.container(&record.container).map_or(Seconds::ZERO, drain::current);
    // A mesh proxy that exits first ends the drain early.
    let effective_drain = subject.proxy_exit.as_ref().map_or(drain, |proxy| proxy.after.min(drain));
    let unprobed = without_readiness(subject);
    let Blame { of_stop, of_new_pod, unexplained } = blame(record, &failed, effective_drain, unprobed.is_some());
    if let Some(((first, _), (last, _))) = of_stop.first().zip(of_stop.last()) {
        let last = last.sent_at.max(0.0);
        if of_stop.len() == failed.len() {
            let [from, to] = [first.sent_at.max(0.0), last].map(|at| format!("{at:.1} s"));
            let when = if from == to { to } else { format!("from {from} to {to}") };
            verdict.summary = format!("{counts}, {when} after the eviction.");
        }
        // A sleep moves the moment at which open connections are cut, but does not prevent it.
        let has_drain = drain >= drain::IN_CLUSTER && effective_drain == drain;
        if has_drain && of_stop.iter().all(|(_, fault)| **fault == Fault::Reset) {
            verdict.advice.push(
                "Open connections were cut when the app stopped. A longer sleep does not help with that. Make the app \
                 finish its requests and close its connections on the stop signal."
                    .to_owned(),
            );
        } else if !record.was_killed() {
            add_fix(&mut verdict, subject, last, if effective_drain == drain { drain } else { Seconds::ZERO });
        }
        let overlaps_start = of_new_pod == 0 && record.replacement_ready_at().is_some_and(|ready| last > ready);
        verdict.advice.extend(unprobed.clone().filter(|_| overlaps_start).map(|name| {
            format!(
                "The later failures may be the new pod's, and a sleep does not help with those. {}",
                add_probe(name)
            )
        }));
    }
    if record.was_killed() {
        verdict.advice.push(format!(
            "{} was killed at the end of its grace period. Make it exit on the stop signal, and then repeat the drill.",
            words::code(&record.container)
        ));
    }
    if of_new_pod > 0 {
        let what =
            format!("{} failed only after the new pod was marked ready.", words::count(of_new_pod as i64, "request"));
        let why = unprobed
            .map_or_else(|| "Its readiness probe probably passes before it can answer requests.".to_owned(), add_probe);
        verdict.advice.insert(0, format!("{what} A longer drain does not help with that. {why}"));
    }
    if unexplained > 0 {
        verdict.advice.push(format!(
            "{} did not fail at the time of the stop, so a longer drain does not help there. The app may refuse requests \
             while its hook sleeps.",
            words::count(unexplained as i64, "request")
        ));
    }
    if !matches!(route, Route::Leads(_)) {
        verdict.summary = format!("It is not known whether the URL leads to this workload. {}", verdict.summary);
    }
    verdict
}

/// Names a serving container whose pod is marked ready without a check of it.
fn without_readiness(subject: &RuleInput) -> Option<String> {
    let is_checked = |container: &Container| {
        [ProbeKind::Readiness, ProbeKind::Startup].iter().any(|kind| container.probe(*kind).is_some())
    };
    let servers = Serving::of(subject).servers;
    if servers.is_empty() {
        return (!subject.template.containers.iter().any(is_checked)).then(|| "The pod".to_owned());
    }
    let bare = servers.iter().find(|server| !is_checked(server.container))?;
    Some(format!("Container {}", words::code(&bare.container.name)))
}

fn add_probe(who: String) -> String {
    format!(
        "{who} has no readiness probe, so it gets requests before it can answer. Add one, and then repeat the drill."
    )
}

/// `failed` is in order.
fn blame<'a>(record: &Record, failed: &'a [Failure<'a>], drain: Seconds, is_unprobed: bool) -> Blame<'a> {
    let ready = record.replacement_ready_at().map_or(f64::MAX, |ready| ready - WATCH_LAG_SECONDS);
    let exit = record.exit_at().unwrap_or(f64::MAX);
    let is_one_run = |(one, _): &Failure<'_>, (next, _): &Failure<'_>| {
        let is_across_start = is_unprobed && (one.sent_at..=next.sent_at).contains(&ready);
        let answered =
            || record.requests.iter().filter(|other| other.sent_at > one.sent_at && other.sent_at < next.sent_at);
        next.sent_at - one.sent_at <= MAX_GAP_SECONDS
            && !(is_across_start && answered().count() >= MIN_ANSWERS_IN_PAUSE)
    };
    let mut blame = Blame::default();
    for run in failed.chunk_by(is_one_run) {
        let Some((first, fault)) = run.first() else { continue };
        let began = first.sent_at;
        // A slow request is cut off long after it was sent.
        let is_during_stop = began <= exit + MAX_GAP_SECONDS
            && (began >= drain.as_f64() - TIMING_ERROR_SECONDS || **fault == Fault::Reset);
        // With a readiness probe, a new pod that is ready during the old one's drain is not the suspect.
        // A busy watch can lag by more, which is assumed only where the stop cannot be the cause.
        let earliest = if is_during_stop || !is_unprobed { ready } else { ready - MAX_GAP_SECONDS };
        let follows_start = began >= earliest && (is_unprobed || exit < ready || began > exit + MAX_GAP_SECONDS);
        if follows_start {
            blame.of_new_pod += run.len();
        } else if is_during_stop {
            blame.unexplained += std::mem::replace(&mut blame.of_stop, run).len();
        } else {
            blame.unexplained += run.len();
        }
    }
    blame
}

fn add_fix(verdict: &mut Verdict, subject: &RuleInput, last_failure: f64, drain: Seconds) {
    let with_margin = last_failure + (last_failure / 2.0).max(MIN_MARGIN_SECONDS);
    let seconds = Seconds(with_margin.ceil() as i64).max(drain::IN_CLUSTER).max(drain + Seconds(1));
    let sleep = words::seconds(seconds);
    let serving = drain::serving(subject);
    let longest = serving.iter().map(|container| drain::current(container)).fold(seconds, Seconds::max);
    if let Some(advice) = drain::proxy_advice(subject, longest) {
        verdict.advice.push(format!(
            "A sleep in the app cannot help by itself. {advice} The app must also sleep for {} in its preStop hook. Repeat \
             the drill after that change, to get a fix for the app.",
            words::seconds(longest)
        ));
        return;
    }
    if serving.is_empty() {
        let unowned = Serving::of(subject).unowned.first().map(|unowned| {
            format!("{} To get a fix, name it with `--port-owner {}:CONTAINER`.", unowned.describe(), unowned.port)
        });
        let advice = format!("Make the container that serves sleep for {sleep} in its preStop hook.");
        verdict.advice.push(words::sentences(&[&advice, &unowned.unwrap_or_default()]));
        return;
    }
    let changes = drain::lengthen(subject, &serving, seconds);
    let changed = subject.with_changes(&changes);
    let is_enough = drain::serving(&changed).into_iter().all(|container| drain::current(container) >= seconds);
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
