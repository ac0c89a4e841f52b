//! Event messages. What a probe prints, or a command holds, never changes what its event means.

#![no_main]

use health::ProbeKind;
use health::model::event::Signal;

const REASONS: [&str; 5] = ["Unhealthy", "Killing", "Started", "FailedPreStopHook", "BackOff"];

libfuzzer_sys::fuzz_target!(|text: &str| {
    _ = health::parse::event(text);
    for reason in REASONS {
        let (_, kept) = Signal::read(reason, text, true).expect("no warning is dropped");
        let kept = kept.expose_secrets();
        assert!(kept.chars().count() <= 1_001 && kept.len() <= text.len() + "command timed out".len());
    }
    for kind in ProbeKind::ALL {
        let failed =
            |output: &str| Signal::read("Unhealthy", &format!("{} probe failed: {output}", kind.title()), true);
        let read = failed(text);
        assert_eq!(read.as_ref().map(|it| it.0), Some(Signal::ProbeFailed(kind)));

        let combined = format!("(combined from similar events): {} probe failed: {text}", kind.title());
        assert_eq!(Signal::read("Unhealthy", &combined, true), read);

        // The kubelet quotes the command, env values and all. A long message loses its end.
        let quoted = text.replace('\\', "\\\\").replace('"', "\\\"");
        let whole = failed(&format!("command timed out: \"{quoted}\" timed out after 1s"));
        assert_eq!(whole.unwrap().1.expose_secrets(), "command timed out after 1s");
        assert_eq!(failed(&format!("command timed out: \"{quoted}")).unwrap().1.expose_secrets(), "command timed out");
    }
});
