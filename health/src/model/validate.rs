//! Repeats the API server's validation of each setting, so that a form can check the input as the user types.

use serde_json::Value;

use crate::text::reader::{INT32_MAX, Reader};
use crate::{Field, Handler, Probe, ProbeKind, Problem, Seconds, Timing};

/// The signals that Linux containers may name, except for the real-time signals.
pub const SIGNALS: [&str; 34] = [
    "SIGTERM",
    "SIGINT",
    "SIGQUIT",
    "SIGHUP",
    "SIGUSR1",
    "SIGUSR2",
    "SIGWINCH",
    "SIGKILL",
    "SIGABRT",
    "SIGALRM",
    "SIGBUS",
    "SIGCHLD",
    "SIGCLD",
    "SIGCONT",
    "SIGFPE",
    "SIGILL",
    "SIGIO",
    "SIGIOT",
    "SIGPIPE",
    "SIGPOLL",
    "SIGPROF",
    "SIGPWR",
    "SIGSEGV",
    "SIGSTKFLT",
    "SIGSTOP",
    "SIGSYS",
    "SIGTRAP",
    "SIGTSTP",
    "SIGTTIN",
    "SIGTTOU",
    "SIGURG",
    "SIGVTALRM",
    "SIGXCPU",
    "SIGXFSZ",
];

/// Returns the problems of `value` as `field`, in a pod whose grace period is `pod_grace`. `null` is always valid.
pub fn problems(field: Field, value: &Value, pod_grace: Seconds) -> Vec<Problem> {
    let mut reader = Reader::default();
    match field {
        _ if value.is_null() => {}
        Field::Grace => _ = reader.integer("", value, 0..=i64::MAX),
        Field::ProgressDeadline => _ = reader.integer("", value, 1..=INT32_MAX),
        Field::MaxUnavailable if value.as_str().is_some_and(is_percentage) => {}
        Field::MaxUnavailable if value.is_number() => _ = reader.integer("", value, 0..=INT32_MAX),
        Field::MaxUnavailable => reader.complain("", "Must be a number of pods, or a percentage such as 25%."),
        Field::Service => reader.complain("", "A Service cannot be edited here."),
        Field::StopSignal if value.as_str().is_some_and(is_signal) => {}
        Field::StopSignal => reader.complain("", "Must be the name of a signal, such as SIGTERM or SIGQUIT."),
        _ => match field.probe() {
            Some(kind) => check_probe(kind, value, &mut reader),
            None => check_hook(value, pod_grace, &mut reader),
        },
    }
    reader.problems
}

fn is_percentage(text: &str) -> bool {
    text.strip_suffix('%').and_then(|number| number.parse::<u8>().ok()).is_some_and(|percent| percent <= 100)
}

fn is_signal(name: &str) -> bool {
    let offset_up_to = |prefix: &str, most: u8| {
        name.strip_prefix(prefix).is_some_and(|offset| (1..=most).any(|number| offset == number.to_string()))
    };
    SIGNALS.contains(&name)
        || matches!(name, "SIGRTMIN" | "SIGRTMAX")
        || offset_up_to("SIGRTMIN+", 15)
        || offset_up_to("SIGRTMAX-", 14)
}

fn check_probe(kind: ProbeKind, value: &Value, reader: &mut Reader) {
    let (probe, problems) = Probe::read(value);
    reader.problems.extend(problems);
    if matches!(probe.handler, Handler::Sleep { .. }) {
        reader.complain("", "Only a hook can sleep.");
    }
    if kind.kills() && probe.successes != 1 {
        reader.complain(Timing::Successes.key(), format!("Must be 1 on a {}.", kind.field().label()));
    }
    if !kind.kills() && probe.grace.is_some() {
        reader.complain(Field::Grace.key(), "A readiness probe stops nothing, so it cannot have a grace period.");
    }
}

fn check_hook(value: &Value, pod_grace: Seconds, reader: &mut Reader) {
    match Handler::read(value, reader) {
        Handler::Grpc { .. } => reader.complain("", "A hook cannot use gRPC."),
        Handler::Sleep { seconds } if seconds > pod_grace => {
            reader.complain("sleep.seconds", format!("Must fit in the pod's grace period of {pod_grace}."));
        }
        _ => {}
    }
    for key in Probe::number_keys().filter(|key| !value[key].is_null()) {
        reader.complain(key, "Only a probe can have this, not a hook.");
    }
}
