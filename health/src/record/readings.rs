//! What is read only for a workload with a problem: logs, a container's spec, and its CPU throttling.
//!
//! A diagnosis names what it wants. [`Readings::due_at`] says when that is worth a request.

use super::logs::{LogContent, LogEnd, LoggedLife, WantedLog};
use super::throttling::Throttling;
use crate::clues::Listener;
use crate::model::spec::ContainerSpec;
use crate::{Evidence, Seconds, Time};

/// A workload keeps this many readings. The oldest is dropped first.
const CAPACITY: usize = 8;
/// A running container is read again after as long as its trouble had lasted, within these bounds.
const SHORTEST_PAUSE: Seconds = Seconds(15);
const LONGEST_PAUSE: Seconds = Seconds(120);
/// Of the pods that fail alike, this many are read within the shortest pause.
const PODS_PER_PAUSE: usize = 2;

#[derive(Clone, Debug, Eq, PartialEq)]
pub struct Wanted {
    pub what: Readable,
    /// The start of the trouble.
    pub(crate) since: Time,
    /// The time of the last sign that the trouble goes on. With no newer sign, nothing is read again.
    pub(crate) changed_at: Time,
}

#[derive(Clone, Debug, Eq, PartialEq)]
pub enum Readable {
    Log(WantedLog),
    Spec(LoggedLife),
    Throttling(LoggedLife),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Content {
    Log(Box<LogContent>),
    Spec(Box<ContainerSpec>),
    /// These are counts of the whole life so far.
    TotalThrottling(Throttling),
    RecentThrottling(Throttling),
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Read {
    pub(crate) what: Readable,
    pub(crate) at: Time,
    /// The error is a sentence without its full stop.
    pub(crate) result: Result<Content, String>,
    /// The throttling between this reading and the one before.
    added: Option<Throttling>,
}

/// The readings of one workload, oldest first.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Readings(Vec<Read>);

impl Readable {
    pub fn life(&self) -> &LoggedLife {
        match self {
            Readable::Log(WantedLog { life, .. }) | Readable::Spec(life) | Readable::Throttling(life) => life,
        }
    }

    /// Returns whether a reading of `other` may stand in, until this one has had its turn.
    fn is_like(&self, other: &Readable) -> bool {
        match (self, other) {
            (Readable::Log(own), Readable::Log(other)) => own.life.is_like(&other.life),
            (Readable::Spec(own), Readable::Spec(other)) | (Readable::Throttling(own), Readable::Throttling(other)) => {
                (&own.container, &own.revision) == (&other.container, &other.revision)
            }
            _ => false,
        }
    }

    fn is_same(&self, other: &Readable) -> bool {
        let (own, others) = (self.life(), other.life());
        self.is_like(other)
            && match self {
                Readable::Log(_) => own.is_same(others),
                Readable::Spec(_) => own.pod == others.pod,
                Readable::Throttling(_) => (&own.pod, own.started) == (&others.pod, others.started),
            }
    }

    /// Returns whether a later reading could give more.
    fn goes_on(&self) -> bool {
        !matches!(self, Readable::Spec(_)) && self.life().end == LogEnd::Running
    }
}

impl Wanted {
    /// Returns whether it can be read only in the next seconds, because its pod is about to be removed.
    pub fn is_urgent(&self) -> bool {
        matches!(self.what.life().end, LogEnd::Deleted { .. })
    }

    /// Returns whether `read` is of the same trouble, in this life or another.
    fn is_served_by(&self, read: &Read) -> bool {
        let is_final = read.what.is_same(&self.what) && !self.what.goes_on();
        read.what.is_like(&self.what) && (read.at >= self.since || is_final)
    }
}

impl Read {
    pub(crate) fn log(&self) -> Option<&LogContent> {
        match &self.result {
            Ok(Content::Log(content)) => Some(content),
            _ => None,
        }
    }

    pub(crate) fn spec(&self) -> Option<&ContainerSpec> {
        match &self.result {
            Ok(Content::Spec(spec)) => Some(spec),
            _ => None,
        }
    }

    /// Returns whether the counts of throttling go back to the container's start.
    pub(crate) fn covers_whole_life(&self) -> bool {
        matches!(self.result, Ok(Content::TotalThrottling(_))) && self.added.is_none()
    }

    pub(crate) fn throttling(&self) -> Option<Throttling> {
        match self.result {
            Ok(Content::TotalThrottling(counts) | Content::RecentThrottling(counts)) => self.added.or(Some(counts)),
            _ => None,
        }
    }
}

impl Readings {
    pub const NONE: &Readings = &Readings(Vec::new());

    pub fn last_read_at(&self) -> Option<Time> {
        self.0.last().map(|read| read.at)
    }

    /// Returns the number of stopping pods that were read from this time on.
    pub(crate) fn stops_read_since(&self, time: Time) -> usize {
        self.0.iter().filter(|read| read.at >= time && matches!(read.what.life().end, LogEnd::Deleted { .. })).count()
    }

    /// Returns the time from which `wanted` is worth a request, or `None` while nothing has changed.
    pub fn due_at(&self, wanted: &Wanted) -> Option<Time> {
        let Some(read) = self.0.iter().find(|read| read.what.is_same(&wanted.what)) else {
            return Some(self.turn_of_new_life(wanted));
        };
        let pause = (read.at - wanted.since).clamp(SHORTEST_PAUSE, LONGEST_PAUSE);
        match read.result {
            Ok(_) if !wanted.what.goes_on() => None,
            Ok(_) if read.at < wanted.since => Some(read.at + SHORTEST_PAUSE),
            Ok(_) => (wanted.changed_at > read.at).then(|| read.at + pause),
            Err(_) => (!wanted.is_urgent()).then(|| read.at + pause),
        }
    }

    /// In a large workload, the pod that stands for a trouble can change many times a second. It has to wait only while
    /// readings of other pods stand in for it.
    fn turn_of_new_life(&self, wanted: &Wanted) -> Time {
        let stands_in = |read: &&Read| wanted.is_served_by(read) && read.what.life().pod != wanted.what.life().pod;
        let oldest = self.0.iter().rev().filter(stands_in).nth(PODS_PER_PAUSE - 1);
        oldest.filter(|_| !wanted.is_urgent()).map_or(Time(0), |read| read.at + SHORTEST_PAUSE)
    }

    /// A reading replaces those that it may stand in for. A failure replaces only an earlier failure, or its own life.
    pub fn add(&mut self, what: Readable, at: Time, result: Result<Content, String>) {
        let earlier = self.0.iter().find(|read| read.what.is_same(&what)).map(|read| &read.result);
        let added = match (&result, earlier) {
            (Ok(Content::TotalThrottling(now)), Some(Ok(Content::TotalThrottling(then)))) => now.since(*then),
            _ => None,
        };
        let is_replaced = |read: &Read| {
            let is_own_pod = read.what.is_like(&what) && read.what.life().pod == what.life().pod;
            read.what.is_same(&what) || (is_own_pod && (result.is_ok() || read.result.is_err()))
        };
        self.0.retain(|read| !is_replaced(read));
        self.0.drain(..self.0.len().saturating_sub(CAPACITY - 1));
        self.0.reserve_exact(1);
        self.0.push(Read { what, at, result, added });
    }
}

impl<'a> Evidence<'a> {
    /// This is the only way to the readings, so that no log reaches a caller who may not read logs.
    fn readings(&self) -> impl Iterator<Item = &'a Read> + use<'a> {
        let may_read_logs = self.may_read_logs;
        self.readings.0.iter().filter(move |read| may_read_logs || !matches!(read.what, Readable::Log(_)))
    }

    /// Returns the reading of `wanted`, or else the newest that was made of the same trouble in another life or pod.
    pub(crate) fn reading_of(&self, wanted: &Wanted) -> Option<&'a Read> {
        let fitting = self.readings().filter(|read| wanted.is_served_by(read));
        fitting.max_by_key(|read| (read.result.is_ok(), read.what.is_same(&wanted.what), read.at))
    }

    /// Returns what a container wrote after its pod was deleted, if that was read before the kill.
    pub(crate) fn log_of_stop(&self, pod: &str, container: &str, began: Time) -> Option<&'a LogContent> {
        let is_of_stop = |read: &&Read| {
            let life = read.what.life();
            life.pod == pod && life.container == container && life.end == LogEnd::Deleted { at: began }
        };
        self.readings().filter(is_of_stop).find_map(Read::log)
    }

    /// Returns where the logs of this container say that it listens, the newest log first.
    pub fn listeners(&self, pod: &str, container: &str) -> Vec<&'a Listener> {
        let revision = self.pods().iter().find(|observed| observed.pod.name == pod).map(|it| &it.pod.revision);
        let is_alike = |read: &&Read| {
            let life = read.what.life();
            life.container == container && Some(&life.revision) == revision
        };
        let logs: Vec<&LogContent> = self.readings().filter(is_alike).filter_map(Read::log).collect();
        logs.into_iter().rev().flat_map(|log| &log.reading.listeners).collect()
    }
}
