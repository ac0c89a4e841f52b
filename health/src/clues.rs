//! Reads what a program wrote, and finds the record that tells why it fails.

mod reading;

pub use self::reading::{Address, ClueKind, Ending, Fault, Listener, Peer, Reading};
use crate::text::words::shorten;

/// Reads a log that is already redacted and has no colour codes. It may begin in the middle of a record.
pub fn read(log: &str, ending: Ending) -> Reading {
    let last_line = log.lines().rfind(|line| !line.trim().is_empty()).map(|line| shorten(line.trim(), 400));
    let last_words = last_line.as_deref().filter(|line| ending == Ending::Exited && line.contains("rror"));
    Reading { faults: last_words.and_then(read_output).into_iter().collect(), last_line, ..Reading::default() }
}

/// Reads a short text that is known to report a failure, such as a termination message or the body of a response.
pub fn read_output(output: &str) -> Option<Fault> {
    let line = output.lines().rfind(|line| !line.trim().is_empty())?;
    Some(Fault {
        kind: if line.contains("refused") { ClueKind::Refused } else { ClueKind::Other },
        text: shorten(line.trim(), 400),
        address: None,
        peer: None,
        path: None,
        account: None,
        name: None,
        repeats: 1,
        is_fatal: true,
    })
}
