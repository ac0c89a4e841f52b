//! Reads what a program wrote, and finds the record that tells why it fails.
//!
//! ```text
//! text ─line→ lines with their phrases ─record→ records ─course→ errors, and the progress after each
//!      ─choose→ the errors that tell ─fault→ a quotation, a kind, and what can be looked up
//! ```

mod body;
mod choose;
mod complaint;
mod course;
mod fault;
mod filler;
mod line;
mod listeners;
mod lookup;
mod output;
mod phrases;
mod progress;
mod quote;
mod reading;
mod record;
mod standing;
mod stop;
mod words;

use self::complaint::Complaint;
use self::course::Course;
use self::fault::describe;
pub use self::output::read_output;
use self::quote::{MAX_QUOTE, excerpt};
pub use self::reading::{Address, ClueKind, Ending, Fault, Listener, Peer, Reading};

/// Reads a log that is already redacted and has no colour codes. It may begin in the middle of a record.
pub fn read(log: &str, ending: Ending) -> Reading {
    let records = record::records(line::lines(log));
    let course = Course::of(&records, ending);
    let choice = choose::choose(&course, ending == Ending::Exited && !course.was_stopped);
    let faults = choice.iter().flat_map(|choice| {
        choice.errors.iter().map(|error| describe(&error.complaint, error.repeats, choice.is_fatal))
    });
    let last_line = records.last().map(|last| Complaint::of(last).map_or(&last.head, |complaint| complaint.line));
    Reading {
        faults: faults.collect(),
        listeners: listeners::listeners(&records),
        stop_signal: course.stop.map(|line| excerpt(line, MAX_QUOTE)),
        last_line: last_line.map(|line| excerpt(line, MAX_QUOTE)),
        is_stuck: choose::is_stuck(&course),
    }
}
