//! The watch through each fault in `docs/limits.md`.

use std::time::Duration;

use serde_json::json;

use crate::dashboard::Dashboard;
use crate::fake::{FakeApi, Fault, Request};
use crate::objects::{deployment, unready_pod};

async fn start() -> (FakeApi, Dashboard) {
    let api = FakeApi::start([deployment("shop", "cart")]).await;
    let dashboard = Dashboard::start(&api, &[]).await;
    dashboard
        .until("the watch is open", async || !api.requests(|sent| sent.is_watch_of("deployments")).is_empty())
        .await;
    (api, dashboard)
}

/// The last known data stays, marked as stale and with its cause. Afterwards, what changed meanwhile is shown.
async fn is_stale_and_catches_up(cause: &str, fault: Fault, strikes: fn(&Request) -> bool) {
    let (api, dashboard) = start().await;
    api.inject(move |request| strikes(request).then_some(fault));
    dashboard.until_status_says("outage", cause).await;
    assert!(dashboard.read("/api/v1/status").await["outage"]["dataFrom"].is_string(), "{cause}");
    api.put(deployment("shop", "later"));
    assert_eq!(dashboard.names("sort=name").await, ["cart"], "{cause}");
    for path in ["/", "/workloads/shop/deployment/cart", "/readyz", "/healthz"] {
        assert_eq!(dashboard.get(path).await.status, 200, "{cause}: {path}");
    }
    api.recover();
    dashboard.until_live_with(&["cart", "later"]).await;
}

#[tokio::test]
async fn a_server_that_fails_makes_the_data_stale_until_it_is_back() {
    is_stale_and_catches_up("refused with 503", Fault::Status(503), |_| true).await;
}

#[tokio::test]
async fn a_server_that_drops_every_connection_makes_the_data_stale_until_it_is_back() {
    is_stale_and_catches_up("cannot be reached", Fault::HangUp, |_| true).await;
}

/// They run side by side, since each waits out a timeout.
#[tokio::test]
async fn a_hang_of_the_server_a_watch_or_a_list_is_noticed() {
    let hung_list = async {
        let (api, dashboard) = start().await;
        api.inject(|request| match request {
            _ if request.is_watch_of("deployments") => Some(Fault::Status(410)),
            _ => request.is_list_of("deployments").then_some(Fault::StallBody),
        });
        dashboard.until_status_says("outage", "stalled midway").await;
        assert_eq!(dashboard.names("sort=name").await, ["cart"]);
        api.put(deployment("shop", "later"));
        api.recover();
        dashboard.until_live_with(&["cart", "later"]).await;
    };
    tokio::join!(
        is_stale_and_catches_up("did not answer within 6 s", Fault::Hang, |_| true),
        is_stale_and_catches_up("the watch has stalled", Fault::StallBody, |request| request
            .is_watch_of("deployments")),
        hung_list,
    );
}

#[tokio::test]
async fn a_throttled_watch_waits_for_as_long_as_the_server_asks() {
    let (api, dashboard) = start().await;
    let before = api.requests(|request| request.is_watch_of("deployments")).len();
    api.inject(|request| request.is_watch_of("deployments").then_some(Fault::Throttle(3)));
    dashboard.until_status_says("outage", "refused with 429").await;
    api.recover();
    dashboard.until_live_with(&["cart"]).await;
    let watches = api.requests(|request| request.is_watch_of("deployments"));
    assert!(watches[before + 1].at - watches[before].at >= Duration::from_secs(3));
}

#[tokio::test]
async fn the_heartbeat_of_a_throttled_server_waits_too() {
    let (api, dashboard) = start().await;
    let heartbeats = || api.requests(|request| request.uri.path() == "/version");
    api.inject(|_| Some(Fault::Throttle(6)));
    let before = heartbeats().len();
    dashboard.until("two heartbeats were refused", async || heartbeats().len() >= before + 2).await;
    let heartbeats = heartbeats();
    assert!(heartbeats[before + 1].at - heartbeats[before].at >= Duration::from_secs(6));
}

#[tokio::test]
async fn an_expired_watch_lists_again_and_drops_what_was_deleted_meanwhile() {
    let (api, dashboard) = start().await;
    api.put(deployment("shop", "search"));
    dashboard.until_live_with(&["cart", "search"]).await;
    api.delete_unseen("deployments", "shop", "cart");
    let mut once = Some(Fault::Status(410));
    api.inject(move |request| once.take_if(|_| request.is_watch_of("deployments")));
    dashboard.until_live_with(&["search"]).await;
    assert_eq!(api.requests(|request| request.is_list_of("deployments")).len(), 2);
}

