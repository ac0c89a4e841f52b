//! How probescope signs in to a cluster with the user of a kubeconfig.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::dashboard::{Dashboard, home, run};
use crate::fake::{FakeApi, Fault};
use crate::objects::{deployment, pod};

const IN_2100: u32 = 4_102_444_800;

async fn start(user: &Value) -> (FakeApi, TempDir) {
    let api = FakeApi::start([deployment("default", "cart"), pod("default", "cart")]).await;
    let folder = home(&api, user);
    (api, folder)
}

fn tokens_seen(api: &FakeApi) -> Vec<String> {
    let mut tokens =
        Vec::from_iter(api.requests(|_| true).iter().map(|request| request.header("authorization").concat()));
    tokens.dedup();
    tokens
}

fn plugin(script: &str) -> Value {
    let script = format!(r#"{script}; echo '{{"status": {{"token": "of-plugin"}}}}'"#);
    json!({"apiVersion": "client.authentication.k8s.io/v1", "command": "sh", "args": ["-c", script]})
}

fn id_token(expires: u32) -> String {
    format!("e30.{}.c2ln", BASE64_URL_SAFE_NO_PAD.encode(json!({"exp": expires}).to_string()))
}

fn oidc_user(issuer: &FakeApi, expires: u32) -> Value {
    let config = json!({
        "idp-issuer-url": issuer.url, "client-id": "kubectl", "client-secret": "secret",
        "id-token": id_token(expires), "refresh-token": "works-once",
    });
    json!({"auth-provider": {"name": "oidc", "config": config}})
}

fn install_kubectl(folder: &TempDir, script: &str) {
    let path = folder.path().join("kubectl");
    fs::write(&path, format!("#!/bin/sh\necho \"$@\" >> calls\n{script}\n")).unwrap();
    fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
}

#[tokio::test]
async fn a_child_of_the_login_plugin_does_not_hold_up_the_sign_in() {
    // The child keeps the plugin's standard error open until this test has ended, and its folder is gone.
    let (api, folder) =
        start(&json!({"exec": plugin("(while [ -e kubeconfig ]; do sleep 0.2; done >/dev/null &)")})).await;
    let (code, output) = run(&folder, "explain").await;
    assert_eq!((code, tokens_seen(&api)), (0, vec!["Bearer of-plugin".to_owned()]), "{output}");
}

#[tokio::test]
async fn a_token_in_the_kubeconfig_comes_before_its_plugin() {
    let (api, folder) = start(&json!({"token": "static", "exec": plugin("touch ran")})).await;
    assert_eq!(run(&folder, "explain").await.0, 0);
    assert_eq!((tokens_seen(&api), folder.path().join("ran").exists()), (vec!["Bearer static".to_owned()], false));
}

#[tokio::test]
async fn only_kubectl_spends_a_refresh_token() {
    let explain = "explain --kubeconfig kubeconfig";
    let issuer = FakeApi::start([]).await;
    let (api, folder) = start(&oidc_user(&issuer, 1)).await;
    install_kubectl(&folder, "echo 'error: the issuer is down' >&2; exit 1");
    let (code, output) = run(&folder, explain).await;
    assert!(code == 2 && output.contains("ID token has expired") && output.contains("the issuer is down"), "{output}");

    install_kubectl(&folder, &format!("sed -i 's/{}/{}/' kubeconfig", id_token(1), id_token(IN_2100)));
    assert_eq!(run(&folder, explain).await.0, 0);
    assert_eq!(tokens_seen(&api), [format!("Bearer {}", id_token(IN_2100))]);
    let calls = || fs::read_to_string(folder.path().join("calls")).unwrap();
    assert!(calls().lines().all(|call| call.ends_with("/kubeconfig --context=fake get --raw /version")), "{}", calls());

    let before = calls();
    assert_eq!((run(&folder, explain).await.0, calls()), (0, before), "a valid token is not renewed");
    assert!(issuer.requests(|_| true).is_empty());
}

#[tokio::test]
async fn a_token_file_is_read_again_when_its_token_expires() {
    let (api, folder) = start(&json!({"tokenFile": "token"})).await;
    let file = folder.path().join("token");
    fs::write(&file, "first").unwrap();
    let dashboard = Dashboard::launch(folder, &[], &[]).await;
    dashboard.until_live_with(&["cart"]).await;
    api.inject(|request| (request.header("authorization") != ["Bearer second"]).then_some(Fault::Status(401)));
    dashboard.until_status_says("outage", "sign in to the cluster again").await;
    api.put(deployment("default", "later"));
    fs::write(&file, "second").unwrap();
    dashboard.until_live_with(&["cart", "later"]).await;
}
