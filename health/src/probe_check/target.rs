//! Describes the pod that a probe is tried on, and what the kubelet has seen there.

use std::sync::Arc;

use serde_json::Value;

use crate::model::app_protocol::AppProtocol;
use crate::model::proxy;
use crate::model::service::ServicePort;
use crate::status::Condition;
use crate::text::words;
use crate::{
    Assessment, Container, Evidence, Field, Handler, ObservedPod, Probe, ProbeKind, ProbeState, Seconds, Setting,
    Template, Time, timing,
};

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
    /// The pod's own template, with the containers that were injected into it.
    pub template: Arc<Template>,
    pub service_ports: Vec<ServicePort>,
    pub network: Network,
    /// The ports that a probe of the kubelet is known to reach on the pod's own address.
    pub reached: Vec<u16>,
    /// Those of them on which an HTTP probe has passed with the kubelet's own `Host` header.
    pub host_accepted: Vec<u16>,
    pub started: Time,
    /// The number of seconds since the container started.
    pub age: Seconds,
    pub starting: bool,
    /// Whether a probe has made the kubelet stop the container.
    pub is_being_killed: bool,
    pub witnesses: Vec<Witness>,
}

/// What makes probescope's way to a pod differ from the kubelet's.
#[derive(Clone, Debug, Default)]
pub struct Network {
    /// Whether the API server is on a loopback address. Its proxy then sends a `Host` that many servers allow.
    pub is_api_server_local: bool,
    pub runtime_class: Option<String>,
    /// On Windows, a port-forward connects to the pod's own address.
    pub is_windows: bool,
    /// The mesh that answers on the pod's address with no proxy in the pod.
    pub mesh_on_node: Option<&'static str>,
}

impl Network {
    /// `pod` is the whole object, or null if it cannot be read.
    pub fn of(pod: &Value, is_api_server_local: bool) -> Network {
        let spec = &pod["spec"];
        Network {
            is_api_server_local,
            runtime_class: spec["runtimeClassName"].as_str().map(str::to_owned),
            is_windows: spec["os"]["name"] == "windows" || spec["nodeSelector"]["kubernetes.io/os"] == "windows",
            mesh_on_node: proxy::mesh_on_node(pod),
        }
    }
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
        let started = observed.pod.status(container)?.running_since()?;
        let has_passed = |kind: ProbeKind, probe: &Probe| match states.get(kind).map(|status| status.state) {
            Some(ProbeState::Passing) => true,
            // A liveness probe that had never passed would have killed the container by now.
            Some(ProbeState::NoFailureSeen) => now - started > timing::kill_window(probe).most + probe.timeout,
            _ => false,
        };
        let probes = ProbeKind::ALL.into_iter().filter_map(|kind| Some((kind, running.probe(kind)?)));
        let passed = probes.filter(|(kind, probe)| {
            has_passed(*kind, probe) && template.pass_shows_open_port(running, *kind, &probe.handler)
        });
        let passed: Vec<&Handler> = passed.map(|(_, probe)| &probe.handler).collect();
        let port_of = |handler: &&Handler| running.resolve(handler.port()?);
        let sends_own_host = |handler: &&&Handler| matches!(handler, Handler::Http(http) if !http.headers.iter().any(|(name, _)| name.eq_ignore_ascii_case("host")));
        Some(Target {
            pod: pod.to_owned(),
            uid: observed.pod.uid.clone(),
            address: None,
            container: evidence.workload.template.container(container)?.clone(),
            running: running.clone(),
            outdated: observed.outdated,
            template: template.clone(),
            service_ports: ServicePort::of_all(evidence.services.iter().flatten().copied()),
            network: Network::default(),
            reached: passed.iter().filter_map(port_of).collect(),
            host_accepted: passed.iter().filter(sends_own_host).filter_map(port_of).collect(),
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
        !self.template.host_network
            || self.template.containers.iter().flat_map(Container::own_ports).any(|own| own == port)
    }

    pub(crate) fn protocol_of(&self, port: u16) -> AppProtocol {
        let declaring = self.template.containers.iter().find(|container| container.declares(port));
        AppProtocol::of_port(declaring.unwrap_or(&self.running), port, &self.service_ports)
    }

    /// Names what answers on the pod's address in place of the container, as the subject of a sentence.
    pub(crate) fn mesh(&self) -> Option<String> {
        let proxy = self.template.mesh_proxy().filter(|(_, proxy)| proxy.name != self.container.name);
        (proxy.map(|(_, proxy)| format!("The mesh proxy {}", words::code(&proxy.name))))
            .or_else(|| self.network.mesh_on_node.map(str::to_owned))
    }

    /// Says why a refused port-forward proves nothing, if the pod may run in a sandbox.
    pub(crate) fn sandbox_remark(&self) -> Option<String> {
        let class = words::code(self.network.runtime_class.as_ref()?);
        Some(format!(
            "The pod has the runtime class {class}, and no port-forward reaches into a sandbox such as gVisor or Kata."
        ))
    }

    /// Returns whether a port-forward connects to the same address as the probe would as `field`.
    pub(super) fn is_reached_like_port_forward(&self, field: Field, handler: &Handler) -> bool {
        let names_loopback =
            handler.host().is_some_and(|host| !host.is_empty() && Some(host) != self.address.as_deref());
        let is_on_loopback = names_loopback || self.running.is_checked_on_loopback(field);
        self.network.is_windows || (is_on_loopback && self.network.runtime_class.is_none())
    }

    /// Returns whether it is too early to expect an answer from the container, if `probe` is used as its `field`.
    pub fn is_early_for(&self, field: Field, probe: &Probe) -> bool {
        let budget = if field == Field::StartupProbe { probe.period * probe.failures } else { Seconds::ZERO };
        self.starting || self.age < probe.delay + budget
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
