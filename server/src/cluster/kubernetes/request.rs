//! Sends one request to the API server, with a deadline. kube's `Api` would hide the warnings and log unreadable
//! bodies. This module can be removed when `Api` returns the `Warning` headers and keeps env values out of its log.

use std::error::Error;
use std::fmt::Display;
use std::time::Duration;

pub(crate) use app::links::segment;
use axum::http::header::{CONTENT_TYPE, DATE, RETRY_AFTER, WARNING};
use axum::http::{Method, Request, Response};
use bytes::{Bytes, BytesMut};
use health::edit::escape_in_json;
use health::text::words;
use health::{Time, redact};
use http_body_util::BodyExt;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Status;
use k8s_openapi::jiff::fmt::rfc2822;
use kube::Client;
use kube::client::Body;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::cluster::{Cause, ClusterError};
use crate::index::Resource;

pub(crate) const DEADLINE: Duration = Duration::from_secs(15);
/// A response body may not pause for longer than this, whatever the deadline of the whole call is.
const BODY_IDLE_TIMEOUT: Duration = Duration::from_secs(15);
/// The size limit for all replies except lists, which are streamed. The largest reply is an OpenAPI document.
const REPLY_LIMIT: usize = 64 << 20;
const MESSAGE_LIMIT: usize = 600;

