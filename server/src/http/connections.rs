//! Accepts connections, and closes them if the client never finishes a request or never reads.
//!
//! `axum::serve` could replace this once it has a timeout for headers (<https://github.com/tokio-rs/axum/pull/3478>)
//! and hyper has one for writes (<https://github.com/hyperium/hyper/issues/1628>).

use std::io;
use std::pin::{Pin, pin};
use std::sync::{Arc, LazyLock};
use std::task::{Context, Poll, ready};
use std::time::Duration;

use axum::Router;
use axum::extract::ConnectInfo;
use axum::http::Request;
use axum::serve::Listener;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Semaphore;
use tokio::time::{Sleep, sleep};
use tokio_util::sync::CancellationToken;
use tower::ServiceExt;

/// The timeout for reading the head of a request. It also closes an idle connection.
const HEADER_READ_TIMEOUT: Duration = Duration::from_secs(30);
/// How long a write may be blocked because the client reads nothing.
const WRITE_TIMEOUT: Duration = Duration::from_secs(30);
const MAX_CONNECTIONS: u32 = 16_000;

/// The limit on client connections. A fifth of the open-file limit is left for connections to the cluster.
pub(super) static CONNECTIONS: LazyLock<u32> = LazyLock::new(|| {
    let wanted = MAX_CONNECTIONS / 4 * 5;
    let files = rlimit::increase_nofile_limit(wanted.into()).ok().and_then(|files| u32::try_from(files).ok());
    files.map_or(wanted, |files| files.min(wanted)) / 5 * 4
});

/// Serves requests. Returns after `stop` has completed and the running requests have been answered.
pub(crate) async fn serve(mut listener: TcpListener, router: Router, stop: impl Future<Output = ()>) {
    let places = Arc::new(Semaphore::new(*CONNECTIONS as usize));
    let stopping = CancellationToken::new();
    let accept = async {
        while let Ok(place) = places.clone().acquire_owned().await {
            let (socket, peer) = Listener::accept(&mut listener).await;
            let router = router.clone();
            let stopping = stopping.clone();
            let service = hyper::service::service_fn(move |mut request: Request<Incoming>| {
                request.extensions_mut().insert(ConnectInfo(peer));
                router.clone().oneshot(request)
            });
            tokio::spawn(async move {
                let mut builder = http1::Builder::new();
                builder.timer(TokioTimer::new()).header_read_timeout(HEADER_READ_TIMEOUT);
                let mut connection = pin!(builder.serve_connection(TokioIo::new(Client::new(socket)), service));
                if stopping.run_until_cancelled(connection.as_mut()).await.is_none() {
                    connection.as_mut().graceful_shutdown();
                    _ = connection.await;
                }
                drop(place);
            });
        }
    };
    tokio::select! {
        () = accept => {}
        () = stop => {}
    }
    drop(listener);
    stopping.cancel();
    _ = places.acquire_many(*CONNECTIONS).await;
}

/// A socket whose writes fail once they have been blocked for too long.
struct Client {
    socket: TcpStream,
    blocked: Option<Pin<Box<Sleep>>>,
}

impl Client {
    fn new(socket: TcpStream) -> Self {
        // A live update is small, and must not wait for the TCP acknowledgement of the previous one.
        _ = socket.set_nodelay(true);
        Self { socket, blocked: None }
    }

    fn with_timeout(&mut self, context: &mut Context<'_>, write: Poll<io::Result<usize>>) -> Poll<io::Result<usize>> {
        if write.is_ready() {
            self.blocked = None;
            return write;
        }
        ready!(self.blocked.get_or_insert_with(|| Box::pin(sleep(WRITE_TIMEOUT))).as_mut().poll(context));
        // Without zero linger, the kernel would keep the unsent data.
        _ = self.socket.set_zero_linger();
        Poll::Ready(Err(io::ErrorKind::TimedOut.into()))
    }
}

impl AsyncRead for Client {
    fn poll_read(mut self: Pin<&mut Self>, context: &mut Context<'_>, into: &mut ReadBuf<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.socket).poll_read(context, into)
    }
}

impl AsyncWrite for Client {
    fn poll_write(self: Pin<&mut Self>, context: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        self.poll_write_vectored(context, &[io::IoSlice::new(bytes)])
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        pieces: &[io::IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        let write = Pin::new(&mut self.socket).poll_write_vectored(context, pieces);
        self.with_timeout(context, write)
    }

    /// Returns true, because hyper would otherwise copy each reply into its own buffer.
    fn is_write_vectored(&self) -> bool {
        true
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.socket).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.socket).poll_shutdown(context)
    }
}
