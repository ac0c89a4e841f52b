//! What has been read of a container's log. Only the few lines that tell are kept, and they are redacted.

use std::cell::LazyCell;
use std::collections::HashSet;

use crate::clues::{self, Ending, Fault, Reading};
use crate::redact::{self, Unredacted};
use crate::{Seconds, Template, Time};

/// The kubelet gives this in place of a log, with status 200, once the runtime has removed the container.
const REMOVED: &str = "unable to retrieve container logs for ";
/// The runtime may stamp a last line a little after the exit that it reports.
const STAMP_LAG: Seconds = Seconds(2);
/// An error is not blamed if the container has worked in spite of it for this long.
const CHRONIC: Seconds = Seconds(600);

/// One life of one container.
#[derive(Clone, Debug, Eq, PartialEq)]
pub struct LoggedLife {
    pub pod: String,
    pub container: String,
    /// The label by which the pod's controller identifies its template.
    pub(crate) revision: Option<String>,
    pub(crate) started: Time,
    pub(crate) end: LogEnd,
}

/// How a life has ended, or is ending.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(crate) enum LogEnd {
    Running,
    Exited {
        code: i32,
        at: Time,
    },
    /// The kubelet began to stop the container at this time, or before it.
    Killed {
        at: Time,
    },
    /// The pod was deleted at this time, and the container has not stopped.
    Deleted {
        at: Time,
    },
}

/// A log that a diagnosis would use.
#[derive(Clone, Debug, Eq, PartialEq)]
pub struct WantedLog {
    pub life: LoggedLife,
    /// Whether the kubelet has this log as the container's previous one.
    pub is_previous: bool,
    /// An error from before this time is not blamed, because the container worked after it.
    pub(crate) errors_from: Option<Time>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct LogContent {
    pub(crate) reading: Reading,
    /// The time of the last line that says something new. Requests in an access log are nothing new.
    pub(crate) last_news: Option<Time>,
}

struct Line<'a> {
    at: Option<Time>,
    text: &'a str,
}

impl LoggedLife {
    /// Returns whether both lives come from one template and end in one way, so that the log of one may stand for both.
    pub(crate) fn is_like(&self, other: &LoggedLife) -> bool {
        let ends_alike = match (self.end, other.end) {
            (LogEnd::Exited { code, .. }, LogEnd::Exited { code: other, .. }) => code == other,
            (own, other) => std::mem::discriminant(&own) == std::mem::discriminant(&other),
        };
        ends_alike && self.container == other.container && self.revision == other.revision
    }

    pub(crate) fn ended_at(&self) -> Option<Time> {
        match self.end {
            LogEnd::Exited { at, .. } | LogEnd::Killed { at } => Some(at),
            LogEnd::Running | LogEnd::Deleted { .. } => None,
        }
    }

    pub(crate) fn is_same(&self, other: &LoggedLife) -> bool {
        self.is_like(other) && self.pod == other.pod && self.started == other.started
    }
}

impl WantedLog {
    /// Reads a log whose lines begin with the runtime's timestamps. The error says why it is not the wanted log.
    pub fn read(&self, log: &Unredacted, template: &Template) -> Result<LogContent, String> {
        if log.starts_with(REMOVED) {
            return Err("The node has removed that container".to_owned());
        }
        let text = redact::log(log, template);
        let lines: Vec<Line<'_>> = text.lines().map(Line::read).collect();
        let first = lines.first().and_then(|line| line.at);
        let (ending, from, until) = match self.life.end {
            LogEnd::Exited { at, .. } if first.is_some_and(|first| first > at + STAMP_LAG) => {
                return Err("The container has started again".to_owned());
            }
            LogEnd::Exited { .. } => (Ending::Exited, None, None),
            LogEnd::Running => (Ending::Running, self.errors_from, None),
            LogEnd::Killed { at } => (Ending::Stopped, self.errors_from, Some(at)),
            LogEnd::Deleted { at } => return Ok(LogContent::of(between(&lines, Some(at), None), Ending::Stopped)),
        };
        let whole = between(&lines, None, until);
        let mut content = LogContent::of(whole, ending);
        let recent = between(whole, from, None);
        if recent.len() < whole.len() {
            let Reading { mut faults, is_stuck, .. } = clues::read(&join(recent), ending);
            let long_before = between(whole, None, from.map(|from| from - CHRONIC));
            let chronic = LazyCell::new(|| clues::read(&join(long_before), Ending::Running).faults);
            let is_same = |a: &Fault, b: &Fault| a.address == b.address && shape(&a.text) == shape(&b.text);
            faults.retain(|fault| fault.is_fatal || !chronic.iter().any(|old| is_same(old, fault)));
            content.reading = Reading { faults, is_stuck, ..content.reading };
        }
        Ok(content)
    }
}

