//! Turns a complaint into a fault: its quotation, and what can be looked up.

use super::complaint::{Complaint, says_something};
use super::line::{Line, Shape};
use super::lookup;
use super::phrases::{Meaning, Sign};
use super::reading::{ClueKind, Fault};
use super::record::Record;

/// A quotation has at most this many bytes.
pub(super) const MAX_QUOTE: usize = 400;
/// A second line is left out if less room than this remains.
const MIN_SECOND_LINE: usize = 80;

/// A shorter message seldom says what the program was doing.
const MAX_TERSE: usize = 60;

pub(super) fn describe(complaint: &Complaint, repeats: u32, is_fatal: bool) -> Fault {
    use ClueKind::*;
    let Complaint { record, line, .. } = *complaint;
    let (address, peer) = (lookup::address(record, line), lookup::peer(record, line));
    let is_waiting = (complaint.kind == Other || (complaint.is_wait && complaint.kind == Timeout))
        && line.has(Sign::Waiting)
        && (address.is_some() || peer.is_some());
    let kind = if is_waiting { Refused } else { complaint.kind };
    let has_peer = matches!(kind, Refused | Dns | Timeout | Login | Forbidden | Tls | Overloaded | Other);
    let has_path = matches!(kind, Permission | DiskFull | Lock | Config | Tls);
    Fault {
        kind,
        text: quote(record, line),
        address: address.filter(|_| has_peer || kind == PortTaken),
        peer: peer.filter(|_| has_peer || kind == Lock),
        path: has_path.then(|| lookup::path(record, line)).flatten(),
        account: matches!(kind, Login | Forbidden).then(|| lookup::account(record, line)).flatten(),
        name: matches!(kind, Config | Missing).then(|| lookup::name(record, line, kind)).flatten(),
        repeats,
        is_fatal,
    }
}

/// Quotes the telling line, and one more if that says what the program was doing or completes the sentence.
fn quote(record: &Record, line: &Line) -> String {
    let first = excerpt(line, MAX_QUOTE);
    let room = MAX_QUOTE.saturating_sub(first.len());
    let Some((second, is_after)) = companion(record, line).filter(|_| room >= MIN_SECOND_LINE) else { return first };
    let second = excerpt(second, room);
    if is_after { format!("{first}\n{second}") } else { format!("{second}\n{first}") }
}

/// Returns the second line of a quotation, and whether it stands after `line`.
fn companion<'a>(record: &'a Record, line: &Line) -> Option<(&'a Line, bool)> {
    let position = record.prose().position(|other| std::ptr::eq(other, line))?;
    // An outer error often repeats the message of its cause.
    let own = line.message().rsplit(": ").next().filter(|own| own.contains(' ')).unwrap_or(line.message());
    let others = record.prose().enumerate().filter(|(at, other)| *at != position && says_something(other));
    let others = others.filter(|(_, other)| {
        !line.text.contains(other.message()) && !other.is_property() && !other.text.starts_with("http")
    });
    let next = || others.clone().find(|(at, _)| *at == position + 1);
    if line.text.ends_with(':')
        && let Some((_, sequel)) = next()
    {
        return Some((sequel, true));
    }
    let is_sure = line.class().is_some_and(|class| class.is_sure);
    let lacks_address = lookup::address_in(line).is_none();
    let has_address = |other: &Line| lacks_address && other.has_failure() && lookup::address_in(other).is_some();
    let is_context = |other: &Line| {
        let is_complaint = other.has_failure() || other.shape == Shape::Link || other.level.is_some();
        is_complaint && !other.text.contains(own) && (!is_sure || line.message().len() < MAX_TERSE)
    };
    // A list of wrong settings has each name on a line of its own.
    let subject =
        others.clone().find(|(at, other)| at + 1 == position && line.is_indented && !other.text.contains(' '));
    let found = subject
        .or_else(|| others.clone().find(|(_, other)| has_address(other)))
        .or_else(|| {
            next().filter(|(_, next)| {
                !is_sure && next.shape == Shape::Text && !next.has_exception() && next.has_failure()
            })
        })
        .or_else(|| others.clone().find(|(_, other)| is_context(other) && other.class().is_some_and(|it| it.is_sure)))
        .or_else(|| others.clone().find(|(_, other)| is_context(other)))
        .or_else(|| next().filter(|_| !is_sure && !record.has_trace));
    found.map(|(at, other)| (other, at > position))
}

/// Cuts a line to about `limit` bytes. It keeps the start, which says what failed, and the telling words.
pub(super) fn excerpt(line: &Line, limit: usize) -> String {
    if line.text.len() <= limit {
        return line.text.clone();
    }
    let telling = line.class().and_then(|class| line.spans(Meaning::Class(class)).last());
    let text = line.message();
    let telling_end = telling.map_or(text.len(), |span| span.end.saturating_sub(line.message_at));
    let end = text.floor_char_boundary((telling_end + limit / 4).max(limit));
    let ellipsis = if end < text.len() { "…" } else { "" };
    if end <= limit {
        return format!("{}{ellipsis}", &text[..end]);
    }
    let head = &text[..text.floor_char_boundary(limit / 4)];
    format!("{head}…{}{ellipsis}", &text[text.ceil_char_boundary(end - (limit - limit / 4))..end])
}
