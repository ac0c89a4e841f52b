//! The liveness or startup probe kills a container that never answered.

use serde_json::Value;

use super::failure::{Failure, Stage};
use super::symptom::Symptom;
use super::{Cause, CauseFacts, Cure, Diagnosis, case, connection_refused};
use crate::text::reader::INT32_MAX;
use crate::text::words;
use crate::{Field, ProbeKind, Timing, timing};

pub(super) const FACTS: CauseFacts = CauseFacts {
    slug: "killed-while-starting",
    seen_when: "The liveness or startup probe kills a container that never answered",
    cure: Some("A startup budget of at least 5 minutes"),
    cure_loosens_probe: true,
    #[cfg(test)]
    examples,
};

/// The smallest startup budget to suggest, in seconds. The real start time is unknown because the start never finishes,
/// and a large budget does not slow down a quick start.
const BUDGET: i64 = 300;
const MAX_PERIOD: i64 = 5;

pub(crate) fn diagnose(failure: &Failure<'_>) -> Option<Diagnosis> {
    if !failure.symptom.is_silence() || !failure.kills_before_first_pass() {
        return None;
    }
    if failure.symptom == Symptom::Refused && connection_refused::likelier_port(failure).is_some() {
        return None;
    }
    let case = &failure.case;
    let window = timing::kill_window(failure.probe);
    let kills = if failure.stage == (Stage::Killing { recorded: true }) { "kills" } else { "probably kills" };
    let action = case.action(failure.kind.field());
    let (before, doubt) = match failure.symptom {
        Symptom::Unknown => {
            ("it passes", format!("no event says why, so it is slow to start or {action} is the wrong check"))
        }
        _ => ("it answers", format!("it needs longer, unless it will never answer {action}")),
    };
    let label = failure.kind.field().label();
    let name = case.name();
    let restarts = case::restarts(case.subject.status);
    let summary = format!("The {label} {kills} {name} {window} after it starts, before {before}{restarts}; {doubt}.");
    let diagnosis = case.diagnosis(Cause::KilledWhileStarting, Some(failure.kind), summary);
    Some(diagnosis.citing(failure.evidence()).cured_by(cure(failure)))
}

pub(crate) fn cure(failure: &Failure<'_>) -> Option<Cure> {
    let budget = BUDGET.max(timing::kill_window(failure.probe).most.saturating_mul(2));
    let case = &failure.case;
    let probe = failure.probe;
    // The first check may run immediately, so it adds no time.
    let threshold = |period: i64| (budget.saturating_add(period - 1) / period).saturating_add(1).min(INT32_MAX);
    if failure.kind == ProbeKind::Startup {
        let summary = format!("Let the startup probe wait {}.", words::seconds(budget));
        return case.cure(summary, &[Field::StartupProbe], |startup| {
            startup[Timing::Failures.key()] = threshold(probe.period).into();
        });
    }
    if case.workload.limits().reason(Some(case.name()), Field::StartupProbe, None).is_some() {
        let summary = format!(
            "Delay the liveness probe by {}, since this {} can hold no startup probe.",
            words::seconds(budget),
            case.workload.key.kind.title()
        );
        let delay = |liveness: &mut Value| liveness[Timing::Delay.key()] = budget.min(INT32_MAX).into();
        return case.cure(summary, &[Field::LivenessProbe], delay);
    }
    let mut liveness = case.in_force(Field::LivenessProbe);
    case.workload.template.container(case.name())?.spell_out_port(&mut liveness);
    let period = probe.period.min(MAX_PERIOD).max(probe.timeout);
    let summary = format!("Add a startup probe that allows {}.", words::seconds(budget));
    let copy = |startup: &mut Value| {
        let Some(mut copy) = liveness.as_object().cloned() else { return };
        copy.shift_remove(Timing::Delay.key());
        copy.insert(Timing::Period.key().to_owned(), period.into());
        copy.insert(Timing::Failures.key().to_owned(), threshold(period).into());
        *startup = copy.into();
    };
    case.cure(summary, &[Field::StartupProbe], copy).filter(|_| case.runs_stored(Field::LivenessProbe))
}

#[cfg(test)]
fn examples() -> Vec<super::Example> {
    use crate::assess::tests::examples::*;

    vec![
        Example::new("a slow start", slow_start()),
        Example::new("a slow start with events gone", pod(live()).exited(137, 150, 163, 9)),
        Example::new(
            "a kill whose event is late",
            pod(live()).exited(143, 180, 193, 1).fails(Liveness, REFUSED, 2, 182, 187),
        ),
        Example::new(
            "a slow start that comes up while it is being killed",
            (pod(with(live(), json!({"readinessProbe": up()}))).running(175).ready(195))
                .fails(Liveness, REFUSED, 3, 177, 187)
                .killed(Liveness, 187),
        ),
        Example::new(
            "a slow start that declares only a metrics port",
            looping(with(live(), json!({"ports": [{"name": "metrics", "containerPort": 9100}]})), REFUSED),
        ),
    ]
}
