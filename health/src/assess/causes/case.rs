//! The container that is being diagnosed, with the wording and the fixes that several causes share.

use serde_json::Value;

use super::Cure;
use crate::assess::past::Tolerance;
use crate::assess::rollout;
use crate::assess::state::Subject;
use crate::model::amendment::Amendment;
use crate::model::handler::TCP_CAVEAT;
use crate::model::pod::{ContainerStatus, Exit};
use crate::text::words;
use crate::time::Clock;
use crate::timing::{HookLength, hook_length};
use crate::{Change, Event, Evidence, Field, Handler, Pod, Probe, ProbeKind, Setting, Template, Workload, redact};

/// During start-up, a probe or hook gets this many seconds before it is reported as a problem.
pub(crate) const START_UP_TOLERANCE_SECONDS: i64 = 60;
/// A container that ran for this many seconds was not in a crash loop. The kubelet resets its back-off at the same age.
pub(crate) const SETTLED: i64 = 600;
const QUOTE_LIMIT: usize = 100;
const LINE_LIMIT: usize = 400;

#[derive(Clone, Copy)]
pub(crate) struct Case<'a> {
    pub(crate) evidence: &'a Evidence<'a>,
    pub(crate) workload: &'a Workload,
    pub(crate) subject: Subject<'a>,
    pub(crate) clock: &'a Clock,
}

impl<'a> Case<'a> {
    pub(crate) fn new(evidence: &'a Evidence<'a>, subject: Subject<'a>, clock: &'a Clock) -> Self {
        Self { evidence, workload: evidence.workload, subject, clock }
    }

