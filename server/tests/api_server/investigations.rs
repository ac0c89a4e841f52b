//! An investigation is kept with its workload, and every route uses it.

use reqwest::Method;
use serde_json::{Value, json};

use crate::dashboard::{BEHIND_PROXY, Dashboard, Reply, send};
use crate::fake::{FakeApi, Request};
use crate::objects::{FIVE_MINUTES_IN, app, deployment, pod, readiness_failure, unready_pod};

const PAGE: &str = "/workloads/shop/deployment/cart";
const API: &str = "/api/v1/workloads/shop/deployment/cart";

struct Scene {
    api: FakeApi,
    dashboard: Dashboard,
}

fn only_readiness(mut object: Value) -> Value {
    let container = app(&mut object).as_object_mut().unwrap();
    container.remove("startupProbe");
    container.remove("livenessProbe");
    object
}

fn path_has_moved(path: &str) -> (u16, &'static str) {
    if path == "/health/ready" { (200, "all is well") } else { (404, "no such page") }
}

fn database_is_down(_: &str) -> (u16, &'static str) {
    (503, r#"{"status":"DOWN","components":{"ordersDatabase":{"status":"DOWN"}}}"#)
}

fn is_sent_to_pod(request: &Request) -> bool {
    request.uri.path().contains("/proxy/")
}

impl Scene {
    /// The readiness probe of `cart` asks for `/readyz`. The reader may not reach a pod, and the guest may not list
    /// Events either.
    async fn start(server: fn(&str) -> (u16, &'static str)) -> Scene {
        let mut pod = only_readiness(unready_pod("shop", "cart"));
        pod["status"]["podIP"] = "10.0.0.7".into();
        let mut failure =
            readiness_failure(&pod, &format!("HTTP probe failed with statuscode: {}", server("/readyz").0));
        // Every check has failed, so the pod is not flapping.
        failure["count"] = 30.into();
        let api = FakeApi::start([only_readiness(deployment("shop", "cart")), pod, failure]).await;
        api.stop_clock_at(FIVE_MINUTES_IN);
        api.serve_from_pods(server);
        api.authorize(|user, attributes| match user {
            "reader" => attributes["subresource"] != "proxy",
            "guest" => attributes["subresource"] != "proxy" && attributes["resource"] != "events",
            _ => true,
        });
        let dashboard = Dashboard::start(&api, &[&BEHIND_PROXY[..], &["--read-only-group", "auditors"]].concat()).await;
        Scene { api, dashboard }
    }

    async fn get(&self, user: &str, path: &str) -> Reply {
        let request = self.dashboard.request(Method::GET, path);
        send(request.header("x-forwarded-user", user).header("x-forwarded-groups", format!("{user}s"))).await
    }

    async fn investigate(&self, user: &str) -> Value {
        let request = self.dashboard.post_json(&format!("{API}/investigation"), &json!({"wait": 0}));
        send(request.header("x-forwarded-user", user)).await.json()
    }

    async fn kept(&self, user: &str) -> Value {
        self.get(user, &format!("{API}/investigation")).await.json()
    }

    async fn until_nothing_is_kept(&self) {
        self.dashboard.until("nothing is kept", async || self.kept("ben").await["checks"] == json!([])).await;
    }
}

#[tokio::test]
async fn a_colleague_gets_the_same_fix_from_every_route_and_nothing_more_is_sent() {
    let scene = Scene::start(path_has_moved).await;
    assert_eq!(scene.get("ben", API).await.json()["diagnoses"][0]["cure"], Value::Null);
    assert_eq!(scene.kept("ben").await["investigated"], Value::Null);

    let found = scene.investigate("ana").await;
    let diagnosis = &found["diagnoses"][0];
    assert_eq!(diagnosis["cure"]["changes"][0]["to"]["httpGet"]["path"], "/health/ready", "{found:#}");
    assert_eq!(json!([found["investigated"]["user"], found["investigated"]["pod"]]), json!(["ana", "cart-h4sh-p0d"]));
    let sent = scene.api.requests(is_sent_to_pod).len();

    assert_eq!(&scene.get("ben", API).await.json()["diagnoses"][0], diagnosis);
    let kept = scene.kept("ben").await;
    assert_eq!([&kept["checks"], &kept["investigated"]], [&found["checks"], &found["investigated"]]);
    let fix_routes = [PAGE, API].map(|workload| format!("{workload}/patch?cause=bad-status"));
    let other_routes = [PAGE.to_owned(), format!("{PAGE}/investigation"), format!("{API}/recommendation")];
    for route in fix_routes.iter().chain(&other_routes) {
        assert!(scene.get("ben", route).await.text.contains("/health/ready"), "{route}");
    }
    let is_listed = async || scene.get("ben", "/").await.text.contains("uses the wrong path");
    scene.dashboard.until("the list has the new title", is_listed).await;
    assert_eq!(scene.api.requests(is_sent_to_pod).len(), sent);
}

#[tokio::test]
async fn a_body_is_shown_only_to_users_who_could_have_sent_the_request() {
    let scene = Scene::start(database_is_down).await;
    assert!(scene.investigate("ana").await["diagnoses"][0]["summary"].to_string().contains("ordersDatabase"));
    let of_workload = [PAGE, API].map(|workload| [workload.to_owned(), format!("{workload}/investigation")]).concat();
    for route in &of_workload {
        assert!(scene.get("ben", route).await.text.contains("ordersDatabase"), "{route}");
    }
    let others = ["/", "/activity", "/report", "/api/v1/workloads", "/api/v1/activity", "/api/v1/snapshot"];
    let others = others.map(str::to_owned).into_iter().chain([format!("{PAGE}/live"), format!("{API}/recommendation")]);
    for route in of_workload.into_iter().chain(others) {
        for user in ["reader", "auditor", "guest"] {
            let reply = scene.get(user, &route).await;
            assert_eq!((reply.status, reply.text.contains("ordersDatabase")), (200, false), "{route} as {user}");
        }
    }
    assert_eq!(scene.kept("reader").await["checks"][0]["status"], 503);
}

#[tokio::test]
async fn who_asked_is_shown_only_to_users_who_may_list_events() {
    let scene = Scene::start(path_has_moved).await;
    let at = scene.investigate("ana").await["investigated"]["at"].clone();
    for (user, name) in [("reader", json!("ana")), ("guest", Value::Null)] {
        assert_eq!(scene.kept(user).await["investigated"], json!({"pod": "cart-h4sh-p0d", "at": at, "user": name}));
    }
}

#[tokio::test]
async fn an_investigation_that_could_not_check_leaves_the_kept_one_alone() {
    let scene = Scene::start(path_has_moved).await;
    scene.investigate("ana").await;
    assert_eq!(scene.investigate("reader").await["checks"][0]["result"], "inconclusive");
    assert_eq!(scene.kept("ben").await["investigated"]["user"], "ana");
}

#[tokio::test]
async fn it_is_dropped_when_the_template_changes() {
    let scene = Scene::start(path_has_moved).await;
    assert_ne!(scene.investigate("ana").await["investigated"], Value::Null);
    let mut changed = only_readiness(deployment("shop", "cart"));
    app(&mut changed)["image"] = "app:2".into();
    scene.api.put(changed);
    scene.until_nothing_is_kept().await;
    assert_eq!(scene.get("ben", API).await.json()["diagnoses"][0]["investigated"], Value::Null);
}

#[tokio::test]
async fn it_is_dropped_when_the_failure_ends_and_does_not_explain_the_next_one() {
    let scene = Scene::start(path_has_moved).await;
    assert_ne!(scene.investigate("ana").await["investigated"], Value::Null);
    let failing = scene.api.get("pods", "shop", "cart-h4sh-p0d").unwrap();
    let mut ready = only_readiness(pod("shop", "cart"));
    ready["status"]["conditions"][0]["lastTransitionTime"] = "2020-01-01T00:05:00Z".into();
    scene.api.put(ready);
    scene.until_nothing_is_kept().await;

    scene.api.put(failing);
    let has_diagnosis = async || scene.get("ben", API).await.json()["diagnoses"] != json!([]);
    scene.dashboard.until("it fails again", has_diagnosis).await;
    assert_eq!(scene.get("ben", API).await.json()["diagnoses"][0]["investigated"], Value::Null);
}

#[tokio::test]
async fn a_prefix_from_the_env_is_shown_only_if_the_health_check_is_under_it() {
    fn under_prefix(path: &str) -> (u16, &'static str) {
        if path == "/x7/readyz" { (200, "ok") } else { (404, "no such page") }
    }
    for (server, is_shown) in [(under_prefix as fn(&str) -> (u16, &'static str), true), (path_has_moved, false)] {
        let scene = Scene::start(server).await;
        let mut pod = scene.api.get("pods", "shop", "cart-h4sh-p0d").unwrap();
        app(&mut pod)["env"] = json!([{"name": "CONTEXT_PATH", "value": "/x7"}]);
        scene.api.put(pod);
        let found = scene.investigate("ana").await;
        assert_eq!(found["diagnoses"][0]["cause"], "bad-status");
        assert!(!scene.api.requests(|request| request.uri.path().ends_with("/proxy/x7/readyz")).is_empty());
        for seen in [found, scene.kept("ben").await, scene.get("ben", API).await.json()] {
            assert_eq!(seen.to_string().contains("/x7"), is_shown, "{seen:#}");
        }
    }
}
