//! The work of a Job has ended, but an ordinary container keeps its pod running.

use crate::diagnose::wording::exit_line;
use crate::diagnose::{Cause, Certainty, Diagnosis};
use crate::model::pod::{ContainerStatus, Exit};
use crate::text::words;
use crate::time::Clock;
use crate::{Container, Evidence, ObservedPod, Seconds};

/// A helper that stops by itself gets this many seconds to do so.
const TOLERANCE: Seconds = Seconds(60);
/// A container with one of these words in its name is usually a helper.
const HELPER_WORDS: [&str; 8] = ["proxy", "sidecar", "agent", "envoy", "exporter", "collector", "fluent", "filebeat"];

pub(crate) fn diagnose(evidence: &Evidence<'_>, observed: &ObservedPod<'_>, clock: &Clock) -> Vec<Diagnosis> {
    let pod = observed.pod;
    let workload = evidence.workload;
    let is_job = workload.key.kind.facts().runs_to_completion || workload.limits().runs_to_completion;
    if !is_job || !pod.is_active() || pod.stale {
        return Vec::new();
    }
    let ordinary = || pod.template.containers.iter().filter(|container| !container.sidecar);
    let is_helper = |container: &Container| {
        workload.template.container(&container.name).is_none()
            || HELPER_WORDS.iter().any(|word| container.name.contains(word))
    };
    let ending = |container: &Container| -> Option<(&ContainerStatus, &Exit)> {
        let status = pod.status(&container.name)?;
        Some((status, status.final_exit().filter(|exit| !container.restart.follows(exit.code))?))
    };
    // The first container that is no helper is taken to do the work.
    let work = ordinary().find(|container| !is_helper(container)).or(ordinary().next());
    let Some((status, exit)) = work.and_then(ending) else { return Vec::new() };
    let left: Vec<&Container> = ordinary().filter(|container| ending(container).is_none()).collect();
    let are_helpers = left.iter().all(|container| is_helper(container));
    // Another container may be doing work of its own, so it gets as long again as the first one took.
    let tolerated = if are_helpers { TOLERANCE } else { TOLERANCE.max(exit.length().unwrap_or(Seconds::ZERO)) };
    let Some(ended) = exit.finished.filter(|ended| !left.is_empty() && !clock.is_before(*ended + tolerated)) else {
        return Vec::new();
    };
    let of_container = |container: &Container| {
        let name = words::code(&container.name);
        let happens = format!("{} has ended, but {name} is still running.", words::code(&status.name));
        let (certainty, doubt) = match are_helpers {
            true => (Certainty::Likely, String::new()),
            false => (Certainty::Possible, format!("Either {name} is a helper that never exits, or it has work left.")),
        };
        let sentences = [&*happens, "The Job does not finish until all its ordinary containers exit.", &doubt];
        let advice = match workload.template.container(&container.name) {
            Some(_) => format!("Move {name} to `initContainers`, with `restartPolicy: Always`."),
            None => format!("{name} is injected. Turn on native sidecars in the tool that injects it."),
        };
        Diagnosis::new(Cause::SidecarBlocksJob, certainty, format!("{name} keeps the Job from finishing"), &sentences)
            .about(&container.name)
            .since(ended)
            .advising(&format!("{advice} The kubelet stops a native sidecar when the work ends."))
            .citing([exit_line(pod, status, exit)])
    };
    left.into_iter().filter(|container| pod.is_running(&container.name)).map(of_container).collect()
}
