//! The kubelet is stopping the container after a failed probe, and is waiting for a long grace period to end.

use super::case::{Case, sleep_seconds};
use super::{Cause, CauseFacts, Certainty, Diagnosis};
use crate::model::template::DEFAULT_GRACE;
use crate::text::words;
use crate::{Field, ProbeKind, Time};

pub(super) const FACTS: CauseFacts = CauseFacts {
    slug: "stuck-terminating",
    seen_when: "A probe has had the container stopped, and its grace period is over 30 s",
    cure: Some("A grace period on the probe"),
    cure_loosens_probe: false,
    #[cfg(test)]
    examples,
};

/// A process that handles the stop signal usually exits within this many seconds.
const USUAL_STOP: i64 = 5;
const TIME_TO_STOP: i64 = 10;

pub(crate) fn diagnose(case: &Case<'_>, kind: ProbeKind, condemned: Time) -> Option<Diagnosis> {
    let grace = case.subject.grace_after(case.subject.container.probe(kind)?);
    let hook = case.subject.container.setting(Field::PreStop).map(|hook| sleep_seconds(hook.handler()));
    let sleep = hook.flatten().unwrap_or(0);
    if grace <= DEFAULT_GRACE || case.clock.is_before(condemned + sleep.min(DEFAULT_GRACE) + USUAL_STOP) {
        return None;
    }
    let name = words::code(case.name());
    let label = kind.field().label();
    let until = condemned + grace;
    let why = match hook {
        Some(_) => "Either its preStop hook is still running, or it ignores the stop signal.",
        None => "It has not exited after the stop signal.",
    };
    let happens = format!("The kubelet is stopping {name}, because its {label} failed.");
    let wait = format!("The restart waits for the end of the grace period of {}.", words::seconds(grace));
    let (shorter, caveat) = match hook {
        Some(None) => (DEFAULT_GRACE, " Check that its preStop hook needs no longer."),
        _ => (sleep.saturating_add(TIME_TO_STOP), ""),
    };
    let cure = format!("Give it {} to stop when the {label} kills it.{caveat}", words::seconds(shorter));
    let cure = case.cure(cure, &[kind.field()], |probe| probe[Field::Grace.key()] = shorter.into());
    let heeded = !case.pod().template.ends_with(case.subject.container);
    let evidence = format!("The stop of {} began at {condemned}. SIGKILL follows at {until}.", case.pod().name);
    let title = format!("Restart of {name} waits for a long grace period");
    let diagnosis = Diagnosis::new(Cause::StuckTerminating, Certainty::Confirmed, title, &[&happens, why, &wait]);
    let diagnosis =
        Diagnosis { until: Some(until), probe: Some(kind), ..diagnosis.about(case.name()).since(condemned) };
    Some(diagnosis.citing([evidence]).cured_by(cure.filter(|_| shorter < grace && heeded)))
}

#[cfg(test)]
fn examples() -> Vec<super::Example> {
    use crate::assess::tests::examples::*;

    vec![
        Example::new(
            "a long grace period",
            (pod(live()).ready(1).patch(json!({"spec": {"terminationGracePeriodSeconds": 600}})))
                .fails(Liveness, NOT_FOUND, 3, 2, 12)
                .killed(Liveness, 12),
        )
        .after(Cause::BadStatus),
        Example::new(
            "a long grace period once kills leave no event",
            (pod(live()).patch(json!({"spec": {"terminationGracePeriodSeconds": 600}})))
                .exited(137, -513, 99, 12)
                .running(100)
                .ready(101)
                .fails(Liveness, NOT_FOUND, 39, -7_000, 112),
        )
        .after(Cause::BadStatus),
        Example::new(
            "a long grace period from counters alone",
            (pod(live()).ready(1).patch(json!({"spec": {"terminationGracePeriodSeconds": 600}})))
                .counted(Liveness, 20, 0, 100)
                .counted(Liveness, 20, 3, 120)
                .counted(Liveness, 20, 3, 195),
        )
        .after(Cause::ProbeFailing),
    ]
}
