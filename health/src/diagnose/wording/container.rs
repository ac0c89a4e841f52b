//! Words for a container, its events and its exits. All of them are redacted.

use crate::diagnose::facts::{Case, LifeEnd};
use crate::model::pod::{ContainerStatus, Exit};
use crate::text::words;
use crate::{Event, Field, Handler, Pod, ProbeKind, Seconds, Setting, Template, Time, redact};

const QUOTE_LIMIT: usize = 100;
const REASON_LIMIT: usize = 160;
const LINE_LIMIT: usize = 400;

impl Case<'_> {
    /// Returns a phrase such as ``The liveness probe of `app` ``, to begin a sentence.
    pub(crate) fn the(&self, field: Field) -> String {
        format!("The {} of {}", field.label(), words::code(self.name()))
    }

    /// Describes what a probe or hook does, such as `` `GET /healthz` on port 8080``. The text is redacted.
    pub(crate) fn action(&self, field: Field) -> String {
        let Some(setting) = self.subject.container.setting(field).map(Setting::redacted) else { return String::new() };
        let handler = setting.handler();
        let port = self.port_of(handler).map_or("its port".to_owned(), |number| format!("port {number}"));
        let code = |text: &str| words::code(&words::shorten(text, QUOTE_LIMIT));
        match handler {
            Handler::Http(http) => {
                let request = code(&format!("GET /{}", http.path.trim_start_matches('/')));
                format!("{request} on {port}{}", if http.https { " over HTTPS" } else { "" })
            }
            Handler::Tcp { .. } => format!("a TCP connection to {port}"),
            Handler::Grpc { .. } => format!("a gRPC health check on {port}"),
            Handler::Exec { command } => code(&shell_words::join(command)),
            other => code(&other.to_string()),
        }
    }

    /// Returns the first line of a probe's output, redacted.
    pub(crate) fn quote(&self, event: &Event) -> Option<String> {
        let output = redact::event(event, &self.pod().template);
        output.lines().next().map(|line| words::code(&words::shorten_middle(line, 2 * QUOTE_LIMIT)))
    }

    pub(crate) fn event_line(&self, event: &Event) -> String {
        event_line(event, &self.pod().template)
    }

    pub(crate) fn counter_line(&self, kind: ProbeKind) -> Option<String> {
        let tally = self.subject.tally(kind)?;
        let counts = tally.counts();
        let label = kind.field().label();
        Some(format!("The kubelet's count for the {label}: {} passed, {} failed.", counts.passed, counts.failed))
    }

    /// Says how the lives before a trouble ended, oldest first. Those that ended as `present` are left out.
    pub(crate) fn earlier_ends_sentence(&self, present: Option<LifeEnd>, since: Time) -> String {
        let name = words::code(self.name());
        let sentences = self.earlier_ends(present, since).into_iter().zip(0..).map(|(earlier, place)| {
            let (times, last) =
                if earlier.times > 1 { (format!(" {} times", earlier.times), ", last") } else { (String::new(), "") };
            let what = match earlier.end {
                LifeEnd::KilledBy(kind) => format!("the {} killed {name}{times}", kind.field().label()),
                LifeEnd::OutOfMemory => format!("{name} ran out of memory{times}"),
                LifeEnd::Exited(code) => format!("{name} exited{times} with code {code}"),
            };
            let order = if place == 0 { "Earlier," } else { "Then" };
            format!("{order} {what}{last} at {} UTC.", earlier.last.time_of_day())
        });
        sentences.collect::<Vec<_>>().join(" ")
    }
}

/// Formats an event as a line of evidence. `template` belongs to the pod or workload that the event is about.
pub(crate) fn event_line(event: &Event, template: &Template) -> String {
    let text = redact::event(event, template);
    let times = if event.count > 1 { format!(", at least {} times", event.count) } else { String::new() };
    let text = if text.is_empty() { "no output".to_owned() } else { words::shorten_middle(&text, LINE_LIMIT) };
    format!("{} on {}{times}, last at {}: {text}", event.heading(), event.subject_name, event.last)
}

pub(crate) fn exit_line(pod: &Pod, status: &ContainerStatus, exit: &Exit) -> String {
    let reason = exit.reason.as_ref().map(|reason| format!(" ({reason})")).unwrap_or_default();
    let name = &status.name;
    let restarts = words::count(status.restarts, "restart");
    format!("{name} in {} last exited with code {}{reason}{}. It has had {restarts}.", pod.name, exit.code, after(exit))
}

/// Returns text such as ` after 3 s`, if it is known how long the container ran.
pub(crate) fn after(exit: &Exit) -> String {
    match exit.length() {
        None => String::new(),
        Some(Seconds::ZERO) => " at once".to_owned(),
        Some(length) => format!(" after {}", words::age(length)),
    }
}

/// Returns a sentence that counts the restarts. It is empty if there are none.
pub(crate) fn restarts(status: Option<&ContainerStatus>) -> String {
    match status.map_or(0, |status| status.restarts) {
        0 => String::new(),
        1 => "It has restarted once.".to_owned(),
        count => format!("It has restarted {count} times."),
    }
}

/// Quotes the part of a message that tells. Each layer of Go code puts its own words before the cause, with a colon.
pub(crate) fn gist(message: &str) -> String {
    let mut part = message.split(". ").next().unwrap_or(message).trim_end_matches('.').trim_end_matches(": unknown");
    while let Some((_, rest)) = part.split_once(": ").filter(|_| part.chars().nth(REASON_LIMIT).is_some()) {
        part = rest;
    }
    words::code(&words::shorten_middle(part, REASON_LIMIT))
}

pub(crate) fn deadline_advice(deadline: Seconds) -> String {
    format!(
        "Knative gives up on a Revision after {}. For a longer start, raise the template's annotation \
         `serving.knative.dev/progress-deadline`.",
        words::seconds(deadline)
    )
}
