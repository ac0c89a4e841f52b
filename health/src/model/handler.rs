//! A handler is the action that a probe or a hook performs.

use std::fmt;

use serde_json::Value;

use crate::Seconds;
use crate::text::reader::Reader;

#[derive(Clone, Debug, Eq, PartialEq)]
pub enum Handler {
    Exec {
        command: Vec<String>,
    },
    Http(Http),
    Tcp {
        port: Port,
        host: Option<String>,
    },
    Grpc {
        port: Port,
        service: Option<String>,
    },
    Sleep {
        seconds: Seconds,
    },
    /// The handler is from a newer Kubernetes, or there is no handler.
    Unknown,
}

#[derive(Clone, Debug, Eq, PartialEq)]
pub struct Http {
    pub path: String,
    pub port: Port,
    pub host: Option<String>,
    pub https: bool,
    pub headers: Vec<(String, String)>,
}

#[derive(Clone, Debug, Eq, PartialEq)]
pub enum Port {
    Number(u16),
    Name(String),
    /// The port is absent or invalid.
    Missing,
}

impl fmt::Display for Port {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Port::Number(number) => write!(f, "{number}"),
            Port::Name(name) => f.write_str(name),
            Port::Missing => f.write_str("?"),
        }
    }
}

/// This is said wherever a TCP check is drawn, proposed or called verified.
pub const TCP_CAVEAT: &str = "A TCP check notices a closed port. It passes even if the process hangs.";

pub const HANDLER_KEYS: [&str; 5] = ["httpGet", "tcpSocket", "grpc", "exec", "sleep"];

/// Returns the keys of `setting` that name a handler. If none is known, any nested object counts as a newer handler.
pub fn handler_keys(setting: &Value) -> Vec<&str> {
    let keys_where = |counts: fn(&str, &Value) -> bool| -> Vec<&str> {
        let entries = setting.as_object().into_iter().flatten();
        entries.filter(|(key, value)| counts(key, value)).map(|(key, _)| key.as_str()).collect()
    };
    let known = keys_where(|key, value| HANDLER_KEYS.contains(&key) && !value.is_null());
    if known.is_empty() { keys_where(|_, value| value.is_object()) } else { known }
}

impl Handler {
    /// Names the worst fault that a probe with this handler notices.
    pub(crate) const fn noticed_fault(&self) -> &'static str {
        if matches!(self, Handler::Tcp { .. }) { "a closed port" } else { "a hang" }
    }

    pub(crate) fn read(setting: &Value, reader: &mut Reader) -> Handler {
        let keys = handler_keys(setting);
        let known: Vec<&str> = keys.iter().copied().filter(|key| HANDLER_KEYS.contains(key)).collect();
        if keys.is_empty() {
            reader.complain("", "Needs a handler.");
        } else if known.len() > 1 {
            reader.complain("", format!("May have only one handler, and has {}.", known.join(" and ")));
        }
        let Some(&key) = known.first() else { return Handler::Unknown };
        let body = &setting[key];
        match key {
            "httpGet" => Handler::Http(read_http(body, reader)),
            "tcpSocket" => Handler::Tcp {
                port: read_port("tcpSocket.port", &body["port"], reader),
                host: reader.text("tcpSocket.host", &body["host"]),
            },
            "grpc" => read_grpc(body, reader),
            "exec" => read_exec(body, reader),
            _ => read_sleep(body, reader),
        }
    }

    pub(crate) fn key(&self) -> Option<&'static str> {
        match self {
            Handler::Http(_) => Some("httpGet"),
            Handler::Tcp { .. } => Some("tcpSocket"),
            Handler::Grpc { .. } => Some("grpc"),
            Handler::Exec { .. } => Some("exec"),
            Handler::Sleep { .. } => Some("sleep"),
            Handler::Unknown => None,
        }
    }

    pub fn port(&self) -> Option<&Port> {
        match self {
            Handler::Http(Http { port, .. }) | Handler::Tcp { port, .. } | Handler::Grpc { port, .. } => Some(port),
            _ => None,
        }
    }

    pub fn host(&self) -> Option<&str> {
        match self {
            Handler::Http(Http { host, .. }) | Handler::Tcp { host, .. } => host.as_deref(),
            _ => None,
        }
    }
}

