//! The state of one probe of one container, from pod status and events.
//!
//! Status is trusted over events: the kubelet stops sending them while a probe still fails, and sends none on recovery.

use serde::Serialize;

use crate::event::{self, Signal};
use crate::pod::{ContainerStatus, RunState};
use crate::time::Clock;
use crate::{Container, Event, ObservedPod, Probe, ProbeKind, Time, redact};

/// How long a result may take to get from the kubelet into the pod's status.
const STATUS_LAG: i64 = 3;

/// Worst first.
#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "kebab-case")]
pub enum ProbeState {
    Failing,
    /// It cannot run, so it counts for nothing.
    Errored,
    /// The pod's node has stopped reporting.
    Unknown,
    /// For its initial delay, the startup probe or the container.
    Waiting,
    /// Kubernetes records no liveness result, so without the kubelet's counters this is the best there is.
    NoFailureSeen,
    Passing,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
pub struct ProbeStatus {
    pub state: ProbeState,
    pub since: Option<Time>,
    /// What it waits for, or why it cannot run.
    pub note: Option<String>,
    /// The output of the last run known to have gone wrong, redacted. The probe may have passed since.
    pub message: Option<String>,
    pub message_at: Option<Time>,
    /// It has condemned the running container, or the one that last exited.
    pub killed: bool,
    /// The kubelet's own counts, if known.
    pub passed: Option<u64>,
    pub failed: Option<u64>,
}

/// One container of one pod, with all that is known of it.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub observed: &'a ObservedPod<'a>,
    pub container: &'a Container,
    pub status: Option<&'a ContainerStatus>,
}

struct Verdict {
    state: ProbeState,
    since: Option<Time>,
    note: Option<String>,
}

impl Verdict {
    fn since(state: ProbeState, since: impl Into<Option<Time>>) -> Self {
        Self { state, since: since.into(), note: None }
    }

    fn because(state: ProbeState, note: impl Into<String>) -> Self {
        Self { state, since: None, note: Some(note.into()) }
    }
}

impl<'a> Subject<'a> {
    pub fn events(&self) -> impl Iterator<Item = &'a Event> + use<'a> {
        let name = self.container.name.as_str();
        self.observed.events.iter().filter(move |event| event.container.as_deref() == Some(name))
    }

