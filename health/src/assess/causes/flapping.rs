//! Readiness keeps changing.

use super::case::{Case, SETTLED, START_UP_TOLERANCE_SECONDS};
use super::{Cause, CauseFacts, Certainty, Diagnosis};
use crate::model::event::Signal;
use crate::model::pod::ContainerStatus;
use crate::text::words;
use crate::{Probe, ProbeKind, Time};

pub(super) const FACTS: CauseFacts = CauseFacts {
    slug: "flapping",
    seen_when: "The pod lost and regained its readiness at least twice in 10 minutes, and that is still changing",
    cure: None,
    cure_loosens_probe: false,
    #[cfg(test)]
    examples,
};

const KIND: ProbeKind = ProbeKind::Readiness;

pub(crate) fn diagnose(case: &Case<'_>, status: &ContainerStatus) -> Option<Diagnosis> {
    let (probe, started) = case.subject.container.probe(KIND).zip(status.running_since())?;
    let (certainty, since, how_often) = watched(case, probe, started).or_else(|| inferred(case, probe, started))?;
    let happens =
        format!("{} passes and fails in turn. It checks {}.", case.the(KIND.field()), case.action(KIND.field()));
    let diagnosis =
        Diagnosis::new(Cause::Flapping, certainty, "Pod goes in and out of service", &[&happens, &how_often]);
    let diagnosis = Diagnosis { probe: Some(KIND), ..diagnosis.about(case.name()).since(since) };
    let event = case.subject.last_trouble(KIND).map(|event| case.event_line(event));
    let advice =
        "Read the container's log at those times. Look for overload, or for another service that the check needs.";
    Some(diagnosis.advising(advice).citing(event).citing(case.counter_line(KIND)))
}

/// Returns how many seconds a container must stay ready, or stay unready, to count as stable.
fn calm(probe: &Probe) -> i64 {
    probe.longest_span(2 * (probe.failures + probe.successes)).clamp(START_UP_TOLERANCE_SECONDS, SETTLED)
}

/// Returns how many seconds an outage may last before the pod counts as down, and no longer as flapping.
fn short_outage(probe: &Probe) -> i64 {
    probe.longest_span(2 * (probe.failures + probe.successes)).clamp(START_UP_TOLERANCE_SECONDS / 2, SETTLED)
}

fn watched(case: &Case<'_>, probe: &Probe, started: Time) -> Option<(Certainty, Time, String)> {
    let changes: Vec<_> = case.subject.observed.history?.readiness_changes(case.pod(), case.name()).collect();
    let last = changes.last()?;
    let recent: Vec<_> =
        changes.iter().filter(|change| change.at >= started && last.at - change.at <= SETTLED).collect();
    let outages: Vec<(Time, Time)> =
        recent.windows(2).filter(|pair| !pair[0].ready && pair[1].ready).map(|pair| (pair[0].at, pair[1].at)).collect();
    // A pod that has come back only once may now be down for good.
    let [(first, _), .., (latest, _)] = outages[..] else { return None };
    let cycle = (latest - first) / (i64::try_from(outages.len()).ok()? - 1);
    let longest = outages.iter().map(|(from, until)| *until - *from).max()?;
    let time_limit = if last.ready { calm(probe).max(cycle + cycle / 2) } else { short_outage(probe).max(2 * longest) };
    let losses = recent.iter().filter(|change| !change.ready).count();
    let how_often = format!("The pod became unready {losses} times in {}.", words::age(last.at - first));
    case.clock.is_before(last.at + time_limit).then_some((Certainty::Confirmed, first, how_often))
}

/// Infers flapping for a pod that has not been watched for long. The signs are failures with passes between them, and a
/// recent change of readiness.
fn inferred(case: &Case<'_>, probe: &Probe, started: Time) -> Option<(Certainty, Time, String)> {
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
    let time_limit = if pod.ready { calm(probe) } else { short_outage(probe) };
    let how_often = format!("It failed at least {} times in {}.", event.count, words::age(event.last - event.first));
    (applies && case.clock.is_before(changed + time_limit)).then_some((Certainty::Likely, event.first, how_often))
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
