//! Reads exec commands and the simple shell scripts in them. It gives up on syntax that it cannot follow.

mod grammar;
pub(crate) mod syntax;
mod tokens;

const SHELLS: [&str; 6] = ["sh", "bash", "ash", "dash", "ksh", "zsh"];
/// These words start a compound command, or change what the exit status of a script means.
const COMPOUND_WORDS: [&str; 10] = ["if", "while", "until", "for", "case", "function", "{", "!", "trap", "eval"];

#[derive(Clone, Copy, Eq, PartialEq)]
pub(crate) enum ShellOperator {
    Then,
    And,
    Or,
    Pipe,
    Background,
    /// A subshell, a substitution or a here-document starts here, so the parser stops.
    Opaque,
}

/// A simple command, with the operator that follows it.
pub(crate) struct Step {
    pub(crate) words: Vec<String>,
    pub(crate) next: ShellOperator,
}

/// An exec command as a flat list of steps. A command without a shell is one step.
pub(crate) struct Script {
    /// The steps, without `set` and without a final `|| exit 1`, which only passes a failure on.
    pub(crate) steps: Vec<Step>,
    /// Whether `-e` is set, so that any step that fails may end the script.
    pub(crate) exits_on_error: bool,
}

impl Script {
    /// Returns `None` for a script with a loop, a condition, a subshell or a background job.
    pub(crate) fn read(command: &[String]) -> Option<Script> {
        let Some(script) = script_of(command) else {
            let step = Step { words: command.to_vec(), next: ShellOperator::Then };
            return Some(Script { steps: vec![step], exits_on_error: false });
        };
        let sets_errexit = |word: &String| word == "errexit" || has_short_flag(word, 'e');
        let mut exits_on_error = command.iter().take(script_position(command)?).any(sets_errexit);
        let mut steps = Vec::new();
        for (text, next) in commands(script) {
            if matches!(next, ShellOperator::Opaque | ShellOperator::Background) {
                return None;
            }
            let words = shell_words::split(text).ok()?;
            match words.first().map(String::as_str) {
                None => {}
                Some("set") => exits_on_error |= words.iter().any(sets_errexit),
                Some(first) if COMPOUND_WORDS.contains(&first) => return None,
                Some(_) => steps.push(Step { words, next }),
            }
        }
        if let [.., before, last] = steps.as_mut_slice()
            && before.next == ShellOperator::Or
            && matches!(last.words.as_slice(), [exit, status] if exit == "exit" && status != "0")
        {
            before.next = ShellOperator::Then;
            steps.pop();
        }
        Some(Script { steps, exits_on_error })
    }
}

/// Returns the program's name without its directory, and its arguments.
pub(crate) fn program(command: &[String]) -> Option<(&str, &[String])> {
    let mut rest = command;
    loop {
        let (path, arguments) = rest.split_first()?;
        match path.rsplit('/').next()? {
            "busybox" | "env" | "exec" => rest = arguments,
            name => return Some((name, arguments)),
        }
    }
}

/// Works like [`program`], but returns the program that a leading `timeout` starts.
pub(crate) fn timed_program(command: &[String]) -> Option<(&str, &[String])> {
    program(split_timeout(command).map_or(command, |(_, inner)| inner))
}

/// Splits a call of `timeout` into its duration, as it is written, and the command that it starts.
pub(crate) fn split_timeout(command: &[String]) -> Option<(&str, &[String])> {
    let ("timeout", mut rest) = program(command)? else { return None };
    loop {
        let (word, tail) = rest.split_first()?;
        rest = match word.as_str() {
            "-s" | "--signal" | "-k" | "--kill-after" => tail.get(1..)?,
            flag if flag.starts_with('-') => tail,
            limit => return Some((limit, tail)),
        };
    }
}

/// Reads a duration of `sleep` or `timeout`, such as `5` or `0.5m`, as seconds.
pub(crate) fn duration(text: &str) -> Option<f64> {
    let units = [('s', 1.0), ('m', 60.0), ('h', 3_600.0), ('d', 86_400.0)];
    let with_unit = units.into_iter().find_map(|(suffix, unit)| Some((text.strip_suffix(suffix)?, unit)));
    let (number, unit) = with_unit.unwrap_or((text, 1.0));
    number.parse::<f64>().ok().filter(|number| *number >= 0.0).map(|number| number * unit)
}

/// Returns the inline script of a command such as `sh -c SCRIPT`.
pub(crate) fn script_of(command: &[String]) -> Option<&str> {
    command.get(script_position(command)?).map(String::as_str)
}

/// Returns the index of the inline script among the words of `command`.
pub(crate) fn script_position(command: &[String]) -> Option<usize> {
    let (_, arguments) = program(command).filter(|(name, _)| SHELLS.contains(name))?;
    let mut words = arguments.iter();
    let mut is_inline = false;
    loop {
        let word = words.next()?;
        if !word.starts_with('-') {
            return is_inline.then_some(command.len() - words.len() - 1);
        }
        is_inline |= has_short_flag(word, 'c');
        // This flag takes the name of an option, as in `-o pipefail`.
        if has_short_flag(word, 'o') {
            words.next();
        }
    }
}

/// Returns whether `word` is a group of short flags, such as `-ec`, that has `flag`.
fn has_short_flag(word: &str, flag: char) -> bool {
    word.starts_with('-') && !word.starts_with("--") && word.contains(flag)
}

/// Returns the text of each simple command of a script, with the operator after it.
pub(crate) fn commands(script: &str) -> impl Iterator<Item = (&str, ShellOperator)> {
    let mut rest = script;
    std::iter::from_fn(move || {
        let (text, next, tail) = (!rest.is_empty()).then(|| next_command(rest))?;
        rest = tail;
        Some((text, next))
    })
}

/// Splits a script into its first simple command, the operator after that command, and the rest.
pub(crate) fn next_command(script: &str) -> (&str, ShellOperator, &str) {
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
