//! An edit that meets another writer, or loses its connection.

use reqwest::Method;
use serde_json::{Value, json};

use crate::dashboard::{Dashboard, Reply, send};
use crate::fake::{FakeApi, Fault, Request};
use crate::objects::{app, deployment};

const EDITS: &str = "/api/v1/workloads/shop/deployment/cart/edits";

fn probe(period: i64) -> Value {
    json!({"tcpSocket": {"port": 8080}, "periodSeconds": period})
}

async fn start() -> (FakeApi, Dashboard) {
    let api = FakeApi::start([deployment("shop", "cart")]).await;
    let dashboard = Dashboard::start(&api, &[]).await;
    (api, dashboard)
}

/// Changes the period of the liveness probe from 30 to 20.
async fn edit(dashboard: &Dashboard) -> Reply {
    let change = json!({"container": "app", "field": "livenessProbe", "from": probe(30), "to": probe(20)});
    send(dashboard.post_json(EDITS, &json!({"changes": [change]}))).await
}

fn stored(api: &FakeApi) -> Value {
    api.get("deployments", "shop", "cart").unwrap()
}

fn periods(api: &FakeApi) -> Vec<i64> {
    let containers = stored(api)["spec"]["template"]["spec"]["containers"].take();
    containers.as_array().unwrap().iter().map(|it| it["livenessProbe"]["periodSeconds"].as_i64().unwrap()).collect()
}

fn rewrite(api: &FakeApi, change: impl FnOnce(&mut Value)) {
    let mut object = stored(api);
    change(&mut object);
    api.put(object);
}

/// Another writer makes its change between the edit's dry run and its write.
async fn edit_beside(change: impl FnOnce(&mut Value)) -> (FakeApi, Reply) {
    let (api, dashboard) = start().await;
    api.inject(|request| request.is_write().then_some(Fault::Hold));
    let meanwhile = async {
        dashboard.until("the write is held", async || !api.requests(Request::is_write).is_empty()).await;
        rewrite(&api, change);
        api.recover();
    };
    let (reply, ()) = tokio::join!(edit(&dashboard), meanwhile);
    (api, reply)
}

#[tokio::test]
async fn a_new_image_and_more_replicas_are_no_conflict_and_are_kept() {
    let (api, reply) = edit_beside(|object| {
        app(object)["image"] = "app:2".into();
        object["spec"]["replicas"] = 2.into();
    })
    .await;
    assert_eq!((reply.status, periods(&api), api.requests(Request::is_write).len()), (200, vec![20], 1));
    let mut object = stored(&api);
    assert_eq!((object["spec"]["replicas"].take(), app(&mut object)["image"].take()), (json!(2), json!("app:2")));
}

#[tokio::test]
async fn a_change_to_the_same_setting_is_a_conflict_and_is_kept() {
    let (api, reply) = edit_beside(|object| app(object)["livenessProbe"] = probe(7)).await;
    assert_eq!((reply.status, periods(&api)), (409, vec![7]));
}

#[tokio::test]
async fn a_container_that_takes_the_place_of_the_edited_one_is_left_alone() {
    let (api, reply) = edit_beside(|object| {
        let mut intruder = app(object).clone();
        intruder["name"] = "intruder".into();
        object["spec"]["template"]["spec"]["containers"].as_array_mut().unwrap().insert(0, intruder);
    })
    .await;
    let outcome = (reply.status, periods(&api));
    assert!([(200, vec![30, 20]), (409, vec![30, 30])].contains(&outcome), "{outcome:?}");
}

#[tokio::test]
async fn a_write_that_is_lost_on_its_way_is_said_not_to_be_applied_and_can_be_made_again() {
    let (api, dashboard) = start().await;
    api.inject(|request| request.is_write().then_some(Fault::HangUp));
    let reply = edit(&dashboard).await;
    assert!(reply.status == 503 && reply.text.contains("has not been applied"), "{}", reply.text);
    assert_eq!((periods(&api), api.requests(Request::is_write).len()), (vec![30], 1));
    api.recover();
    assert_eq!((edit(&dashboard).await.status, periods(&api)), (200, vec![20]));
}

#[tokio::test]
async fn a_write_that_arrives_after_its_connection_has_gone_is_found() {
    let (api, dashboard) = start().await;
    let is_look = |request: &Request| request.is_about("deployments/cart");
    let mut looks = None;
    api.inject(move |request| {
        if request.is_write() {
            looks = Some(0);
            return Some(Fault::HangUp);
        }
        let looks = looks.as_mut().filter(|_| is_look(request))?;
        *looks += 1;
        (*looks == 2).then_some(Fault::Hold)
    });
    let late = async {
        let looks_after_the_write = || {
            let sent = api.requests(|request| request.is_write() || is_look(request));
            sent.iter().skip_while(|request| !request.is_write()).skip(1).count()
        };
        dashboard.until("it looks a second time", async || looks_after_the_write() == 2).await;
        rewrite(&api, |object| app(object)["livenessProbe"] = probe(20));
        api.recover();
    };
    let (reply, ()) = tokio::join!(edit(&dashboard), late);
    assert!(reply.json()["applied"] == true && reply.json()["warnings"].to_string().contains("lost"), "{}", reply.text);
    assert_eq!(api.requests(Request::is_write).len(), 1);
}

#[tokio::test]
async fn when_the_cluster_goes_with_the_reply_the_outcome_is_unknown_and_a_retry_applies_nothing_twice() {
    let (api, dashboard) = start().await;
    let mut is_gone = false;
    api.inject(move |request| {
        let fault = if is_gone { Some(Fault::HangUp) } else { request.is_write().then_some(Fault::LoseReply) };
        is_gone = fault.is_some();
        fault
    });
    let reply = edit(&dashboard).await;
    assert!(reply.status == 503 && reply.text.contains("is unknown"), "{}", reply.text);
    assert!(dashboard.log().contains("an edit got no clear answer"));
    api.recover();
    let retry = edit(&dashboard).await;
    assert_eq!((retry.status, &retry.json()["error"]["stored"]), (409, &probe(20)));
    assert_eq!(api.requests(Request::is_write).len(), 1);
}

#[tokio::test]
async fn an_edit_during_an_outage_fails_and_is_not_made_later() {
    let case = async |fault: Fault| {
        let (api, dashboard) = start().await;
        api.inject(move |_| Some(fault));
        let reply = edit(&dashboard).await;
        assert!((502..=504).contains(&reply.status) && reply.json()["error"]["message"].is_string(), "{}", reply.text);
        api.recover();
        dashboard.until_live_with(&["cart"]).await;
        assert!(api.requests(|request| request.method == Method::PATCH).is_empty());
        assert_eq!(edit(&dashboard).await.status, 200);
    };
    tokio::join!(case(Fault::HangUp), case(Fault::Hold));
}
