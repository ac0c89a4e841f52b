//! The part of a pod spec that bears on health. Workloads and their pods share equal ones.

use serde::{Deserialize, Serialize};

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
    /// Its command line has [`crate::operator::PROBE_FLAG`].
    pub has_probe_flag: bool,
    /// In the order of [`Field::OF_CONTAINER`].
    pub settings: [Option<Setting>; 6],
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

    pub fn grace_seconds(&self) -> i64 {
        self.grace.as_ref().and_then(Setting::number).unwrap_or(DEFAULT_GRACE)
    }

    /// With no container left to run, the kubelet answers a failed probe by stopping the whole pod.
    pub fn ends_with(&self, container: &Container) -> bool {
        self.never_restarts && !container.sidecar && self.containers.iter().filter(|it| !it.sidecar).count() == 1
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

    pub fn probe(&self, kind: ProbeKind) -> Option<&Probe> {
        self.setting(kind.field()).map(Setting::probe)
    }

    pub fn resolve(&self, port: &Port) -> Option<u16> {
        resolve_port(&self.ports, port)
    }

    /// The name that `probe` asks for, if this container declares no such port. The kubelet then never runs it.
    pub fn unknown_port_name<'a>(&self, probe: &'a Probe) -> Option<&'a str> {
        match probe.handler.port()? {
            port @ Port::Name(name) if self.resolve(port).is_none() => Some(name),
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
