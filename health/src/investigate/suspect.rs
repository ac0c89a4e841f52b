//! Describes the failing probe that is investigated, and the ports and names that are worth a try.

use super::Obstacle;
use super::draft::Draft;
use crate::diagnose::{FailingProbe, failing_probes};
use crate::model::amendment::Amendment;
use crate::model::service::ServicePort;
use crate::model::symptom::Symptom;
use crate::probe_check::{Request, Transport};
use crate::{Container, Evidence, Handler, ObservedPod, ProbeKind, Seconds, Setting, Time, timing};

const MAX_PORTS: usize = 8;
const MAX_SERVICE_NAMES: usize = 2;
/// A container gets this many seconds to open its ports before the first check.
const FIRST_LOOK: Seconds = Seconds(4);
const LAST_LOOK: Seconds = Seconds(60);
/// The last check comes this many seconds before the kubelet can kill the container.
const KILL_MARGIN: Seconds = Seconds(3);

#[derive(Clone, Debug)]
pub struct Suspect {
    own: Draft,
    /// The container as the pod runs it.
    container: Container,
    pub(super) probe: FailingProbe,
    pub(super) is_outdated: bool,
    /// The container's ports: declared, probed, or targeted by a Service. Those of other containers are left out.
    ports: Vec<u16>,
    service_ports: Vec<u16>,
    pub(super) service_names: Vec<String>,
    /// Whether the first request goes to the loopback address.
    pub(super) starts_on_loopback: bool,
}

impl Suspect {
    /// Returns each failing probe of a pod with the name of its container, or the reason why it cannot be checked.
    pub fn all(evidence: &Evidence<'_>, pod: &str, now: Time) -> Vec<(String, Result<Suspect, Obstacle>)> {
        let Some(observed) = evidence.pods().iter().find(|observed| observed.pod.name == pod) else {
            return Vec::new();
        };
        let of_probe = |probe: FailingProbe| {
            let container = observed.pod.template.container(&probe.container)?;
            Some((container.name.clone(), Suspect::new(evidence, observed, container, probe)))
        };
        failing_probes(evidence, observed, now).into_iter().filter_map(of_probe).collect()
    }

    fn new(
        evidence: &Evidence<'_>,
        observed: &ObservedPod<'_>,
        container: &Container,
        probe: FailingProbe,
    ) -> Result<Suspect, Obstacle> {
        let pod = observed.pod;
        let Some(own) = saved(container, probe.kind) else {
            let reason = match container.probe(probe.kind).map(|probe| &probe.handler) {
                Some(Handler::Exec { .. }) => "An investigation runs no commands. Try can run this probe's command.",
                _ => "The probe has no port that the container declares.",
            };
            return Err(Obstacle(reason.to_owned()));
        };
        let services = || evidence.services.iter().flatten().copied().filter(|service| service.sends_traffic());
        let service_ports: Vec<u16> =
            ServicePort::of_all(services()).iter().filter_map(|port| port.number_in(container)).collect();
        let neighbours = || pod.template.containers.iter().filter(|other| other.name != container.name);
        let is_own = |port: &u16| container.declares(*port) || !neighbours().any(|other| other.declares(*port));
        // With `hostNetwork`, a port that only a Service names may belong to another program on the node.
        let targeted = service_ports.iter().copied().filter(|_| !pod.template.host_network);
        let mut ports = Vec::new();
        for port in container.own_ports().chain(targeted).filter(is_own) {
            if !ports.contains(&port) && ports.len() < MAX_PORTS {
                ports.push(port);
            }
        }
        // The API server's proxy drops the status of an answer whose body breaks off.
        let starts_on_loopback =
            container.is_checked_on_loopback(own.field) || matches!(probe.symptom, Symptom::CutBody(_));
        Ok(Suspect {
            own,
            container: container.clone(),
            probe,
            is_outdated: observed.outdated,
            ports,
            service_ports,
            service_names: services().take(MAX_SERVICE_NAMES).map(|service| service.name.clone()).collect(),
            starts_on_loopback,
        })
    }

    /// Returns the way in which the first request reaches the pod.
    pub fn first_transport(&self) -> Transport {
        match self.own.saved.handler() {
            Handler::Http(http) if !self.starts_on_loopback => Request::new(http, self.own.saved_port).transport(),
            _ => Transport::PortForward,
        }
    }

    /// Returns the container's age, in seconds, at which to look first.
    pub fn first_look(&self) -> Seconds {
        FIRST_LOOK.min(self.last_look())
    }

    /// Returns the age up to which it is worth waiting for a port to open.
    pub fn last_look(&self) -> Seconds {
        let until_kill = timing::start_budget(&self.container).map(|budget| budget.kill.least - KILL_MARGIN);
        until_kill.unwrap_or(LAST_LOOK).clamp(Seconds(1), LAST_LOOK)
    }

    /// Returns whether a probe can have made the kubelet kill the container at this age.
    pub fn may_be_killed_at(&self, age: Seconds) -> bool {
        timing::start_budget(&self.container).is_some_and(|budget| age >= budget.kill.least)
    }

    pub(super) fn own(&self) -> Draft {
        self.own.clone()
    }

    pub(super) fn siblings(&self) -> Vec<Draft> {
        let probes = ProbeKind::ALL.into_iter().filter_map(|kind| saved(&self.container, kind));
        probes.filter(|probe| probe.field != self.own.field && probe.saved.handler().host().is_none()).collect()
    }

    pub(super) fn other_ports(&self, own: u16) -> Vec<u16> {
        self.ports.iter().copied().filter(|port| *port != own).collect()
    }

    pub(super) fn knows_port(&self, port: u16) -> bool {
        self.ports.contains(&port) || self.service_ports.contains(&port)
    }

    pub(super) fn image_name(&self) -> &str {
        self.container.image_name()
    }

    pub(super) fn declares(&self, port: u16) -> bool {
        self.container.declares(port)
    }

    /// Returns whether the probe's `closed` port may only be later to open than the `open` one. A probe that moved would
    /// then pass before the application is up.
    pub(super) fn may_open_after(&self, closed: u16, open: u16) -> bool {
        let gets_traffic = |port| self.service_ports.contains(&port);
        if gets_traffic(closed) != gets_traffic(open) {
            return gets_traffic(closed);
        }
        // A port that is not declared is a mistake, and one that has answered the kubelet has opened before.
        if !self.declares(closed) || self.probe.symptom.is_answer() {
            return false;
        }
        let is_side_port = |port| self.container.is_side_port(port);
        if is_side_port(closed) != is_side_port(open) {
            return is_side_port(open);
        }
        self.probe.may_start_slowly
    }

    /// Such a port often opens long before the application is ready.
    pub(super) fn is_auxiliary(&self, port: u16) -> bool {
        self.container.is_auxiliary_port(port)
    }
}

/// Returns the probe of `kind`, if it connects to a port.
fn saved(container: &Container, kind: ProbeKind) -> Option<Draft> {
    let setting = container.in_force(kind.field())?;
    let saved_port = container.resolve(setting.handler().port()?)?;
    let mut probe = setting.value();
    Amendment::Port(saved_port).apply(&mut probe);
    Some(Draft { field: kind.field(), saved: Setting::from_value(&probe)?, saved_port, amendments: Vec::new() })
}
