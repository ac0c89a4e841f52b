//! Readiness keeps changing.

use super::case::{Case, SETTLED, START_UP_TOLERANCE_SECONDS};
use super::{Cause, CauseFacts, Diagnosis};
use crate::model::event::Signal;
use crate::model::pod::ContainerStatus;
use crate::text::words;
use crate::{Probe, ProbeKind, Time};

pub(super) const FACTS: CauseFacts = CauseFacts {
    slug: "flapping",
    seen_when: "Readiness was lost at least twice in 10 minutes, and is still changing",
    cure: None,
    cure_loosens_probe: false,
    #[cfg(test)]
    examples,
};

const KIND: ProbeKind = ProbeKind::Readiness;

pub(crate) fn diagnose(case: &Case<'_>, status: &ContainerStatus) -> Option<Diagnosis> {
    let (probe, started) = case.subject.container.probe(KIND).zip(status.running_since())?;
    let how_often = watched(case, probe, started).or_else(|| inferred(case, probe, started))?;
    let summary = format!(
        "The readiness of {} keeps changing, so the pod goes in and out of service: {} {how_often}.",
        case.name(),
        case.action(KIND.field()),
    );
    let event = case.subject.last_trouble(KIND).map(|event| case.event_line(event));
    Some(case.diagnosis(Cause::Flapping, Some(KIND), summary).citing(event).citing(case.counter_line(KIND)))
}

/// Returns how many seconds a container must stay ready, or stay unready, to count as stable.
fn calm(probe: &Probe) -> i64 {
    probe.longest_span(2 * (probe.failures + probe.successes)).clamp(START_UP_TOLERANCE_SECONDS, SETTLED)
}

fn watched(case: &Case<'_>, probe: &Probe, started: Time) -> Option<String> {
    let changes: Vec<_> = case.subject.observed.history?.readiness_changes(case.pod(), case.name()).collect();
    let last = changes.last()?.at;
    let recent = |at: Time| at >= started && last - at <= SETTLED;
    let losses: Vec<_> =
        changes.iter().filter(|change| !change.ready && recent(change.at)).map(|change| change.at).collect();
    let cycles = i64::try_from(losses.len()).ok()?.checked_sub(1).filter(|cycles| *cycles > 0)?;
    let first = *losses.first()?;
    let cycle = (*losses.last()? - *losses.first()?) / cycles;
    let goes_on = case.clock.is_before(last + calm(probe).max(cycle + cycle / 2));
    goes_on.then(|| format!("has taken it out {} times in {}", losses.len(), words::age(last - first)))
}

/// Infers flapping for a pod that has not been watched for long. The signs are failures with passes between them, and a
/// recent change of readiness.
fn inferred(case: &Case<'_>, probe: &Probe, started: Time) -> Option<String> {
    let pod = case.pod();
    let changed = pod.ready_changed.filter(|_| pod.has_been_ready())?;
    let start_up = started + probe.delay + probe.longest_span(2);
    let event = case.subject.events().find(|event| {
        let count = i64::from(event.count);
        // Failures during start-up followed by a single outage would also leave a gap.
        let enough = if event.first > start_up { probe.failures + 1 } else { 6 * probe.failures.max(3) };
        event.signal == Signal::ProbeFailed(KIND)
            && event.first >= started
            && count >= enough
            && event.has_gaps(probe)
            && changed - event.last <= SETTLED
            && (event.last - event.first) / count <= calm(probe)
    })?;
    let unwatched = |since: Time| event.first < since && case.clock.is_before(since + 2 * calm(probe));
    let applies = case.subject.observed.history.is_none_or(|history| unwatched(history.watched_since()));
    (applies && case.clock.is_before(changed + calm(probe))).then(|| {
        format!("has failed on and off, at least {} times in {}", event.count, words::age(event.last - event.first))
    })
}

#[cfg(test)]
fn examples() -> Vec<super::Example> {
    use crate::assess::tests::examples::*;

    vec![
        Example::new(
            "flapping that was watched",
            [(true, 5), (false, 140), (true, 150), (false, 170), (true, 180)]
                .into_iter()
                .fold(pod(json!({"readinessProbe": up()})), |pod, (ready, when)| pod.turns(ready, when)),
        ),
        Example::new(
            "flapping from events alone",
            pod(json!({"readinessProbe": up()})).ready(190).fails(Readiness, NOT_FOUND, 12, 60, 185),
        ),
    ]
}