#[tokio::test]
async fn an_expired_token_is_read_again_from_the_kubeconfig() {
    let (api, dashboard) = start().await;
    api.inject(|request| (request.header("authorization") != ["Bearer second-token"]).then_some(Fault::Status(401)));
    dashboard.until_status_says("outage", "sign in to the cluster again").await;
    api.put(deployment("shop", "later"));
    dashboard.log_in_again(&api, "second-token");
    dashboard.until_live_with(&["cart", "later"]).await;
}

#[tokio::test]
async fn what_may_no_longer_be_listed_leaves_the_page() {
    let (api, dashboard) = start().await;
    api.inject(|request| request.is_about("deployments").then_some(Fault::Status(403)));
    dashboard.until_status_says("outage", "403").await;
    dashboard.until_status_says("gaps", "You may not list Deployments").await;
    dashboard.until("its rows are gone", async || dashboard.names("sort=name").await.is_empty()).await;
    assert!(dashboard.read("/api/v1/status").await["outage"].is_null());
    api.recover();
    dashboard.until_live_with(&["cart"]).await;
}

#[tokio::test]
async fn a_custom_kind_that_cannot_be_listed_is_a_gap_and_the_rest_stays_live() {
    let (api, dashboard) = start().await;
    api.inject(|request| request.is_about("clonesets").then_some(Fault::Status(500)));
    dashboard.until_status_says("gaps", "CloneSets cannot be read").await;
    api.put(deployment("shop", "later"));
    dashboard.until("a new workload is shown", async || dashboard.names("sort=name").await == ["cart", "later"]).await;
    assert!(dashboard.read("/api/v1/status").await["outage"].is_null());
}

#[tokio::test]
async fn a_malformed_object_is_named_and_costs_no_other() {
    let (api, dashboard) = start().await;
    let mut odd = deployment("shop", "odd");
    odd["spec"] = json!(7);
    api.put(odd);
    dashboard.until_status_says("gaps", "such as shop/odd").await;
    assert_eq!(dashboard.names("sort=name").await, ["cart"]);
    assert!(dashboard.log().contains("odd"));
    api.put(deployment("shop", "odd"));
    dashboard.until_live_with(&["cart", "odd"]).await;
}

#[tokio::test]
async fn a_watch_that_fails_is_logged_once_for_each_change_of_state() {
    let (api, dashboard) = start().await;
    let attempts = || api.requests(|request| request.is_watch_of("deployments")).len();
    let before = attempts();
    let mut faults = [500, 500, 429, 429].map(Fault::Status).into_iter();
    api.inject(move |request| request.is_watch_of("deployments").then(|| faults.next()).flatten());
    dashboard.until("it works again", async || dashboard.log().contains("a watch works again")).await;
    assert_eq!(attempts() - before, 5);
    let log = dashboard.log();
    let lines: Vec<&str> = log.lines().filter(|line| line.contains("a watch")).collect();
    let expected = ["reason=\"refused\" error=refused with 500", "reason=\"throttled\"", "works again"];
    assert_eq!(lines.len(), expected.len(), "{log}");
    for (line, words) in lines.iter().zip(expected) {
        assert!(line.contains(words) && line.contains("kind=\"deployment\""), "{line}");
    }
}

#[tokio::test]
async fn ages_count_from_the_clock_of_the_api_server() {
    let api = FakeApi::start([deployment("shop", "cart"), unready_pod("shop", "cart")]).await;
    api.stop_clock_at("Wed, 01 Jan 2020 00:00:05 GMT");
    let dashboard = Dashboard::start(&api, &[]).await;
    let health = async || dashboard.read("/api/v1/workloads").await["items"][0]["health"].clone();
    assert_eq!(health().await, "starting");
    api.stop_clock_at("Wed, 01 Jan 2020 01:00:00 GMT");
    dashboard.until("the pod is overdue", async || health().await == "failing").await;
}

#[tokio::test]
async fn loopback_is_reached_without_the_proxy_whatever_no_proxy_holds() {
    let api = FakeApi::start([deployment("shop", "cart")]).await;
    let proxy = FakeApi::start([]).await;
    let env = [("HTTP_PROXY", proxy.url.as_str()), ("HTTPS_PROXY", &proxy.url), ("NO_PROXY", ",<local>, example.com,")];
    let dashboard = Dashboard::start_with_env(&api, &[], &env).await;
    assert_eq!(dashboard.read("/api/v1/workloads").await["total"], 1);
    assert!(proxy.requests(|_| true).is_empty());
}
