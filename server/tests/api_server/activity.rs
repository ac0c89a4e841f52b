//! The author of an edit, the metric that names workloads, and the comparison of reports.

use reqwest::Method;
use serde_json::{Value, json};

use crate::dashboard::{BEHIND_PROXY, Dashboard, send};
use crate::fake::FakeApi;
use crate::objects::{CREDENTIAL, deployment, pod};

const CART: &str = "/api/v1/workloads/shop/deployment/cart";

#[tokio::test]
async fn another_replica_learns_the_author_of_an_edit_from_its_event_and_keeps_it() {
    let api = FakeApi::start([deployment("shop", "cart")]).await;
    let dashboard = Dashboard::start(&api, &BEHIND_PROXY).await;
    let stored = api.get("deployments", "shop", "cart").unwrap()["spec"]["template"]["spec"]["containers"][0].clone();
    let change = json!({"container": "app", "field": "startupProbe", "from": stored["startupProbe"], "to": null});
    let edit = dashboard.post_json(&format!("{CART}/edits"), &json!({"changes": [change]}));
    assert_eq!(send(edit.header("x-forwarded-user", "ana")).await.status, 200);
    let own = send(dashboard.request(Method::GET, "/api/v1/activity").header("x-forwarded-user", "bo")).await;
    assert_eq!(Vec::from_iter(own.json()["changes"].as_array().unwrap().iter().map(|change| &change["user"])), ["ana"]);

    let mut event = api.requests(|request| request.method == Method::POST && request.uri.path().ends_with("/events"))
        [0]
    .body
    .clone();
    assert!(!event.to_string().contains(CREDENTIAL) && !own.text.contains(CREDENTIAL));
    (event["metadata"]["namespace"], event["metadata"]["name"]) = ("shop".into(), "probescope-1".into());
    api.put(event);
    let replica = Dashboard::start(&api, &[]).await;
    api.delete_unseen("events", "shop", "probescope-1");
    let change = &replica.read("/api/v1/activity").await["changes"][0];
    assert_eq!(
        (&change["user"], &change["rebuilt"], &change["summary"]),
        (&json!("ana"), &json!(true), &own.json()["changes"][0]["summary"])
    );
    assert_eq!(api.get("deployments", "shop", "cart").unwrap()["metadata"]["annotations"], Value::Null);
}

#[tokio::test]
async fn the_metrics_name_a_workload_only_when_asked_to() {
    let api = FakeApi::start([deployment("shop", "cart"), pod("shop", "cart"), deployment("bank", "ledger")]).await;
    let named = async |arguments: &[&str]| {
        let dashboard = Dashboard::start(&api, arguments).await;
        let text = send(dashboard.request(Method::GET, "/metrics")).await.text;
        text.lines()
            .filter(|line| line.contains("ledger") || line.contains("cart"))
            .map(str::to_owned)
            .collect::<Vec<_>>()
    };
    assert_eq!(named(&[]).await, [""; 0]);
    let labels =
        r#"cluster="fake",workload_namespace="bank",workload_kind="deployment",workload="ledger",health="failing""#;
    let series = named(&["--workload-metrics"]).await;
    assert!(
        series.len() == 1 && series[0].starts_with(&format!("probescope_workload_problem{{{labels},cause=")),
        "{series:?}"
    );
}

#[tokio::test]
async fn a_read_only_dashboard_compares_with_a_report_and_with_a_snapshot_alike() {
    let api = FakeApi::start(["fixed", "waived", "went", "same"].map(|name| deployment("shop", name))).await;
    let before = Dashboard::start(&api, &["--read-only"]).await;
    let save = async |path: &str| send(before.request(Method::GET, path)).await.text;
    let earlier = [save("/api/v1/report").await, save("/api/v1/snapshot").await];
    let narrow = save("/api/v1/snapshot?q=same").await;

    let mut fixed = deployment("shop", "fixed");
    fixed["spec"]["template"]["spec"]["containers"][0]["livenessProbe"] = Value::Null;
    let mut waived = deployment("shop", "waived");
    waived["metadata"]["annotations"] = json!({"probescope/ignore-slow-restart": "It is slow to stop."});
    [fixed, waived, deployment("shop", "came")].into_iter().for_each(|object| api.put(object));
    api.delete_unseen("deployments", "shop", "went");
    let dashboard = Dashboard::start(&api, &["--read-only"]).await;
    let compare = async |query: &str, body: &[u8]| {
        send(dashboard.request(Method::POST, &format!("/api/v1/report{query}")).body(body.to_vec())).await
    };
    for text in &earlier {
        let utf16: Vec<u8> = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        for body in [text.as_bytes(), &utf16] {
            let comparison = &compare("", body).await.json()["comparison"];
            let names = |list: &str| {
                let items = comparison[list].as_array().unwrap().iter();
                Vec::from_iter(
                    items
                        .filter(|item| item["rule"].is_null() || item["rule"] == "slow-restart")
                        .map(|item| item["name"].clone()),
                )
            };
            assert_eq!(
                ["new", "fixed", "newlyWaived", "came", "went"].map(names),
                ["came", "fixed", "waived", "came", "went"].map(|name| vec![json!(name)])
            );
            assert_eq!(comparison["coverage"][1], json!({"field": "livenessProbe", "then": 4, "now": 3}));
            assert_eq!(comparison["scopeDifferences"], json!([]));
        }
        let cut = compare("", &text.as_bytes()[..text.len() / 2]).await;
        assert!(cut.status == 422 && cut.text.contains("cut short"), "{}", cut.text);
        assert!(compare("?format=html", text.as_bytes()).await.text.contains("slow-restart: Deployment shop/fixed"));
    }
    for (query, body) in [("?namespace=shop", &earlier[0]), ("", &narrow)] {
        assert!(compare(query, body.as_bytes()).await.text.contains("The scopes differ."), "{query}");
    }
    for (body, cause) in [(" ", "it is empty"), ("kind: ConfigMap", "neither a JSON report"), ("\n[1, 2]", "at line 2")]
    {
        assert!(compare("", body.as_bytes()).await.text.contains(cause), "{body}");
    }
}

#[tokio::test]
async fn a_recommendation_sends_nothing_to_a_pod_for_another_site_or_a_read_only_dashboard() {
    let mut objects = [deployment("shop", "cart"), pod("shop", "cart")];
    let bare = json!([{"name": "app", "image": "app:1", "ports": [{"containerPort": 8080}]}]);
    objects[0]["spec"]["template"]["spec"]["containers"] = bare.clone();
    objects[1]["spec"]["containers"] = bare;
    for (arguments, site, is_sent) in
        [(&[][..], "same-origin", true), (&[], "cross-site", false), (&["--read-only"], "none", false)]
    {
        let api = FakeApi::start(objects.clone()).await;
        let dashboard = Dashboard::start(&api, arguments).await;
        let reply =
            send(dashboard.request(Method::GET, &format!("{CART}/recommendation")).header("sec-fetch-site", site))
                .await;
        assert_eq!(!api.requests(|request| request.uri.path().contains("/proxy")).is_empty(), is_sent);
        assert_eq!(reply.json()["changes"][0]["to"]["httpGet"].is_object(), is_sent, "{}", reply.text);
    }
}
