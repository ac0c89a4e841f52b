//! The kubelet's probe counters. A good line is read exactly, whatever stands around it or in its other labels.

#![no_main]

use health::record::counters::{Counts, parse};

libfuzzer_sys::fuzz_target!(|input: (u32, u32, &str)| {
    let (passed, failed, text) = input;
    let scrape = parse(text);
    assert_eq!(parse(&format!("{text}\n{text}")), scrape, "a repeated line counts once");
    for series in scrape.pods().flat_map(|(_, _, series)| series) {
        assert!(series.within_millis().is_none() || series.mean_micros().is_some(), "a bound needs a timed run");
    }

    // It is longer than any name in `text`.
    let pod = "p".repeat(text.len() + 1);
    let escaped = text.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n");
    let line = |result: &str, count: u32| {
        let labels = format!(r#"container="app",namespace="n",pod="{pod}",pod_uid="u",probe_type="Liveness""#);
        // Go writes a large count with an exponent.
        format!(r#"prober_probe_total{{other="{escaped}",{labels},result="{result}"}} {:e}"#, f64::from(count))
    };
    let mixed = [text, &line("successful", passed), text, &line("failed", failed), text].join("\n");
    let mixed = parse(&mixed);
    let (_, _, series) = mixed.pods().find(|(_, name, _)| *name == pod).expect("the good lines are read");
    let counts: Vec<_> = series.iter().map(|it| (it.container, it.counts("u"), it.counts("another"))).collect();
    assert_eq!(counts, [("app", Some(Counts { passed, failed }), None)]);
    assert!(mixed.pods().filter(|(_, name, _)| *name != pod).eq(scrape.pods()), "they change no other pod");
});
