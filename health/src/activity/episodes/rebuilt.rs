//! Rebuilds a failure that ended before probescope started, from the events of pods that still exist.

use super::{Episode, comparable};
use crate::model::event::Signal;
use crate::model::pod::LONGEST_BACK_OFF;
use crate::model::symptom::Symptom;
use crate::record::ObservedContainer;
use crate::{Cause, Event, Evidence, ProbeKind, Time, redact};

pub(super) fn last_episode(evidence: &Evidence<'_>) -> Option<Episode> {
    let pods = evidence.pods().iter().filter(|observed| observed.pod.is_serving() && !observed.events.is_empty());
    let found: Vec<Episode> = pods.flat_map(|observed| observed.containers()).filter_map(of_container).collect();
    let last = found.iter().max_by_key(|episode| episode.ended)?;
    let together = || found.iter().filter(|episode| episode.ended >= Some(last.started));
    Some(Episode {
        started: together().map(|episode| episode.started).min()?,
        node: last.node.clone().filter(|_| together().all(|episode| episode.node == last.node)),
        ..last.clone()
    })
}

fn of_container(subject: ObservedContainer<'_>) -> Option<Episode> {
    let pod = subject.observed.pod;
    let status = subject.status?;
    let (recovered, running_since) = pod.ready_changed.zip(status.running_since())?;
    let longest_recovery = LONGEST_BACK_OFF + subject.container.start_allowance(true);
    let kill = subject.last_kill().filter(|kill| kill.by == ProbeKind::Liveness);
    let was_killed = kill.is_some_and(|kill| recovered - kill.latest <= longest_recovery);
    let kind = if was_killed { ProbeKind::Liveness } else { ProbeKind::Readiness };
    let probe = subject.container.probe(kind)?;
    let last = subject.last_event(Signal::ProbeFailed(kind)).filter(|event| event.last <= recovered)?;
    let slack = probe.longest_span(probe.successes + 1);
    // One event can count failures that lay hours apart, so only those that fit in a row are taken.
    let began = |event: &Event| event.first.max(event.last - probe.longest_span(i64::from(event.count) - 1));
    let mut started: Time = began(last);
    let mut failures: Vec<&Event> = subject.events().filter(|event| event.signal == last.signal).collect();
    failures.sort_by_key(|event| std::cmp::Reverse(event.last));
    for event in failures {
        if started - event.last <= slack {
            started = started.min(began(event));
        }
    }
    // Readiness fails as a matter of course while a container starts.
    let start_up = match subject.container.probe(ProbeKind::Startup) {
        Some(_) => subject.container.start_allowance(true),
        None => probe.delay + probe.longest_span(2),
    };
    let had_served = started - running_since > start_up && (recovered - last.last <= slack || subject.is_throttled());
    (was_killed || had_served).then(|| Episode {
        started,
        ended: Some(recovered),
        cause: Some(Cause::of_symptom(Symptom::of(&probe.handler, last))),
        title: Some(format!("{} probe failed", kind.title()).into()),
        node: pod.node.as_deref().map(Box::from),
        output: comparable(&redact::event(last, &pod.template), probe.handler.port().is_some()),
        is_from_events: true,
    })
}
