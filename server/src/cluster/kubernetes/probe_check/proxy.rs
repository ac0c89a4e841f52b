//! Sends HTTP through the API server's proxy, which connects to the pod's address as the kubelet does.

use axum::http::Request;
use health::probe_check::{self, Answer, Fault};
use health::redact::Unredacted;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Status;
use kube::Client;
use kube::client::Body;
use tokio::time::{Instant, timeout_at};

use super::super::pod_path;
use super::super::request::{no_answer, refusal, segment};
use super::http;
use crate::cluster::{Attempt, Attempted, ClusterError};

const UNREACHED: &str = "error trying to reach service: ";

/// Sends the request. [`probe_check::Request::transport`] must have chosen the proxy for it, or its path could escape the
/// pod's proxy path.
pub(crate) async fn get(
    client: &Client,
    attempt: &Attempt<'_>,
    request: &probe_check::Request,
) -> Result<Attempted, ClusterError> {
    let scheme = if request.https { "https:" } else { "" };
    let root = format!("{}{scheme}{}:{}/proxy", pod_path(attempt.namespace, ""), segment(attempt.pod), request.port);
    let builder = Request::get(format!("{root}{}", request.target));
    let builder = request.headers.iter().fold(builder, |builder, (name, value)| builder.header(name, value));
    let sent = builder.body(Body::empty()).map_err(|error| ClusterError::refused(400, error.to_string()))?;
    let start = Instant::now();
    let deadline = start + attempt.max_wait;
    let answer = match timeout_at(deadline, client.send(sent)).await {
        Ok(response) => http::read(response.map_err(no_answer)?, deadline).await,
        Err(_) => Answer::Fault(Fault::TimedOut),
    };
    let answer = match answer {
        Answer::Http { status, location, body } => match said_by_api_server(status, body.expose_secrets())? {
            Some(fault) => Answer::Fault(fault),
            None => {
                let location = location.map(|location| as_the_pod_sent(location, &root, attempt.host, request.port));
                Answer::Http { status, location, body }
            }
        },
        other => other,
    };
    Ok(Attempted { answer: Unredacted::new(answer), took: start.elapsed() })
}

/// Tells the API server's own errors from the pod's answers, which arrive the same way. Returns `None` if the pod
/// answered.
fn said_by_api_server(code: u16, body: &[u8]) -> Result<Option<Fault>, ClusterError> {
    // The body parses only if it has `kind: Status` or no kind at all.
    let Ok(Status { status: Some(status), message: Some(message), code: Some(_), details, .. }) =
        serde_json::from_slice(body)
    else {
        return Ok(None);
    };
    // The kind is `users` or `groups` when impersonation is refused.
    let is_about_rights =
        details.is_some_and(|details| matches!(details.kind.as_deref(), Some("pods" | "users" | "groups")));
    match (code, message.strip_prefix(UNREACHED)) {
        _ if status != "Failure" => Ok(None),
        (500.., Some(cause)) => Ok(Some(fault(cause))),
        (403 | 404, _) if is_about_rights => Err(refusal(code, body)),
        (400 | 429 | 500.., _) => Ok(Some(Fault::NoWay(message))),
        _ => Ok(None),
    }
}

fn fault(cause: &str) -> Fault {
    // Text after a quotation mark comes from the pod, so it is ignored.
    let own_words = cause.split('"').next().unwrap_or_default();
    let says = |phrases: &[&str]| phrases.iter().any(|phrase| own_words.contains(phrase));
    if says(&["connection refused"]) {
        Fault::Refused
    } else if says(&["does not look like a TLS handshake", "HTTP response to HTTPS client"]) {
        Fault::NotTls
    } else if says(&["malformed HTTP", "EOF", "connection reset", "tls: "]) {
        Fault::Broken(cause.to_owned())
    } else {
        Fault::NoWay(cause.to_owned())
    }
}

/// Restores the pod's own `Location`. The proxy adds its path as a prefix to a redirect within the pod.
fn as_the_pod_sent(location: Unredacted, root: &str, host: &str, port: u16) -> Unredacted {
    match location.expose_secrets().split_once(root).filter(|(origin, _)| !origin.contains(['?', '#'])) {
        Some((origin, rest)) => {
            let slash = if rest.starts_with('/') { "" } else { "/" };
            let origin = origin.split_once("://").map(|(scheme, _)| format!("{scheme}://{host}:{port}"));
            Unredacted::new(format!("{}{slash}{rest}", origin.unwrap_or_default()))
        }
        None => location,
    }
}