/// Formats the handler as one line, such as `GET :8080/healthz`. The text is not redacted.
impl fmt::Display for Handler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let host = self.host().unwrap_or_default();
        // An owner may fill the port in.
        let address = match self.port() {
            None | Some(Port::Missing) => host.to_owned(),
            Some(port) => format!("{host}:{port}"),
        };
        let gap = if address.is_empty() { "" } else { " " };
        match self {
            Handler::Http(Http { path, https, .. }) => {
                let verb = if *https { "HTTPS" } else { "GET" };
                write!(f, "{verb} {address}/{}", path.strip_prefix('/').unwrap_or(path))
            }
            Handler::Tcp { .. } => write!(f, "TCP{gap}{address}"),
            Handler::Grpc { service: Some(service), .. } => write!(f, "gRPC{gap}{address} {service}"),
            Handler::Grpc { service: None, .. } => write!(f, "gRPC{gap}{address}"),
            Handler::Exec { command } => write!(f, "exec {}", shell_words::join(command)),
            Handler::Sleep { seconds } => write!(f, "sleep {seconds}"),
            Handler::Unknown => f.write_str("unknown handler"),
        }
    }
}

fn read_exec(body: &Value, reader: &mut Reader) -> Handler {
    let arguments = reader.list("exec.command", &body["command"]);
    if arguments.is_empty() && (body["command"].is_null() || body["command"].is_array()) {
        reader.complain("exec.command", "Needs a command.");
    }
    let read = |(index, argument)| reader.text(&format!("exec.command[{index}]"), argument).unwrap_or_default();
    Handler::Exec { command: arguments.iter().enumerate().map(read).collect() }
}

fn read_sleep(body: &Value, reader: &mut Reader) -> Handler {
    if body["seconds"].is_null() {
        reader.complain("sleep.seconds", "Needs a number of seconds.");
    }
    Handler::Sleep { seconds: Seconds(reader.integer("sleep.seconds", &body["seconds"], 0..=i64::MAX).unwrap_or(0)) }
}

fn read_grpc(body: &Value, reader: &mut Reader) -> Handler {
    let port = if body["port"].is_string() {
        reader.complain("grpc.port", "A gRPC port must be a number.");
        Port::Missing
    } else {
        read_port("grpc.port", &body["port"], reader)
    };
    Handler::Grpc { port, service: reader.text("grpc.service", &body["service"]) }
}

fn read_http(body: &Value, reader: &mut Reader) -> Http {
    let scheme = reader.text("httpGet.scheme", &body["scheme"]);
    if scheme.as_deref().is_some_and(|scheme| scheme != "HTTP" && scheme != "HTTPS") {
        reader.complain("httpGet.scheme", "Must be HTTP or HTTPS, in capitals.");
    }
    let mut headers = Vec::new();
    for (index, header) in reader.list("httpGet.httpHeaders", &body["httpHeaders"]).iter().enumerate() {
        let path = format!("httpGet.httpHeaders[{index}]");
        let name = header["name"].as_str().unwrap_or_default();
        if name.is_empty() || !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-') {
            reader.complain(&format!("{path}.name"), "A header name is made of letters, digits and hyphens.");
        }
        headers.push((name.to_owned(), reader.text(&format!("{path}.value"), &header["value"]).unwrap_or_default()));
    }
    Http {
        path: reader.text("httpGet.path", &body["path"]).unwrap_or_else(|| "/".to_owned()),
        port: read_port("httpGet.port", &body["port"], reader),
        host: reader.text("httpGet.host", &body["host"]),
        https: scheme.as_deref() == Some("HTTPS"),
        headers,
    }
}

fn read_port(path: &str, value: &Value, reader: &mut Reader) -> Port {
    let complaint = match value {
        Value::Null => "Needs a port.",
        Value::String(name) if is_port_name(name) => return Port::Name(name.clone()),
        Value::String(digits) if digits.parse::<u16>().is_ok() => "A port number must have no quotes.",
        Value::String(_) => {
            "Must be a number, or a name of up to 15 lower-case letters, digits and single inner hyphens."
        }
        _ => match value.as_u64().and_then(|number| u16::try_from(number).ok()) {
            Some(number @ 1..) => return Port::Number(number),
            _ => "Must be between 1 and 65535.",
        },
    };
    reader.complain(path, complaint);
    Port::Missing
}

fn is_port_name(name: &str) -> bool {
    let is_part = |part: &str| !part.is_empty() && part.bytes().all(|b| b.is_ascii_lowercase() || b.is_ascii_digit());
    name.len() <= 15 && name.split('-').all(is_part) && name.bytes().any(|byte| byte.is_ascii_lowercase())
}
