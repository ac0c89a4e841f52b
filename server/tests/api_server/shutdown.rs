//! What SIGTERM waits for, and what it does not.

use reqwest::Method;
use serde_json::json;
use tokio::io::AsyncWriteExt;
use tokio::net::TcpStream;

use crate::dashboard::{Dashboard, signal};
use crate::fake::{FakeApi, Fault, Request};
use crate::objects::{deployment, deployment_with_a_huge_probe};

#[tokio::test]
async fn streams_close_and_an_edit_is_finished_and_recorded_whether_or_not_its_caller_waits() {
    for caller_waits in [true, false] {
        let api = FakeApi::start([deployment("shop", "cart")]).await;
        let mut dashboard = Dashboard::start(&api, &[]).await;
        let stream = dashboard.request(Method::GET, "/live/status").send().await.unwrap();
        api.inject(|request| request.is_write().then_some(Fault::Hold));
        let body = json!({"changes": [{"field": "terminationGracePeriodSeconds", "from": 500, "to": 9}]});
        let call = tokio::spawn(dashboard.post_json("/api/v1/workloads/shop/deployment/cart/edits", &body).send());
        dashboard.until("the write is held", async || !api.requests(Request::is_write).is_empty()).await;
        if !caller_waits {
            call.abort();
        }

        signal(dashboard.pid(), "TERM").await;
        assert!(stream.text().await.is_ok(), "the stream ends in order");
        dashboard.until("it listens no more", async || TcpStream::connect(dashboard.address()).await.is_err()).await;
        api.recover();
        assert_eq!(call.await.ok().map(|reply| reply.unwrap().status().as_u16()), caller_waits.then_some(200));
        assert_eq!(dashboard.exit_code().await, Some(0));
        let stored = api.get("deployments", "shop", "cart").unwrap();
        assert_eq!(stored["spec"]["template"]["spec"]["terminationGracePeriodSeconds"], 9);
        assert_eq!(api.requests(|request| request.body["kind"] == "Event").len(), 1);
        let log = dashboard.log();
        assert!(log.contains("edit applied") && !log.contains("in time"), "{log}");
    }
}

#[tokio::test]
async fn a_client_that_never_reads_outlasts_neither_the_time_limit_nor_a_second_signal() {
    for (signals, said) in [(1, "cut off"), (2, "second signal")] {
        let mut dashboard =
            Dashboard::start(&FakeApi::start([deployment_with_a_huge_probe("shop", "cart")]).await, &[]).await;
        let mut socket = TcpStream::connect(dashboard.address()).await.unwrap();
        socket.write_all(b"GET /api/v1/snapshot HTTP/1.1\r\nhost: localhost\r\n\r\n").await.unwrap();
        socket.readable().await.unwrap();
        signal(dashboard.pid(), "TERM").await;
        dashboard.until("it is stopping", async || dashboard.log().contains("stopping")).await;
        if signals == 2 {
            signal(dashboard.pid(), "TERM").await;
        }
        assert_eq!(dashboard.exit_code().await, Some(0));
        assert!(dashboard.log().contains(said), "{}", dashboard.log());
    }
}
