use super::{Hit, Needs, Rule, RuleInput, Severity, fix};
use crate::{Container, Field, Handler};

pub(crate) const RULE: Rule = Rule {
    name: "command-not-split",
    severity: Severity::Error,
    summary: "An exec command has the program and its arguments in one string.",
    explanation: "\
No shell reads the command. The runtime looks for a program whose name is the whole string, with its spaces. The rule
ignores a path that only has a space in it.",
    fix: Some(
        "Splits the string into arguments. There is no fix if the string uses shell syntax, because the image may \
         have no shell.",
    ),
    needs: Needs::Nothing,
    bad: "
containers:
- name: app
  readinessProbe:
    exec: {command: [cat /tmp/ready]}
    timeoutSeconds: 5
",
    good: "
containers:
- name: app
  readinessProbe:
    exec: {command: [cat, /tmp/ready]}
    timeoutSeconds: 5
",
    check,
};

const SHELL_SYNTAX: &str = "|&;<>()$`*?[~#\\\n";

fn check(subject: &RuleInput) -> Vec<Hit> {
    subject.handlers().filter_map(|(container, field, handler)| inspect(container, field, handler)).collect()
}

fn inspect(container: &Container, field: Field, handler: &Handler) -> Option<Hit> {
    let Handler::Exec { command } = handler else { return None };
    let (program, arguments) = command.split_first().filter(|(program, _)| holds_arguments(program))?;
    let restarts =
        if field == Field::LivenessProbe { " After a fix, this probe can restart the container." } else { "" };
    let message = format!(
        "The {} has its program and arguments in one string. No shell splits the string, so the command cannot \
         start.{restarts}",
        field.label()
    );
    let sets_variable = program.split_whitespace().next()?.contains('=');
    let needs_shell = sets_variable || program.contains(|character| SHELL_SYNTAX.contains(character));
    let words = shell_words::split(program).ok().filter(|_| !needs_shell);
    let split =
        |words: Vec<String>| fix::set(container, field, "/exec", "command", [&words, arguments].concat().into());
    Some(Hit::new(container, field, message).fixed_by(words.map(split)))
}

fn holds_arguments(program: &str) -> bool {
    let words: Vec<&str> = program.split_whitespace().collect();
    let [first, rest @ ..] = words.as_slice() else { return false };
    let Some(last) = rest.last() else { return false };
    // A path can contain spaces, as in `/opt/my app/check` and `C:\Program Files\check.exe`.
    let is_one_path = first.contains(['/', '\\'])
        && last.contains(['/', '\\'])
        && !rest.iter().any(|word| word.starts_with(['-', '/', '.', '"', '\'']) || word.contains(':'));
    !is_one_path
}
