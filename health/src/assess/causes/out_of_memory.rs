//! The kernel kills the container for using too much memory. The exit code is the same as after a kill by a probe, but
//! the reason differs.

use super::{Cause, CauseFacts, Diagnosis, case};
use crate::Pod;
use crate::model::pod::{ContainerStatus, Exit};

pub(super) const FACTS: CauseFacts = CauseFacts {
    slug: "out-of-memory",
    seen_when: "The container is killed for its memory use",
    cure: None,
    cure_loosens_probe: false,
    #[cfg(test)]
    examples,
};

pub(crate) fn diagnose(pod: &Pod, status: &ContainerStatus, exit: &Exit) -> Option<Diagnosis> {
    if !exit.is_out_of_memory() {
        return None;
    }
    let name = &status.name;
    let limit = pod.template.container(name).and_then(|container| container.memory_limit.as_ref());
    let limit = limit.map(|limit| format!(" at its limit of {limit}")).unwrap_or_default();
    let after = case::after(exit);
    let restarts = case::restarts(Some(status));
    let summary = format!("{name} runs out of memory{limit} and is killed{after}{restarts}; no probe is at fault.");
    Some(Diagnosis::new(Cause::OutOfMemory, Some(name), summary).citing([case::exit_line(pod, status, exit)]))
}

#[cfg(test)]
fn examples() -> Vec<super::Example> {
    use crate::assess::tests::examples::*;

    vec![Example::new(
        "too little memory",
        (pod(with(live(), json!({"resources": {"limits": {"memory": "64Mi"}}}))).exited(137, 150, 163, 6))
            .status(json!({"lastState": {"terminated": {"reason": "OOMKilled"}}})),
    )]
}
