//! Clients that never read, never finish or hang up cost no other client anything, and are let go.

use std::fs;
use std::time::Duration;

use futures::{StreamExt, stream};
use reqwest::Method;
use serde_json::json;
use tokio::io::AsyncWriteExt;
use tokio::net::TcpStream;

use crate::dashboard::{Dashboard, message_that, send};
use crate::fake::FakeApi;
use crate::objects::{deployment, deployment_with_a_huge_probe};

const CART: &str = "/workloads/shop/deployment/cart";
const STREAMS: [&str; 3] = ["/live/fleet", "/live/status", "/workloads/shop/deployment/cart/live"];
/// Room for the listener, and for the connections that the test's own client keeps alive.
const OWN: usize = 10;

fn head(method: &str, path: &str) -> String {
    format!("{method} {path} HTTP/1.1\r\nhost: localhost\r\n")
}

fn get(path: &str) -> String {
    head("GET", path) + "\r\n"
}

/// Sends the text on a new connection, and reads nothing.
async fn open(dashboard: &Dashboard, text: &str) -> TcpStream {
    let mut socket = TcpStream::connect(dashboard.address()).await.unwrap();
    socket.write_all(text.as_bytes()).await.unwrap();
    socket
}

/// Counts the connections of clients that the dashboard holds. Only such a socket has an inode.
fn connections(dashboard: &Dashboard) -> usize {
    let port: u16 = dashboard.address().rsplit(':').next().unwrap().parse().unwrap();
    let table = fs::read_to_string("/proc/net/tcp").unwrap();
    let rows = table.lines().map(|row| Vec::from_iter(row.split_whitespace()));
    rows.filter(|row| row[1].ends_with(&format!(":{port:04X}")) && row[9] != "0").count()
}

/// An edit reaches a page that is open, and other pages answer.
async fn assert_works(dashboard: &Dashboard) {
    let mut page = dashboard.request(Method::GET, &format!("{CART}/settings/live")).send().await.unwrap();
    let from = dashboard.read(&format!("/api/v1{CART}")).await["terminationGracePeriodSeconds"].as_i64().unwrap();
    let body = json!({"changes": [{"field": "terminationGracePeriodSeconds", "from": from, "to": from % 100 + 41}]});
    assert_eq!(send(dashboard.post_json(&format!("/api/v1{CART}/edits"), &body)).await.status, 200);
    message_that(&mut page, |text| text.contains(&format!("{} s", from % 100 + 41))).await;
    for path in ["/?namespace=shop", "/report?namespace=shop", "/readyz"] {
        assert_eq!(dashboard.get(path).await.status, 200, "{path}");
    }
}

#[tokio::test]
async fn connections_that_stall_are_closed_except_for_streams() {
    let api = FakeApi::start([deployment("shop", "cart"), deployment_with_a_huge_probe("bank", "huge")]).await;
    let dashboard = Dashboard::start(&api, &[]).await;
    let half_a_body =
        head("POST", &format!("/api/v1{CART}/edits")) + "content-type: application/json\r\ncontent-length: 9\r\n\r\n{";
    let mut sockets = Vec::new();
    // The kernel takes the few bytes of a stream, so it does not look stalled.
    let streams = STREAMS.map(|path| get(&format!("{path}?namespace=shop")));
    for text in streams.into_iter().chain([String::new(), head("GET", "/"), half_a_body]) {
        for _ in 0..25 {
            sockets.push(open(&dashboard, &text).await);
        }
    }
    dashboard.until("all are accepted", async || connections(&dashboard) > 150).await;
    let download = open(&dashboard, &get("/api/v1/snapshot")).await;
    assert_works(&dashboard).await;

    dashboard.until("only the streams are left", async || connections(&dashboard) < 75 + OWN).await;
    dashboard.until("the download is reset", async || download.take_error().unwrap().is_some()).await;
    assert_works(&dashboard).await;
    drop(sockets);
    dashboard.until("nothing is left", async || connections(&dashboard) < OWN).await;
}

#[tokio::test]
async fn aborted_requests_leave_nothing_behind() {
    let api = FakeApi::start([deployment("shop", "cart")]).await;
    let dashboard = Dashboard::start(&api, &[]).await;
    let pages = [
        "/",
        CART,
        &format!("{CART}/revisions"),
        "/api/v1/workloads",
        "/report",
        "/api/v1/report",
        "/api/v1/snapshot",
        "/activity",
    ];
    let paths = [&pages[..], &STREAMS].concat();
    // Each path is aborted more often than there are places for reports and snapshots in progress.
    let abort = async |(number, path): (usize, &&str)| {
        let socket = open(&dashboard, &get(path)).await;
        if number % 2 == 0 {
            tokio::time::timeout(Duration::from_secs(60), socket.readable()).await.unwrap().unwrap();
        }
    };
    stream::iter(paths.iter().cycle().take(1_100).enumerate()).for_each_concurrent(10, abort).await;
    assert_works(&dashboard).await;
    assert_eq!(dashboard.get("/api/v1/snapshot").await.status, 200);
    dashboard.until("nothing is left", async || connections(&dashboard) < OWN).await;
    assert!(!dashboard.log().contains("panicked at"), "{}", dashboard.log());
}
