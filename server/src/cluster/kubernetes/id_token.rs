//! Reads the ID token of a kubeconfig's `auth-provider: oidc`. An issuer may accept a refresh token only once, so the
//! new one must be written to the kubeconfig under kubectl's lock. For that reason, only kubectl ever renews the token.

use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use health::text::words;
use health::{Seconds, Time, redact};
use kube::config::AuthInfo;
use serde_json::Value;
use tokio::process::Command;
use tokio::time::timeout;

use super::Kubeconfig;
use super::login_plugin::Credential;
use crate::clock::now;
use crate::identity::jwt_claims;

/// kubectl renews a token that expires within this many seconds.
const KUBECTL_MARGIN: Seconds = Seconds(10);
const KUBECTL_TIMEOUT: Duration = Duration::from_secs(30);
const MESSAGE_LIMIT: usize = 600;
const ADVICE: &str = "Run any kubectl command to renew it, or log in again";

/// Several contexts can share one user, and two renewals at once would send the same refresh token twice.
static RENEWAL: tokio::sync::Mutex<()> = tokio::sync::Mutex::const_new(());

pub(super) fn is_used_by(user: &AuthInfo) -> bool {
    user.auth_provider.as_ref().is_some_and(|provider| provider.name == "oidc")
}

/// Returns the kubeconfig's ID token, after kubectl has renewed it if it had expired.
pub(super) async fn current(kubeconfig: &Kubeconfig) -> Result<Credential> {
    let _turn = RENEWAL.lock().await;
    if let Some(credential) = valid_token(kubeconfig).await? {
        return Ok(credential);
    }
    let expired = |reason| anyhow!("the kubeconfig's ID token has expired, and {reason:#}. {ADVICE}");
    let renewal = renew(kubeconfig).await;
    match valid_token(kubeconfig).await? {
        Some(credential) => Ok(credential),
        None => Err(expired(renewal.err().unwrap_or_else(|| anyhow!("kubectl did not renew it")))),
    }
}

async fn valid_token(kubeconfig: &Kubeconfig) -> Result<Option<Credential>> {
    let provider = kubeconfig.load().await?.auth_info.auth_provider;
    let token = provider.and_then(|mut provider| provider.config.remove("id-token")).filter(|token| !token.is_empty());
    let credential = token.map(|token| Credential::of_token(expiry(&token), token));
    Ok(credential.filter(|credential| credential.expires.is_none_or(|expires| expires - now() >= KUBECTL_MARGIN)))
}

/// Reads the claim `exp`. The signature is not checked, because the API server decides whether the token is valid.
fn expiry(token: &str) -> Option<Time> {
    let claims: Value = jwt_claims(token).ok()?;
    claims["exp"].as_u64().and_then(|seconds| u32::try_from(seconds).ok()).map(|seconds| Time(seconds.into()))
}

async fn renew(kubeconfig: &Kubeconfig) -> Result<()> {
    // kubectl would spend the refresh token first, and only then find that it cannot save the new one.
    if let Some(file) = kubeconfig.file_of_user() {
        let opened = std::fs::OpenOptions::new().append(true).open(file);
        opened.with_context(|| format!("a new one could not be saved in {}", file.display()))?;
    }
    let flags = kubeconfig.cluster_flags();
    let mut kubectl = Command::new("kubectl");
    kubectl
        .args(flags.kubeconfig.map(|file| format!("--kubeconfig={file}")))
        .args(flags.context.map(|context| format!("--context={context}")))
        .args(["get", "--raw", "/version"])
        .stdin(Stdio::null());
    // A slow kubectl is never killed, because it may hold a new refresh token that it has not saved yet.
    let output = timeout(KUBECTL_TIMEOUT, kubectl.output()).await.map_err(|_| anyhow!("kubectl has not answered"))?;
    let output = output.context("kubectl cannot be run")?;
    let said = words::shorten(&redact::text(String::from_utf8_lossy(&output.stderr).trim()), MESSAGE_LIMIT);
    ensure!(output.status.success(), "kubectl failed: {said}");
    Ok(())
}
