//! Sends a steady stream of GET requests. Half of them may use a kept-alive connection.

use std::collections::BTreeSet;
use std::error::Error;
use std::io::{self, ErrorKind};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use health::drill::{Address, Fault};
use health::redact;
use reqwest::header::{CONNECTION, HOST, HeaderMap, HeaderName, HeaderValue};
use reqwest::{Client, Url, redirect};
use tokio::net::lookup_host;
use tokio::task::JoinSet;
use tokio::time::{Instant, Interval, MissedTickBehavior, interval};

use crate::cluster::is_loopback;
use crate::service::reviewed::random_id;

const REQUEST_TIMEOUT: Duration = Duration::from_secs(5);

/// The user's URL and headers. The type has no `Debug`, because either can hold a credential.
pub(super) struct Endpoint {
    url: Url,
    headers: HeaderMap,
}

pub(super) struct Traffic {
    url: Url,
    /// The `User-Agent`, which is unique to this drill. An access log that has it shows that the requests arrive.
    marker: String,
    /// The client that opens a connection for each request, and the one that keeps its connections.
    clients: [Client; 2],
    ticks: Interval,
    sent: usize,
    open: JoinSet<Reply>,
    /// When each open request was sent.
    open_since: BTreeSet<Instant>,
}

pub(super) struct Reply {
    pub(super) sent: Instant,
    pub(super) is_kept_alive: bool,
    pub(super) result: Result<u16, Fault>,
}

impl Endpoint {
    /// The errors do not quote the input, because it can hold a credential.
    pub(super) fn parse(url: &str, headers: &[String]) -> Result<Endpoint> {
        const EXPECTED: &str = "--url must be a whole address, such as https://shop.example.com/cart/ping";
        let url = Url::parse(url.trim()).context(EXPECTED)?;
        ensure!(matches!(url.scheme(), "http" | "https"), EXPECTED);
        let header = |text: &String| {
            let (name, value) = text.split_once(':')?;
            Some((HeaderName::try_from(name.trim()).ok()?, HeaderValue::try_from(value.trim()).ok()?))
        };
        let headers = headers.iter().map(header).collect::<Option<_>>().context("--header must be NAME: VALUE")?;
        Ok(Endpoint { url, headers })
    }

    pub(super) fn redacted(&self) -> String {
        let mut url = self.url.clone();
        _ = url.set_password(None);
        _ = url.set_username("");
        redact::text(url.as_str())
    }

    pub(super) async fn address(&self) -> Address {
        let host = self.host().to_ascii_lowercase();
        let port = self.url.port_or_known_default().unwrap_or_default();
        let resolved = lookup_host((host.as_str(), port)).await.into_iter().flatten();
        let header = self.headers.get(HOST).and_then(|value| value.to_str().ok()?.split(':').next());
        Address {
            resolved: resolved.map(|address| address.ip().to_string()).collect(),
            virtual_host: header.unwrap_or(&host).to_ascii_lowercase(),
            host: host.clone(),
            port,
            path: self.url.path().to_owned(),
        }
    }

    fn host(&self) -> &str {
        self.url.host_str().unwrap_or_default().trim_matches(['[', ']'])
    }

    /// Returns a warning if the URL looks like a way round the Service.
    pub(super) fn caution(&self) -> Option<&'static str> {
        let path = self.url.path();
        if path.contains("/api/v1/namespaces/") && path.contains("/proxy") {
            Some(
                "The URL looks like the API server's proxy. That bypasses kube-proxy and any load balancer, so the \
                 drill says nothing about them.",
            )
        } else if is_loopback(self.host()) {
            Some(
                "The URL is on this machine, so it may be a port-forward. That reaches one pod and bypasses kube-proxy \
                 and any load balancer, so the drill would say nothing about them.",
            )
        } else {
            None
        }
    }
}

impl Traffic {
    pub(super) fn new(endpoint: &Endpoint, rate: u32) -> Result<Traffic> {
        let marker = format!("probescope-drill/{}", random_id());
        // A redirect is not followed, because it could lead away from the workload and take the headers along.
        let builder = |headers: HeaderMap| {
            (Client::builder().user_agent(&marker).default_headers(headers))
                .redirect(redirect::Policy::none())
                .timeout(REQUEST_TIMEOUT)
        };
        let mut closing = endpoint.headers.clone();
        closing.insert(CONNECTION, HeaderValue::from_static("close"));
        let clients = [builder(closing).pool_max_idle_per_host(0).build()?, builder(endpoint.headers.clone()).build()?];
        let mut ticks = interval(Duration::from_secs(1) / rate);
        ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
        Ok(Traffic {
            url: endpoint.url.clone(),
            marker,
            clients,
            ticks,
            sent: 0,
            open: JoinSet::new(),
            open_since: BTreeSet::new(),
        })
    }

    pub(super) fn marker(&self) -> &str {
        &self.marker
    }

    /// Sends requests until one of them ends, and returns that one. It is safe to cancel.
    pub(super) async fn next(&mut self) -> Reply {
        loop {
            tokio::select! {
                Some(Ok(reply)) = self.open.join_next() => return self.close(reply),
                _ = self.ticks.tick() => self.send(),
            }
        }
    }

    /// Waits for an open request, and sends no more.
    pub(super) async fn next_open(&mut self) -> Option<Reply> {
        let reply = self.open.join_next().await?.ok()?;
        Some(self.close(reply))
    }

