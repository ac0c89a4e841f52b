//! The probe's command cannot start.

use super::failure::Failure;
use super::{Cause, CauseFacts, Diagnosis};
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
    let hint = if program.contains(' ') {
        "no shell splits the command, so each argument must be an item of its own"
    } else if says("permission denied") || says("exec format error") {
        "the file is there, but cannot be executed"
    } else {
        "the image has no such program"
    };
    failure.diagnosis(Cause::CommandNotFound, &format!("cannot start “{program}”"), hint)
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
