//! Serves the two routes of a sign-in: the redirect to the provider, and the callback.

use std::sync::Arc;
use std::time::Duration;

use anyhow::anyhow;
use app::links;
use axum::Router;
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::get;
use health::Seconds;
use serde::{Deserialize, Serialize};

use super::cookies::Slot;
use super::provider::Proof;
use super::public_url::CALLBACK;
use super::{Oidc, SignInError, SignedIn};
use crate::http::extract::Pairs;
use crate::http::sign_in::Gate;

const ATTEMPT_LIFETIME: Duration = Duration::from_secs(30 * 60);

type Shared = State<(Arc<Gate>, Arc<Oidc>)>;

#[derive(Deserialize, Serialize)]
struct Attempt {
    proof: Proof,
    return_url: String,
}

pub(in crate::http::sign_in) fn routes<S>(gate: Arc<Gate>, oidc: Arc<Oidc>) -> Router<S> {
    Router::new().route("/auth/sign-in", get(begin)).route(CALLBACK, get(finish)).with_state((gate, oidc))
}

async fn begin(State((gate, oidc)): Shared, query: Pairs) -> Response {
    let return_url = oidc.public_url.of(query.get("then").unwrap_or("/"));
    let (url, state, proof) = match oidc.provider.begin().await {
        Ok(begun) => begun,
        Err(error) => return failed(&gate, error.into(), Some(return_url)),
    };
    let attempt = Attempt { proof, return_url };
    let cookie = oidc.cookies.write(Slot::Attempt(state.secret()), &attempt, crate::clock::now(), ATTEMPT_LIFETIME);
    (cookie, Redirect::to(url.as_str())).into_response()
}

async fn finish(State((gate, oidc)): Shared, headers: HeaderMap, query: Pairs) -> Response {
    let slot = Slot::Attempt(query.get("state").unwrap_or_default());
    let Some((Attempt { proof, return_url }, _)) = oidc.cookies.read(&headers, slot, crate::clock::now()) else {
        return failed(&gate, SignInError::UnknownAttempt, None);
    };
    let mut response = match open_session(&oidc, &query, proof).await {
        Ok(session) => (session, Redirect::to(&return_url)).into_response(),
        Err(error) => failed(&gate, error, Some(return_url)),
    };
    for (name, value) in &oidc.cookies.clear(slot) {
        response.headers_mut().append(name, value.clone());
    }
    response
}

async fn open_session(oidc: &Oidc, query: &Pairs, proof: Proof) -> Result<HeaderMap, SignInError> {
    let Some(code) = query.get("code") else {
        let reason = query.get("error_description").or(query.get("error")).unwrap_or("it gave no reason");
        return Err(SignInError::Refused(format!("The identity provider did not sign you in: {reason}")));
    };
    let (names, id_token) = oidc.provider.finish(code, proof).await?;
    let now = crate::clock::now();
    let id_token = oidc.uses_id_token.then_some(id_token);
    // No refresh token is kept, because two replicas could spend it at once. So the session ends with the ID token.
    let lifetime = match id_token.as_ref().map(|token| token.expires - now) {
        None => oidc.lifetime,
        Some(left) if left <= Seconds::ZERO => return Err(anyhow!("the ID token has no time left").into()),
        Some(left) => oidc.lifetime.min(left.duration()),
    };
    let signed_in = SignedIn { names, id_token: id_token.map(|token| token.text) };
    let identity = oidc.identity(&signed_in)?;
    let session = oidc.cookies.write(Slot::Session, &signed_in, now, lifetime).ok_or_else(|| {
        SignInError::Refused(format!(
            "Your {} groups are more than a browser's cookies hold. \
             The identity provider's administrator can have it send only those that the cluster uses.",
            signed_in.names.groups.len()
        ))
    })?;
    tracing::info!(user = identity.user(), groups = identity.groups().len(), "signed in");
    Ok(session)
}

/// Shows a failed sign-in. "Try again" opens the requested page, which starts a new sign-in if one is still needed.
fn failed(gate: &Gate, error: SignInError, return_url: Option<String>) -> Response {
    let (status, reason) = match &error {
        SignInError::Provider(cause) => (StatusCode::BAD_GATEWAY, format!("{cause:#}")),
        SignInError::UnknownAttempt => (StatusCode::BAD_REQUEST, error.to_string()),
        SignInError::Refused(reason) => (StatusCode::FORBIDDEN, reason.clone()),
    };
    tracing::warn!(reason, "a sign-in failed");
    let again = gate.link("Try again", || return_url.unwrap_or_else(links::home));
    gate.show(status, "Sign-in failed", &error.to_string(), again)
}