    pub(crate) fn name(&self) -> &'a str {
        &self.subject.container.name
    }

    pub(crate) fn pod(&self) -> &'a Pod {
        self.subject.observed.pod
    }

    pub(crate) fn probes(&self) -> impl Iterator<Item = (ProbeKind, &'a Probe)> + use<'a> {
        let container = self.subject.container;
        ProbeKind::ALL.into_iter().filter_map(move |kind| Some((kind, container.probe(kind)?)))
    }

    /// Returns a phrase such as ``The liveness probe of `app` ``, to begin a sentence.
    pub(crate) fn the(&self, field: Field) -> String {
        format!("The {} of {}", field.label(), words::code(self.name()))
    }

    pub(crate) fn port_of(&self, handler: &Handler) -> Option<u16> {
        self.subject.container.resolve(handler.port()?)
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

    /// Builds a fix by applying `edit` to the stored value of each of `fields`.
    ///
    /// Returns `None` if the owner cannot store the result, or if the first field differs from what this pod runs. In
    /// that case someone has changed the field, or something unknown has rewritten it.
    pub(crate) fn cure(&self, summary: String, fields: &[Field], edit: impl Fn(&mut Value)) -> Option<Cure> {
        self.cure_by_field(summary, fields, |_, setting| edit(setting))
    }

    pub(crate) fn amend(&self, summary: String, fields: &[Field], amendment: &Amendment) -> Option<Cure> {
        self.cure(summary, fields, |probe| amendment.apply(probe))
    }

    pub(crate) fn cure_by_field(
        &self,
        summary: String,
        fields: &[Field],
        edit: impl Fn(Field, &mut Value),
    ) -> Option<Cure> {
        if self.workload.key.kind.facts().immutable.is_some() || !self.runs_stored(*fields.first()?) {
            return None;
        }
        let changes = fields.iter().filter(|&&field| self.runs_stored(field)).filter_map(|&field| {
            let mut change = Change::of(self.workload, Some(self.name()), field, Value::Null);
            change.to =
                Some(self.in_force(field)).filter(Value::is_object).unwrap_or(Value::Object(Default::default()));
            edit(field, &mut change.to);
            (change.to != change.from).then_some(change)
        });
        let changes: Vec<Change> = changes.collect();
        let limits = self.workload.limits();
        let grace = self.workload.template.grace_seconds();
        let stored = self.workload.template.container(self.name())?;
        let is_undone = |change: &Change| {
            Setting::from_value(&change.to).and_then(|to| stored.rewritten(change.field, &to)).is_some()
        };
        let fits =
            !changes.is_empty() && changes.iter().all(|change| limits.accepts(change, grace) && !is_undone(change));
        let summary =
            if changes.iter().any(Change::brings_tcp_check) { format!("{summary} {TCP_CAVEAT}") } else { summary };
        fits.then_some(Cure { summary, verified: false, changes })
    }

    /// Returns whether an earlier pod failed the same check with a smaller `allowance`. More of it did not help then.
    pub(crate) fn was_raised(
        &self,
        kind: ProbeKind,
        probe: &Probe,
        allowance: impl Fn(&Tolerance) -> Option<i64>,
    ) -> bool {
        let own = Tolerance::of(self.subject, kind, probe);
        let older = self.evidence.pods().iter().filter(|other| other.outdated && !self.subject.observed.outdated);
        let of_past = self.evidence.past.iter().flat_map(|past| past.tolerances.iter().cloned());
        let is_smaller =
            |earlier: &Tolerance| allowance(earlier).zip(allowance(&own)).is_some_and(|(then, now)| then < now);
        older
            .flat_map(Tolerance::of_failing_probes)
            .chain(of_past)
            .any(|earlier| earlier.is_of_same_check(&own) && is_smaller(&earlier))
    }

    /// Returns the value of `field` in the workload, which may differ from the value in this pod.
    pub(crate) fn in_force(&self, field: Field) -> Value {
        Setting::value_of(self.workload.template.container(self.name()).and_then(|container| container.in_force(field)))
    }

    pub(crate) fn runs_stored(&self, field: Field) -> bool {
        rollout::runs(self.subject.container, self.workload, field)
    }

    /// Returns the probe of `kind`, then the other probes with the same fault. Fixing only one would leave the pod
    /// down.
    pub(crate) fn with_siblings(&self, kind: ProbeKind, shares_fault: impl Fn(&Handler) -> bool) -> Vec<Field> {
        let siblings = self.probes().filter(|(other, probe)| *other != kind && shares_fault(&probe.handler));
        [kind].into_iter().chain(siblings.map(|(other, _)| other)).map(ProbeKind::field).collect()
    }
}

/// Sets `key` within whichever network handler `probe` has.
pub(crate) fn set_in_handler(probe: &mut Value, key: &str, value: &Value) {
    for handler in ["httpGet", "tcpSocket", "grpc"] {
        if let Some(body) = probe.get_mut(handler).and_then(Value::as_object_mut) {
            body.insert(key.to_owned(), value.clone());
        }
    }
}

/// Returns the length in seconds of a hook that only sleeps.
pub(crate) fn sleep_seconds(hook: &Handler) -> Option<i64> {
    let HookLength { least, exact } = hook_length(hook);
    (exact && !matches!(hook, Handler::Tcp { .. })).then_some(least)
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
        Some(0) => " at once".to_owned(),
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

/// Returns the last exit if it still matters: the container is down, or has not yet run longer than last time.
pub(crate) fn unsettled_exit<'a>(pod: &Pod, status: &'a ContainerStatus, clock: &Clock) -> Option<&'a Exit> {
    let exit = status.last_exit()?;
    let Some(started) = status.running_since() else { return Some(exit) };
    let length = exit.length().unwrap_or(0);
    let looping = length <= SETTLED && (status.restarts > 1 || length <= START_UP_TOLERANCE_SECONDS / 2);
    let outlived = if looping { length + length / 2 + 10 } else { 0 };
    let coming_up = if status.ready || pod.has_been_ready() { 0 } else { START_UP_TOLERANCE_SECONDS };
    clock.is_before(started + outlived.max(coming_up)).then_some(exit)
}
