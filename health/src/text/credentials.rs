//! Hides what looks like a credential in text, commands and JSON. It needs no pod template.

mod characters;
mod connection;
mod env;
mod login;
mod prose;
mod runtime;
mod scan;

use serde_json::Value;

use self::characters::NEXT_ARGUMENT;
pub use self::env::EnvHashes;
pub(crate) use self::env::{ValueHash, has_reference};
use self::scan::{is_secret_name, secret_spans};

pub const MASK: &str = "••••••";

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

/// Hides the credentials in any setting, even one that this version does not know.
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

/// Redacts a message from a runtime, a controller or a webhook. Each of them can quote an env value.
pub fn message(said: &str, env: &EnvHashes, is_public: impl Fn(&str) -> bool) -> String {
    let said = runtime::without_termination_message(said);
    let said = runtime::without_bad_variable(said);
    let said = if env.is_expanded { runtime::without_expansions(&said) } else { said };
    text(&env.mask(&said, is_public))
}

/// Removes colour codes, which can separate a credential from the word that marks it. It works line by line, because an
/// unterminated sequence would otherwise remove the rest of the text.
pub(crate) fn without_colours(printed: &str) -> String {
    printed.split('\n').map(|line| anstream::adapter::strip_str(line).to_string()).collect::<Vec<_>>().join("\n")
}

/// Returns the credentials in `text`, exactly as they are written there.
pub(crate) fn found_in(text: &str) -> Vec<String> {
    secret_spans(text).into_iter().map(|span| text[span].to_owned()).collect()
}

pub(crate) fn found_in_command(arguments: &[String]) -> Vec<String> {
    found_in(&join(arguments))
}

fn join(arguments: &[String]) -> String {
    let arguments: Vec<String> = arguments.iter().map(|argument| argument.replace(NEXT_ARGUMENT, " ")).collect();
    arguments.join(&NEXT_ARGUMENT.to_string())
}
