use crate::ProbeKind::{Liveness, Readiness, Startup};
use crate::model::event::Signal::*;
use serde_json::json;

use super::build::*;

#[test]
fn a_message_is_read_by_its_start_alone() {
    let rows = [
        ("Unhealthy", "Liveness probe failed: ", ProbeFailed(Liveness), ""),
        (
            "Unhealthy",
            "Readiness probe failed: Liveness probe errored: x",
            ProbeFailed(Readiness),
            "Liveness probe errored: x",
        ),
        ("Unhealthy", "Startup probe errored and resulted in unknown state: x", ProbeErrored(Startup), "x"),
        ("Unhealthy", "(combined from similar events): Startup probe failed: x", ProbeFailed(Startup), "x"),
        ("Unhealthy", "something new", Other, "something new"),
        (
            "Killing",
            "Init container a failed startup probe",
            Condemned(Startup),
            "Init container a failed startup probe",
        ),
        ("Killing", "Stopping container a", Stopping, "Stopping container a"),
        ("Killing", "FailedPostStartHook", PostStartFailed, "FailedPostStartHook"),
        ("FailedPreStopHook", "PreStopHook failed", PreStopFailed, "PreStopHook failed"),
        (
            "Unhealthy",
            r#"Liveness probe failed: command timed out: "check an-env-value" timed out after 1s"#,
            ProbeFailed(Liveness),
            "command timed out after 1s",
        ),
    ];
    for (reason, message, signal, text) in rows {
        let read = event(reason, message, 1, 0, 0).unwrap();
        assert_eq!((read.signal, read.text), (signal, text.into()), "{message}");
    }
}

#[test]
fn a_command_that_was_cut_off_is_dropped_even_if_it_quotes_a_timeout() {
    let message = r#"Liveness probe failed: command timed out: "sh -c echo \"db\" timed out for an-env-value"#;
    assert_eq!(event("Unhealthy", message, 1, 0, 0).unwrap().text, "command timed out".into());
}

#[test]
fn a_routine_event_is_dropped_unless_it_can_explain_a_hook() {
    assert_eq!(event("Pulled", "Container image is present", 1, 0, 0), None);
    let started = event("Started", "Started container web", 1, 0, 0).unwrap();
    assert!(!started.matters_to(&pod(json!({})).read().template));
    assert!(started.matters_to(&pod(json!({"lifecycle": {"postStart": exec(&["warm"])}})).read().template));
}
