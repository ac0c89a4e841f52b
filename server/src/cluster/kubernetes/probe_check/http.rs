//! Sends HTTP/1.1 over a tunnel. This client has no credentials of its own, and sends only what the probe holds.

use std::future::pending;
use std::pin::pin;

use axum::http::header::{CONNECTION, HOST, LOCATION};
use axum::http::{Request, Response};
use bytes::Bytes;
use health::probe_check::{self, Answer, Fault, OUTPUT_LIMIT};
use health::redact::Unredacted;
use http_body_util::{BodyExt, Empty};
use hyper::body::Body;
use hyper::client::conn::http1;
use hyper_util::rt::TokioIo;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::time::{Instant, timeout_at};

use super::tunnel::Stream;
use super::{READ_LIMIT, broken, tls};

pub(crate) async fn get(stream: Stream, host: &str, request: &probe_check::Request) -> Answer {
    let Stream { io, deadline } = stream;
    if !request.https {
        return exchange(io, host, request, deadline).await;
    }
    match tls::connect(io).await {
        Ok(secured) => exchange(secured, host, request, deadline).await,
        Err(fault) => Answer::Fault(fault),
    }
}

async fn exchange(
    io: impl AsyncRead + AsyncWrite + Unpin,
    host: &str,
    request: &probe_check::Request,
    deadline: Instant,
) -> Answer {
    let mut builder = Request::get(&request.target).header(CONNECTION, "close");
    if request.headers.iter().all(|(name, _)| name != "host") {
        builder = builder.header(HOST, format!("{host}:{}", request.port));
    }
    let builder = request.headers.iter().fold(builder, |builder, (name, value)| builder.header(name, value.trim()));
    let sent = match builder.body(Empty::<Bytes>::new()) {
        Ok(sent) => sent,
        Err(error) => return Answer::Fault(Fault::NoWay(error.to_string())),
    };
    let (mut sender, connection) =
        match http1::Builder::new().title_case_headers(true).handshake(TokioIo::new(io)).await {
            Ok(halves) => halves,
            Err(error) => return broken(error),
        };
    let answer = async {
        match sender.send_request(sent).await {
            Ok(response) => read(response, deadline).await,
            Err(error) => broken(error),
        }
    };
    tokio::select! {
        answer = answer => answer,
        never = async { _ = connection.await; pending().await } => never,
    }
}

/// Reads the response. It stops once the body is longer than the kubelet would read.
pub(crate) async fn read(response: Response<impl Body<Data = Bytes>>, deadline: Instant) -> Answer {
    let status = response.status().as_u16();
    let location =
        response.headers().get(LOCATION).map(|header| String::from_utf8_lossy(header.as_bytes()).into_owned());
    let mut stream = pin!(response.into_body());
    let mut body = Vec::new();
    while body.len() <= OUTPUT_LIMIT {
        match timeout_at(deadline, stream.frame()).await {
            Ok(None) => break,
            Ok(Some(Ok(frame))) => body.extend(frame.data_ref().into_iter().flatten().take(READ_LIMIT - body.len())),
            Ok(Some(Err(_))) | Err(_) => return Answer::Fault(Fault::BodyCutOff(status)),
        }
    }
    let location = location.filter(|location| !location.is_empty()).map(Unredacted::new);
    Answer::Http { status, location, body: Unredacted::new(body) }
}
