//! A workload whose pods are ready, and whose Service does not reach them.

use reqwest::Method;
use serde_json::{Value, json};

use crate::dashboard::{BEHIND_PROXY, Dashboard, Reply, home, run, send};
use crate::fake::FakeApi;
use crate::objects::{FIVE_MINUTES_IN, app, deployment, pod};

const PAGE: &str = "/workloads/default/deployment/search";
const API: &str = "/api/v1/workloads/default/deployment/search";

fn with_port(mut object: Value) -> Value {
    *app(&mut object) = json!({"name": "app", "image": "app:1", "ports": [{"name": "http", "containerPort": 8080}]});
    object
}

fn labelled(name: &str, label: &str) -> Value {
    let mut object = with_port(deployment("default", name));
    object["spec"]["template"]["metadata"] = json!({"labels": {"app": label}});
    object
}

fn service(label: &str, target: Value) -> Value {
    let spec = json!({"selector": {"app": label}, "ports": [{"port": 80, "targetPort": target}]});
    json!({"apiVersion": "v1", "kind": "Service", "metadata": {"namespace": "default", "name": "search"}, "spec": spec})
}

fn port_is_closed(_: &str) -> (u16, &'static str) {
    let message = r#"{"kind": "Status", "status": "Failure", "code": 503,
        "message": "error trying to reach service: dial tcp 10.0.0.7:8000: connect: connection refused"}"#;
    (503, message)
}

async fn cluster(service: Value) -> FakeApi {
    let api = FakeApi::start([labelled("search", "search"), with_port(pod("default", "search")), service]).await;
    api.stop_clock_at(FIVE_MINUTES_IN);
    api.serve_from_pods(port_is_closed);
    // The fake has no port-forward.
    api.authorize(|user, attributes| {
        attributes["subresource"] != "portforward" && (user != "guest" || attributes["resource"] != "services")
    });
    api
}

async fn get_as(dashboard: &Dashboard, user: &str, path: &str) -> Reply {
    send(dashboard.request(Method::GET, path).header("x-forwarded-user", user)).await
}

/// Waits until the list, which is assessed only after a change, has these workloads for `query`.
async fn until_listed(dashboard: &Dashboard, query: &str, names: &[&str]) {
    dashboard.until(&format!("{query} lists {names:?}"), async || dashboard.names(query).await == names).await;
}

#[tokio::test]
async fn a_port_number_is_a_doubt_until_an_investigation_finds_it_closed() {
    let api = cluster(service("search", json!(8000))).await;
    let dashboard = Dashboard::start(&api, &[]).await;
    let detail = dashboard.read(API).await;
    let ports = json!([{"port": 80, "targetPort": 8000, "protocol": "TCP"}]);
    assert_eq!(detail["services"], json!([{"name": "search", "ports": ports, "ready": 1}]));
    assert_eq!(json!([detail["health"], detail["diagnoses"]]), json!(["healthy", []]));
    let page = dashboard.get(PAGE).await.text;
    for part in ["Service search (1 of 1 ready)", "service-doubts", "Investigate"] {
        assert!(page.contains(part), "{part}");
    }

    let found = send(dashboard.post_json(&format!("{API}/investigation"), &json!({"wait": 0}))).await.json();
    let diagnosis = &found["diagnoses"][0];
    assert_eq!(
        json!([diagnosis["cause"], diagnosis["certainty"]]),
        json!(["service-misses-port", "likely"]),
        "{found:#}"
    );
    let sent = api.requests(|request| request.uri.path().contains("/pods/") && request.uri.path().contains("/proxy/"));
    assert!(matches!(&sent[..], [only] if only.uri.path().contains("search-h4sh-p0d:8000/")));
    until_listed(&dashboard, "health=at-risk", &["search"]).await;
    assert!(!dashboard.get(PAGE).await.text.contains("service-doubts"));

    api.put(service("search", json!("http")));
    until_listed(&dashboard, "health=healthy", &["search"]).await;
    assert_eq!(dashboard.read(&format!("{API}/investigation")).await["checks"], json!([]));
}

#[tokio::test]
async fn an_open_port_is_no_diagnosis() {
    let api = cluster(service("search", json!(8000))).await;
    api.serve_from_pods(|_| (404, "no such page"));
    let (_, text) = run(&home(&api, &json!({"token": "own"})), "explain search --investigate -o json").await;
    let found: Value = serde_json::from_str(&text).unwrap();
    assert_eq!(json!([found["diagnoses"], found["checks"][0]["status"], found["checks"][1]]), json!([[], 404, null]));
}

#[tokio::test]
async fn explain_never_says_that_it_found_no_problem() {
    for (service, said) in [
        (service("search", json!(8000)), "add --investigate"),
        (service("search", json!("web")), "A Service names a port that the pods lack (confirmed)"),
        (service("serach", json!(8080)), "Service search (0 of 1 ready)"),
    ] {
        let api = cluster(service).await;
        let folder = home(&api, &json!({"token": "own"}));
        for command in ["explain search", "explain"] {
            let (_, text) = run(&folder, command).await;
            assert!(text.contains(said) && !text.contains("No problem found"), "{command}: {text}");
        }
    }
}

#[tokio::test]
async fn a_finding_follows_the_other_workloads_and_the_injected_containers() {
    let api = cluster(service("next", json!("login"))).await;
    let dashboard = Dashboard::start(&api, &[]).await;
    until_listed(&dashboard, "rule=service-misses-pods", &["search"]).await;

    api.put(labelled("other", "next"));
    until_listed(&dashboard, "rule=service-misses-pods", &[]).await;
    until_listed(&dashboard, "rule=service-misses-port", &["other"]).await;

    let mut set = labelled("other-h4sh", "next");
    set["kind"] = "ReplicaSet".into();
    set["metadata"]["ownerReferences"] =
        json!([{"apiVersion": "apps/v1", "kind": "Deployment", "name": "other", "controller": true}]);
    api.put(set);
    let mut injected = with_port(pod("default", "other"));
    let sidecar = json!({"name": "login", "ports": [{"name": "login", "containerPort": 4180}]});
    injected["spec"]["containers"].as_array_mut().unwrap().push(sidecar);
    api.put(injected);
    until_listed(&dashboard, "rule=service-misses-port", &[]).await;

    api.delete("deployments", "default", "other");
    until_listed(&dashboard, "rule=service-misses-pods", &["search"]).await;
}

#[tokio::test]
async fn a_user_who_may_not_list_services_learns_nothing_of_them() {
    let api = cluster(service("search", json!("secret-name"))).await;
    let dashboard = Dashboard::start(&api, &BEHIND_PROXY).await;
    for route in [PAGE, API, "/api/v1/workloads", "/api/v1/report", "/api/v1/snapshot"] {
        assert!(get_as(&dashboard, "ana", route).await.text.contains("secret-name"), "{route}");
        assert!(!get_as(&dashboard, "guest", route).await.text.contains("secret-name"), "{route}");
    }
    assert_eq!(get_as(&dashboard, "guest", API).await.json()["services"], Value::Null);
}
