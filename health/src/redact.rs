//! Hides what looks like a credential, in settings and in what probes print.

mod scan;

use std::cmp::Reverse;
use std::collections::BTreeSet;

use serde_json::Value;

use self::scan::{NEXT_ARGUMENT, is_secret_name, secret_spans};
use crate::{Container, Handler};

pub const MASK: &str = "••••••";
/// A shorter secret would match innocent parts of an output.
const SHORTEST_ECHO: usize = 4;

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
    let secrets = container.settings.iter().flatten().flat_map(|setting| setting.secrets());
    // One that matched within the mask would multiply the output at each replacement.
    let is_distinct = |secret: &&String| secret.len() >= SHORTEST_ECHO && !MASK.contains(secret.as_str());
    // Longest first, or a secret that begins another would leave the rest of that one showing.
    let known: BTreeSet<(Reverse<usize>, &String)> =
        secrets.filter(is_distinct).map(|secret| (Reverse(secret.len()), secret)).collect();
    known.iter().fold(text(printed), |masked, (_, secret)| masked.replace(*secret, MASK))
}

pub(crate) fn secrets_of(handler: &Handler) -> Vec<String> {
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
