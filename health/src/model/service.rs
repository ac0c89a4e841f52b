//! Models a Service, with only the fields that show how clients reach it and where it sends them.

mod meant;
mod miss;
mod ports;
mod survey;

use std::collections::{BTreeSet, HashMap};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use serde::{Deserialize, Serialize};

pub use self::miss::{Harm, Miss, MissedPods, MissedPort};
pub use self::survey::Survey;
use crate::model::app_protocol::{self, AppProtocol};
use crate::model::labels::Labels;
use crate::model::template::Protocol;
use crate::{Container, Key, Workload};

#[derive(Clone, Debug, Eq, PartialEq)]
pub struct Service {
    pub namespace: String,
    pub name: String,
    /// The selector is empty if the Service selects no pods, because it has no selector or is an `ExternalName`.
    pub selector: Labels,
    /// Whether the Service also lists pods that are not ready, as a Service for peer discovery does.
    pub(crate) publishes_unready: bool,
    /// Whether a load balancer outside the cluster sends requests to the Service or its pods.
    pub has_external_balancer: bool,
    pub(crate) addressing: Addressing,
    /// A Service has at most one cluster IP of each family. Few have one of IPv6, so that one is boxed.
    pub(crate) ipv4: Option<Ipv4Addr>,
    pub(crate) ipv6: Option<Box<Ipv6Addr>>,
    pub ports: Box<[ServicePort]>,
    /// What the Service fails to reach. That depends on every workload of the namespace, so a [`Survey`] gives it.
    pub miss: Option<Box<Miss>>,
}

/// What the name of a Service resolves to.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(crate) enum Addressing {
    ClusterIp,
    /// The addresses of the pods. Clients then choose the port themselves.
    Headless,
    ExternalName,
}

/// A port of a Service, and the port of a pod to which it sends traffic.
#[derive(Clone, Debug, Deserialize, Eq, PartialEq, Serialize)]
pub struct ServicePort {
    /// The port that clients dial. It is 0 if the manifest has no valid number.
    pub number: u16,
    pub protocol: Protocol,
    pub target: TargetPort,
    pub app_protocol: AppProtocol,
    /// What the port's name says. The name itself is not kept.
    pub protocol_of_name: AppProtocol,
    /// Whether the name says that the port is for metrics or a debugger.
    pub is_auxiliary: bool,
}

#[derive(Clone, Debug, Deserialize, Eq, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(untagged)]
pub enum TargetPort {
    Number(u16),
    Name(Box<str>),
}

/// The rules compare each Service port with each container, so the number of ports is limited.
const MAX_PORTS: usize = 256;

impl std::fmt::Display for TargetPort {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            TargetPort::Number(number) => number.fmt(formatter),
            TargetPort::Name(name) => name.fmt(formatter),
        }
    }
}

impl ServicePort {
    pub fn new(target: TargetPort, name: &str, app_protocol: &str) -> ServicePort {
        ServicePort {
            number: 0,
            protocol: Protocol::Tcp,
            target,
            app_protocol: AppProtocol::of_field(app_protocol),
            protocol_of_name: AppProtocol::of_name(name),
            is_auxiliary: app_protocol::is_auxiliary_port(name),
        }
    }

    /// Returns the TCP ports of the `services` that send traffic. If there are too many it returns none, because a part would mislead.
    pub fn of_all<'a>(services: impl IntoIterator<Item = &'a Service>) -> Vec<ServicePort> {
        let ports = services.into_iter().filter(|service| service.sends_traffic()).flat_map(Service::tcp_ports);
        let ports: Vec<ServicePort> = ports.take(MAX_PORTS + 1).cloned().collect();
        if ports.len() > MAX_PORTS { Vec::new() } else { ports }
    }

    /// Returns the number of the target port, or `None` if it is a name that `container` does not declare.
    pub(crate) fn number_in(&self, container: &Container) -> Option<u16> {
        match &self.target {
            TargetPort::Number(number) => Some(*number),
            TargetPort::Name(name) => {
                container.ports.iter().find(|port| port.name.as_deref() == Some(name)).map(|port| port.number)
            }
        }
    }
}

