//! The ports and path prefixes that a container's log, arguments and env name.
//!
//! Other users see the checks, and may not be allowed to read those sources. So a hint is never kept, and a check that
//! uses one is hidden until the pod has confirmed it.

mod settings;

use std::net::IpAddr;

use super::Suspect;
use crate::clues::Listener;
use crate::model::amendment::Amendment;
use crate::model::app_protocol;
use crate::probe_check::{Env, Obstacle, Target};
use crate::record::checks::{Asked, Check, ProbeInvestigation};
use crate::{Container, Handler, Port, ProbeKind, Setting, redact};

const MAX_PORTS: usize = 4;
const MAX_PREFIXES: usize = 2;
const MAX_PREFIX_LENGTH: usize = 64;
/// A debugger can take a stray request for a client, and a page of metrics is no health check.
const UNWANTED_PARTS: [&str; 3] = ["dt_socket", "inspect", "profil"];

/// It has no `Debug`, so that it cannot be logged.
#[derive(Clone, Default)]
pub struct Hints {
    pub(super) ports: Vec<HintedPort>,
    pub(super) prefixes: Vec<String>,
    /// The prefixes that the path of a saved probe starts with, and which so are no secret.
    public_prefixes: Vec<String>,
}

#[derive(Clone, Copy)]
pub(super) struct HintedPort {
    pub(super) number: u16,
    /// Whether the port is for operators or tools. It may then open long before the application is ready.
    pub(super) is_side: bool,
    pub(super) is_on_loopback: bool,
}

/// A hint that a request has used.
#[derive(Clone)]
pub enum Hint {
    Port(u16),
    Prefix(String),
}

/// What one line of a log, or one setting, says.
enum Named<'a> {
    /// `about` is the line, or the name of the setting.
    Address {
        about: &'a str,
        host: &'a str,
        port: u16,
    },
    Prefix(&'a str),
}

impl Hints {
    /// The log comes first, because it tells what the program really does.
    pub fn new(suspect: &Suspect, target: &Target, listeners: &[Listener], env: &Env) -> Hints {
        let mut hints = Hints::default();
        let mut add = |named: Named<'_>| match named {
            Named::Address { about, host, port } => hints.add_port(suspect, target, about, host, port),
            Named::Prefix(prefix) => hints.add_prefix(&target.running, prefix),
        };
        for Listener { text, address, prefix } in listeners {
            let host = address.host.as_deref().unwrap_or_default();
            // A server may print any name for itself, and the check goes to the pod in any case.
            let host = if is_loopback(host) { host } else { "" };
            address.port.into_iter().for_each(|port| add(Named::Address { about: text, host, port }));
            prefix.iter().for_each(|prefix| add(Named::Prefix(prefix)));
        }
        settings::read(env, &target.running, &mut add);
        hints
    }

    fn add_port(&mut self, suspect: &Suspect, target: &Target, about: &str, host: &str, number: u16) {
        let about = about.to_ascii_lowercase();
        let is_unwanted =
            app_protocol::is_auxiliary_port(&about) || UNWANTED_PARTS.iter().any(|part| about.contains(part));
        // The port of another container says nothing about this one.
        let is_in_spec = suspect.knows_port(number)
            || target.template.containers.iter().flat_map(Container::own_ports).any(|own| own == number);
        let is_new = self.ports.len() < MAX_PORTS && self.port(number).is_none();
        if number != 0 && is_new && is_own_host(host, target) && target.owns(number) && !is_unwanted && !is_in_spec {
            let is_side = app_protocol::is_side_port(&about);
            self.ports.push(HintedPort { number, is_side, is_on_loopback: is_loopback(host) });
        }
    }

    fn add_prefix(&mut self, container: &Container, prefix: &str) {
        let prefix = format!("/{}", prefix.trim_matches('/'));
        // A step such as `..` could lead the API server's proxy away from the pod.
        let is_plain = |step: &str| {
            step.starts_with(|first: char| first.is_ascii_alphanumeric() || first == '_')
                && step.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte))
        };
        let is_safe = prefix.len() <= MAX_PREFIX_LENGTH
            && prefix.split('/').skip(1).all(is_plain)
            && redact::text(&prefix) == prefix;
        if !is_safe || self.prefixes.len() == MAX_PREFIXES || self.prefixes.contains(&prefix) {
            return;
        }
        let mut handlers = ProbeKind::ALL.into_iter().filter_map(|kind| Some(&container.probe(kind)?.handler));
        if handlers.any(|handler| matches!(handler, Handler::Http(http) if is_under(&http.path, &prefix))) {
            self.public_prefixes.push(prefix.clone());
        }
        self.prefixes.push(prefix);
    }

    pub(super) fn port(&self, number: u16) -> Option<HintedPort> {
        self.ports.iter().copied().find(|port| port.number == number)
    }

    /// Returns the hints that a request of `probe` would give away.
    pub fn used_by(&self, probe: &Setting) -> Vec<Hint> {
        let port = self.ports.iter().filter(|port| probe.handler().port() == Some(&Port::Number(port.number)));
        let is_used = |prefix: &&String| matches!(probe.handler(), Handler::Http(http) if is_under(&http.path, prefix));
        let prefixes = self.prefixes.iter().filter(|prefix| !self.public_prefixes.contains(prefix)).filter(is_used);
        port.map(|port| Hint::Port(port.number)).chain(prefixes.cloned().map(Hint::Prefix)).collect()
    }
}

impl Hint {
    /// Returns whether the port has answered, or whether a health check was found under the prefix.
    pub fn is_confirmed_by(&self, investigations: &[ProbeInvestigation]) -> bool {
        let has_prefix = |amendments: &[Amendment], prefix: &str| {
            amendments.iter().any(
                |it| matches!(it, Amendment::Path(path) | Amendment::ToHttp { path, .. } if is_under(path, prefix)),
            )
        };
        let confirms = |check: &Check| match (self, &check.asked) {
            (Hint::Port(port), Asked::OnOtherPort(asked) | Asked::OnOtherLoopbackPort(asked)) => {
                port == asked && !check.reply.is_silent()
            }
            (Hint::Prefix(prefix), Asked::Corrected(amended)) => has_prefix(&amended.amendments, prefix),
            (Hint::Prefix(prefix), Asked::Elsewhere(amendments)) => has_prefix(amendments, prefix),
            _ => false,
        };
        investigations.iter().flat_map(|kept| &kept.checks).any(confirms)
    }

    /// The API server can repeat the address of a request in its error.
    pub fn hide_in(&self, Obstacle(reason): Obstacle) -> Obstacle {
        Obstacle(match self {
            Hint::Port(port) => reason.replace(&port.to_string(), redact::MASK),
            Hint::Prefix(prefix) => reason.replace(prefix, redact::MASK),
        })
    }
}

pub(super) fn is_under(path: &str, prefix: &str) -> bool {
    path.strip_prefix(prefix).is_some_and(|rest| rest.is_empty() || rest.starts_with(['/', '?']))
}

fn is_loopback(host: &str) -> bool {
    host == "localhost" || host.parse::<IpAddr>().is_ok_and(|ip| ip.is_loopback())
}

fn is_any_address(host: &str) -> bool {
    ["", "*", "+"].contains(&host) || host.parse::<IpAddr>().is_ok_and(|ip| ip.is_unspecified())
}

/// An address with another host is that of a peer, so its port tells nothing of this pod.
fn is_own_host(host: &str, target: &Target) -> bool {
    is_any_address(host) || is_loopback(host) || Some(host) == target.address.as_deref()
}
