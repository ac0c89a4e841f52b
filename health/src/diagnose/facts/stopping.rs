//! Finds the container that is about to be killed on stop. Its log is gone moments after the kill.

use super::Speaker;
use crate::record::logs::LogEnd;
use crate::record::readings::{Readable, Wanted};
use crate::time::Clock;
use crate::{Evidence, ObservedPod, Seconds};

/// The log is read this long before the kill is due, or halfway through a grace period that is short.
const LEAD: Seconds = Seconds(3);
/// The pods of one rollout stop alike, so only this many are read in [`ONE_ROLLOUT`].
const MAX_PODS: usize = 2;
const ONE_ROLLOUT: Seconds = Seconds(300);

pub(crate) fn log_before_kill<'a>(evidence: &'a Evidence<'a>, clock: &Clock) -> Option<Wanted> {
    let of_pod = |observed: &'a ObservedPod<'a>| {
        let pod = observed.pod;
        let deletion = observed.memory?.deletion().filter(|it| it.is_watched && it.had_been_ready && !it.is_forced)?;
        let (began, grace) = (deletion.began, deletion.grace_seconds);
        // A sidecar is not stopped before the other containers.
        let running = observed.containers().find(|subject| pod.is_running(&subject.container.name))?;
        if clock.is_before(began + grace - LEAD.min(grace / 2)) || !clock.is_before(began + grace + LEAD) {
            return None;
        }
        let log =
            Speaker { evidence, pod, status: running.status? }.running_log(LogEnd::Deleted { at: began }, None)?;
        let is_read = evidence.log_of_stop(&pod.name, &running.container.name, began).is_some();
        let is_covered = evidence.readings.stops_read_since(began - ONE_ROLLOUT) >= MAX_PODS;
        (!is_read && !is_covered).then_some(Wanted { what: Readable::Log(log), since: began, changed_at: began })
    };
    evidence.pods().iter().filter_map(of_pod).min_by_key(|wanted| (wanted.since, wanted.what.life().pod.clone()))
}
