//! Every route, called by each kind of user.

use std::collections::BTreeSet;
use std::fs;

use reqwest::Method;
use serde_json::{Value, json};
use walkdir::WalkDir;

use crate::dashboard::{BEHIND_PROXY, Dashboard, Reply, send};
use crate::fake::FakeApi;
use crate::objects::{CREDENTIAL, ENV_VALUE, deployment, pod};

/// RBAC would let the auditor write. Only their group holds them back. The tenant may edit in `shop` alone.
const PERSONAS: [&str; 6] = ["", "nobody", "reader", "auditor", "tenant", "editor"];
const OPEN: [u16; 6] = [200; 6];
const FLEET: [u16; 6] = [401, 200, 200, 200, 200, 200];
const READ: [u16; 6] = [401, 403, 200, 200, 200, 200];
const WRITE: [u16; 6] = [401, 403, 403, 403, 200, 200];

const ONE: &str = "/workloads/{namespace}/{kind}/{name}";
const PROBE: &str = "container=app&field=readinessProbe";
const LOG: &str = "container=app&pod=cart-h4sh-p0d";
const RULE: &str = "rule=slow-restart";

/// The method and route, with `*` for the path of one workload, then the query, then the status for each persona.
const ROUTES: &[(&str, &str, [u16; 6])] = &[
    ("GET /", "", FLEET),
    ("GET /report", "", FLEET),
    ("POST /report", "", FLEET),
    ("GET /activity", "", FLEET),
    ("GET /live/activity", "", FLEET),
    ("GET /live/fleet", "", FLEET),
    ("GET /live/status", "", FLEET),
    // The text `{grounds}` cannot be read as grounds.
    ("GET /live/status/{grounds}", "", [401, 400, 400, 400, 400, 400]),
    ("GET /metrics", "", FLEET),
    ("GET *", "", READ),
    ("GET */live", "", READ),
    ("GET */logs", LOG, READ),
    ("GET */patch", RULE, READ),
    ("GET */revisions", "", READ),
    ("GET */revisions/live", "", READ),
    ("GET */settings", "", READ),
    ("GET */settings/live", "", READ),
    ("GET */timing", "", READ),
    ("GET */timing/live", "", READ),
    ("GET */recommendation", "", READ),
    ("GET */settings/edit", "", WRITE),
    ("POST */settings/edit", "", WRITE),
    ("GET */history", "", READ),
    ("GET */history/live", "", READ),
    ("GET */edit", PROBE, WRITE),
    ("POST */edit", "", WRITE),
    ("POST *", "", WRITE),
    // This page only names the pods.
    ("GET */try", PROBE, [401, 403, 200, 403, 200, 200]),
    ("POST */try", PROBE, WRITE),
    // Whoever may not reach the pod gets "could not check".
    ("GET */investigation", "", READ),
    ("POST */investigation", "", READ),
    ("GET /api/v1*/investigation", "", READ),
    ("POST /api/v1*/investigation", "", READ),
    ("GET /api/v1/status", "", FLEET),
    ("GET /api/v1/workloads", "", FLEET),
    ("GET /api/v1/report", "", FLEET),
    ("POST /api/v1/report", "", FLEET),
    ("GET /api/v1/activity", "", FLEET),
    ("GET /api/v1*/recommendation", "", READ),
    ("GET /api/v1/fixes", RULE, FLEET),
    ("GET /api/v1/snapshot", "", FLEET),
    ("GET /api/v1*", "", READ),
    ("GET /api/v1*/logs", LOG, READ),
    ("GET /api/v1*/patch", RULE, READ),
    ("GET /api/v1*/revisions", "", READ),
    // There is no Prometheus here.
    ("GET /api/v1*/history", "", [401, 403, 404, 404, 404, 404]),
    ("POST /api/v1*/edits", "dryRun=true", WRITE),
    ("POST /api/v1*/try", "", WRITE),
    ("GET /api/v1/openapi.json", "", FLEET),
    ("GET /auth/session", "", [401, 204, 204, 204, 204, 204]),
    ("GET /auth/signed-in", "", FLEET),
    ("POST /auth/sign-out", "", [303; 6]),
    ("GET /auth/signed-out", "", OPEN),
    // Behind a proxy there are no such routes.
    ("GET /auth/sign-in", "", [401, 404, 404, 404, 404, 404]),
    ("GET /auth/callback", "", [401, 404, 404, 404, 404, 404]),
    // There is no asset of this name, and nobody has to sign in to learn that.
    ("GET /assets/{version}/{name}", "", [404; 6]),
    ("GET /startz", "", OPEN),
    ("GET /readyz", "", OPEN),
    ("GET /healthz", "", OPEN),
];

