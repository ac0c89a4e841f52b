//! Builds the HTTP request that the kubelet would send. The request holds no host to dial, so it can only go to the
//! pod.

use super::Answer;
use super::Transport;
use crate::model::handler::Http;
use crate::redact;
use crate::redact::Unredacted;

/// The kubelet fails a probe at this many redirects.
pub const REDIRECT_LIMIT: usize = 10;
/// Only these headers go through the proxy, because the API server or a gateway in front of it may act on any other.
const PROXIED_HEADERS: [&str; 6] =
    ["accept", "accept-language", "cache-control", "content-type", "pragma", "user-agent"];
const API_PARAMETERS: [&str; 4] = ["dryRun", "path", "timeout", "watch"];
/// Go's client leaves these headers out of a request with no body.
const FRAMING_HEADERS: [&str; 3] = ["content-length", "trailer", "transfer-encoding"];

#[derive(Clone, Debug, Eq, PartialEq)]
pub struct Request {
    pub https: bool,
    pub port: u16,
    /// The path and query, as printable ASCII that starts with a slash.
    pub target: String,
    /// The request headers, with their names in lower case.
    pub headers: Vec<(String, String)>,
}

/// The destination of a redirect.
#[derive(Clone, Debug, Eq, PartialEq)]
pub enum Hop {
    Within(Request),
    Elsewhere,
}

impl Request {
    pub(crate) fn new(http: &Http, port: u16) -> Request {
        let mut headers: Vec<_> =
            http.headers.iter().map(|(name, value)| (name.to_ascii_lowercase(), value.clone())).collect();
        for (name, value) in [("user-agent", "kube-probe/probescope"), ("accept", "*/*")] {
            if headers.iter().all(|(given, _)| given != name) {
                headers.push((name.to_owned(), value.to_owned()));
            }
        }
        let is_removed = |name: &str, value: &str| value.is_empty() && ["accept", "host", "user-agent"].contains(&name);
        headers.retain(|(name, value)| !FRAMING_HEADERS.contains(&name.as_str()) && !is_removed(name, value));
        // The kubelet reads the path as a URL, and overwrites its scheme and host.
        Request { https: http.https, port, target: escape(split_url(&http.path).2), headers }
    }

    pub fn path(&self) -> &str {
        self.target.split_once('?').map_or(&self.target, |(path, _)| path)
    }

    /// Chooses the transport. The proxy is used only if the request means the same in the API server's URL as in the
    /// pod's, and is safe to appear in an audit log.
    pub fn transport(&self) -> Transport {
        let is_plain = |text: &str, more: &[u8]| {
            text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._~:,/".contains(&byte) || more.contains(&byte))
        };
        let (path, query) = self.target.split_once('?').unwrap_or((&self.target, ""));
        let fits = path.starts_with('/')
            && is_plain(path, b"")
            && !path.contains("//")
            && !path.split('/').any(|segment| segment == "." || segment == "..")
            && is_plain(query, b"=&")
            && !query.split('&').any(|pair| pair.split('=').next().is_some_and(|key| API_PARAMETERS.contains(&key)))
            && redact::text(&self.target) == self.target
            && self.headers.iter().all(|(name, _)| PROXIED_HEADERS.contains(&name.as_str()));
        if fits { Transport::Proxy } else { Transport::PortForward }
    }

    /// Returns where the kubelet goes after `answer`.
    pub fn after(&self, answer: &Unredacted<Answer>, own_host: Option<&str>) -> Hop {
        match answer.expose_secrets().redirect() {
            Some(location) => self.follow(location.expose_secrets(), own_host),
            None => Hop::Elsewhere,
        }
    }

    /// Follows a redirect. The kubelet follows one only to the host name of its first request, which is `own_host`.
    pub fn follow(&self, location: &str, own_host: Option<&str>) -> Hop {
        let (scheme, authority, reference) = split_url(location);
        let mut next = self.clone();
        if let Some(authority) = authority {
            let address = authority.rsplit('@').next().unwrap_or(authority);
            let (host, port) = address.rsplit_once(':').filter(|_| !address.ends_with(']')).unwrap_or((address, ""));
            next.https = match scheme.map(str::to_ascii_lowercase).as_deref() {
                None => self.https,
                Some("http") => false,
                Some("https") => true,
                Some(_) => return Hop::Elsewhere,
            };
            let port = if port.is_empty() { Some(if next.https { 443 } else { 80 }) } else { port.parse().ok() };
            match port.filter(|port| *port > 0 && own_host == Some(host.trim_matches(['[', ']']))) {
                Some(port) => next.port = port,
                None => return Hop::Elsewhere,
            }
            next.headers.retain(|(name, _)| name != "host");
        }
        let joined = match reference.chars().next() {
            _ if authority.is_some() => reference.to_owned(),
            Some('/') => reference.to_owned(),
            None | Some('#') => self.target.clone(),
            Some('?') => format!("{}{reference}", self.path()),
            Some(_) => format!("{}/{reference}", self.path().rsplit_once('/').map_or("", |(folder, _)| folder)),
        };
        next.target = without_dots(&escape(&joined));
        Hop::Within(next)
    }
}

/// Splits a URL into its scheme, its authority and the rest.
fn split_url(url: &str) -> (Option<&str>, Option<&str>, &str) {
    let is_scheme = |text: &str| {
        !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(&byte))
    };
    let (scheme, rest) = match (url.split_once("://"), url.strip_prefix("//")) {
        (Some((scheme, rest)), _) if is_scheme(scheme) => (Some(scheme), rest),
        (_, Some(rest)) if !rest.starts_with('/') => (None, rest),
        _ => return (None, None, url),
    };
    let (authority, rest) = rest.split_at(rest.find(['/', '?', '#']).unwrap_or(rest.len()));
    (scheme, Some(authority), rest)
}

fn escape(reference: &str) -> String {
    let bytes = reference.split('#').next().unwrap_or_default().as_bytes();
    let mut target = String::from(if bytes.starts_with(b"/") { "" } else { "/" });
    for (at, &byte) in bytes.iter().enumerate() {
        let is_escape =
            byte == b'%' && bytes.get(at + 1..at + 3).is_some_and(|digits| digits.iter().all(u8::is_ascii_hexdigit));
        if is_escape || byte.is_ascii_alphanumeric() || b"-._~!$&'()*+,;=:@/?[]".contains(&byte) {
            target.push(char::from(byte));
        } else {
            target.push_str(&format!("%{byte:02X}"));
        }
    }
    target
}

fn without_dots(target: &str) -> String {
    let (path, query) = target.split_at(target.find('?').unwrap_or(target.len()));
    let mut kept = Vec::new();
    for segment in path.split('/').skip(1) {
        match segment {
            "." => {}
            ".." => _ = kept.pop(),
            _ => kept.push(segment),
        }
    }
    if path.ends_with("/.") || path.ends_with("/..") {
        kept.push("");
    }
    format!("/{}{query}", kept.join("/"))
}
