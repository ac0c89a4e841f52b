//! The process exits, and no probe caused the exit.

use super::case::Case;
use super::{Cause, CauseFacts, Certainty, Diagnosis, case};
use crate::Pod;
use crate::assess::lives::Life;
use crate::model::pod::{ContainerStatus, Exit};
use crate::text::words;

pub(super) const FACTS: CauseFacts = CauseFacts {
    slug: "process-exited",
    seen_when: "The process ends, and no probe asked for that",
    cure: None,
    cure_loosens_probe: false,
    #[cfg(test)]
    examples,
};

pub(super) fn of_probed(case: &Case<'_>, status: &ContainerStatus, exit: &Exit) -> Diagnosis {
    let lives = case.subject.lives();
    let ended_alike = |life: &&Life| life.killed_by.is_none() && life.exit_code.is_none_or(|code| code == exit.code);
    let first_exit = lives.iter().rev().take_while(ended_alike).filter_map(|life| life.ended).min();
    let diagnosis = diagnose(case.pod(), status, exit).since(first_exit.or(exit.finished));
    if !case.subject.may_hide_a_kill(exit) {
        return diagnosis;
    }
    let title = format!("Container {} exits with code 0", words::code(&status.name));
    let diagnosis = diagnosis.adding("Either it finishes by itself, or a probe stopped it and left no event.");
    Diagnosis { title, certainty: Certainty::Possible, ..diagnosis.advising("Read the log from before the exit.") }
}

pub(crate) fn diagnose(pod: &Pod, status: &ContainerStatus, exit: &Exit) -> Diagnosis {
    let name = words::code(&status.name);
    let who = if pod.template.container(&status.name).is_some() { "Container" } else { "Init container" };
    let after = case::after(exit);
    let (certainty, title, happens) = match exit.code {
        code @ (137 | 143) => (
            Certainty::Possible,
            format!("{who} {name} is killed by a signal"),
            format!(
                "{who} {name} exited with code {code}{after}. Either a process in the pod or on the node sent the signal, or a probe did and left no event."
            ),
        ),
        0 => (
            Certainty::Likely,
            format!("{who} {name} finishes by itself"),
            format!("{who} {name} exited with code 0{after}. Nothing shows that a probe stopped it."),
        ),
        code => (
            Certainty::Likely,
            format!("{who} {name} exits with code {code}"),
            format!("{who} {name} exited with code {code}{after}. Nothing shows that a probe stopped it."),
        ),
    };
    let advice = match exit.code {
        0 => "Keep the main process in the foreground. If it is meant to finish, use a Job.",
        137 | 143 => "Read the log from before the exit.",
        _ => "Read the log from before the exit. No probe setting can help.",
    };
    let diagnosis = Diagnosis::new(Cause::ProcessExited, certainty, title, &[&happens, &case::restarts(Some(status))]);
    // An init container that fails has held the pod up from its creation.
    let since = if pod.template.container(&status.name).is_some() { exit.finished } else { Some(pod.created) };
    diagnosis.about(&status.name).since(since).advising(advice).citing([case::exit_line(pod, status, exit)])
}

#[cfg(test)]
fn examples() -> Vec<super::Example> {
    use crate::assess::tests::examples::*;

    vec![
        Example::new(
            "a crash that also fails its probe",
            pod(live()).exited(1, 150, 163, 6).fails(Liveness, REFUSED, 12, 2, 162),
        ),
        Example::new(
            "exits after one kill by liveness",
            pod(live()).exited(1, 150, 163, 6).fails(Liveness, NOT_FOUND, 3, 12, 22).killed(Liveness, 22),
        ),
    ]
}
