//! Talks to the identity provider. That happens only during a sign-in, so an outage of the provider does not end
//! sessions or block startup.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use health::Time;
use openidconnect::core::{
    CoreAuthenticationFlow, CoreClient, CoreClientAuthMethod, CoreGenderClaim, CoreIdToken, CoreProviderMetadata,
};
use openidconnect::url::Url;
use openidconnect::{
    AccessToken, AdditionalClaims, AuthType, AuthorizationCode, ClientId, ClientSecret, CsrfToken, EndpointMaybeSet,
    EndpointNotSet, EndpointSet, IssuerUrl, Nonce, OAuth2TokenResponse, PkceCodeChallenge, PkceCodeVerifier,
    RedirectUrl, Scope, SubjectIdentifier, TokenResponse, UserInfoClaims,
};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::claims::{ClaimNames, Claims};
use super::{Names, SignInError};
use crate::identity::jwt_claims;

const TIMEOUT: Duration = Duration::from_secs(10);
/// A key that the provider has withdrawn is trusted for no longer than this.
const DISCOVERY_LIFETIME: Duration = Duration::from_secs(300);

type Client =
    CoreClient<EndpointSet, EndpointNotSet, EndpointNotSet, EndpointNotSet, EndpointMaybeSet, EndpointMaybeSet>;

/// The client that probescope is registered as, and the scopes and claims that it asks for.
pub(crate) struct Registration {
    pub(crate) issuer: IssuerUrl,
    pub(crate) client_id: ClientId,
    pub(crate) client_secret: Option<ClientSecret>,
    pub(crate) redirect_url: RedirectUrl,
    pub(crate) scopes: Vec<String>,
    pub(crate) claims: ClaimNames,
}

pub(crate) struct Provider {
    registration: Registration,
    http: reqwest::Client,
    discovered: Mutex<Option<(Client, Instant)>>,
}

/// The secrets that tie the provider's answer to the request.
#[derive(Deserialize, Serialize)]
pub(super) struct Proof {
    nonce: Nonce,
    verifier: PkceCodeVerifier,
}

pub(super) struct IdToken {
    pub(super) text: String,
    pub(super) expires: Time,
}

#[derive(Debug, Deserialize, Serialize)]
struct OtherClaims(Claims);

impl AdditionalClaims for OtherClaims {}

impl Provider {
    /// Creates the provider. `authorities` holds PEM certificates, which replace the system's certificate authorities.
    pub(crate) fn new(registration: Registration, authorities: Option<&[u8]>) -> Result<Self> {
        // The provider can close an idle connection just as it is reused, and a code cannot be sent a second time.
        let unpooled = reqwest::Client::builder().pool_max_idle_per_host(0);
        let mut http = unpooled.timeout(TIMEOUT).redirect(reqwest::redirect::Policy::none());
        if let Some(pem) = authorities {
            let certificates = reqwest::Certificate::from_pem_bundle(pem).unwrap_or_default();
            ensure!(!certificates.is_empty(), "--oidc-ca-file holds no PEM certificate");
            http = certificates
                .into_iter()
                .fold(http.tls_built_in_root_certs(false), |builder, ca| builder.add_root_certificate(ca));
        }
        let http = http.build().context("cannot set up TLS for the identity provider")?;
        Ok(Self { registration, http, discovered: Mutex::new(None) })
    }

    /// Begins a sign-in. Returns the URL for the browser, the `state` that it will come back with, and the proof to
    /// keep.
    pub(super) async fn begin(&self) -> Result<(Url, CsrfToken, Proof)> {
        let client = self.client().await?;
        let (challenge, verifier) = PkceCodeChallenge::new_random_sha256();
        let scopes = self.registration.scopes.iter().filter(|scope| !["openid", ""].contains(&scope.as_str()));
        let (url, state, nonce) = client
            .authorize_url(CoreAuthenticationFlow::AuthorizationCode, CsrfToken::new_random, Nonce::new_random)
            .add_scopes(scopes.cloned().map(Scope::new))
            .set_pkce_challenge(challenge)
            .url();
        Ok((url, state, Proof { nonce, verifier }))
    }

    pub(super) async fn finish(
        &self,
        code: &str,
        Proof { nonce, verifier }: Proof,
    ) -> Result<(Names, IdToken), SignInError> {
        let client = self.client().await?;
        let exchange = client.exchange_code(AuthorizationCode::new(code.to_owned())).context("no token endpoint")?;
        let tokens = exchange.set_pkce_verifier(verifier).request_async(&self.http).await;
        let tokens = tokens.context("cannot exchange the code for a token")?;
        let token = tokens.id_token().context("the token endpoint sent no ID token")?;
        let (subject, claims) = match self.verify(&client, token, &nonce) {
            Ok(verified) => verified,
            // The provider may have a new key, so discovery is repeated.
            Err(_) => self.verify(&self.discover().await?, token, &nonce)?,
        };
        let wanted = &self.registration.claims;
        let more = match wanted.are_all_in(&claims) {
            true => Claims::new(),
            false => self.userinfo(&client, tokens.access_token(), subject).await?,
        };
        let expires = Time(claims.get("exp").and_then(Value::as_f64).unwrap_or_default() as i64);
        let names = wanted.read(&[&claims, &more]).map_err(SignInError::Refused)?;
        Ok((names, IdToken { text: token.to_string(), expires }))
    }

    fn verify(&self, client: &Client, token: &CoreIdToken, nonce: &Nonce) -> Result<(SubjectIdentifier, Claims)> {
        // Like the API server, this accepts a token that also has other audiences.
        let verifier = client.id_token_verifier().set_other_audience_verifier_fn(|_| true);
        let verified = token.claims(&verifier, nonce).context("the ID token is not valid")?;
        let party = verified.authorized_party();
        ensure!(party.is_none_or(|party| *party == self.registration.client_id), "the ID token is another client's");
        // The payload is parsed again, because the typed claims hold only the standard claims.
        Ok((verified.subject().clone(), jwt_claims(&token.to_string())?))
    }

    async fn userinfo(&self, client: &Client, token: &AccessToken, subject: SubjectIdentifier) -> Result<Claims> {
        let Ok(request) = client.user_info(token.clone(), Some(subject)) else { return Ok(Claims::new()) };
        let claims: UserInfoClaims<OtherClaims, CoreGenderClaim> =
            request.request_async(&self.http).await.context("the ID token lacks a claim, and userinfo failed")?;
        Ok(serde_json::from_value(serde_json::to_value(claims)?)?)
    }

    async fn client(&self) -> Result<Client> {
        let known = self.discovered.lock().clone().filter(|(_, at)| at.elapsed() < DISCOVERY_LIFETIME);
        match known {
            Some((client, _)) => Ok(client),
            None => self.discover().await,
        }
    }

    async fn discover(&self) -> Result<Client> {
        let Registration { issuer, client_id, client_secret, redirect_url, .. } = &self.registration;
        let metadata = CoreProviderMetadata::discover_async(issuer.clone(), &self.http).await;
        let metadata = metadata.with_context(|| format!("cannot discover {}", issuer.as_str()))?;
        let methods = metadata.token_endpoint_auth_methods_supported();
        let takes_basic = methods.is_none_or(|methods| methods.contains(&CoreClientAuthMethod::ClientSecretBasic));
        let client = CoreClient::from_provider_metadata(metadata, client_id.clone(), client_secret.clone())
            .set_redirect_uri(redirect_url.clone())
            .set_auth_type(if takes_basic { AuthType::BasicAuth } else { AuthType::RequestBody });
        *self.discovered.lock() = Some((client.clone(), Instant::now()));
        Ok(client)
    }
}
