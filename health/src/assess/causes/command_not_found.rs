//! The probe's command cannot start.

use super::failure::Failure;
use super::{Cause, CauseFacts, Certainty, Diagnosis};
use crate::text::words;
use crate::{Handler, redact};

pub(super) const FACTS: CauseFacts = CauseFacts {
    slug: "command-not-found",
    seen_when: "The command cannot start",
    cure: None,
    cure_loosens_probe: false,
    #[cfg(test)]
    examples,
};

pub(crate) fn diagnose(failure: &Failure<'_>) -> Diagnosis {
    let command = match &failure.probe.handler {
        Handler::Exec { command } => redact::command(command),
        _ => Vec::new(),
    };
    let program = command.first().map(|program| words::shorten(program, 80)).unwrap_or_default();
    let says = |phrase: &str| failure.event.is_some_and(|event| event.text.contains(phrase));
    let (why, advice) = if program.contains(' ') {
        (
            "No shell splits the command, so the whole text is taken as the program's name.",
            "Write each argument as an item of its own.",
        )
    } else if says("permission denied") || says("exec format error") {
        (
            "The file exists, but it cannot be executed.",
            "Check the file's permissions, and that it is built for the node's CPU.",
        )
    } else {
        ("The image has no such program.", "Add the program to the image, or use an HTTP, TCP or gRPC probe.")
    };
    let what = format!("cannot start {}", words::code(&program));
    let title = failure.title("cannot start its command");
    failure.diagnosis(Cause::CommandNotFound, Certainty::Confirmed, &title, &what, why).advising(advice)
}

#[cfg(test)]
fn examples() -> Vec<super::Example> {
    use crate::assess::tests::examples::*;

    let missing = r#"Readiness probe errored: rpc error: exec: "curl": executable file not found in $PATH"#;
    vec![Example::new(
        "a missing program",
        pod(json!({"readinessProbe": exec(&["curl"])})).event("Unhealthy", missing, 1, 9, 9),
    )]
}
