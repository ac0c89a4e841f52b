//! One small change to a probe, from which fixes and the checks of an investigation are both made.

use serde_json::{Map, Value, json};

use super::handler::HANDLER_KEYS;
use crate::text::words;
use crate::{Seconds, Timing};

#[derive(Clone, Debug, Eq, PartialEq)]
pub(crate) enum Amendment {
    Port(u16),
    Path(String),
    Scheme { https: bool },
    Header { name: &'static str, value: String },
    Timeout(Seconds),
    ToHttp { port: u16, path: String },
    ToGrpc(u16),
    ToTcp(u16),
}

impl Amendment {
    /// Returns the header with which a proxy tells a server that the client used HTTPS.
    pub(crate) fn forwarded_proto() -> Amendment {
        Amendment::Header { name: "X-Forwarded-Proto", value: "https".to_owned() }
    }

    /// Returns the header with the host name that a list of allowed hosts most often has.
    pub(crate) fn localhost() -> Amendment {
        Amendment::Header { name: "Host", value: "localhost".to_owned() }
    }

    /// Returns a phrase such as ``port 9090 and the path `/livez` ``.
    pub(crate) fn describe(amendments: &[Amendment]) -> String {
        words::list(amendments.iter().map(|amendment| match amendment {
            Amendment::Port(port) => format!("port {port}"),
            Amendment::Path(path) => format!("the path {}", words::code(path)),
            Amendment::Scheme { https } => if *https { "HTTPS" } else { "plain HTTP" }.to_owned(),
            Amendment::Header { name, value } => format!("the header {}", words::code(&format!("{name}: {value}"))),
            Amendment::Timeout(seconds) => format!("a timeout of {}", words::seconds(*seconds)),
            Amendment::ToHttp { port, path } => format!("{} on port {port}", words::code(&format!("GET {path}"))),
            Amendment::ToGrpc(port) => format!("gRPC on port {port}"),
            Amendment::ToTcp(port) => format!("a TCP check of port {port}"),
        }))
    }

    /// Changes the stored JSON of a probe, so that its other fields survive. It does nothing where it does not apply.
    pub(crate) fn apply(&self, probe: &mut Value) {
        let Some(probe) = probe.as_object_mut() else { return };
        match self {
            Amendment::Port(port) => set(probe, &["httpGet", "tcpSocket", "grpc"], "port", json!(port)),
            Amendment::Path(path) => set(probe, &["httpGet"], "path", json!(path)),
            Amendment::Scheme { https } => {
                set(probe, &["httpGet"], "scheme", json!(if *https { "HTTPS" } else { "HTTP" }))
            }
            Amendment::Header { name, value } => {
                let stored = probe.get("httpGet").and_then(|http| http["httpHeaders"].as_array());
                let is_other =
                    |header: &&Value| !header["name"].as_str().is_some_and(|own| own.eq_ignore_ascii_case(name));
                let headers = stored.into_iter().flatten().filter(is_other).cloned();
                let headers = headers.chain([json!({"name": name, "value": value})]).collect();
                set(probe, &["httpGet"], "httpHeaders", headers);
            }
            Amendment::Timeout(seconds) => {
                probe.insert(Timing::Timeout.key().to_owned(), json!(seconds));
            }
            Amendment::ToHttp { port, path } => replace_handler(probe, "httpGet", json!({"path": path, "port": port})),
            Amendment::ToGrpc(port) => replace_handler(probe, "grpc", json!({"port": port})),
            Amendment::ToTcp(port) => replace_handler(probe, "tcpSocket", json!({"port": port})),
        }
    }

    /// Returns whether the request goes to another URL afterwards.
    pub(crate) fn changes_target(&self) -> bool {
        !matches!(self, Amendment::Header { .. } | Amendment::Timeout(_))
    }
}

fn set(probe: &mut Map<String, Value>, handlers: &[&str], key: &str, value: Value) {
    let found = probe.iter_mut().find(|(name, body)| handlers.contains(&name.as_str()) && body.is_object());
    if let Some((_, Value::Object(body))) = found {
        body.insert(key.to_owned(), value);
    }
}

fn replace_handler(probe: &mut Map<String, Value>, key: &str, body: Value) {
    probe.retain(|name, _| !HANDLER_KEYS.contains(&name.as_str()));
    probe.shift_insert(0, key.to_owned(), body);
}
