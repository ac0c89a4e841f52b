use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::or_default;
use crate::template::NamedPort;
use crate::{Container, Setting, Template, operator};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct PodSpec {
    pub node_name: Option<String>,
    #[serde(deserialize_with = "or_default")]
    containers: Vec<WireContainer>,
    #[serde(deserialize_with = "or_default")]
    init_containers: Vec<WireContainer>,
    termination_grace_period_seconds: Option<Setting>,
    host_network: Option<bool>,
    restart_policy: Option<String>,
    #[serde(deserialize_with = "or_default")]
    readiness_gates: Vec<Gate>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct WireContainer {
    name: String,
    image: String,
    command: ProbeFlag,
    args: ProbeFlag,
    restart_policy: Option<String>,
    #[serde(deserialize_with = "or_default")]
    ports: Vec<WirePort>,
    startup_probe: Option<Setting>,
    liveness_probe: Option<Setting>,
    readiness_probe: Option<Setting>,
    #[serde(deserialize_with = "or_default")]
    lifecycle: Lifecycle,
    #[serde(deserialize_with = "or_default")]
    resources: Resources,
}

/// All that is kept of a command line, which can hold credentials.
#[derive(Default, Deserialize)]
#[serde(from = "Box<RawValue>")]
struct ProbeFlag(bool);

impl From<Box<RawValue>> for ProbeFlag {
    fn from(words: Box<RawValue>) -> Self {
        Self(words.get().contains(operator::PROBE_FLAG))
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Resources {
    #[serde(deserialize_with = "or_default")]
    limits: Limits,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Limits {
    cpu: Value,
    memory: Value,
}

/// A manifest may write a quantity as a bare number.
fn quantity(value: Value) -> Option<Box<str>> {
    match value {
        Value::String(text) => Some(text.into()),
        Value::Number(number) => Some(number.to_string().into()),
        _ => None,
    }
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Lifecycle {
    post_start: Option<Setting>,
    pre_stop: Option<Setting>,
    stop_signal: Option<Setting>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct WirePort {
    name: Option<String>,
    container_port: Option<u16>,
    protocol: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Gate {
    condition_type: String,
}

impl From<PodSpec> for Template {
    fn from(spec: PodSpec) -> Template {
        let ordinary = spec.containers.into_iter().enumerate().map(|(position, wire)| wire.slim(position, false));
        let sidecars = (spec.init_containers.into_iter().enumerate())
            .filter(|(_, wire)| wire.restart_policy.as_deref() == Some("Always"))
            .map(|(position, wire)| wire.slim(position, true));
        Template {
            containers: ordinary.chain(sidecars).collect(),
            grace: spec.termination_grace_period_seconds,
            host_network: spec.host_network.unwrap_or(false),
            never_restarts: spec.restart_policy.as_deref() == Some("Never"),
            readiness_gates: spec.readiness_gates.into_iter().map(|gate| gate.condition_type).collect(),
        }
    }
}

impl WireContainer {
    pub fn slim(self, position: usize, sidecar: bool) -> Container {
        let tcp = self.ports.into_iter().filter(|port| port.protocol.as_deref().is_none_or(|name| name == "TCP"));
        let Lifecycle { post_start, pre_stop, stop_signal } = self.lifecycle;
        Container {
            name: self.name,
            image: self.image,
            sidecar,
            position,
            ports: tcp.filter_map(|port| Some(NamedPort { name: port.name, number: port.container_port? })).collect(),
            cpu_limit: quantity(self.resources.limits.cpu),
            memory_limit: quantity(self.resources.limits.memory),
            has_probe_flag: self.command.0 || self.args.0,
            settings: [
                self.startup_probe,
                self.liveness_probe,
                self.readiness_probe,
                post_start,
                pre_stop,
                stop_signal,
            ],
            ..Container::default()
        }
    }
}
