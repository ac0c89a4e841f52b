//! Models the part of a pod spec that affects health. Workloads and their pods share templates that are equal.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::model::amendment::Amendment;
use crate::model::app_protocol;
use crate::model::handler::Http;
use crate::model::launch::FirstProcess;
use crate::model::proxy::Relay;
use crate::model::restart::Restart;
use crate::model::variable::Variable;
use crate::text::credentials::EnvHashes;
use crate::{Field, Handler, Port, Probe, ProbeKind, Seconds, Setting};

pub const DEFAULT_GRACE: Seconds = Seconds(30);
/// Without a startup probe, a pod has this long after its readiness delay to become ready.
pub(crate) const START_UP_ALLOWANCE: Seconds = Seconds(60);

#[derive(Clone, Debug, Default, Deserialize, Eq, Hash, PartialEq, Serialize)]
pub struct Template {
    /// The ordinary containers, followed by the native sidecars. Other init containers cannot have probes or hooks.
    pub containers: Vec<Container>,
    pub grace: Option<Setting>,
    pub host_network: bool,
    /// The `terminationDrainDuration` of Istio's proxy in seconds, if it is set.
    pub istio_drain: Option<u32>,
    pub readiness_gates: Vec<String>,
    #[serde(skip)]
    pub env: EnvHashes,
}

#[derive(Clone, Debug, Default, Deserialize, Eq, Hash, PartialEq, Serialize)]
pub struct Container {
    pub name: String,
    pub image: String,
    pub sidecar: bool,
    pub restart: Restart,
    /// The index of the container in `containers` or, for a sidecar, in `initContainers`.
    pub position: usize,
    /// The container's TCP ports.
    pub ports: Vec<NamedPort>,
    /// A probe can name one of these too. The kubelet takes its number, and connects over TCP.
    pub non_tcp_ports: Box<[NamedPort]>,
    /// The CPU limit as it is written in the spec, such as `500m`.
    pub cpu_limit: Option<Box<str>>,
    pub memory_limit: Option<Box<str>>,
    /// Whether the container's command line has [`crate::model::operator::PROBE_FLAG`].
    pub has_probe_flag: bool,
    #[serde(skip)]
    pub first_process: FirstProcess,
    /// The container's settings, in the order of [`Field::OF_CONTAINER`].
    pub settings: [Option<Setting>; 6],
    /// The defaults that the owner injects for settings that are absent.
    pub injected: Vec<(Field, Setting)>,
    /// The liveness probe as Knative runs it, if that differs from the stored one.
    pub liveness_as_run: Option<Setting>,
    /// The settings that a proxy runs on behalf of the container. `settings` holds the originals.
    pub relays: Vec<(Field, Relay)>,
    /// The port that the owner gives to a probe that names no port.
    pub default_port: Option<u16>,
    /// Whether Knative's proxy will run the container's readiness probe, and hold up its stop.
    pub is_behind_queue_proxy: bool,
    /// Whether the owner declares ports for the container that have not been seen yet.
    pub has_unknown_ports: bool,
    /// What is known of the variables that the exec probes and hooks refer to as `$(NAME)`.
    pub variables: Box<[Variable]>,
}

#[derive(Clone, Debug, Deserialize, Eq, Hash, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct NamedPort {
    pub name: Option<String>,
    pub number: u16,
    #[serde(default)]
    pub protocol: Protocol,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, Eq, Hash, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "UPPERCASE")]
pub enum Protocol {
    #[default]
    Tcp,
    Udp,
    Sctp,
}

impl Protocol {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Protocol::Tcp => "TCP",
            Protocol::Udp => "UDP",
            Protocol::Sctp => "SCTP",
        }
    }
}

impl NamedPort {
    /// Returns the number as kubectl writes it, such as `53/UDP`. TCP is left out.
    pub fn number_with_protocol(&self) -> String {
        match self.protocol {
            Protocol::Tcp => self.number.to_string(),
            other => format!("{}/{}", self.number, other.name()),
        }
    }
}

