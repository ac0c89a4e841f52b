//! Runs an investigation for a page or for the API. Only a POST sends anything to a pod.
//!
//! The page is sent piece by piece, so it shows progress without JavaScript. A client cancels by closing the connection.

use std::convert::Infallible;
use std::future::ready;
use std::time::Duration;

use app::pages::{InvestigationPage, InvestigationPiece, InvestigationStage};
use axum::Json;
use axum::body::{Body, Bytes};
use axum::http::StatusCode;
use axum::http::header::CONTENT_ENCODING;
use axum::response::{Html, IntoResponse, Response};
use futures::{StreamExt, stream};
use health::Key;
use health::view::Investigation;
use serde::Deserialize;
use tokio::time::timeout;
use utoipa::ToSchema;

use super::context::{RequestContext, history_header};
use super::error::{ErrorBody, Failure};
use super::extract::{InCluster, Pairs, Target, WorkloadPath};
use super::stream::ended;
use crate::service::clues;
use crate::service::investigation::{self, LONGEST_BACK_OFF, Request, Update};

const DEFAULT_WAIT_SECONDS: u32 = 60;
const MAX_WAIT_SECONDS: u32 = 600;
/// A proxy closes a connection that is silent for long, so a waiting page gets a blank this often.
const KEEP_ALIVE: Duration = Duration::from_secs(10);

#[derive(Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct InvestigationRequest {
    /// How many seconds to wait for a container to run. The default is 60, and the limit is 600.
    wait: Option<u32>,
    /// The `pod` of one of the diagnoses. The default is that of the first.
    pod: Option<String>,
}

/// Send a few requests to a failing pod, to find out why its probes fail.
#[utoipa::path(post, path = "/api/v1/workloads/{namespace}/{kind}/{name}/investigation", request_body = InvestigationRequest,
    params(WorkloadPath, InCluster),
    responses(
        (status = OK, description = "The checks and the diagnoses. A check that could not be made says why", body = Investigation),
        (status = BAD_REQUEST, description = "The body is wrong", body = ErrorBody),
        (status = FORBIDDEN, description = "The caller may not read the workload", body = ErrorBody),
        (status = NOT_FOUND, description = "There is no such workload", body = ErrorBody),
        (status = SERVICE_UNAVAILABLE, description = "Too many investigations are running, or probescope is stopping", body = ErrorBody),
    ))]
pub(crate) async fn investigate(Target(context, key): Target, body: Bytes) -> Result<Json<Investigation>, Failure> {
    let body = if body.is_empty() { Ok(InvestigationRequest::default()) } else { serde_json::from_slice(&body) };
    let InvestigationRequest { wait, pod } =
        body.map_err(|error| Failure::bad_request(format!("The body cannot be read: {error}.")))?;
    let wait = wait.unwrap_or(DEFAULT_WAIT_SECONDS);
    if wait > MAX_WAIT_SECONDS {
        return Err(
            Failure::bad_request(format!("wait may be at most {MAX_WAIT_SECONDS} seconds.")).at("wait".to_owned())
        );
    }
    let updates =
        investigation::start(&context.authorized, &key, Request { pod, wait: Duration::from_secs(wait.into()) })?;
    let mut updates = updates.take_until(ended(context.scope.app.stopping.clone(), &context.scope.caller)).boxed();
    while let Some(update) = updates.next().await {
        if let Update::Finished(result) = update {
            return Ok(Json(investigation::for_caller(&context.authorized, &key, result?).await));
        }
    }
    Err(Failure::new(StatusCode::SERVICE_UNAVAILABLE, "The investigation was stopped. Try again."))
}

/// Read the checks of the last investigation. It sends nothing to a pod.
#[utoipa::path(get, path = "/api/v1/workloads/{namespace}/{kind}/{name}/investigation",
    params(WorkloadPath, InCluster,
        ("pod" = Option<String>, Query, description = "The pod that was investigated. The default is the last one")),
    responses(
        (status = OK, description = "The kept checks and the present diagnoses. `investigated` is null if none are kept", body = Investigation),
        (status = FORBIDDEN, description = "The caller may not read the workload", body = ErrorBody),
        (status = NOT_FOUND, description = "There is no such workload", body = ErrorBody),
    ))]
pub(crate) async fn last_investigation(
    Target(context, key): Target,
    query: Pairs,
) -> Result<Json<Investigation>, Failure> {
    Ok(Json(kept(&context, &key, &query).await?))
}

async fn kept(context: &RequestContext, key: &Key, query: &Pairs) -> Result<Investigation, Failure> {
    let found =
        investigation::kept(&clues::for_workload(&context.authorized, key).await, key, query.get("pod")).await?;
    Ok(investigation::for_caller(&context.authorized, key, found).await)
}

pub(crate) async fn open(Target(context, key): Target, query: Pairs) -> Result<Response, Failure> {
    let detail = context.authorized.workload(&key).await?;
    clues::note_grounds(&context.authorized, &key).await;
    let kept = Some(kept(&context, &key, &query).await?).filter(|kept| kept.investigated.is_some());
    Ok(context.show(StatusCode::OK, &InvestigationPage { detail, stage: InvestigationStage::Idle(kept) }))
}

pub(crate) async fn run(Target(context, key): Target, body: Bytes) -> Result<Response, Failure> {
    let request = Request { pod: Pairs::parse(&body).get("pod").map(str::to_owned), wait: LONGEST_BACK_OFF };
    let updates = investigation::start(&context.authorized, &key, request)?;
    let updates = updates.take_until(ended(context.scope.app.stopping.clone(), &context.scope.caller)).boxed();
    let detail = context.authorized.workload(&key).await?;
    clues::note_grounds(&context.authorized, &key).await;
    let page = InvestigationPage { detail, stage: InvestigationStage::Running };
    let (opening, closing) = app::pages::render_open(&context.site(), &context.frame_for(&page), &page);
    let pieces = stream::unfold((updates, context, key), |(mut updates, context, key)| async move {
        let html = match timeout(KEEP_ALIVE, updates.next()).await {
            Ok(update) => piece(&context, &key, update?).await.render(&context.site(), &key, context.authorized.now()),
            Err(_) => " ".to_owned(),
        };
        Some((html, (updates, context, key)))
    });
    let document = stream::once(ready(opening)).chain(pieces).chain(stream::once(ready(closing)));
    // Compression, and the buffer of nginx, would hold the pieces back.
    let unbuffered = [(CONTENT_ENCODING.as_str(), "identity"), ("x-accel-buffering", "no")];
    Ok((unbuffered, history_header(&page), Html(Body::from_stream(document.map(Ok::<_, Infallible>)))).into_response())
}

async fn piece(context: &RequestContext, key: &Key, update: Update) -> InvestigationPiece {
    match update {
        Update::Waiting(text) => InvestigationPiece::Waiting(text),
        Update::Checked(step) => InvestigationPiece::Checked(step),
        Update::Finished(result) => match (result, context.authorized.workload(key).await) {
            (Ok(found), Ok(detail)) => {
                InvestigationPiece::Finished(investigation::for_caller(&context.authorized, key, found).await, detail)
            }
            (Err(error), _) | (_, Err(error)) => InvestigationPiece::Failed(error.to_string()),
        },
    }
}
