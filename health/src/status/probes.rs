//! Derives the state of one probe of one container from the pod status, events and the kubelet's counters.
//!
//! The status is trusted over events, because the kubelet stops sending events while a probe still fails, and sends
//! none on recovery. Counters are trusted over events only while they are fresh and were read later.

use serde::Serialize;

use crate::model::event::Signal;
use crate::model::pod::RunState;
use crate::record::memory::{Batch, Latency, Tally};
use crate::record::{ObservedContainer, STATUS_LAG};
use crate::time::Clock;
use crate::{Event, Probe, ProbeKind, Seconds, Time, redact};

const STRIP_LENGTH: usize = 30;

/// The state of a probe. The values are in order, worst first.
#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "kebab-case")]
pub enum ProbeState {
    Failing,
    /// The probe cannot run, so it has no effect.
    Errored,
    /// The pod's node has stopped reporting, or a proxy reports one failure for several containers.
    Unknown,
    /// The probe is waiting for its initial delay, for the startup probe or for the container.
    Waiting,
    /// No failure was seen. Kubernetes records no liveness result, so a pass is known only from the kubelet's counters.
    NoFailureSeen,
    Passing,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
pub struct ProbeStatus {
    pub state: ProbeState,
    pub since: Option<Time>,
    /// A note on what the probe is waiting for, or why it cannot run.
    pub note: Option<String>,
    /// The redacted output of the last check that is known to have failed. The probe may have passed since.
    pub message: Option<String>,
    pub message_at: Option<Time>,
    /// Whether the probe made the kubelet stop the running container, or the container that last exited.
    pub killed: bool,
    /// The number of passed checks that the kubelet has counted, if known.
    pub passed: Option<u64>,
    pub failed: Option<u64>,
    /// The time at which the kubelet's counts were read.
    pub(crate) counted_at: Option<Time>,
    /// The latest results, oldest first. The list is empty if the kubelet's counters are not available.
    pub recent: Vec<Batch>,
    pub latency: Option<Latency>,
}

/// One mark in the strip of a probe's latest checks.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Mark {
    Passed,
    Failed,
    /// These checks ran between two readings of the counters, in an order that is not known.
    Mixed {
        passed: u32,
        failed: u32,
    },
}

impl Mark {
    /// Returns how many checks passed, and how many failed.
    pub fn counts(self) -> (u32, u32) {
        match self {
            Mark::Passed => (1, 0),
            Mark::Failed => (0, 1),
            Mark::Mixed { passed, failed } => (passed, failed),
        }
    }
}

impl ProbeStatus {
    /// Returns up to 30 marks to draw, oldest first.
    pub fn strip(&self) -> Vec<Mark> {
        let marks = |&Batch { passed, failed, .. }: &Batch| match (passed, failed) {
            (count, 0) => (Mark::Passed, count),
            (0, count) => (Mark::Failed, count),
            _ => (Mark::Mixed { passed, failed }, 1),
        };
        let newest_first = self.recent.iter().rev().map(marks).flat_map(|(mark, count)| (0..count).map(move |_| mark));
        let mut strip: Vec<Mark> = newest_first.take(STRIP_LENGTH).collect();
        strip.reverse();
        strip
    }
}

struct Standing {
    state: ProbeState,
    since: Option<Time>,
    note: Option<String>,
}

impl Standing {
    fn since(state: ProbeState, since: impl Into<Option<Time>>) -> Self {
        Self { state, since: since.into(), note: None }
    }

    fn because(state: ProbeState, note: impl Into<String>) -> Self {
        Self { state, since: None, note: Some(note.into()) }
    }
}

