//! Where the address in an error leads, and who may follow it there.

use serde_json::{Value, json};

use crate::crashes::{crashing, labelled, text_for};
use crate::dashboard::{BEHIND_PROXY, Dashboard, home, run};
use crate::fake::FakeApi;
use crate::objects::{FIVE_MINUTES_IN, pod};

fn service(namespace: &str, name: &str, selector: Value, ip: &str) -> Value {
    let spec = json!({"selector": selector, "clusterIP": ip, "clusterIPs": [ip], "ports": [{"port": 5432, "targetPort": 8080}]});
    json!({"apiVersion": "v1", "kind": "Service", "metadata": {"namespace": namespace, "name": name}, "spec": spec})
}

fn scaled_to_zero(namespace: &str, name: &str) -> Value {
    let mut workload = labelled(namespace, name);
    workload["spec"]["replicas"] = 0.into();
    workload
}

/// The workloads, each with the one line of its log.
const FAILURES: [(&str, &str); 11] = [
    ("web", "FATAL: dial tcp api:5432: connect: connection refused"),
    ("api", "FATAL: dial tcp stock.data.svc.cluster.local:5432: connect: connection refused"),
    ("by-ip", "FATAL: dial tcp 10.96.0.2:5432: connect: connection refused"),
    ("by-pod-ip", "FATAL: dial tcp 10.244.0.9:5432: i/o timeout"),
    ("typo", "FATAL: dial tcp: lookup cahce on 10.96.0.10:53: no such host"),
    ("no-port", "FATAL: dial tcp cache:6379: i/o timeout"),
    ("unwell", "FATAL: dial tcp cache:5432: i/o timeout"),
    ("outside", "FATAL: dial tcp db.example.com:5432: connect: connection refused"),
    ("by-role", "FATAL: dial tcp primary:5432: connect: connection refused"),
    ("ping", "FATAL: dial tcp pong:5432: connect: connection refused"),
    ("pong", "FATAL: dial tcp ping:5432: connect: connection refused"),
];

async fn cluster() -> FakeApi {
    let mut cache = pod("shop", "cache");
    cache["status"]["podIP"] = "10.244.0.9".into();
    let own = |name: &str| service("shop", name, json!({"app": name}), "10.96.0.1");
    let others = [
        scaled_to_zero("data", "stock"),
        service("data", "stock", json!({"app": "stock"}), "10.96.0.2"),
        labelled("shop", "cache"),
        cache,
        // An operator puts this label on one pod, and no template has it.
        service("shop", "primary", json!({"app": "cache", "role": "primary"}), "10.96.0.3"),
    ];
    let failing = FAILURES.into_iter().flat_map(|(name, _)| crashing("shop", name));
    let api = FakeApi::start(failing.chain(others).chain(["api", "cache", "ping", "pong"].map(own))).await;
    api.stop_clock_at(FIVE_MINUTES_IN);
    api.serve_logs(|pod| FAILURES.iter().find(|(name, _)| pod == format!("{name}-h4sh-p0d")).unwrap().1);
    api
}

fn names(list: &Value) -> Vec<&str> {
    list.as_array().unwrap().iter().map(|item| item["name"].as_str().unwrap()).collect()
}

#[tokio::test]
async fn each_address_is_followed_and_only_the_clusters_agreement_confirms_it() {
    let api = cluster().await;
    let dashboard = Dashboard::start(&api, &[]).await;
    for (name, certainty, chain, says) in [
        ("web", "confirmed", &["api", "stock"][..], "Start Deployment `data/stock` again"),
        ("api", "confirmed", &["stock"], "Cannot reach `stock`, which has no pods"),
        ("by-ip", "confirmed", &["stock"], "scaled to 0"),
        ("by-pod-ip", "likely", &["cache"], "not down"),
        ("typo", "confirmed", &[], "The nearest name is `cache`"),
        ("no-port", "confirmed", &["cache"], "has no port 6379"),
        ("unwell", "likely", &["cache"], "not down"),
        ("outside", "likely", &[], "db.example.com"),
        ("by-role", "likely", &[], "is not known"),
        ("ping", "confirmed", &["pong", "ping"], "wait for each other"),
    ] {
        let found = &dashboard.read(&format!("/api/v1/workloads/shop/deployment/{name}")).await["diagnoses"][0];
        assert_eq!(
            (found["certainty"].as_str().unwrap(), &names(&found["dependencyChain"])[..]),
            (certainty, chain),
            "{found}"
        );
        assert!(found.to_string().contains(says), "{found}");
    }
    let api_page = dashboard.read("/api/v1/workloads/shop/deployment/api").await;
    assert_eq!(
        api_page["diagnoses"][0]["dependency"],
        json!({"namespace": "data", "kind": "deployment", "name": "stock", "service": "stock", "health": "idle"})
    );
    let dependents =
        async |path: &str| dashboard.read(&format!("/api/v1/workloads/{path}")).await["dependents"].clone();
    assert_eq!(names(&dependents("data/deployment/stock").await), ["api", "by-ip", "web"]);
    assert_eq!(names(&dependents("shop/deployment/ping").await), ["pong"]);
    assert_eq!(dependents("shop/deployment/cache").await, json!([]));

    api.put(labelled("data", "stock"));
    let mut restarted = pod("data", "stock");
    restarted["status"]["conditions"][0]["lastTransitionTime"] = "2020-01-01T00:04:00Z".into();
    api.put(restarted);
    let is_no_longer_blamed = async || !dashboard.get("/api/v1/workloads").await.text.contains("reach `stock`");
    dashboard.until("the list no longer blames the database", is_no_longer_blamed).await;
    let waits =
        async || dashboard.get("/api/v1/workloads/shop/deployment/api").await.text.contains("00:04:00 UTC, after this");
    dashboard.until("the error is known to be older than the recovery", waits).await;
}

#[tokio::test]
async fn explain_follows_the_chain_into_another_namespace() {
    let api = cluster().await;
    let (_, printed) = run(&home(&api, &json!({"token": "own"})), "explain web -n shop -o json").await;
    let report: Value = serde_json::from_str(&printed).unwrap();
    assert_eq!(names(&report["diagnoses"][0]["dependencyChain"]), ["api", "stock"]);
}

#[tokio::test]
async fn a_user_is_told_only_of_the_namespaces_that_they_may_see() {
    let api = cluster().await;
    api.authorize(|user, asked| match user {
        "shopper" => asked["namespace"] == "shop",
        "both" => asked["namespace"] == "shop" || asked["namespace"] == "data",
        "dba" => asked["namespace"] == "data" || asked["subresource"] != "log",
        _ => true,
    });
    let dashboard = Dashboard::start(&api, &BEHIND_PROXY).await;
    let read = async |user: &str, path: &str| -> Value {
        serde_json::from_str(&text_for(&dashboard, user, &format!("/api/v1/workloads{path}")).await).unwrap()
    };
    for (user, chain) in [("both", &["api", "stock"][..]), ("shopper", &["api"])] {
        let found = &read(user, "/shop/deployment/web").await["diagnoses"][0];
        assert_eq!(names(&found["dependencyChain"]), chain);
        assert_eq!(found.to_string().contains("stock"), user == "both", "{found}");
    }
    assert!(!read("shopper", "").await.to_string().contains("no pods"));
    for (user, has_dependents) in [("both", true), ("dba", false)] {
        assert_eq!(read(user, "/data/deployment/stock").await["dependents"] != json!([]), has_dependents, "{user}");
    }
}
