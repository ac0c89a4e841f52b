//! Sends requests with a caller's own token, so that nobody is impersonated.

use axum::http::HeaderValue;
use axum::http::header::AUTHORIZATION;
use k8s_openapi::api::authentication::v1::{TokenReview, TokenReviewSpec};
use kube::config::AuthInfo;
use kube::{Client, Config};

use super::connection::Session;
use super::person::{own_name, with_headers};
use super::request::{Call, no_answer};
use crate::cluster::ClusterError;
use crate::identity::{BearerToken, Identity};

const ANONYMOUS: &str = "system:anonymous";

pub(super) async fn review(client: &Client, token: &BearerToken) -> Result<Option<Identity>, ClusterError> {
    let spec = TokenReviewSpec { token: Some(token.0.clone()), audiences: None };
    let question = TokenReview { spec, ..Default::default() };
    let call = Call::post("/apis/authentication.k8s.io/v1/tokenreviews".to_owned(), &question);
    let status = call.send(client).await?.json::<TokenReview>()?.status;
    let user = status.filter(|status| status.authenticated == Some(true)).and_then(|status| status.user);
    Ok(user.and_then(|user| Some(Identity::of_token(token.clone(), user.username?, user.groups.unwrap_or_default()))))
}

/// Returns a client whose requests carry `token`, and none of probescope's own credentials.
pub(super) async fn client(session: Session, token: &BearerToken) -> Result<Client, ClusterError> {
    let anonymous = session.anonymous.get_or_try_init(|| without_credentials(&session.config)).await?;
    let value = HeaderValue::try_from(format!("Bearer {}", token.0));
    let mut value = value.map_err(|_| ClusterError::refused(403, "your token cannot be sent to the cluster"))?;
    value.set_sensitive(true);
    Ok(with_headers(anonymous.clone(), vec![(AUTHORIZATION, value)]))
}

/// A proxy such as `kubectl proxy` can add a client certificate, which the API server prefers to a token. Every caller
/// would then have the proxy's rights, so the new client must first prove to be anonymous.
async fn without_credentials(config: &Config) -> Result<Client, ClusterError> {
    let mut config = config.clone();
    config.auth_info = AuthInfo::default();
    let client = Client::try_from(config).map_err(no_answer)?;
    match own_name(&client).await {
        Ok(name) if name != ANONYMOUS => Err(ClusterError::refused(
            403,
            "probescope cannot act with your token: it reaches the API server through a proxy that adds credentials",
        )),
        Ok(_) | Err(ClusterError::Refused { code: 401 | 403, .. }) => Ok(client),
        Err(error) => Err(error),
    }
}

/// Rewrites a 401, which is about the caller's token and not about probescope's credentials.
pub(super) fn explain(error: ClusterError) -> ClusterError {
    match error.code() {
        Some(401) => ClusterError::refused(
            401,
            "the API server does not accept your token. It has expired, or the API server does not trust its issuer \
             and its audience",
        ),
        _ => error,
    }
}
