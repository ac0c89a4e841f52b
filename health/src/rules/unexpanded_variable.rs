use super::{Hit, Needs, Rule, RuleInput, Severity, fix};
use crate::model::variable::{Variable, VariableSource, is_capitals, references};
use crate::text::shell;
use crate::{Change, Container, Field, Handler};

pub(crate) const RULE: Rule = Rule {
    name: "unexpanded-variable",
    severity: Severity::Warning,
    summary: "An exec probe or hook uses a `$(VAR)` that the kubelet does not expand.",
    explanation: "\
In a probe, the kubelet expands `$(VAR)` only from a literal `value` in `env`. A variable with `valueFrom` becomes an
empty string. A variable from `envFrom` or from the image stays as it is written. In a hook, the kubelet expands
nothing. A shell in the container can read all of these as `${VAR}`. A name that is not in `env` is reported only if
it is in capitals and the container has `env` or `envFrom`.",
    fix: Some(
        "Changes `$(VAR)` to `${VAR}` in a shell script. There is no fix if the reference is in single quotes. \
         There is also none for a command without a shell, because the image may have no shell.",
    ),
    needs: Needs::Nothing,
    bad: "
containers:
- name: app
  env:
  - name: POD_IP
    valueFrom: {fieldRef: {fieldPath: status.podIP}}
  readinessProbe:
    exec: {command: [sh, -c, 'pg_isready -h $(POD_IP)']}
    timeoutSeconds: 5
",
    good: "
containers:
- name: app
  env:
  - name: POD_IP
    valueFrom: {fieldRef: {fieldPath: status.podIP}}
  readinessProbe:
    exec: {command: [sh, -c, 'pg_isready -h ${POD_IP}']}
    timeoutSeconds: 5
",
    check,
};

fn check(subject: &RuleInput) -> Vec<Hit> {
    subject.handlers().filter_map(|(container, field, handler)| inspect(subject, container, field, handler)).collect()
}

fn inspect(subject: &RuleInput, container: &Container, field: Field, handler: &Handler) -> Option<Hit> {
    let Handler::Exec { command } = handler else { return None };
    let mut variables = container.unexpanded_variables(field);
    // An owner can add literal variables to its pods, as Knative adds `PORT`.
    if subject.kind.facts().custom.is_some() && !field.is_hook() {
        variables.retain(|variable| variable.source != VariableSource::Unlisted);
    }
    let Variable { name, source } = variables.first()?;
    let reason = match source {
        _ if field.is_hook() => "The kubelet does not expand variables in a hook.",
        VariableSource::ValueFrom => "The variable has `valueFrom`, so the kubelet replaces it with an empty string.",
        _ => "The variable has no value in `env`, so the kubelet does not expand it.",
    };
    let advice = match shell::script_of(command) {
        Some(_) => format!("Let the shell read it as `${{{name}}}`."),
        None => format!("Start the command with `sh -c`, and write `\"${{{name}}}\"`."),
    };
    let message = format!("The {} uses `$({name})`. {reason} {advice}", field.label());
    Some(Hit::new(container, field, message).fixed_by(read_in_shell(container, field, command, &variables)))
}

fn read_in_shell(container: &Container, field: Field, command: &[String], variables: &[&Variable]) -> Option<Change> {
    let is_unexpanded = |name: &str| variables.iter().any(|variable| &*variable.name == name);
    let position = shell::script_position(command)?;
    let script = command.get(position)?;
    let arguments = command.iter().skip(position + 1);
    // The quotes in a here-document or a comment do not follow the usual rules.
    let is_plain = !script.contains("<<") && !script.contains('#');
    if !is_plain || arguments.flat_map(|word| references(word)).any(|(_, name)| is_unexpanded(name)) {
        return None;
    }
    let mut rewritten = String::new();
    let mut quote = None;
    let mut done = 0;
    for (start, name) in references(script).filter(|(_, name)| is_unexpanded(name)) {
        let before = script.get(done..start)?;
        quote = quote_after(before, quote);
        if quote == Some('\'') || before.ends_with('\\') || !is_capitals(name) {
            return None;
        }
        rewritten.push_str(&format!("{before}${{{name}}}"));
        done = start + name.len() + "$()".len();
    }
    let mut command = command.to_vec();
    *command.get_mut(position)? = rewritten + script.get(done..)?;
    Some(fix::set(container, field, "/exec", "command", command.into()))
}

/// Returns the quote that is open after `text`, given the one that was open before it.
fn quote_after(text: &str, mut quote: Option<char>) -> Option<char> {
    let mut characters = text.chars();
    while let Some(character) = characters.next() {
        match character {
            '\\' if quote != Some('\'') => _ = characters.next(),
            _ if quote == Some(character) => quote = None,
            '\'' | '"' if quote.is_none() => quote = Some(character),
            _ => {}
        }
    }
    quote
}