impl LogContent {
    fn of(lines: &[Line<'_>], ending: Ending) -> LogContent {
        let mut shapes = HashSet::new();
        let news = lines.iter().filter(|line| !line.is_request() && shapes.insert(shape(line.text)));
        LogContent { last_news: news.filter_map(|line| line.at).max(), reading: clues::read(&join(lines), ending) }
    }
}

impl<'a> Line<'a> {
    fn read(line: &'a str) -> Line<'a> {
        let (stamp, text) = line.split_once(' ').unwrap_or((line, ""));
        match stamp.parse::<jiff::Timestamp>() {
            Ok(stamp) => Line { at: Some(Time(stamp.as_second())), text },
            Err(_) => Line { at: None, text: line },
        }
    }

    fn is_request(&self) -> bool {
        ["kube-probe", "GET /"].iter().any(|mark| self.text.contains(mark))
    }
}

/// It is equal for two lines that differ only in their numbers.
fn shape(text: &str) -> String {
    text.chars().filter(|character| character.is_alphabetic()).collect()
}

/// Both ends are included. Lines with no time are never cut off.
fn between<'a, 'b>(lines: &'a [Line<'b>], from: Option<Time>, until: Option<Time>) -> &'a [Line<'b>] {
    let is_early = |line: &&Line<'_>| line.at.zip(from).is_some_and(|(at, from)| at < from);
    let is_late = |line: &&Line<'_>| line.at.zip(until).is_some_and(|(at, until)| at > until);
    let rest = &lines[lines.iter().take_while(is_early).count()..];
    &rest[..rest.len() - rest.iter().rev().take_while(is_late).count()]
}

fn join(lines: &[Line<'_>]) -> String {
    lines.iter().flat_map(|line| [line.text, "\n"]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The container began to fail an hour after its start.
    fn blamed(minutes_with_error: &[i64], later_port: u16) -> usize {
        let line = |minute: &i64| {
            let stamp = jiff::Timestamp::from_second(minute * 60).unwrap();
            let port = if *minute < 60 { 80 } else { later_port };
            format!("{stamp} ERROR dial tcp stats:{port}: connection refused\n")
        };
        let (pod, container) = ("cart".to_owned(), "app".to_owned());
        let life = LoggedLife { pod, container, revision: None, started: Time(0), end: LogEnd::Running };
        let wanted = WantedLog { life, is_previous: false, errors_from: Some(Time(3600)) };
        let log = String::from_iter(minutes_with_error.iter().map(line));
        wanted.read(&log.as_str().into(), &Template::default()).unwrap().reading.faults.len()
    }

    #[test]
    fn an_error_is_blamed_only_if_it_came_with_the_failure() {
        for (minutes, faults) in [(&[60, 61][..], 1), (&[55, 60, 61], 1), (&[30, 40], 0), (&[30, 40, 50, 60, 61], 0)] {
            assert_eq!(blamed(minutes, 80), faults, "{minutes:?}");
        }
        assert_eq!(blamed(&[30, 40, 60, 61], 81), 1);
    }
}
