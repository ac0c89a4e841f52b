//! Finds a probe that passes and fails in turn.

use super::{Case, SETTLED, START_UP_TOLERANCE};
use crate::model::event::Signal;
use crate::model::symptom::Symptom;
use crate::{Event, Probe, ProbeKind, Seconds, Time};

/// Fewer failures of a liveness probe than this are treated as noise.
const MIN_FAILURES: u32 = 3;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Intermittence {
    pub(crate) since: Time,
    pub(crate) measure: Measure,
    /// How the last reported check failed.
    pub(crate) symptom: Symptom,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Measure {
    /// probescope saw the pod lose its readiness this often.
    Outages { count: usize, within: Seconds },
    /// The kubelet has counted these checks.
    Counted { failed: u32, passed: u32 },
    /// An event reports at least this many failures.
    Reported { count: u32, within: Seconds },
}

impl Intermittence {
    pub(super) fn of(case: &Case<'_>, kind: ProbeKind, probe: &Probe, started: Time) -> Option<Intermittence> {
        let event = case.subject.last_event(Signal::ProbeFailed(kind));
        let (since, measure) = match kind {
            ProbeKind::Readiness => {
                watched_outages(case, probe, started).or_else(|| reported_outages(case, probe, started))?
            }
            ProbeKind::Liveness => {
                (event.map_or(started, |event| event.first.max(started)), misses(case, probe, started)?)
            }
            ProbeKind::Startup => return None,
        };
        let symptom = event.map_or(Symptom::Unknown, |event| Symptom::of(&probe.handler, event));
        Some(Intermittence { since, measure, symptom })
    }
}

fn reported(event: &Event) -> Measure {
    Measure::Reported { count: event.count, within: event.last - event.first }
}

/// Returns how long a container must stay ready to count as stable.
fn calm(probe: &Probe) -> Seconds {
    probe.longest_span(2 * (probe.failures + probe.successes)).clamp(START_UP_TOLERANCE, SETTLED)
}

/// Returns how long an outage may last before the pod counts as down, and no longer as flapping.
fn short_outage(probe: &Probe) -> Seconds {
    probe.longest_span(2 * (probe.failures + probe.successes)).clamp(START_UP_TOLERANCE / 2, SETTLED)
}

/// Returns the readiness probe's events of this life that have passes between their failures.
fn events_with_gaps<'a>(case: &Case<'a>, probe: &Probe, started: Time) -> impl Iterator<Item = &'a Event> {
    let end_of_start = started + probe.delay + probe.longest_span(2);
    let failures = case.subject.events().filter(|event| event.signal == Signal::ProbeFailed(ProbeKind::Readiness));
    failures.filter(move |event| {
        let count = i64::from(event.count);
        // Failures during start-up followed by a single outage would also leave a gap.
        let enough = if event.first > end_of_start { probe.failures + 1 } else { 6 * probe.failures.max(3) };
        let is_frequent = count >= enough && (event.last - event.first) / count <= calm(probe);
        event.first >= started && is_frequent && event.has_gaps(probe)
    })
}

fn watched_outages(case: &Case<'_>, probe: &Probe, started: Time) -> Option<(Time, Measure)> {
    let changes: Vec<_> = case.subject.observed.memory?.readiness_changes(case.pod(), case.name()).collect();
    let last = changes.last()?;
    let recent: Vec<_> =
        changes.iter().filter(|change| change.at >= started && last.at - change.at <= SETTLED).collect();
    let outages: Vec<(Time, Time)> =
        recent.windows(2).filter(|pair| !pair[0].ready && pair[1].ready).map(|pair| (pair[0].at, pair[1].at)).collect();
    // A pod that has come back only once may now be down for good.
    let [(first, _), .., (latest, _)] = outages[..] else { return None };
    let cycle = (latest - first) / (i64::try_from(outages.len()).ok()? - 1);
    let longest = outages.iter().map(|(from, until)| *until - *from).max()?;
    let next_change_within =
        if last.ready { calm(probe).max(cycle + cycle / 2) } else { short_outage(probe).max(longest * 2) };
    if !case.clock.is_before(last.at + next_change_within) {
        return None;
    }
    // The memory holds only the last changes, and an event keeps the time of the first failure.
    let since = events_with_gaps(case, probe, started).map(|event| event.first).fold(first, Time::min);
    let count = recent.iter().filter(|change| !change.ready).count();
    Some((since, Measure::Outages { count, within: last.at - first }))
}

