//! Hides what looks like a credential, in settings and in what probes print.

use std::ops::Range;

use serde_json::Value;

use crate::{Container, Handler};

pub const MASK: &str = "••••••";
/// Stands between the arguments of a command, so that a flag and its value can be read together.
const NEXT_ARGUMENT: char = '\u{1e}';
/// A shorter secret would match innocent parts of an output.
const SHORTEST_ECHO: usize = 4;

const SECRET_ENDINGS: [&str; 12] = [
    "password",
    "passwd",
    "passphrase",
    "secret",
    "token",
    "apikey",
    "accesskey",
    "authorization",
    "credential",
    "credentials",
    "cookie",
    "signature",
];
/// Too short to be told from the end of another word.
const SECRET_WORDS: [&str; 9] = ["pass", "pwd", "pw", "key", "auth", "sig", "jwt", "session", "sessionid"];
const TOKEN_PREFIXES: [&str; 9] = ["eyJ", "ghp_", "gho_", "github_pat_", "glpat-", "xoxb-", "xoxp-", "AKIA", "sk-"];
/// Programs, by part of their name, and the short flag that gives each a password.
const PASSWORD_FLAGS: [(&str, &str); 10] = [
    ("mysql", "-p"),
    ("mariadb", "-p"),
    ("mongo", "-p"),
    ("cqlsh", "-p"),
    ("rabbitmq", "-p"),
    ("redis-cli", "-a"),
    ("valkey-cli", "-a"),
    ("ldap", "-w"),
    ("sqlcmd", "-P"),
    ("mosquitto", "-P"),
];

pub fn text(text: &str) -> String {
    let mut masked = String::with_capacity(text.len());
    let mut done = 0;
    for span in secret_spans(text) {
        masked.push_str(&text[done..span.start]);
        masked.push_str(MASK);
        done = span.end;
    }
    masked + &text[done..]
}

pub fn command(arguments: &[String]) -> Vec<String> {
    if arguments.is_empty() {
        return Vec::new();
    }
    let masked = text(&join(arguments));
    let unchanged = |original: &String, masked: &str| original.replace(NEXT_ARGUMENT, " ") == masked;
    let pairs = arguments.iter().zip(masked.split(NEXT_ARGUMENT));
    pairs
        .map(|(original, masked)| if unchanged(original, masked) { original.clone() } else { masked.to_owned() })
        .collect()
}

pub fn header_value(name: &str, value: &str) -> String {
    let lower = name.to_ascii_lowercase();
    let secret = lower.split(['-', '_']).any(is_secret_name) && !lower.ends_with("-user");
    if secret && !value.is_empty() { MASK.to_owned() } else { text(value) }
}

/// Any setting, known to this version or not.
pub fn setting(value: &Value) -> Value {
    match value {
        Value::String(string) => text(string).into(),
        Value::Array(items) => {
            match items.iter().map(|item| item.as_str().map(str::to_owned)).collect::<Option<Vec<_>>>() {
                Some(arguments) => command(&arguments).into(),
                None => items.iter().map(setting).collect(),
            }
        }
        Value::Object(entries) => {
            let redact_entry = |(key, entry): (&String, &Value)| match (key.as_str(), entry, &value["name"]) {
                ("value", Value::String(string), Value::String(name)) => {
                    (key.clone(), header_value(name, string).into())
                }
                (_, Value::String(_), _) if is_secret_name(key) => (key.clone(), MASK.into()),
                _ => (key.clone(), setting(entry)),
            };
            Value::Object(entries.iter().map(redact_entry).collect())
        }
        _ => value.clone(),
    }
}

/// What a probe or hook of `container` printed. It may echo a secret from its own settings with nothing to mark it.
pub fn output(printed: &str, container: &Container) -> String {
    let handlers = container.settings.iter().flatten().map(|setting| setting.handler());
    let known = handlers.flat_map(secrets_of).filter(|secret| secret.len() >= SHORTEST_ECHO);
    known.fold(text(printed), |masked, secret| masked.replace(&secret, MASK))
}

fn secrets_of(handler: &Handler) -> Vec<String> {
    let within = |text: &str| secret_spans(text).into_iter().map(|span| text[span].to_owned()).collect::<Vec<_>>();
    match handler {
        Handler::Exec { command } => within(&join(command)),
        Handler::Http(http) => {
            let secret_headers = http.headers.iter().filter(|(name, value)| header_value(name, value) != *value);
            let tokens = secret_headers.filter_map(|(_, value)| value.split_whitespace().last().map(str::to_owned));
            tokens.chain(within(&http.path)).collect()
        }
        _ => Vec::new(),
    }
}

fn join(arguments: &[String]) -> String {
    let arguments: Vec<String> = arguments.iter().map(|argument| argument.replace(NEXT_ARGUMENT, " ")).collect();
    arguments.join(&NEXT_ARGUMENT.to_string())
}

