//! The characters that end a word or a value.

use std::ops::Range;

/// This character separates the arguments of a command, so that a flag and its value can be read together.
pub(super) const NEXT_ARGUMENT: char = '\u{1e}';
pub(super) const QUOTES: [char; 2] = ['"', '\''];
/// The search for the end of a login goes this far, which bounds the work at each word.
pub(super) const MAX_LOGIN: usize = 200;

/// Returns the range inside the quotes that open at `start`. The quotes may be escaped, as in JSON inside a script.
pub(super) fn quoted(text: &str, start: usize) -> Option<Range<usize>> {
    let escaped = text[start..].starts_with('\\');
    let opening = start + usize::from(escaped);
    let quote = text[opening..].chars().next().filter(|character| QUOTES.contains(character))?;
    // A quote inside the value has one backslash, or three if the outer quotes have one.
    let inner = if escaped { 3 } else { 1 };
    let mut backslashes = 0;
    let length = text[opening + 1..].find(|character| {
        let is_closing = character == quote && backslashes % (inner + 1) != inner;
        backslashes = if character == '\\' { backslashes + 1 } else { 0 };
        is_closing || character == NEXT_ARGUMENT
    });
    let end = length.map_or(text.len(), |length| opening + 1 + length);
    Some(opening + 1..end - usize::from(escaped && text[..end].ends_with('\\')))
}

pub(super) fn is_name_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '-' | '_' | '.')
}

pub(super) fn is_gap(character: char) -> bool {
    character.is_whitespace() || character == NEXT_ARGUMENT
}

pub(super) fn end_of(text: &str, start: usize, stops: impl Fn(char) -> bool) -> usize {
    text[start..].find(stops).map_or(text.len(), |offset| start + offset)
}

/// Returns the text at `start` in which a login can be.
pub(super) fn rest_of_line(text: &str, start: usize) -> &str {
    let near = &text[start..text.floor_char_boundary(start + MAX_LOGIN)];
    near.split(['\n', '"', NEXT_ARGUMENT]).next().unwrap_or(near)
}
