//! Kubernetes events, and what the kubelet means by their messages.

use crate::text::unredacted::Unredacted;
use crate::text::{credentials, words};
use crate::{Field, Probe, ProbeKind, Seconds, Template, Time};

/// The maximum length of an event's text. A probe's output can reach 10 KiB, but its start says what is wrong.
const TEXT_LIMIT: usize = 1_000;
/// The kubelet sends 25 warnings about a pod, and from then on one in every `THROTTLED_INTERVAL` seconds. Before
/// Kubernetes 1.32, the four routine events of a start count towards those 25.
pub(crate) const WARNING_BURST: u32 = 21;
const THROTTLED_INTERVAL: Seconds = Seconds(300);
const CONTAINER_GONE: [&str; 8] = [
    "CONTAINER_EXITED",
    "cannot exec in a",
    "not running",
    "no running task",
    "code = NotFound",
    "code = Canceled",
    "container is stopping",
    "container is being killed",
];

#[derive(Clone, Debug, PartialEq)]
pub struct Event {
    /// The name of the Event object. Repeats of an event update the same object.
    pub name: String,
    /// The uid of the object that the event is about. The name is not enough, because a StatefulSet reuses pod names.
    pub subject_uid: String,
    pub subject_name: String,
    pub container: Option<String>,
    pub signal: Signal,
    pub warning: bool,
    pub reason: String,
    /// The message or, for a probe, only its output. `redact::event` makes it fit to show.
    pub text: Unredacted,
    /// The number of occurrences. This is a lower bound, because the kubelet throttles repeats.
    pub count: u32,
    pub first: Time,
    pub last: Time,
}

#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Signal {
    ProbeFailed(ProbeKind),
    /// The probe could not be run, which counts as neither a pass nor a failure.
    ProbeErrored(ProbeKind),
    /// The probe reached its threshold, and the kubelet began to stop the container.
    Condemned(ProbeKind),
    Stopping,
    /// The container's process started. Its postStart hook runs next.
    Started,
    PostStartFailed,
    PreStopFailed,
    /// The event is some other warning.
    Other,
}

impl Event {
    /// Returns whether the event is useful for a pod with this template. Every pod has `Started` events, but they
    /// matter only with a postStart hook.
    pub fn matters_to(&self, template: &Template) -> bool {
        let container = self.container.as_deref().and_then(|name| template.container(name));
        self.signal != Signal::Started
            || container.is_some_and(|container| container.setting(Field::PostStart).is_some())
    }

    pub(crate) fn says(&self, phrases: &[&str]) -> bool {
        phrases.iter().any(|phrase| self.text.contains(phrase))
    }

    /// Returns whether the failed request was for an HTTPS URL, which may be where a redirect has led.
    pub(crate) fn is_about_https_url(&self) -> bool {
        self.text.starts_with("Get \"https://")
    }

    /// Returns a few words that say what happened.
    pub(crate) fn heading(&self) -> String {
        match self.signal {
            Signal::ProbeFailed(kind) => format!("{} failed", kind.title()),
            Signal::ProbeErrored(kind) => format!("{} could not run", kind.title()),
            _ => self.reason.clone(),
        }
    }

    /// Returns whether there are too few failures for the event's time span, which means that other results came
    /// between.
    pub(crate) fn has_gaps(&self, probe: &Probe) -> bool {
        let step = if self.says(&["time", "deadline"]) { probe.timeout } else { Seconds::ZERO };
        let in_a_row = probe.period.max(step) * i64::from(self.count);
        self.last - self.first > in_a_row + in_a_row / 10 + Seconds(1)
    }
}

impl Signal {
    /// Classifies an event, or returns `None` for a routine one. Only the start of the message is interpreted, because
    /// the rest is a probe's output and can say anything.
    pub fn read(reason: &str, message: &str, warning: bool) -> Option<(Signal, Unredacted)> {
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
        let kept = words::shorten(credentials::without_colours(&without_command(text)).trim(), TEXT_LIMIT);
        Some((signal, Unredacted::new(kept)))
    }
}

fn read_probe_result(message: &str) -> Option<(Signal, &str)> {
    let (heading, output) = message.split_once(':')?;
    let (title, outcome) = heading.split_once(" probe ")?;
    let kind = ProbeKind::ALL.into_iter().find(|kind| kind.title() == title)?;
    match outcome.split(' ').next()? {
        "failed" => Some((Signal::ProbeFailed(kind), output)),
        // A check that fails because the container is stopping says nothing about the probe.
        "errored" if is_about_stopped_container(output) => None,
        "errored" => Some((Signal::ProbeErrored(kind), output)),
        _ => None,
    }
}

/// Returns whether the runtime could not run a command because the container had stopped.
pub(crate) fn is_about_stopped_container(error: &str) -> bool {
    CONTAINER_GONE.iter().any(|phrase| error.contains(phrase))
}

fn read_kill(message: &str) -> Signal {
    if message == "FailedPostStartHook" {
        return Signal::PostStartFailed;
    }
    let culprit =
        ProbeKind::ALL.into_iter().find(|kind| message.contains(&format!(" failed {}", kind.field().label())));
    culprit.map_or(Signal::Stopping, Signal::Condemned)
}

/// Removes the command from a timeout message. The message has `$(VAR)` expanded, and env values must not leak.
fn without_command(output: &str) -> String {
    let quoted =
        output.trim_start().strip_prefix("command timed out: \"").or(output.trim_start().strip_prefix("command \""));
    // In a truncated message, the last quote may be an escaped quote inside the command.
    let is_whole =
        |(command, _): &(&str, &str)| (command.len() - command.trim_end_matches('\\').len()).is_multiple_of(2);
    match quoted.map(|rest| rest.rsplit_once("\" timed out").filter(is_whole)) {
        Some(Some((_, after))) => format!("command timed out{after}"),
        Some(None) if output.trim_start().starts_with("command timed out") => "command timed out".to_owned(),
        _ => output.to_owned(),
    }
}

/// Returns when the next warning is due, if the kubelet is throttling warnings about this pod. Until then, a lack of
/// events proves nothing.
pub(crate) fn throttled_until(events: &[Event]) -> Option<Time> {
    let warnings = events.iter().filter(|event| event.warning);
    let sent = warnings.clone().fold(0, |sum: u32, event| sum.saturating_add(event.count));
    // The kubelet sends the event when a probe next fails, which is a little after the rate limit allows it.
    let last = warnings.map(|event| event.last).max()?;
    (sent >= WARNING_BURST).then(|| last + THROTTLED_INTERVAL + Seconds(30))
}
