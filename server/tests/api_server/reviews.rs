//! The access reviews behind the fleet page, in a cluster with many namespaces.

use futures::future::join_all;
use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};

use crate::dashboard::{BEHIND_PROXY, Dashboard, message_that, send};
use crate::fake::{FakeApi, Fault};
use crate::objects::deployment;

const NAMESPACES: usize = 400;
const STILL_CHECKING: &str = "still being checked";

/// The namespace `team-N` holds the Deployment `app-N`.
async fn start(more: &[Value], is_granted: impl Fn(usize) -> bool + Send + 'static) -> (FakeApi, Dashboard) {
    let teams = (0..NAMESPACES).map(|number| deployment(&format!("team-{number:03}"), &format!("app-{number:03}")));
    let api = FakeApi::start(teams.chain(more.iter().cloned())).await;
    grant(&api, is_granted);
    let dashboard = Dashboard::start(&api, &BEHIND_PROXY).await;
    (api, dashboard)
}

fn grant(api: &FakeApi, is_granted: impl Fn(usize) -> bool + Send + 'static) {
    let number = |attributes: &Value| attributes["namespace"].as_str()?.strip_prefix("team-")?.parse().ok();
    api.authorize(move |user, attributes| user == "own" || number(attributes).is_some_and(&is_granted));
}

fn as_ana(dashboard: &Dashboard, path: &str) -> RequestBuilder {
    dashboard.request(Method::GET, path).header("x-forwarded-user", "ana").header("x-forwarded-groups", "sre")
}

fn reviews(api: &FakeApi) -> usize {
    api.requests(|request| request.uri.path().ends_with("/subjectaccessreviews")).len()
}

fn apps_in(page: &str) -> Vec<usize> {
    (0..NAMESPACES).filter(|number| page.contains(&format!("app-{number:03}"))).collect()
}

fn binding(number: usize, kind: &str, name: &str) -> Value {
    json!({
        "apiVersion": "rbac.authorization.k8s.io/v1", "kind": "RoleBinding",
        "metadata": {"namespace": format!("team-{number:03}"), "name": name},
        "roleRef": {"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": "view"},
        "subjects": [{"kind": kind, "name": name}],
    })
}

#[tokio::test]
async fn role_bindings_say_where_to_ask_and_grant_nothing() {
    let bindings = [binding(300, "User", "ana"), binding(350, "Group", "sre"), binding(399, "User", "ana")];
    let (api, dashboard) = start(&bindings, |number| [300, 350].contains(&number)).await;
    assert_eq!(apps_in(&send(as_ana(&dashboard, "/")).await.text), [300, 350]);
    assert!(reviews(&api) <= 50, "{}", reviews(&api));
}

#[tokio::test]
async fn a_chosen_namespace_is_checked_at_once_and_the_api_waits_for_all() {
    let (api, dashboard) = start(&[], |number| [300, 399].contains(&number)).await;
    let page = send(as_ana(&dashboard, "/?namespace=team-300")).await.text;
    assert!(apps_in(&page) == [300] && !page.contains(STILL_CHECKING));
    assert!(reviews(&api) <= 50, "{}", reviews(&api));
    let page = send(as_ana(&dashboard, "/")).await.text;
    assert!(apps_in(&page) == [300] && page.contains(STILL_CHECKING));
    assert_eq!(send(as_ana(&dashboard, "/api/v1/workloads")).await.json()["total"], 2);
    let page = send(as_ana(&dashboard, "/")).await.text;
    assert!(apps_in(&page) == [300, 399] && !page.contains(STILL_CHECKING));
}

#[tokio::test]
async fn an_open_page_finds_a_namespace_that_no_role_binding_names() {
    let (api, dashboard) = start(&[], |number| number == 60).await;
    let mut stream = as_ana(&dashboard, "/live/fleet").send().await.unwrap();
    assert_eq!(apps_in(&message_that(&mut stream, |text| text.contains("app-")).await), [60]);
    assert!(reviews(&api) < NAMESPACES / 2);
}

#[tokio::test]
async fn a_user_of_many_namespaces_loses_a_row_without_a_review_of_them_all() {
    let (api, dashboard) = start(&[], |_| true).await;
    send(as_ana(&dashboard, "/api/v1/workloads")).await;
    let mut stream = as_ana(&dashboard, "/live/fleet?limit=10").send().await.unwrap();
    assert_eq!(apps_in(&message_that(&mut stream, |_| true).await), Vec::from_iter(0..10));
    let before = reviews(&api);
    grant(&api, |number| number != 3);
    let redrawn = message_that(&mut stream, |text| text.contains("app-000") && !text.contains("app-003")).await;
    assert!(redrawn.contains(&format!("of {NAMESPACES}")), "the totals are those of the last confirmed page");
    assert!(reviews(&api) - before < NAMESPACES / 2, "{}", reviews(&api) - before);
}

#[tokio::test]
async fn each_namespace_costs_one_review_however_many_ask_and_the_next_page_none() {
    let (api, dashboard) = start(&[], |number| number % 40 == 0).await;
    for list in join_all([(); 5].map(|()| send(as_ana(&dashboard, "/api/v1/workloads")))).await {
        assert_eq!(apps_in(&list.text), Vec::from_iter((0..NAMESPACES).step_by(40)));
    }
    send(as_ana(&dashboard, "/?q=app")).await;
    // There are three more in each of her own, and a few for the whole cluster.
    assert!(reviews(&api) < NAMESPACES + 60, "{}", reviews(&api));
}

#[tokio::test]
async fn a_review_that_fails_denies_and_the_page_says_why() {
    let api = FakeApi::start([deployment("shop", "cart")]).await;
    api.inject(|request| request.uri.path().ends_with("/subjectaccessreviews").then_some(Fault::Status(403)));
    let dashboard = Dashboard::start(&api, &BEHIND_PROXY).await;
    assert_eq!(send(as_ana(&dashboard, "/api/v1/workloads")).await.json()["total"], 0);
    let one = send(as_ana(&dashboard, "/api/v1/workloads/shop/deployment/cart")).await;
    assert!(one.status == 503 && one.text.contains("refused with 403"), "{}", one.text);
    let page = send(as_ana(&dashboard, "/")).await.text;
    assert!(page.contains("Your rights could not be checked") && !page.contains("cart"));
}