fn rbac(user: &str, attributes: &Value) -> bool {
    match user {
        "nobody" => false,
        "reader" => {
            ["get", "list"].contains(&attributes["verb"].as_str().unwrap()) && attributes["subresource"] != "proxy"
        }
        "tenant" => attributes["namespace"] == "shop",
        _ => true,
    }
}

async fn start() -> (FakeApi, Dashboard) {
    let api = FakeApi::start([deployment("shop", "cart"), pod("shop", "cart"), deployment("bank", "ledger")]).await;
    api.authorize(rbac);
    let dashboard = Dashboard::start(&api, &[&BEHIND_PROXY[..], &["--read-only-group", "auditors"]].concat()).await;
    (api, dashboard)
}

async fn call(dashboard: &Dashboard, persona: &str, route: &str, query: &str, workload: &str) -> Reply {
    let (method, path) = route.split_once(' ').unwrap();
    let path = format!("{}?{query}", path.replace('*', &format!("/workloads/{workload}")));
    let changes = json!([{"field": "terminationGracePeriodSeconds", "from": 500, "to": 499}]);
    let earlier = json!({"version": 1, "workloads": []});
    let mut request = match route {
        "POST /api/v1*/edits" => dashboard.post_json(&path, &json!({"changes": changes})),
        "POST /api/v1*/try" => dashboard.post_json(&path, &json!({"container": "app", "field": "readinessProbe"})),
        "POST /api/v1*/investigation" => dashboard.post_json(&path, &json!({"wait": 0})),
        "POST /api/v1/report" => dashboard.post_json(&path, &earlier),
        "POST /report" => {
            let body = format!("--b\r\ncontent-disposition: form-data; name=earlier\r\n\r\n{earlier}\r\n--b--\r\n");
            dashboard.request(Method::POST, &path).header("content-type", "multipart/form-data; boundary=b").body(body)
        }
        "POST */settings/edit" => {
            let form = json!([{"field": "terminationGracePeriodSeconds", "from": 500, "base": 500, "pod_grace": 500, "ports": []}]);
            let sheet = json!({"forms": form, "is_single": false}).to_string();
            dashboard.request(Method::POST, &path).form(&[("context", &*sheet), ("value", "499")])
        }
        _ if method == "POST" => {
            dashboard.request(Method::POST, &path).form(&[("action", "reopen"), ("changes", &changes.to_string())])
        }
        _ => dashboard.request(Method::GET, &path),
    };
    if !persona.is_empty() {
        request = request.header("x-forwarded-user", persona).header("x-forwarded-groups", format!("{persona}s"));
    }
    send(request).await
}

#[tokio::test]
async fn each_route_answers_each_persona_as_their_own_rights_say() {
    let (api, dashboard) = start().await;
    for (route, query, statuses) in ROUTES {
        for (persona, status) in PERSONAS.into_iter().zip(statuses) {
            let reply = call(&dashboard, persona, route, query, "shop/deployment/cart").await;
            let label = format!("{route} as {persona:?}: {}", reply.text);
            assert_eq!(reply.status, *status, "{label}");
            let mut hidden = vec![ENV_VALUE];
            hidden.extend((!["tenant", "editor"].contains(&persona)).then_some(CREDENTIAL));
            hidden.extend(
                ["", "nobody", "tenant"].contains(&persona).then_some(["bank", "ledger"]).into_iter().flatten(),
            );
            hidden.extend((["", "nobody"].contains(&persona) && !route.contains('*')).then_some("cart"));
            hidden.extend(["", "nobody"].contains(&persona).then_some("h4sh"));
            // The document has examples of its own.
            hidden.retain(|_| *route != "GET /api/v1/openapi.json");
            for word in hidden {
                assert!(!reply.text.contains(word), "{word} is in {label}");
            }
        }
    }
    assert_eq!(api.requests(crate::fake::Request::is_write).len(), 0);
}

