//! Holds the text of a form's inputs, and applies it to a setting so that only the typed values change.

use std::collections::{BTreeMap, HashMap};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::model::handler::{HANDLER_KEYS, handler_keys};
use crate::{Field, Probe};

/// The single-value inputs of each handler. Inputs of the same name are shared, so the port is kept when the handler
/// changes.
const HANDLER_INPUTS: [(&str, &[&str]); 4] = [
    ("httpGet", &["path", "port", "host", "scheme"]),
    ("tcpSocket", &["port", "host"]),
    ("grpc", &["port", "service"]),
    ("sleep", &["seconds"]),
];

#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize)]
pub struct Draft {
    /// The text of each input. The key is `handler`, `value` for a plain setting, or else the Kubernetes key.
    inputs: BTreeMap<String, String>,
    pub arguments: Vec<String>,
    pub headers: Vec<(String, String)>,
}

/// The action of a button next to a list of arguments or headers.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum RowAction {
    AddArgument,
    RemoveArgument(usize),
    AddHeader,
    RemoveHeader(usize),
}

impl RowAction {
    pub fn parse(action: &str) -> Option<RowAction> {
        match action.split_once(':') {
            None if action == "add-argument" => Some(RowAction::AddArgument),
            None if action == "add-header" => Some(RowAction::AddHeader),
            Some(("remove-argument", row)) => row.parse().ok().map(RowAction::RemoveArgument),
            Some(("remove-header", row)) => row.parse().ok().map(RowAction::RemoveHeader),
            _ => None,
        }
    }
}

impl Draft {
    pub fn of(field: Field, setting: &Value) -> Draft {
        let mut draft = Draft::default();
        if !field.has_handler() {
            draft.set("value", shown(setting));
            return draft;
        }
        let handler = handler_keys(setting).first().copied().unwrap_or_default();
        let body = &setting[handler];
        draft.set("handler", handler);
        for name in inputs_of(handler) {
            draft.set(name, shown(&body[name]));
        }
        for name in Probe::number_keys() {
            draft.set(name, shown(&setting[name]));
        }
        if draft.get("scheme").is_empty() {
            draft.set("scheme", "HTTP");
        }
        draft.arguments = items(&setting["exec"]["command"]).iter().map(shown).collect();
        let headers = items(&setting["httpGet"]["httpHeaders"]).iter();
        draft.headers = headers.map(|header| (shown(&header["name"]), shown(&header["value"]))).collect();
        draft
    }

    /// Builds a draft from a submitted form, or from the same form read in the browser.
    pub fn from_pairs<'a>(pairs: impl IntoIterator<Item = (&'a str, &'a str)>) -> Draft {
        let mut draft = Draft::default();
        for (name, text) in pairs {
            match name {
                "argument" => draft.arguments.push(as_textarea_holds(text)),
                "header-name" => draft.headers.push((text.to_owned(), String::new())),
                "header-value" => draft.headers.last_mut().into_iter().for_each(|header| header.1 = text.to_owned()),
                "context" | "action" | "pod" => {}
                _ => draft.set(name, text),
            }
        }
        draft
    }

    pub fn get(&self, name: &str) -> &str {
        self.input(name).unwrap_or_default()
    }

    /// Returns the text of an input, or `None` if the form has no such input. A cleared input gives an empty string.
    pub fn input(&self, name: &str) -> Option<&str> {
        self.inputs.get(name).map(String::as_str)
    }

    pub fn set(&mut self, name: &str, text: impl Into<String>) {
        self.inputs.insert(name.to_owned(), text.into());
    }

    pub fn act(&mut self, action: RowAction) {
        match action {
            RowAction::AddArgument => self.arguments.push(String::new()),
            RowAction::AddHeader => self.headers.push(Default::default()),
            RowAction::RemoveArgument(row) if row < self.arguments.len() => _ = self.arguments.remove(row),
            RowAction::RemoveHeader(row) if row < self.headers.len() => _ = self.headers.remove(row),
            _ => {}
        }
    }

    /// Returns `base` with every changed input written into it. Invalid text is kept, so that validation can report it.
    pub fn apply(&self, field: Field, base: &Value) -> Value {
        let initial = Draft::of(field, base);
        if !field.has_handler() {
            let name = if field == Field::StopSignal { "signal" } else { field.key() };
            return self.typed_over(&initial, "value").map_or_else(|| base.clone(), |text| parse(name, text));
        }
        let mut setting = if base.is_object() { base.clone() } else { json!({}) };
        let handler = self.typed_over(&initial, "handler").unwrap_or(initial.get("handler"));
        let switched = handler != initial.get("handler");
        if switched {
            for old in handler_keys(base) {
                put(&mut setting, old, Value::Null);
            }
        }
        if HANDLER_KEYS.contains(&handler) {
            let mut body = if setting[handler].is_object() { setting[handler].take() } else { json!({}) };
            for name in inputs_of(handler) {
                if let Some(text) = self.typed_over(&initial, name).or(switched.then(|| self.get(name))) {
                    put(&mut body, name, parse(name, text));
                }
            }
            match handler {
                "exec" => self.write_command(&initial.arguments, &mut body),
                "httpGet" => self.write_headers(&initial.headers, &mut body),
                _ => {}
            }
            setting[handler] = body;
        }
        for name in Probe::number_keys() {
            if let Some(text) = self.typed_over(&initial, name) {
                put(&mut setting, name, parse(name, text));
            }
        }
        setting
    }

    /// Returns the text of an input, unless the input is absent or still holds the browser's version of the original.
    fn typed_over(&self, initial: &Draft, name: &str) -> Option<&str> {
        let text = self.input(name)?;
        (as_input_holds(text) != as_input_holds(initial.get(name))).then_some(text)
    }

    fn write_command(&self, original: &[String], exec: &mut Value) {
        let originals: HashMap<String, &String> =
            original.iter().map(|argument| (as_textarea_holds(argument), argument)).collect();
        let restore = |(row, text): (usize, &String)| {
            let held = as_textarea_holds(text);
            let unchanged = |held: &String| {
                let in_place = original.get(row).filter(|argument| as_textarea_holds(argument) == *held);
                in_place.or(originals.get(held).copied()).cloned()
            };
            unchanged(&held).unwrap_or_else(|| {
                let trimmed = without_outer_line_breaks(&held).to_owned();
                unchanged(&trimmed).unwrap_or(trimmed)
            })
        };
        let mut command: Vec<String> = self.arguments.iter().enumerate().map(restore).collect();
        // A row that was added and left blank is not an argument.
        let blanks = |arguments: &[String]| arguments.iter().filter(|argument| argument.is_empty()).count();
        let trailing = command.iter().rev().take_while(|argument| argument.is_empty()).count();
        command.truncate(command.len() - trailing.min(blanks(&command).saturating_sub(blanks(original))));
        if command != original {
            put(exec, "command", command.into());
        }
    }

    fn write_headers(&self, original: &[(String, String)], http: &mut Value) {
        let held = |(name, value): &(String, String)| (as_input_holds(name), as_input_holds(value));
        let stored = items(&http["httpHeaders"]);
        let originals: HashMap<_, &Value> = original.iter().map(held).zip(stored).collect();
        let restore = |(row, header): (usize, &(String, String))| {
            let (name, value) = held(header);
            let (old_name, old_value) = original.get(row).map(held).unzip();
            let same_name = old_name.as_ref() == Some(&name);
            let same_value = old_value.as_ref() == Some(&value);
            // A row moves up when one above it is removed.
            if let Some(moved) = originals.get(&(name, value)).filter(|_| !(same_name && same_value)) {
                return (*moved).clone();
            }
            let in_place = stored.get(row).filter(|header| header.is_object() && (same_name || same_value));
            let mut written = in_place.cloned().unwrap_or_else(|| json!({}));
            if !same_name {
                put(&mut written, "name", header.0.trim().trim_end_matches(':').into());
            }
            if !same_value {
                put(&mut written, "value", header.1.trim().into());
            }
            written
        };
        let headers: Vec<Value> = self.filled_headers().map(restore).collect();
        if headers != stored {
            put(http, "httpHeaders", if headers.is_empty() { Value::Null } else { headers.into() });
        }
    }

    /// Returns the header rows that are not blank, with their row numbers in the form.
    pub(crate) fn filled_headers(&self) -> impl Iterator<Item = (usize, &(String, String))> {
        self.headers.iter().enumerate().filter(|(_, (name, value))| !name.trim().is_empty() || !value.trim().is_empty())
    }
}

