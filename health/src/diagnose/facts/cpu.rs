//! Whether a lack of CPU can be why a probe gets no answer in time.

use super::{ProbeFacts, SETTLED};
use crate::Time;
use crate::model::symptom::Symptom;
use crate::record::logs::LogEnd;
use crate::record::readings::{Readable, Wanted};
use crate::record::throttling::Throttling;

/// Most containers with a limit are throttled now and then. From this share of periods, it slows them down a lot.
const HEAVY_PERCENT: u64 = 50;
const SLIGHT_PERCENT: u64 = 20;
/// With this many other workloads that time out on a node, the node is suspect.
const MANY_WORKLOADS: usize = 2;

#[derive(Clone, Copy, Debug, Default, Eq, PartialEq)]
pub(crate) enum Cpu {
    /// The container has no CPU limit, or the failure has nothing to do with speed.
    #[default]
    Irrelevant,
    Unmeasured,
    Unthrottled(Throttling),
    Throttled(Throttling),
    HeavilyThrottled(Throttling),
}

impl ProbeFacts<'_> {
    pub(crate) fn times_out(&self) -> bool {
        let symptom = self.intermittence().map_or(self.symptom, |intermittence| intermittence.symptom);
        matches!(symptom, Symptom::Timeout | Symptom::NoConnection)
    }

    pub(crate) fn is_throttled(&self) -> bool {
        matches!(self.cpu, Cpu::HeavilyThrottled(_))
    }

    pub(super) fn take_in_throttling(&mut self, changed_at: Time) {
        let is_slow_start = self.may_start_slowly() && self.may_be_starting();
        let has_limit = self.case.subject.container.cpu_limit.is_some();
        let Some(speaker) = self.output.speaker.filter(|_| has_limit && (self.times_out() || is_slow_start)) else {
            return;
        };
        let running_since = speaker.status.running_since();
        let life = speaker.life(running_since.unwrap_or_default(), LogEnd::Running);
        let wanted = Wanted { what: Readable::Throttling(life), since: self.since, changed_at };
        let read = self.case.evidence.reading_of(&wanted);
        let measured = read.and_then(|read| read.throttling());
        // Hours of calm can hide the throttling of the last minutes.
        let is_diluted =
            read.is_some_and(|read| read.covers_whole_life() && self.since - read.what.life().started > SETTLED);
        self.cpu = match measured.and_then(|counts| Some((counts, counts.percent()?))) {
            None => Cpu::Unmeasured,
            Some((counts, HEAVY_PERCENT..)) => Cpu::HeavilyThrottled(counts),
            Some((counts, SLIGHT_PERCENT..)) => Cpu::Throttled(counts),
            Some(_) if is_diluted => Cpu::Unmeasured,
            Some((counts, _)) => Cpu::Unthrottled(counts),
        };
        // The kubelet has no metrics of a container that is down, and takes some seconds to find a new one.
        if running_since.is_some_and(|since| !self.case.clock.is_before(since + Throttling::FIRST_SAMPLE)) {
            self.output.wanted.push(wanted);
        }
    }

    /// Returns the node and the number of other workloads that time out there, if they are many.
    pub(crate) fn slow_node(&self) -> Option<(&str, usize)> {
        let (evidence, node) = (self.case.evidence, self.case.pod().node.as_deref()?);
        let directory = evidence.directory.as_ref().filter(|_| self.output.speaker.is_some())?;
        let others = directory.others_timing_out(&evidence.workload.key, node);
        (self.times_out() && self.is_on_one_node && others >= MANY_WORKLOADS).then_some((node, others))
    }
}
