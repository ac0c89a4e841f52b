//! A pod, cut down to what says how its containers are doing.

use std::net::IpAddr;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::model::workload::Owner;
use crate::{Template, Time};

/// Its serial form is only for keeping it small in memory, and leaves out the template, which pods share.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
pub struct Pod {
    pub name: String,
    pub uid: String,
    pub created: Time,
    /// Set once it is being deleted: the end of its grace period.
    pub deletion_deadline: Option<Time>,
    pub owner: Option<Owner>,
    /// The label by which its controller tells one template from the next.
    pub revision: Option<String>,
    pub node: Option<String>,
    pub host_address: Option<IpAddr>,
    /// What it really runs, which may differ from what its workload stores.
    #[serde(skip)]
    pub template: Arc<Template>,
    pub phase: Phase,
    pub ready: bool,
    pub ready_changed: Option<Time>,
    /// Its node stopped reporting, so the container statuses are from before that.
    pub stale: bool,
    /// Why the scheduler or the kubelet will not run it.
    pub obstacle: Option<String>,
    pub unmet_gates: Vec<String>,
    /// Init containers included.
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
    pub name: String,
    pub ready: bool,
    /// Its startup probe has passed, or it has none.
    pub started: bool,
    pub restarts: u32,
    pub state: RunState,
    /// How the run before this one ended.
    pub previous_exit: Option<Box<Exit>>,
}

#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
pub enum RunState {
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
    /// It counts towards the pods that its workload wants.
    pub fn is_active(&self) -> bool {
        self.deletion_deadline.is_none() && !self.is_finished()
    }

    pub fn is_finished(&self) -> bool {
        matches!(self.phase, Phase::Succeeded | Phase::Failed)
    }

    pub fn is_serving(&self) -> bool {
        self.ready && self.is_active()
    }

    pub fn status(&self, container: &str) -> Option<&ContainerStatus> {
        self.statuses.iter().find(|status| status.name == container)
    }

    pub fn restarts(&self) -> u32 {
        self.statuses.iter().fold(0, |sum, status| sum.saturating_add(status.restarts))
    }

    /// The kubelet reports an empty `lastState` once the runtime has removed the dead container. `old` may still have it.
    pub fn recall_exits(&mut self, old: &Pod) {
        let forgetful = |status: &&mut ContainerStatus| old.uid == self.uid && status.last_exit().is_none();
        for status in self.statuses.iter_mut().filter(forgetful) {
            let Some(before) = old.status(&status.name) else { continue };
            let no_run_between = match (before.running_since(), status.running_since()) {
                (Some(then), now) => now == Some(then),
                (None, Some(_)) => status.restarts.checked_sub(before.restarts) == Some(1),
                (None, None) => status.restarts == before.restarts,
            };
            status.previous_exit = before.last_exit().filter(|_| no_run_between).cloned().map(Box::new);
        }
    }

    /// `Ready` is first set false before any container starts, so a later change to false was from true.
    pub fn has_been_ready(&self) -> bool {
        let last_start = self.statuses.iter().filter_map(ContainerStatus::running_since).max();
        self.ready || last_start.zip(self.ready_changed).is_some_and(|(start, changed)| changed > start + 1)
    }
}

impl Exit {
    /// How long the run lasted, in seconds.
    pub fn length(&self) -> Option<i64> {
        // A container that never ran is said to have started in 1970.
        let started = self.started.filter(|started| started.0 > 0)?;
        Some((self.finished? - started).max(0))
    }

    pub fn is_out_of_memory(&self) -> bool {
        self.reason.as_deref() == Some("OOMKilled")
    }

    pub fn never_ran(&self) -> bool {
        matches!(self.reason.as_deref(), Some("StartError" | "ContainerCannotRun"))
    }
}

impl ContainerStatus {
    pub fn waiting_reason(&self) -> Option<&str> {
        match &self.state {
            RunState::Waiting { reason, .. } => Some(reason),
            _ => None,
        }
    }

    pub fn running_since(&self) -> Option<Time> {
        match self.state {
            RunState::Running { since } => Some(since),
            _ => None,
        }
    }

    pub fn last_exit(&self) -> Option<&Exit> {
        match &self.state {
            RunState::Exited(exit) => Some(exit),
            _ => self.previous_exit.as_deref(),
        }
    }
}
