//! What is said of the CPU and of the node when a probe times out.

use serde_json::{Value, json};

use crate::dashboard::Dashboard;
use crate::fake::{FakeApi, Request};
use crate::objects::{FIVE_MINUTES_IN, app, deployment, readiness_failure, unready_pod};

const TIMEOUT: &str = r#"Get "http://10.0.0.7:8080/readyz": context deadline exceeded"#;

fn timing_out(name: &str, node: &str, cpu_limit: Option<&str>) -> [Value; 3] {
    let mut objects = [deployment("shop", name), unready_pod("shop", name)];
    objects.iter_mut().for_each(|object| app(object)["resources"] = json!({"limits": {"cpu": cpu_limit}}));
    let [workload, mut pod] = objects;
    pod["spec"]["nodeName"] = node.into();
    [readiness_failure(&pod, TIMEOUT), workload, pod]
}

async fn start(objects: impl IntoIterator<Item = Value>, may_read_nodes: bool) -> (FakeApi, Dashboard) {
    let api = FakeApi::start(objects).await;
    api.stop_clock_at(FIVE_MINUTES_IN);
    api.authorize(move |_, asked| may_read_nodes || asked["resource"] != "nodes");
    let dashboard = Dashboard::start(&api, &["--probe-metrics", "auto"]).await;
    (api, dashboard)
}

async fn first_diagnosis(dashboard: &Dashboard, name: &str) -> Value {
    dashboard.read(&format!("/api/v1/workloads/shop/deployment/{name}")).await["diagnoses"][0].clone()
}

fn is_for_cadvisor(request: &Request) -> bool {
    request.uri.path().ends_with("/metrics/cadvisor")
}

#[tokio::test]
async fn throttling_is_read_only_for_a_limit_and_then_no_fix_hides_it() {
    let objects = [timing_out("cart", "node-1", Some("50m")), timing_out("free", "node-2", None)];
    let (api, dashboard) = start(objects.into_iter().flatten(), true).await;
    let (limited, free) = (first_diagnosis(&dashboard, "cart").await, first_diagnosis(&dashboard, "free").await);
    assert_eq!(
        json!([limited["cause"], limited["certainty"], limited["cure"]]),
        json!(["probe-timeout", "likely", null])
    );
    assert!(limited["summary"].as_str().unwrap().contains("131 of 133") && !free.to_string().contains("throttl"));
    let paths: Vec<String> =
        api.requests(is_for_cadvisor).iter().map(|request| request.uri.path().to_owned()).collect();
    assert_eq!(paths, ["/api/v1/nodes/node-1/proxy/metrics/cadvisor"]);
}

#[tokio::test]
async fn without_the_right_the_limit_is_a_possible_cause() {
    let (api, dashboard) = start(timing_out("cart", "node-1", Some("50m")), false).await;
    let found = first_diagnosis(&dashboard, "cart").await;
    assert!(found["certainty"] == "possible" && found["summary"].as_str().unwrap().contains("CPU limit of `50m`"));
    assert!(api.requests(is_for_cadvisor).is_empty());
}

#[tokio::test]
async fn a_node_is_named_if_many_workloads_time_out_on_it() {
    let placed = [("a", "busy"), ("b", "busy"), ("c", "busy"), ("d", "calm"), ("e", "calm")];
    let (_api, dashboard) = start(placed.into_iter().flat_map(|(name, node)| timing_out(name, node, None)), true).await;
    for (name, node) in placed {
        let summary = first_diagnosis(&dashboard, name).await["summary"].to_string();
        assert_eq!(
            summary.contains(&format!("2 other workloads time out on node `{node}`")),
            node == "busy",
            "{summary}"
        );
    }
}
