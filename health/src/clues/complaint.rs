//! Judges one record: whether it reports a failure, how grave that is, and which of its lines tells.

use std::cmp::Reverse;
use std::hash::{DefaultHasher, Hash, Hasher};

use super::filler::is_only_filler;
use super::line::{Level, Line, Shape};
use super::lookup;
use super::phrases::{Class, Meaning, Sign};
use super::reading::{Address, ClueKind};
use super::record::Record;
use super::words::identifiers;

#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub(super) enum Severity {
    /// The program waits, or mentions a failure at the level of information.
    Remark,
    Warning,
    Error,
    Fatal,
}

/// How much a complaint says about its cause.
#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub(super) enum Clarity {
    /// It only says that something has failed.
    Empty,
    Unsorted,
    Likely,
    Sure,
}

/// A record that reports a failure, or a wait.
pub(super) struct Complaint<'a> {
    pub(super) record: &'a Record,
    /// The line that is nearest to the cause.
    pub(super) line: &'a Line,
    pub(super) kind: ClueKind,
    pub(super) severity: Severity,
    pub(super) clarity: Clarity,
    /// Whether the program says that it carries on, or a client is at fault.
    pub(super) is_tolerated: bool,
    /// Whether the program only says that it waits.
    pub(super) is_wait: bool,
    /// It is equal for two complaints that differ only in their numbers.
    pub(super) fingerprint: u64,
}

