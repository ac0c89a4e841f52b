//! Describes a probe that is failing now: how it fails, and what that does to the container.

use super::case::{self, Case};
use super::symptom::Symptom;
use super::{Cause, Diagnosis};
use crate::assess::state;
use crate::history::Tally;
use crate::model::event::{self, Signal};
use crate::model::template::Relay;
use crate::{Event, Handler, Probe, ProbeKind, Time};

/// A process that handles the stop signal is assumed to exit within this many seconds, including preStop.
const PROMPT_STOP: i64 = 10;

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
    pub kind: ProbeKind,
    pub probe: &'a Probe,
    pub stage: Stage,
    pub(crate) symptom: Symptom,
    pub event: Option<&'a Event>,
}

impl<'a> Failure<'a> {
    /// Creates the failure. Events from before `not_before` are ignored, because they belong to an earlier problem.
    pub(crate) fn new(case: Case<'a>, kind: ProbeKind, stage: Stage, not_before: Option<Time>) -> Option<Self> {
        let probe = case.subject.container.probe(kind)?;
        let event = telling_event(&case, kind, probe, stage).filter(|event| Some(event.last) >= not_before);
        let symptom = event.map_or(Symptom::Unknown, |event| Symptom::of(&probe.handler, event));
        let failure = Self { case, kind, probe, stage, symptom, event };
        Some(Self { symptom: failure.behind_relay(), ..failure })
    }

    /// Corrects the symptom of a relayed probe. A relay that gets no answer returns its own status, which says little.
    fn behind_relay(&self) -> Symptom {
        match (self.case.subject.container.relay(self.kind.field()), &self.probe.handler, self.symptom) {
            (Some(_), Handler::Tcp { .. }, Symptom::Status(_)) => Symptom::Refused,
            (Some(Relay::Istio), Handler::Http(_), Symptom::Status(500)) if !self.kills_before_first_pass() => {
                self.symptom
            }
            (Some(Relay::Istio), _, Symptom::Status(500)) | (Some(Relay::QueueProxy), ..) => Symptom::Unknown,
            _ => self.symptom,
        }
    }

    pub(crate) fn kills(&self) -> bool {
        matches!(self.stage, Stage::Killing { .. })
    }

    /// Returns whether the kubelet has counted a pass, which rules out a wrong port, path or bind address.
    pub(crate) fn has_passed(&self) -> bool {
        self.case.subject.tally(self.kind).is_some_and(|tally| tally.counts().passed > 0)
            || (self.kind == ProbeKind::Readiness && self.case.pod().has_been_ready())
    }

    /// Returns whether the probe kills a container that, as far as is known, had not finished starting.
    pub(crate) fn kills_before_first_pass(&self) -> bool {
        let subject = self.case.subject;
        let pod = self.case.pod();
        if !self.kills() || self.kind == ProbeKind::Startup {
            return self.kills();
        }
        let Some((began, in_first_window)) = self.doomed_run() else { return false };
        // A process that ignores the stop signal can become ready while it is being killed, on the port that was refused.
        let port = |probe: &Probe| probe.handler.port().and_then(|port| subject.container.resolve(port));
        let tells_apart = |readiness: &Probe| self.symptom != Symptom::Refused || port(readiness) != port(self.probe);
        let was_ready = subject.container.probe(ProbeKind::Readiness).is_some_and(tells_apart)
            && (subject.status.is_some_and(|status| status.ready) || pod.ready_changed > Some(began + 1));
        let first_run = subject.status.is_some_and(|status| status.restarts == 0);
        let batches = subject.tally(self.kind).map(Tally::batches).unwrap_or_default();
        let has_passed = batches.iter().any(|batch| batch.passed > 0 && (first_run || batch.from >= began));
        subject.container.probe(ProbeKind::Startup).is_none() && in_first_window && !was_ready && !has_passed
    }

    /// Returns whether the kill came so late that the probe must have passed before.
    pub(crate) fn had_come_up(&self) -> bool {
        self.doomed_run().is_some_and(|(_, in_first_window)| !in_first_window)
    }

