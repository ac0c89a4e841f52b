//! Chooses the words of a record that are shown.

use super::complaint::says_something;
use super::line::{Line, Shape};
use super::lookup;
use super::phrases::Meaning;
use super::record::Record;

/// A quotation has about this many bytes at most.
pub(super) const MAX_QUOTE: usize = 400;
/// A second line is left out if less room than this remains.
const MIN_SECOND_LINE: usize = 80;
/// A shorter message seldom says what the program was doing.
const MAX_TERSE: usize = 60;

/// Quotes the telling line, and one more if that completes the sentence or says what the program was doing.
pub(super) fn quote(record: &Record, line: &Line) -> String {
    let first = excerpt(line, MAX_QUOTE);
    let room = MAX_QUOTE.saturating_sub(first.len());
    let lines = Vec::from_iter(record.prose());
    let Some(position) = lines.iter().position(|other| std::ptr::eq(*other, line)) else { return first };
    match completion(&lines, position).or_else(|| context(&lines, line)).filter(|_| room >= MIN_SECOND_LINE) {
        Some(at) if at < position => format!("{}\n{first}", excerpt(lines[at], room)),
        Some(at) => format!("{first}\n{}", excerpt(lines[at], room)),
        None => first,
    }
}

/// Returns the place of the neighbour that is a part of the same message.
fn completion(lines: &[&Line], position: usize) -> Option<usize> {
    let line = lines[position];
    // A list of wrong settings has each name on a line of its own.
    let is_subject = |at: &usize| line.is_indented && !lines[*at].text.contains(' ') && adds_to(line, lines[*at]);
    let is_sequel = |at: &usize| {
        let Some(next) = lines.get(*at).filter(|next| adds_to(line, next)) else { return false };
        line.text.ends_with(':') || (!line.is_sure() && next.shape == Shape::Text && !next.has_exception())
    };
    Some(position + 1).filter(is_sequel).or_else(|| position.checked_sub(1).filter(is_subject))
}

/// Returns the place of another error of the record that names the peer, or the step that has failed.
fn context(lines: &[&Line], line: &Line) -> Option<usize> {
    let find = |is_wanted: &dyn Fn(&Line) -> bool| lines.iter().position(|it| is_wanted(it) && adds_to(line, it));
    let names_peer = |other: &Line| other.has_failure() && lookup::address_in(other).is_some();
    if let Some(at) = lookup::address_in(line).map_or_else(|| find(&names_peer), |_| None) {
        return Some(at);
    }
    if line.is_sure() && line.message().len() >= MAX_TERSE {
        // The name of an exception may tell the kind, while only its cause tells what is wrong.
        let cause =
            lines.iter().rposition(|it| std::ptr::eq(*it, line) || (it.shape == Shape::Link && it.has_exception()));
        return cause.filter(|at| adds_to(line, lines[*at]));
    }
    // An outer error often repeats the message of its cause.
    let own = line.message().rsplit(": ").next().filter(|own| own.contains(' ')).unwrap_or(line.message());
    let is_error = |other: &Line| other.has_failure() || other.shape == Shape::Link || other.level.is_some();
    let is_other_error = |other: &Line| is_error(other) && !other.text.contains(own);
    find(&|other| other.is_sure() && is_other_error(other)).or_else(|| find(&is_other_error))
}

fn adds_to(line: &Line, other: &Line) -> bool {
    let is_aside = other.is_property() || other.is_suppressed() || other.text.starts_with("http");
    !is_aside && says_something(other) && !line.text.contains(other.message())
}

/// Cuts a line to about `limit` bytes. It keeps the start, which says what failed, and the telling words.
pub(super) fn excerpt(line: &Line, limit: usize) -> String {
    if line.text.len() <= limit {
        return line.text.clone();
    }
    let telling = line.class().and_then(|class| line.spans(Meaning::Class(class)).last());
    // The header goes first, unless it is all that the line has.
    let start = if line.message().is_empty() { 0 } else { line.message_at };
    let text = &line.text[start..];
    let telling_end = telling.map_or(text.len(), |span| span.end.saturating_sub(start));
    let end = text.floor_char_boundary((telling_end + limit / 4).max(limit));
    let ellipsis = if end < text.len() { "…" } else { "" };
    if end <= limit {
        return format!("{}{ellipsis}", &text[..end]);
    }
    let head = &text[..text.floor_char_boundary(limit / 4)];
    format!("{head}…{}{ellipsis}", &text[text.ceil_char_boundary(end - (limit - limit / 4))..end])
}
