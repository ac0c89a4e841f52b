//! What is still shown when the kubeconfig's user lacks a right.

use serde_json::{Value, json};

use crate::dashboard::{Dashboard, send};
use crate::fake::{FakeApi, Fault, Request};
use crate::objects::{CREDENTIAL, FIVE_MINUTES_IN, deployment, pod, readiness_failure, unready_pod, workload};

const CART: &str = "/api/v1/workloads/shop/deployment/cart";

/// `cart` is well, and the readiness probe of `till` fails with a credential in its output.
async fn start(arguments: &[&str], may: impl Fn(&Value) -> bool + Send + 'static) -> (FakeApi, Dashboard) {
    let unready = unready_pod("shop", "till");
    let failure = readiness_failure(&unready, &format!("refused {CREDENTIAL}"));
    let shop = [deployment("shop", "cart"), pod("shop", "cart"), deployment("shop", "till"), unready, failure];
    let api = FakeApi::start(shop.into_iter().chain([workload("DaemonSet", "bank", "agent")])).await;
    api.stop_clock_at(FIVE_MINUTES_IN);
    api.authorize(move |_, attributes| may(attributes));
    let dashboard = Dashboard::start(&api, arguments).await;
    (api, dashboard)
}

async fn without(resource: &'static str) -> (FakeApi, Dashboard) {
    start(&[], move |attributes| attributes["resource"] != resource).await
}

async fn readiness_of_till(dashboard: &Dashboard) -> Value {
    let detail = dashboard.read("/api/v1/workloads/shop/deployment/till").await;
    detail["pods"][0]["containers"][0]["probes"]["readiness"].clone()
}

#[tokio::test]
async fn a_namespace_that_cannot_be_read_is_named_and_the_others_are_shown() {
    let (_api, dashboard) = start(&["-n", "shop", "-n", "bank"], |attributes| attributes["namespace"] == "shop").await;
    assert_eq!(dashboard.names("sort=name").await, ["cart", "till"]);
    dashboard.until_status_says("gaps", "bank").await;
}

#[tokio::test]
async fn without_events_a_probes_state_still_comes_from_the_pod() {
    let (_api, dashboard) = without("events").await;
    dashboard.until_status_says("gaps", "events").await;
    let readiness = readiness_of_till(&dashboard).await;
    assert_eq!((&readiness["state"], &readiness["message"]), (&json!("failing"), &Value::Null));
    assert!(dashboard.read("/api/v1/status").await["outage"].is_null());
}

#[tokio::test]
async fn without_one_kind_the_rest_is_shown_until_the_right_is_given() {
    let (api, dashboard) = without("daemonsets").await;
    dashboard.until_status_says("gaps", "DaemonSets").await;
    assert_eq!(dashboard.names("sort=name").await, ["cart", "till"]);
    assert!(dashboard.get("/").await.text.contains("DaemonSets"));
    api.authorize(|_, _| true);
    dashboard.until_live_with(&["agent", "cart", "till"]).await;
}

#[tokio::test]
async fn without_pods_health_is_unknown() {
    let (_api, dashboard) = without("pods").await;
    dashboard.until_status_says("gaps", "pods").await;
    let detail = dashboard.read(CART).await;
    assert_eq!(json!([detail["health"], detail["ready"], detail["pods"]]), json!(["unknown", null, []]));
    assert_eq!(detail["containers"][0]["name"], "app");
}

#[tokio::test]
async fn without_replica_sets_a_deployment_still_has_its_pods() {
    let (_api, dashboard) = without("replicasets").await;
    assert_eq!(dashboard.read(CART).await["ready"], 1);
    assert_eq!(dashboard.names("namespace=shop&sort=name").await, ["cart", "till"]);
}

#[tokio::test]
async fn a_log_that_the_cluster_forbids_is_a_403() {
    let (api, dashboard) = start(&[], |_| true).await;
    api.inject(|request| request.uri.path().ends_with("/log").then_some(Fault::Status(403)));
    assert_eq!(dashboard.get(&format!("{CART}/logs?pod=cart-h4sh-p0d&container=app")).await.status, 403);
}

#[tokio::test]
async fn with_no_rights_the_list_is_empty_and_says_why() {
    let (_api, dashboard) = start(&[], |_| false).await;
    dashboard.until_status_says("gaps", "may not list").await;
    assert_eq!(dashboard.names("").await, [""; 0]);
    assert_eq!(dashboard.get("/").await.status, 200);
}

#[tokio::test]
async fn credentials_in_probes_and_their_output_reach_only_those_who_may_edit() {
    let till = "/workloads/shop/deployment/till";
    let (_api, editor) = start(&[], |_| true).await;
    assert!(editor.get(&format!("/api/v1{till}")).await.text.contains(CREDENTIAL));

    let reader = start(&[], |attributes| attributes["verb"] != "patch").await;
    for (api, viewer) in [reader, start(&["--read-only"], |_| true).await] {
        assert!(readiness_of_till(&viewer).await["message"].as_str().unwrap().contains("refused"));
        // A conflict would show the stored value.
        let guess = json!({"changes": [{"container": "app", "field": "startupProbe", "from": {}, "to": null}]});
        let refused = send(viewer.post_json(&format!("/api/v1{till}/edits?dryRun=true"), &guess)).await;
        assert_eq!((refused.status, api.requests(Request::is_write).len()), (403, 0));
        let mut shown = refused.text + &viewer.log();
        let form = format!("{till}/edit?container=app&field=startupProbe");
        for path in ["/", "/api/v1/workloads", till, &format!("/api/v1{till}"), &form] {
            shown += &viewer.get(path).await.text;
        }
        assert!(shown.contains("Authorization") && !shown.contains(CREDENTIAL));
    }
}
