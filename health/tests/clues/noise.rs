//! Other threads write into a log too, even into the middle of a stack trace.

use health::clues::Ending;
use proptest::prelude::*;
use proptest::sample::{Index, select};

use crate::real_logs::{FAULTS, SOUND, log};
use crate::support::{read, seeded};

/// These lines show no progress, so any number of them may stand anywhere.
const CHATTER: [&str; 6] = [
    "2027-01-04 13:14:00,120 DEBUG pool: connection refused count is 0, timeout=30",
    r#"{"level":"debug","msg":"no such file in the cache, fetching","path":"/etc/motd"}"#,
    r#"ts=2027-01-04T13:14:00Z level=debug msg="error budget is full""#,
    "2027/01/04 13:14:00 [warn] 7#7: the option ssl is deprecated",
    r#"10.0.0.9 - - [04/Jan/2027:13:14:00 +0000] "GET /errors/timeout.html HTTP/1.1" 404 153"#,
    "",
];
/// These lines are ordinary work. After the last error they would show that the program has carried on.
const WORK: [&str; 5] = [
    "2027-01-04 13:14:00,120 INFO config: error_log=/dev/stderr connectTimeout=5s",
    "2027-01-04T13:14:00.000Z  INFO 1 --- [main] o.s.ErrorPageFilter : Checked 12 templates, 0 errors",
    r#"{"level":"info","msg":"cache statistics","errors":0,"failed":0}"#,
    "I0104 13:14:00.000000       1 gc.go:12] Compacting the index",
    "[2027-01-04 13:14:00] [info] Registered the error handler",
];

fn logs() -> impl Strategy<Value = (&'static str, Ending)> {
    select(Vec::from_iter(FAULTS.iter().map(|row| (row.0, row.1)).chain(SOUND.iter().map(|row| (row.0, row.1)))))
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn harmless_lines_change_no_clue(
        (name, ending) in logs(),
        work in prop::collection::vec((select(&WORK[..]), any::<Index>()), 0..4),
        chatter in prop::collection::vec((select(&CHATTER[..]), any::<Index>()), 0..12),
    ) {
        let log = log(name);
        let before = read(&log, ending);
        let mut lines = Vec::from_iter(log.lines());
        let last_word = before.faults.first().and_then(|fault| fault.text.lines().last()).filter(|_| ending != Ending::Exited);
        for (line, at) in work {
            let is_last_word = |line: &&str| last_word.is_some_and(|word| line.contains(&word[..20]));
            let end = lines.iter().rposition(is_last_word).unwrap_or(lines.len());
            lines.insert(at.index(end + 1), line);
        }
        for (line, at) in chatter {
            lines.insert(at.index(lines.len() + 1), line);
        }
        let noisy = lines.join("\n");
        let after = read(&noisy, ending);
        prop_assert_eq!(after.faults, before.faults, "{}", noisy);
        prop_assert_eq!(after.listeners, before.listeners);
        prop_assert_eq!(after.stop_signal, before.stop_signal);
    }
}
