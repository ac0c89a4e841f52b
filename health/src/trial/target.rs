//! Describes the pod that a probe is tried on, and what the kubelet has seen there.

use crate::assess::Condition;
use crate::{Assessment, Container, Evidence, Field, ObservedPod, Probe, ProbeKind, ProbeState, Setting, Time};

#[derive(Clone, Debug, Default)]
pub struct Target {
    pub pod: String,
    pub uid: String,
    /// The pod's IP address, once it is known.
    pub address: Option<String>,
    /// The container as the workload stores it.
    pub container: Container,
    /// The container as the pod runs it.
    pub running: Container,
    pub outdated: bool,
    pub host_network: bool,
    /// The ports that the pod declares or probes.
    pub ports: Vec<u16>,
    pub started: Time,
    /// The number of seconds since the container started.
    pub age: i64,
    pub starting: bool,
    /// Whether a probe has made the kubelet stop the container.
    pub is_being_killed: bool,
    pub witnesses: Vec<Witness>,
}

/// A probe of the container that the kubelet runs with no failure.
#[derive(Clone, Debug)]
pub struct Witness {
    pub field: Field,
    pub setting: Setting,
}

/// Returns the pods in which `container` is running, with the best pod for a trial first.
pub fn running_pods<'a>(evidence: &'a Evidence<'a>, container: &str) -> Vec<&'a ObservedPod<'a>> {
    let runs = |observed: &&ObservedPod<'_>| observed.pod.is_active() && observed.pod.is_running(container);
    let mut pods: Vec<_> = evidence.pods().iter().filter(runs).collect();
    pods.sort_by_key(|observed| (observed.outdated, !observed.pod.ready, &observed.pod.name));
    pods
}

impl Target {
    /// Returns the target, or `None` unless the workload has `container` and the named pod is running it.
    pub fn new(
        evidence: &Evidence<'_>,
        assessment: &Assessment,
        pod: &str,
        container: &str,
        now: Time,
    ) -> Option<Target> {
        let (observed, assessed) =
            evidence.pods().iter().zip(&assessment.pods).find(|(observed, _)| observed.pod.name == pod)?;
        let template = &observed.pod.template;
        let (running, states) =
            template.containers.iter().zip(&assessed.probes).find(|(spec, _)| spec.name == container)?;
        // The startup probe is left out, because the kubelet no longer runs it after it has passed.
        let witnesses = [ProbeKind::Readiness, ProbeKind::Liveness].into_iter().filter_map(|kind| {
            states
                .get(kind)
                .filter(|status| matches!(status.state, ProbeState::Passing | ProbeState::NoFailureSeen))?;
            Some(Witness { field: kind.field(), setting: running.setting(kind.field())?.clone() })
        });
        let ports = template.containers.iter().flat_map(|container| {
            let probed =
                ProbeKind::ALL.into_iter().filter_map(|kind| container.resolve(container.probe(kind)?.handler.port()?));
            container.ports.iter().map(|port| port.number).chain(probed)
        });
        let started = observed.pod.status(container)?.running_since()?;
        Some(Target {
            pod: pod.to_owned(),
            uid: observed.pod.uid.clone(),
            address: None,
            container: evidence.workload.template.container(container)?.clone(),
            running: running.clone(),
            outdated: observed.outdated,
            host_network: template.host_network,
            ports: ports.collect(),
            started,
            age: now - started,
            starting: assessed.condition == Condition::Starting,
            is_being_killed: assessed.condition == Condition::Condemned,
            witnesses: witnesses.collect(),
        })
    }

    /// Returns whether `port` belongs to the pod. With `hostNetwork`, a port outside `ports` may belong to another
    /// program.
    pub fn owns(&self, port: u16) -> bool {
        !self.host_network || self.ports.contains(&port)
    }

    /// Returns whether it is too early to expect an answer from the container, if `probe` is used as its `field`.
    pub fn is_early_for(&self, field: Field, probe: &Probe) -> bool {
        let budget = if field == Field::StartupProbe { probe.period.saturating_mul(probe.failures) } else { 0 };
        self.starting || self.age < probe.delay.saturating_add(budget)
    }

    /// Returns the witness that has the same handler as `probe`, and no longer timeout.
    pub fn twin_of(&self, probe: &Probe) -> Option<&Witness> {
        let is_twin = |seen: &Probe| seen.handler == probe.handler && seen.timeout <= probe.timeout;
        self.witnesses.iter().find(|witness| is_twin(witness.setting.probe()))
    }

    /// Returns the witness that best shows whether `port` can be reached.
    pub fn control_for(&self, port: u16) -> Option<&Witness> {
        let ports = self
            .witnesses
            .iter()
            .filter_map(|witness| Some((witness, self.running.resolve(witness.setting.handler().port()?)?)));
        ports.min_by_key(|(_, probed)| *probed != port).map(|(witness, _)| witness)
    }
}
