//! Turns a line of JSON or logfmt into the text that a plain logger would have written.

use super::fields::{self, Field};
use super::header::Level;

const LEVEL_KEYS: &str = "level lvl severity levelname loglevel severitytext l s";
const MESSAGE_KEYS: &str = "msg message event m mt text log body renderedmessage shortmessage";
const ERROR_KEYS: &str = "err error errors errmsg errormessage errormsg message msg cause reason exception detail what";
const TRACE_KEYS: &str = "stack stacktrace trace traceback excinfo exception x errorstack extendedstacktrace";
/// These fields hold something that can be looked up, or show that the line is of a request.
const DETAIL_KEYS: &str = "\
    addr address listen listenaddr listenaddress bind host port url uri endpoint target path file filename dir user \
    username signal prefix method code";
const MAX_DETAILS: usize = 8;
/// A detail is left out if this many bytes of the message have it. A line may have thousands of fields.
const MAX_COMPARED: usize = 512;

pub(super) struct Entry {
    pub(super) level: Option<Level>,
    /// The message, the error and the details. A stack trace follows on further lines.
    pub(super) text: String,
}

pub(super) fn read(line: &str) -> Option<Entry> {
    let is_json = line.strip_prefix('{').is_some_and(|rest| rest.trim_start().starts_with('"'));
    let fields = if is_json { fields::of_json(line) } else { fields::of_logfmt(line) };
    // One pair alone is a setting, such as `LOG_LEVEL=error`.
    if !is_json && fields.len() < 2 {
        return None;
    }
    let level = values(&fields, LEVEL_KEYS).find_map(level_of);
    let first_of = |key| values(&fields, key).next();
    let message = MESSAGE_KEYS.split(' ').find_map(first_of);
    if message.is_none() && level.is_none() && !is_json {
        return None;
    }
    let traces = Vec::from_iter(values(&fields, TRACE_KEYS).filter(|trace| trace.contains('\n')).take(2));
    let mut text = message.unwrap_or_default().to_owned();
    for error in values(&fields, ERROR_KEYS).filter(|error| !traces.contains(error)).take(MAX_DETAILS) {
        if !text.contains(error) {
            text.extend([if text.is_empty() { "" } else { ": " }, error]);
        }
    }
    let start = &text[..text.floor_char_boundary(MAX_COMPARED)];
    let is_quoted = |value: &str| start.contains(value);
    let is_request = first_of("method").is_some();
    let is_detail = |field: &&Field| match field.key.as_str() {
        "status" | "statuscode" => field.value.parse::<u16>().is_ok(),
        // In a request, these are the client's and the server's own.
        "host" | "port" | "addr" | "address" if is_request => false,
        key => has(DETAIL_KEYS, key) && !is_source_file(&field.value) && !is_quoted(&field.value),
    };
    let details = fields.iter().filter(is_detail).take(MAX_DETAILS);
    let details = String::from_iter(details.map(|Field { key, value }| format!(" {key}={value}")));
    // An error of several lines is still one sentence, unless it has a stack trace in it.
    if text.lines().nth(3).is_none() {
        text = Vec::from_iter(text.lines().map(str::trim)).join(" ");
    }
    text.insert_str(text.find('\n').unwrap_or(text.len()), &details);
    text.extend(traces.iter().flat_map(|trace| ["\n", trace]));
    Some(Entry { level, text: if text.trim().is_empty() { line.to_owned() } else { text } })
}

fn has(keys: &str, key: &str) -> bool {
    keys.split(' ').any(|known| known == key)
}

fn values<'a>(fields: &'a [Field], keys: &'a str) -> impl Iterator<Item = &'a str> {
    let values = fields.iter().filter(move |field| has(keys, &field.key)).map(|field| field.value.trim());
    values.filter(|value| !matches!(*value, "" | "null" | "nil" | "<nil>" | "false" | "None"))
}

/// pino and bunyan write a number for a level, and MongoDB a letter.
fn level_of(value: &str) -> Option<Level> {
    match value.parse::<u16>() {
        Ok(10 | 20 | 100) => Some(Level::Debug),
        Ok(30 | 200 | 250) => Some(Level::Info),
        Ok(40 | 300) => Some(Level::Warning),
        Ok(50 | 400) => Some(Level::Error),
        Ok(60 | 500) => Some(Level::Fatal),
        _ => Level::named(value).or(Level::of_letter(value)),
    }
}

fn is_source_file(value: &str) -> bool {
    [".go", ".rs", ".java", ".py"]
        .iter()
        .any(|ending| value.split(':').next().is_some_and(|file| file.ends_with(ending)))
}
