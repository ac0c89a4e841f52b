//! Builds the responses to a request whose caller is unknown.

use std::sync::Arc;

use app::links;
use app::pages::{NextStep, in_scope};
use axum::extract::{Request, State};
use axum::http::header::{ALLOW, CONTENT_TYPE, REFERER};
use axum::http::{Method as Verb, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Redirect, Response};

use super::oidc::Oidc;
use super::{Gate, leave_for};
use crate::http::BODY_LIMIT;
use crate::http::error::{Failure, explain};

/// This is far more fields than any form has. It limits the size of the page that an unknown caller can request.
const FIELD_LIMIT: usize = 50_000;
const NOT_SIGNED_IN: &str = "You are not signed in";

pub(crate) async fn turn_away(gate: &Gate, request: Request, reason: &str) -> Response {
    if is_api(&request) {
        Failure::new(StatusCode::UNAUTHORIZED, reason).json()
    } else if is_form(&request) {
        keep_draft(gate, request).await
    } else if let Some(oidc) = gate.sign_in.oidc().filter(|_| opens_a_page(&request)) {
        send_to_sign_in(gate, oidc, &request, reason)
    } else {
        gate.show(StatusCode::UNAUTHORIZED, NOT_SIGNED_IN, reason, NextStep::None)
    }
}

/// Answers with 403, for a caller who is known and whom signing in would not help.
pub(crate) fn forbid(gate: &Gate, request: &Request, reason: &str) -> Response {
    if is_api(request) {
        Failure::new(StatusCode::FORBIDDEN, reason).json()
    } else {
        gate.show(StatusCode::FORBIDDEN, "This dashboard is not yours", reason, NextStep::None)
    }
}

/// Sends the browser to sign in on the public host. The provider returns to that host, so the cookies must be set
/// there.
fn send_to_sign_in(gate: &Gate, oidc: &Oidc, request: &Request, reason: &str) -> Response {
    let url = oidc.public_url.origin() + &in_scope(&gate.site, || links::sign_in(route_of(request)));
    let may_be_a_form = request.uri().query().is_some() && request.headers().contains_key(REFERER);
    if !may_be_a_form {
        return Redirect::to(&url).into_response();
    }
    leave_for(&url, gate.show(StatusCode::UNAUTHORIZED, NOT_SIGNED_IN, reason, gate.link("Sign in", || url.clone())))
}

/// Returns the draft inside the user's page, so that no replica has to remember it.
async fn keep_draft(gate: &Gate, request: Request) -> Response {
    let action = format!("{}{}", gate.site.base_path, route_of(&request));
    let Ok(body) = axum::body::to_bytes(request.into_body(), BODY_LIMIT).await else {
        return plain(gate, StatusCode::PAYLOAD_TOO_LARGE);
    };
    // Removing `action=apply` turns an Apply into a review, which the user must confirm again after signing in.
    let fields = form_urlencoded::parse(&body).filter(|(name, value)| !(name == "action" && value == "apply"));
    let fields: Vec<_> = fields.map(|(name, value)| (name.into(), value.into())).take(FIELD_LIMIT + 1).collect();
    if fields.len() > FIELD_LIMIT {
        return plain(gate, StatusCode::PAYLOAD_TOO_LARGE);
    }
    let message = "Your session has ended, so nothing was changed. This page holds your draft: \
                   leave it open, sign in, and come back to it.";
    gate.show(StatusCode::UNAUTHORIZED, "Sign in to continue", message, NextStep::Draft { action, fields })
}

/// Adds a body to the errors that occur before the caller is identified.
pub(crate) async fn present(State(gate): State<Arc<Gate>>, request: Request, next: Next) -> Response {
    let wants_json = is_api(&request);
    let mut response = next.run(request).await;
    let status = response.status();
    let is_failure = status.is_client_error() || status == StatusCode::INTERNAL_SERVER_ERROR;
    let content_type = response.headers().get(CONTENT_TYPE);
    if !is_failure || content_type.is_some_and(|content_type| !content_type.as_bytes().starts_with(b"text/plain")) {
        return response;
    }
    let mut presented = if wants_json { Failure::new(status, explain(status)).json() } else { plain(&gate, status) };
    presented.headers_mut().extend(response.headers_mut().remove(ALLOW).map(|methods| (ALLOW, methods)));
    presented
}

fn plain(gate: &Gate, status: StatusCode) -> Response {
    let title = status.canonical_reason().unwrap_or("Error");
    gate.show(status, title, &explain(status), gate.link("See all workloads", links::home))
}

fn route_of(request: &Request) -> &str {
    request.uri().path_and_query().map_or("/", |route| route.as_str())
}

pub(super) fn is_api(request: &Request) -> bool {
    request.uri().path().starts_with("/api/")
}

/// Returns whether the request opens a page, since only a page can complete a sign-in. Browsers send `Sec-Fetch-Dest`
/// only over https, so the path is checked too.
fn opens_a_page(request: &Request) -> bool {
    let segments: Vec<&str> = request.uri().path().split('/').skip(1).take(6).collect();
    let is_for_a_program = matches!(
        segments[..],
        ["live", ..] | ["workloads", _, _, _, .., "live"] | ["auth", "session"] | ["metrics" | "favicon.ico"]
    );
    let destination = request.headers().get("sec-fetch-dest");
    request.method() == Verb::GET
        && !is_for_a_program
        && destination.is_none_or(|destination| destination == "document")
}

fn is_form(request: &Request) -> bool {
    let content_type = request.headers().get(CONTENT_TYPE);
    request.method() == Verb::POST
        && request.uri().path().starts_with("/workloads/")
        && content_type
            .is_some_and(|content_type| content_type.as_bytes().starts_with(b"application/x-www-form-urlencoded"))
}
