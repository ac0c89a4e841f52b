//! Models a pod, with only the fields that show the state of its containers.

use std::net::IpAddr;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::model::workload::Owner;
use crate::{Container, Seconds, Template, Time};

/// The kubelet waits at most five minutes before a restart, and the start itself takes some time.
pub const LONGEST_BACK_OFF: Seconds = Seconds(330);

/// The serialized form of a pod only keeps it small in memory. It leaves out the template, which pods share,
/// and the name, under which the pod is stored.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
pub struct Pod {
    #[serde(skip)]
    pub name: String,
    pub uid: String,
    /// The uid of the static pod that this pod mirrors.
    pub static_uid: Option<Box<str>>,
    pub created: Time,
    /// The end of the pod's grace period. It is set only while the pod is being deleted.
    pub deletion_deadline: Option<Time>,
    /// The grace period of the deletion. The kubelet sets it to 0 when the containers have exited.
    pub deletion_grace: Option<u32>,
    /// Whether the pod is being evicted or preempted.
    pub is_disrupted: bool,
    pub owner: Option<Owner>,
    /// The value of the label by which the controller identifies the pod's template.
    pub revision: Option<String>,
    pub node: Option<String>,
    pub host_address: Option<IpAddr>,
    /// The pod's own address. A pod on the host's network has none.
    pub address: Option<IpAddr>,
    /// The template that the pod really runs, which may differ from the one that its workload stores.
    #[serde(skip)]
    pub template: Arc<Template>,
    pub phase: Phase,
    pub ready: bool,
    pub ready_changed: Option<Time>,
    /// Whether the pod's node has stopped reporting. If so, the container statuses are out of date.
    pub stale: bool,
    /// The reason why the scheduler or the kubelet will not run the pod.
    pub obstacle: Option<String>,
    pub unmet_gates: Vec<String>,
    /// The statuses of all containers, including init containers.
    pub statuses: Vec<ContainerStatus>,
}

#[derive(Clone, Copy, Debug, Deserialize, Eq, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub enum Phase {
    Pending,
    Running,
    Succeeded,
    Failed,
    Unknown,
}

#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
pub struct ContainerStatus {
    pub(crate) name: String,
    pub(crate) ready: bool,
    /// Whether the container's startup probe has passed, or it has no startup probe.
    pub(crate) started: bool,
    pub(crate) restarts: u32,
    pub(crate) state: RunState,
    /// The exit of the previous instance of the container.
    pub(crate) previous_exit: Option<Box<Exit>>,
    /// The termination message of the last exit, if that exit was a failure.
    pub(crate) last_words: Option<Box<LastWords>>,
    /// What the postStart hook printed when it last failed. It is redacted.
    pub(crate) hook_output: Option<Box<str>>,
}

/// A termination message, redacted as a log is. Only a caller who may read logs is told of it.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
pub(crate) struct LastWords {
    pub(crate) text: String,
    /// Whether the kubelet may have put the end of the log there. That need not report a failure.
    pub(crate) may_be_log: bool,
}

#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
pub(crate) enum RunState {
    Waiting { reason: String, message: Option<String> },
    Running { since: Time },
    Exited(Box<Exit>),
}

#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Exit {
    pub code: i32,
    pub reason: Option<String>,
    pub started: Option<Time>,
    pub finished: Option<Time>,
}

impl Pod {
    /// Returns the uid that the kubelet puts in the pod's events and counters.
    pub fn kubelet_uid(&self) -> &str {
        self.static_uid.as_deref().unwrap_or(&self.uid)
    }

    /// Returns whether the pod counts towards the number of pods that its workload wants.
    pub fn is_active(&self) -> bool {
        self.deletion_deadline.is_none() && !self.is_finished()
    }

    /// Returns when the pod's deletion began, and its grace period in seconds, as the pod shows them now.
    pub(crate) fn deletion(&self) -> Option<(Time, Seconds)> {
        let grace = self.deletion_grace.map_or(self.template.grace_seconds().max(Seconds::ZERO), Seconds::from);
        Some((self.deletion_deadline? - grace, grace))
    }

    pub(crate) fn is_finished(&self) -> bool {
        matches!(self.phase, Phase::Succeeded | Phase::Failed)
    }

    pub fn is_serving(&self) -> bool {
        self.ready && self.is_active()
    }

    /// Returns whether `container` has done its work, and will not run again.
    pub(crate) fn has_finished(&self, container: &Container) -> bool {
        let succeeded = |status: &ContainerStatus| matches!(&status.state, RunState::Exited(exit) if exit.code == 0);
        !container.restart.follows(0) && self.status(&container.name).is_some_and(succeeded)
    }

