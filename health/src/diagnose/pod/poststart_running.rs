//! The postStart hook has not returned. The hook has no timeout, and the container does not count as running until it
//! returns.

use crate::diagnose::facts::{Case, START_UP_TOLERANCE, pod_warning};
use crate::diagnose::{Cause, Certainty, Diagnosis};
use crate::model::event::Signal;
use crate::model::pod::ContainerStatus;
use crate::timing::sleep_seconds;
use crate::{Field, Seconds};

pub(crate) fn diagnose(case: &Case<'_>, status: &ContainerStatus) -> Option<Diagnosis> {
    let subject = case.subject;
    let pod = case.pod();
    let hook = subject.container.setting(Field::PostStart).filter(|_| status.running_since().is_none())?;
    let exited = status.last_exit().and_then(|exit| exit.finished);
    let started = subject.last_event(Signal::Started).filter(|event| Some(event.last) > exited);
    // Containers start in order, so a container that has not started may only be waiting for an earlier one.
    let first_hooked = pod.template.containers.iter().find(|container| container.setting(Field::PostStart).is_some());
    let creating = status.waiting_reason() == Some("ContainerCreating")
        && first_hooked.is_some_and(|first| first.name == case.name())
        && pod_warning(subject.observed).is_none();
    let since = started.map(|event| event.last).or(creating.then_some(pod.created))?;
    if pod.is_finished()
        || case.clock.is_before(since + sleep_seconds(hook.handler()).unwrap_or(Seconds::ZERO) + START_UP_TOLERANCE)
    {
        return None;
    }
    let name = case.name();
    let action = case.action(Field::PostStart);
    let hook = case.the(Field::PostStart);
    let (certainty, happens) = match started {
        Some(_) => (Certainty::Confirmed, format!("{hook} has not returned. It runs {action}.")),
        None => (
            Certainty::Possible,
            format!("{hook} runs {action}. Either the hook has not returned, or the image is still being pulled."),
        ),
    };
    let sentences = [&*happens, "Until the hook returns, the container does not count as running, and no probe runs."];
    let diagnosis = Diagnosis::new(Cause::PoststartRunning, certainty, "postStart hook has not returned", &sentences)
        .about(name)
        .since(since)
        .advising("A hook has no timeout. Make it finish by itself, or start its work in the background.")
        .citing([format!("{name} in {} has not been reported as running since {since}.", pod.name)]);
    Some(diagnosis.citing(started.map(|event| case.event_line(event))))
}
