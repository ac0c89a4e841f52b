//! Records how a deleted pod stopped. Kubernetes itself reports no forced kill, so it is told from the time and the
//! exit code.
//!
//! A snapshot stores these types, so their JSON names must stay the same.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use serde::{Deserialize, Serialize};

use super::ObservedContainer;
use crate::model::launch::FirstProcess;
use crate::model::pod::Exit;
use crate::record::memory::Deletion;
use crate::timing::{HookLength, hook_length};
use crate::{Container, Evidence, Field, ObservedPod, Seconds, Template, Time};

/// A stop is remembered for this many seconds, so that it outlasts the time between two weekly deploys.
pub const STOP_LIFETIME: Seconds = Seconds::days(8);
/// Both ends of a stop are in whole seconds, so its length can seem this much too short.
const ROUNDING: Seconds = Seconds(1);
/// A hook has used up the grace period if it leaves the process less than this, and less than it took itself.
const SHORT_REST: Seconds = Seconds(10);

#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct PodStop {
    pub pod: String,
    pub began: Time,
    pub(crate) grace_seconds: Seconds,
    pub(crate) circumstance: Circumstance,
    /// The containers that were running when the stop began.
    pub(crate) containers: Vec<ContainerStop>,
}

#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ContainerStop {
    pub(crate) name: String,
    pub(crate) ending: Ending,
    pub(crate) seconds: Option<Seconds>,
    pub(crate) exit_code: Option<i32>,
    pub(crate) pre_stop: Option<HookLength>,
    pub(crate) first_process: FirstProcess,
    /// Whether the container is a native sidecar whose turn to stop came only at the end of the grace period.
    #[serde(rename = "hadNoTurn")]
    pub(crate) waited_for_others: bool,
    /// A hash of the settings that decided this stop. A snapshot has `was_outdated` in its place, because the hash
    /// covers the hook's command.
    #[serde(skip)]
    settings: Option<u64>,
    was_outdated: bool,
}

/// Why a pod stopped. Only an `ordinary` stop can lead to a diagnosis.
#[derive(Clone, Copy, Debug, Deserialize, Eq, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Circumstance {
    Ordinary,
    /// The pod was evicted or preempted.
    Evicted,
    /// The pod was given no grace period, or a shorter one than its spec has.
    Forced,
    NodeLost,
    NeverReady,
    /// probescope did not see the stop begin.
    Unwatched,
}

#[derive(Clone, Copy, Debug, Deserialize, Eq, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Ending {
    /// The process ended before SIGKILL was due, with any exit code.
    Exited,
    /// The process still ran at the end of the grace period, and got SIGKILL.
    Killed,
    Unknown,
}

/// The setting that is enough to explain a kill.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(crate) enum Culprit {
    DeafShell,
    /// It holds the seconds that the hook sleeps.
    LongHook(Seconds),
    Unknown,
}

impl PodStop {
    /// Returns `None` for a pod that is not being deleted, or in which nothing ran.
    pub fn of(observed: &ObservedPod<'_>) -> Option<PodStop> {
        let pod = observed.pod;
        let deletion = observed.memory?.deletion()?;
        let circumstance = match deletion {
            Deletion { is_watched: false, .. } => Circumstance::Unwatched,
            _ if pod.stale => Circumstance::NodeLost,
            Deletion { is_forced: true, .. } => Circumstance::Forced,
            _ if pod.is_disrupted => Circumstance::Evicted,
            Deletion { had_been_ready: false, .. } => Circumstance::NeverReady,
            _ => Circumstance::Ordinary,
        };
        let stopped = observed.containers().filter(|subject| deletion.running.contains(&subject.container.name));
        let containers: Vec<ContainerStop> = stopped.map(|subject| ContainerStop::of(subject, deletion)).collect();
        (!containers.is_empty()).then(|| PodStop {
            pod: pod.name.clone(),
            began: deletion.began,
            grace_seconds: deletion.grace_seconds,
            circumstance,
            containers,
        })
    }
}

impl ContainerStop {
    fn of(subject: ObservedContainer<'_>, deletion: &Deletion) -> ContainerStop {
        let container = subject.container;
        let grace = deletion.grace_seconds;
        let measured = subject.measured_stop();
        let goes_first = |other: &ObservedContainer<'_>| {
            container.sidecar && (!other.container.sidecar || other.container.position > container.position)
        };
        let others =
            subject.observed.containers().filter(goes_first).filter_map(|other| Some(other.measured_stop()?.0));
        let mut stop = ContainerStop {
            name: container.name.clone(),
            ending: subject.stop_ending(),
            seconds: measured.map(|(seconds, _)| seconds),
            exit_code: measured.map(|(_, exit)| exit.code),
            pre_stop: container.setting(Field::PreStop).map(|hook| hook_length(hook.handler())),
            first_process: container.first_process,
            waited_for_others: others.max().is_some_and(|longest| longest >= grace - ROUNDING * 2),
            settings: None,
            was_outdated: false,
        };
        stop.settings = Some(settings_hash(stop.culprit(grace), &subject.observed.pod.template, container));
        stop
    }

    pub(crate) fn culprit(&self, grace: Seconds) -> Culprit {
        let sleep = self.pre_stop.map_or(Seconds::ZERO, |hook| hook.least);
        match self.first_process {
            _ if self.ending != Ending::Killed => Culprit::Unknown,
            FirstProcess::DeafShell => Culprit::DeafShell,
            _ if grace - sleep < SHORT_REST.min(sleep + Seconds(1)) => Culprit::LongHook(sleep),
            _ => Culprit::Unknown,
        }
    }

    /// Returns the seconds from the end of the hook's sleep to the exit, if the process exited by itself.
    pub(crate) fn seconds_to_exit(&self) -> Option<Seconds> {
        let seconds = self.seconds.filter(|_| self.ending == Ending::Exited)?;
        Some((seconds - self.pre_stop.map_or(Seconds::ZERO, |hook| hook.least)).max(Seconds::ZERO))
    }
}

