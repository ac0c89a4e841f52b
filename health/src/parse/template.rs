use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;
use serde_json::value::RawValue;

use super::{launch, or_default, variables};
use crate::model::launch::FirstProcess;
use crate::model::operator;
use crate::model::restart::{Restart, RestartPolicy, RestartRule};
use crate::model::template::{NamedPort, Protocol};
use crate::redact::EnvHashes;
use crate::text::credentials::{ValueHash, has_reference};
use crate::{Container, Setting, Template};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct PodSpec {
    pub(crate) node_name: Option<String>,
    #[serde(deserialize_with = "or_default")]
    containers: Vec<WireContainer>,
    #[serde(deserialize_with = "or_default")]
    init_containers: Vec<WireContainer>,
    termination_grace_period_seconds: Option<Setting>,
    host_network: Option<bool>,
    #[serde(rename = "hostPID")]
    host_pid: Option<bool>,
    share_process_namespace: Option<bool>,
    restart_policy: Option<String>,
    #[serde(deserialize_with = "or_default")]
    readiness_gates: Vec<Gate>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct WireContainer {
    name: String,
    image: String,
    /// The text of the command line does not leave the parser, because it can hold credentials.
    command: Option<Box<RawValue>>,
    args: Option<Box<RawValue>>,
    /// Only hashes of the values, and a few of the names, leave the parser.
    env: Option<Box<RawValue>>,
    env_from: Option<IgnoredAny>,
    volume_mounts: Mounts,
    restart_policy: Option<String>,
    #[serde(deserialize_with = "or_default")]
    restart_policy_rules: Vec<WireRestartRule>,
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

/// Records whether the volume mounts refer to a variable. The kubelet expands a `subPathExpr` like a command.
#[derive(Default, Deserialize)]
#[serde(from = "Box<RawValue>")]
struct Mounts {
    has_reference: bool,
}

impl From<Box<RawValue>> for Mounts {
    fn from(list: Box<RawValue>) -> Self {
        Self { has_reference: has_reference(list.get()) }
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

impl WirePort {
    fn slim(self) -> Option<NamedPort> {
        let protocol = match self.protocol.as_deref() {
            Some("UDP") => Protocol::Udp,
            Some("SCTP") => Protocol::Sctp,
            _ => Protocol::Tcp,
        };
        Some(NamedPort { name: self.name, number: self.container_port?, protocol })
    }
}

/// Each action that a rule can have restarts the container, so the action is not read.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct WireRestartRule {
    #[serde(deserialize_with = "or_default")]
    exit_codes: ExitCodes,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ExitCodes {
    operator: String,
    #[serde(deserialize_with = "or_default")]
    values: Box<[i32]>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Gate {
    condition_type: String,
}

impl From<PodSpec> for Template {
    fn from(spec: PodSpec) -> Template {
        let env = env_hashes(spec.containers.iter().chain(&spec.init_containers));
        let ordinary = spec.containers.into_iter().enumerate().map(|(position, mut wire)| {
            wire.restart_policy = wire.restart_policy.or_else(|| spec.restart_policy.clone());
            wire.slim(position, false)
        });
        let sidecars = (spec.init_containers.into_iter().enumerate())
            .filter(|(_, wire)| wire.restart_policy.as_deref() == Some("Always"))
            .map(|(position, wire)| wire.slim(position, true));
        let mut containers: Vec<Container> = ordinary.chain(sidecars).collect();
        // Only a process with the id 1 ignores a signal that it does not handle.
        if spec.host_pid == Some(true) || spec.share_process_namespace == Some(true) {
            containers.iter_mut().for_each(|container| container.first_process = FirstProcess::Unknown);
        }
        Template {
            containers,
            grace: spec.termination_grace_period_seconds,
            host_network: spec.host_network.unwrap_or(false),
            istio_drain: None,
            readiness_gates: spec.readiness_gates.into_iter().map(|gate| gate.condition_type).collect(),
            env,
        }
    }
}

pub(super) fn env_hashes<'a>(containers: impl Iterator<Item = &'a WireContainer> + Clone) -> EnvHashes {
    let hashes =
        containers.clone().filter_map(|container| container.env.as_ref()).flat_map(|env| ValueHash::of_list(env.get()));
    EnvHashes::new(hashes.collect(), containers.into_iter().any(WireContainer::expands_variables))
}

impl WireContainer {
    /// Returns the JSON text of `command` and of `args`.
    fn command_line(&self) -> [&str; 2] {
        [&self.command, &self.args].map(|list| list.as_deref().map_or("", RawValue::get))
    }

    /// Returns whether the container uses `$(VAR)`. Hooks are skipped, because the kubelet expands no variables in
    /// them.
    fn expands_variables(&self) -> bool {
        let probes = [&self.startup_probe, &self.liveness_probe, &self.readiness_probe];
        self.command_line().into_iter().any(has_reference)
            || self.volume_mounts.has_reference
            || probes.into_iter().flatten().any(|probe| has_reference(probe.json()))
    }

    pub(crate) fn slim(self, position: usize, sidecar: bool) -> Container {
        let [command, args] = self.command_line();
        let first_process = launch::first_process(command, args);
        let has_probe_flag = command.contains(operator::PROBE_FLAG) || args.contains(operator::PROBE_FLAG);
        let (ports, non_tcp_ports): (Vec<_>, Vec<_>) =
            self.ports.into_iter().filter_map(WirePort::slim).partition(|port| port.protocol == Protocol::Tcp);
        let Lifecycle { post_start, pre_stop, stop_signal } = self.lifecycle;
        let rule = |WireRestartRule { exit_codes }| RestartRule {
            codes: exit_codes.values,
            is_inverted: exit_codes.operator == "NotIn",
        };
        let restart = Restart {
            policy: self.restart_policy.as_deref().and_then(RestartPolicy::parse).unwrap_or_default(),
            rules: self.restart_policy_rules.into_iter().map(rule).collect(),
        };
        let container = Container {
            name: self.name,
            image: self.image,
            sidecar,
            restart,
            position,
            ports,
            non_tcp_ports: non_tcp_ports.into(),
            cpu_limit: quantity(self.resources.limits.cpu),
            memory_limit: quantity(self.resources.limits.memory),
            has_probe_flag,
            first_process,
            settings: [
                self.startup_probe,
                self.liveness_probe,
                self.readiness_probe,
                post_start,
                pre_stop,
                stop_signal,
            ],
            ..Container::default()
        };
        let variables = variables::read(&container, self.env.as_deref(), self.env_from.is_some());
        Container { variables, ..container }
    }
}