#[tokio::test]
async fn each_persona_lists_what_they_may_read() {
    let (_api, dashboard) = start().await;
    for (persona, total) in [("nobody", 0), ("tenant", 1), ("reader", 2), ("editor", 2)] {
        assert_eq!(
            call(&dashboard, persona, "GET /api/v1/workloads", "", "").await.json()["total"],
            total,
            "{persona}"
        );
    }
}

#[tokio::test]
async fn a_workload_of_another_namespace_is_forbidden_whether_or_not_it_exists() {
    let (_api, dashboard) = start().await;
    for (route, query, _) in ROUTES.iter().filter(|(route, ..)| route.contains('*')) {
        let mut told = Vec::new();
        for name in ["ledger", "never-made"] {
            let reply = call(&dashboard, "tenant", route, query, &format!("bank/deployment/{name}")).await;
            assert_eq!(reply.status, 403, "{route} for {name}");
            assert!(
                reply.text.contains(&format!("You may not read the Deployment bank/{name}.")),
                "{route} for {name}"
            );
            // The rest of a page has the time in it.
            let main = reply.text.split("<main").last().unwrap().split("</main>").next().unwrap();
            told.push(main.replace(name, ""));
        }
        assert_eq!(told[0], told[1], "{route} tells what exists");
    }
}

/// Finds each `.route(…)` of the server, outside its unit tests. The path is a literal or a constant.
fn routes_in_source() -> Vec<String> {
    let files = WalkDir::new(concat!(env!("CARGO_MANIFEST_DIR"), "/src")).into_iter().flatten();
    let texts = files.filter(|file| file.path().extension().is_some_and(|it| it == "rs")).map(|file| {
        fs::read_to_string(file.path()).unwrap().split("#[cfg(test)]\nmod tests {").next().unwrap().to_owned()
    });
    let source: String = texts.collect();
    let mut routes = Vec::new();
    for call in source.split(".route(").skip(1) {
        let (path, rest) = call.trim_start().split_once(',').unwrap();
        let literal = source.split_once(&format!("const {path}: &str = ")).map_or(path, |(_, value)| value);
        let path = literal.split('"').nth(1).unwrap();
        let handlers = rest.trim_start().lines().next().unwrap().to_uppercase();
        let is_handled =
            |method: &&str| handlers.starts_with(&format!("{method}(")) || handlers.contains(&format!(").{method}("));
        let methods = Vec::from_iter(["GET", "POST", "PUT", "PATCH", "DELETE", "ANY"].into_iter().filter(is_handled));
        assert!(!methods.is_empty(), "the methods of {path} cannot be read");
        routes.extend(methods.iter().map(|method| format!("{method} {path}")));
    }
    routes
}

#[tokio::test]
async fn the_table_holds_every_route_of_the_router_and_of_the_openapi_document() {
    let (_api, dashboard) = start().await;
    let document = call(&dashboard, "reader", "GET /api/v1/openapi.json", "", "").await.json();
    let mut served = BTreeSet::new();
    for (path, methods) in document["paths"].as_object().unwrap() {
        served.extend(methods.as_object().unwrap().keys().map(|method| format!("{} {path}", method.to_uppercase())));
    }
    served.extend(routes_in_source());
    assert_eq!(served, ROUTES.iter().map(|(route, ..)| route.replace('*', ONE)).collect());
}
