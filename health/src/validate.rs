//! The API server's own rules for each setting, so that a form can apply them as the user types.

use serde_json::Value;

use crate::reader::{INT32_MAX, Reader};
use crate::{Field, Handler, Probe, ProbeKind, Problem, Timing};

/// The signals that Linux containers may name, but for the real-time ones.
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

/// What is wrong with `value` as `field`, in a pod whose grace period is `pod_grace`. `null` is always valid.
pub fn problems(field: Field, value: &Value, pod_grace: i64) -> Vec<Problem> {
    let mut reader = Reader::default();
    match field {
        _ if value.is_null() => {}
        Field::Grace => _ = reader.integer("", value, 0..=i64::MAX),
        Field::ProgressDeadline => _ = reader.integer("", value, 1..=INT32_MAX),
        Field::StopSignal if value.as_str().is_some_and(is_signal) => {}
        Field::StopSignal => reader.complain("", "Must be the name of a signal, such as SIGTERM or SIGQUIT."),
        _ => {
            let probe;
            (probe, reader.problems) = Probe::read(value);
            match field.probe() {
                Some(kind) => check_probe(kind, &probe, &mut reader),
                None => check_hook(&probe.handler, pod_grace, &mut reader),
            }
        }
    }
    reader.problems
}

fn is_signal(name: &str) -> bool {
    SIGNALS.contains(&name) || name.starts_with("SIGRTMIN") || name.starts_with("SIGRTMAX")
}

fn check_probe(kind: ProbeKind, probe: &Probe, reader: &mut Reader) {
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

fn check_hook(handler: &Handler, pod_grace: i64, reader: &mut Reader) {
    match handler {
        Handler::Grpc { .. } => reader.complain("", "A hook cannot use gRPC."),
        Handler::Sleep { seconds } if *seconds > pod_grace => {
            reader.complain("sleep.seconds", format!("Must fit in the pod's grace period of {pod_grace} s."));
        }
        _ => {}
    }
}
