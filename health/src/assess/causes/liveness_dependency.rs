//! The liveness probe makes the same check as the readiness probe, so an outage of another service restarts the container.

use super::failure::Failure;
use super::symptom::Symptom;
use super::{Cause, CauseFacts, Certainty, Diagnosis};
use crate::model::amendment::Amendment;
use crate::model::event::Signal;
use crate::rules::same_check;
use crate::{Field, ProbeKind};

pub(super) const FACTS: CauseFacts = CauseFacts {
    slug: "liveness-dependency",
    seen_when: "The liveness probe had passed, and now gets 5xx from the check that the readiness probe makes too",
    cure: Some("A liveness check that needs no other service"),
    cure_loosens_probe: true,
    #[cfg(test)]
    examples,
};

/// The readiness probe may reach its threshold this many seconds before the liveness probe first fails.
const READINESS_LEAD: i64 = 20;

pub(crate) fn diagnose(failure: &Failure<'_>) -> Option<Diagnosis> {
    let Symptom::Status(code @ 500..) = failure.symptom else { return None };
    let case = &failure.case;
    let container = case.subject.container;
    let is_shared =
        |kind| container.probe(kind).is_some_and(|other| same_check(container, &other.handler, &failure.probe.handler));
    // The kubelet checks liveness only after the startup probe has passed.
    let liveness_ran = failure.kind == ProbeKind::Startup
        && case.subject.last_event(Signal::ProbeFailed(ProbeKind::Liveness)).is_some();
    // A pod's `Ready` condition starts as false, so one that changed after the first failure had been true.
    let first_failure = failure.event.map(|event| event.first);
    let was_ready = !case.pod().ready
        && case.pod().ready_changed.is_some_and(|lost| {
            Some(lost + READINESS_LEAD) >= first_failure && lost - case.pod().created > READINESS_LEAD
        });
    let had_passed = failure.has_passed() || liveness_ran || was_ready;
    if !(failure.kills() && had_passed && is_shared(ProbeKind::Liveness) && is_shared(ProbeKind::Readiness)) {
        return None;
    }
    let what = format!("gets HTTP {code} from {}", failure.action());
    let why = "This check passed before. The liveness and readiness probes both use it. Either another service that the \
               check needs is down, or the container itself is broken. A restart cannot bring another service back.";
    let summary = "Make the restarts depend only on a TCP check. The readiness probe stays as it is.".to_owned();
    let cure = case.amend(summary, &restarting_fields(failure), &Amendment::ToTcp(failure.port()?));
    let diagnosis = failure.diagnosis(Cause::LivenessDependency, Certainty::Possible, TITLE, &what, why);
    Some(diagnosis.advising(ADVICE).cured_by(cure))
}

const TITLE: &str = "Liveness probe may depend on another service";
const ADVICE: &str = "Check the services that this container needs, such as its database.";

/// Returns the probes that restart the container when this check fails.
pub(super) fn restarting_fields(failure: &Failure<'_>) -> Vec<Field> {
    let container = failure.case.subject.container;
    let mut fields =
        failure.case.with_siblings(failure.kind, |other| same_check(container, other, &failure.probe.handler));
    fields.retain(|field| *field != Field::ReadinessProbe);
    fields
}

/// Replicas rarely break at the same time by themselves, so several that fail point to something that they share.
pub(super) fn weigh(diagnosis: Diagnosis) -> Diagnosis {
    if diagnosis.cause != Cause::LivenessDependency || diagnosis.pods < 2 {
        return diagnosis;
    }
    let together = format!("{} pods fail in this way, which points to a service that they share.", diagnosis.pods);
    Diagnosis { certainty: Certainty::Likely, ..diagnosis.adding(&together) }
}

#[cfg(test)]
fn examples() -> Vec<super::Example> {
    use crate::assess::tests::examples::*;

    let unavailable = "HTTP probe failed with statuscode: 503";
    let shared = || json!({"livenessProbe": up(), "readinessProbe": up()});
    vec![
        Example::new(
            "a database that went away",
            (pod(shared()).readiness(false, 180).exited(143, 0, 190, 1))
                .fails(Liveness, unavailable, 3, 179, 189)
                .killed(Liveness, 189),
        ),
        Example::new(
            "a startup probe that then fails on the same check",
            (pod(with(shared(), json!({"startupProbe": up()}))).readiness(false, 60).exited(143, 150, 163, 3))
                .fails(Liveness, unavailable, 3, 50, 60)
                .fails(Startup, unavailable, 6, 70, 162)
                .killed(Startup, 162),
        ),
    ]
}
