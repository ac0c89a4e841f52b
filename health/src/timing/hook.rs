//! Works out how long a hook takes from its handler. Time that is not certain is not counted.

use crate::Handler;

const SHELLS: [&str; 6] = ["sh", "bash", "ash", "dash", "ksh", "zsh"];
/// After one of these words, a later command may run many times or not at all.
const CONTROL_WORDS: [&str; 10] = ["if", "while", "until", "for", "case", "function", "{", "exit", "return", "exec"];

#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub struct HookLength {
    /// The number of whole seconds that the hook sleeps if its other commands succeed.
    pub least: i64,
    /// Whether the hook only sleeps, so that it takes no longer than `least`.
    pub exact: bool,
}

const UNKNOWN: HookLength = HookLength { least: 0, exact: false };

pub fn hook_length(handler: &Handler) -> HookLength {
    match handler {
        Handler::Sleep { seconds } => HookLength { least: *seconds, exact: true },
        // The kubelet fails a TCP hook without trying it.
        Handler::Tcp { .. } => HookLength { least: 0, exact: true },
        Handler::Exec { command } => match (sleep_of(command), script_of(command)) {
            (Some(seconds), _) => length(seconds, true),
            (None, Some(script)) => script_length(script),
            (None, None) => UNKNOWN,
        },
        _ => UNKNOWN,
    }
}

/// Returns the program's name without its directory, and its arguments.
fn program(command: &[String]) -> Option<(&str, &[String])> {
    let mut rest = command;
    loop {
        let (path, arguments) = rest.split_first()?;
        match path.rsplit('/').next()? {
            "busybox" | "env" | "exec" => rest = arguments,
            name => return Some((name, arguments)),
        }
    }
}

fn sleep_of(command: &[String]) -> Option<f64> {
    let ("sleep", arguments @ [_, ..]) = program(command)? else { return None };
    arguments.iter().map(|argument| duration(argument)).sum()
}

fn duration(text: &str) -> Option<f64> {
    let units = [('s', 1.0), ('m', 60.0), ('h', 3_600.0), ('d', 86_400.0)];
    let with_unit = units.into_iter().find_map(|(suffix, unit)| Some((text.strip_suffix(suffix)?, unit)));
    let (number, unit) = with_unit.unwrap_or((text, 1.0));
    number.parse::<f64>().ok().filter(|number| *number >= 0.0).map(|number| number * unit)
}

fn script_of(command: &[String]) -> Option<&str> {
    let (_, arguments) = program(command).filter(|(name, _)| SHELLS.contains(name))?;
    let flags = arguments.iter().take_while(|argument| argument.starts_with('-')).count();
    let inline = arguments.iter().take(flags).any(|flag| !flag.starts_with("--") && flag.contains('c'));
    arguments.get(flags).filter(|_| inline).map(String::as_str)
}

#[derive(Clone, Copy, Eq, PartialEq)]
enum ShellOperator {
    Then,
    And,
    Or,
    Pipe,
    Background,
    /// A subshell, a substitution or a here-document starts here, so the parser stops.
    Opaque,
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
    HookLength { least: seconds as i64, exact }
}

/// Splits a script into its first simple command, the operator after that command, and the rest.
fn next_command(script: &str) -> (&str, ShellOperator, &str) {
    let mut quote = None;
    let mut escaped = false;
    let mut previous = ' ';
    for (index, character) in script.char_indices() {
        let (head, tail) = script.split_at(index);
        let cut = |joint, width: usize| (head, joint, tail.get(width..).unwrap_or_default());
        match character {
            _ if escaped => escaped = false,
            '\\' if quote != Some('\'') => escaped = true,
            _ if quote == Some(character) => quote = None,
            _ if quote.is_some() => {}
            '\'' | '"' => quote = Some(character),
            '#' if previous.is_whitespace() => return cut(ShellOperator::Then, tail.find('\n').unwrap_or(tail.len())),
            ';' | '\n' => return cut(ShellOperator::Then, 1),
            '&' if tail.starts_with("&&") => return cut(ShellOperator::And, 2),
            '&' if previous != '>' && !tail.starts_with("&>") => return cut(ShellOperator::Background, 1),
            '|' if tail.starts_with("||") => return cut(ShellOperator::Or, 2),
            '|' => return cut(ShellOperator::Pipe, 1),
            '(' | '`' => return cut(ShellOperator::Opaque, 1),
            '<' if previous == '<' => return cut(ShellOperator::Opaque, 1),
            _ => {}
        }
        previous = character;
    }
    (script, ShellOperator::Then, "")
}
