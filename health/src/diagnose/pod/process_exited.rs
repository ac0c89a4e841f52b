//! The process exits, and no probe caused the exit.

use crate::Pod;
use crate::diagnose::facts::{Case, LifeEnd};
use crate::diagnose::wording::{after, exit_line, restarts};
use crate::diagnose::{Cause, Certainty, Diagnosis};
use crate::model::pod::{ContainerStatus, Exit};
use crate::text::words;

pub(crate) fn of_container(case: &Case<'_>, status: &ContainerStatus, exit: &Exit) -> Diagnosis {
    let may_be_kill = case.subject.may_hide_a_kill(exit);
    let (certainty, why, advice) = match exit.code {
        code if Exit::is_signal(code) && may_be_kill => (
            Certainty::Possible,
            "Either a process in the pod or on the node sent the signal, or a probe did and left no event.",
            "",
        ),
        code if Exit::is_signal(code) => {
            (Certainty::Possible, "Either a process in the pod sent the signal, or one on the node did.", "")
        }
        0 if may_be_kill => {
            (Certainty::Possible, "Either it finishes by itself, or a probe stopped it and left no event.", "")
        }
        0 => (
            Certainty::Confirmed,
            "It finished by itself.",
            "Keep the main process in the foreground. If it is meant to finish, use a Job.",
        ),
        _ if may_be_kill => (Certainty::Likely, "Most likely, it ended by itself.", ""),
        _ => (Certainty::Confirmed, "It ended by itself.", ""),
    };
    let kills = case.earlier_ends(case.last_end(), case.exits_since(exit));
    let after_kill = match kills.iter().any(|earlier| matches!(earlier.end, LifeEnd::KilledBy(_))) {
        true => "The kill may have left work half done. Check also that the probe allows enough time.",
        false if certainty == Certainty::Confirmed && exit.code != 0 => "No probe setting can help.",
        false => "",
    };
    describe("Container", case.pod(), status, exit, certainty, why).advising(&words::sentences(&[advice, after_kill]))
}

pub(crate) fn of_init_container(pod: &Pod, status: &ContainerStatus, exit: &Exit) -> Diagnosis {
    let why = "The other containers do not start until it succeeds.";
    describe("Init container", pod, status, exit, Certainty::Confirmed, why)
}

fn describe(who: &str, pod: &Pod, status: &ContainerStatus, exit: &Exit, certainty: Certainty, why: &str) -> Diagnosis {
    let (name, code) = (words::code(&status.name), exit.code);
    let title = match Exit::is_signal(code) {
        true => format!("{who} {name} is killed by a signal"),
        false => format!("{who} {name} exits with code {code}"),
    };
    let happens = format!("{who} {name} last exited with code {code}{}.", after(exit));
    let now = if status.ready { "It is running and ready now." } else { "" };
    let diagnosis =
        Diagnosis::new(Cause::ProcessExited, certainty, title, &[&happens, why, &restarts(Some(status)), now]);
    Diagnosis { symptom: Some(format!("exit-{code}")), ..diagnosis.about(&status.name) }
        .citing([exit_line(pod, status, exit)])
}
