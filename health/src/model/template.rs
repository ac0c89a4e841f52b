//! The part of a pod spec that bears on health. Workloads and their pods share equal ones.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::text::credentials::EnvHashes;
use crate::{Field, Port, Probe, ProbeKind, Setting};

pub const DEFAULT_GRACE: i64 = 30;

#[derive(Clone, Debug, Default, Deserialize, Eq, Hash, PartialEq, Serialize)]
pub struct Template {
    /// Ordinary containers, then native sidecars. Other init containers can have no probes or hooks.
    pub containers: Vec<Container>,
    pub grace: Option<Setting>,
    pub host_network: bool,
    /// Its `restartPolicy` is `Never`.
    pub never_restarts: bool,
    pub readiness_gates: Vec<String>,
    #[serde(skip)]
    pub env: EnvHashes,
}

#[derive(Clone, Debug, Default, Deserialize, Eq, Hash, PartialEq, Serialize)]
pub struct Container {
    pub name: String,
    pub image: String,
    pub sidecar: bool,
    /// Its place in `containers` or, for a sidecar, in `initContainers`.
    pub position: usize,
    /// TCP only: a probe cannot name any other.
    pub ports: Vec<NamedPort>,
    /// As written, such as `500m`.
    pub cpu_limit: Option<Box<str>>,
    pub memory_limit: Option<Box<str>>,
    /// Its command line has [`crate::model::operator::PROBE_FLAG`].
    pub has_probe_flag: bool,
    /// In the order of [`Field::OF_CONTAINER`].
    pub settings: [Option<Setting>; 6],
    /// What its owner puts in the place of a setting that is absent.
    pub injected: Vec<(Field, Setting)>,
    /// The settings that a proxy runs for it. `settings` holds the originals.
    pub relays: Vec<(Field, Relay)>,
    /// The port that its owner gives to a probe that names none.
    pub default_port: Option<u16>,
    /// Its owner declares ports for it, which have not been seen.
    pub has_unknown_ports: bool,
}

/// A proxy in the pod that the kubelet asks in place of the container.
#[derive(Clone, Copy, Debug, Deserialize, Eq, Hash, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Relay {
    Istio,
    QueueProxy,
}

impl Relay {
    pub const ALL: [Relay; 2] = [Relay::Istio, Relay::QueueProxy];

    pub const fn name(self) -> &'static str {
        match self {
            Relay::Istio => "Istio",
            Relay::QueueProxy => "Knative",
        }
    }

    pub const fn container(self) -> &'static str {
        match self {
            Relay::Istio => "istio-proxy",
            Relay::QueueProxy => "queue-proxy",
        }
    }
}

#[derive(Clone, Debug, Deserialize, Eq, Hash, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct NamedPort {
    pub name: Option<String>,
    pub number: u16,
}

impl Template {
    pub fn container(&self, name: &str) -> Option<&Container> {
        self.containers.iter().find(|container| container.name == name)
    }

    /// The probes and hooks that at least one ordinary container is without.
    pub fn lacks(&self) -> Vec<Field> {
        let lacking = |field: &Field| {
            self.containers.iter().any(|container| !container.sidecar && container.in_force(*field).is_none())
        };
        Field::OF_CONTAINER.into_iter().filter(|field| field.has_handler()).filter(lacking).collect()
    }

    pub fn grace_seconds(&self) -> i64 {
        self.grace.as_ref().and_then(Setting::number).unwrap_or(DEFAULT_GRACE)
    }

    /// With no container left to run, the kubelet answers a failed probe by stopping the whole pod.
    pub fn ends_with(&self, container: &Container) -> bool {
        self.never_restarts && !container.sidecar && self.containers.iter().filter(|other| !other.sidecar).count() == 1
    }

    /// How long `container` has to stop once `probe` condemns it.
    pub fn grace_after(&self, container: &Container, probe: &Probe) -> i64 {
        probe.grace.filter(|_| !self.ends_with(container)).unwrap_or(self.grace_seconds())
    }
}

impl Container {
    pub fn setting(&self, field: Field) -> Option<&Setting> {
        self.settings[Field::OF_CONTAINER.iter().position(|&known| known == field)?].as_ref()
    }

    pub(crate) fn slot(&mut self, field: Field) -> Option<&mut Option<Setting>> {
        self.settings.get_mut(Field::OF_CONTAINER.iter().position(|&known| known == field)?)
    }

    /// What is stored or, failing that, what its owner injects.
    pub fn in_force(&self, field: Field) -> Option<&Setting> {
        self.setting(field)
            .or_else(|| self.injected.iter().find(|(held, _)| *held == field).map(|(_, setting)| setting))
    }

    pub fn probe(&self, kind: ProbeKind) -> Option<&Probe> {
        self.in_force(kind.field()).map(Setting::probe)
    }

    pub fn relay(&self, field: Field) -> Option<Relay> {
        self.relays.iter().find(|(held, _)| *held == field).map(|(_, relay)| *relay)
    }

    /// The container under whose name the kubelet reports on this probe.
    pub fn reporter(&self, kind: ProbeKind) -> &str {
        match self.relay(kind.field()) {
            Some(relay @ Relay::QueueProxy) => relay.container(),
            _ => &self.name,
        }
    }

    pub fn resolve(&self, port: &Port) -> Option<u16> {
        resolve_port(&self.ports, port).or(self.default_port.filter(|_| *port == Port::Missing))
    }

    /// Writes the default port into `probe`, for where its owner will not fill it in.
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

    /// The name that `probe` asks for, if this container declares no such port. The kubelet then never runs it.
    pub fn unknown_port_name<'a>(&self, probe: &'a Probe) -> Option<&'a str> {
        match probe.handler.port()? {
            port @ Port::Name(name) if self.resolve(port).is_none() && !self.has_unknown_ports => Some(name),
            _ => None,
        }
    }
}

/// A name is looked up among one container's own ports only, as the kubelet does.
pub fn resolve_port(declared: &[NamedPort], port: &Port) -> Option<u16> {
    match port {
        Port::Number(number) => Some(*number),
        Port::Name(name) => declared.iter().find(|port| port.name.as_ref() == Some(name)).map(|port| port.number),
        Port::Missing => None,
    }
}