/// Returns the grace period that a value of `terminationGracePeriodSeconds` gives.
pub fn grace_of(value: &serde_json::Value) -> Seconds {
    value.as_i64().map_or(DEFAULT_GRACE, Seconds)
}

impl Template {
    pub fn container(&self, name: &str) -> Option<&Container> {
        self.containers.iter().find(|container| container.name == name)
    }

    /// Returns whether any container declares `port` for TCP.
    pub(crate) fn declares(&self, port: u16) -> bool {
        self.containers.iter().any(|container| container.declares(port))
    }

    /// Returns the probes and hooks that are missing from at least one ordinary container.
    pub(crate) fn lacks(&self) -> Vec<Field> {
        let lacking = |field: &Field| {
            self.containers.iter().any(|container| !container.sidecar && container.in_force(*field).is_none())
        };
        Field::OF_CONTAINER.into_iter().filter(|field| field.has_handler()).filter(lacking).collect()
    }

    /// Returns whether a readiness gate shows that a load balancer of AWS or Google Cloud sends requests to the pod.
    pub(crate) fn has_balancer_gate(&self) -> bool {
        let is_balancers =
            |gate: &String| gate.starts_with("target-health.") || gate == "cloud.google.com/load-balancer-neg-ready";
        self.readiness_gates.iter().any(is_balancers)
    }

    pub fn grace_seconds(&self) -> Seconds {
        self.grace.as_ref().and_then(Setting::seconds).unwrap_or(DEFAULT_GRACE)
    }

    /// Returns whether the pod ends with `container`. If so, a failed probe makes the kubelet stop the whole pod.
    pub(crate) fn ends_with(&self, container: &Container) -> bool {
        container.restart.follows_kill() == Some(false)
            && self.containers.iter().filter(|other| !other.sidecar).count() == 1
    }

    /// Returns how many seconds `container` has to stop after `probe` triggers a kill.
    pub(crate) fn grace_after(&self, container: &Container, probe: &Probe) -> Seconds {
        probe.grace.filter(|_| !self.ends_with(container)).unwrap_or(self.grace_seconds())
    }
}

impl Container {
    /// Returns the name of the image, without its registry, path, tag and digest.
    pub(crate) fn image_name(&self) -> &str {
        let last = self.image.rsplit('/').next().unwrap_or_default();
        last.split([':', '@']).next().unwrap_or_default()
    }

    /// Returns the ports that the container's probes connect to.
    pub(crate) fn probed_ports(&self) -> impl Iterator<Item = u16> {
        ProbeKind::ALL.into_iter().filter_map(|kind| self.resolve(self.probe(kind)?.handler.port()?))
    }

    /// Returns the ports that the container is known to use: those that it declares, and those that it probes.
    pub(crate) fn own_ports(&self) -> impl Iterator<Item = u16> {
        self.ports.iter().map(|port| port.number).chain(self.probed_ports())
    }

    /// Returns whether the name of `port` says that it is for metrics or a debugger.
    pub(crate) fn is_auxiliary_port(&self, port: u16) -> bool {
        let declared = self.ports.iter().filter(|declared| declared.number == port);
        declared.filter_map(|declared| declared.name.as_deref()).any(app_protocol::is_auxiliary_port)
    }

    /// Returns whether the name of `port` says that it is not for the application's own traffic. Such a port often opens
    /// long before the application is ready.
    pub(crate) fn is_side_port(&self, port: u16) -> bool {
        let declared = self.ports.iter().filter(|declared| declared.number == port);
        declared.filter_map(|declared| declared.name.as_deref()).any(app_protocol::is_side_port)
    }

    /// Returns how long the container may take to become ready after it starts. `started` is whether its startup probe
    /// has passed.
    pub(crate) fn start_allowance(&self, started: bool) -> Seconds {
        let readiness = self.probe(ProbeKind::Readiness);
        let Some(startup) = self.probe(ProbeKind::Startup) else {
            return readiness.map_or(Seconds::ZERO, |probe| probe.delay) + START_UP_ALLOWANCE;
        };
        let budget = startup.delay + startup.period * startup.failures;
        // Even with a short startup budget, the readiness probe is not blamed before its first check.
        let first_result = readiness.filter(|_| started).map(|probe| probe.delay + probe.longest_span(probe.successes));
        first_result.map_or(budget, |first_result| budget.max(first_result))
    }

