//! The cases in which the server holds back the Apply of a review page.

use reqwest::Method;
use serde_json::{Value, json};

use crate::dashboard::{Dashboard, send};
use crate::fake::FakeApi;
use crate::objects::{app, deployment, pod};

/// A browser that asks for a grace period of 4 s.
struct Browser {
    api: FakeApi,
    dashboard: Dashboard,
    /// The token of the template, from the last page.
    template: String,
}

impl Browser {
    async fn open(cart: Value) -> Self {
        let api = FakeApi::start([cart, pod("shop", "cart")]).await;
        let dashboard = Dashboard::start(&api, &[]).await;
        let mut browser = Self { api, dashboard, template: String::new() };
        assert!(!browser.is_applied_by(&[("action", "review")]).await);
        browser
    }

    async fn is_applied_by(&mut self, more: &[(&str, &str)]) -> bool {
        let changes = json!([{"field": "terminationGracePeriodSeconds", "from": 500, "to": 4}]).to_string();
        let fields = [&[("changes", &*changes), ("template", &self.template)], more].concat();
        let page = send(self.dashboard.request(Method::POST, "/workloads/shop/deployment/cart").form(&fields)).await;
        let token = page.text.split(r#"name="template" value=""#).nth(1).and_then(|rest| rest.split('"').next());
        self.template = token.unwrap_or_default().to_owned();
        self.api.get("deployments", "shop", "cart").unwrap()["spec"]["template"]["spec"]["terminationGracePeriodSeconds"]
            == 4
    }
}

#[tokio::test]
async fn once_if_the_template_has_changed_but_not_for_scaling() {
    let mut cart = deployment("shop", "cart");
    let mut browser = Browser::open(cart.clone()).await;
    app(&mut cart)["image"] = "app:2".into();
    browser.api.put(cart.clone());
    assert!(!browser.is_applied_by(&[("action", "apply")]).await);
    cart["spec"]["replicas"] = 2.into();
    browser.api.put(cart);
    assert!(browser.is_applied_by(&[("action", "apply")]).await);
}

#[tokio::test]
async fn until_an_outage_is_accepted() {
    let mut cart = deployment("shop", "cart");
    cart["spec"]["strategy"] = json!({"type": "Recreate"});
    let mut browser = Browser::open(cart).await;
    assert!(!browser.is_applied_by(&[("action", "apply")]).await);
    assert!(browser.is_applied_by(&[("action", "apply"), ("outage", "accepted")]).await);
}
