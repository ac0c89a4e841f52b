//! Finds what is wrong with one pod. A trouble that goes on comes before one that is over.

use super::Diagnosis;
use super::facts::{Case, ProbeFacts, Stage};
use super::pod::{
    node_problem, not_started, out_of_memory, poststart_failed, poststart_running, process_exited, readiness_gate,
    shared_readiness, stuck_terminating, unknown_port_name,
};
use crate::model::field::PerProbe;
use crate::model::pod::{ContainerStatus, RunState};
use crate::status::{Condition, PodAssessment};
use crate::time::Clock;
use crate::{Evidence, ObservedPod, ProbeStatus};

pub(super) enum Trouble<'a> {
    /// Several hypotheses may explain it.
    Probe(Box<ProbeFacts<'a>>),
    Other(Box<Diagnosis>),
}

impl<'a> Trouble<'a> {
    pub(super) fn probe(&self) -> Option<&ProbeFacts<'a>> {
        match self {
            Trouble::Probe(facts) => Some(facts),
            Trouble::Other(_) => None,
        }
    }
}

impl From<Diagnosis> for Trouble<'_> {
    fn from(diagnosis: Diagnosis) -> Self {
        Trouble::Other(Box::new(diagnosis))
    }
}

impl<'a> From<ProbeFacts<'a>> for Trouble<'a> {
    fn from(facts: ProbeFacts<'a>) -> Self {
        Trouble::Probe(Box::new(facts))
    }
}

pub(super) fn of_pod<'a>(
    evidence: &'a Evidence<'a>,
    observed: &'a ObservedPod<'a>,
    assessed: &PodAssessment,
    clock: &'a Clock,
) -> Vec<Trouble<'a>> {
    let pod = observed.pod;
    let of_whole_pod = node_problem::diagnose(pod)
        .or_else(|| not_started::unscheduled(pod, clock))
        .or_else(|| out_of_memory::of_sandbox(observed))
        .or_else(|| not_started::of_sandbox(observed, clock));
    if let Some(found) = of_whole_pod {
        return vec![found.into()];
    }
    let init_containers = pod.statuses.iter().filter(|status| pod.template.container(&status.name).is_none());
    let mut found: Vec<Trouble<'a>> =
        init_containers.filter_map(|status| of_init_container(observed, status)).map(Trouble::from).collect();
    for (subject, probes) in observed.containers().zip(&assessed.probes) {
        // The kubelet stops the sidecars of a failed pod, so their exits are not a problem of their own.
        if !(subject.container.sidecar && pod.is_finished()) {
            found.extend(of_container(Case::new(evidence, subject, clock), probes));
        }
    }
    if found.is_empty() && assessed.condition == Condition::Unready {
        let last_resort = shared_readiness::diagnose(observed)
            .or_else(|| readiness_gate::diagnose(pod))
            .or_else(|| not_started::held_up(observed));
        found.extend(last_resort.map(Trouble::from));
    }
    found
}

fn cannot_start(observed: &ObservedPod<'_>, status: &ContainerStatus) -> Option<Diagnosis> {
    out_of_memory::at_start(observed, status).or_else(|| not_started::refused(observed, status))
}

fn of_init_container(observed: &ObservedPod<'_>, status: &ContainerStatus) -> Option<Diagnosis> {
    let pod = observed.pod;
    let exited = || {
        let exit = status.last_exit().filter(|exit| exit.code != 0 && !status.ready)?;
        let found = out_of_memory::of_exit(pod, status, exit);
        // An init container that fails has held the pod up from its creation.
        Some(found.unwrap_or_else(|| process_exited::of_init_container(pod, status, exit)).since(pod.created))
    };
    cannot_start(observed, status).or_else(exited)
}

fn of_container<'a>(case: Case<'a>, probes: &PerProbe<ProbeStatus>) -> Vec<Trouble<'a>> {
    let Some(status) = case.subject.status else { return Vec::new() };
    let before_any_probe = cannot_start(case.subject.observed, status)
        .or_else(|| poststart_failed::diagnose(&case, status))
        .or_else(|| poststart_running::diagnose(&case, status));
    if let Some(found) = before_any_probe {
        return vec![found.into()];
    }
    let mut found = Vec::from_iter(unknown_port_name::diagnose(&case, status).map(Trouble::from));
    if let Some(kill) = case.subject.kill_under_way(case.clock) {
        found.extend(ProbeFacts::new(case, kill.by, Stage::Killing(kill)).map(Trouble::from));
        found.extend(stuck_terminating::diagnose(&case, kill).map(Trouble::from));
        return found;
    }
    let mut present: Vec<ProbeFacts<'a>> =
        probes.iter().filter_map(|(kind, now)| ProbeFacts::of_running(case, kind, now)).collect();
    if let Some(last_end) = last_end(case, status, probes) {
        // A container that is about to end in the same way fails its probes too.
        present.retain(|facts| facts.is_new_trouble(last_end.probe()));
        if present.is_empty() {
            found.push(last_end);
        }
    }
    found.extend(present.into_iter().map(Trouble::from));
    found
}

/// Returns the end of the container's last life, if it may come again.
fn last_end<'a>(case: Case<'a>, status: &ContainerStatus, probes: &PerProbe<ProbeStatus>) -> Option<Trouble<'a>> {
    if let Some(kill) = case.subject.last_kill() {
        return ProbeFacts::of_last_kill(case, kill, probes.get(kill.by)).map(Trouble::from);
    }
    let exit = case.unsettled_exit()?;
    let has_just_finished = exit.code == 0 && matches!(status.state, RunState::Exited(_)) && status.restarts == 0;
    if has_just_finished || case.pod().has_finished(case.subject.container) {
        return None;
    }
    let found = out_of_memory::of_exit(case.pod(), status, exit);
    let found = found.unwrap_or_else(|| process_exited::of_container(&case, status, exit));
    let since = case.exits_since(exit);
    Some(found.since(since).after(&case.earlier_ends_sentence(case.last_end(), since)).into())
}
