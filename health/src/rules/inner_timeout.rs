use super::{Hit, Needs, Rule, RuleInput, Severity, fix};
use crate::text::shell;
use crate::text::words::seconds;
use crate::{Handler, Seconds, Timing};

pub(crate) const RULE: Rule = Rule {
    name: "inner-timeout",
    severity: Severity::Note,
    summary: "An exec probe calls `timeout` with a limit that is not shorter than the probe's timeout.",
    explanation: "\
The probe's timeout ends first, so `timeout` cannot stop the command in time. The runtime kills the process that it
started, and the children of that process can stay behind. They become zombies if PID 1 does not reap them. Leave a
margin between the two timeouts, and use an init process as PID 1.",
    fix: Some("Raises `timeoutSeconds` to 1 s more than the command's limit, if that fits in the period."),
    needs: Needs::Nothing,
    bad: "
containers:
- name: app
  readinessProbe:
    exec: {command: [sh, -c, timeout 5 pg_isready]}
    timeoutSeconds: 5
",
    good: "
containers:
- name: app
  readinessProbe:
    exec: {command: [sh, -c, timeout 5 pg_isready]}
    timeoutSeconds: 6
",
    check,
};

/// These words can stand before the program in a script.
const LEADING_WORDS: [&str; 9] = ["if", "elif", "then", "else", "while", "until", "do", "!", "{"];

fn check(subject: &RuleInput) -> Vec<Hit> {
    let hits = subject.probes().filter_map(|(container, field, probe)| {
        let Handler::Exec { command } = &probe.handler else { return None };
        let limit = longest_limit(command).filter(|limit| *limit >= probe.timeout)?;
        let message = format!(
            "The {} has a timeout of {}. Its command calls `timeout` with {}, which is not shorter. \
             A slow check can leave processes behind.",
            field.label(),
            seconds(probe.timeout),
            seconds(limit)
        );
        let raise =
            (limit < probe.period).then(|| fix::set_timing(container, field, Timing::Timeout, limit + Seconds(1)));
        Some(Hit::new(container, field, message).fixed_by(raise))
    });
    hits.collect()
}

fn longest_limit(command: &[String]) -> Option<Seconds> {
    let Some(script) = shell::script_of(command) else { return limit_of(command) };
    shell::commands(script).filter_map(|(text, _)| limit_of(&shell_words::split(text).ok()?)).max()
}

/// Returns the limit of a call of `timeout`, rounded down to whole seconds.
fn limit_of(words: &[String]) -> Option<Seconds> {
    let start = words.iter().position(|word| !LEADING_WORDS.contains(&word.as_str()) && !word.contains('='))?;
    let (limit, _) = shell::split_timeout(words.get(start..)?)?;
    shell::duration(limit).filter(|limit| limit.is_finite()).map(|limit| Seconds(limit as i64))
}
