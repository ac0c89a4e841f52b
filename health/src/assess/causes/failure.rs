//! Describes a probe that is failing now: how it fails, and what that does to the container.

use super::case::{self, Case};
use super::symptom::Symptom;
use super::{Cause, Certainty, Diagnosis};
use crate::assess::state::{Ending, Spell};
use crate::model::event::Signal;
use crate::model::pod::ContainerStatus;
use crate::model::template::Relay;
use crate::text::words;
use crate::{Container, Event, Field, Handler, Probe, ProbeKind, Time, timing};

/// An event may take this many seconds to arrive.
const EVENT_LAG: i64 = 5;
/// Linkerd rewrites no probe, but the kubelet's requests pass through this container.
const LINKERD_PROXY: &str = "linkerd-proxy";

#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(crate) enum Stage {
    /// The probe has failed for a while, but the container may still finish starting.
    StartingUp,
    Failing,
    /// The probe makes the kubelet stop the container. If `recorded` is false, this is only inferred.
    Killing {
        recorded: bool,
    },
}

pub(crate) struct Failure<'a> {
    pub(crate) case: Case<'a>,
    pub(crate) kind: ProbeKind,
    pub(crate) probe: &'a Probe,
    pub(crate) stage: Stage,
    pub(crate) symptom: Symptom,
    /// The event that says how the probe fails. It is never from before the probe's last known pass.
    pub(crate) event: Option<&'a Event>,
    ending: Option<Ending>,
    spell: Spell,
}

impl<'a> Failure<'a> {
    pub(crate) fn new(case: Case<'a>, kind: ProbeKind, stage: Stage) -> Option<Self> {
        let probe = case.subject.container.probe(kind)?;
        let ending =
            matches!(stage, Stage::Killing { .. }).then(|| case.subject.ending(kind, probe, case.clock)).flatten();
        let spell = case.subject.spell(kind, probe, ending);
        let mut failure = Self { case, kind, probe, stage, symptom: Symptom::Unknown, event: None, ending, spell };
        failure.event = failure.telling_event();
        failure.symptom = failure.event.map_or(Symptom::Unknown, |event| Symptom::of(&probe.handler, event));
        failure.symptom = failure.behind_relay();
        Some(failure)
    }

    fn events_of_spell(&self) -> impl Iterator<Item = &'a Event> + use<'a> {
        let signals = [Signal::ProbeFailed(self.kind), Signal::ProbeErrored(self.kind)];
        let passed_at = self.spell.passed_at;
        self.case.subject.events().filter(move |event| signals.contains(&event.signal) && Some(event.last) >= passed_at)
    }

