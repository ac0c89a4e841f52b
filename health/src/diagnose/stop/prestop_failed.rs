//! The preStop hook failed recently, in a pod that may be gone, and the template still has the same hook.

use crate::diagnose::facts::Case;
use crate::diagnose::fix::longer_grace;
use crate::diagnose::{Cause, Certainty, Diagnosis};
use crate::model::event::Signal;
use crate::record::deleted::LAST_STATE_LIFETIME;
use crate::text::words;
use crate::timing::sleep_seconds;
use crate::timing::{Action, hook_actions};
use crate::{Field, Handler, Seconds};

pub(crate) fn diagnose(case: &Case<'_>) -> Option<Diagnosis> {
    let subject = case.subject;
    let pod = case.pod();
    let hook = subject.container.setting(Field::PreStop)?.handler();
    let event = subject.last_event(Signal::PreStopFailed).filter(|_| case.runs_stored(Field::PreStop))?;
    // Each kill in a crash loop runs the hook again, even after the kubelet has stopped sending events about it.
    let looping = || pod.is_active() && subject.last_kill().is_some() && case.unsettled_exit().is_some();
    if !case.clock.is_before(event.last + LAST_STATE_LIFETIME) && !looping() {
        return None;
    }
    // A hook that stops the process and waits for it is killed with the container, and so is reported as failed.
    let outlives_process =
        hook_actions(hook).iter().skip_while(|action| **action != Action::Signal).any(Action::may_wait);
    let failed_at_once = subject.last_event(Signal::Stopping).is_some_and(|stop| event.last <= stop.last + Seconds(1));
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

fn cut_off(case: &Case<'_>, sleep: Seconds, grace: Seconds) -> Diagnosis {
    let happens = format!(
        "{} sleeps for {}, and the grace period is {}. The kubelet ended the hook early.",
        case.the(Field::PreStop),
        words::seconds(sleep),
        words::seconds(grace)
    );
    Diagnosis::new(Cause::PrestopFailed, Certainty::Confirmed, "preStop hook outlasts the grace period", &[&happens])
        .fixed_by(longer_grace(case.workload, sleep))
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
        .fixed_by(case.sleep_action(Field::PreStop))
}
