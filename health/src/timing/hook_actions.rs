//! Recognises the commands of a preStop hook that return at once, and those that signal the container's process.

use super::hook::sleep_of;
use crate::Handler;
use crate::text::shell::{self, Script};

/// These programs return at once, whatever their arguments are.
const INSTANT_PROGRAMS: [&str; 9] = ["echo", "printf", "true", ":", "touch", "rm", "date", "logger", "exit"];
/// A substitution that starts with one of these only looks something up.
const LOOKUPS: [&str; 5] = ["$(cat ", "$(pidof ", "$(pgrep ", "$(date", "$(hostname"];

#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(crate) enum Action {
    /// The command asks the container's process to stop, and does not wait for that.
    Signal,
    Instant,
    Sleep,
    Unknown,
}

impl Action {
    pub(crate) fn may_wait(&self) -> bool {
        matches!(self, Action::Sleep | Action::Unknown)
    }
}

/// Returns what each command of an exec hook does, in order. A loop or a condition ends the list with `Unknown`.
pub(crate) fn hook_actions(handler: &Handler) -> Vec<Action> {
    let Handler::Exec { command } = handler else { return vec![Action::Unknown] };
    let command: Vec<String> = command.iter().map(|word| without_lookups(word)).collect();
    if let Some(script) = Script::read(&command) {
        return script.steps.iter().map(|step| action(&step.words)).collect();
    }
    let texts = shell::script_of(&command).into_iter().flat_map(shell::commands);
    let actions = texts.filter_map(|(text, _)| shell_words::split(text).ok()).filter(|words| !words.is_empty());
    let known = actions.map(|words| action(&words)).take_while(|action| *action != Action::Unknown);
    known.chain([Action::Unknown]).collect()
}

fn action(words: &[String]) -> Action {
    let Some((program, arguments)) = shell::program(words) else { return Action::Unknown };
    let has = |flags: &[&str]| arguments.iter().any(|argument| flags.contains(&argument.as_str()));
    match (program, sleep_of(words)) {
        // A substitution in quotes can take any time.
        _ if arguments.iter().any(|argument| argument.contains("$(") || argument.contains('`')) => Action::Unknown,
        (_, Some(seconds)) => {
            if seconds > 0.0 {
                Action::Sleep
            } else {
                Action::Instant
            }
        }
        ("kill" | "pkill" | "killall", _) if !has(&["-w", "--wait"]) => Action::Signal,
        ("nginx" | "openresty", _) if has(&["-s"]) => Action::Signal,
        ("httpd" | "apachectl" | "apache2ctl", _) if has(&["graceful-stop", "stop"]) => Action::Signal,
        _ if INSTANT_PROGRAMS.contains(&program) => Action::Instant,
        _ => Action::Unknown,
    }
}

/// Replaces each lookup, such as `$(cat app.pid)`, with a plain word.
fn without_lookups(script: &str) -> String {
    let mut plain = String::new();
    let mut rest = script;
    while let Some((before, substitution)) = rest.find("$(").map(|start| rest.split_at(start)) {
        let Some((inside, after)) = substitution.split_once(')') else { break };
        if !LOOKUPS.iter().any(|lookup| inside.starts_with(lookup)) || inside.contains([';', '&', '|', '\n']) {
            break;
        }
        plain.extend([before, "value"]);
        rest = after;
    }
    plain + rest
}