    /// Returns the most useful event, which is usually the latest. In a crash loop an answer may tell more than a later
    /// refusal, because nothing listens at the start of each life.
    fn telling_event(&self) -> Option<&'a Event> {
        let is_silence = |event: &Event| Symptom::of(&self.probe.handler, event).is_silence();
        let latest = self.events_of_spell().max_by_key(|event| event.last)?;
        let restarts = self.case.subject.status.map_or(0, |status| status.restarts);
        let Some(ending) = self.ending.filter(|_| restarts > 0 && is_silence(latest)) else { return Some(latest) };
        let is_answer = |event: &&Event| !is_silence(event) && i64::from(event.count) >= self.probe.failures.min(2);
        let Some(answer) = self.events_of_spell().filter(is_answer).max_by_key(|event| event.last) else {
            return Some(latest);
        };
        let throttled = self.case.subject.is_throttled();
        let no_answer_in_life = !throttled && ending.began.is_some_and(|began| answer.last < began);
        let life = self.spell.lives.iter().rfind(|life| life.holds(latest.last));
        let until_kill = timing::kill_window(self.probe).least;
        let lasted_to_kill = life.is_some_and(|life| latest.last - life.started >= until_kill.max(1));
        // The refusals of a start would have begun before the first answer, and there are few of them.
        let took_over =
            latest.first > answer.last && i64::from(latest.count) >= self.probe.failures && latest.count > restarts;
        Some(if no_answer_in_life || lasted_to_kill || took_over { latest } else { answer })
    }

    /// Corrects the symptom of a relayed probe. A relay that gets no answer returns its own status, which says little.
    fn behind_relay(&self) -> Symptom {
        match (self.relay(), &self.probe.handler, self.symptom) {
            (Some(Relay::Istio), _, Symptom::Refused) => Symptom::RelayDown,
            (Some(_), Handler::Tcp { .. }, Symptom::Status(_)) => Symptom::Refused,
            (Some(Relay::QueueProxy), ..) => Symptom::Unknown,
            (_, Handler::Http(_), _) if !self.kills_before_first_pass() => self.symptom,
            _ if self.answering_proxy().is_some() => Symptom::Unknown,
            _ => self.symptom,
        }
    }

    /// Returns the mesh proxy that may have given the event's status, because the container did not listen.
    fn answering_proxy(&self) -> Option<(&'static str, u16)> {
        let has_linkerd =
            self.case.pod().template.container(LINKERD_PROXY).is_some() && self.case.name() != LINKERD_PROXY;
        match Symptom::of(&self.probe.handler, self.event?) {
            Symptom::Status(code @ 500) if self.relay() == Some(Relay::Istio) => Some((Relay::Istio.container(), code)),
            Symptom::Status(code @ 502) if has_linkerd => Some((LINKERD_PROXY, code)),
            _ => None,
        }
    }

    /// Returns a sentence that says how a proxy hides the container's answer. It is empty if none does.
    pub(crate) fn relay_caveat(&self) -> String {
        match self.answering_proxy() {
            Some((proxy, code)) => {
                format!("{} answers HTTP {code} by itself when the container does not listen.", words::code(proxy))
            }
            None if self.relay() == Some(Relay::QueueProxy) => {
                let proxy = words::code(Relay::QueueProxy.container());
                format!("{proxy} makes this check, and does not pass on what the container answered.")
            }
            None => String::new(),
        }
    }

    fn relay(&self) -> Option<Relay> {
        self.case.subject.container.relay(self.field())
    }

    pub(crate) fn field(&self) -> Field {
        self.kind.field()
    }

    pub(crate) fn action(&self) -> String {
        self.case.action(self.field())
    }

    /// Returns the other container of the pod that declares the probe's port, unless the probe's own container does too.
    pub(crate) fn port_owner(&self) -> Option<&Container> {
        let port = self.port().filter(|port| !self.case.subject.container.declares(*port))?;
        self.case.pod().template.containers.iter().find(|other| other.declares(port))
    }

    pub(crate) fn port(&self) -> Option<u16> {
        self.case.port_of(&self.probe.handler)
    }

    /// Returns the failing probe, and then the others that use its port in the same way.
    pub(crate) fn fields_on_same_port(&self) -> Vec<Field> {
        let own = &self.probe.handler;
        self.case.with_siblings(self.kind, |other| other.key() == own.key() && self.case.port_of(other) == self.port())
    }

    pub(crate) fn kills(&self) -> bool {
        matches!(self.stage, Stage::Killing { .. })
    }

    /// Returns whether the probe is known to have passed in this pod, which rules out a wrong port, path or address.
    pub(crate) fn has_passed(&self) -> bool {
        self.spell.passed_at.is_some()
            || self.case.subject.tally(self.kind).is_some_and(|tally| tally.counts().passed > 0)
    }

    /// Returns whether the probe kills a container that, as far as is known, had not finished starting.
    pub(crate) fn kills_before_first_pass(&self) -> bool {
        let subject = self.case.subject;
        if !self.kills() || self.kind == ProbeKind::Startup {
            return self.kills();
        }
        let Some(Ending { began, in_first_window, .. }) = self.ending else { return false };
        let began = began.unwrap_or(self.case.pod().created);
        // A process that ignores the stop signal can become ready while it is being killed, on the port that was refused.
        let tells_apart = |readiness: &Probe| {
            self.symptom != Symptom::Refused || self.case.port_of(&readiness.handler) != self.port()
        };
        let was_ready = subject.container.probe(ProbeKind::Readiness).is_some_and(tells_apart)
            && (subject.status.is_some_and(|status| status.ready) || self.case.pod().ready_changed > Some(began + 1));
        let is_first_life = subject.status.is_some_and(|status| status.restarts == 0);
        let has_passed = self.spell.passed_at.is_some_and(|at| is_first_life || at >= began);
        let is_unguarded = subject.container.probe(ProbeKind::Startup).is_none() || self.may_precede_startup_probe();
        is_unguarded && in_first_window && !was_ready && !has_passed
    }

    /// Returns whether this liveness probe can have killed a restarted container before its startup probe first ran.
    ///
    /// On kubelets 1.35 to 1.37, such a container counts as started for up to one period of the startup probe.
    /// See <https://github.com/kubernetes/kubernetes/issues/141155>.
    pub(crate) fn may_precede_startup_probe(&self) -> bool {
        let subject = self.case.subject;
        let is_late = |startup: &Probe| startup.period > timing::kill_window(self.probe).least;
        let began = self.ending.and_then(|ending| ending.began);
        let follows_restart = |status: &ContainerStatus| {
            let has_new_life = status.running_since().is_some_and(|since| Some(since) != began);
            status.restarts > u32::from(has_new_life)
        };
        self.kind == ProbeKind::Liveness
            && subject.container.probe(ProbeKind::Startup).is_some_and(is_late)
            && subject.status.is_some_and(follows_restart)
    }

    /// Returns whether the kill came so late that the probe must have passed before.
    pub(crate) fn had_come_up(&self) -> bool {
        self.ending.is_some_and(|ending| ending.began.is_some() && !ending.in_first_window)
    }

    /// Returns a title such as "Liveness probe gets HTTP 404".
    pub(crate) fn title(&self, predicate: &str) -> String {
        format!("{} probe {predicate}", self.kind.title())
    }

    /// Builds the diagnosis from the event. `what` continues "The readiness probe of `app`", and `why` holds whole
    /// sentences.
    pub(crate) fn diagnosis(
        &self,
        cause: Cause,
        certainty: Certainty,
        title: &str,
        what: &str,
        why: &str,
    ) -> Diagnosis {
        let (limit, caveat) = self.age_of_event();
        let happens = format!("{} {what}.", self.case.the(self.field()));
        self.with_facts(Diagnosis::new(cause, certainty.min(limit), title, &[&happens, why, &self.effect(), &caveat]))
    }

    pub(crate) fn with_facts(&self, diagnosis: Diagnosis) -> Diagnosis {
        let diagnosis = Diagnosis { probe: Some(self.kind), ..diagnosis.about(self.case.name()) };
        diagnosis.since(self.since()).citing(self.evidence())
    }

    /// Returns the most certainty that the event allows, and a sentence for an event that may be out of date.
    fn age_of_event(&self) -> (Certainty, String) {
        let inferred = self.stage == Stage::Killing { recorded: false } || self.relay().is_some();
        let best = if inferred { Certainty::Likely } else { Certainty::Confirmed };
        let Some(event) = self.event else { return (best, String::new()) };
        let (is_current, began) = match self.ending {
            Some(ending) => {
                (event.last + self.probe.longest_span(1).saturating_add(EVENT_LAG) >= ending.latest, ending.began)
            }
            None => {
                let next_is_due = event.last + self.probe.longest_span(2).saturating_add(EVENT_LAG);
                (
                    self.case.clock.is_before(next_is_due),
                    self.case.subject.status.and_then(|status| status.running_since()),
                )
            }
        };
        let time = event.last.time_of_day();
        match () {
            // While events are throttled, a later check may have failed in another way.
            () if is_current && !self.case.subject.is_throttled() => (best, String::new()),
            () if began.is_some_and(|began| event.last >= began) => (Certainty::Likely, String::new()),
            () => (
                Certainty::Possible,
                format!("This report is from an earlier start, at {time} UTC. The probe may fail in another way now."),
            ),
        }
    }

    fn since(&self) -> Option<Time> {
        let pod = self.case.pod();
        let lost =
            pod.ready_changed.filter(|_| self.kind == ProbeKind::Readiness && !pod.ready && pod.has_been_ready());
        let first_event = self.events_of_spell().map(|event| event.first).min().max(self.spell.passed_at);
        let started = self.case.subject.status.and_then(|status| status.running_since());
        lost.or(first_event).or(self.ending.map(|ending| ending.latest)).or(started)
    }

    /// Returns the sentences that say what the failure does to the container.
    pub(crate) fn effect(&self) -> String {
        let subject = self.case.subject;
        let restarts = case::restarts(subject.status);
        let errored = self.event.is_some_and(|event| matches!(event.signal, Signal::ProbeErrored(_)));
        let others_serve = self.case.pod().statuses.iter().any(|other| other.ready && other.running_since().is_some());
        match (self.stage, self.kind) {
            (Stage::Killing { recorded: true }, _) => {
                words::sentences(&["The failing probe makes the kubelet kill the container.", &restarts])
            }
            (Stage::Killing { .. }, _) => {
                words::sentences(&["The failing probe is probably why the container is killed.", &restarts])
            }
            (_, ProbeKind::Startup) if subject.container.sidecar => {
                "The containers after this sidecar cannot start until it passes.".to_owned()
            }
            (Stage::StartingUp, _) => {
                "The probe has not passed yet, and the container may still be starting.".to_owned()
            }
            (_, ProbeKind::Liveness) if errored => "Nothing would restart the container if it hung.".to_owned(),
            (_, ProbeKind::Liveness) => {
                format!(
                    "The kubelet kills the container after {} in a row.",
                    words::count(self.probe.failures, "failure")
                )
            }
            _ if subject.status.is_some_and(|status| status.ready) => {
                "The pod stays ready, but nothing checks it.".to_owned()
            }
            _ if others_serve => "The failing probe takes the whole pod out of service.".to_owned(),
            _ => "The pod is not ready.".to_owned(),
        }
    }

    fn evidence(&self) -> Vec<String> {
        let case = &self.case;
        let status = case.subject.status.filter(|_| self.kills());
        let kill = case.subject.last_event(Signal::Condemned(self.kind)).filter(|_| self.kills());
        let exit = status.and_then(|status| Some(case::exit_line(case.pod(), status, status.last_exit()?)));
        let Probe { period, timeout, failures, .. } = self.probe;
        let setting = format!(
            "The probe has a period of {period} s, a timeout of {timeout} s and a failure threshold of {failures}."
        );
        let events = self.event.into_iter().chain(kill).map(|event| case.event_line(event));
        let older = case.subject.last_trouble(self.kind).filter(|_| self.event.is_none());
        let older = older.map(|event| format!("From before the probe last passed: {}", case.event_line(event)));
        let relay = self.relay().map(|relay| {
            format!(
                "{} relays the probe. It answers with an error of its own when it cannot connect.",
                relay.container()
            )
        });
        events.chain(older).chain(exit).chain(case.counter_line(self.kind)).chain([setting]).chain(relay).collect()
    }
}
