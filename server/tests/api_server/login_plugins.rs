//! A kubeconfig's credential plugin, as EKS and GKE use, whose behaviour changes while the dashboard runs.

use std::fs;
use std::path::Path;

use k8s_openapi::jiff::{SignedDuration, Timestamp};
use serde_json::json;

use crate::dashboard::{Dashboard, home, send};
use crate::fake::{FakeApi, Fault};
use crate::objects::deployment;

const TOKEN: &str = "of-plugin-7731";
const FAILS: &str = "echo 'Your SSO login has expired' >&2; exit 1";

/// A script that prints a token, which expires in this many seconds.
fn gives(token: &str, seconds: i64) -> String {
    let expiry = Timestamp::now() + SignedDuration::from_secs(seconds);
    format!("echo '{}'", json!({"status": {"token": token, "expirationTimestamp": expiry.to_string()}}))
}

/// The plugin may run at any moment, so it must never see half a script.
fn set_script(folder: impl AsRef<Path>, script: &str) {
    let [next, current] = ["next", "script"].map(|name| folder.as_ref().join(name));
    fs::write(&next, script).unwrap();
    fs::rename(next, current).unwrap();
}

/// The plugin works only if its arguments and its environment are passed on. The server accepts only [`TOKEN`].
async fn launch(command: &str, script: &str) -> Dashboard {
    let api = FakeApi::start([deployment("shop", "cart")]).await;
    api.inject(|request| {
        (request.header("authorization") != [format!("Bearer {TOKEN}")]).then_some(Fault::Status(401))
    });
    let plugin = json!({
        "apiVersion": "client.authentication.k8s.io/v1", "command": command, "interactiveMode": "IfAvailable",
        "args": ["-c", ". \"$SCRIPT\""], "env": [{"name": "SCRIPT", "value": "./script"}],
    });
    let folder = home(&api, &json!({"exec": plugin}));
    set_script(&folder, script);
    Dashboard::launch(folder, &[], &[]).await
}

/// The status and the page give the cause, until the plugin gives a good token.
async fn is_shown_until_the_login(dashboard: &Dashboard, cause: &str) {
    dashboard.until_status_says("outage", cause).await;
    assert!(dashboard.get("/").await.text.contains(cause));
    assert_eq!(dashboard.get("/healthz").await.status, 200);
    set_script(&dashboard.folder, &gives(TOKEN, 900));
    dashboard.until_live_with(&["cart"]).await;
}

#[tokio::test]
async fn its_token_can_read_and_edit_and_is_not_logged() {
    let dashboard = launch("sh", &gives(TOKEN, 900)).await;
    dashboard.until_live_with(&["cart"]).await;
    let body = json!({"changes": [{"field": "terminationGracePeriodSeconds", "from": 500, "to": 9}]});
    assert_eq!(send(dashboard.post_json("/api/v1/workloads/shop/deployment/cart/edits", &body)).await.status, 200);
    assert!(!dashboard.log().contains(TOKEN));
}

#[tokio::test]
async fn its_error_is_shown_until_the_user_logs_in() {
    is_shown_until_the_login(&launch("sh", FAILS).await, "Your SSO login has expired").await;
}

#[tokio::test]
async fn a_login_that_expires_later_is_shown_beside_the_old_data() {
    let dashboard = launch("sh", &gives(TOKEN, 5)).await;
    dashboard.until_live_with(&["cart"]).await;
    set_script(&dashboard.folder, FAILS);
    dashboard.until_status_says("outage", "Your SSO login has expired").await;
    assert_eq!(dashboard.names("").await, ["cart"]);
    is_shown_until_the_login(&dashboard, "Your SSO login has expired").await;
}

#[tokio::test]
async fn it_is_asked_for_another_token_when_one_is_refused() {
    is_shown_until_the_login(&launch("sh", &gives("revoked", 900)).await, "401").await;
}

#[tokio::test]
async fn one_that_waits_for_a_person_is_shown_with_its_link_and_is_given_time() {
    let waits =
        "echo 'Open https://id.example.com/device' >&2; while grep -q while script; do sleep 0.2; done; . ./script";
    is_shown_until_the_login(&launch("sh", waits).await, "id.example.com/device").await;
}

#[tokio::test]
async fn one_that_is_not_installed_is_named() {
    let dashboard = launch("no-such-auth-plugin", "").await;
    dashboard.until_status_says("outage", "no-such-auth-plugin").await;
    assert!(dashboard.get("/").await.text.contains("no-such-auth-plugin"));
}