/// Infers flapping for a pod that has not been watched for long, from an event with gaps and a recent change of
/// readiness.
fn reported_outages(case: &Case<'_>, probe: &Probe, started: Time) -> Option<(Time, Measure)> {
    let pod = case.pod();
    let changed = pod.ready_changed.filter(|_| pod.has_been_ready())?;
    let event = events_with_gaps(case, probe, started).find(|event| changed - event.last <= SETTLED)?;
    // A gap shows two outages. If the second is the present one, the pod may be down for good.
    let has_ended_twice = pod.ready || changed > event.last + probe.longest_span(probe.failures);
    let was_unwatched = |since: Time| event.first < since && case.clock.is_before(since + calm(probe) * 2);
    let is_best_source = case.subject.observed.memory.is_none_or(|memory| was_unwatched(memory.watched_since()));
    let next_change_within = if pod.ready { calm(probe) } else { short_outage(probe) };
    let goes_on = has_ended_twice && is_best_source && case.clock.is_before(changed + next_change_within);
    goes_on.then(|| (event.first, reported(event)))
}

/// Returns how often a liveness probe fails, if it does so now and then.
fn misses(case: &Case<'_>, probe: &Probe, started: Time) -> Option<Measure> {
    let event = reported_misses(case, probe, started);
    if event.is_none() && !has_counted_misses(case, probe, started) {
        return None;
    }
    let tally = case.subject.tally(ProbeKind::Liveness).filter(|tally| tally.is_fresh(case.clock));
    let counts = tally.map(|tally| tally.counts()).filter(|counts| counts.failed > 0);
    counts.map(|counts| Measure::Counted { failed: counts.failed, passed: counts.passed }).or(event.map(reported))
}

/// Returns how long a time without a failure ends the problem. `gap` is the usual time between two failures.
fn quiet(probe: &Probe, gap: Seconds) -> Seconds {
    (gap * 3).clamp(START_UP_TOLERANCE, SETTLED).max(probe.longest_span(4))
}

/// Returns whether separate counter readings show failures of this life. Failures before the first pass belong to the
/// start-up and are ignored.
fn has_counted_misses(case: &Case<'_>, probe: &Probe, started: Time) -> bool {
    let Some(tally) = case.subject.tally(ProbeKind::Liveness) else { return false };
    let batches = tally.batches();
    let after_a_pass = batches.iter().skip_while(|batch| batch.passed == 0 || batch.until <= started).skip(1);
    let window = SETTLED.max(probe.longest_span(20)).max(tally.lifetime());
    let failing: Vec<_> =
        after_a_pass.filter(|batch| batch.failed > 0 && tally.read_at() - batch.until <= window).collect();
    let [first, .., last] = failing[..] else { return false };
    // Failures with no pass after the first are on their way to a kill.
    if !batches.iter().any(|batch| batch.passed > 0 && batch.from >= first.until) {
        return false;
    }
    let failures = failing.iter().fold(0, |sum: u32, batch| sum.saturating_add(batch.failed));
    let gap = (last.until - first.from) / i64::from(failures);
    // Only a new reading can show that the failures have stopped, and in a slow sweep that takes minutes.
    let goes_on = tally.read_at() < last.until + quiet(probe, gap);
    failures >= MIN_FAILURES && goes_on && tally.is_fresh(case.clock)
}

fn reported_misses<'a>(case: &Case<'a>, probe: &Probe, started: Time) -> Option<&'a Event> {
    let subject = case.subject;
    let event = subject.last_event(Signal::ProbeFailed(ProbeKind::Liveness))?;
    // An event that began in an earlier life also counts the failures of that life.
    let is_of_this_life = event.first >= started;
    let kills = subject.last_event(Signal::Condemned(ProbeKind::Liveness)).map_or(0, |kills| i64::from(kills.count));
    let failures_of_kills = (kills + 1).saturating_mul(probe.failures);
    let has_survived = event.last > started + probe.delay + probe.longest_span(probe.failures).max(START_UP_TOLERANCE)
        && i64::from(event.count) > failures_of_kills;
    let exceeds_threshold = is_of_this_life && i64::from(event.count) > probe.failures + 1;
    let has_passes_between = event.has_gaps(probe) || exceeds_threshold;
    if event.count < MIN_FAILURES || !has_passes_between || !(is_of_this_life || has_survived) {
        return None;
    }
    let quiet = quiet(probe, (event.last - event.first) / i64::from(event.count - 1));
    let last_batch = subject.tally(ProbeKind::Liveness).and_then(|tally| tally.batches().pop());
    let is_over = last_batch.is_some_and(|last| last.failed == 0 && last.until - last.from.max(event.last) >= quiet);
    (!is_over && subject.may_go_on(event, quiet, case.clock)).then_some(event)
}
