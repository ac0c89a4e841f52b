//! The conflict page, and going back to a form after Apply.

use reqwest::Method;
use serde_json::{Value, json};

use crate::dashboard::{Dashboard, Reply, send};
use crate::fake::FakeApi;
use crate::objects::deployment;

const PAGE: &str = "/workloads/shop/deployment/cart";

fn changes(period: i64) -> Value {
    let stored = &deployment("shop", "cart")["spec"]["template"]["spec"]["containers"][0];
    let of_probe = |field: &str| {
        let mut to = stored[field].clone();
        to["periodSeconds"] = period.into();
        json!({"container": "app", "field": field, "from": stored[field], "to": to})
    };
    let grace = json!({"field": "terminationGracePeriodSeconds", "from": 500, "to": period * 10});
    json!([of_probe("livenessProbe"), of_probe("readinessProbe"), grace])
}

async fn post(dashboard: &Dashboard, cookie: &str, fields: &[(&str, &str)]) -> Reply {
    send(dashboard.request(Method::POST, PAGE).header("cookie", cookie).form(fields)).await
}

/// Returns the value of each hidden input with this name.
fn hidden(page: &Reply, name: &str) -> Vec<String> {
    let start = format!(r#"name="{name}" value=""#);
    let values = page.text.split(&start).skip(1).map(|rest| rest.split('"').next().unwrap().replace("&quot;", "\""));
    values.collect()
}

fn fields_in(changes: &str) -> Vec<String> {
    let changes: Vec<Value> = serde_json::from_str(changes).unwrap();
    changes.iter().map(|change| change["field"].as_str().unwrap().to_owned()).collect()
}

#[tokio::test]
async fn one_page_shows_every_conflict_and_each_choice_keeps_the_other_changes() {
    let mut theirs = deployment("shop", "cart");
    for field in ["livenessProbe", "readinessProbe"] {
        theirs["spec"]["template"]["spec"]["containers"][0][field]["timeoutSeconds"] = 9.into();
    }
    let api = FakeApi::start([theirs]).await;
    let dashboard = Dashboard::start(&api, &[]).await;
    let page = post(&dashboard, "", &[("changes", &changes(7).to_string())]).await;
    assert!(page.status == 409 && page.text.contains("Someone else changed 2 of these settings"), "{}", page.text);
    assert_eq!(page.text.matches("<mark>  \"timeoutSeconds\": 9").count(), 2, "{}", page.text);
    assert_eq!(page.headers["cache-control"], "private, no-cache");

    let [mine, keeping_theirs] = &hidden(&page, "changes")[..] else { unreachable!() };
    assert_eq!(fields_in(keeping_theirs), ["terminationGracePeriodSeconds"]);
    let review = post(&dashboard, "", &[("changes", mine), ("theirs", "0")]).await;
    assert_eq!(fields_in(&hidden(&review, "changes")[0]), ["readinessProbe", "terminationGracePeriodSeconds"]);
}

#[tokio::test]
async fn a_users_own_edit_is_no_conflict_for_the_form_that_it_came_from() {
    let api = FakeApi::start([deployment("shop", "cart")]).await;
    let dashboard = Dashboard::start(&api, &[]).await;
    let mut cookie = String::new();
    for period in [7, 8, 9] {
        let review = post(&dashboard, &cookie, &[("changes", &changes(period).to_string())]).await;
        assert!(review.status == 200 && !review.text.contains("Someone else"), "{period}: {}", review.text);
        let [changes, token] = ["changes", "template"].map(|name| hidden(&review, name).remove(0));
        let applied =
            post(&dashboard, &cookie, &[("changes", &changes), ("template", &token), ("action", "apply")]).await;
        cookie = applied.headers["set-cookie"].to_str().unwrap().split(';').next().unwrap().to_owned();
    }
    let stored = api.get("deployments", "shop", "cart").unwrap();
    assert_eq!(stored["spec"]["template"]["spec"]["terminationGracePeriodSeconds"], 90);
    assert_eq!(post(&dashboard, "", &[("changes", &changes(6).to_string())]).await.status, 409, "another browser");
}