    pub fn setting(&self, field: Field) -> Option<&Setting> {
        self.settings[Field::OF_CONTAINER.iter().position(|&known| known == field)?].as_ref()
    }

    pub(crate) fn slot(&mut self, field: Field) -> Option<&mut Option<Setting>> {
        self.settings.get_mut(Field::OF_CONTAINER.iter().position(|&known| known == field)?)
    }

    /// Returns the setting that the pods get: the stored one as the owner passes it on, or else the injected one.
    pub fn in_force(&self, field: Field) -> Option<&Setting> {
        (self.liveness_as_run.as_ref().filter(|_| field == Field::LivenessProbe))
            .or(self.setting(field))
            .or_else(|| self.injected.iter().find(|(held, _)| *held == field).map(|(_, setting)| setting))
    }

    pub fn probe(&self, kind: ProbeKind) -> Option<&Probe> {
        self.in_force(kind.field()).map(Setting::probe)
    }

    pub fn has_probe(&self) -> bool {
        ProbeKind::ALL.into_iter().any(|kind| self.probe(kind).is_some())
    }

    pub(crate) fn has_tcp_probe(&self, kind: ProbeKind) -> bool {
        self.probe(kind).is_some_and(|probe| matches!(probe.handler, Handler::Tcp { .. }))
    }

    pub fn resolve(&self, port: &Port) -> Option<u16> {
        resolve_port(self.all_ports(), port).or(self.default_port.filter(|_| *port == Port::Missing))
    }

    pub(crate) fn all_ports(&self) -> impl Iterator<Item = &NamedPort> {
        self.ports.iter().chain(&self.non_tcp_ports)
    }

    pub(crate) fn declares(&self, port: u16) -> bool {
        self.ports.iter().any(|declared| declared.number == port)
    }

    /// Returns `probe` as Knative would run it, if Knative would change its port. An HTTP or TCP liveness probe of the
    /// serving container always gets the serving port.
    pub fn rewritten(&self, field: Field, probe: &Setting) -> Option<Setting> {
        let serving = self.default_port.filter(|_| field == Field::LivenessProbe)?;
        let (Handler::Http(Http { port, .. }) | Handler::Tcp { port, .. }) = probe.handler() else { return None };
        let mut value = (self.resolve(port) != Some(serving)).then(|| probe.value())?;
        Amendment::Port(serving).apply(&mut value);
        Setting::from_value(&value)
    }

    pub(crate) fn rewrite_liveness(&mut self) {
        const FIELD: Field = Field::LivenessProbe;
        self.liveness_as_run = self.setting(FIELD).and_then(|probe| self.rewritten(FIELD, probe));
    }

    /// Writes the default port into `probe`, for cases where the owner will not fill it in.
    pub fn spell_out_port(&self, probe: &mut Value) {
        let Some(number) = self.default_port else { return };
        for handler in ["httpGet", "tcpSocket", "grpc"] {
            if let Some(body @ Value::Object(_)) = probe.get_mut(handler)
                && body["port"].as_u64().is_none_or(|port| port == 0)
            {
                body["port"] = number.into();
            }
        }
    }

    /// Returns the port name that `probe` uses, if this container does not declare it. The kubelet never runs such a
    /// probe.
    pub fn unknown_port_name<'a>(&self, probe: &'a Probe) -> Option<&'a str> {
        match probe.handler.port()? {
            port @ Port::Name(name) if self.resolve(port).is_none() && !self.has_unknown_ports => Some(name),
            _ => None,
        }
    }
}

/// Resolves a port to its number. Like the kubelet, it looks up a name only among one container's own ports.
pub fn resolve_port<'a>(declared: impl IntoIterator<Item = &'a NamedPort>, port: &Port) -> Option<u16> {
    match port {
        Port::Number(number) => Some(*number),
        Port::Name(name) => declared.into_iter().find(|port| port.name.as_ref() == Some(name)).map(|port| port.number),
        Port::Missing => None,
    }
}