/// Hashes the settings that a fix of `culprit` would change.
///
/// The image and the arguments are left out. They change with each release, and the rollout that shows the fault would
/// then also dismiss it.
fn settings_hash(culprit: Culprit, template: &Template, container: &Container) -> u64 {
    let mut hasher = DefaultHasher::new();
    container.setting(Field::PreStop).hash(&mut hasher);
    let grace = template.grace_seconds();
    match culprit {
        Culprit::DeafShell => container.first_process.hash(&mut hasher),
        Culprit::LongHook(_) => grace.hash(&mut hasher),
        Culprit::Unknown => (container.first_process, grace, container.setting(Field::StopSignal)).hash(&mut hasher),
    }
    hasher.finish()
}

impl ObservedContainer<'_> {
    /// Returns how the container's life ended when its pod was deleted.
    pub(crate) fn stop_ending(&self) -> Ending {
        let grace = self.observed.memory.and_then(|memory| memory.deletion()).map(|deletion| deletion.grace_seconds);
        let Some(((seconds, exit), grace)) = self.measured_stop().zip(grace) else { return Ending::Unknown };
        let is_killed = exit.code == Exit::SIGKILL && !exit.is_out_of_memory() && seconds >= grace - ROUNDING;
        if is_killed { Ending::Killed } else { Ending::Exited }
    }

    /// Returns the seconds from the pod's deletion to the container's exit, and that exit.
    fn measured_stop(&self) -> Option<(Seconds, &Exit)> {
        let deletion =
            self.observed.memory?.deletion().filter(|deletion| deletion.is_watched && !deletion.is_forced)?;
        // The kubelet makes up an exit, with no time, for a container that it cannot find.
        let exit = self.status?.final_exit().filter(|_| deletion.running.contains(&self.container.name))?;
        Some(((exit.finished? - deletion.began).max(Seconds::ZERO), exit))
    }
}

impl<'a> Evidence<'a> {
    /// Returns the remembered stops of each container, oldest first.
    pub(crate) fn stops_by_container(&self) -> BTreeMap<&'a str, Vec<(&'a PodStop, &'a ContainerStop)>> {
        let mut all: BTreeMap<&str, Vec<_>> = BTreeMap::new();
        for pod in self.stops() {
            pod.containers.iter().for_each(|stop| all.entry(&stop.name).or_default().push((pod, stop)));
        }
        all
    }

    /// Returns whether the settings that decided `stop` have been changed since. The current pods count too, because
    /// admission can add a container or rewrite an image.
    pub(crate) fn has_changed_since(&self, pod: &PodStop, stop: &ContainerStop) -> bool {
        let Some(settings) = stop.settings else { return stop.was_outdated };
        let current = self.pods().iter().filter(|observed| !observed.outdated && observed.pod.is_active());
        let mut templates = [&self.workload.template].into_iter().chain(current.map(|observed| &observed.pod.template));
        let culprit = stop.culprit(pod.grace_seconds);
        !templates.any(|template| {
            template
                .container(&stop.name)
                .is_some_and(|container| settings_hash(culprit, template, container) == settings)
        })
    }

    /// Returns the stops as a snapshot stores them.
    pub fn saved_stops(&self) -> Vec<PodStop> {
        let save = |pod: &PodStop| {
            let save = |stop: &ContainerStop| ContainerStop {
                was_outdated: self.has_changed_since(pod, stop),
                ..stop.clone()
            };
            PodStop { containers: pod.containers.iter().map(save).collect(), ..pod.clone() }
        };
        self.stops().into_iter().map(save).collect()
    }

    /// Returns the most seconds that each container needed to exit after its hook's sleep.
    pub(super) fn measured_stops(&self) -> BTreeMap<String, Seconds> {
        let longest =
            |stops: Vec<(&PodStop, &ContainerStop)>| stops.iter().filter_map(|(_, stop)| stop.seconds_to_exit()).max();
        self.stops_by_container()
            .into_iter()
            .filter_map(|(name, stops)| Some((name.to_owned(), longest(stops)?)))
            .collect()
    }
}
