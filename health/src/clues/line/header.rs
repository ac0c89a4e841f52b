//! Reads what a logger puts before a message: the time, the level and its own name.

use crate::clues::words::{identifiers, is_error_name};

/// A level stands within this many bytes of the start of its line.
const MAX_HEADER: usize = 140;
const CALENDAR: &str =
    "Mon Tue Wed Thu Fri Sat Sun Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec UTC GMT CET CEST AM PM";
const LEVELS: [(Level, &str); 5] = [
    (Level::Debug, "debug dbg dbug debu trace trc trce trac verbose fine finer finest"),
    (Level::Info, "info inf information notice note log system"),
    (Level::Warning, "warn warning wrn"),
    (Level::Error, "error err erro eror fail severe"),
    (Level::Fatal, "fatal ftl fata crit critical emerg emergency alert panic dpanic"),
];

#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub(in crate::clues) enum Level {
    Debug,
    Info,
    Warning,
    Error,
    Fatal,
}

pub(super) struct Header {
    pub(super) level: Option<Level>,
    pub(super) has_time: bool,
    /// Where the part that is worth quoting begins. The time is not, since it differs in each life.
    pub(super) quote_at: usize,
    pub(super) message_at: usize,
}

impl Level {
    pub(super) fn named(name: &str) -> Option<Level> {
        let has = |names: &str| names.split(' ').any(|known| known.eq_ignore_ascii_case(name));
        LEVELS.iter().find(|(_, names)| has(names)).map(|(level, _)| *level)
    }

    pub(super) fn of_letter(letter: &str) -> Option<Level> {
        let at = ["D", "I", "W", "E", "F"].iter().position(|known| *known == letter)?;
        LEVELS.get(at).map(|(level, _)| *level)
    }
}

impl Header {
    pub(super) fn read(line: &str) -> Header {
        klog(line).or_else(|| redis(line)).or_else(|| erlang(line)).unwrap_or_else(|| {
            let head = &line[..line.floor_char_boundary(MAX_HEADER)];
            let quote_at = end_of_time(head);
            let level = find_level(head, quote_at);
            let after_level = level.map_or(quote_at, |(_, end)| end.max(quote_at));
            let has_time = has_clock(&head[..head.floor_char_boundary(after_level.max(48))]);
            let message_at = if has_time || level.is_some() { skip_names(line, after_level) } else { 0 };
            // A time that shares its brackets with the level goes with the whole header.
            let is_mixed = has_clock(&line[quote_at.min(message_at)..message_at]) && message_at < line.len();
            let quote_at = if is_mixed { message_at } else { quote_at };
            Header { level: level.map(|(level, _)| level), has_time, quote_at, message_at }
        })
    }
}

/// Reads `E0102 15:04:05.000000 1 main.go:7] message`.
fn klog(line: &str) -> Option<Header> {
    let level = Level::of_letter(line.get(..1)?)?;
    let is_klog = line.get(1..5)?.bytes().all(|byte| byte.is_ascii_digit()) && has_clock(line.get(5..18)?);
    let message_at = line.find("] ").filter(|_| is_klog)? + 2;
    Some(Header { level: Some(level), has_time: true, quote_at: message_at, message_at })
}

/// Reads `1:M 02 Jan 2006 15:04:05.000 # message`. The mark `#` is for warnings and errors alike.
fn redis(line: &str) -> Option<Header> {
    let mut parts = line.splitn(7, ' ');
    let (pid, role) = parts.next()?.split_once(':')?;
    let is_redis = pid.parse::<u32>().is_ok() && role.len() == 1 && has_clock(parts.nth(3)?);
    let level = match parts.next().filter(|_| is_redis)? {
        "#" => None,
        "*" => Some(Level::Info),
        _ => Some(Level::Debug),
    };
    let message_at = line.len() - parts.next()?.len();
    Some(Header { level, has_time: true, quote_at: message_at, message_at })
}

/// Reads `=CRASH REPORT==== 2-Jan-2006::15:04:05 ===`, whose message is on the lines below.
fn erlang(line: &str) -> Option<Header> {
    let (name, _) = line.strip_prefix('=')?.split_once(" REPORT==")?;
    let level = if matches!(name, "CRASH" | "SUPERVISOR") { Some(Level::Error) } else { Level::named(name) };
    Some(Header { level: level.or(Some(Level::Info)), has_time: true, quote_at: 0, message_at: line.len() })
}

fn has_clock(text: &str) -> bool {
    text.as_bytes().windows(8).any(|window| {
        window.iter().enumerate().all(|(at, byte)| if at % 3 == 2 { *byte == b':' } else { byte.is_ascii_digit() })
    })
}

