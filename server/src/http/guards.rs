//! Stops other web sites from using the dashboard through the user's browser.

use std::net::IpAddr;
use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::http::header::{self, HeaderName, HeaderValue};
use axum::http::uri::Authority;
use axum::middleware::Next;
use axum::response::Response;

use super::error::Failure;

const POLICY: &str = "default-src 'none'; script-src 'self' 'wasm-unsafe-eval'; style-src 'self'; img-src 'self'; \
                      connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'";

/// Stops DNS rebinding, which needs a host name that the attacker controls. An IP address cannot be rebound.
pub(crate) async fn allowed_host(State(allowed): State<Arc<[String]>>, request: Request, next: Next) -> Response {
    let header = request.headers().get(header::HOST).and_then(|host| Authority::try_from(host.as_bytes()).ok());
    let authority = header.or_else(|| request.uri().authority().cloned());
    let host = authority.as_ref().map_or("", Authority::host);
    let is_named = |name: &str| {
        Authority::try_from(name.trim()).is_ok_and(|authority| authority.host().eq_ignore_ascii_case(host))
    };
    if host.trim_matches(['[', ']']).parse::<IpAddr>().is_ok()
        || is_named("localhost")
        || allowed.iter().any(|name| is_named(name))
    {
        return next.run(request).await;
    }
    // The reply is always JSON, because an error page would reveal the cluster's name.
    Failure::new(StatusCode::FORBIDDEN, "This Host is not allowed. To add it, start probescope with --allow-host.")
        .json()
}

pub(crate) async fn security_headers(mut response: Response) -> Response {
    let headers = response.headers_mut();
    for (name, value) in [
        (header::CONTENT_SECURITY_POLICY, POLICY),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::REFERRER_POLICY, "same-origin"),
        (HeaderName::from_static("cross-origin-resource-policy"), "same-origin"),
        // Pages are not cached, because they can hold credentials and are out of date at once.
        (header::CACHE_CONTROL, "no-store"),
    ] {
        headers.entry(name).or_insert(HeaderValue::from_static(value));
    }
    response
}
