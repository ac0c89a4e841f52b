//! The process exits, and no probe caused the exit.

use super::{Cause, CauseFacts, Diagnosis, case};
use crate::Pod;
use crate::model::pod::{ContainerStatus, Exit};

pub(super) const FACTS: CauseFacts = CauseFacts {
    slug: "process-exited",
    seen_when: "The process ends, and no probe asked for that",
    cure: None,
    cure_loosens_probe: false,
    #[cfg(test)]
    examples,
};

pub(crate) fn diagnose(pod: &Pod, status: &ContainerStatus, exit: &Exit) -> Diagnosis {
    let name = &status.name;
    let who = if pod.template.container(name).is_some() { name.clone() } else { format!("The init container {name}") };
    let after = case::after(exit);
    let restarts = case::restarts(Some(status));
    let summary = match exit.code {
        code @ (137 | 143) => {
            format!(
                "{who} was ended by a signal (code {code}){after}{restarts}, and nothing shows that a probe sent it."
            )
        }
        0 => format!("{who} finishes by itself{after} and is started again{restarts}; no probe is at fault."),
        code => {
            format!("{who} exits by itself with code {code}{after}{restarts}; no probe is at fault, so see its log.")
        }
    };
    Diagnosis::new(Cause::ProcessExited, Some(name), summary).citing([case::exit_line(pod, status, exit)])
}

#[cfg(test)]
fn examples() -> Vec<super::Example> {
    use crate::assess::tests::examples::*;

    vec![Example::new(
        "a crash that also fails its probe",
        pod(live()).exited(1, 150, 163, 6).fails(Liveness, REFUSED, 12, 2, 162),
    )]
}
