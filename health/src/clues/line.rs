//! One line of a log, with its level, its form and its phrases.

mod boxed;
mod fields;
mod header;
mod shape;
mod structured;

use std::ops::Range;

use self::header::Header;
pub(super) use self::header::Level;
pub(super) use self::shape::Shape;
use super::phrases::{self, Class, Hit, Label, Meaning, Sign};
use super::words::{identifiers, is_error_name};

/// Of a longer line, only the start and the end are read.
const MAX_LENGTH: usize = 4096;

pub(super) struct Line {
    /// The line without its time. Of JSON or logfmt, it is the message and the error.
    pub(super) text: String,
    /// Where the message begins in `text`, after the level and the logger.
    pub(super) message_at: usize,
    pub(super) level: Option<Level>,
    /// Whether a logger wrote this line, and so began a record with it.
    pub(super) is_logged: bool,
    pub(super) is_indented: bool,
    /// Whether the line is a further one of a value in JSON or logfmt.
    pub(super) is_embedded: bool,
    pub(super) shape: Shape,
    pub(super) hits: Vec<Hit>,
}

/// Returns the lines that have a word in them.
pub(super) fn lines(log: &str) -> Vec<Line> {
    let mut lines = Vec::new();
    let mut unread = log.split(['\n', '\r']).filter(|line| !line.is_empty()).peekable();
    while let Some(written) = unread.next() {
        if let Some(level) = dotnet_level(written)
            && let Some(message) = unread.next_if(|next| next.starts_with(' '))
        {
            push(&mut lines, &format!("{level}: {}", message.trim()), |_| {});
            continue;
        }
        if let Some(message) = boxed::message(written, &mut unread) {
            push(&mut lines, &message, |_| {});
            continue;
        }
        let Some(entry) = structured::read(written.trim()) else {
            push(&mut lines, written, |_| {});
            continue;
        };
        for (index, part) in entry.text.trim().split('\n').enumerate() {
            push(&mut lines, part, |line| {
                line.is_logged = index == 0;
                line.is_embedded = index > 0;
                line.level = entry.level.filter(|_| index == 0).or(line.level);
            });
        }
    }
    lines
}

/// .NET writes `fail: Category[0]` on a line of its own, and the message below it.
fn dotnet_level(line: &str) -> Option<&str> {
    let (head, category) = line.strip_suffix(']')?.rsplit_once(": ").filter(|(_, category)| !category.contains(' '))?;
    head.rsplit(' ').next().filter(|level| level.len() == 4 && category.contains('[') && Level::named(level).is_some())
}

fn push(lines: &mut Vec<Line>, written: &str, adjust: impl Fn(&mut Line)) {
    if written.contains(char::is_alphabetic) {
        let mut line = Line::read(written);
        adjust(&mut line);
        // Go names a function on one line, and its file on the next.
        if line.shape == Shape::Frame
            && line.is_indented
            && line.text.contains(".go:")
            && let Some(last) = lines.last_mut().filter(|last| !last.is_logged && !last.text.contains(' '))
        {
            last.shape = Shape::Frame;
        }
        // Node quotes the source below its place. A minified line gets no caret.
        if !line.is_logged && lines.last().is_some_and(|last| shape::is_place_in_script(&last.text)) {
            line.shape = Shape::Quotation;
        }
        lines.push(line);
    } else if let Some(last) = lines.last_mut().filter(|last| !last.is_logged && written.trim().starts_with('^')) {
        // A caret points into the line of source code above it.
        last.shape = Shape::Quotation;
    }
}

impl Line {
    fn read(written: &str) -> Line {
        // Python draws a bar beside the traces of a group of exceptions.
        let whole = clipped(written.trim().trim_start_matches("| ").trim_start());
        let header = Header::read(&whole);
        let is_indented = written.starts_with([' ', '\t']) && !header.has_time;
        let text = whole[header.quote_at..].to_owned();
        let shape = shape::of(&text, is_indented);
        let message_at = header.message_at - header.quote_at;
        let mut hits = if shape == Shape::Frame { Vec::new() } else { phrases::find(&text) };
        // The name of a thread or a logger says nothing about the kind of a failure.
        hits.retain(|hit| hit.span.start >= message_at || !matches!(hit.meaning, Meaning::Class(_)));
        // `Error: …` is how a program without a logger complains, and how Node names an exception.
        let is_logged = header.has_time || (header.level.is_some() && !is_indented && !text.starts_with("Error"));
        Line { text, message_at, level: header.level, is_logged, is_indented, is_embedded: false, shape, hits }
    }