/// Returns the end of the leading date, time and process number. It never cuts between a pair of brackets.
fn end_of_time(head: &str) -> usize {
    let (mut end, mut read, mut depth) = (0, 0, 0);
    for token in head.split_inclusive([' ', '\t']) {
        let mut words = token.split(|character: char| !character.is_alphabetic());
        if !words.all(|word| matches!(word, "" | "T" | "Z") || CALENDAR.split(' ').any(|known| known == word)) {
            break;
        }
        read += token.len();
        depth = (depth + token.matches('[').count()).saturating_sub(token.matches(']').count());
        end = if depth == 0 && token.ends_with([' ', '\t']) { read } else { end };
    }
    if has_clock(&head[..end]) { end } else { 0 }
}

/// Returns the level and where it ends. A word in a sentence is none, so the search stops at the first plain words.
fn find_level(head: &str, after_time: usize) -> Option<(Level, usize)> {
    let mut plain_words = 0;
    for span in identifiers(head) {
        let (before, word, after) = (&head[..span.start], &head[span.clone()], &head[span.end..]);
        let place = Place { before, after, is_first: span.start == after_time };
        if let Some(level) = place.level(word, after_time > 0) {
            return Some((level, span.end));
        }
        let is_plain = (before.is_empty() || before.ends_with(' ')) && after.starts_with(' ');
        plain_words +=
            usize::from(is_plain && span.start >= after_time && word.bytes().all(|byte| byte.is_ascii_alphabetic()));
        // In a row of a table, such as `Message : ERROR: …`, the level is a part of the value.
        let is_row = before.is_empty() && is_plain && after.trim_start().starts_with(": ");
        if plain_words > 2 || is_row || is_error_name(word) {
            break;
        }
    }
    None
}

/// What stands around a word of a header.
struct Place<'a> {
    before: &'a str,
    after: &'a str,
    /// Whether only the time stands before it.
    is_first: bool,
}

impl Place<'_> {
    /// Returns the level that `word` names, if it is set apart as one.
    fn level(&self, word: &str, has_time: bool) -> Option<Level> {
        let Place { before, after, is_first } = *self;
        let is_bracketed =
            before.trim_end().ends_with(['[', '<', '|', ':']) && after.trim_start().starts_with([']', '>', '|']);
        if let Some(level) = Level::of_letter(word) {
            let has_mark = after.starts_with('!') || after.starts_with(" | ");
            return (is_bracketed || (is_first && has_mark)).then_some(level);
        }
        let follows_name = before.ends_with(": ") || before.ends_with("] ");
        let is_label = after.starts_with([':', '\t']) && (is_first || follows_name);
        let is_shouted = !word.contains(char::is_lowercase) && !before.ends_with(['=', '/', '"', '\'', '-']);
        let is_column = (is_first && has_time && !word.contains(char::is_uppercase)) || before == "npm ";
        let is_marked = is_bracketed || is_label || is_shouted || is_column;
        Level::named(word).filter(|_| is_marked && !after.starts_with('='))
    }
}

/// Skips the threads, loggers and source files that stand between the level and the message.
fn skip_names(line: &str, start: usize) -> usize {
    let mut rest = &line[start..];
    // The level may share its brackets with a name, as in `[ERROR/MainProcess]` and `[ERROR shop::db]`.
    if line[..start].matches('[').count() > line[..start].matches(']').count() {
        let is_name = |name: &str| !name.trim().contains(' ');
        rest = rest.split_once("] ").filter(|(name, _)| is_name(name)).map_or(rest, |(_, message)| message);
    }
    for _ in 0..8 {
        rest = rest.trim_start_matches([' ', '\t', ':', '-', ']', '|', '>', '=', '!']);
        let closing = [('[', ']'), ('(', ')')].iter().find(|(open, _)| rest.starts_with(*open)).map(|pair| pair.1);
        let length = closing.and_then(|close| Some(rest.find(close)? + 1)).or(rest.find([' ', '\t'])).unwrap_or(0);
        let (token, tail) = rest.split_at(length);
        let is_number = token.bytes().all(|byte| byte.is_ascii_digit() || b"#*:,.-TZ".contains(&byte))
            && token.matches('.').count() < 3;
        let is_named = token.contains(".go:")
            || token.contains("::")
            || [":", "- "].iter().any(|mark| tail.trim_start().starts_with(mark));
        let is_content = identifiers(token).any(|span| is_error_name(&token[span])) || token.contains("Errno");
        if token.is_empty() || tail.trim().is_empty() || is_content || !(closing.is_some() || is_number || is_named) {
            break;
        }
        rest = tail;
    }
    line.len() - rest.len()
}
