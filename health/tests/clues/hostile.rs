use health::clues::{self, ClueKind, Ending};

use crate::support::{read, redacted};

const LENGTH: usize = 2 << 20;

/// A rule that read ahead again at every word, line or field would take hours here.
#[test]
fn a_line_of_two_megabytes_and_any_shape_is_read_to_its_end() {
    for (start, piece) in [
        ("", "a"),
        ("", "cannot "),
        ("", "é:"),
        ("", "a://b:c/"),
        ("", "a:b@"),
        ("", ";password={"),
        ("", "password=\\\""),
        ("level=error ", "host=a "),
        ("{\"msg\":\"", "\\u00"),
        ("{\"a\":", "{\"error\":[\"b\","),
        ("<p>", "</"),
        ("", "waiting for db:5432 to get its lock\n"),
        ("Error: x\n", "  Caused by: a.BException: port 80 failed\n"),
    ] {
        // A shorter text is enough for many short lines, which take longer.
        let length = if piece.ends_with('\n') { LENGTH / 8 } else { LENGTH };
        let text =
            format!("{start}{}\nFATAL cannot write: No space left on device", piece.repeat(length / piece.len()));
        let fault = &read(&text, Ending::Exited).faults[0];
        assert_eq!(fault.kind, ClueKind::DiskFull, "{piece}");
        assert!(clues::read_output(&text).is_none_or(|fault| fault.text.len() < 420), "{piece}");
    }
}

#[test]
fn a_long_line_is_cut_around_its_telling_words() {
    let line = format!("ERROR cannot start: {0}: Connection refused; {0}", "step ü, ".repeat(200));
    let text = &clues::read(&redacted(&line), Ending::Exited).faults[0].text;
    assert!(text.starts_with("cannot start") && text.contains("Connection refused") && text.len() < 420, "{text}");
}
