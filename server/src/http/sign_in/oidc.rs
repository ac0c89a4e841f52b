//! Implements `--auth oidc` with the authorization code flow. All its state is in the browser's cookies, so any replica
//! can handle any step.

mod claims;
mod cookies;
mod provider;
mod public_url;
mod steps;

use std::time::{Duration, Instant};

use axum::http::HeaderMap;
use serde::{Deserialize, Serialize};

pub(crate) use self::claims::ClaimNames;
pub(crate) use self::cookies::Cookies;
use self::cookies::Slot;
pub(crate) use self::provider::{Provider, Registration};
pub(crate) use self::public_url::PublicUrl;
pub(super) use self::steps::routes;
use super::Prefixes;
use crate::identity::{BearerToken, Identity};

pub(crate) struct Oidc {
    pub(crate) provider: Provider,
    pub(crate) public_url: PublicUrl,
    pub(crate) cookies: Cookies,
    pub(crate) prefixes: Prefixes,
    pub(crate) lifetime: Duration,
    /// Whether the session keeps the user's ID token, to send it to the API server.
    pub(crate) uses_id_token: bool,
}

/// The user and group names as the provider gives them, with no prefix.
#[derive(Debug, Deserialize, PartialEq, Serialize)]
struct Names {
    user: String,
    groups: Vec<String>,
}

/// The contents of a session's cookies.
#[derive(Deserialize, Serialize)]
struct SignedIn {
    #[serde(flatten)]
    names: Names,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    id_token: Option<String>,
}

/// The reason why a sign-in failed.
#[derive(Debug, thiserror::Error)]
enum SignInError {
    /// The provider failed. The cause is logged, but not shown to the user.
    #[error("The identity provider did not answer as it should. probescope's log says why.")]
    Provider(#[from] anyhow::Error),
    #[error("This sign-in is too old, was used already, or was begun in another browser. It also needs cookies.")]
    UnknownAttempt,
    #[error("{0}")]
    Refused(String),
}

impl Oidc {
    pub(super) fn identify(&self, headers: &HeaderMap) -> Option<(Identity, Instant)> {
        let (signed_in, left) = self.cookies.read(headers, Slot::Session, crate::clock::now())?;
        Some((self.identity(&signed_in).ok()?, Instant::now().checked_add(left)?))
    }

    fn identity(&self, SignedIn { names, id_token }: &SignedIn) -> Result<Identity, SignInError> {
        let identity = self.prefixes.identity(&names.user, names.groups.iter().map(String::as_str));
        let identity = identity.map_err(|error| SignInError::Refused(error.to_string()))?;
        Ok(identity.with_token(id_token.clone().map(BearerToken)))
    }

    /// Returns the encrypted session cookie, which differs for each sign-in.
    pub(super) fn sealed_session(&self, headers: &HeaderMap) -> String {
        self.cookies.sealed(headers, Slot::Session)
    }

    pub(super) fn end_session(&self) -> HeaderMap {
        self.cookies.clear(Slot::Session)
    }
}
