//! The preStop hook failed recently, in a pod that may be gone, and the template still has the same hook.

use crate::diagnose::facts::Case;
use crate::diagnose::fix::longer_grace;
use crate::diagnose::wording::event_line;
use crate::diagnose::{Cause, Certainty, Diagnosis};
use crate::model::event::Signal;
use crate::record::deleted::LAST_STATE_LIFETIME;
use crate::rules::invalid_script::script_error;
use crate::text::words;
use crate::time::Clock;
use crate::timing::sleep_seconds;
use crate::timing::{Action, hook_actions};
use crate::{Evidence, Field, Handler, Seconds};

const ENDS_WITH_PROCESS: &str = "The hook sends a signal to the main process, and then waits. When that process exits, \
    the hook is killed with the container, and the kubelet reports `FailedPreStopHook`. The server stops while requests \
    may still arrive.";
const SLEEP_FIRST: &str = "Let the hook sleep for some seconds before it sends the signal.";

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
    let failed_at_once = subject.last_event(Signal::Stopping).is_some_and(|stop| event.last <= stop.last + Seconds(1));
    let grace = pod.template.grace_seconds();
    let diagnosis = match (stops_process(hook), sleep_seconds(hook).filter(|sleep| *sleep >= grace && !failed_at_once))
    {
        // The traffic has drained by then, so only the event is wrong.
        (Some(Stop::AfterWait), _) if !failed_at_once => return None,
        (Some(Stop::AtOnce), _) => stopped_process(case, failed_at_once),
        (_, Some(sleep)) => cut_off(case, sleep, grace),
        (_, None) => failed(case, hook),
    };
    Some(diagnosis.about(case.name()).since(event.first).citing([case.event_line(event)]))
}

/// Diagnoses the events of pods that were gone when probescope started. Which hook those pods had is not known.
pub(crate) fn of_unseen_pods(evidence: &Evidence<'_>, clock: &Clock) -> Option<Diagnosis> {
    let template = &evidence.workload.template;
    let event = evidence.failed_hooks_of_unseen.iter().max_by_key(|event| event.last)?;
    let container = template.container(event.container.as_deref()?)?;
    let hook = container.setting(Field::PreStop)?.handler();
    if stops_process(hook) == Some(Stop::AfterWait) || !clock.is_before(event.last + LAST_STATE_LIFETIME) {
        return None;
    }
    let name = words::code(&container.name);
    let happens =
        format!("The preStop hook of {name} failed when pod {} was deleted.", words::code(&event.subject_name));
    let (why, advice) = match stops_process(hook) {
        Some(_) => (ENDS_WITH_PROCESS.to_owned(), SLEEP_FIRST),
        None => (why_it_fails(hook), ""),
    };
    let unknown = "That pod is gone, so the hook may have been changed since.";
    let diagnosis =
        Diagnosis::new(Cause::PrestopFailed, Certainty::Likely, "preStop hook failed", &[&happens, &why, unknown]);
    Some(diagnosis.about(&container.name).since(event.first).advising(advice).citing([event_line(event, template)]))
}

/// When a hook signals the main process, and then waits. It is killed with the container, and so is reported as failed.
#[derive(Clone, Copy, Eq, PartialEq)]
enum Stop {
    AtOnce,
    AfterWait,
}

fn stops_process(hook: &Handler) -> Option<Stop> {
    let actions = if script_error(hook).is_some() { Vec::new() } else { hook_actions(hook) };
    let (before, after) = actions.split_at(actions.iter().position(|action| *action == Action::Signal)?);
    let stop = if before.iter().any(Action::may_wait) { Stop::AfterWait } else { Stop::AtOnce };
    after.iter().any(Action::may_wait).then_some(stop)
}

fn stopped_process(case: &Case<'_>, failed_at_once: bool) -> Diagnosis {
    let runs = format!("{} runs {}.", case.the(Field::PreStop), case.action(Field::PreStop));
    let doubt = if failed_at_once { "It ended at once, so its first command may also have failed." } else { "" };
    let title = "preStop hook stops the main process at once";
    Diagnosis::new(Cause::PrestopFailed, Certainty::Likely, title, &[&runs, ENDS_WITH_PROCESS, doubt])
        .advising(SLEEP_FIRST)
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

fn why_it_fails(hook: &Handler) -> String {
    if let Some(error) = script_error(hook) {
        return format!("Its script does not parse. {error}");
    }
    let why = match (hook, sleep_seconds(hook)) {
        (Handler::Exec { .. }, Some(_)) => "The image probably does not have the program.",
        (Handler::Tcp { .. }, _) => "The kubelet cannot run a TCP hook.",
        _ => "Only the kubelet's log has the reason.",
    };
    why.to_owned()
}

fn failed(case: &Case<'_>, hook: &Handler) -> Diagnosis {
    let happens = format!("{} failed. It runs {}.", case.the(Field::PreStop), case.action(Field::PreStop));
    let sentences = [&*happens, "The kubelet then stopped the container.", &why_it_fails(hook)];
    let title = if script_error(hook).is_some() { "preStop hook has a syntax error" } else { "preStop hook failed" };
    Diagnosis::new(Cause::PrestopFailed, Certainty::Confirmed, title, &sentences)
        .fixed_by(case.sleep_action(Field::PreStop))
}