impl ObservedContainer<'_> {
    /// Returns the latest results, if they are fresh, belong to the running container, and the counters still grow.
    fn fresh_results(&self, kind: ProbeKind, probe: &Probe, clock: &Clock) -> Option<Batch> {
        let (status, tally) = self.status.zip(self.tally(kind))?;
        let (latest, started) = tally.latest().zip(status.running_since())?;
        let of_this_run = latest.until > started && (latest.from >= started || status.restarts == 0);
        let moving = tally.read_at() - latest.until <= probe.longest_span(2);
        // Liveness cannot fail every check for long without a restart, so a batch with no passes expires sooner.
        let stands = || if latest.passed == 0 { tally.is_recent(clock) } else { tally.is_fresh(clock) };
        (of_this_run && moving && stands()).then_some(latest)
    }

    /// Returns whether recent evidence shows a failure. A mere lack of evidence for a recovery is not enough.
    pub(crate) fn is_seen_failing(&self, kind: ProbeKind, probe: &Probe, clock: &Clock) -> bool {
        let is_recent = |event: &Event| event.count > 2 && clock.is_before(event.last + probe.longest_span(2));
        self.fresh_results(kind, probe, clock).is_some_and(|latest| latest.passed == 0)
            || self.last_event(Signal::ProbeFailed(kind)).is_some_and(is_recent)
    }

    pub(crate) fn probe_status(&self, kind: ProbeKind, clock: &Clock) -> Option<ProbeStatus> {
        let probe = self.container.probe(kind)?;
        let kill = self.kill_under_way(clock).filter(|kill| kill.by == kind);
        let Standing { state, since, note } = self.standing(kind, probe, kill.map(|kill| kill.latest), clock);
        let trouble = self.last_trouble(kind);
        let tally = self.tally(kind);
        Some(ProbeStatus {
            state,
            since,
            note,
            message: trouble.map(|event| redact::event(event, &self.observed.pod.template)),
            message_at: trouble.map(|event| event.last),
            killed: kill.is_some() || self.has_killed_last_life(kind),
            passed: tally.map(|tally| tally.counts().passed.into()),
            failed: tally.map(|tally| tally.counts().failed.into()),
            counted_at: tally.map(Tally::read_at),
            recent: tally.map(Tally::batches).unwrap_or_default(),
            latency: tally.and_then(Tally::latency),
        })
    }

    fn has_killed_last_life(&self, kind: ProbeKind) -> bool {
        kind.kills() && self.last_kill().is_some_and(|kill| kill.by == kind)
    }

    fn standing(&self, kind: ProbeKind, probe: &Probe, killed_at: Option<Time>, clock: &Clock) -> Standing {
        let pod = self.observed.pod;
        if pod.stale {
            return Standing::because(ProbeState::Unknown, "the node has stopped reporting");
        }
        if pod.deletion_deadline.is_some() {
            return Standing::because(ProbeState::Waiting, "the pod is shutting down");
        }
        let Some((status, started)) = self.status.and_then(|status| Some((status, status.running_since()?))) else {
            let exited = self.status.is_some_and(|status| matches!(status.state, RunState::Exited(_)));
            let note = if exited { "the container has exited" } else { "the container is not running" };
            return Standing::because(ProbeState::Waiting, note);
        };
        if let Some(killed) = killed_at {
            return Standing {
                since: Some(killed),
                ..Standing::because(ProbeState::Failing, "it is stopping the container")
            };
        }
        if kind != ProbeKind::Startup && !status.started && self.container.probe(ProbeKind::Startup).is_some() {
            return Standing::because(ProbeState::Waiting, "the startup probe has not passed");
        }
        if let Some(name) = self.container.unknown_port_name(probe) {
            let note = format!("the container has no port named {name}");
            return Standing { since: Some(started), ..Standing::because(ProbeState::Errored, note) };
        }
        match kind {
            ProbeKind::Startup if status.started => Standing::since(ProbeState::Passing, None),
            ProbeKind::Readiness if status.ready => self.while_ready(probe, started, clock),
            ProbeKind::Readiness if pod.template.sharing_readiness().contains(&self.container) => {
                Standing::because(ProbeState::Unknown, "the proxy does not say which container fails")
            }
            ProbeKind::Liveness => self.liveness(probe, started, clock),
            _ => self.not_passed(kind, probe, started, clock),
        }
    }

    /// Judges the readiness probe of a ready container. An error leaves readiness unchanged, so the probe may no longer
    /// run.
    fn while_ready(&self, probe: &Probe, started: Time, clock: &Clock) -> Standing {
        let ready_since = self.observed.pod.ready_changed.filter(|_| self.observed.pod.ready);
        let error = self.last_trouble(ProbeKind::Readiness).filter(|event| {
            state_after(event) == ProbeState::Errored
                && event.last > ready_since.unwrap_or(started)
                && !self.passed_after(ProbeKind::Readiness, event.last)
                && self.may_go_on(event, probe.longest_span(2), clock)
        });
        match error {
            Some(event) => Standing::since(ProbeState::Errored, event.first.max(started)),
            None => Standing::since(ProbeState::Passing, ready_since),
        }
    }

    /// Judges a startup or readiness probe that is not passing according to the status. Events only give the reason.
    fn not_passed(&self, kind: ProbeKind, probe: &Probe, started: Time, clock: &Clock) -> Standing {
        let pod = self.observed.pod;
        let trouble = self.last_trouble(kind);
        let lost_at = pod.ready_changed.filter(|_| kind == ProbeKind::Readiness && pod.has_been_ready());
        let first_run = started + probe.delay;
        if lost_at.is_none() && trouble.is_none_or(|event| event.last < first_run) {
            if clock.is_before(first_run) {
                return Standing::because(ProbeState::Waiting, "in its initial delay");
            }
            // Readiness checks begin only when the startup probe passes, one check after its last failure.
            let startup = self.container.probe(ProbeKind::Startup).filter(|_| kind == ProbeKind::Readiness);
            let released = startup.map(|startup| {
                let last_failure = self.last_trouble(ProbeKind::Startup).map(|event| event.last);
                last_failure.unwrap_or(started).max(started + startup.delay) + startup.longest_span(1)
            });
            let begins = released.map_or(first_run, |released| released.max(first_run));
            if clock.is_before(begins + probe.longest_span(probe.successes) + STATUS_LAG) {
                return Standing::because(ProbeState::Waiting, "no result yet");
            }
        }
        // With a startup probe, readiness can have been failing only since the startup probe passed.
        let held_until = self.last_trouble(ProbeKind::Startup).filter(|_| kind == ProbeKind::Readiness);
        let began = held_until.map_or(first_run, |event| event.last.max(first_run));
        Standing::since(trouble.map_or(ProbeState::Failing, state_after), lost_at.unwrap_or(began))
    }

    fn liveness(&self, probe: &Probe, started: Time, clock: &Clock) -> Standing {
        if clock.is_before(started + probe.delay) {
            return Standing::because(ProbeState::Waiting, "in its initial delay");
        }
        let run_to_kill = probe.longest_span(probe.failures + 1);
        // When events are throttled, a restarted container has only the failure events of an earlier instance.
        let repeats_last_run = || {
            self.has_killed_last_life(ProbeKind::Liveness)
                && self.is_throttled()
                && clock.is_before(started + probe.delay + run_to_kill)
        };
        let trouble = self.last_trouble(ProbeKind::Liveness);
        let current = trouble.filter(|event| {
            (event.last > started || self.status.is_some_and(|status| status.restarts == 0) || repeats_last_run())
                && !self.passed_after(ProbeKind::Liveness, event.last)
                && self.may_go_on(event, run_to_kill, clock)
        });
        let counted = self.fresh_results(ProbeKind::Liveness, probe, clock);
        match (current, counted) {
            // A batch that ends after the event and has only passes must have come after the reported failure.
            (Some(event), Some(latest))
                if latest.failed == 0
                    && latest.until > event.last + Seconds(1)
                    && state_after(event) == ProbeState::Failing =>
            {
                Standing::since(ProbeState::Passing, None)
            }
            // There were passes between these failures, so the probe has not been failing since the first one.
            (Some(event), _)
                if state_after(event) == ProbeState::Failing
                    && event.first >= started
                    && event.count > 2
                    && event.has_gaps(probe) =>
            {
                Standing::because(ProbeState::Failing, "on and off")
            }
            (Some(event), _) => Standing::since(state_after(event), event.first.max(started)),
            (None, Some(latest)) if latest.failed == 0 => Standing::since(ProbeState::Passing, None),
            (None, Some(latest)) if latest.passed == 0 => {
                let streak = self.tally(ProbeKind::Liveness).and_then(|tally| tally.batches().pop());
                Standing::since(ProbeState::Failing, streak.map(|batch| batch.from.max(started)))
            }
            (None, Some(_)) => Standing::because(ProbeState::NoFailureSeen, "some earlier checks failed"),
            (None, None) => Standing::since(ProbeState::NoFailureSeen, None),
        }
    }
}

fn state_after(trouble: &Event) -> ProbeState {
    if matches!(trouble.signal, Signal::ProbeErrored(_)) { ProbeState::Errored } else { ProbeState::Failing }
}