    /// Returns the time before which every request has its result.
    pub(super) fn settled_until(&self) -> Instant {
        self.open_since.first().copied().unwrap_or_else(Instant::now)
    }

    fn close(&mut self, reply: Reply) -> Reply {
        self.open_since.remove(&reply.sent);
        reply
    }

    fn send(&mut self) {
        // Strict turns would fall in step with a round-robin balancer, so that each pod got only one kind.
        let is_kept_alive = self.sent.count_ones() % 2 == 1;
        self.sent += 1;
        let request = self.clients[usize::from(is_kept_alive)].get(self.url.clone());
        let sent = Instant::now();
        self.open_since.insert(sent);
        self.open.spawn(async move {
            let read = async {
                let mut response = request.send().await?;
                while response.chunk().await?.is_some() {}
                Ok(response.status().as_u16())
            };
            let result = match read.await {
                Ok(status @ 400..) => Err(Fault::Status(status)),
                Ok(status) => Ok(status),
                Err(error) => Err(fault(error)),
            };
            Reply { sent, is_kept_alive, result }
        });
    }
}

fn fault(error: reqwest::Error) -> Fault {
    let error = error.without_url();
    let causes = || std::iter::successors(Some(&error as &dyn Error), |error| Error::source(*error));
    let is_cut_short = || {
        causes()
            .filter_map(|cause| cause.downcast_ref::<hyper::Error>())
            .any(|error| error.is_incomplete_message() || error.is_canceled())
    };
    match causes().find_map(|cause| cause.downcast_ref::<io::Error>()).map(io::Error::kind) {
        _ if error.is_timeout() => Fault::Timeout,
        Some(ErrorKind::ConnectionRefused) => Fault::Refused,
        Some(
            ErrorKind::ConnectionReset
            | ErrorKind::ConnectionAborted
            | ErrorKind::BrokenPipe
            | ErrorKind::UnexpectedEof,
        ) => Fault::Reset,
        _ if is_cut_short() => Fault::Reset,
        _ => Fault::Other(causes().last().map(ToString::to_string).unwrap_or_default()),
    }
}

#[cfg(test)]
mod tests {
    use tokio::io::{AsyncReadExt, AsyncWriteExt};
    use tokio::net::TcpListener;

    use super::*;

    fn endpoint(url: &str) -> Endpoint {
        Endpoint::parse(url, &[]).unwrap()
    }

    /// Returns the result of a request to a server that writes `answer` and hangs up.
    async fn result_of(answer: Option<&'static str>) -> Result<u16, Fault> {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}/", listener.local_addr().unwrap());
        match answer {
            None => drop(listener),
            Some(answer) => drop(tokio::spawn(async move {
                while let Ok((mut socket, _)) = listener.accept().await {
                    _ = socket.read(&mut [0; 1_000]).await;
                    _ = socket.write_all(answer.as_bytes()).await;
                }
            })),
        }
        Traffic::new(&endpoint(&url), 1).unwrap().next().await.result
    }

    #[tokio::test]
    async fn each_way_to_fail_is_told_apart() {
        for (answer, expected) in [
            (None, Err(Fault::Refused)),
            (Some(""), Err(Fault::Reset)),
            (Some("HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\ncut"), Err(Fault::Reset)),
            (Some("HTTP/1.1 502 Bad Gateway\r\n\r\n"), Err(Fault::Status(502))),
            (Some("HTTP/1.1 302 Found\r\nLocation: /elsewhere\r\n\r\n"), Ok(302)),
            (Some("HTTP/1.1 200 OK\r\n\r\nok"), Ok(200)),
        ] {
            assert_eq!(result_of(answer).await, expected, "{answer:?}");
        }
    }

    #[tokio::test]
    async fn nothing_is_settled_after_a_request_that_hangs() {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let mut traffic = Traffic::new(&endpoint(&format!("http://{}/", listener.local_addr().unwrap())), 1).unwrap();
        traffic.send();
        let connection = listener.accept().await.unwrap();
        let later = Instant::now();
        assert!(traffic.settled_until() < later);
        drop(connection);
        traffic.next_open().await.unwrap();
        assert!(traffic.settled_until() > later);
    }

    #[test]
    fn a_way_round_the_service_gets_a_caution() {
        for (url, word) in [
            ("http://localhost:8080/", Some("port-forward")),
            ("http://[::1]:8080/", Some("port-forward")),
            ("http://127.0.0.1:8001/api/v1/namespaces/shop/services/cart:80/proxy/", Some("API server")),
            ("https://shop.example.com/proxy/ping", None),
        ] {
            let caution = endpoint(url).caution();
            assert_eq!(caution.map(|text| text.contains(word.unwrap())), word.map(|_| true), "{url}");
        }
    }

    #[test]
    fn no_credential_is_shown() {
        let shown = endpoint("https://hunter2:hunter2@shop.example.com/ping?token=hunter2").redacted();
        assert_eq!(shown, format!("https://shop.example.com/ping?token={}", redact::MASK));
        for (url, header) in [("shop:hunter2@example", "A: b"), ("http://shop", "Bearer hunter2")] {
            let error = Endpoint::parse(url, &[header.to_owned()]).err().unwrap();
            assert!(!format!("{error:#}").contains("hunter2"));
        }
    }
}
