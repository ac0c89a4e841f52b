//! The token that guards a dashboard without sign-in, and the bearer tokens of scripts on one with sign-in.

use reqwest::Method;
use serde_json::json;

use crate::dashboard::{BEHIND_PROXY, Dashboard, send};
use crate::fake::{FakeApi, Fault, Request, TOKEN_OF};
use crate::objects::deployment;

const LIST: &str = "/api/v1/workloads";
const EDITS: &str = "/api/v1/workloads/shop/deployment/cart/edits";
const SCRIPT: &str = "system:serviceaccount:ci:deploy";

async fn start(arguments: &[&str], env: &[(&str, &str)]) -> (FakeApi, Dashboard) {
    let api = FakeApi::start([deployment("shop", "cart"), deployment("bank", "ledger")]).await;
    api.authorize(|user, attributes| user == "own" || (user == SCRIPT && attributes["namespace"] == "shop"));
    let dashboard = Dashboard::start_with_env(&api, arguments, env).await;
    (api, dashboard)
}

fn edit(dashboard: &Dashboard) -> reqwest::RequestBuilder {
    dashboard
        .post_json(EDITS, &json!({"changes": [{"field": "terminationGracePeriodSeconds", "from": 500, "to": 499}]}))
}

#[tokio::test]
async fn only_whoever_has_the_printed_token_gets_in() {
    let (api, dashboard) = start(&["--auth", "token", "--base-path", "/probes"], &[]).await;
    let get = |path: &str| dashboard.request(Method::GET, path);
    for request in
        [get("/"), get(LIST), get("/live/fleet"), get("/?token=x"), get(LIST).bearer_auth("x"), edit(&dashboard)]
    {
        let reply = send(request).await;
        assert!(reply.status == 403 && !reply.text.contains("cart") && !reply.headers.contains_key("set-cookie"));
    }
    assert!(api.requests(Request::is_write).is_empty());

    let opened = send(get(&format!("/report?q=cart&token={}", dashboard.token))).await;
    assert_eq!((opened.status, opened.headers["location"].to_str().unwrap()), (303, "/probes/report?q=cart"));
    let (cookie, attributes) = opened.headers["set-cookie"].to_str().unwrap().split_once(';').unwrap();
    assert!(attributes.contains("HttpOnly"));
    assert_eq!(send(get(LIST).header("cookie", cookie)).await.json()["total"], 2);
    assert_eq!(send(edit(&dashboard).bearer_auth(&dashboard.token)).await.status, 200);
    assert!(!dashboard.log().contains(&dashboard.token));

    let (_api, other) = start(&["--auth", "token"], &[]).await;
    assert!(other.token.len() >= 32 && other.token != dashboard.token);
    let chosen = "0123456789abcdef0123456789abcdef";
    assert_eq!(start(&["--auth", "token"], &[("PROBESCOPE_TOKEN", chosen)]).await.1.token, chosen);
}

#[tokio::test]
async fn a_script_has_the_rights_of_its_token_and_acts_with_it() {
    let (api, dashboard) = start(&BEHIND_PROXY, &[]).await;
    let token = format!("{TOKEN_OF}{SCRIPT}");
    let list = async |token: &str| send(dashboard.request(Method::GET, LIST).bearer_auth(token)).await;
    assert_eq!(list(&token).await.json()["items"][0]["name"], "cart");
    assert_eq!(list(&token).await.json()["total"], 1);
    assert_eq!(list(&format!("{TOKEN_OF}stranger")).await.json()["total"], 0);
    assert_eq!(list("forged").await.status, 401);

    assert_eq!(send(edit(&dashboard).bearer_auth(&token)).await.status, 200);
    let writes = api.requests(|request| request.method == Method::PATCH || request.body["kind"] == "Event");
    assert_eq!(writes.len(), 3);
    assert!(writes.iter().all(|write| write.user() == Some(SCRIPT) && write.header("impersonate-user").is_empty()));
    assert!(dashboard.log().contains(SCRIPT) && !dashboard.log().contains(&token));

    api.inject(|request| request.uri.path().ends_with("/tokenreviews").then_some(Fault::Status(403)));
    assert_eq!(list(&format!("{TOKEN_OF}other")).await.status, 503);
}

#[tokio::test]
async fn a_script_in_a_read_only_group_cannot_edit() {
    let (_api, dashboard) = start(&[&BEHIND_PROXY[..], &["--read-only-group", "scripts"]].concat(), &[]).await;
    assert_eq!(send(edit(&dashboard).bearer_auth(format!("{TOKEN_OF}{SCRIPT}"))).await.status, 403);
}

#[tokio::test]
async fn no_token_is_used_through_a_proxy_that_adds_credentials_of_its_own() {
    let (api, dashboard) = start(&BEHIND_PROXY, &[]).await;
    api.add_credentials_of("admin");
    let reply = send(edit(&dashboard).bearer_auth(format!("{TOKEN_OF}{SCRIPT}"))).await;
    assert!(reply.status == 503 && reply.text.contains("a proxy that adds credentials"), "{}", reply.text);
    assert!(api.requests(|request| request.method == Method::PATCH).is_empty());
}

#[tokio::test]
async fn a_token_that_the_cluster_no_longer_accepts_stops_working() {
    let (api, dashboard) = start(&BEHIND_PROXY, &[]).await;
    let status =
        async || send(dashboard.request(Method::GET, LIST).bearer_auth(format!("{TOKEN_OF}{SCRIPT}"))).await.status;
    assert_eq!(status().await, 200);
    api.delete_user(SCRIPT);
    dashboard.until("the token is refused", async || status().await == 401).await;
}
