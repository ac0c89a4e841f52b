//! `/metrics`, and the second listener.

use std::collections::BTreeMap;

use reqwest::{Method, RequestBuilder};
use serde_json::json;

use crate::dashboard::{BEHIND_PROXY, Dashboard, send};
use crate::fake::{FakeApi, Fault};
use crate::objects::deployment;

const OPS: [&str; 2] = ["--ops-listen", "127.0.0.1:0"];
const IDLE: &str = r#"workloads{cluster="fake",health="idle"}"#;

async fn two_idle_workloads() -> FakeApi {
    FakeApi::start(["cart", "till"].map(|name| {
        let mut idle = deployment("shop", name);
        idle["spec"]["replicas"] = 0.into();
        idle
    }))
    .await
}

/// Returns the values by series, without the prefix of their names.
async fn scrape(request: RequestBuilder) -> BTreeMap<String, f64> {
    let text = send(request).await.text;
    let samples = text.lines().filter_map(|line| line.strip_prefix("probescope_")?.rsplit_once(' '));
    samples.map(|(series, value)| (series.to_owned(), value.parse().unwrap())).collect()
}

#[tokio::test]
async fn they_count_workloads_requests_edits_and_streams_and_name_no_workload_or_user() {
    let api = two_idle_workloads().await;
    let mut dashboard = Dashboard::start(&api, &[&OPS[..], &["--base-path", "/probes"]].concat()).await;
    let ops = dashboard.ops_url().await;
    for (query, to, status) in [("?dryRun=true", 9, 200), ("", 9, 200), ("", 11, 409)] {
        let body = json!({"changes": [{"field": "terminationGracePeriodSeconds", "from": 500, "to": to}]});
        let path = format!("/api/v1/workloads/shop/deployment/cart/edits{query}");
        assert_eq!(send(dashboard.post_json(&path, &body)).await.status, status);
    }
    for path in ["/shop/a", "/shop/b"] {
        send(dashboard.request(Method::from_bytes(b"PROPFIND").unwrap(), path)).await;
    }
    let stream = dashboard.request(Method::GET, "/live/status").send().await.unwrap();

    let read = async || scrape(dashboard.request(Method::GET, &format!("{ops}/metrics"))).await;
    let metrics = read().await;
    let route = r#"route="/api/v1/workloads/{namespace}/{kind}/{name}/edits""#;
    for (series, value) in [
        (r#"cluster_synced{cluster="fake"}"#, 1.0),
        (r#"cluster_stale{cluster="fake"}"#, 0.0),
        (IDLE, 2.0),
        (r#"workloads{cluster="fake",health="failing"}"#, 0.0),
        (r#"edits_total{cluster="fake",outcome="dry-run"}"#, 1.0),
        (r#"edits_total{cluster="fake",outcome="applied"}"#, 1.0),
        (r#"edits_total{cluster="fake",outcome="conflict"}"#, 1.0),
        (&format!(r#"http_requests_total{{{route},method="POST",status="2xx"}}"#), 2.0),
        (&format!(r#"http_requests_total{{{route},method="POST",status="4xx"}}"#), 1.0),
        (&format!("http_request_duration_seconds_count{{{route}}}"), 3.0),
        (r#"http_requests_total{route="other",method="other",status="4xx"}"#, 2.0),
        ("open_streams", 1.0),
    ] {
        assert_eq!(metrics.get(series), Some(&value), "{series} in {metrics:#?}");
    }
    assert!(!metrics.keys().any(|series| ["shop", "cart", "\"own\""].iter().any(|name| series.contains(name))));
    drop(stream);
    dashboard.until("the stream is no longer counted", async || read().await["open_streams"] == 0.0).await;
}

#[tokio::test]
async fn the_second_listener_serves_the_probes_and_no_page() {
    let api = two_idle_workloads().await;
    let mut dashboard = Dashboard::start(&api, &[&OPS[..], &["--base-path", "/probes"]].concat()).await;
    let ops = dashboard.ops_url().await;
    let probes = ["/startz", "/readyz", "/healthz"].map(|path| (path, 200));
    let pages = ["/", "/api/v1/workloads", "/probes/api/v1/workloads"].map(|path| (path, 404));
    for (path, status) in [probes, pages].concat() {
        assert_eq!(dashboard.get(&format!("{ops}{path}")).await.status, status, "{path}");
    }
}

#[tokio::test]
async fn they_show_a_forbidden_list_and_a_lost_cluster() {
    let api = two_idle_workloads().await;
    api.authorize(|_, attributes| attributes["resource"] != "cronjobs");
    let dashboard = Dashboard::start(&api, &["-n", "shop"]).await;
    let read = async || scrape(dashboard.request(Method::GET, "/metrics")).await;
    let metrics = read().await;
    assert!(metrics[r#"watch_errors_total{cluster="fake",kind="cronjob",reason="forbidden"}"#] > 0.0);
    assert_eq!(metrics[r#"cluster_gaps{cluster="fake"}"#], 1.0);
    api.inject(|_| Some(Fault::HangUp));
    dashboard.until("the cluster is stale", async || read().await[r#"cluster_stale{cluster="fake"}"#] == 1.0).await;
}

#[tokio::test]
async fn with_sign_in_the_first_listener_needs_a_user_and_counts_only_their_workloads() {
    let api = two_idle_workloads().await;
    api.authorize(|user, _| user == "own");
    let mut dashboard = Dashboard::start(&api, &[&OPS[..], &BEHIND_PROXY].concat()).await;
    let ops = dashboard.ops_url().await;
    assert_eq!(dashboard.get("/metrics").await.status, 401);
    assert_eq!(
        scrape(dashboard.request(Method::GET, "/metrics").header("x-forwarded-user", "stranger")).await[IDLE],
        0.0
    );
    assert_eq!(scrape(dashboard.request(Method::GET, &format!("{ops}/metrics"))).await[IDLE], 2.0);
}
