//! Finds the ports of a Service that no workload behind it is known to serve.

use std::cmp::Reverse;
use std::sync::Arc;

use super::{Harm, MAX_PORTS, MissedPort, Service, ServicePort, TargetPort};
use crate::model::app_protocol;
use crate::model::template::{NamedPort, Protocol};
use crate::{Container, Field, Handler, Template, Workload};

/// The proxies of Istio, Linkerd, Consul, Dapr and Knative listen on these ports, and often do not declare them.
const SIDECAR_NUMBERS: [u16; 14] =
    [15020, 15021, 15090, 4143, 4191, 20000, 20200, 3500, 50001, 50002, 8012, 8013, 8022, 8112];
/// The names of the ports that those proxies bring start with one of these.
const SIDECAR_NAMES: [&str; 4] = ["http-envoy-", "linkerd-", "dapr-", "queue-"];
/// The replicas of a cluster talk to each other on a port with such a name.
const PEER_PARTS: [&str; 5] = ["memberlist", "gossip", "peer", "raft", "cluster"];

/// A workload that a Service selects.
pub(super) struct Backend<'a> {
    pub(super) workload: &'a Workload,
    /// The templates of some of its pods. The list is empty if no pod is known.
    pub(super) pods: Vec<Arc<Template>>,
}

impl Backend<'_> {
    /// Returns the stored containers, and those that were injected into the pods.
    fn containers(&self) -> impl Iterator<Item = &Container> {
        let stored = &self.workload.template;
        let running = self.pods.iter().flat_map(|pod| &pod.containers);
        stored.containers.iter().chain(running.filter(|container| stored.container(&container.name).is_none()))
    }

    /// Returns the declared ports that are for the application's clients.
    fn main_ports(&self) -> impl Iterator<Item = &NamedPort> {
        let declared = self.workload.template.containers.iter().flat_map(Container::all_ports);
        let is_for_others =
            |name: &str| app_protocol::is_side_port(name) || PEER_PARTS.iter().any(|part| name.contains(part));
        declared.filter(move |port| !port.name.as_deref().is_some_and(is_for_others))
    }

    pub(super) fn is_known_to_serve(&self, sent: &ServicePort) -> bool {
        self.containers().any(|container| {
            container.all_ports().any(|own| own.protocol == sent.protocol && is_target(own, &sent.target))
                || matches!((&sent.target, sent.protocol), (TargetPort::Number(port), Protocol::Tcp) if calls(container, *port))
        })
    }

    fn may_serve(&self, sent: &ServicePort) -> bool {
        let containers = &self.workload.template.containers;
        if self.is_known_to_serve(sent) || containers.iter().any(|container| container.has_unknown_ports) {
            return true;
        }
        // A Job often shares the labels of a server by accident.
        if self.workload.key.kind.facts().runs_to_completion {
            return false;
        }
        match &sent.target {
            TargetPort::Name(name) => self.pods.is_empty() && SIDECAR_NAMES.iter().any(|start| name.starts_with(start)),
            TargetPort::Number(number) => {
                // A gateway opens its ports when a route asks for them.
                let is_silent = |main: &Container| main.all_ports().next().is_none() || main.is_proxy();
                SIDECAR_NUMBERS.contains(number) || containers.first().is_none_or(is_silent)
            }
        }
    }
}

fn is_target(own: &NamedPort, target: &TargetPort) -> bool {
    match target {
        TargetPort::Number(number) => own.number == *number,
        TargetPort::Name(name) => own.name.as_deref() == Some(name),
    }
}

/// Returns whether a probe or hook of `container` connects to `port`, or has that number in its command.
fn calls(container: &Container, port: u16) -> bool {
    let has_number = |word: &String| word.split(|c: char| !c.is_ascii_digit()).any(|part| part.parse() == Ok(port));
    let settings = Field::OF_CONTAINER.into_iter().filter(|field| field.has_handler());
    container.default_port == Some(port)
        || settings.filter_map(|field| container.in_force(field)).any(|setting| match setting.handler() {
            Handler::Exec { command } => command.iter().any(has_number),
            handler => handler.port().and_then(|own| container.resolve(own)) == Some(port),
        })
}

/// Returns `None` if nothing is missed.
pub(super) fn missed(service: &Service, behind: &[Backend<'_>]) -> Option<Box<[MissedPort]>> {
    let ports = Some(&service.ports).filter(|ports| ports.len() <= MAX_PORTS)?;
    let (served, unserved): (Vec<_>, Vec<_>) =
        ports.iter().enumerate().partition(|(_, sent)| behind.iter().any(|backend| backend.may_serve(sent)));
    let is_auxiliary = |sent: &ServicePort| {
        sent.is_auxiliary
            || app_protocol::is_auxiliary_port(&sent.target.to_string())
            || (service.name.ends_with("-metrics") && ports.len() == 1)
    };
    let harm = |sent: &ServicePort| {
        let some_work = served.iter().any(|(_, other)| !is_auxiliary(other));
        let loss = if some_work { Harm::Part } else { Harm::All };
        match &sent.target {
            // A template has left a variable here.
            TargetPort::Name(name) if !is_port_name(name) => None,
            TargetPort::Name(_) if service.is_headless() || is_auxiliary(sent) => Some(Harm::Little),
            TargetPort::Name(_) => Some(loss),
            // A server on both TCP and UDP is often declared once.
            TargetPort::Number(_) if served.iter().any(|(_, other)| other.target == sent.target) => None,
            // The clients of a headless Service choose the port themselves.
            TargetPort::Number(_) if service.is_headless() => None,
            TargetPort::Number(_) => {
                let is_spare = |own: &NamedPort| !served.iter().any(|(_, other)| is_target(own, &other.target));
                let mut spare = Vec::from_iter(behind.iter().flat_map(Backend::main_ports).filter(|own| is_spare(own)));
                spare.dedup();
                // Beside working ports, several spare ones are usually those of another Service.
                let has_better_port = if some_work { spare.len() == 1 } else { !spare.is_empty() };
                // Another program of the node may listen there.
                let shares_node = behind.iter().any(|backend| backend.workload.template.host_network);
                Some(if has_better_port && !shares_node && !is_auxiliary(sent) { loss } else { Harm::Little })
            }
        }
    };
    let graded =
        |(position, sent): (usize, &ServicePort)| Some(MissedPort { position, port: sent.clone(), harm: harm(sent)? });
    let mut missed: Box<[MissedPort]> = unserved.into_iter().filter_map(graded).collect();
    missed.sort_by_key(|port| Reverse(port.harm));
    (!missed.is_empty()).then_some(missed)
}

fn is_port_name(name: &str) -> bool {
    name.bytes().any(|byte| byte.is_ascii_alphabetic())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
}
