//! Defines the flags that go with `--auth`.

mod oidc;

use std::net::IpAddr;
use std::sync::Arc;

use anyhow::{Result, ensure};
use axum::http::Uri;
use clap::Args;
use ipnet::{IpNet, Ipv4Net};

use super::Auth;
use crate::http::sign_in::{Guard, Method, Prefixes, Proxy, SignIn};
use crate::identity::Identity;

const HEADING: &str = "Sign-in";

#[derive(Debug, Args)]
pub(crate) struct SignInFlags {
    /// With --auth proxy, an address or range whose X-Forwarded-User and X-Forwarded-Groups are believed; may be repeated
    #[arg(long, env = "PROBESCOPE_TRUSTED_PROXY", value_name = "CIDR", value_delimiter = ',', value_parser = network, help_heading = HEADING)]
    trusted_proxy: Vec<IpNet>,

    /// Put before each user's name, as the API server does for kubectl, such as oidc:
    #[arg(long, env = "PROBESCOPE_USER_PREFIX", value_name = "TEXT", value_parser = prefix, help_heading = HEADING)]
    user_prefix: Option<String>,

    /// Put before each group's name
    #[arg(long, env = "PROBESCOPE_GROUP_PREFIX", value_name = "TEXT", value_parser = prefix, help_heading = HEADING)]
    group_prefix: Option<String>,

    /// Where Sign out leads, to end the proxy's or the provider's session, such as /oauth2/sign_out
    #[arg(long, env = "PROBESCOPE_SIGN_OUT_URL", value_name = "URL", value_parser = destination, help_heading = HEADING)]
    sign_out_url: Option<String>,

    #[command(flatten)]
    oidc: oidc::OidcFlags,
}

impl SignInFlags {
    pub(crate) fn group_prefix(&self) -> &str {
        self.group_prefix.as_deref().unwrap_or_default()
    }

    /// Builds the sign-in settings. A flag of another method is an error, so that a forgotten `--auth` does not leave
    /// the dashboard open.
    pub(crate) fn settle(&self, auth: Option<Auth>, base_path: &str) -> Result<SignIn> {
        let auth = auth.unwrap_or(Auth::None);
        ensure!(self.trusted_proxy.is_empty() || auth == Auth::Proxy, "--trusted-proxy needs --auth proxy");
        ensure!(!self.oidc.names_a_provider() || auth == Auth::Oidc, "--oidc-issuer needs --auth oidc");
        ensure!(!self.oidc.oidc_use_id_token || auth == Auth::Oidc, "--oidc-use-id-token needs --auth oidc");
        let prefixes =
            Prefixes { user: self.user_prefix.clone().unwrap_or_default(), group: self.group_prefix().to_owned() };
        let method = match auth {
            Auth::None | Auth::Token => Method::None,
            Auth::Oidc => Method::Oidc(Arc::new(self.oidc.settle(prefixes, base_path)?)),
            Auth::Proxy => {
                ensure!(
                    !self.trusted_proxy.is_empty(),
                    "--auth proxy needs --trusted-proxy with the proxy's address, such as 127.0.0.1"
                );
                Method::Proxy(Proxy { trusted: self.trusted_proxy.clone(), prefixes })
            }
        };
        Ok(SignIn { method, sign_out_url: self.sign_out_url.clone(), guard: Guard::None })
    }
}

/// Parses an address or a range. IPv4-mapped addresses are converted to IPv4, as a peer's address is.
fn network(text: &str) -> Result<IpNet, String> {
    let text = text.trim();
    let network = text.parse().or_else(|_| text.parse::<IpAddr>().map(IpNet::from));
    let network = network.map_err(|_| "expected an address or a range, such as 127.0.0.1 or 10.0.0.0/28")?;
    Ok(match (network.addr().to_canonical(), network.prefix_len().checked_sub(96)) {
        (IpAddr::V4(address), Some(length)) => Ipv4Net::new(address, length).map_or(network, IpNet::V4),
        _ => network,
    })
}

fn prefix(text: &str) -> Result<String, String> {
    let usable = Identity::new(&format!("{text}name"), []).is_ok();
    usable.then(|| text.to_owned()).ok_or_else(|| "a prefix is short plain text, and not system:".to_owned())
}

fn destination(text: &str) -> Result<String, String> {
    let usable = text.is_ascii()
        && text
            .parse::<Uri>()
            .is_ok_and(|uri| text.starts_with('/') || matches!(uri.scheme_str(), Some("http" | "https")));
    usable.then(|| text.to_owned()).ok_or_else(|| "expected a path, or an http or https URL".to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_trusted_proxy_is_an_address_or_a_range_of_either_family() {
        for (given, meant) in [
            ("127.0.0.1", "127.0.0.1/32"),
            (" 10.0.0.0/8", "10.0.0.0/8"),
            ("::1", "::1/128"),
            ("::ffff:10.0.0.1", "10.0.0.1/32"),
            ("::ffff:10.0.0.0/120", "10.0.0.0/24"),
        ] {
            assert_eq!(network(given).unwrap().to_string(), meant);
        }
        assert!(["", "localhost", "10.0.0.0/33"].iter().all(|text| network(text).is_err()));
    }

    #[test]
    fn a_prefix_cannot_be_system_and_a_sign_out_cannot_run_a_script() {
        assert!(prefix("oidc:").is_ok() && prefix("").is_ok() && prefix("system:oidc:").is_err());
        assert!(destination("/oauth2/sign_out?rd=%2F").is_ok() && destination("https://id.example/out").is_ok());
        assert!(destination("javascript:alert(1)").is_err() && destination("out").is_err());
    }
}
