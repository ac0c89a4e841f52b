//! Adds the program's own words to the facts of a failing probe.

use std::net::IpAddr;

use super::{ProbeFacts, Quote, Speaker};
use crate::clues::{Address, Fault};
use crate::diagnose::clue::ClueSource;
use crate::model::symptom::Symptom;
use crate::record::logs::{LogEnd, WantedLog};
use crate::{Pod, Seconds, clues, redact};

/// An error can come this long before the first failed check that is known.
const ERROR_LEAD: Seconds = Seconds(60);

impl<'a> ProbeFacts<'a> {
    /// This is done once for all pods that fail alike, because only one of them is read.
    pub(crate) fn take_in_output(&mut self) {
        let Some(status) = self.case.subject.status else { return };
        let speaker = Speaker { evidence: self.case.evidence, pod: self.case.pod(), status };
        let printed = self.event.filter(|_| self.symptom == Symptom::NonZeroExit);
        let printed = printed.and_then(|event| clues::read_output(&redact::event(event, &speaker.pod.template)));
        let printed =
            printed.map(|fault| Fault { address: fault.address.filter(|it| !is_own(it, speaker.pod)), ..fault });
        let own = speaker.quote(ClueSource::ProbeOutput, printed).into_iter().chain(self.response()).collect();
        let last_failure = self.case.subject.last_trouble(self.kind).map(|event| event.last);
        let signs = [last_failure, speaker.pod.ready_changed, self.investigation.map(|kept| kept.origin.at)];
        let changed_at = signs.into_iter().flatten().fold(self.since, Ord::max);
        self.output = speaker.output(own, self.log_of_failure(speaker), self.since, changed_at);
        // Many programs log an error while they start, and start all the same.
        if self.may_start_slowly() && self.output.error().is_some_and(Quote::is_passing) {
            self.output.keep_only_answers();
        }
        self.take_in_throttling(changed_at);
    }

    fn response(&self) -> Option<Quote> {
        let pod = self.investigation.filter(|_| self.case.evidence.may_quote_bodies)?.origin.pod.clone();
        let answer = self.checks.fault_elsewhere().map(|(_, answer)| answer).or(self.checks.saved())?;
        Some(Quote { source: ClueSource::Response, pod, fault: answer.error.as_deref()?.clone() })
    }

    fn log_of_failure(&self, speaker: Speaker<'_>) -> Option<WantedLog> {
        let errors_from = self.has_passed.then(|| self.since - ERROR_LEAD);
        let Some(kill) = self.kill() else { return speaker.running_log(LogEnd::Running, errors_from) };
        let end = LogEnd::Killed { at: kill.latest };
        if kill.life_began.is_some() && kill.life_began == speaker.status.running_since() {
            return speaker.running_log(end, errors_from);
        }
        speaker.last_log(|_, _| end, errors_from)
    }
}

/// A probe's command often calls its own server by the pod's name or address.
fn is_own(address: &Address, pod: &Pod) -> bool {
    let host = address.host.as_deref().unwrap_or_default();
    match host.parse::<IpAddr>() {
        Ok(ip) => pod.address.is_none_or(|own| own == ip),
        Err(_) => host.split('.').next() == Some(&pod.name),
    }
}