#[derive(Clone)]
pub(crate) struct Call {
    method: Method,
    path: String,
    query: Vec<(&'static str, String)>,
    body: Option<(&'static str, Vec<u8>)>,
    deadline: Duration,
}

pub(crate) struct Reply {
    pub(crate) body: Bytes,
    pub(crate) warnings: Vec<String>,
    /// The time of the reply, by the server's clock.
    pub(crate) date: Option<Time>,
}

pub(crate) fn collection_path(resource: Resource, namespace: Option<&str>) -> String {
    let (api_version, plural) = resource.api();
    api_path(&api_version, plural, namespace)
}

pub(super) fn api_path(api_version: &str, plural: &str, namespace: Option<&str>) -> String {
    let root = if api_version.contains('/') { "apis" } else { "api" };
    let scope = namespace.map(|namespace| format!("/namespaces/{}", segment(namespace))).unwrap_or_default();
    format!("/{root}/{api_version}{scope}/{plural}")
}

impl Call {
    pub(crate) fn get(path: String) -> Self {
        Self { method: Method::GET, path, query: Vec::new(), body: None, deadline: DEADLINE }
    }

    pub(crate) fn post(path: String, body: &impl Serialize) -> Self {
        Self::get(path).body(Method::POST, "application/json", body)
    }

    pub(crate) fn body(self, method: Method, content_type: &'static str, body: &impl Serialize) -> Self {
        Self { method, body: Some((content_type, as_go_writes(body).into_bytes())), ..self }
    }

    pub(crate) fn query(mut self, name: &'static str, value: impl Display) -> Self {
        self.query.push((name, value.to_string()));
        self
    }

    pub(crate) fn within(self, deadline: Duration) -> Self {
        Self { deadline, ..self }
    }

    pub(crate) async fn send(self, client: &Client) -> Result<Reply, ClusterError> {
        within(self.deadline, async {
            let response = self.open(client).await?;
            let headers = response.headers().get_all(WARNING).iter();
            let warnings = headers.filter_map(|header| warning_text(header.to_str().ok()?)).collect();
            let date = response.headers().get(DATE).and_then(|header| rfc2822::parse(header.to_str().ok()?).ok());
            let date = date.map(|date| Time(date.timestamp().as_second()));
            Ok(Reply { body: collect(response.into_body()).await?, warnings, date })
        })
        .await
    }

    /// Sends the request and returns the response with its body unread. The deadline covers only the response head.
    pub(crate) async fn open(self, client: &Client) -> Result<Response<Body>, ClusterError> {
        let mut request = Request::builder().method(self.method).uri(app::links::with_query(self.path, self.query));
        let mut body = Body::empty();
        if let Some((content_type, bytes)) = self.body {
            (request, body) = (request.header(CONTENT_TYPE, content_type), bytes.into());
        }
        let request = request.body(body).map_err(|error| ClusterError::refused(400, error.to_string()))?;
        within(self.deadline, async {
            let response = client.send(request).await.map_err(no_answer)?;
            if response.status().is_success() {
                return Ok(response);
            }
            let (head, body) = response.into_parts();
            let refusal = refusal(head.status.as_u16(), &collect(body).await.unwrap_or_default());
            let pause = head.headers.get(RETRY_AFTER).and_then(|header| header.to_str().ok());
            Err(pause.into_iter().fold(refusal, ClusterError::with_retry_after))
        })
        .await
    }
}

impl Reply {
    pub(crate) fn json<T: DeserializeOwned>(&self) -> Result<T, ClusterError> {
        serde_json::from_slice(&self.body).map_err(|_| unreadable())
    }
}

/// Returns the next chunk of the body, or `None` at its end.
pub(crate) async fn next_piece(body: &mut Body) -> Result<Option<Bytes>, ClusterError> {
    let stalled = |_| ClusterError::NoAnswer("the API server's reply stalled midway".to_owned());
    let frame = tokio::time::timeout(BODY_IDLE_TIMEOUT, body.frame()).await.map_err(stalled)?;
    Ok(frame.transpose().map_err(no_answer)?.map(|frame| frame.into_data().unwrap_or_default()))
}

async fn collect(mut body: Body) -> Result<Bytes, ClusterError> {
    let mut whole = BytesMut::new();
    while let Some(piece) = next_piece(&mut body).await? {
        if whole.len() + piece.len() > REPLY_LIMIT {
            return Err(ClusterError::NoAnswer(format!("the API server's reply is over {} MiB", REPLY_LIMIT >> 20)));
        }
        whole.extend_from_slice(&piece);
    }
    Ok(whole.freeze())
}

/// Serializes JSON with Go's escapes. The API server compares the strings of a JSON patch `test` in that form, so a
/// plain `&` would never match.
fn as_go_writes(body: &impl Serialize) -> String {
    let json = serde_json::to_string(body).unwrap_or_default();
    escape_in_json(&json, |character| matches!(character, '&' | '<' | '>' | '\u{2028}' | '\u{2029}'))
}

/// Returns the error for a reply that cannot be parsed. serde's own message is not used, as it could quote an env
/// value.
pub(crate) fn unreadable() -> ClusterError {
    ClusterError::NoAnswer("the reply was not the JSON that an API server sends".to_owned())
}

pub(crate) async fn within<T>(
    deadline: Duration,
    work: impl Future<Output = Result<T, ClusterError>>,
) -> Result<T, ClusterError> {
    let late = || ClusterError::NoAnswer(format!("the API server did not answer within {} s", deadline.as_secs()));
    tokio::time::timeout(deadline, work).await.unwrap_or_else(|_| Err(late()))
}

/// Builds an error from the innermost cause, which says what happened, such as "Connection refused".
pub(crate) fn no_answer(error: impl Error + 'static) -> ClusterError {
    let chain = std::iter::successors(Some(&error as &dyn Error), |error| Error::source(*error));
    ClusterError::NoAnswer(format!("the API server cannot be reached: {}", chain.last().unwrap_or(&error)))
}

pub(crate) fn refusal(code: u16, body: &[u8]) -> ClusterError {
    let status: Status = serde_json::from_slice(body).unwrap_or_default();
    let causes = status.details.and_then(|details| details.causes).unwrap_or_default().into_iter().map(|cause| Cause {
        field: cause.field.unwrap_or_default(),
        message: without_objects(&cause.message.unwrap_or_default()),
    });
    let message = match status.message {
        _ if code == 401 => "the API server rejected the credentials (401): sign in to the cluster again".to_owned(),
        Some(message) => without_objects(&message),
        None if code == 429 => "the API server is throttling requests (429)".to_owned(),
        None => format!("the API server answered with status {code}"),
    };
    ClusterError::Refused { code, message, causes: causes.collect() }
}

/// Redacts a message. A rejection can quote a whole object, so if it mentions env, everything between the outer braces
/// is removed.
fn without_objects(message: &str) -> String {
    let quotes_env = ["env\"", "env\\", "Env:", "env:"].iter().any(|mark| message.contains(mark));
    let trimmed = match (message.find(['{', '[']), message.rfind(['}', ']'])) {
        (Some(start), end) if quotes_env => {
            format!("{}…{}", &message[..start], end.filter(|end| *end > start).map_or("", |end| &message[end + 1..]))
        }
        _ => message.to_owned(),
    };
    words::shorten(&redact::text(&trimmed), MESSAGE_LIMIT)
}

/// Extracts the text from a `Warning` header of the form `299 - "text"`.
fn warning_text(header: &str) -> Option<String> {
    let quoted = header.get(header.find('"')?..=header.rfind('"')?)?;
    serde_json::from_str::<String>(quoted).ok().map(|text| without_objects(&text))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rejection_that_quotes_the_object_loses_its_env() {
        let message = r#"patch: Invalid value: "{\"spec\":{\"env\":[{\"name\":\"DB\",\"value\":\"hunter2\"}]}}": strict decoding error"#;
        assert_eq!(without_objects(message), r#"patch: Invalid value: "…": strict decoding error"#);
    }

    #[test]
    fn a_rejection_without_env_is_kept_whole() {
        let message = "spec.containers[0].livenessProbe.httpGet.port: Invalid value: 0: must be between 1 and 65535";
        assert_eq!(without_objects(message), message);
    }

    #[test]
    fn a_warning_header_is_unquoted() {
        assert_eq!(warning_text(r#"299 - "unknown field \"a.b\"""#).as_deref(), Some(r#"unknown field "a.b""#));
        assert_eq!(warning_text("299"), None);
    }
}