impl Service {
    /// Returns whether the Service sends traffic to the pods of `workload` when, and only when, they are ready.
    pub fn routes_to(&self, workload: &Workload) -> bool {
        !self.publishes_unready && self.selects(workload)
    }

    /// Returns whether the selector matches the pods of `workload`, whether or not the Service waits for readiness.
    pub fn selects(&self, workload: &Workload) -> bool {
        !self.selector.is_empty()
            && self.namespace == workload.key.namespace
            && workload.labels.contains_all(&self.selector)
    }

    /// Returns false for a Service that is only meant for a workload, and selects none.
    pub fn sends_traffic(&self) -> bool {
        self.meant_for().is_none()
    }

    fn meant_for(&self) -> Option<&Key> {
        match self.miss.as_deref()? {
            Miss::Pods(missed) => Some(&missed.meant_for),
            Miss::Ports(_) => None,
        }
    }

    pub(crate) fn missed_ports(&self) -> &[MissedPort] {
        match self.miss.as_deref() {
            Some(Miss::Ports(ports)) => ports,
            _ => &[],
        }
    }

    /// Returns whether `ip` is a cluster IP of the Service.
    pub fn has_address(&self, ip: IpAddr) -> bool {
        match ip.to_canonical() {
            IpAddr::V4(ip) => self.ipv4 == Some(ip),
            IpAddr::V6(ip) => self.ipv6.as_deref() == Some(&ip),
        }
    }

    /// Returns the TCP ports that clients dial.
    pub fn port_numbers(&self) -> impl Iterator<Item = u16> {
        self.tcp_ports().map(|port| port.number).filter(|number| *number != 0)
    }

    pub fn is_headless(&self) -> bool {
        self.addressing == Addressing::Headless
    }

    pub fn is_external_name(&self) -> bool {
        self.addressing == Addressing::ExternalName
    }

    fn tcp_ports(&self) -> impl Iterator<Item = &ServicePort> {
        self.ports.iter().filter(|port| port.protocol == Protocol::Tcp)
    }
}

/// Lists Services by the rarest label of their selectors, so that a workload is compared with few of them. A Service
/// that selects nothing is also listed by the workload that it is meant for.
pub struct Selectors(Box<[(u64, usize)]>);

impl Selectors {
    pub fn new<'a>(services: impl Iterator<Item = &'a Service> + Clone) -> Self {
        let labels = |service: &'a Service| hashes(&service.namespace, &service.selector);
        let mut uses: HashMap<u64, usize> = HashMap::new();
        services.clone().flat_map(labels).for_each(|label| *uses.entry(label).or_default() += 1);
        let entries = |(place, service): (usize, &'a Service)| {
            let rarest = labels(service).min_by_key(|label| uses.get(label).copied());
            rarest.into_iter().chain(service.meant_for().map(hash)).map(move |entry| (entry, place))
        };
        let mut places: Box<[_]> = services.enumerate().flat_map(entries).collect();
        places.sort_unstable();
        Self(places)
    }

    /// Returns the Services that route to `workload` or are meant for it, in their order. `service_at` gives the
    /// Service at a position.
    pub fn of<'a>(&self, workload: &Workload, service_at: impl Fn(usize) -> &'a Service) -> Vec<&'a Service> {
        let is_its = |service: &&Service| service.routes_to(workload) || service.meant_for() == Some(&workload.key);
        self.candidates(workload).into_iter().map(service_at).filter(is_its).collect()
    }

    fn candidates(&self, workload: &Workload) -> BTreeSet<usize> {
        let listed_by = |entry: u64| {
            let first = self.0.partition_point(|(known, _)| *known < entry);
            self.0[first..].iter().take_while(move |(known, _)| *known == entry).map(|(_, place)| *place)
        };
        hashes(&workload.key.namespace, &workload.labels).chain([hash(&workload.key)]).flat_map(listed_by).collect()
    }
}

fn hash(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(value)
}

fn hashes<'a>(namespace: &'a str, labels: &'a Labels) -> impl Iterator<Item = u64> + 'a {
    labels.iter().map(move |label| hash((namespace, label)))
}
