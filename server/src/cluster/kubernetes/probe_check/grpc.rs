//! Calls `grpc.health.v1.Health/Check` in plaintext. Its two messages have one field each, so this module encodes them
//! itself.

use std::future::pending;

use axum::http::{HeaderMap, Request};
use bytes::Bytes;
use h2::client::SendRequest;
use health::probe_check::{Answer, Fault};
use percent_encoding::percent_decode;

use super::tunnel::Stream;
use super::{READ_LIMIT, broken};

pub(crate) async fn check(stream: Stream, authority: &str, service: &str) -> Answer {
    let (sender, connection) = match h2::client::handshake(stream.io).await {
        Ok(halves) => halves,
        Err(error) => return broken(error),
    };
    tokio::select! {
        answer = call(sender, authority, service) => {
            answer.unwrap_or_else(|error| Answer::Fault(Fault::Broken(format!("it does not speak gRPC ({error})"))))
        }
        never = async { _ = connection.await; pending().await } => never,
    }
}

async fn call(sender: SendRequest<Bytes>, authority: &str, service: &str) -> anyhow::Result<Answer> {
    let request = Request::post(format!("http://{authority}/grpc.health.v1.Health/Check"))
        .header("content-type", "application/grpc")
        .header("te", "trailers")
        .header("user-agent", "kube-probe/probescope")
        .body(())?;
    let mut sender = sender.ready().await?;
    let (response, mut upload) = sender.send_request(request, false)?;
    upload.send_data(encode(service)?.into(), true)?;
    let (head, mut download) = response.await?.into_parts();
    if let Some(error) = error_in(&head.headers) {
        return Ok(error);
    }
    anyhow::ensure!(head.status == 200, "HTTP status {}", head.status.as_u16());
    let mut message = Vec::new();
    while let Some(chunk) = download.data().await {
        message.extend(chunk?);
        anyhow::ensure!(message.len() <= READ_LIMIT, "the reply is too long");
    }
    let trailers = download.trailers().await?.unwrap_or_default();
    anyhow::ensure!(trailers.contains_key("grpc-status"), "the reply has no status");
    let answer = error_in(&trailers).or_else(|| decode(&message).map(Answer::Serving));
    answer.ok_or_else(|| anyhow::anyhow!("the reply is no health status"))
}

fn error_in(headers: &HeaderMap) -> Option<Answer> {
    let code = headers.get("grpc-status")?.to_str().ok()?.parse().ok().filter(|code| *code != 0)?;
    let message =
        headers.get("grpc-message").map(|header| percent_decode(header.as_bytes()).decode_utf8_lossy().into_owned());
    Some(Answer::GrpcError { code, message: message.unwrap_or_default() })
}

/// Encodes the request: a flag byte and a length, then the service name as field 1.
fn encode(service: &str) -> anyhow::Result<Vec<u8>> {
    let mut message = vec![0x0a];
    let mut length = service.len();
    while length >= 0x80 {
        message.push(length.to_le_bytes()[0] | 0x80);
        length >>= 7;
    }
    message.push(length.to_le_bytes()[0]);
    message.extend(service.as_bytes());
    Ok([&[0][..], &u32::try_from(message.len())?.to_be_bytes(), &message].concat())
}

/// Decodes the status from field 1 of the reply. Protobuf omits that field when it is 0.
fn decode(framed: &[u8]) -> Option<u64> {
    match framed {
        [0, 0, 0, 0, 0] => Some(0),
        [0, _, _, _, _, 0x08, status, ..] => Some(u64::from(*status)),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use axum::http::Response;
    use tokio::io::AsyncWriteExt;
    use tokio::net::{TcpListener, TcpStream};
    use tokio::time::Instant;

    use super::*;

    async fn serve(socket: TcpStream) {
        let mut connection = h2::server::handshake(socket).await.unwrap();
        while let Some(Ok((request, mut respond))) = connection.accept().await {
            tokio::spawn(async move {
                assert_eq!(request.uri().path(), "/grpc.health.v1.Health/Check");
                let asked = request.into_body().data().await.unwrap().unwrap();
                let head = Response::builder().header("content-type", "application/grpc");
                let reply: &[u8] = match &asked[..] {
                    b"\0\0\0\0\x02\x0a\0" => b"\0\0\0\0\x02\x08\x01",
                    b"\0\0\0\0\x04\x0a\x02db" => b"\0\0\0\0\x02\x08\x02",
                    b"\0\0\0\0\x05\x0a\x03new" => b"\0\0\0\0\0",
                    _ => {
                        let head = head.header("grpc-status", "5").header("grpc-message", "unknown%20service");
                        respond.send_response(head.body(()).unwrap(), true).unwrap();
                        return;
                    }
                };
                let mut body = respond.send_response(head.body(()).unwrap(), false).unwrap();
                body.send_data(Bytes::from_static(reply), false).unwrap();
                body.send_trailers(HeaderMap::from_iter([("grpc-status".parse().unwrap(), 0.into())])).unwrap();
            });
        }
    }

    async fn ask<Server: Future<Output = ()> + Send + 'static>(
        server: fn(TcpStream) -> Server,
        service: &str,
    ) -> Answer {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let mut socket = TcpStream::connect(listener.local_addr().unwrap()).await.unwrap();
        tokio::spawn(server(listener.accept().await.unwrap().0));
        let (io, mut far) = tokio::io::duplex(4096);
        tokio::spawn(async move { tokio::io::copy_bidirectional(&mut far, &mut socket).await });
        check(Stream { io, deadline: Instant::now() }, "pod:50051", service).await
    }

    #[tokio::test]
    async fn a_grpc_server_is_asked_about_the_named_service() {
        assert_eq!(ask(serve, "").await, Answer::Serving(1));
        assert_eq!(ask(serve, "db").await, Answer::Serving(2));
        assert_eq!(ask(serve, "new").await, Answer::Serving(0));
        assert_eq!(ask(serve, "other").await, Answer::GrpcError { code: 5, message: "unknown service".to_owned() });
    }

    #[tokio::test]
    async fn a_plain_http_server_is_no_grpc_server() {
        let plain =
            |mut socket: TcpStream| async move { socket.write_all(b"HTTP/1.1 400 Bad Request\r\n\r\n").await.unwrap() };
        assert!(matches!(ask(plain, "").await, Answer::Fault(Fault::Broken(_))));
    }

    #[test]
    fn a_long_grpc_service_name_has_a_length_of_two_bytes() {
        assert_eq!(encode(&"a".repeat(300)).unwrap()[..8], [0, 0, 0, 1, 47, 0x0a, 0xac, 0x02]);
    }
}
