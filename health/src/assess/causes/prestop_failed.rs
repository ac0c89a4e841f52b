//! The preStop hook failed recently, in a pod that may be gone, and the template still has the same hook.

use serde_json::json;

use super::case::{self, Case, sleep_seconds};
use super::{Cause, CauseFacts, Certainty, Cure, Diagnosis, killed_on_stop};
use crate::assess::DEPARTED_FOR;
use crate::model::event::Signal;
use crate::text::words;
use crate::time::Clock;
use crate::timing::{Action, hook_actions};
use crate::{Evidence, Field, Handler, ObservedPod};

pub(super) const FACTS: CauseFacts = CauseFacts {
    slug: "prestop-failed",
    seen_when: "The preStop hook failed in the last 10 minutes",
    cure: Some("The `sleep` action in place of the `sleep` program. A longer grace period, if the sleep outlasts it"),
    cure_loosens_probe: false,
    #[cfg(test)]
    examples,
};

pub(crate) fn diagnose(evidence: &Evidence<'_>, observed: &ObservedPod<'_>, clock: &Clock) -> Vec<Diagnosis> {
    let cases = observed.subjects().map(|subject| Case::new(evidence, subject, clock));
    cases.filter_map(|case| of_container(&case)).collect()
}

fn of_container(case: &Case<'_>) -> Option<Diagnosis> {
    let subject = case.subject;
    let pod = case.pod();
    let hook = subject.container.setting(Field::PreStop)?.handler();
    let event = subject.last_event(Signal::PreStopFailed).filter(|_| case.runs_stored(Field::PreStop))?;
    // Each kill in a crash loop runs the hook again, even after the kubelet has stopped sending events about it.
    let looping = || {
        pod.is_active()
            && subject.last_run_kill().is_some()
            && subject.status.is_some_and(|status| case::unsettled_exit(pod, status, case.clock).is_some())
    };
    if !case.clock.is_before(event.last + DEPARTED_FOR) && !looping() {
        return None;
    }
    // A hook that stops the process and waits for it is killed with the container, and so is reported as failed.
    let outlives_process =
        hook_actions(hook).iter().skip_while(|action| **action != Action::Signal).any(Action::may_wait);
    let failed_at_once = subject.last_event(Signal::Stopping).is_some_and(|stop| event.last <= stop.last + 1);
    if outlives_process && !failed_at_once {
        return None;
    }
    let grace = pod.template.grace_seconds();
    let diagnosis = match sleep_seconds(hook).filter(|sleep| *sleep >= grace && !failed_at_once) {
        Some(sleep) => cut_off(case, sleep, grace),
        None => failed(case, hook),
    };
    Some(diagnosis.about(case.name()).since(event.first).citing([case.event_line(event)]))
}

fn cut_off(case: &Case<'_>, sleep: i64, grace: i64) -> Diagnosis {
    let happens = format!(
        "{} sleeps for {}, and the grace period is {}. The kubelet ended the hook early.",
        case.the(Field::PreStop),
        words::seconds(sleep),
        words::seconds(grace)
    );
    Diagnosis::new(Cause::PrestopFailed, Certainty::Confirmed, "preStop hook outlasts the grace period", &[&happens])
        .cured_by(killed_on_stop::longer_grace(case.workload, sleep))
}

fn failed(case: &Case<'_>, hook: &Handler) -> Diagnosis {
    let why = match (hook, sleep_seconds(hook)) {
        (Handler::Exec { .. }, Some(_)) => "The image probably does not have the program.",
        (Handler::Tcp { .. }, _) => "The kubelet cannot run a TCP hook.",
        _ => "Only the kubelet's log has the reason.",
    };
    let happens = format!("{} failed. It runs {}.", case.the(Field::PreStop), case.action(Field::PreStop));
    let sentences = [&*happens, "The kubelet stopped the container without it.", why];
    Diagnosis::new(Cause::PrestopFailed, Certainty::Confirmed, "preStop hook failed", &sentences)
        .cured_by(sleep_action(case, Field::PreStop))
}

/// Suggests the `sleep` action for a hook that only runs the `sleep` program. The API server rejects a sleep that is
/// longer than the grace period.
pub(crate) fn sleep_action(case: &Case<'_>, field: Field) -> Option<Cure> {
    let hook = case.subject.container.setting(field)?.handler();
    let fits = |seconds: &i64| (1..case.workload.template.grace_seconds()).contains(seconds);
    let seconds = sleep_seconds(hook).filter(fits).filter(|_| matches!(hook, Handler::Exec { .. }))?;
    let summary = format!("Use the `sleep` action for {}. It needs no program in the image.", words::seconds(seconds));
    case.cure(summary, &[field], |hook| *hook = json!({"sleep": {"seconds": seconds}}))
}

#[cfg(test)]
fn examples() -> Vec<super::Example> {
    use crate::assess::tests::examples::*;

    vec![
        Example::new("a failed preStop", failed_pre_stop(&["sleep", "5"])),
        Example::new("a sleep that outlasts the grace period", failed_pre_stop(&["sleep", "45"])),
        Example::new(
            "a hook that a kill ran",
            looping(with(live(), json!({"lifecycle": {"preStop": {"exec": {"command": ["drain"]}}}})), NOT_FOUND)
                .event("FailedPreStopHook", "PreStopHook failed", 3, 12, 162),
        )
        .after(Cause::BadStatus),
    ]
}
