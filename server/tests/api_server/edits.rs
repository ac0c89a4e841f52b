//! The exact requests that an edit sends, and the cases in which it may send no write.

use reqwest::Method;
use serde_json::{Value, json};

use crate::dashboard::{BEHIND_PROXY, Dashboard, Reply, send};
use crate::fake::{FakeApi, Fault, Request};
use crate::objects::{CREDENTIAL, ENV_VALUE, deployment, pod, workload};

const EDITS: &str = "/api/v1/workloads/shop/deployment/cart/edits";
const PROBE: &str = "/spec/template/spec/containers/0/livenessProbe";

fn probe(period: i64) -> Value {
    json!({"tcpSocket": {"port": 8080}, "periodSeconds": period})
}

fn change(from: Value, to: Value) -> Value {
    json!({"changes": [{"container": "app", "field": "livenessProbe", "from": from, "to": to}]})
}

async fn start(arguments: &[&str]) -> (FakeApi, Dashboard) {
    let api = FakeApi::start([deployment("shop", "cart")]).await;
    let dashboard = Dashboard::start(&api, arguments).await;
    (api, dashboard)
}

async fn edit(dashboard: &Dashboard) -> Reply {
    send(dashboard.post_json(EDITS, &change(probe(30), probe(20)))).await
}

fn stored_period(api: &FakeApi) -> Value {
    api.get("deployments", "shop", "cart").unwrap().pointer(PROBE).unwrap()["periodSeconds"].clone()
}

#[tokio::test]
async fn an_edit_is_one_guarded_patch_after_the_same_patch_as_a_dry_run() {
    let (api, dashboard) = start(&[]).await;
    assert_eq!(edit(&dashboard).await.json()["applied"], true);
    let patches = api.requests(|request| request.method == Method::PATCH);
    let path = "/apis/apps/v1/namespaces/shop/deployments/cart?fieldManager=probescope";
    let uris: Vec<String> = patches.iter().map(|request| request.uri.to_string()).collect();
    assert_eq!(uris, [format!("{path}&dryRun=All"), path.to_owned()]);
    for request in patches {
        assert_eq!(request.header("content-type"), ["application/json-patch+json"]);
        assert_eq!(request.header("impersonate-user"), [""; 0]);
        let expected = json!([
            {"op": "test", "path": "/metadata/uid", "value": "uid-cart"},
            {"op": "test", "path": "/spec/template/spec/containers/0/name", "value": "app"},
            {"op": "test", "path": PROBE, "value": probe(30)},
            {"op": "add", "path": PROBE, "value": probe(20)},
        ]);
        assert_eq!(request.body, expected);
    }
}

#[tokio::test]
async fn an_edit_is_sent_in_the_name_of_the_user_and_its_record_holds_no_secret() {
    let (api, dashboard) = start(&BEHIND_PROXY).await;
    let from = deployment("shop", "cart")["spec"]["template"]["spec"]["containers"][0]["startupProbe"].clone();
    let mut to = from.clone();
    to["periodSeconds"] = json!(5);
    let body = json!({"changes": [{"container": "app", "field": "startupProbe", "from": from, "to": to}]});
    let request =
        dashboard.post_json(EDITS, &body).header("x-forwarded-user", "ana").header("x-forwarded-groups", "dev,ops");
    assert_eq!(send(request).await.status, 200);
    let sent = api.requests(|request| request.method == Method::PATCH || request.body["kind"] == "Event");
    assert_eq!(sent.len(), 3);
    for request in &sent {
        assert_eq!(request.header("impersonate-user"), ["ana"]);
        assert_eq!(request.header("impersonate-group"), ["dev", "ops"]);
    }
    for record in [sent[2].body["message"].to_string(), dashboard.log()] {
        assert!(record.contains("ana") && !record.contains(CREDENTIAL) && !record.contains(ENV_VALUE), "{record}");
    }
}

#[tokio::test]
async fn no_write_is_sent_for_a_request_that_must_change_nothing() {
    let (api, dashboard) = start(&[]).await;
    let valid = change(probe(30), probe(20));
    let unknown_container =
        json!({"changes": [{"container": "other", "field": "livenessProbe", "from": null, "to": probe(1)}]});
    let cases = [
        ("a dry run", "?dryRun=true", valid.clone(), 200),
        ("a dry run that is misspelt", "?dry-run=yes", valid.clone(), 400),
        ("the stored value", "", change(probe(30), probe(30)), 200),
        ("a stale value", "", change(probe(31), probe(20)), 409),
        ("an invalid value", "", change(probe(30), probe(-1)), 422),
        ("an unknown container", "", unknown_container, 422),
    ];
    for (name, query, body, status) in cases {
        assert_eq!(send(dashboard.post_json(&format!("{EDITS}{query}"), &body)).await.status, status, "{name}");
    }
    assert_eq!(send(dashboard.post_json(EDITS, &valid).header("sec-fetch-site", "cross-site")).await.status, 403);

    api.inject(|request| (request.method == Method::PATCH).then_some(Fault::Status(422)));
    assert_eq!(edit(&dashboard).await.status, 422, "a dry run that fails");
    api.recover();
    api.authorize(|_, attributes| attributes["verb"] != "patch");
    assert_eq!(edit(&dashboard).await.status, 403, "no right to patch");
    assert_eq!(api.requests(Request::is_write).len(), 0);
}

