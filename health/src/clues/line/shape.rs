//! Recognises the parts of a stack trace, and the line of a request, by their form.

/// These lines lead from one error to its cause, or to its details.
const LINKS: [&str; 14] = [
    "what():",
    "caused by",
    "--->",
    "[cause]",
    "cause:",
    "during handling of",
    "the above exception",
    "next ",
    "description:",
    "reason:",
    "original error",
    "nested exception",
    "error details",
    "likely root cause",
];
const FRAMES: [&str; 17] = [
    "at ",
    "Exception trace:",
    "File \"",
    "goroutine ",
    "created by ",
    "Stack trace:",
    "stack backtrace:",
    "Stack backtrace:",
    "Backtrace:",
    "--- End of",
    "Node.js v",
    "note: run with",
    "Require stack:",
    "thrown in ",
    "[signal ",
    "Emitted 'error' event",
    "PHP Stack trace",
];
/// PostgreSQL adds these lines to an error. They quote the statement or give advice.
const REMARKS: [&str; 5] = ["DETAIL:", "HINT:", "STATEMENT:", "CONTEXT:", "QUERY:"];
const STARTS_OF_REQUESTS: [&str; 5] = ["Started ", "Request starting", "incoming request", "request started", "<-- "];
const ENDS_OF_REQUESTS: [&str; 6] =
    ["completed statuscode=", "completed status=", "errored statuscode=", "Completed ", "Sent ", "request status="];
const METHODS: [&str; 7] = ["GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS"];

#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(in crate::clues) enum Shape {
    Text,
    /// A frame of a stack trace. Its words are names from the source, and tell nothing.
    Frame,
    /// A line of source code, of a manual or of advice.
    Quotation,
    /// The first line of Python's trace, whose error comes last.
    Traceback,
    Link,
    /// The line of an access log, with its status. That is 100 if the request has only begun.
    Request(u16),
}

pub(super) fn of(text: &str, is_indented: bool) -> Shape {
    let starts_with = |start: &&str| text.get(..start.len()).is_some_and(|head| head.eq_ignore_ascii_case(start));
    // The library Rich draws a box around a trace.
    if text.trim_end_matches([':', ' ', '─', '╮']).ends_with("(most recent call last)") {
        Shape::Traceback
    } else if LINKS.iter().any(starts_with) && (!starts_with(&"next ") || text.contains("Exception")) {
        Shape::Link
    } else if is_frame(text, is_indented) {
        Shape::Frame
    } else if text.split(' ').take(4).any(|word| REMARKS.contains(&word)) {
        Shape::Quotation
    } else {
        request(text).unwrap_or(Shape::Text)
    }
}

/// Recognises a line such as `/app/main.js:12`.
pub(super) fn is_place_in_script(text: &str) -> bool {
    let Some((file, number)) = text.rsplit_once(':') else { return false };
    file.ends_with("js") && file.starts_with(['/', 'f']) && !file.contains(' ') && number.parse::<u32>().is_ok()
}

fn is_frame(text: &str, is_indented: bool) -> bool {
    let first = text.split(' ').next().unwrap_or(text);
    let is_one_word = first.len() == text.len();
    let is_numbered = first.strip_prefix('#').is_some_and(|number| number.parse::<u16>().is_ok());
    let is_ruby = text.split_once(":in ").is_some_and(|(_, method)| !method.contains("': "));
    let is_php = is_indented && text.contains("() at /") && text.contains(".php:");
    let is_go_call = text.ends_with(')') && first.contains('(') && first.contains('.') && !text.contains(": ");
    let is_place = text.contains(".go:") && (is_one_word || text.contains(" +0x") || text.contains(" (0x"));
    let is_native = text.contains(": 0x") && first.trim_end_matches(':').parse::<u16>().is_ok();
    let is_elixir = is_indented && text.starts_with('(') && (text.contains(".ex:") || text.contains(".erl:"));
    let is_erlang = text
        .rsplit_once('/')
        .and_then(|(_, end)| end.split_once(" line "))
        .is_some_and(|(arity, line)| arity.parse::<u8>().is_ok() && line.parse::<u32>().is_ok());
    // Node lists the files that have led to a `require`.
    let is_listed_file = text.starts_with("- /") && text.matches(' ').count() == 1;
    let is_omission = text.starts_with("... ") && (text.ends_with("more") || text.ends_with("omitted"));
    let is_known = FRAMES.iter().any(|start| text.starts_with(start)) && (is_indented || !text.starts_with("File"));
    is_known
        || is_numbered
        || is_ruby
        || is_php
        || is_go_call
        || is_place
        || is_native
        || is_elixir
        || is_erlang
        || is_listed_file
        || is_omission
}

/// The size of the answer often stands beside its status, so only the codes in use count.
fn is_status(code: &u16) -> bool {
    matches!(code, 200..=208 | 300..=308 | 400..=451 | 499..=511 | 520..=530)
}

/// A request has a method and a path. A framework may log its start and its end apart, each with only some of them.
fn request(text: &str) -> Option<Shape> {
    let tokens = || text.split([' ', '\t', '"', '=', '|', ',', '(', ')', '[', ']']).filter(|token| !token.is_empty());
    let as_status = |token: &str| token.trim_end_matches(':').parse().ok().filter(is_status);
    let has_path = tokens().any(|token| token.starts_with('/') || token.starts_with("http://"));
    let Some(method) = tokens().position(|token| METHODS.contains(&token)).filter(|_| has_path) else {
        let (_, rest) = ENDS_OF_REQUESTS.iter().find_map(|start| text.split_once(start))?;
        return rest.split(' ').next().and_then(as_status).map(Shape::Request);
    };
    let status =
        tokens().skip(method).find_map(as_status).or_else(|| tokens().take(method).filter_map(as_status).last());
    status
        .map(Shape::Request)
        .or(STARTS_OF_REQUESTS.iter().any(|start| text.contains(start)).then_some(Shape::Request(100)))
}
