//! The tolerant probe parser. Any JSON gives numbers that are safe to compute with, and none is changed unannounced.

#![no_main]

use health::{Probe, Seconds, Setting, Timing, redact};
use serde_json::Value;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Ok(value) = serde_json::from_str::<Value>(text) else { return };
    check(&value);
    for key in ["httpGet", "tcpSocket", "grpc", "exec", "sleep"].into_iter().chain(Timing::ALL.map(Timing::key)) {
        check(&Value::from_iter([(key, value.clone())]));
    }
});

fn check(value: &Value) {
    let (probe, problems) = Probe::read(value);
    for timing in Timing::ALL {
        let stored = &value[timing.key()];
        let read = probe.timing(timing);
        assert!((i64::from(timing != Timing::Delay)..=i64::from(i32::MAX)).contains(&read));
        let is_named = problems.iter().any(|problem| problem.path == timing.key());
        let is_default = (stored.is_null() || stored.as_i64() == Some(0)) && read == timing.default();
        assert_ne!(is_named, is_default || stored.as_i64() == Some(read), "{} of {value}", timing.key());
    }
    assert!(probe.grace.is_none_or(|grace| grace > Seconds::ZERO));
    assert!(health::timing::hook_length(&probe.handler).least >= Seconds::ZERO);
    assert!(Setting::from_value(value).is_none_or(|stored| stored.probe().is_like(&probe)));
    assert!(have_one_shape(value, &redact::setting(value)), "redacting {value} changes only its text");
}

fn have_one_shape(left: &Value, right: &Value) -> bool {
    match (left, right) {
        (Value::String(_), Value::String(_)) => true,
        (Value::Array(left), Value::Array(right)) => {
            left.len() == right.len() && left.iter().zip(right).all(|(left, right)| have_one_shape(left, right))
        }
        (Value::Object(left), Value::Object(right)) => {
            left.keys().eq(right.keys()) && left.iter().all(|(key, value)| have_one_shape(value, &right[key]))
        }
        _ => left == right,
    }
}
