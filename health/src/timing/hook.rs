//! Works out how long a hook takes from its handler. Time that is not certain is not counted.

use serde::{Deserialize, Serialize};

use crate::text::shell::{ShellOperator, duration, next_command, program, script_of};
use crate::{Handler, Seconds};

/// After one of these words, a later command may run many times or not at all.
const CONTROL_WORDS: [&str; 10] = ["if", "while", "until", "for", "case", "function", "{", "exit", "return", "exec"];

/// A snapshot stores this type, so its JSON names must stay the same.
#[derive(Clone, Copy, Debug, Deserialize, Eq, PartialEq, Serialize)]
pub struct HookLength {
    /// The number of whole seconds that the hook sleeps if its other commands succeed.
    pub least: Seconds,
    /// Whether the hook only sleeps, so that it takes no longer than `least`.
    pub exact: bool,
}

const UNKNOWN: HookLength = HookLength { least: Seconds::ZERO, exact: false };

pub fn hook_length(handler: &Handler) -> HookLength {
    match handler {
        Handler::Sleep { seconds } => HookLength { least: *seconds, exact: true },
        // The kubelet fails a TCP hook without trying it.
        Handler::Tcp { .. } => HookLength { least: Seconds::ZERO, exact: true },
        Handler::Exec { command } => match (sleep_of(command), script_of(command)) {
            (Some(seconds), _) => length(seconds, true),
            (None, Some(script)) => script_length(script),
            (None, None) => UNKNOWN,
        },
        _ => UNKNOWN,
    }
}

pub(crate) fn sleep_of(command: &[String]) -> Option<f64> {
    let ("sleep", arguments @ [_, ..]) = program(command)? else { return None };
    arguments.iter().map(|argument| duration(argument)).sum()
}

fn script_length(script: &str) -> HookLength {
    // A trailing `&` sends a whole `a && b` chain to the background, so a chain counts only once it has ended.
    let mut seconds = 0.0;
    let mut chain = 0.0;
    let mut exact = true;
    let mut rest = script;
    let mut before = ShellOperator::Then;
    while !rest.is_empty() {
        let (text, joint, tail) = next_command(rest);
        let give_up = |chain: f64| length(seconds + if may_go_to_background(rest) { 0.0 } else { chain }, false);
        let Some(words) = shell_words::split(text).ok().filter(|_| joint != ShellOperator::Opaque) else {
            return give_up(chain);
        };
        let Some(first) = words.first() else {
            rest = tail;
            continue;
        };
        match sleep_of(&words)
            .filter(|_| matches!(before, ShellOperator::Then | ShellOperator::And | ShellOperator::Background))
        {
            // `exec` replaces the shell, so nothing after it runs.
            Some(sleep) if first == "exec" && !tail.trim().is_empty() => return give_up(chain + sleep),
            Some(sleep) => chain += sleep,
            None if CONTROL_WORDS.contains(&first.as_str()) => return give_up(chain),
            None => exact = false,
        }
        match joint {
            ShellOperator::Then => seconds += std::mem::take(&mut chain),
            ShellOperator::Background => (chain, exact) = (0.0, false),
            _ => {}
        }
        (rest, before) = (tail, joint);
    }
    length(seconds, exact)
}

fn may_go_to_background(script: &str) -> bool {
    script.replace("&&", "").replace(">&", "").replace("&>", "").contains('&')
}

/// The cast saturates, which suits `sleep infinity`.
fn length(seconds: f64, exact: bool) -> HookLength {
    HookLength { least: Seconds(seconds as i64), exact }
}

/// Returns the length in seconds of a hook that only sleeps.
pub(crate) fn sleep_seconds(hook: &Handler) -> Option<Seconds> {
    let HookLength { least, exact } = hook_length(hook);
    (exact && !matches!(hook, Handler::Tcp { .. })).then_some(least)
}
