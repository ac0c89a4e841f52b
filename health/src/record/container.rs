//! One container of one pod, with its events, its counters and its exits.

use super::memory::{Latency, Tally};
use crate::model::event::{self, Signal};
use crate::model::pod::{ContainerStatus, Exit};
use crate::time::Clock;
use crate::{Container, Event, ObservedPod, ProbeKind, Seconds, Time};

/// A result may take this long to get from the kubelet into the pod's status.
pub(crate) const STATUS_LAG: Seconds = Seconds(3);

#[derive(Clone, Copy)]
pub(crate) struct ObservedContainer<'a> {
    pub(crate) observed: &'a ObservedPod<'a>,
    pub(crate) container: &'a Container,
    pub(crate) status: Option<&'a ContainerStatus>,
}

impl<'a> ObservedContainer<'a> {
    pub(crate) fn events(&self) -> impl Iterator<Item = &'a Event> + use<'a> {
        let container = self.container;
        self.observed.events.iter().filter(move |event| {
            let name = match event.signal {
                Signal::ProbeFailed(kind) | Signal::ProbeErrored(kind) => container.reporter(kind),
                _ => &container.name,
            };
            event.container.as_deref() == Some(name)
        })
    }

    /// Returns the latest failure or error of a probe, in any instance of the container.
    pub(crate) fn last_trouble(&self, kind: ProbeKind) -> Option<&'a Event> {
        let signals = [Signal::ProbeFailed(kind), Signal::ProbeErrored(kind)];
        self.events().filter(|event| signals.contains(&event.signal)).max_by_key(|event| event.last)
    }

    pub(crate) fn last_event(&self, signal: Signal) -> Option<&'a Event> {
        self.events().filter(|event| event.signal == signal).max_by_key(|event| event.last)
    }

    pub(crate) fn tally(&self, kind: ProbeKind) -> Option<&'a Tally> {
        self.observed.memory?.tally(self.observed.pod, self.container.reporter(kind), kind)
    }

    /// Returns whether the counters show that the probe's latest check passed and came after `moment`.
    pub(crate) fn passed_after(&self, kind: ProbeKind, moment: Time) -> bool {
        self.tally(kind).and_then(Tally::latest).is_some_and(|latest| latest.failed == 0 && latest.from >= moment)
    }

    /// Returns whether `event` may still be repeating: it is under `window` seconds old, or events are throttled.
    pub(crate) fn may_go_on(&self, event: &Event, window: Seconds, clock: &Clock) -> bool {
        clock.is_before(event.last + window + STATUS_LAG)
            || event::throttled_until(self.observed.events).is_some_and(|until| clock.is_before(until + window))
    }

    pub(crate) fn latency(&self, kind: ProbeKind) -> Option<Latency> {
        self.tally(kind)?.latency()
    }

    /// Returns whether the kubelet holds warnings back. Before Kubernetes 1.32, it then holds back kills too.
    pub(crate) fn is_throttled(&self) -> bool {
        event::throttled_until(self.observed.events).is_some()
    }

    /// Returns the exits that are remembered, and then those that the status shows.
    pub(super) fn exits(&self) -> impl Iterator<Item = &'a Exit> + use<'a> {
        let remembered = self.observed.memory.map(|memory| memory.exits(self.observed.pod, &self.container.name));
        remembered.into_iter().flatten().chain(self.status.into_iter().flat_map(ContainerStatus::exits))
    }
}
