//! An open page stops showing what its user may no longer see.

use futures::future::join_all;
use reqwest::{Method, RequestBuilder};

use crate::dashboard::{BEHIND_PROXY, Dashboard, message_that, send};
use crate::fake::FakeApi;
use crate::objects::{deployment, pod};

const CLEARED: &str = "Your permissions have changed";

fn get(dashboard: &Dashboard, path: &str) -> RequestBuilder {
    dashboard.request(Method::GET, path).header("x-forwarded-user", "ana")
}

/// Opens the stream that the page at `path` names.
async fn follow(dashboard: &Dashboard, path: &str) -> reqwest::Response {
    let page = send(get(dashboard, path)).await;
    assert_eq!(page.status, 200, "{path}");
    let from_path = &page.text[page.text.find("/live/").unwrap()..];
    let mut stream = get(dashboard, from_path.split(['"', '&']).next().unwrap()).send().await.unwrap();
    assert!(!message_that(&mut stream, |_| true).await.contains(CLEARED), "{path}");
    stream
}

#[tokio::test]
async fn every_page_loses_what_a_withdrawn_right_showed_and_nothing_else() {
    let namespaces = ["shop", "bank", "mall"];
    let mut objects =
        [deployment("shop", "cart"), pod("shop", "cart"), deployment("bank", "ledger"), deployment("mall", "lift")];
    objects[3]["spec"]["template"]["spec"]["containers"][0]["startupProbe"].take();
    let api = FakeApi::start(objects).await;
    api.authorize(move |user, attributes| {
        user == "own" || namespaces.iter().any(|own| attributes["namespace"] == *own)
    });
    let dashboard = Dashboard::start(&api, &BEHIND_PROXY).await;
    let lost = [
        "/report",
        "/workloads/bank/deployment/ledger/recommendation",
        "/workloads/bank/deployment/ledger/patch?rule=slow-restart",
        "/workloads/shop/deployment/cart/logs?container=app&pod=cart-h4sh-p0d",
        // This form holds a credential, which only a user who may patch can see.
        "/workloads/shop/deployment/cart/edit?container=app&field=startupProbe",
    ];
    let mut lost = join_all(lost.map(|path| follow(&dashboard, path))).await;
    let mut activity = follow(&dashboard, "/activity").await;
    let kept = "/workloads/mall/deployment/lift/edit?container=app&field=livenessProbe";
    let kept = follow(&dashboard, kept).await.url().path().to_owned();
    assert!(send(get(&dashboard, "/activity")).await.text.contains("ledger"));

    api.authorize(|user, attributes| {
        let is_withdrawn = attributes["subresource"] == "log" || attributes["verb"] == "patch";
        user == "own" || (!is_withdrawn && ["shop", "mall"].iter().any(|own| attributes["namespace"] == *own))
    });
    join_all(lost.iter_mut().map(|stream| message_that(stream, |text| text.contains(CLEARED)))).await;
    let redrawn = message_that(&mut activity, |text| text.contains("lift") && !text.contains("ledger")).await;
    assert!(!redrawn.contains("bank"), "{redrawn}");
    assert!(!send(get(&dashboard, &kept)).await.text.contains(CLEARED));
}
