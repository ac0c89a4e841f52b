//! Groups lines into records. An error is one record with its stack trace, its causes and its advice.

use super::line::{Level, Line, Shape};
use super::phrases::{Meaning, Sign};
use super::reading::ClueKind;

/// Another thread may write this many records into the middle of a stack trace.
const MAX_INTRUDERS: usize = 8;
/// Further complaints without a header are errors of their own, and no part of the message above them.
const MAX_PLAIN_LINES: usize = 2;
const MAX_MESSAGE_LINES: usize = 8;

pub(super) struct Record {
    pub(super) head: Line,
    pub(super) rest: Vec<Line>,
    pub(super) has_trace: bool,
    is_complaint: bool,
    expects: Expects,
}

/// What the next lines of a record are known to be.
#[derive(Clone, Copy, Eq, PartialEq)]
enum Expects {
    Nothing,
    /// The last line announces another, as `Caused by:` does.
    Sequel,
    /// Python prints frames and source code, and then the error.
    PythonError,
    /// Every indented line is a frame.
    Frames,
    /// A server prints the request that has failed, and then the error.
    Headers,
    /// A program that is called wrongly prints its manual.
    Manual,
}

pub(super) fn records(lines: Vec<Line>) -> Vec<Record> {
    let with_crash = |mut record: Record| {
        let crash = group(record.take_crash());
        std::iter::once(record).chain(crash)
    };
    group(lines).into_iter().flat_map(with_crash).collect()
}

fn group(lines: Vec<Line>) -> Vec<Record> {
    let mut records: Vec<Record> = Vec::new();
    let mut last_complaint = None;
    for line in lines {
        let interrupted = last_complaint.filter(|at| (2..=MAX_INTRUDERS + 1).contains(&(records.len() - at)));
        if let Some(at) = interrupted.filter(|at| records[*at].resumes_with(&line, &records[at + 1..])) {
            // The intruders then stand before the error, and so do not look like progress after it.
            records[at..].rotate_left(1);
        }
        match records.last_mut().filter(|last| last.continues_with(&line)) {
            Some(last) => last.push(line),
            None => records.push(Record::new(line)),
        }
        if records.last().is_some_and(|last| last.is_complaint) {
            last_complaint = Some(records.len() - 1);
        }
    }
    records
}

impl Record {
    fn new(head: Line) -> Record {
        let is_trace = matches!(head.shape, Shape::Frame | Shape::Traceback);
        let is_complaint =
            is_trace || head.level >= Some(Level::Error) || (head.has_failure() && head.level != Some(Level::Debug));
        let expects = Expects::Nothing.after(&head);
        Record { head, rest: Vec::new(), has_trace: is_trace, is_complaint, expects }
    }

    pub(super) fn lines(&self) -> impl DoubleEndedIterator<Item = &Line> + Clone {
        std::iter::once(&self.head).chain(&self.rest)
    }

    /// Returns the lines that are the program's own words.
    pub(super) fn prose(&self) -> impl DoubleEndedIterator<Item = &Line> + Clone {
        self.lines().filter(|line| line.is_prose())
    }

    pub(super) fn has(&self, sign: Sign) -> bool {
        self.prose().any(|line| line.has(sign))
    }

    pub(super) fn is_thrown(&self) -> bool {
        self.has_trace || self.prose().any(Line::has_exception)
    }

    /// A crash that follows a warning looks like its stack trace. It is not, if it lacks the warning's reason.
    fn take_crash(&mut self) -> Vec<Line> {
        let is_warning = self.head.is_logged && matches!(self.head.level, Some(Level::Info | Level::Warning));
        let reason = self.head.class().filter(|class| is_warning && (class.is_sure || class.kind == ClueKind::Config));
        let Some(reason) = reason else { return Vec::new() };
        let is_error = |line: &Line| match line.shape {
            Shape::Text => line.has_failure() || line.level >= Some(Level::Error),
            shape => shape == Shape::Traceback,
        };
        let mut before_frames = self.rest.iter().take_while(|line| line.shape != Shape::Frame);
        let start = before_frames.position(|line| !line.is_indented && !line.is_embedded && is_error(line));
        let has_reason = |line: &Line| line.is_prose() && line.spans(Meaning::Class(reason)).next().is_some();
        let Some(start) = start.filter(|_| !self.rest.iter().any(has_reason)) else { return Vec::new() };
        self.has_trace = false;
        self.rest.split_off(start)
    }

    fn push(&mut self, mut line: Line) {
        if line.shape == Shape::Text && self.quotes(&line) {
            line.shape = Shape::Quotation;
        }
        self.has_trace |= matches!(line.shape, Shape::Frame | Shape::Traceback);
        self.is_complaint |= self.has_trace;
        self.expects = self.expects.after(&line);
        self.rest.push(line);
    }

    fn quotes(&self, line: &Line) -> bool {
        match self.expects {
            Expects::PythonError => (line.is_indented || line.text.starts_with('│')) && !line.starts_with_exception(),
            Expects::Frames => line.is_indented,
            Expects::Manual => line.is_indented || (line.level.is_none() && !line.is_sure()),
            Expects::Sequel => line.is_request_line(),
            Expects::Headers => line.is_http_header(),
            Expects::Nothing => false,
        }
    }

