//! Remembers how a pod's deletion began. The kubelet's last update of the pod overwrites the time and the grace period.
//!
//! A snapshot stores this type, so its JSON names must stay the same.

use serde::{Deserialize, Serialize};

use crate::{Pod, Seconds, Time};

#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Deletion {
    pub(crate) began: Time,
    pub(crate) grace_seconds: Seconds,
    /// Whether the pod was seen before the deletion began.
    pub(crate) is_watched: bool,
    /// Whether the pod was given no grace period, or a shorter one than its spec has.
    pub(crate) is_forced: bool,
    pub(crate) had_been_ready: bool,
    /// The names of the containers that were running.
    pub(crate) running: Vec<String>,
}

impl Deletion {
    /// Returns `None` if `pod` is not being deleted. `old` is the previous state of the same pod.
    pub(super) fn begin(old: Option<&Pod>, pod: &Pod) -> Option<Deletion> {
        let (began, grace_seconds) = pod.deletion()?;
        let before = old.filter(|old| old.deletion_deadline.is_none());
        let last_seen = before.unwrap_or(pod);
        // After a gap in the watch, the first update can be the kubelet's last.
        let is_over = grace_seconds == Seconds::ZERO && running(pod).next().is_none();
        Some(Deletion {
            began,
            grace_seconds,
            is_watched: before.is_some() && !is_over,
            is_forced: is_forced(pod),
            had_been_ready: last_seen.has_been_ready(),
            running: running(last_seen).cloned().collect(),
        })
    }

    /// Notes a second deletion with a shorter grace period.
    pub(super) fn follow(&mut self, pod: &Pod) {
        self.is_forced |= is_forced(pod);
    }
}

fn is_forced(pod: &Pod) -> bool {
    let is_short = |(_, grace): (Time, Seconds)| grace < pod.template.grace_seconds().max(Seconds(1));
    pod.deletion().is_some_and(is_short) && running(pod).next().is_some()
}

fn running(pod: &Pod) -> impl Iterator<Item = &String> {
    let names = pod.template.containers.iter().map(|container| &container.name);
    names.filter(|name| pod.status(name).is_some_and(|status| status.running_since().is_some()))
}