    pub(super) fn message(&self) -> &str {
        &self.text[self.message_at..]
    }

    /// Returns whether the line is the program's own words, and not a part of its source.
    pub(super) fn is_prose(&self) -> bool {
        !matches!(self.shape, Shape::Frame | Shape::Quotation | Shape::Traceback)
    }

    pub(super) fn is_usage(&self) -> bool {
        ["usage:", "Usage:", "USAGE:", "Usage of "].iter().any(|start| self.text.starts_with(start))
    }

    pub(super) fn is_request_line(&self) -> bool {
        self.text.splitn(3, ' ').nth(2).is_some_and(|version| version.starts_with("HTTP/") && !version.contains(' '))
    }

    pub(super) fn is_http_header(&self) -> bool {
        self.text.split_once(": ").is_some_and(|(name, _)| name.starts_with(char::is_uppercase) && !name.contains(' '))
    }

    /// Node prints the properties of an error below its stack trace.
    pub(super) fn is_property(&self) -> bool {
        let is_pair =
            self.text.split_once(": ").is_some_and(|(key, _)| key.bytes().all(|byte| byte.is_ascii_lowercase()));
        self.is_indented && is_pair && self.text.ends_with([',', '\''])
    }

    /// Java lists the errors of a cleanup below the real one.
    pub(super) fn is_suppressed(&self) -> bool {
        self.text.starts_with("Suppressed:")
    }

    pub(super) fn has(&self, sign: Sign) -> bool {
        self.spans(Meaning::Sign(sign)).next().is_some()
    }

    pub(super) fn labels(&self, label: Label) -> impl Iterator<Item = Range<usize>> {
        self.spans(Meaning::Label(label))
    }

    pub(super) fn spans(&self, meaning: Meaning) -> impl Iterator<Item = Range<usize>> {
        self.hits.iter().filter(move |hit| hit.meaning == meaning).map(|hit| hit.span.clone())
    }

    pub(super) fn class(&self) -> Option<Class> {
        self.hits
            .iter()
            .filter_map(|hit| if let Meaning::Class(class) = hit.meaning { Some(class) } else { None })
            .min()
    }

    pub(super) fn is_sure(&self) -> bool {
        self.class().is_some_and(|class| class.is_sure)
    }

    /// Returns whether the line names an exception, as `KeyError: 'name'` and Erlang's `** (exit)` do.
    pub(super) fn has_exception(&self) -> bool {
        let message = self.message();
        let is_thrown = |span: Range<usize>| {
            let after = &message[span.end..];
            let is_whole = after.is_empty()
                || after.starts_with([':', ')', ']'])
                || after.starts_with(" (")
                || after.starts_with(" [");
            is_whole && is_error_name(&message[span])
        };
        // Ruby ends the line with the class, whose name need not say that it is an error.
        let class = message.strip_suffix(')').and_then(|rest| rest.rsplit_once(" (")).map_or("", |(_, class)| class);
        let is_ruby = class.contains("::") && class.starts_with(char::is_uppercase) && !class.contains(' ');
        message.starts_with("** (") || message.contains("Errno::") || is_ruby || identifiers(message).any(is_thrown)
    }

    pub(super) fn starts_with_exception(&self) -> bool {
        let class = self.text.split(": ").next().filter(|class| !class.contains([' ', '(', ',']));
        class.and_then(|class| class.rsplit('.').next()).is_some_and(is_error_name)
    }

    /// Returns whether the words alone, whatever the level, report a failure.
    pub(super) fn has_failure(&self) -> bool {
        let is_in_message = |span: Range<usize>| span.start >= self.message_at;
        // Perl ends the message of `die` with its place.
        let has_died = self.text.strip_suffix('.').is_some_and(|text| {
            text.trim_end_matches(|it: char| it.is_ascii_digit()).ends_with(" line ") && text.contains(" at ")
        });
        self.is_sure()
            || has_died
            || self.is_usage()
            || self.has(Sign::Fatal)
            || self.spans(Meaning::Sign(Sign::Failure)).any(is_in_message)
            || self.has_exception()
    }
}

fn clipped(line: &str) -> String {
    if line.len() <= MAX_LENGTH {
        return line.to_owned();
    }
    let tail = line.ceil_char_boundary(line.len() - MAX_LENGTH / 2);
    format!("{} … {}", &line[..line.floor_char_boundary(MAX_LENGTH / 2)], &line[tail..])
}
