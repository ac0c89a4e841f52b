//! The postStart hook fails, which kills the container.

use crate::diagnose::facts::Case;
use crate::diagnose::wording::{exit_line, restarts};
use crate::diagnose::{Cause, Certainty, Diagnosis};
use crate::model::event::Signal;
use crate::model::pod::{ContainerStatus, Exit};
use crate::rules::invalid_script::script_error;
use crate::{Field, Seconds};

/// A container that is killed within this many seconds had no time to fail a probe or to crash on its own.
const IMMEDIATE_KILL: Seconds = Seconds(2);

pub(crate) fn diagnose(case: &Case<'_>, status: &ContainerStatus) -> Option<Diagnosis> {
    let hook = case.subject.container.setting(Field::PostStart)?.handler();
    // The kubelet shows a container as running only once its hook has succeeded.
    if status.running_since().is_some() {
        return None;
    }
    let event = case.subject.last_event(Signal::PostStartFailed);
    let exit = status.last_exit();
    let signalled = exit.is_some_and(|exit| Exit::is_signal(exit.code) && !exit.is_out_of_memory());
    let recorded = status.waiting_reason() == Some("PostStartHookError")
        || event.is_some_and(|event| {
            let held_back = status.restarts >= 4 && (signalled || exit.is_some_and(|exit| exit.code == 0));
            held_back || exit.is_none_or(|exit| Some(event.last + Seconds(1)) >= exit.started)
        });
    let inferred = signalled
        && status.restarts >= 4
        && exit.and_then(|exit| exit.length()).is_some_and(|seconds| seconds <= IMMEDIATE_KILL);
    if !recorded && !inferred {
        return None;
    }
    let (certainty, fails) =
        if recorded { (Certainty::Confirmed, "fails") } else { (Certainty::Likely, "probably fails") };
    let happens = format!("{} {fails}. It runs {}.", case.the(Field::PostStart), case.action(Field::PostStart));
    let syntax = script_error(hook).map(|error| format!("Its script does not parse. {error}")).unwrap_or_default();
    let sentences = [&*happens, &syntax, "The kubelet then kills the container.", &restarts(Some(status))];
    let since = event.map(|event| event.first).or(exit.and_then(|exit| exit.finished));
    let exit = exit.map(|exit| exit_line(case.pod(), status, exit));
    let evidence = event.map(|event| case.event_line(event)).into_iter().chain(exit);
    let advice = "The hook starts at the same time as the main process. If it calls the server, make it retry until the server listens.";
    let advice = if syntax.is_empty() { advice } else { "Correct the script." };
    let diagnosis = Diagnosis::new(Cause::PoststartFailed, certainty, "postStart hook fails", &sentences);
    let diagnosis = diagnosis.about(case.name()).since(since).advising(advice).citing(evidence);
    Some(diagnosis.fixed_by(case.sleep_action(Field::PostStart)))
}
