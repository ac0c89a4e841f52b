//! Kubernetes events, and what the kubelet means by their messages.

use crate::text::{credentials, words};
use crate::{Field, Probe, ProbeKind, Template, Time};

/// Outputs reach 10 KiB; the start says what is wrong.
const TEXT_LIMIT: usize = 1_000;
/// The kubelet sends this many warnings about a pod, and from then on one in every `THROTTLED_INTERVAL` seconds.
const WARNING_BURST: u32 = 25;
const THROTTLED_INTERVAL: i64 = 300;
const CONTAINER_GONE: [&str; 6] =
    ["CONTAINER_EXITED", "cannot exec in a", "not running", "no running task", "code = NotFound", "code = Canceled"];

#[derive(Clone, Debug, PartialEq)]
pub struct Event {
    /// The event's own name. Repeats update one object.
    pub name: String,
    /// The uid of what it is about, since a StatefulSet reuses pod names.
    pub subject_uid: String,
    pub subject_name: String,
    pub container: Option<String>,
    pub signal: Signal,
    pub warning: bool,
    pub reason: String,
    /// For a probe, its output alone. It can hold credentials and env values, so show it only through `redact::event`.
    pub text: String,
    /// A lower bound, since the kubelet holds repeats back.
    pub count: u32,
    pub first: Time,
    pub last: Time,
}

#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Signal {
    ProbeFailed(ProbeKind),
    /// It could not be run, which counts as neither a pass nor a failure.
    ProbeErrored(ProbeKind),
    /// The probe reached its threshold, and the kubelet began to stop the container.
    Condemned(ProbeKind),
    Stopping,
    /// The process began. Its postStart hook runs next.
    Started,
    PostStartFailed,
    PreStopFailed,
    /// Any other warning.
    Other,
}

impl Event {
    /// Whether it can tell anything about a pod with this template. Every pod has `Started` events, and few need them.
    pub fn matters_to(&self, template: &Template) -> bool {
        let container = self.container.as_deref().and_then(|name| template.container(name));
        self.signal != Signal::Started
            || container.is_some_and(|container| container.setting(Field::PostStart).is_some())
    }

    /// What happened, in a few words.
    pub fn heading(&self) -> String {
        match self.signal {
            Signal::ProbeFailed(kind) => format!("{} failed", kind.title()),
            Signal::ProbeErrored(kind) => format!("{} could not run", kind.title()),
            _ => self.reason.clone(),
        }
    }

    /// Whether these failures are too few for their span to have come in a row, so that other results fell between.
    pub fn has_gaps(&self, probe: &Probe) -> bool {
        let step = if self.text.contains("time") || self.text.contains("deadline") { probe.timeout } else { 0 };
        let in_a_row = i64::from(self.count).saturating_mul(probe.period.max(step));
        self.last - self.first > in_a_row.saturating_add(in_a_row / 10).saturating_add(1)
    }
}

impl Signal {
    /// `None` for routine events. Only the start of a message is read: the rest is a probe's output, which can say anything.
    pub fn read(reason: &str, message: &str, warning: bool) -> Option<(Signal, String)> {
        let message = message.strip_prefix("(combined from similar events): ").unwrap_or(message);
        let (signal, text) = match reason {
            "Unhealthy" => read_probe_result(message).unwrap_or((Signal::Other, message)),
            "Killing" => (read_kill(message), message),
            "Started" => (Signal::Started, message),
            "FailedPostStartHook" => (Signal::PostStartFailed, message),
            "FailedPreStopHook" => (Signal::PreStopFailed, message),
            _ if warning => (Signal::Other, message),
            _ => return None,
        };
        Some((signal, words::shorten(credentials::without_colours(&without_command(text)).trim(), TEXT_LIMIT)))
    }
}

fn read_probe_result(message: &str) -> Option<(Signal, &str)> {
    let (heading, output) = message.split_once(':')?;
    let (title, outcome) = heading.split_once(" probe ")?;
    let kind = ProbeKind::ALL.into_iter().find(|kind| kind.title() == title)?;
    match outcome.split(' ').next()? {
        "failed" => Some((Signal::ProbeFailed(kind), output)),
        // A run that meets a container on its way out says nothing about the probe.
        "errored" if CONTAINER_GONE.iter().any(|phrase| output.contains(phrase)) => None,
        "errored" => Some((Signal::ProbeErrored(kind), output)),
        _ => None,
    }
}

fn read_kill(message: &str) -> Signal {
    if message == "FailedPostStartHook" {
        return Signal::PostStartFailed;
    }
    let culprit =
        ProbeKind::ALL.into_iter().find(|kind| message.contains(&format!(" failed {}", kind.field().label())));
    culprit.map_or(Signal::Stopping, Signal::Condemned)
}

/// A timeout quotes the command with its `$(VAR)` expanded, and env values must go no further.
fn without_command(output: &str) -> String {
    let quoted =
        output.trim_start().strip_prefix("command timed out: \"").or(output.trim_start().strip_prefix("command \""));
    // In a message that lost its end, the last quote may be an escaped one within the command.
    let is_whole =
        |(command, _): &(&str, &str)| (command.len() - command.trim_end_matches('\\').len()).is_multiple_of(2);
    match quoted.map(|rest| rest.rsplit_once("\" timed out").filter(is_whole)) {
        Some(Some((_, after))) => format!("command timed out{after}"),
        Some(None) if output.trim_start().starts_with("command timed out") => "command timed out".to_owned(),
        _ => output.to_owned(),
    }
}

/// If the kubelet is holding back warnings about this pod, the time by which it will have sent the next one.
/// Until then, silence says nothing.
pub fn throttled_until(events: &[Event]) -> Option<Time> {
    let warnings = events.iter().filter(|event| event.warning);
    let sent = warnings.clone().fold(0, |sum: u32, event| sum.saturating_add(event.count));
    // The kubelet sends when a probe next fails, a little after it may.
    let last = warnings.map(|event| event.last).max()?;
    (sent >= WARNING_BURST).then(|| last + THROTTLED_INTERVAL + 30)
}
