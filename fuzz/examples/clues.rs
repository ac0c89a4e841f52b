//! The reader of logs. Its answer is bounded, and nothing before a fatal last line hides that line.

#![no_main]

use health::clues::{self, ClueKind, Ending};
use health::{Template, redact};

const MAX_QUOTE: usize = 420;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let log = redact::log(&text.into(), &Template::default());
    for ending in [Ending::Exited, Ending::Running, Ending::Stopped] {
        let reading = clues::read(&log, ending);
        assert!(reading.faults.len() <= 2 && reading.listeners.len() <= 4);
        for fault in reading.faults.iter().chain(&clues::read_output(&log)) {
            assert!((1..MAX_QUOTE).contains(&fault.text.len()) && fault.repeats > 0, "{fault:?}");
            assert!(fault.address.as_ref().is_none_or(|address| address.host.is_some() || address.port.is_some()));
        }
    }

    // A new listener ends whatever came before it, even a stop.
    let crash = format!("{log}\n10:00:00 INFO listening on :80\n10:00:01 FATAL cannot write: No space left on device");
    let kinds = Vec::from_iter(clues::read(&crash, Ending::Exited).faults.iter().map(|fault| fault.kind));
    assert_eq!(kinds.first(), Some(&ClueKind::DiskFull));
});
