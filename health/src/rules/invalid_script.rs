use super::{Hit, Needs, Rule, RuleInput, Severity};
use crate::Handler;
use crate::text::shell::syntax;

pub(crate) const RULE: Rule = Rule {
    name: "invalid-script",
    severity: Severity::Error,
    summary: "The shell script of a probe or hook does not parse.",
    explanation: "\
A shell reads a whole line before it starts any command of that line. At a syntax error it stops, and exits with an
error. A preStop hook then fails with only an event to show for it. The rule reads the script of `sh -c`, `bash -c`,
`ash -c` and `dash -c`. It reports only what all of these shells reject, because the image can hold any of them.",
    fix: None,
    needs: Needs::Nothing,
    bad: "
containers:
- name: app
  lifecycle:
    preStop:
      exec: {command: [sh, -c, 'drain &; sleep 15; wait']}
",
    good: "
containers:
- name: app
  lifecycle:
    preStop:
      exec: {command: [sh, -c, 'drain & sleep 15; wait']}
",
    check,
};

/// Returns the syntax error in the handler's script as one sentence, such as "It has an unexpected `;`.". The sentence
/// holds no credential.
pub(crate) fn script_error(handler: &Handler) -> Option<String> {
    let Handler::Exec { command } = handler else { return None };
    syntax::error_in(command)
}

fn check(subject: &RuleInput) -> Vec<Hit> {
    let hits = subject.handlers().filter_map(|(container, field, handler)| {
        let error = script_error(handler)?;
        let message =
            format!("The script of the {} does not parse. {error} The shell stops there, and fails.", field.label());
        Some(Hit::new(container, field, message))
    });
    hits.collect()
}