impl<'a> Complaint<'a> {
    pub(super) fn of(record: &'a Record) -> Option<Complaint<'a>> {
        let severity = severity(record);
        let waits = is_waiting(&record.head) && record.head.level != Some(Level::Debug);
        let complaint = Complaint::assumed(record, severity.or(waits.then_some(Severity::Remark))?)?;
        let is_wait = waits
            && complaint.clarity < Clarity::Sure
            && record.head.level < Some(Level::Error)
            && !record.has_trace
            && severity != Some(Severity::Fatal);
        Some(Complaint { is_wait, ..complaint })
    }

    /// Reads a record that is known to report a failure.
    pub(super) fn assumed(record: &'a Record, severity: Severity) -> Option<Complaint<'a>> {
        let line = telling_line(record)?;
        let (kind, clarity) = classify(record, line);
        let is_tolerated = line.has(Sign::Tolerated) || record.head.has(Sign::Tolerated);
        let fingerprint = fingerprint(line, kind, clarity);
        Some(Complaint { record, line, kind, severity, clarity, is_tolerated, is_wait: false, fingerprint })
    }
}

fn severity(record: &Record) -> Option<Severity> {
    let head = &record.head;
    let is_sure = record.prose().any(Line::is_sure);
    let is_thrown = record.is_thrown();
    let lacks_variable = head.level.is_none() && head.has(Sign::Unset) && lookup::variable(head.message()).is_some();
    // Only the head counts, since the indented lines below a harmless one are often a dump of settings.
    let has_failure =
        (head.is_prose() && (head.has_failure() || lacks_variable)) || head.has(Sign::Lasting) || is_thrown;
    if matches!(head.shape, Shape::Request(_)) && !is_sure && !is_thrown {
        return None;
    }
    let is_fatal =
        record.has(Sign::Fatal) || is_ruby_crash(head) || record.lines().any(|line| line.text.starts_with("Node.js v"));
    match head.level {
        Some(Level::Debug) => None,
        Some(Level::Fatal) => Some(Severity::Fatal),
        // A server passes on what its script has written, at a level of its own.
        Some(Level::Info | Level::Warning) if is_fatal && (is_thrown || is_sure) => Some(Severity::Error),
        Some(Level::Info) => has_failure.then_some(Severity::Remark),
        Some(Level::Warning) => has_failure.then_some(Severity::Warning),
        _ if is_fatal => Some(Severity::Fatal),
        Some(Level::Error) => Some(Severity::Error),
        None if is_warning(head) => has_failure.then_some(Severity::Warning),
        None => (has_failure || (is_sure && !head.is_logged && head.text.ends_with(':'))).then_some(Severity::Error),
    }
}

/// Python, Node and PHP have warnings that no logger writes. Node once called an uncaught error one.
fn is_warning(head: &Line) -> bool {
    let starts_so = head.message().get(..7).is_some_and(|start| start.eq_ignore_ascii_case("warning"));
    starts_so || (head.text.contains("Warning: ") && !head.text.contains("Unhandled"))
}

/// A program that waits for some seconds only sleeps.
fn is_waiting(line: &Line) -> bool {
    line.spans(Meaning::Sign(Sign::Waiting)).any(|span| {
        let next = line.text[span.end..].trim_start().split(' ').next().unwrap_or_default();
        !next.starts_with(|first: char| first.is_ascii_digit()) || next.contains(':')
    })
}

/// Ruby puts the place of an uncaught exception before its message.
fn is_ruby_crash(head: &Line) -> bool {
    head.is_prose() && !head.is_logged && head.text.contains(":in ") && head.text.ends_with(')')
}

/// Returns the line with the best sure class. Without one, it is the innermost cause that says something.
fn telling_line(record: &Record) -> Option<&Line> {
    let is_cause = |line: &Line| line.shape == Shape::Link || (line.has_exception() && !line.is_suppressed());
    let is_relevant = |line: &&Line| !line.has(Sign::Advice) || line.has_failure() || std::ptr::eq(*line, &record.head);
    let lines = record.prose().filter(is_relevant).enumerate();
    let best = lines.max_by_key(|(at, line)| {
        let class =
            line.class().filter(|class| class.is_sure || line.has_failure() || !line.is_indented || !record.has_trace);
        // A common word in an outer error says less than its cause does.
        let (sure, cause) = (class.filter(|class| class.is_sure), is_cause(line).then_some(*at));
        (sure.map(Reverse), says_something(line), cause, class.map(Reverse), line.has_failure(), Reverse(*at))
    });
    best.map(|(_, line)| line)
}

pub(super) fn says_something(line: &Line) -> bool {
    let is_heading = line.shape == Shape::Link && line.text.ends_with(':');
    // The status that a client got is news, though it has only common words.
    let is_news = line.class().is_some() || line.text.contains("status code");
    !is_heading && !line.has(Sign::Consequence) && (is_news || !is_only_filler(line.message()))
}

fn classify(record: &Record, line: &Line) -> (ClueKind, Clarity) {
    let is_of_variable = || line.has(Sign::Unset) && lookup::variable(line.message()).is_some();
    match line.class() {
        Some(Class { kind, is_sure: true, .. }) if kind != ClueKind::Config || !line.has(Sign::Consequence) => {
            (kind, Clarity::Sure)
        }
        _ if !says_something(line) => (ClueKind::Other, Clarity::Empty),
        _ if is_of_variable() => (ClueKind::Config, Clarity::Likely),
        Some(Class { kind, .. }) if kind != ClueKind::Other => (kind, Clarity::Likely),
        _ if is_thrown_by_env(record) => (ClueKind::Config, Clarity::Likely),
        _ => (ClueKind::Other, Clarity::Unsorted),
    }
}

/// Returns whether the source code that has failed reads the env.
fn is_thrown_by_env(record: &Record) -> bool {
    let source = record.lines().rfind(|line| line.shape == Shape::Quotation);
    source.is_some_and(|line| ["environ", "getenv", "process.env"].iter().any(|call| line.text.contains(call)))
}

fn fingerprint(line: &Line, kind: ClueKind, clarity: Clarity) -> u64 {
    let mut hasher = DefaultHasher::new();
    // One outage is worded differently for each request that meets it.
    let address = (clarity == Clarity::Sure && !line.has(Sign::Tolerated)).then(|| lookup::address_in(line)).flatten();
    if let Some(Address { host: Some(host), port }) = address {
        (kind as u8, host, port).hash(&mut hasher);
        return hasher.finish();
    }
    let message = line.message();
    let words = identifiers(message).map(|span| &message[span]);
    words
        .filter(|word| !word.contains(|character: char| character.is_ascii_digit()))
        .for_each(|word| word.hash(&mut hasher));
    hasher.finish()
}
