//! Finds the word next to a phrase, without its quotes.

const QUOTES: [char; 5] = ['"', '\'', '`', '‘', '’'];
/// No name that can be looked up is longer.
const MAX_LENGTH: usize = 253;

pub(super) struct Token<'a> {
    pub(super) text: &'a str,
    /// Whether quotes, brackets or an equals sign set it apart from the sentence.
    pub(super) is_marked: bool,
}

pub(super) fn is_boundary(character: char) -> bool {
    character.is_whitespace() || QUOTES.contains(&character) || "()[]{}<>,;=\\|".contains(character)
}

pub(super) fn after(text: &str, at: usize) -> Option<Token<'_>> {
    let rest = text[at..]
        .trim_start_matches(" -- ")
        .trim_start_matches(|character| character == ':' || is_boundary(character));
    let gap = &text[at..text.len() - rest.len()];
    let word = rest.split(is_boundary).next()?.trim_end_matches([':', '.', '!', '?']);
    // In `to host=db`, the next word is a key.
    let is_key = rest[word.len()..].starts_with('=') && word.bytes().all(|byte| byte.is_ascii_lowercase());
    let is_next = !gap.is_empty() && !gap.contains([',', ';']) && !gap.starts_with(QUOTES) || gap.contains(':');
    let is_marked = gap.ends_with(QUOTES) || gap.ends_with(['=', '[']);
    (is_next && !is_key && (1..=MAX_LENGTH).contains(&word.len())).then_some(Token { text: word, is_marked })
}

pub(super) fn before(text: &str, at: usize) -> Option<Token<'_>> {
    let head = text[..at].trim_end_matches(|character| character == ':' || is_boundary(character));
    let word = head.rsplit(is_boundary).next()?;
    let gap = &text[head.len()..at];
    let is_marked = gap.starts_with(QUOTES) || gap.starts_with(':');
    (1..=MAX_LENGTH).contains(&word.len()).then_some(Token { text: word, is_marked })
}

/// Returns each word, with the place at which it begins.
pub(super) fn all(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let pieces = text.split_inclusive(is_boundary).scan(0, |start, piece| {
        *start += piece.len();
        Some((*start - piece.len(), piece.trim_end_matches(is_boundary).trim_end_matches([':', '.'])))
    });
    pieces.filter(|(_, word)| (1..=MAX_LENGTH).contains(&word.len()))
}
