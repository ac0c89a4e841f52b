//! The probe's command cannot start.

use crate::diagnose::claim::{Claim, Support};
use crate::diagnose::facts::ProbeFacts;
use crate::model::symptom::Symptom;

pub(super) fn weigh(facts: &ProbeFacts<'_>) -> Option<Claim> {
    if facts.symptom != Symptom::CannotStart {
        return None;
    }
    let (clause, advice) = if facts.program().contains(' ') {
        (
            "no shell splits the command, so the whole text is taken as the program's name",
            "Write each argument as an item of its own.",
        )
    } else if facts.event.is_some_and(|event| event.says(&["permission denied", "exec format error"])) {
        (
            "the file exists, but it cannot be executed",
            "Check the file's permissions, and that it is built for the node's CPU.",
        )
    } else {
        ("the image has no such program", "Add the program to the image, or use an HTTP, TCP or gRPC probe.")
    };
    Some(Claim::new(Support::Proven, clause).advising(advice))
}