    /// Returns whether `line` belongs to this record, which it directly follows.
    fn continues_with(&self, line: &Line) -> bool {
        if line.is_embedded || line.shape == Shape::Quotation {
            return true;
        }
        if line.is_logged {
            return self.is_wrapped_trace(line);
        }
        match line.shape {
            Shape::Frame | Shape::Link => true,
            _ if self.quotes(line) => true,
            Shape::Request(status) if (!line.is_indented || status < 400) && !line.has_exception() => false,
            _ if line.is_indented => !line.has(Sign::Listening) || !self.is_complaint,
            _ if self.is_open_warning() => {
                line.shape == Shape::Text && line.level.is_none() && (!line.has_failure() || line.has(Sign::Advice))
            }
            _ => self.is_complaint && self.takes_text(line),
        }
    }

    /// A warning of Python may have several lines. It ends with the source code that has caused it.
    fn is_open_warning(&self) -> bool {
        self.rest.len() < MAX_MESSAGE_LINES
            && self.head.text.split_once("Warning: ").is_some_and(|(place, _)| place.contains(".py:"))
            && self.rest.iter().all(|line| !line.is_indented)
    }

    /// Returns whether `line` belongs to this error, though `intruders` stand between them.
    fn resumes_with(&self, line: &Line, intruders: &[Record]) -> bool {
        if line.is_logged || line.is_embedded || !self.continues_with(line) {
            return false;
        }
        let is_serious = self.has_trace || self.head.level.is_none_or(|level| level >= Level::Error);
        let opens_list = intruders.last().is_some_and(|last| last.head.text.ends_with([':', '{', '[']));
        match line.shape {
            Shape::Frame => true,
            _ if !is_serious || (opens_list && line.is_indented) => false,
            Shape::Link => true,
            _ if self.expects == Expects::PythonError => true,
            // An error that is over must not come back with a later line.
            _ if intruders.iter().any(|intruder| shows_success(&intruder.head)) => false,
            Shape::Text if line.is_indented => self.has_trace || self.expects == Expects::Sequel,
            Shape::Text => self.expects == Expects::Sequel || line.has_exception(),
            _ => true,
        }
    }

    /// A supervisor may put its own header before each line of a trace, and npm does so with its report.
    fn is_wrapped_trace(&self, line: &Line) -> bool {
        let is_python_error =
            self.expects == Expects::PythonError && line.level >= Some(Level::Error) && line.has_exception();
        let is_npm = [&self.head, line].iter().all(|line| line.text.starts_with("npm "));
        self.is_complaint && (line.shape == Shape::Frame || is_python_error || is_npm)
    }

    /// Decides on a line that has no header and no indent.
    fn takes_text(&self, line: &Line) -> bool {
        if shows_success(line) {
            return false;
        }
        if matches!(self.expects, Expects::Sequel | Expects::Headers | Expects::PythonError) || line.is_usage() {
            return true;
        }
        let is_thrown = line.shape == Shape::Traceback || line.has_exception() || line.level.is_some();
        // The message of an exception may go on for a second line. Under a logger's header, it ends only at a frame.
        let length = if self.head.is_logged { MAX_MESSAGE_LINES } else { usize::from(self.has_trace) };
        let mut message = self.rest.iter().rev().take(length).take_while(|earlier| earlier.is_prose());
        let awaits_frames = self.head.text.starts_with("Exception in thread") && !self.has_trace;
        if (message.any(Line::has_exception) || (awaits_frames && self.rest.len() < MAX_MESSAGE_LINES)) && !is_thrown {
            return true;
        }
        if is_thrown || line.has_failure() {
            let has_room = !self.has_trace && (is_thrown || self.rest.len() < MAX_PLAIN_LINES);
            // A program's last `Error: …` often follows a remark that has nothing to do with it.
            let is_remark = self.head.level == Some(Level::Info) || self.head.has(Sign::Tolerated);
            let is_grave = line.has(Sign::Fatal) || (is_remark && line.level >= Some(Level::Error));
            let is_new_crash = is_grave && self.head.level < Some(Level::Error);
            return self.head.is_logged && has_room && !is_new_crash;
        }
        let is_second_line = self.rest.is_empty() && self.head.level >= Some(Level::Error);
        is_second_line || line.has(Sign::Advice) || line.text.ends_with(':')
    }
}

fn shows_success(line: &Line) -> bool {
    let has_sign = [Sign::Listening, Sign::Success, Sign::StopSignal].iter().any(|sign| line.has(*sign));
    (has_sign && !line.has_failure()) || matches!(line.shape, Shape::Request(200..400))
}

impl Expects {
    fn after(self, line: &Line) -> Expects {
        let is_heading = line.text.ends_with(':') || line.has(Sign::Heading);
        match line.shape {
            Shape::Traceback => Expects::PythonError,
            Shape::Frame if line.text.starts_with("File \"") => Expects::PythonError,
            Shape::Frame if is_heading || line.text.contains(" (0x") => Expects::Frames,
            Shape::Quotation if line.is_request_line() => Expects::Headers,
            Shape::Quotation | Shape::Frame if self != Expects::Sequel => self,
            Shape::Text if line.is_usage() => Expects::Manual,
            Shape::Link | Shape::Text if is_heading || line.message().is_empty() => Expects::Sequel,
            _ => Expects::Nothing,
        }
    }
}
