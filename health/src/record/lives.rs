//! Builds the record of a container's lives from the pod's status, its memory and its events.
//!
//! A life is one container from its start to its exit. What was not seen stays unknown.

use serde::{Deserialize, Serialize};

use super::stops::Ending;
use super::{Kill, ObservedContainer};
use crate::model::pod::Exit;
use crate::{ProbeKind, Seconds, Time};

/// One container, from its start to its exit.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
pub struct Life {
    pub container: String,
    pub started: Time,
    /// The states that the container went through, oldest first. The first begins at `started`.
    pub states: Vec<StateChange>,
    /// The time of the exit, or `null` while the container runs.
    pub ended: Option<Time>,
    pub exit_code: Option<i32>,
    pub out_of_memory: bool,
    /// The probe that made the kubelet kill the container, if one did.
    pub killed_by: Option<ProbeKind>,
    /// Whether no event names that probe, so that the kill is inferred from the timing and the exit code.
    #[serde(default)]
    pub kill_inferred: bool,
    /// Whether the container got SIGKILL at the end of the grace period, after its pod was deleted.
    #[serde(default)]
    pub killed_on_stop: bool,
}

#[derive(Clone, Copy, Debug, Deserialize, Eq, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct StateChange {
    pub at: Time,
    pub state: LifeState,
}

#[derive(Clone, Copy, Debug, Deserialize, Eq, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "kebab-case")]
pub enum LifeState {
    /// The container has not been ready yet.
    Starting,
    Ready,
    /// The container was ready before, and is not now.
    Unready,
    Stopping,
    /// The container ran, but probescope did not see whether it was ready.
    Unknown,
}

impl Life {
    pub(crate) fn holds(&self, time: Time) -> bool {
        self.started <= time && self.ended.is_none_or(|ended| time <= ended + Seconds(1))
    }

    fn mark_kill(&mut self, kill: Kill) {
        (self.killed_by, self.kill_inferred) = (Some(kill.by), !kill.is_reported);
        if kill.earliest == kill.latest {
            self.stop_at(kill.latest);
        }
    }

    fn stop_at(&mut self, at: Time) {
        self.states.retain(|change| change.at < at);
        self.states.push(StateChange { at, state: LifeState::Stopping });
    }

    /// Returns each time at which the container became ready.
    pub(crate) fn ready_times(&self) -> impl Iterator<Item = Time> {
        self.states.iter().filter(|change| change.state == LifeState::Ready).map(|change| change.at)
    }
}

impl ObservedContainer<'_> {
    /// Returns the known lives of the container, oldest first.
    pub(crate) fn lives(&self) -> Vec<Life> {
        let Some(status) = self.status else { return Vec::new() };
        let exits = self.exits().filter(|exit| exit.length().is_some());
        let ended = exits.filter_map(|exit| Some(self.life(exit.started?, Some(exit))));
        let mut lives: Vec<Life> = ended.chain(status.running_since().map(|since| self.life(since, None))).collect();
        lives.sort_by_key(|life| life.started);
        lives.dedup_by_key(|life| life.started);
        lives.last_mut().into_iter().for_each(|last| self.mark_deletion(last));
        lives
    }

    fn mark_deletion(&self, life: &mut Life) {
        let deletion = self.observed.memory.and_then(|memory| memory.deletion());
        let Some(deletion) = deletion.filter(|deletion| deletion.running.contains(&life.container)) else { return };
        life.stop_at(deletion.began.max(life.started));
        life.killed_on_stop = self.stop_ending() == Ending::Killed;
    }

    fn life(&self, started: Time, exit: Option<&Exit>) -> Life {
        let mut life = Life {
            container: self.container.name.clone(),
            started,
            states: Vec::new(),
            ended: exit.and_then(|exit| exit.finished),
            exit_code: exit.map(|exit| exit.code),
            out_of_memory: exit.is_some_and(Exit::is_out_of_memory),
            killed_by: None,
            kill_inferred: false,
            killed_on_stop: false,
        };
        life.states = self.states(&life);
        if let Some(kill) = exit.map_or_else(|| self.reported_kill_under_way(), |exit| self.kill_of(exit)) {
            life.mark_kill(kill);
        }
        life
    }

    fn states(&self, life: &Life) -> Vec<StateChange> {
        let pod = self.observed.pod;
        let memory = self.observed.memory;
        let name = &self.container.name;
        let within = |at: &Time| life.started <= *at && life.ended.is_none_or(|ended| *at < ended);
        let watched_changes = memory.into_iter().flat_map(|memory| memory.readiness_changes(pod, name));
        let mut changes: Vec<(Time, bool)> =
            watched_changes.map(|change| (change.at, change.ready)).filter(|(at, _)| within(at)).collect();
        let first_ready = memory.and_then(|memory| memory.first_ready(pod, name, life.started));
        let was_watched = first_ready.is_some() || memory.is_some_and(|memory| memory.watched_since() < life.started);
        // The pod's condition covers all of its containers, so an unready pod says little about one of several.
        let is_alone = pod.template.containers.len() == 1 && pod.template.readiness_gates.is_empty();
        let is_unready = is_alone || (life.ended.is_none() && self.status.is_some_and(|status| !status.ready));
        let never_ready =
            !pod.ready && is_unready && pod.ready_changed.is_some_and(|at| at <= life.started + Seconds(1));
        let last_change = pod.ready_changed.filter(|at| within(at) && !was_watched && !never_ready);
        let last_change = last_change.filter(|_| changes.is_empty() && (pod.ready || is_unready));
        let started_in_time =
            pod.ready && last_change.is_some_and(|at| at - life.started <= self.container.start_allowance(true));
        changes.extend(first_ready.map(|at| (at, true)).into_iter().chain(last_change.map(|at| (at, pod.ready))));
        changes.sort_by_key(|(at, _)| *at);
        let first =
            if was_watched || never_ready || started_in_time { LifeState::Starting } else { LifeState::Unknown };
        let change = |(at, ready)| StateChange { at, state: if ready { LifeState::Ready } else { LifeState::Unready } };
        [StateChange { at: life.started, state: first }].into_iter().chain(changes.into_iter().map(change)).collect()
    }
}