fn is_secret_name(name: &str) -> bool {
    let lower = name.to_ascii_lowercase();
    let last_word = lower.rsplit(['-', '_', '.']).next().unwrap_or_default();
    SECRET_ENDINGS.iter().any(|ending| lower.ends_with(ending)) || SECRET_WORDS.contains(&last_word)
}

fn is_name_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || "-_.".contains(character)
}

fn is_gap(character: char) -> bool {
    character.is_whitespace() || character == NEXT_ARGUMENT
}

/// In order, and never overlapping or crossing from one argument to the next. One pass over the text.
fn secret_spans(text: &str) -> Vec<Range<usize>> {
    let mut spans = Vec::new();
    let mut password_flag = None;
    let mut cursor = 0;
    while let Some(offset) = text[cursor..].find(is_name_character) {
        let start = cursor + offset;
        let word = start..end_of(text, start, |character| !is_name_character(character));
        let program = PASSWORD_FLAGS.iter().find(|(program, _)| text[word.clone()].contains(program));
        cursor = word.end;
        if let Some(span) = secret_at(text, word, password_flag).filter(|span| !span.is_empty()) {
            cursor = span.end.max(cursor);
            // `$PASSWORD` and `$(cat file)` say where a secret is, not what it is.
            if !is_reference(&text[span.clone()]) {
                spans.push(span);
            }
        }
        password_flag = program.map(|(_, flag)| *flag).or(password_flag);
    }
    spans
}

fn is_reference(value: &str) -> bool {
    let value = value.strip_prefix("Bearer ").unwrap_or(value);
    let is_variable = |name: &str| name.bytes().all(|b| b.is_ascii_uppercase() || b.is_ascii_digit() || b == b'_');
    value.strip_prefix('$').is_some_and(|rest| rest.starts_with('(') || is_variable(rest.trim_matches(['{', '}'])))
}

/// The secret that `word` is, holds or announces.
fn secret_at(text: &str, word: Range<usize>, password_flag: Option<&str>) -> Option<Range<usize>> {
    let (name, after) = (&text[word.clone()], &text[word.end..]);
    let is_flag = name.starts_with('-');
    // Such a flag is an argument of its own, so no shell will split its value.
    let own_argument = is_flag && text[..word.start].ends_with(NEXT_ARGUMENT);
    let next_word = || {
        let start = end_of(text, word.end, |character| !is_gap(character));
        (start > word.end && !text[start..].starts_with('-')).then(|| value_from(text, start, own_argument))
    };
    let separator = after.trim_start_matches(['"', '\'']);
    let value_start = text.len() - separator.len() + 1;

    if after.starts_with("://") {
        let authority = word.end + 3..end_of(text, word.end + 3, |c| is_gap(c) || "/\"'".contains(c));
        let user_info = authority.start..authority.start + text[authority].rfind('@')?;
        Some(after_colon(text, user_info.clone()).unwrap_or(user_info))
    } else if name.len() >= 20 && TOKEN_PREFIXES.iter().any(|prefix| name.starts_with(prefix)) {
        Some(word)
    } else if let Some(flag) = password_flag.filter(|flag| name.starts_with(flag)) {
        next_word().filter(|_| name == flag).or_else(|| Some(value_from(text, word.start + flag.len(), own_argument)))
    } else if name == "-u" || name == "--user" {
        let login = if after.starts_with('=') { value_from(text, value_start, own_argument) } else { next_word()? };
        after_colon(text, login)
    } else if name.eq_ignore_ascii_case("bearer") || name == "Basic" {
        next_word()
    } else if !is_secret_name(name) || name.starts_with("--no-") {
        None
    } else if separator.starts_with('=') {
        Some(value_from(text, value_start, own_argument))
    } else if separator.starts_with(':') {
        let start = end_of(text, value_start, |character| character != ' ');
        let rest_of_header = || start..end_of(text, start, |c| c == NEXT_ARGUMENT || "\n\"'".contains(c));
        Some(if text[start..].starts_with(['"', '\'']) { value_from(text, start, false) } else { rest_of_header() })
    } else {
        next_word().filter(|_| is_flag)
    }
}

fn value_from(text: &str, start: usize, to_end_of_argument: bool) -> Range<usize> {
    match text[start..].chars().next() {
        _ if to_end_of_argument => start..end_of(text, start, |character| character == NEXT_ARGUMENT),
        Some(quote @ ('"' | '\'')) => start + 1..end_of(text, start + 1, |c| c == quote || c == NEXT_ARGUMENT),
        _ => start..end_of(text, start, |character| is_gap(character) || "\"'&;".contains(character)),
    }
}

fn after_colon(text: &str, login: Range<usize>) -> Option<Range<usize>> {
    Some(login.start + text[login.clone()].find(':')? + 1..login.end)
}

fn end_of(text: &str, start: usize, stops: impl Fn(char) -> bool) -> usize {
    text[start..].find(stops).map_or(text.len(), |offset| start + offset)
}