#[tokio::test]
async fn an_outage_or_an_owner_must_be_acknowledged_except_in_a_dry_run() {
    let owner = |controller| json!([{"apiVersion": "rabbitmq.com/v1beta1", "kind": "RabbitmqCluster", "name": "bus", "controller": controller}]);
    for (strategy, owners, risks) in [
        ("Recreate", json!([]), json!(["outage"])),
        ("RollingUpdate", owner(true), json!(["controlled"])),
        ("RollingUpdate", owner(false), json!(["controlled"])),
        ("Recreate", owner(true), json!(["outage", "controlled"])),
    ] {
        let mut cart = deployment("shop", "cart");
        cart["spec"]["strategy"] = json!({"type": strategy});
        cart["metadata"]["ownerReferences"] = owners;
        let api = FakeApi::start([cart, pod("shop", "cart")]).await;
        let dashboard = Dashboard::start(&api, &[]).await;
        let mut body = change(probe(30), probe(20));
        let dry_run = send(dashboard.post_json(&format!("{EDITS}?dryRun=true"), &body)).await;
        assert_eq!((dry_run.status, &dry_run.json()["effect"]["outage"]), (200, &json!(strategy == "Recreate")));

        let refused = edit(&dashboard).await;
        assert_eq!((refused.status, &refused.json()["error"]["acknowledge"]), (422, &risks));
        body["acknowledge"] = risks.as_array().unwrap()[1..].into();
        assert_eq!(send(dashboard.post_json(EDITS, &body)).await.status, 422, "each risk needs its own word");
        assert!(api.requests(Request::is_write).is_empty());
        body["acknowledge"] = risks;
        assert_eq!(send(dashboard.post_json(EDITS, &body)).await.json()["applied"], true);
    }
}

#[tokio::test]
async fn a_write_with_no_clear_answer_is_never_sent_again() {
    let case = async |fault: Fault, status: u16, period: i64, words: &str| {
        let (api, dashboard) = start(&[]).await;
        api.inject(move |request| request.is_write().then_some(fault));
        let reply = edit(&dashboard).await;
        assert!(reply.status == status && reply.text.contains(words), "{}", reply.text);
        assert_eq!(api.requests(Request::is_write).len(), 1, "{words}");
        assert_eq!(stored_period(&api), period, "{words}");
    };
    tokio::join!(
        case(Fault::LoseReply, 200, 20, "reply was lost"),
        case(Fault::Status(503), 503, 30, "has not been applied"),
        case(Fault::Throttle(1), 503, 30, "refused with 429"),
    );
}

#[tokio::test]
async fn a_dry_run_shows_the_diff_and_an_untouched_setting_gives_an_empty_patch() {
    let (_api, dashboard) = start(&[]).await;
    let reply = send(dashboard.post_json(&format!("{EDITS}?dryRun=true"), &change(probe(30), probe(20)))).await.json();
    let changed =
        reply["diff"].as_str().unwrap().lines().filter(|line| line.starts_with("- ") || line.starts_with("+ "));
    let changed = Vec::from_iter(changed.map(|line| line.replace(' ', "")));
    assert_eq!(changed, ["-periodSeconds:30", "+periodSeconds:20"]);
    assert_eq!(reply["applied"], false);
    let reply = send(dashboard.post_json(EDITS, &change(probe(30), probe(30)))).await.json();
    assert_eq!((&reply["patch"], &reply["applied"]), (&json!([]), &json!(false)));
}

#[tokio::test]
async fn a_malformed_body_is_a_json_error_and_a_missing_value_removes_nothing() {
    let (api, dashboard) = start(&[]).await;
    for changes in [
        json!([{"container": "app", "field": "livenessProbe", "from": probe(30)}]),
        json!([{"container": "app", "field": "livenessProbe", "to": probe(20)}]),
        json!([{"container": "app", "field": "image", "from": probe(30), "to": probe(20)}]),
        json!("all"),
    ] {
        let reply = send(dashboard.post_json(EDITS, &json!({"changes": changes}))).await;
        assert!([400, 422].contains(&reply.status) && reply.json()["error"]["message"].is_string(), "{changes}");
    }
    assert!(api.requests(Request::is_write).is_empty());
}

#[tokio::test]
async fn a_job_and_a_pod_are_immutable() {
    let mut lone = pod("shop", "lone");
    lone["metadata"]["ownerReferences"] = json!([]);
    let dashboard = Dashboard::start(&FakeApi::start([workload("Job", "shop", "once"), lone]).await, &[]).await;
    for path in ["/api/v1/workloads/shop/job/once", "/api/v1/workloads/shop/pod/lone-h4sh-p0d"] {
        assert_eq!(dashboard.read(path).await["access"], "immutable");
        let reply = send(dashboard.post_json(&format!("{path}/edits"), &change(probe(30), probe(20)))).await;
        assert!(reply.status == 422 && reply.text.contains("immutable"), "{path}: {}", reply.text);
    }
}

#[tokio::test]
async fn no_reply_or_record_of_an_edit_holds_an_env_value() {
    let (api, dashboard) = start(&[]).await;
    let mut said = String::new();
    for (query, to, status) in [("", -1, 422), ("?dryRun=true", 20, 200), ("", 20, 200), ("", 10, 409)] {
        let reply = send(dashboard.post_json(&format!("{EDITS}{query}"), &change(probe(30), probe(to)))).await;
        assert_eq!(reply.status, status);
        said += &reply.text;
    }
    said.extend(api.requests(|request| request.method == Method::POST).iter().map(|request| request.body.to_string()));
    assert!(!(said + &dashboard.log()).contains(ENV_VALUE));
}
