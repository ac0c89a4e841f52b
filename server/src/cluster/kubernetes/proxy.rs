//! Chooses the proxy for an API server by kubectl's rules. kube lets `NO_PROXY` overrule `proxy-url`, sends loopback
//! requests to the proxy, and does not match subdomains.

use std::net::IpAddr;

use anyhow::{Result, anyhow};
use axum::http::Uri;
use ipnet::IpNet;

/// Returns whether the host of a URL is this machine.
pub(crate) fn is_loopback(host: &str) -> bool {
    host.eq_ignore_ascii_case("localhost")
        || host.trim_matches(['[', ']']).parse().is_ok_and(|address: IpAddr| address.is_loopback())
}

/// `own` is the kubeconfig's `proxy-url`, and `env` reads an environment variable.
pub(super) fn choose(own: Option<String>, server: &Uri, env: impl Fn(&str) -> Option<String>) -> Result<Option<Uri>> {
    let variable = |name: &str| [name, &name.to_lowercase()].into_iter().filter_map(&env).find(|text| !text.is_empty());
    let is_plain = server.scheme_str() == Some("http");
    let host = server.host().unwrap_or_default().trim_matches(['[', ']']).to_lowercase();
    let port = server.port_u16().unwrap_or(if is_plain { 80 } else { 443 });
    let is_exempt = is_loopback(&host)
        || variable("NO_PROXY")
            .is_some_and(|list| list.to_lowercase().split(',').any(|entry| covers(entry.trim(), &host, port)));
    let from_env = variable(if is_plain { "HTTP_PROXY" } else { "HTTPS_PROXY" }).filter(|_| !is_exempt);
    let Some(proxy) = own.filter(|url| !url.is_empty()).or(from_env) else { return Ok(None) };
    let url = if proxy.contains("://") { proxy } else { format!("http://{proxy}") };
    // The URL can hold a password, so the error does not quote it.
    url.parse().map(Some).map_err(|_| anyhow!("the proxy's URL is not valid"))
}

/// Returns `NO_PROXY` without the entries that name no host, such as the empty one after a last comma. kubectl ignores
/// them, but kube refuses to load a kubeconfig.
pub fn usable_no_proxy(list: &str) -> String {
    let names_host = |entry: &&str| {
        entry.parse::<IpNet>().is_ok()
            || entry.parse::<IpAddr>().is_ok()
            || entry.parse().is_ok_and(|uri: Uri| uri.host().is_some())
    };
    let entries: Vec<&str> = list.split(',').map(str::trim).collect();
    if entries.contains(&"*") {
        "*".to_owned()
    } else {
        entries.into_iter().filter(names_host).collect::<Vec<_>>().join(",")
    }
}

/// Returns whether one entry of `NO_PROXY` covers the host and port.
fn covers(entry: &str, host: &str, port: u16) -> bool {
    let address = host.parse::<IpAddr>().ok();
    if let Ok(network) = entry.parse::<IpNet>().or(entry.parse::<IpAddr>().map(IpNet::from)) {
        return address.is_some_and(|address| network.contains(&address));
    }
    let name = match entry.rsplit_once(':') {
        Some((name, own_port)) if own_port.parse() == Ok(port) => name.trim_matches(['[', ']']),
        _ => entry,
    };
    match name.strip_prefix("*.").or(name.strip_prefix('.')) {
        _ if name == "*" || name == host => true,
        domain => address.is_none() && !name.is_empty() && host.ends_with(&format!(".{}", domain.unwrap_or(name))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn chosen(own: Option<&str>, server: &str, env: &[(&str, &str)]) -> Option<String> {
        let env = |name: &str| env.iter().find(|(known, _)| *known == name).map(|(_, value)| value.to_string());
        choose(own.map(str::to_owned), &server.parse().unwrap(), env).unwrap().map(|url| url.to_string())
    }

    #[test]
    fn no_proxy_covers_what_it_does_for_kubectl() {
        for (list, server, is_direct) in [
            ("example.com", "https://api.example.com", true),
            ("other, EXAMPLE.com", "https://example.com:6443", true),
            ("example.com", "https://badexample.com", false),
            (".example.com", "https://example.com", false),
            ("*.example.com", "https://api.example.com", true),
            ("example.com:6443", "https://example.com", false),
            ("example.com:443", "https://example.com", true),
            ("10.0.0.0/8", "https://10.1.2.3:6443", true),
            ("10.1.2.3:6443", "https://10.1.2.3:6443", true),
            ("2.3", "https://10.1.2.3", false),
            ("fd00::1", "https://[fd00::1]", true),
            ("*", "https://example.com", true),
            ("", "https://127.0.0.1:6443", true),
            ("", "https://[::1]:6443", true),
            ("", "https://localhost", true),
            (",", "https://example.com.", false),
        ] {
            let proxy = chosen(None, server, &[("https_proxy", "proxy:3128"), ("NO_PROXY", list)]);
            assert_eq!(proxy.as_deref(), (!is_direct).then_some("http://proxy:3128/"), "{list} for {server}");
        }
    }

    #[test]
    fn the_kubeconfig_wins_and_a_plain_server_uses_http_proxy() {
        let env = [("HTTPS_PROXY", "http://secure"), ("NO_PROXY", "example.com")];
        assert_eq!(chosen(Some("socks5://own:1"), "https://example.com", &env).unwrap(), "socks5://own:1/");
        assert_eq!(chosen(None, "http://other", &env), None);
        assert_eq!(chosen(None, "http://other", &[("HTTP_PROXY", "http://plain")]).unwrap(), "http://plain/");
    }
}
