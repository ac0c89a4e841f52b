//! Hides what looks like a credential, and env values, in settings and in text from the cluster.

mod env;
mod prose;
mod runtime;
mod scan;

use std::cmp::Reverse;
use std::collections::BTreeSet;

use serde_json::Value;

pub use self::env::EnvHashes;
pub(crate) use self::env::{ValueHash, has_reference};
use self::scan::{NEXT_ARGUMENT, is_secret_name, secret_spans};
use crate::{Container, Event, Handler, Template};

pub const MASK: &str = "••••••";
/// A shorter secret would match innocent parts of an output.
const SHORTEST_ECHO: usize = 4;
const KEY_MARK: &str = "PRIVATE KEY-----";
/// Kubernetes writes these events from names alone. An env value that matches is a name, and the user needs it.
const EVENTS_OF_NAMES: [&str; 4] = ["BackOff", "FailedAttachVolume", "FailedMount", "FailedScheduling"];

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

/// The text of an event about a pod or a workload that has this template.
pub fn event(event: &Event, template: &Template) -> String {
    if EVENTS_OF_NAMES.contains(&event.reason.as_str()) {
        return text(&event.text);
    }
    let masked = message(&event.text, &template.env, |value| is_on_page(value, &event.subject_name, template));
    without_echoes(masked, &template.containers)
}

/// A message in the status of the object `name`, which has this template.
pub(crate) fn status_message(said: &str, name: &str, template: &Template) -> String {
    message(said, &template.env, |value| is_on_page(value, name, template))
}

/// What a runtime, a controller or a webhook said of an object. Each can quote an env value.
pub fn message(said: &str, env: &EnvHashes, is_public: impl Fn(&str) -> bool) -> String {
    let said = runtime::without_bad_variable(said);
    let said = if env.is_expanded { runtime::without_expansions(&said) } else { said };
    text(&env.mask(&said, is_public))
}

/// What a probe of `container` printed in a trial.
pub fn output(printed: &str, container: &Container) -> String {
    without_echoes(text(&without_colours(printed)), std::slice::from_ref(container))
}

/// Each line is read alone, so that an open quote or the name of a program in one does not change the next.
/// Of the env, only credentials are hidden: a log is full of hosts and modes that are env values too.
pub fn log(log: &str, template: &Template) -> String {
    let mut is_in_key = false;
    let shown_line = |line: &str| {
        let key_start = line.find(KEY_MARK).filter(|_| line.contains("-----BEGIN")).map(|at| at + KEY_MARK.len());
        let is_key_line = is_in_key && is_base64(line.split_whitespace().last());
        is_in_key = (key_start.is_some() || is_key_line) && !line.contains("-----END");
        match key_start.or(is_key_line.then_some(0)).filter(|start| !line[*start..].trim().is_empty()) {
            Some(start) => text(&line[..start]) + MASK,
            None => text(line),
        }
    };
    let masked = without_colours(log).split('\n').map(shown_line).collect::<Vec<_>>().join("\n");
    without_echoes(
        template.env.mask_credentials(&masked, |value| is_on_page(value, "", template)),
        &template.containers,
    )
}

fn is_base64(word: Option<&str>) -> bool {
    word.is_some_and(|word| word.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+/=".contains(&byte)))
}

/// Line by line, since a sequence that never ends would swallow the rest. A colour code can also split a credential
/// from the word that marks it.
pub(crate) fn without_colours(printed: &str) -> String {
    printed.split('\n').map(|line| anstream::adapter::strip_str(line).to_string()).collect::<Vec<_>>().join("\n")
}

/// An env value that repeats a name, an image or a part of a probe tells nothing new.
fn is_on_page(value: &str, name: &str, template: &Template) -> bool {
    let has = |container: &Container| {
        container.name == value
            || container.image.contains(value)
            || container.settings.iter().flatten().any(|setting| setting.redacted().json().contains(value))
    };
    name.contains(value) || template.containers.iter().any(has)
}

/// A probe or hook may echo a secret from its own settings, with nothing to mark it.
fn without_echoes(printed: String, containers: &[Container]) -> String {
    let settings = containers.iter().flat_map(|container| container.settings.iter().flatten());
    let secrets = settings.flat_map(|setting| setting.secrets());
    // One that matched within the mask would multiply the output at each replacement.
    let is_distinct = |secret: &&String| secret.len() >= SHORTEST_ECHO && !MASK.contains(secret.as_str());
    // Longest first, or a secret that begins another would leave the rest of that one showing.
    let known: BTreeSet<(Reverse<usize>, &String)> =
        secrets.filter(is_distinct).map(|secret| (Reverse(secret.len()), secret)).collect();
    known.iter().fold(printed, |masked, (_, secret)| masked.replace(*secret, MASK))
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