    /// Returns when the killed instance started, and whether the kill came too soon for any check to have passed.
    fn doomed_run(&self) -> Option<(Time, bool)> {
        let subject = self.case.subject;
        let latest = state::latest_kill(self.probe);
        let status = subject.status?;
        if let Some((at, began)) = subject.condemned_at(self.kind, self.case.clock).zip(status.running_since()) {
            return Some((began, at - began <= latest));
        }
        let exit = status.last_exit()?;
        let (began, length) = exit.started.zip(exit.length())?;
        let age = subject.last_event(Signal::Condemned(self.kind)).map(|event| event.last - began);
        Some(match age.filter(|age| (1..=length).contains(age)) {
            Some(age) => (began, age <= latest),
            // Only a process that needed SIGKILL has used its whole grace period.
            None if exit.code == 137 => (began, length <= subject.longest_doomed_run(self.probe)),
            None => (began, length <= latest.saturating_add(PROMPT_STOP)),
        })
    }

    /// Builds the diagnosis. `what` continues "The readiness probe of app", and `hint` is a clause on the likely
    /// reason.
    pub(crate) fn diagnosis(&self, cause: Cause, what: &str, hint: &str) -> Diagnosis {
        let name = self.case.name();
        let label = self.kind.field().label();
        let hint = if hint.is_empty() { String::new() } else { format!("; {hint}") };
        let summary = match self.stage {
            Stage::StartingUp => format!("The {label} of {name} has not passed yet: it {what}{}{hint}.", self.effect()),
            _ => format!("The {label} of {name} {what}{}{hint}.", self.effect()),
        };
        self.case.diagnosis(cause, Some(self.kind), summary).citing(self.evidence())
    }

    fn effect(&self) -> String {
        let subject = self.case.subject;
        let restarts = case::restarts(subject.status);
        let errored = self.event.is_some_and(|event| matches!(event.signal, Signal::ProbeErrored(_)));
        match (self.stage, self.kind) {
            (Stage::Killing { recorded: true }, _) => format!(", so the kubelet kills the container{restarts}"),
            (Stage::Killing { .. }, _) => format!(", which is probably why the container is killed{restarts}"),
            (_, ProbeKind::Startup) if subject.container.sidecar => {
                ", and this sidecar holds back the containers after it".to_owned()
            }
            (Stage::StartingUp, _) => String::new(),
            (_, ProbeKind::Liveness) if errored => ", so nothing would restart the container if it hung".to_owned(),
            (_, ProbeKind::Liveness) => format!(", and {} failures in a row kill the container", self.probe.failures),
            _ if subject.status.is_some_and(|status| status.ready) => ", so the pod stays ready unchecked".to_owned(),
            _ if self.case.pod().statuses.iter().any(|other| other.ready && other.running_since().is_some()) => {
                ", which takes the whole pod out of service".to_owned()
            }
            _ => ", so the pod is not ready".to_owned(),
        }
    }

    pub(crate) fn evidence(&self) -> Vec<String> {
        let case = &self.case;
        let status = self.case.subject.status;
        let kill = case.subject.last_event(Signal::Condemned(self.kind)).filter(|_| self.kills());
        let exit = status
            .filter(|_| self.kills())
            .and_then(|status| Some(case::exit_line(case.pod(), status, status.last_exit()?)));
        let Probe { period, timeout, failures, .. } = self.probe;
        let action = case.action(self.kind.field());
        let setting = format!("It runs {action} every {period} s, with timeout {timeout} s and threshold {failures}.");
        let events = self.event.into_iter().chain(kill).map(|event| case.event_line(event));
        let relay = case.subject.container.relay(self.kind.field()).map(|relay| {
            format!("{} relays it, and answers with an error of its own when it cannot connect.", relay.container())
        });
        events.chain(exit).chain(case.counter_line(self.kind)).chain([setting]).chain(relay).collect()
    }
}

/// Returns the most useful event, which is usually the latest. In a crash loop it prefers an event with an answer,
/// because nothing listens at the start and at the end of each instance.
fn telling_event<'a>(case: &Case<'a>, kind: ProbeKind, probe: &Probe, stage: Stage) -> Option<&'a Event> {
    let latest = case.subject.last_trouble(kind)?;
    if !matches!(stage, Stage::Killing { .. }) {
        return Some(latest);
    }
    let throttled = event::throttled_until(case.subject.observed.events).is_some();
    let restarted = case.subject.status.is_some_and(|status| status.restarts > 0);
    let reach = if throttled { i64::MAX } else { case::SETTLED };
    let answers = case.subject.events().filter(|event| {
        event.signal == Signal::ProbeFailed(kind)
            && restarted
            && latest.last - event.last <= reach
            && i64::from(event.count) >= probe.failures.min(2)
            && !Symptom::of(&probe.handler, event).is_silence()
    });
    answers.max_by_key(|event| event.last).or(Some(latest))
}
