//! Limits what all clients together can make the process hold: request bodies, large replies and open streams.

use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, HttpBody};
use axum::extract::{Request, State};
use axum::http::header::CONTENT_TYPE;
use axum::http::{Method, StatusCode};
use axum::middleware::Next;
use axum::response::Response;
use bytes::Bytes;
use futures::StreamExt;
use parking_lot::Mutex;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::{Instant, timeout_at};

use super::connections::CONNECTIONS;
use super::error::Failure;

const BODY_TIMEOUT: Duration = Duration::from_secs(30);
/// A smaller reply is never refused, so ordinary pages are served whatever other clients do.
const LARGE_REPLY: u64 = 256 << 10;

#[derive(Clone)]
pub(crate) struct Budgets {
    bodies: Budget,
    replies: Budget,
    streams: Budget,
}

#[derive(Clone)]
struct Budget {
    left: Arc<Semaphore>,
    whole: u32,
    refusal: &'static str,
}

/// Bytes that count against a budget until the last of them has been sent.
struct BudgetedBytes {
    bytes: Bytes,
    _share: OwnedSemaphorePermit,
}

impl Default for Budgets {
    fn default() -> Self {
        // Streams may use only three quarters of the connections, so that some are left for pages.
        Self::new(128 << 20, 256 << 20, *CONNECTIONS / 4 * 3)
    }
}

impl Budgets {
    fn new(body_bytes: u32, reply_bytes: u32, streams: u32) -> Self {
        let budget = |whole: u32, refusal| Budget { left: Arc::new(Semaphore::new(whole as usize)), whole, refusal };
        Self {
            bodies: budget(body_bytes, "Too many large requests are under way. Nothing was changed. Try again."),
            replies: budget(reply_bytes, "Too many large replies are still being downloaded. Try again."),
            streams: budget(streams, "Too many pages are open, so this one is not updated."),
        }
    }
}

impl Budget {
    /// Reserves `amount` from the budget. An amount above the whole budget is allowed if nothing else is reserved.
    fn take(&self, amount: usize) -> Result<OwnedSemaphorePermit, Failure> {
        let amount = u32::try_from(amount).unwrap_or(u32::MAX).min(self.whole);
        let refused = |_| Failure::new(StatusCode::SERVICE_UNAVAILABLE, self.refusal);
        self.left.clone().try_acquire_many_owned(amount).map_err(refused)
    }
}

impl AsRef<[u8]> for BudgetedBytes {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

pub(crate) async fn keep(State(budgets): State<Budgets>, request: Request, next: Next) -> Result<Response, Failure> {
    // The reply to a write is always sent, because it reports the result of the write.
    if request.method() != Method::GET {
        return meter_body(budgets.bodies, request, next).await;
    }
    let (head, body) = next.run(request).await.into_parts();
    let body = if head.headers.get(CONTENT_TYPE).is_some_and(|content_type| content_type == "text/event-stream") {
        let share = budgets.streams.take(1)?;
        Body::from_stream(body.into_data_stream().inspect(move |_| _ = &share))
    } else if let Some(size) = body.size_hint().exact().filter(|size| *size >= LARGE_REPLY) {
        let _share = budgets.replies.take(usize::try_from(size).unwrap_or(usize::MAX))?;
        // A body of known size is in memory already.
        let bytes = axum::body::to_bytes(body, usize::MAX).await.unwrap_or_default();
        Bytes::from_owner(BudgetedBytes { bytes, _share }).into()
    } else {
        body
    };
    Ok(Response::from_parts(head, body))
}

/// Counts the body against the budget as the handler reads it, so a request that is refused unread costs nothing.
async fn meter_body(budget: Budget, request: Request, next: Next) -> Result<Response, Failure> {
    let held = Arc::new(Mutex::new(budget.take(0)));
    let deadline = Instant::now() + BODY_TIMEOUT;
    let meter = held.clone();
    let charge = move |size: Option<usize>| {
        let late = || Failure::new(StatusCode::REQUEST_TIMEOUT, "The request's body did not arrive in time.");
        let mut held = meter.lock();
        match (size.ok_or_else(late).and_then(|size| budget.take(size)), held.as_mut()) {
            (Ok(share), Ok(shares)) => shares.merge(share),
            (outcome, _) => *held = outcome,
        }
        held.is_ok()
    };
    let request = request.map(|body| {
        Body::from_stream(futures::stream::try_unfold((body.into_data_stream(), charge), move |mut state| async move {
            let piece = match timeout_at(deadline, state.0.next()).await {
                Ok(None) => return Ok(None),
                Ok(Some(piece)) => Some(piece?),
                Err(_) => None,
            };
            let fits = state.1(piece.as_ref().map(Bytes::len));
            piece.filter(|_| fits).map(|piece| Some((piece, state))).ok_or_else(|| axum::Error::new("over budget"))
        }))
    });
    let response = next.run(request).await;
    held.lock().as_ref().map(|_| response).map_err(Failure::clone)
}

#[cfg(test)]
mod tests {
    use axum::routing::{get, post};
    use axum::{Router, middleware};
    use tower::ServiceExt;

    use super::*;

    const MEBIBYTE: usize = 1 << 20;

    fn router() -> Router {
        let stream = || async { ([(CONTENT_TYPE, "text/event-stream")], "data\n\n") };
        Router::new()
            .route("/small", get("small"))
            .route("/large", get(|| async { "x".repeat(MEBIBYTE) }))
            .route("/stream", get(stream))
            .route("/write", post(|body: Bytes| async move { body }))
            .layer(middleware::from_fn_with_state(Budgets::new(10, 2 << 20, 2), keep))
    }

    async fn call(router: &Router, method: Method, path: &str, body: Body) -> Response {
        router.clone().oneshot(Request::builder().method(method).uri(path).body(body).unwrap()).await.unwrap()
    }

    #[tokio::test]
    async fn unread_replies_and_streams_shut_out_only_their_like_and_only_while_they_are_held() {
        for path in ["/large", "/stream"] {
            let router = router();
            let load = |path| call(&router, Method::GET, path, Body::empty());
            let held = [load(path).await, load(path).await];
            assert_eq!(held.each_ref().map(Response::status), [StatusCode::OK; 2]);
            assert_eq!(load(path).await.status(), StatusCode::SERVICE_UNAVAILABLE);
            assert_eq!(load("/small").await.status(), StatusCode::OK);
            drop(held);
            assert_eq!(load(path).await.status(), StatusCode::OK);
        }
    }

    #[tokio::test]
    async fn a_body_that_never_ends_holds_its_share_until_its_client_goes() {
        let router = router();
        let write = |body| call(&router, Method::POST, "/write", body);
        let endless = futures::stream::iter([Ok::<_, axum::Error>("12345678")]).chain(futures::stream::pending());
        let mut unfinished = Box::pin(write(Body::from_stream(endless)));
        assert!(futures::poll!(&mut unfinished).is_pending());
        assert_eq!(write("12".into()).await.status(), StatusCode::OK);
        assert_eq!(write("123".into()).await.status(), StatusCode::SERVICE_UNAVAILABLE);
        drop(unfinished);
        assert_eq!(write("123".into()).await.status(), StatusCode::OK);
    }
}
