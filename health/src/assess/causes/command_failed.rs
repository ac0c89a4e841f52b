//! The probe's command runs and exits non-zero. Its output is quoted, never interpreted.

use super::failure::Failure;
use super::{Cause, CauseFacts, Diagnosis};

pub(super) const FACTS: CauseFacts = CauseFacts {
    slug: "command-failed",
    seen_when: "The command exits with a code other than 0",
    cure: None,
    cure_loosens_probe: false,
    #[cfg(test)]
    examples,
};

pub(crate) fn diagnose(failure: &Failure<'_>) -> Diagnosis {
    let what = match failure.event.and_then(|event| failure.case.quote(event)) {
        Some(said) => format!("runs a command that fails, printing “{said}”"),
        None => format!("runs a command that fails with no output ({})", failure.case.action(failure.kind.field())),
    };
    let hint = if failure.kills_before_first_pass() { "the check is wrong, or it needs longer to start" } else { "" };
    failure.diagnosis(Cause::CommandFailed, &what, hint)
}

#[cfg(test)]
fn examples() -> Vec<super::Example> {
    use crate::assess::tests::examples::*;

    vec![Example::new("a command that prints a network error", unready(exec(&["check"]), REFUSED))]
}
