//! When the kubelets are asked for their counts, and what is said when they are not.

use serde_json::Value;

use crate::dashboard::Dashboard;
use crate::fake::{FakeApi, Request};
use crate::objects::{deployment, pod};

const CART: &str = "/workloads/shop/deployment/cart";

async fn one_pod_on_a_node() -> FakeApi {
    let mut scheduled = pod("shop", "cart");
    scheduled["spec"]["nodeName"] = "node-1".into();
    FakeApi::start([deployment("shop", "cart"), scheduled]).await
}

async fn liveness(dashboard: &Dashboard) -> Value {
    dashboard.read(&format!("/api/v1{CART}")).await["pods"][0]["containers"][0]["probes"]["liveness"].clone()
}

fn is_for_a_kubelet(request: &Request) -> bool {
    request.uri.path().ends_with("/metrics/probes")
}

#[tokio::test]
async fn without_the_right_all_else_works_the_workloads_page_names_it_and_a_grant_is_noticed() {
    let api = one_pod_on_a_node().await;
    api.authorize(|_, attributes| attributes["resource"] != "nodes");
    let dashboard = Dashboard::start(&api, &["--probe-metrics", "auto"]).await;
    dashboard.until_status_says("counters", "get on nodes/proxy").await;
    dashboard.until_live_with(&["cart"]).await;
    assert_eq!(liveness(&dashboard).await["state"], "no-failure-seen");
    let names_the_right = async |path: &str| dashboard.get(path).await.text.contains("get on nodes/proxy");
    assert_eq!((names_the_right("/").await, names_the_right(CART).await), (false, true));

    api.authorize(|_, _| true);
    dashboard.until("the passes are counted", async || liveness(&dashboard).await["passed"] == 7).await;
    dashboard.until("the note is gone", async || !names_the_right(CART).await).await;
}

#[tokio::test]
async fn no_kubelet_is_asked_when_the_counters_are_off() {
    let (quiet, asked) = (one_pod_on_a_node().await, one_pod_on_a_node().await);
    let off = Dashboard::start(&quiet, &["--probe-metrics", "off"]).await;
    assert_eq!(liveness(&off).await["passed"], Value::Null);
    off.until_status_says("counters", "turned off").await;

    // The one that began later shows that there was time enough for a read.
    let on = Dashboard::start(&asked, &["--probe-metrics", "auto"]).await;
    on.until("the passes are counted", async || liveness(&on).await["passed"] == 7).await;
    assert_eq!(asked.requests(is_for_a_kubelet)[0].uri.path(), "/api/v1/nodes/node-1/proxy/metrics/probes");
    assert!(quiet.requests(is_for_a_kubelet).is_empty());
}
