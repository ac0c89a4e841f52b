//! Works out which containers get the requests of a workload. It never guesses who owns a port.

use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::RuleInput;
use crate::Container;
use crate::model::app_protocol;
use crate::model::service::{ServicePort, TargetPort};
use crate::text::words;

/// A container with one of these in its name or image probably passes requests on.
const PROXY_WORDS: &str = "proxy nginx envoy httpd apache caddy traefik varnish gateway pgbouncer daprd dataplane";
/// A container with one of these words in its name or image ships metrics or logs, or reloads a configuration.
const HELPER_WORDS: &str = "exporter metrics statsd telegraf otel log logs logger logging fluent fluentd fluentbit \
    promtail filebeat reloader";

/// The user's word on which container listens on a port.
#[derive(Clone, Debug, Deserialize, Eq, PartialEq, Serialize)]
pub struct PortOwner {
    pub port: u16,
    pub container: String,
}

/// A port that a Service targets, and that any of several containers may listen on.
#[derive(Clone, Debug, Eq, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct UnownedPort {
    pub port: u16,
    pub containers: Vec<String>,
}

/// A container that gets requests. The list of its ports is empty if none is known.
#[derive(Clone, Debug)]
pub(crate) struct Server<'a> {
    pub(crate) container: &'a Container,
    pub(crate) ports: Vec<u16>,
}

#[derive(Clone, Debug)]
pub(crate) struct Serving<'a> {
    /// The containers that are not a mesh's or Knative's proxy.
    apps: Vec<&'a Container>,
    pub(crate) servers: Vec<Server<'a>>,
    pub(crate) unowned: Vec<UnownedPort>,
}

/// One port that gets requests.
struct Reached<'a> {
    port: u16,
    owner: Option<&'a Container>,
    is_auxiliary: bool,
}

impl FromStr for PortOwner {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const EXPECTED: &str = "it must be PORT:CONTAINER, such as 8080:app";
        let (port, container) = text.split_once([':', '=']).ok_or(EXPECTED)?;
        Ok(PortOwner { port: port.trim().parse().map_err(|_| EXPECTED)?, container: container.trim().to_owned() })
    }
}

impl UnownedPort {
    pub(crate) fn describe(&self) -> String {
        format!(
            "A Service sends requests to port {}, which no container declares. It is not known which of {} listens there.",
            self.port,
            words::list(self.containers.iter().map(|name| words::code(name)))
        )
    }
}

impl<'a> Serving<'a> {
    pub(crate) fn of(subject: &'a RuleInput) -> Serving<'a> {
        let all = || subject.template.containers.iter();
        let mut apps: Vec<&Container> = all().filter(|container| !container.is_proxy()).collect();
        if apps.is_empty() {
            apps = all().collect();
        }
        let mut serving = Serving { apps, servers: Vec::new(), unowned: Vec::new() };
        let mut reached: Vec<Reached<'a>> =
            subject.service_ports.iter().filter_map(|sent| serving.target_of(subject, sent)).collect();
        if reached.is_empty() {
            reached = serving.declared_ports();
        }
        // A probe on an exporter would take the app out of service with it.
        if !reached.iter().all(|port| port.is_auxiliary) {
            reached.retain(|port| !port.is_auxiliary);
        }
        reached.into_iter().for_each(|port| serving.add(&port));
        if let ([only], [], []) =
            (&serving.ordinary().collect::<Vec<_>>()[..], &serving.servers[..], &serving.unowned[..])
        {
            serving.servers.push(Server { container: only, ports: Vec::new() });
        }
        serving.servers.sort_by_key(|server| (server.container.sidecar, server.container.position));
        serving
    }

    /// Returns the containers that must keep running for a request to succeed, or `None` if they are not known.
    ///
    /// Native sidecars are left out, because the kubelet stops them last.
    pub(crate) fn on_request_path(&self) -> Option<Vec<&'a Container>> {
        if self.servers.is_empty() || !self.unowned.is_empty() {
            return None;
        }
        let serves = |container: &Container| self.servers.iter().any(|server| server.container.name == container.name);
        let has_own_port = |container: &Container| container.own_ports().any(|port| !container.is_auxiliary_port(port));
        let others = || self.ordinary().filter(|other| !serves(other) && !is_helper(other));
        let has_front = self.servers.iter().any(|server| server.container.sidecar || is_proxy(server.container));
        let backends_declare = others().any(|other| has_own_port(other) && !is_proxy(other));
        let is_backend = |other: &Container| has_front && (has_own_port(other) || !backends_declare);
        // An app can also reach its database through a proxy in the pod.
        let is_needed = |other: &Container| !is_helper(other) && (is_backend(other) || is_proxy(other));
        Some(self.ordinary().filter(|container| serves(container) || is_needed(container)).collect())
    }

