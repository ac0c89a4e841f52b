//! Sends an error as JSON under `/api`, and as a page elsewhere.

use app::links;
use app::pages::NoticePage;
use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::http::header::{ALLOW, CONTENT_TYPE};
use axum::middleware::Next;
use axum::response::Response;

use super::App;
use super::context::RequestScope;
use super::error::{Failure, explain};
use crate::identity::Caller;
use crate::service::Focus;

/// Renders a [`Failure`] as JSON or as a page. It also adds a body to errors from the router and other middleware.
pub(crate) async fn present(State(app): State<App>, request: Request, next: Next) -> Response {
    let wants_json = request.uri().path().starts_with("/api/");
    let (parts, body) = request.into_parts();
    let caller = parts.extensions.get::<Caller>().cloned();
    let scope = RequestScope::of(&parts, &app, Focus::Status).ok();
    let scope = scope.or_else(|| RequestScope::new(&app, caller?, None, Focus::Status).ok());
    let mut response = next.run(Request::from_parts(parts, body)).await;
    let status = response.status();
    let is_page = response
        .headers()
        .get(CONTENT_TYPE)
        .is_some_and(|content_type| content_type.as_bytes().starts_with(b"text/html"));
    let failure = match response.extensions_mut().remove::<Failure>() {
        Some(failure) => failure,
        None if is_page || !(status.is_client_error() || status == StatusCode::INTERNAL_SERVER_ERROR) => {
            return response;
        }
        None => Failure::new(status, explain(status)),
    };
    let mut presented = match scope.filter(|_| !wants_json) {
        Some(scope) => {
            let context = scope.authorize().await;
            let title = status.canonical_reason().unwrap_or("Error").to_owned();
            let link = ("See all workloads".to_owned(), app::pages::in_scope(&context.site(), links::home));
            context.show(status, &NoticePage { title, message: failure.message().to_owned(), link })
        }
        None => failure.json(),
    };
    presented.headers_mut().extend(response.headers_mut().remove(ALLOW).map(|methods| (ALLOW, methods)));
    presented
}
