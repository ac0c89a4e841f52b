//! The list of workloads in the API, and the lookup of one.

use serde_json::{Value, json};

use crate::dashboard::Dashboard;
use crate::fake::FakeApi;
use crate::objects::{app, deployment, pod, unready_pod, workload};

async fn start(objects: impl IntoIterator<Item = Value>) -> Dashboard {
    Dashboard::start(&FakeApi::start(objects).await, &[]).await
}

#[tokio::test]
async fn the_worst_come_first_and_health_is_a_filter() {
    let mut idle = deployment("shop", "a-idle");
    idle["spec"]["replicas"] = 0.into();
    let others = [
        deployment("shop", "m-good"),
        pod("shop", "m-good"),
        deployment("shop", "z-bad"),
        unready_pod("shop", "z-bad"),
    ];
    let dashboard = start(others.into_iter().chain([idle])).await;
    assert_eq!(dashboard.names("").await, ["z-bad", "m-good", "a-idle"]);
    assert_eq!(dashboard.names("health=idle").await, ["a-idle"]);
    assert_eq!(dashboard.names("health=failing").await, ["z-bad"]);
}

#[tokio::test]
async fn a_search_and_a_missing_setting_narrow_the_list() {
    let probe = json!({"tcpSocket": {"port": 8080}});
    let settings = [
        ("liveness", json!({"name": "app", "livenessProbe": probe})),
        ("prestop", json!({"name": "app", "lifecycle": {"preStop": {"sleep": {"seconds": 1}}}})),
        ("readiness", json!({"name": "app", "readinessProbe": probe})),
        ("startup", json!({"name": "app", "startupProbe": probe})),
    ];
    let names = settings.clone().map(|(name, _)| name);
    let dashboard = start(settings.map(|(name, container)| {
        let mut object = deployment("shop", name);
        *app(&mut object) = container;
        object
    }))
    .await;
    for lacks in names {
        let others = Vec::from_iter(names.into_iter().filter(|name| *name != lacks));
        assert_eq!(dashboard.names(&format!("sort=name&lacks={lacks}")).await, others);
    }
    assert_eq!(dashboard.names("sort=name&q=NESS").await, ["liveness", "readiness"]);
    assert_eq!(dashboard.names("q=ness&lacks=liveness").await, ["readiness"]);
    assert_eq!(dashboard.read("/api/v1/workloads?q=nothing").await["total"], 0);
}

#[tokio::test]
async fn pages_hold_fifty_rows_unless_told_and_together_every_row_once() {
    let names = Vec::from_iter((100..153).map(|number| format!("job-{number}")));
    let dashboard = start(names.iter().map(|name| workload("CronJob", "shop", name))).await;
    assert_eq!(dashboard.names("").await, names[..50]);
    assert_eq!(dashboard.names("offset=50").await, names[50..]);
    assert_eq!(dashboard.names("offset=7&limit=3").await, names[7..10]);
    assert_eq!(dashboard.names("sort=-name&limit=2").await, ["job-152", "job-151"]);
    let past_the_end = dashboard.read("/api/v1/workloads?offset=4294967295").await;
    assert_eq!((&past_the_end["total"], &past_the_end["items"]), (&json!(53), &json!([])));
}

#[tokio::test]
async fn a_bad_parameter_is_a_400_that_names_it() {
    let dashboard = start([]).await;
    for (name, value) in [("kind", "secret"), ("health", "fine"), ("limit", "-1"), ("offset", "x")] {
        let reply = dashboard.get(&format!("/api/v1/workloads?{name}={value}")).await;
        assert_eq!((reply.status, &reply.json()["error"]["field"]), (400, &json!(name)));
        assert!(reply.json()["error"]["message"].as_str().unwrap().contains(name), "{}", reply.text);
    }
}

#[tokio::test]
async fn a_namespace_on_the_command_line_narrows_the_watches_and_not_just_the_view() {
    let api = FakeApi::start([deployment("shop", "cart"), deployment("bank", "ledger")]).await;
    let dashboard = Dashboard::start(&api, &["-n", "shop"]).await;
    dashboard.until_live_with(&["cart"]).await;
    assert_eq!(dashboard.read("/api/v1/status").await["namespaces"], json!(["shop"]));
    let reads = api.requests(|request| ["pods", "deployments", "events"].iter().any(|plural| request.is_about(plural)));
    assert!(reads.len() >= 3 && reads.iter().all(|read| read.uri.path().contains("/namespaces/shop/")), "{reads:?}");
}

#[tokio::test]
async fn a_workload_that_does_not_exist_and_the_log_of_anothers_pod_are_not_found() {
    let dashboard = start([deployment("shop", "cart"), pod("shop", "cart"), deployment("shop", "till")]).await;
    for (path, named) in [
        ("/api/v1/workloads/shop/deployment/no-such", "no-such"),
        ("/workloads/shop/deployment/no-such", "no-such"),
        ("/api/v1/workloads/shop/secret/cart", "error"),
        ("/api/v1/workloads/shop/deployment/till/logs?pod=cart-h4sh-p0d&container=app", "error"),
    ] {
        let reply = dashboard.get(path).await;
        assert!(reply.status == 404 && reply.text.contains(named), "{path}: {}", reply.text);
    }
}

#[tokio::test]
async fn the_list_offers_a_namespace_only_while_it_has_a_workload() {
    let api = FakeApi::start([deployment("shop", "cart")]).await;
    let dashboard = Dashboard::start(&api, &[]).await;
    let is_offered = async || dashboard.get("/").await.text.contains("namespace-mall");
    assert!(!is_offered().await);
    api.put(deployment("mall", "lift"));
    dashboard.until("it is offered", is_offered).await;
    api.delete("deployments", "mall", "lift");
    dashboard.until("it is gone", async || !is_offered().await).await;
}
