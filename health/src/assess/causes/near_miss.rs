//! The liveness probe fails from time to time, but does not reach its failure threshold.

use super::case::{Case, SETTLED, START_UP_TOLERANCE_SECONDS};
use super::probe_timeout::{longer_timeout, raise, raise_timeout};
use super::symptom::Symptom;
use super::{Cause, CauseFacts, Certainty, Diagnosis};
use crate::model::event::Signal;
use crate::model::pod::ContainerStatus;
use crate::text::words;
use crate::{Probe, ProbeKind, Time, Timing};

pub(super) const FACTS: CauseFacts = CauseFacts {
    slug: "near-miss",
    seen_when: "The liveness probe has failed at least three times, with passes between",
    cure: Some("Twice the failure threshold, unless it was raised before"),
    cure_loosens_probe: true,
    #[cfg(test)]
    examples,
};

const KIND: ProbeKind = ProbeKind::Liveness;
/// Fewer failures than this are treated as noise.
const MIN_FAILURES: u32 = 3;

pub(crate) fn diagnose(case: &Case<'_>, status: &ContainerStatus) -> Option<Diagnosis> {
    let (probe, started) = case.subject.container.probe(KIND).zip(status.running_since())?;
    let from_events = reported(case, probe, started);
    if from_events.is_none() && !counted(case, probe, started) {
        return None;
    }
    let counts = case.subject.tally(KIND).filter(|tally| tally.is_fresh(case.clock)).map(|tally| tally.counts());
    let how_often = match counts.filter(|counts| counts.failed > 0) {
        Some(counts) => {
            let checks = u64::from(counts.failed) + u64::from(counts.passed);
            format!("has failed {} of {checks} checks in the pod {}", counts.failed, words::code(&case.pod().name))
        }
        None => from_events.unwrap_or_else(|| "fails now and then".to_owned()),
    };
    let happens = format!("{} {how_often}.", case.the(KIND.field()));
    let risk = format!("The kubelet kills the container after {} in a row.", words::count(probe.failures, "failure"));
    let event = case.subject.last_event(Signal::ProbeFailed(KIND));
    let times_out = event.is_some_and(|event| Symptom::of(&probe.handler, event) == Symptom::Timeout);
    let threshold = probe.failures * 2;
    let timeout = longer_timeout(probe);
    let each = if times_out { format!(", and {} for each check", words::seconds(timeout)) } else { String::new() };
    let cure = case.cure(format!("Allow {threshold} failures in a row{each}."), &[KIND.field()], |setting| {
        raise(setting, Timing::Failures, threshold);
        if times_out {
            raise_timeout(setting, timeout);
        }
    });
    let evidence = event.map(|event| case.event_line(event)).into_iter().chain(case.counter_line(KIND));
    let diagnosis =
        Diagnosis::new(Cause::NearMiss, Certainty::Likely, "Liveness probe fails now and then", &[&happens, &risk]);
    let since = event.map_or(started, |event| event.first.max(started));
    let diagnosis = Diagnosis { probe: Some(KIND), ..diagnosis.about(case.name()).since(since).citing(evidence) };
    Some(match case.was_raised(KIND, probe, |tolerance| tolerance.failure_threshold) {
        true => diagnosis
            .advising("The failure threshold was already raised. Read the container's log to see why checks fail."),
        false => diagnosis.cured_by(cure),
    })
}

/// Returns how many seconds without a failure end the problem. `gap` is the usual time between two failures.
fn quiet(probe: &Probe, gap: i64) -> i64 {
    gap.saturating_mul(3).clamp(START_UP_TOLERANCE_SECONDS, SETTLED).max(probe.longest_span(4))
}

/// Returns whether separate counter readings show failures of this instance. Failures before the first pass belong to
/// the start-up and are ignored.
fn counted(case: &Case<'_>, probe: &Probe, started: Time) -> bool {
    let Some(tally) = case.subject.tally(KIND) else { return false };
    let batches = tally.batches();
    let after_a_pass = batches.iter().skip_while(|batch| batch.passed == 0 || batch.until <= started).skip(1);
    let recent = |until: Time| tally.read_at() - until <= SETTLED.max(probe.longest_span(20)).max(tally.lifetime());
    let failing: Vec<_> = after_a_pass.filter(|batch| batch.failed > 0 && recent(batch.until)).collect();
    let [first, .., last] = failing[..] else { return false };
    let failures = failing.iter().fold(0, |sum: u32, batch| sum.saturating_add(batch.failed));
    let gap = (last.until - first.from) / i64::from(failures);
    let seen_until = last.until + quiet(probe, gap);
    // Only a new reading can show that the failures have stopped, and in a slow sweep that takes minutes.
    failures >= MIN_FAILURES && tally.read_at() < seen_until && tally.is_fresh(case.clock)
}

fn reported(case: &Case<'_>, probe: &Probe, started: Time) -> Option<String> {
    let subject = case.subject;
    let event =
        subject.events().filter(|event| event.signal == Signal::ProbeFailed(KIND)).max_by_key(|event| event.last)?;
    // An event that began in an earlier instance also counts the failures of that instance.
    let of_this_run = event.first >= started;
    let survived =
        event.last > started + probe.delay + probe.longest_span(probe.failures).max(START_UP_TOLERANCE_SECONDS);
    let scattered = event.has_gaps(probe) || (of_this_run && i64::from(event.count) > probe.failures + 1);
    if event.count < MIN_FAILURES || !scattered || !(of_this_run || survived) {
        return None;
    }
    let span = event.last - event.first;
    let quiet = quiet(probe, span / i64::from(event.count - 1));
    let only_passes = |from: Time, until: Time| until - from.max(event.last) >= quiet;
    let calm = subject.tally(KIND).and_then(|tally| tally.batches().pop());
    let over = calm.is_some_and(|last| last.failed == 0 && only_passes(last.from, last.until));
    (!over && subject.may_go_on(event, quiet, case.clock))
        .then(|| format!("has failed at least {} times in {}", event.count, words::age(span)))
}

#[cfg(test)]
fn examples() -> Vec<super::Example> {
    use crate::assess::tests::examples::*;

    vec![
        Example::new("a near miss from events", pod(live()).ready(1).fails(Liveness, NOT_FOUND, 8, 20, 180)),
        Example::new(
            "a near miss from counters",
            [(20, 0, 100), (23, 1, 120), (26, 2, 140), (29, 3, 160), (36, 3, 195)]
                .into_iter()
                .fold(pod(live()).ready(1), |pod, (passed, failed, when)| pod.counted(Liveness, passed, failed, when)),
        ),
    ]
}
