use super::{Hit, Needs, Rule, RuleInput, Severity};
use crate::text::shell::{self, Script, ShellOperator, Step};
use crate::{Field, Handler};

pub(crate) const RULE: Rule = Rule {
    name: "cannot-fail",
    severity: Severity::Warning,
    summary: "An exec probe exits with 0 even if the answer is an error.",
    explanation: "\
The kubelet reads only the exit code. `curl` without `--fail` exits with 0 for an HTTP error. `redis-cli ping` exits
with 0 for an error such as `LOADING`. A script that ends in `|| true` exits with 0 after a failure. Try a stricter
command before you apply it, because the server may be answering with an error today. The rule ignores a command whose
output is tested. It also ignores `redis-cli ping` in a liveness probe, because a server that is loading is alive.",
    fix: None,
    needs: Needs::Nothing,
    bad: "
containers:
- name: app
  readinessProbe:
    exec: {command: [curl, -s, 'http://localhost:8080/readyz']}
    timeoutSeconds: 5
",
    good: "
containers:
- name: app
  readinessProbe:
    exec: {command: [curl, -sf, 'http://localhost:8080/readyz']}
    timeoutSeconds: 5
",
    check,
};

const REDIS_CLIENTS: [&str; 3] = ["redis-cli", "valkey-cli", "keydb-cli"];
/// Each of these commands can end a script before its last step.
const ENDING_WORDS: [&str; 6] = ["exit", "exec", "return", "source", ".", "kill"];

fn check(subject: &RuleInput) -> Vec<Hit> {
    let hits = subject.probes().filter_map(|(container, field, probe)| {
        let Handler::Exec { command } = &probe.handler else { return None };
        let script = Script::read(command)?;
        let reason = match script.steps.as_slice() {
            [only] => ignored_answer(field, &only.words)?,
            _ => ignored_status(&script)?.to_owned(),
        };
        Some(Hit::new(
            container,
            field,
            format!("The {} passes even if the answer is an error. {reason}", field.label()),
        ))
    });
    hits.collect()
}

/// Says why a client exits with 0 for any answer.
fn ignored_answer(field: Field, words: &[String]) -> Option<String> {
    let (name, arguments) = shell::timed_program(words)?;
    let has = |wanted: &str| arguments.iter().any(|argument| argument.eq_ignore_ascii_case(wanted));
    if name == "curl" && !arguments.iter().any(|argument| may_make_curl_fail(argument)) {
        return Some("Without `--fail`, `curl` exits with 0 for an HTTP error such as 503.".to_owned());
    }
    let is_bare_ping = REDIS_CLIENTS.contains(&name) && has("ping") && !has("-e");
    (is_bare_ping && field != Field::LivenessProbe)
        .then(|| format!("`{name} ping` exits with 0 for an error such as `LOADING`. Test that it prints `PONG`."))
}

fn may_make_curl_fail(argument: &str) -> bool {
    match argument.strip_prefix('-') {
        Some("-fail" | "-fail-with-body" | "-config" | "-version") => true,
        Some(flags) => !flags.starts_with('-') && flags.contains(['f', 'K', 'V']),
        // A variable may hold more options, and another protocol has no HTTP status.
        None => {
            let is_variable = argument.starts_with('$') && !argument.contains(['/', ':']);
            is_variable || argument.split_once("://").is_some_and(|(scheme, _)| !scheme.starts_with("http"))
        }
    }
}

/// Says why a script exits with 0 after one of its steps has failed.
fn ignored_status(script: &Script) -> Option<&'static str> {
    let (last, earlier) = script.steps.split_last()?;
    let may_end_script = |step: &Step| {
        (script.exits_on_error && step.next == ShellOperator::Then)
            || step.words.first().is_some_and(|first| ENDING_WORDS.contains(&first.as_str()))
    };
    if !always_succeeds(last) || earlier.iter().any(may_end_script) || earlier.iter().all(always_succeeds) {
        return None;
    }
    match earlier.last()?.next {
        ShellOperator::Or => Some("The command after the last `||` always succeeds, so the script exits with 0."),
        ShellOperator::Then => Some("Only the last command sets the exit code, and that command always succeeds."),
        _ => None,
    }
}

fn always_succeeds(step: &Step) -> bool {
    // A redirection can fail, and a script may use that as its check.
    let redirects = step.words.iter().any(|word| word.contains(['<', '>']));
    match shell::program(&step.words) {
        Some(("true" | ":" | "echo", _)) => !redirects,
        Some(("exit", [status])) => status == "0",
        _ => false,
    }
}