    /// The latest failure or error of a probe, in any run of the container.
    pub fn last_trouble(&self, kind: ProbeKind) -> Option<&'a Event> {
        let signals = [Signal::ProbeFailed(kind), Signal::ProbeErrored(kind)];
        self.events().filter(|event| signals.contains(&event.signal)).max_by_key(|event| event.last)
    }

    fn last_kill(&self, kind: ProbeKind) -> Option<Time> {
        self.events().filter(|event| event.signal == Signal::Condemned(kind)).map(|event| event.last).max()
    }

    /// When the probe condemned the container that is still running.
    pub fn condemned_at(&self, kind: ProbeKind) -> Option<Time> {
        let status = self.status?;
        let (started, killed) = (status.running_since()?, self.last_kill(kind)?);
        // A quick restart falls in the same second as the kill that caused it.
        (killed > started || (killed == started && status.restarts == 0)).then_some(killed)
    }

    /// Whether the probe ended the run that last exited.
    pub fn killed_last_run(&self, kind: ProbeKind) -> bool {
        let run_started = self.status.and_then(ContainerStatus::last_exit).and_then(|exit| exit.started);
        run_started.zip(self.last_kill(kind)).is_some_and(|(started, killed)| killed > started)
    }

    pub fn probe_status(&self, kind: ProbeKind, clock: &Clock) -> Option<ProbeStatus> {
        let Verdict { state, since, note } = self.verdict(kind, self.container.probe(kind)?, clock);
        let trouble = self.last_trouble(kind);
        Some(ProbeStatus {
            state,
            since,
            note,
            message: trouble.map(|event| redact::output(&event.text, self.container)),
            message_at: trouble.map(|event| event.last),
            killed: self.condemned_at(kind).is_some() || self.killed_last_run(kind),
            passed: None,
            failed: None,
        })
    }

    fn verdict(&self, kind: ProbeKind, probe: &Probe, clock: &Clock) -> Verdict {
        let pod = self.observed.pod;
        if pod.stale {
            return Verdict::because(ProbeState::Unknown, "the node has stopped reporting");
        }
        if pod.deletion_deadline.is_some() {
            return Verdict::because(ProbeState::Waiting, "the pod is shutting down");
        }
        let Some((status, started)) = self.status.and_then(|status| Some((status, status.running_since()?))) else {
            let exited = self.status.is_some_and(|status| matches!(status.state, RunState::Exited(_)));
            let note = if exited { "the container has exited" } else { "the container is not running" };
            return Verdict::because(ProbeState::Waiting, note);
        };
        if let Some(killed) = self.condemned_at(kind) {
            return Verdict {
                since: Some(killed),
                ..Verdict::because(ProbeState::Failing, "it is stopping the container")
            };
        }
        if kind != ProbeKind::Startup && !status.started && self.container.probe(ProbeKind::Startup).is_some() {
            return Verdict::because(ProbeState::Waiting, "the startup probe has not passed");
        }
        if let Some(name) = self.container.unknown_port_name(probe) {
            let note = format!("the container has no port named {name}");
            return Verdict { since: Some(started), ..Verdict::because(ProbeState::Errored, note) };
        }
        match kind {
            ProbeKind::Startup if status.started => Verdict::since(ProbeState::Passing, None),
            ProbeKind::Readiness if status.ready => self.while_ready(probe, started, clock),
            ProbeKind::Liveness => self.liveness(probe, started, clock),
            _ => self.not_passed(kind, probe, started, clock),
        }
    }

    /// An error leaves readiness as it was, so a ready container can have a probe that no longer runs.
    fn while_ready(&self, probe: &Probe, started: Time, clock: &Clock) -> Verdict {
        let ready_since = self.observed.pod.ready_changed.filter(|_| self.observed.pod.ready);
        let error = self.last_trouble(ProbeKind::Readiness).filter(|event| {
            state_after(event) == ProbeState::Errored
                && event.last > ready_since.unwrap_or(started)
                && self.may_go_on(event, probe.longest_span(2), clock)
        });
        match error {
            Some(event) => Verdict::since(ProbeState::Errored, event.first.max(started)),
            None => Verdict::since(ProbeState::Passing, ready_since),
        }
    }

    /// Status says that this startup or readiness probe is not passing. Events only say why.
    fn not_passed(&self, kind: ProbeKind, probe: &Probe, started: Time, clock: &Clock) -> Verdict {
        let pod = self.observed.pod;
        let trouble = self.last_trouble(kind);
        let lost_at = pod.ready_changed.filter(|_| kind == ProbeKind::Readiness && pod.has_been_ready());
        let first_run = started + probe.delay;
        if lost_at.is_none() && trouble.is_none_or(|event| event.last < first_run) {
            if clock.is_before(first_run) {
                return Verdict::because(ProbeState::Waiting, "in its initial delay");
            }
            // Readiness begins only once the startup probe passes, one run after its last failure.
            let startup = self.container.probe(ProbeKind::Startup).filter(|_| kind == ProbeKind::Readiness);
            let released = startup.map(|startup| {
                let last_failure = self.last_trouble(ProbeKind::Startup).map(|event| event.last);
                last_failure.unwrap_or(started).max(started + startup.delay) + startup.longest_span(1)
            });
            let begins = released.map_or(first_run, |released| released.max(first_run));
            if clock.is_before(begins + probe.longest_span(probe.successes) + STATUS_LAG) {
                return Verdict::because(ProbeState::Waiting, "no result yet");
            }
        }
        Verdict::since(trouble.map_or(ProbeState::Failing, state_after), lost_at.unwrap_or(first_run))
    }

    fn liveness(&self, probe: &Probe, started: Time, clock: &Clock) -> Verdict {
        if clock.is_before(started + probe.delay) {
            return Verdict::because(ProbeState::Waiting, "in its initial delay");
        }
        let run_to_kill = probe.longest_span(probe.failures + 1);
        // Held-back events leave a restarted container with only the failures of an earlier run.
        let repeats_last_run = || {
            self.killed_last_run(ProbeKind::Liveness)
                && event::throttled_until(self.observed.events).is_some()
                && clock.is_before(started + probe.delay + run_to_kill)
        };
        let current = self.last_trouble(ProbeKind::Liveness).filter(|event| {
            (event.last > started || self.status.is_some_and(|status| status.restarts == 0) || repeats_last_run())
                && self.may_go_on(event, run_to_kill, clock)
        });
        match current {
            Some(event) => Verdict::since(state_after(event), event.first.max(started)),
            None => Verdict::since(ProbeState::NoFailureSeen, None),
        }
    }

    /// Whether `event` may still be repeating: it is under `window` seconds old, or its repeats would be held back.
    fn may_go_on(&self, event: &Event, window: i64, clock: &Clock) -> bool {
        clock.is_before(event.last + window + STATUS_LAG)
            || event::throttled_until(self.observed.events).is_some_and(|until| clock.is_before(until + window))
    }
}

fn state_after(trouble: &Event) -> ProbeState {
    if matches!(trouble.signal, Signal::ProbeErrored(_)) { ProbeState::Errored } else { ProbeState::Failing }
}