fn inputs_of(handler: &str) -> &'static [&'static str] {
    HANDLER_INPUTS.iter().find(|(key, _)| *key == handler).map_or(&[], |(_, names)| names)
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn shown(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

fn put(object: &mut Value, key: &str, value: Value) {
    let Value::Object(entries) = object else { return };
    if value.is_null() {
        entries.shift_remove(key);
    } else {
        entries.insert(key.to_owned(), value);
    }
}

/// Returns `text` as a textarea holds it. Browsers rewrite line ends and NUL there.
fn as_textarea_holds(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n").replace('\0', "\u{fffd}")
}

/// Trims the invisible line breaks that Enter or a paste leaves around an argument. The program would get them as text.
fn without_outer_line_breaks(argument: &str) -> &str {
    let text_start = argument.len() - argument.trim_start().len();
    let rest = argument[..text_start].rfind('\n').map_or(argument, |line_break| &argument[line_break + 1..]);
    let text_end = rest.trim_end().len();
    rest[text_end..].find('\n').map_or(rest, |line_break| &rest[..text_end + line_break])
}

/// Returns `text` as a one-line input holds it, without any line ends.
fn as_input_holds(text: &str) -> String {
    as_textarea_holds(text).replace('\n', "")
}

/// Converts typed text to JSON. It understands forms such as `30s`, `2 min`, `:8080` and `quit`.
fn parse(input: &str, text: &str) -> Value {
    let text = text.trim();
    let number = match input {
        _ if text.is_empty() => return Value::Null,
        "signal" => return format!("SIG{}", text.to_ascii_uppercase().trim_start_matches("SIG")).into(),
        "port" => text.trim_start_matches(':').parse().ok(),
        _ if input.ends_with("Threshold") || input == Field::MaxUnavailable.key() => text.parse().ok(),
        _ if input.to_ascii_lowercase().ends_with("seconds") => parse_seconds(text),
        _ => None,
    };
    number.map_or_else(|| text.into(), Value::from)
}

fn parse_seconds(text: &str) -> Option<i64> {
    let digits = text.trim_end_matches(|character: char| character.is_ascii_alphabetic());
    let unit = match text[digits.len()..].to_ascii_lowercase().as_str() {
        "" | "s" | "sec" | "secs" | "second" | "seconds" => 1,
        "m" | "min" | "mins" | "minute" | "minutes" => 60,
        "h" | "hour" | "hours" => 3_600,
        _ => return None,
    };
    digits.trim_end().parse::<i64>().ok()?.checked_mul(unit)
}