    /// Returns whether the pod is unready only because some of its containers have finished.
    pub(crate) fn is_partly_finished(&self) -> bool {
        let containers = || self.template.containers.iter();
        let is_ready = |container: &Container| self.status(&container.name).is_some_and(|status| status.ready);
        !self.stale
            && containers().any(|container| self.has_finished(container))
            && containers().all(|container| self.has_finished(container) || is_ready(container))
    }

    pub(crate) fn status(&self, container: &str) -> Option<&ContainerStatus> {
        self.statuses.iter().find(|status| status.name == container)
    }

    /// Returns whether the pod has this container. Init containers count too.
    pub fn has_container(&self, name: &str) -> bool {
        self.template.container(name).is_some() || self.status(name).is_some()
    }

    pub fn is_running(&self, container: &str) -> bool {
        !self.stale && self.status(container).is_some_and(|status| status.running_since().is_some())
    }

    /// Returns whether the container runs again, and has not yet run for as long as it did before.
    pub fn has_just_restarted(&self, container: &str, now: Time) -> bool {
        let lengths = |status: &ContainerStatus| status.running_since().zip(status.last_exit()?.length());
        self.status(container).and_then(lengths).is_some_and(|(started, before)| now - started < before)
    }

    pub(crate) fn restarts(&self) -> u32 {
        self.statuses.iter().fold(0, |sum, status| sum.saturating_add(status.restarts))
    }

    /// Copies from `old` what the kubelet no longer reports. It shows a hook's output only for some seconds, and
    /// empties `lastState` once the runtime has removed the dead container.
    pub fn recall(&mut self, old: &Pod) {
        for status in self.statuses.iter_mut().filter(|_| old.uid == self.uid) {
            let Some(before) = old.status(&status.name) else { continue };
            if status.hook_output.is_none() && status.running_since().is_none() {
                status.hook_output.clone_from(&before.hook_output);
            }
            if status.last_exit().is_some() {
                continue;
            }
            let no_run_between = match (before.running_since(), status.running_since()) {
                (Some(then), now) => now == Some(then),
                (None, Some(_)) => status.restarts.checked_sub(before.restarts) == Some(1),
                (None, None) => status.restarts == before.restarts,
            };
            status.previous_exit = before.last_exit().filter(|_| no_run_between).cloned().map(Box::new);
            status.last_words = before.last_words.clone().filter(|_| no_run_between);
        }
    }

    /// Returns whether the pod is or was ready. `Ready` is first set to false before any container starts, so a later
    /// change to false must have been from true.
    pub(crate) fn has_been_ready(&self) -> bool {
        let last_start = self.statuses.iter().filter_map(ContainerStatus::running_since).max();
        self.ready || last_start.zip(self.ready_changed).is_some_and(|(start, changed)| changed > start + Seconds(1))
    }
}

impl Exit {
    pub(crate) const SIGKILL: i32 = 137;
    const SIGTERM: i32 = 143;

    /// Returns whether a process with this exit code was ended by one of the signals that the kubelet sends.
    pub(crate) fn is_signal(code: i32) -> bool {
        [Exit::SIGKILL, Exit::SIGTERM].contains(&code)
    }

    /// Returns how long the container ran, in seconds.
    pub(crate) fn length(&self) -> Option<Seconds> {
        // A container that never ran is reported with a start time in 1970.
        let started = self.started.filter(|started| started.0 > 0)?;
        Some((self.finished? - started).max(Seconds::ZERO))
    }

    pub(crate) fn is_out_of_memory(&self) -> bool {
        self.reason.as_deref() == Some("OOMKilled")
    }

    pub(crate) fn never_ran(&self) -> bool {
        matches!(self.reason.as_deref(), Some("StartError" | "ContainerCannotRun"))
    }
}

impl ContainerStatus {
    pub(crate) fn waiting_reason(&self) -> Option<&str> {
        match &self.state {
            RunState::Waiting { reason, .. } => Some(reason),
            _ => None,
        }
    }

    /// Returns the exit of the container, if it has not started again.
    pub(crate) fn final_exit(&self) -> Option<&Exit> {
        match &self.state {
            RunState::Exited(exit) => Some(exit),
            _ => None,
        }
    }

    pub(crate) fn running_since(&self) -> Option<Time> {
        match self.state {
            RunState::Running { since } => Some(since),
            _ => None,
        }
    }

    /// Returns the exits that the status shows, oldest first.
    pub(crate) fn exits(&self) -> impl Iterator<Item = &Exit> {
        let current = self.final_exit();
        self.previous_exit.as_deref().filter(|previous| Some(*previous) != current).into_iter().chain(current)
    }

    pub(crate) fn last_exit(&self) -> Option<&Exit> {
        self.final_exit().or(self.previous_exit.as_deref())
    }
}
