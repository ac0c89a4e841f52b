//! Defines the flags of `--auth oidc`. The two secrets are not flags, so they never appear in a process list, the help
//! text or `Debug` output.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use clap::builder::BoolishValueParser;
use k8s_openapi::jiff::SignedDuration;
use openidconnect::url::Url;
use openidconnect::{ClientId, ClientSecret, IssuerUrl, RedirectUrl};

use crate::cluster::is_loopback;
use crate::http::sign_in::Prefixes;
use crate::http::sign_in::oidc::{ClaimNames, Cookies, Oidc, Provider, PublicUrl, Registration};

const HEADING: &str = "Sign-in with --auth oidc";
const MAX_SESSION_LIFETIME: Duration = Duration::from_secs(720 * 3_600);

#[derive(Debug, Args)]
pub(crate) struct OidcFlags {
    /// The provider, exactly as its tokens name it
    #[arg(long, env = "PROBESCOPE_OIDC_ISSUER", value_name = "URL", value_parser = issuer, help_heading = HEADING)]
    oidc_issuer: Option<IssuerUrl>,

    /// The client that is registered with the provider
    #[arg(long, env = "PROBESCOPE_OIDC_CLIENT_ID", value_name = "ID", help_heading = HEADING)]
    oidc_client_id: Option<String>,

    /// Holds the client's secret, if it has one. Or set PROBESCOPE_OIDC_CLIENT_SECRET
    #[arg(long, env = "PROBESCOPE_OIDC_CLIENT_SECRET_FILE", value_name = "FILE", help_heading = HEADING)]
    oidc_client_secret_file: Option<PathBuf>,

    /// The dashboard's public URL followed by /auth/callback
    #[arg(long, env = "PROBESCOPE_OIDC_REDIRECT_URL", value_name = "URL", value_parser = web_url, help_heading = HEADING)]
    oidc_redirect_url: Option<Url>,

    /// The claim that names the user
    #[arg(long, env = "PROBESCOPE_OIDC_USER_CLAIM", value_name = "CLAIM", default_value = "email", help_heading = HEADING)]
    oidc_user_claim: String,

    /// The claim that lists the user's groups; empty for none
    #[arg(long, env = "PROBESCOPE_OIDC_GROUPS_CLAIM", value_name = "CLAIM", default_value = "groups", help_heading = HEADING)]
    oidc_groups_claim: String,

    /// The scopes to ask for besides openid; may be repeated
    #[arg(long, env = "PROBESCOPE_OIDC_SCOPE", value_name = "SCOPE", value_delimiter = ',', default_value = "email,profile", help_heading = HEADING)]
    oidc_scope: Vec<String>,

    /// The certificate authorities of the provider, as PEM, in place of the system's
    #[arg(long, env = "PROBESCOPE_OIDC_CA_FILE", value_name = "FILE", help_heading = HEADING)]
    oidc_ca_file: Option<PathBuf>,

    /// Act with each user's own ID token, and impersonate nobody. The API server must trust the same issuer and client
    #[arg(long, env = "PROBESCOPE_OIDC_USE_ID_TOKEN", value_parser = BoolishValueParser::new(), help_heading = HEADING)]
    pub(super) oidc_use_id_token: bool,

    /// Holds the key that encrypts sessions, the same for every replica. Or set PROBESCOPE_COOKIE_KEY
    #[arg(long, env = "PROBESCOPE_COOKIE_KEY_FILE", value_name = "FILE", help_heading = HEADING)]
    cookie_key_file: Option<PathBuf>,

    /// How long a sign-in lasts, and so how long a change of groups can go unnoticed
    #[arg(long, env = "PROBESCOPE_SESSION_LIFETIME", value_name = "DURATION", default_value = "8h", value_parser = lifetime, help_heading = HEADING)]
    session_lifetime: Duration,
}

impl OidcFlags {
    pub(crate) fn names_a_provider(&self) -> bool {
        self.oidc_issuer.is_some()
    }

