//! A proxy reports one readiness for several containers, and any of them may be the one that is not ready.

use crate::diagnose::wording::event_line;
use crate::diagnose::{Cause, Certainty, Diagnosis};
use crate::model::event::Signal;
use crate::text::words;
use crate::{ObservedPod, ProbeKind};

pub(crate) fn diagnose(observed: &ObservedPod<'_>) -> Option<Diagnosis> {
    let pod = observed.pod;
    let containers = pod.template.sharing_readiness();
    let proxy = containers.first()?.reporter(ProbeKind::Readiness);
    pod.status(proxy).filter(|status| !status.ready && status.running_since().is_some())?;
    let names = words::list(containers.iter().map(|container| words::code(&container.name)));
    let happens = format!("{} runs the readiness probes of {names}, and gives one result for all.", words::code(proxy));
    let title = "A readiness probe fails, and its container is not known";
    let sentences = [&happens, "At least one of them fails. The pod is not ready."];
    let diagnosis = Diagnosis::new(Cause::ProbeFailing, Certainty::Possible, title, &sentences);
    let failures = observed.events.iter().filter(|event| event.signal == Signal::ProbeFailed(ProbeKind::Readiness));
    let line = failures.max_by_key(|event| event.last).map(|event| event_line(event, &pod.template));
    let diagnosis = diagnosis.since(pod.ready_changed).advising("Investigate, to check each container.").citing(line);
    Some(Diagnosis { probe: Some(ProbeKind::Readiness), ..diagnosis })
}