    fn ordinary(&self) -> impl Iterator<Item = &'a Container> {
        self.apps.iter().copied().filter(|container| !container.sidecar)
    }

    /// Returns `None` if the Service's port leads to no container of the app.
    fn target_of(&self, subject: &'a RuleInput, sent: &ServicePort) -> Option<Reached<'a>> {
        let declaring = |container: &'a Container| {
            Some((container, sent.number_in(container).filter(|port| container.declares(*port))?))
        };
        let (owner, port) = match (subject.template.containers.iter().find_map(declaring), &sent.target) {
            (Some((owner, port)), _) => (Some(*self.apps.iter().find(|app| app.name == owner.name)?), port),
            (None, TargetPort::Number(port)) => (self.owner_of_undeclared(subject, *port), *port),
            (None, TargetPort::Name(_)) => return None,
        };
        let is_auxiliary = sent.is_auxiliary || owner.is_some_and(|owner| is_auxiliary(owner, port));
        Some(Reached { port, owner, is_auxiliary })
    }

    fn owner_of_undeclared(&self, subject: &RuleInput, port: u16) -> Option<&'a Container> {
        let apps = || self.apps.iter().copied();
        let chosen = subject.port_owners.iter().find(|owner| owner.port == port);
        (chosen.and_then(|chosen| apps().find(|app| app.name == chosen.container)))
            .or_else(|| only(apps().filter(|app| app.probed_ports().any(|probed| probed == port))))
            .or_else(|| only(self.ordinary()))
    }

    fn declared_ports(&self) -> Vec<Reached<'a>> {
        let of_container = |owner: &'a Container| {
            let ports = owner.ports.iter().map(|port| port.number);
            ports.map(move |port| Reached { port, owner: Some(owner), is_auxiliary: is_auxiliary(owner, port) })
        };
        self.ordinary().flat_map(of_container).collect()
    }

    fn add(&mut self, &Reached { port, owner, .. }: &Reached<'a>) {
        let Some(container) = owner else {
            if self.unowned.iter().all(|known| known.port != port) {
                let containers = self.ordinary().map(|container| container.name.clone()).collect();
                self.unowned.push(UnownedPort { port, containers });
            }
            return;
        };
        match self.servers.iter_mut().find(|server| server.container.name == container.name) {
            Some(server) if server.ports.contains(&port) => {}
            Some(server) => server.ports.push(port),
            None => self.servers.push(Server { container, ports: vec![port] }),
        }
    }
}

pub(crate) fn is_proxy(container: &Container) -> bool {
    // The registry is left out, because a mirror is often named `proxy`.
    PROXY_WORDS.split(' ').any(|word| container.name.contains(word) || container.image_name().contains(word))
}

fn is_helper(container: &Container) -> bool {
    let mut own = app_protocol::words(&container.name).chain(app_protocol::words(container.image_name()));
    own.any(|word| HELPER_WORDS.split_whitespace().any(|helper| helper == word))
}

fn is_auxiliary(container: &Container, port: u16) -> bool {
    container.is_auxiliary_port(port) || is_helper(container)
}

fn only<T>(mut items: impl Iterator<Item = T>) -> Option<T> {
    items.next().filter(|_| items.next().is_none())
}