    pub(crate) fn settle(&self, prefixes: Prefixes, base_path: &str) -> Result<Oidc> {
        let (Some(issuer), Some(client_id), Some(redirect_url)) =
            (&self.oidc_issuer, &self.oidc_client_id, &self.oidc_redirect_url)
        else {
            bail!("--auth oidc needs --oidc-issuer, --oidc-client-id and --oidc-redirect-url");
        };
        let public_url = PublicUrl::new(redirect_url.clone(), base_path)?;
        let key = secret("PROBESCOPE_COOKIE_KEY", self.cookie_key_file.as_deref())?.context(
            "--auth oidc needs --cookie-key-file or PROBESCOPE_COOKIE_KEY; make a key with `openssl rand -base64 32`",
        )?;
        let audience = [issuer.as_str(), client_id, &self.oidc_user_claim, &self.oidc_groups_claim];
        // A session that holds no ID token must not outlive a change to --oidc-use-id-token.
        let audience = audience.join("\0") + if self.oidc_use_id_token { "\0id-token" } else { "" };
        let cookies = Cookies::new(&key, &audience, &public_url)?;
        let client_secret = secret("PROBESCOPE_OIDC_CLIENT_SECRET", self.oidc_client_secret_file.as_deref())?;
        let registration = Registration {
            issuer: issuer.clone(),
            client_id: ClientId::new(client_id.clone()),
            client_secret: client_secret.map(ClientSecret::new),
            redirect_url: RedirectUrl::from_url(redirect_url.clone()),
            scopes: self.oidc_scope.clone(),
            claims: ClaimNames {
                user: self.oidc_user_claim.clone(),
                groups: Some(self.oidc_groups_claim.clone()).filter(|name| !name.is_empty()),
            },
        };
        let authorities = self.oidc_ca_file.as_deref().map(read).transpose()?;
        let provider = Provider::new(registration, authorities.as_deref().map(str::as_bytes))?;
        Ok(Oidc {
            provider,
            public_url,
            cookies,
            prefixes,
            lifetime: self.session_lifetime,
            uses_id_token: self.oidc_use_id_token,
        })
    }
}

fn secret(variable: &str, file: Option<&Path>) -> Result<Option<String>> {
    let set = std::env::var(variable).ok().filter(|text| !text.trim().is_empty());
    ensure!(set.is_none() || file.is_none(), "{variable} is set, and a file is given for it too");
    Ok(file.map(read).transpose()?.or(set).map(|text| text.trim().to_owned()).filter(|text| !text.is_empty()))
}

fn read(file: &Path) -> Result<String> {
    std::fs::read_to_string(file).with_context(|| format!("cannot read {}", file.display()))
}

fn web_url(text: &str) -> Result<Url, String> {
    let url = Url::parse(text).ok().filter(|url| ["http", "https"].contains(&url.scheme()));
    url.ok_or_else(|| "expected an http or https URL".to_owned())
}

/// Parses the issuer URL, which needs https unless it is on loopback. An attacker who could change the provider's
/// answers in transit could sign in as anyone.
fn issuer(text: &str) -> Result<IssuerUrl, String> {
    let url = web_url(text)?;
    if url.scheme() != "https" && !url.host_str().is_some_and(is_loopback) {
        return Err("an issuer that is not on loopback needs https".to_owned());
    }
    IssuerUrl::new(text.to_owned()).map_err(|error| error.to_string())
}

fn lifetime(text: &str) -> Result<Duration, String> {
    let duration = text.trim().parse::<SignedDuration>().ok().and_then(|duration| Duration::try_from(duration).ok());
    let usable = duration.filter(|duration| (Duration::from_secs(1)..=MAX_SESSION_LIFETIME).contains(duration));
    usable.ok_or_else(|| "expected a duration from 1s to 720h, such as 8h or 30m".to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_issuer_keeps_its_spelling_and_needs_https_off_loopback() {
        for text in ["https://id.example", "https://id.example/realms/a/", "http://127.0.0.1:1", "http://localhost"] {
            assert_eq!(issuer(text).unwrap().as_str(), text);
        }
        assert!(["http://id.example", "http://localhost.example", "id.example"].iter().all(|url| issuer(url).is_err()));
    }

    #[test]
    fn a_lifetime_has_a_unit_and_bounds() {
        assert_eq!(lifetime("1h30m"), Ok(Duration::from_secs(5_400)));
        assert!(["8", "0s", "-1h", "721h"].iter().all(|text| lifetime(text).is_err()));
    }
}
