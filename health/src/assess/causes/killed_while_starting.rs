//! The liveness or startup probe kills a container that never answered.

use serde_json::Value;

use super::failure::Failure;
use super::symptom::Symptom;
use super::{Cause, CauseFacts, Certainty, Cure, Diagnosis, connection_refused, owner_failed};
use crate::rules::fix;
use crate::text::reader::INT32_MAX;
use crate::text::words;
use crate::{Field, ProbeKind, Timing, timing};

pub(super) const FACTS: CauseFacts = CauseFacts {
    slug: "killed-while-starting",
    seen_when: "The liveness or startup probe kills a container that never answered",
    cure: Some(
        "5 minutes to start, or up to Knative's progress deadline. None if it has that long already, or if more time did not help before",
    ),
    cure_loosens_probe: true,
    #[cfg(test)]
    examples,
};

/// The seconds that the fix allows for a start. The real time is unknown because the start never finishes, and a large
/// budget does not slow down a quick start.
const BUDGET: i64 = 300;
const MAX_PERIOD: i64 = 5;

pub(crate) fn diagnose(failure: &Failure<'_>) -> Option<Diagnosis> {
    if !failure.symptom.is_silence() || !failure.kills_before_first_pass() {
        return None;
    }
    // An earlier life passed this check in time, so only an event can point to the start.
    if failure.event.is_none() && failure.has_passed() {
        return None;
    }
    if failure.symptom == Symptom::Refused && has_other_reason(failure) {
        return None;
    }
    let what = format!("allows {} to pass {}", timing::kill_window(failure.probe), failure.action());
    let why = match failure.symptom {
        _ if failure.may_precede_startup_probe() => "After a restart, kubelets 1.35 to 1.37 can run the liveness probe \
            before the startup probe has passed. Either that kills a slow start, or the server stops soon after its start."
            .to_owned(),
        Symptom::Unknown => {
            let caveat = Some(failure.relay_caveat()).filter(|caveat| !caveat.is_empty());
            let unknown = caveat.unwrap_or_else(|| "No event says how the check fails.".to_owned());
            format!("{unknown} Either the container starts slowly, or this is the wrong check.")
        }
        _ => format!(
            "Nothing answered in that time. Either the container starts slowly, or the port is wrong, or {}.",
            connection_refused::other_explanation(failure)
        ),
    };
    let diagnosis = failure.diagnosis(Cause::KilledWhileStarting, Certainty::Possible, &title(failure), &what, &why);
    Some(diagnosis.advising(&advice(failure)).cured_by(cure(failure)))
}

/// Returns whether something other than a slow start explains a refusal.
fn has_other_reason(failure: &Failure<'_>) -> bool {
    connection_refused::likelier_port(failure).is_some()
        || connection_refused::not_a_tcp_port(failure).is_some()
        || connection_refused::is_ipv6(failure)
}

pub(super) fn title(failure: &Failure<'_>) -> String {
    failure.title(&format!("restarts {} before it answers", words::code(failure.case.name())))
}

pub(super) fn advice(failure: &Failure<'_>) -> String {
    match owner_deadline(failure) {
        Some(deadline) if deadline < BUDGET => owner_failed::deadline_advice(deadline),
        _ if has_had_more_time(failure) => {
            "More time to start has not helped. Read the container's log to see how far the start gets.".to_owned()
        }
        _ => String::new(),
    }
}

/// Returns the seconds after which the owner removes a pod that is not ready, whatever its probes allow.
fn owner_deadline(failure: &Failure<'_>) -> Option<i64> {
    failure.case.workload.origin.as_ref()?.gives_up_after
}

fn has_had_more_time(failure: &Failure<'_>) -> bool {
    timing::kill_window(failure.probe).least >= BUDGET
        || failure.case.was_raised(failure.kind, failure.probe, |tolerance| tolerance.start_seconds)
}

/// Makes the startup probe run before the liveness probe can reach its threshold, and keeps its budget.
fn earlier_startup_probe(failure: &Failure<'_>) -> Option<Cure> {
    let startup = failure.case.subject.container.probe(ProbeKind::Startup)?;
    let period = (timing::kill_window(failure.probe).least / 2).clamp(1, MAX_PERIOD);
    let failures = fix::failures_to_bear(startup.period.saturating_mul(startup.failures), period).min(INT32_MAX);
    let summary = format!("Run the startup probe every {period} s. The time that it allows stays the same.");
    failure.case.cure(summary, &[Field::StartupProbe], |probe| {
        probe[Timing::Period.key()] = period.into();
        probe[Timing::Failures.key()] = failures.into();
    })
}

pub(crate) fn cure(failure: &Failure<'_>) -> Option<Cure> {
    if failure.may_precede_startup_probe() {
        return earlier_startup_probe(failure);
    }
    if has_had_more_time(failure) {
        return None;
    }
    let allowed = timing::kill_window(failure.probe).most;
    let budget = BUDGET.max(allowed.saturating_mul(2)).min(owner_deadline(failure).unwrap_or(i64::MAX));
    if budget <= allowed {
        return None;
    }
    let case = &failure.case;
    let probe = failure.probe;
    let summary = |action: &str| format!("If it only starts slowly, {action} {}.", words::seconds(budget));
    // The first check may run immediately, so it adds no time.
    let threshold = |period: i64| (budget.saturating_add(period - 1) / period).saturating_add(1).min(INT32_MAX);
    if failure.kind == ProbeKind::Startup {
        return case.cure(summary("let the startup probe wait"), &[Field::StartupProbe], |startup| {
            startup[Timing::Failures.key()] = threshold(probe.period).into();
        });
    }
    if case.workload.limits().reason(Some(case.name()), Field::StartupProbe, None).is_some() {
        let kind = case.workload.key.kind.title();
        let summary = format!("{} This {kind} cannot have a startup probe.", summary("delay the liveness probe by"));
        let delay = |liveness: &mut Value| liveness[Timing::Delay.key()] = budget.min(INT32_MAX).into();
        return case.cure(summary, &[Field::LivenessProbe], delay);
    }
    let mut liveness = case.in_force(Field::LivenessProbe);
    case.workload.template.container(case.name())?.spell_out_port(&mut liveness);
    let period = probe.period.min(MAX_PERIOD).max(probe.timeout);
    let copy = |startup: &mut Value| {
        let Some(mut copy) = liveness.as_object().cloned() else { return };
        copy.shift_remove(Timing::Delay.key());
        copy.insert(Timing::Period.key().to_owned(), period.into());
        copy.insert(Timing::Failures.key().to_owned(), threshold(period).into());
        *startup = copy.into();
    };
    let summary = summary("add a startup probe that allows");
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
            "a restart after which liveness runs before a rare startup probe",
            looping(with(live(), json!({"startupProbe": with(up(), json!({"periodSeconds": 60}))})), REFUSED),
        ),
        Example::new(
            "a slow start that declares only a metrics port",
            looping(with(live(), json!({"ports": [{"name": "metrics", "containerPort": 9100}]})), REFUSED),
        ),
    ]
}
