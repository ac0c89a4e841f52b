//! Cuts a line into words. `ConnectionRefusedError`, `CONNECTION_REFUSED` and `connection refused` share theirs.

use std::ops::Range;

/// A run of letters and digits, or one hump of a name in camel case.
pub(super) struct Word {
    pub(super) span: Range<usize>,
    /// Whether a phrase may begin here. It may not inside a path or the name of a setting.
    pub(super) may_begin: bool,
    /// Whether a phrase may end here. It may not in `error_log`, `error.html` or `timeout=5`.
    pub(super) may_end: bool,
}

pub(super) fn words(text: &str) -> Vec<Word> {
    let mut words = Vec::new();
    for span in identifiers(text) {
        let name = &text[span.clone()];
        let (before, after) = (&text[..span.start], &text[span.end..]);
        // The parts of an error's name or code are meant to be read.
        let is_open = is_error_name(name)
            || is_error_variant(name)
            || (is_constant(name) && !after.starts_with('=') && has_error_part(name));
        // A shell may call itself `/bin/sh`.
        let is_in_path = before.ends_with('/') && !(before.ends_with("/bin/") && after.starts_with(':'));
        let is_free_start = !is_in_path && !["$", "--", " -"].iter().any(|mark| before.ends_with(mark));
        let is_free_end =
            !after.starts_with('/') && (!after.starts_with('=') || is_listen_key(name)) && !continues_name(after);
        for part in humps(name) {
            words.push(Word {
                may_begin: is_open || (part.start == 0 && is_free_start),
                may_end: is_open || (part.end == name.len() && is_free_end),
                span: span.start + part.start..span.start + part.end,
            });
        }
    }
    words
}

/// Returns the runs of letters, digits and underscores. The `n` of an escaped line break belongs to none.
pub(super) fn identifiers(text: &str) -> impl Iterator<Item = Range<usize>> {
    let bytes = text.as_bytes();
    let is_part = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    let mut end = 0;
    std::iter::from_fn(move || {
        let mut start = end + bytes[end..].iter().position(is_part)?;
        end = start + bytes[start..].iter().take_while(|byte| is_part(byte)).count();
        start += usize::from(text[..start].ends_with('\\') && text[start..].starts_with(['n', 't']));
        Some(start..end)
    })
}

/// Recognises the class of an exception, such as `KeyError` or `IOException`.
pub(super) fn is_error_name(name: &str) -> bool {
    let stem = ["Error", "Exception", "ExceptionInfo"].iter().find_map(|ending| name.strip_suffix(ending));
    let is_handler = |stem: &str| ["On", "Handle", "Log", "No"].iter().any(|verb| stem.ends_with(verb));
    stem.is_some_and(|stem| !is_handler(stem)) && name != "Error" && name.starts_with(char::is_uppercase)
}

/// Recognises an error whose name does not say so, such as `PoolTimedOut` or `EntityNotFound`.
fn is_error_variant(name: &str) -> bool {
    let endings = ["TimedOut", "Refused", "Denied", "NotFound", "Failed", "Exhausted", "Exceeded", "Expired"];
    name.starts_with(char::is_uppercase) && endings.iter().any(|ending| name.ends_with(ending))
}

/// Recognises a name such as `DATABASE_URL`.
pub(super) fn is_constant(name: &str) -> bool {
    name.starts_with(|first: char| first.is_ascii_uppercase())
        && name.contains('_')
        && name.bytes().all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b'_')
}

/// Tells an error code, such as `ERR_MODULE_NOT_FOUND`, from the name of a variable.
pub(super) fn has_error_part(constant: &str) -> bool {
    const PARTS: [&str; 11] =
        ["ER", "ERR", "ERROR", "FAILED", "FAILURE", "REFUSED", "DENIED", "FOUND", "EAI", "EXCEEDED", "EXPIRED"];
    constant.split('_').any(|part| PARTS.contains(&part))
}

/// A structured log says where it listens with one of these keys.
fn is_listen_key(name: &str) -> bool {
    matches!(name, "addr" | "address" | "port" | "bind" | "mode")
}

fn continues_name(after: &str) -> bool {
    after.strip_prefix(['.', '-']).is_some_and(|rest| rest.starts_with(|next: char| next.is_ascii_lowercase()))
}

fn humps(name: &str) -> impl Iterator<Item = Range<usize>> {
    let bytes = name.as_bytes();
    let is_break = |at: &usize| {
        let is_before_lower = bytes.get(at + 1).is_some_and(u8::is_ascii_lowercase);
        let is_hump = bytes[*at].is_ascii_uppercase() && (bytes[at - 1].is_ascii_lowercase() || is_before_lower);
        is_hump || bytes[*at] == b'_'
    };
    let mut end = 0;
    std::iter::from_fn(move || {
        let start = end + bytes[end..].iter().position(|byte| *byte != b'_')?;
        end = (start + 1..bytes.len()).find(is_break).unwrap_or(bytes.len());
        Some(start..end)
    })
}
