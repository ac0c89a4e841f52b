//! Turns a probe into the call to send, or into the reason why nothing is sent.

use super::{Env, Judgement, Outcome, Request, Target, Transport};
use crate::{Handler, Setting};

/// The call that a trial makes. It has no `Debug`, because an expanded command holds env values.
#[derive(Clone, Eq, PartialEq)]
pub enum Call {
    Http(Request),
    Tcp { port: u16 },
    Grpc { port: u16, service: String },
    Exec { command: Vec<String> },
}

impl Call {
    pub(crate) fn transport(&self) -> Transport {
        match self {
            Call::Http(request) => request.transport(),
            Call::Tcp { .. } | Call::Grpc { .. } => Transport::PortForward,
            Call::Exec { .. } => Transport::Exec,
        }
    }

    pub fn port(&self) -> Option<u16> {
        match self {
            Call::Http(Request { port, .. }) | Call::Tcp { port } | Call::Grpc { port, .. } => Some(*port),
            Call::Exec { .. } => None,
        }
    }
}

pub fn plan(setting: &Setting, target: &Target, env: &Env) -> Result<(Call, Transport), Judgement> {
    let not_tried = |why: &str| Judgement::new(Outcome::Inconclusive, format!("It was not tried: {why}."));
    let handler = setting.handler();
    let value = setting.value();
    if value["httpGet"]["protocol"] == "HTTP2" || value["grpc"]["mode"] == "TLS" {
        return Err(not_tried("probescope speaks neither HTTP/2 for httpGet nor TLS for gRPC"));
    }
    let port = || {
        let name = handler.port().map(ToString::to_string).unwrap_or_default();
        let unknown = format!("{} has no port named {name}, so the kubelet could not run this.", target.container.name);
        handler.port().and_then(|port| target.container.resolve(port)).ok_or(Judgement::new(Outcome::Errored, unknown))
    };
    let call = match handler {
        Handler::Http(http) => {
            if let Some((name, _)) =
                http.headers.iter().find(|(_, value)| value.contains(|c: char| c.is_ascii_control() && c != '\t'))
            {
                let summary = format!("The header {name} holds a control character, so the kubelet could not send it.");
                return Err(Judgement::new(Outcome::Failed, summary));
            }
            Call::Http(Request::new(http, port()?))
        }
        Handler::Tcp { .. } => Call::Tcp { port: port()? },
        Handler::Grpc { service, .. } => Call::Grpc { port: port()?, service: service.clone().unwrap_or_default() },
        Handler::Exec { command } => {
            let expanded = command.iter().map(|argument| env.expand(argument)).collect::<Option<_>>();
            Call::Exec {
                command: expanded.ok_or_else(|| not_tried("it has $(…), and the pod's env could not be read"))?,
            }
        }
        Handler::Sleep { .. } | Handler::Unknown => return Err(not_tried("this version does not know its handler")),
    };
    if call.port().is_some_and(|port| !target.owns(port)) {
        return Err(not_tried("this pod shares its node's network, and neither declares nor probes that port"));
    }
    let transport = match handler.host().filter(|host| !host.is_empty() && Some(*host) != target.address.as_deref()) {
        None => call.transport(),
        // With `hostNetwork`, the kubelet and the pod share the same loopback address.
        Some("127.0.0.1" | "localhost" | "::1") if target.template.host_network => Transport::PortForward,
        Some(_) => return Err(not_tried("it names a host of its own, and Try reaches only the pod")),
    };
    Ok((call, transport))
}
