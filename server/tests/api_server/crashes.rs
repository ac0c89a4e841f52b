//! Workloads that crash, and what their logs are asked for.

use serde_json::{Value, json};

use crate::dashboard::{Dashboard, send};
use crate::fake::Request;
use crate::objects::{deployment, unready_pod};

/// A pod in `CrashLoopBackOff`. Each of its lives takes three seconds.
pub(crate) fn crashing_pod(namespace: &str, name: &str, restarts: u32) -> Value {
    let mut pod = unready_pod(namespace, name);
    let [started, finished] = [10, 13].map(|second| format!("2020-01-01T00:0{restarts}:{second}Z"));
    pod["status"]["containerStatuses"][0] = json!({
        "name": "app", "ready": false, "restartCount": restarts, "state": {"waiting": {"reason": "CrashLoopBackOff"}},
        "lastState": {"terminated": {"exitCode": 1, "reason": "Error", "startedAt": started, "finishedAt": finished}},
    });
    pod
}

pub(crate) fn labelled(namespace: &str, name: &str) -> Value {
    let mut workload = deployment(namespace, name);
    workload["spec"]["template"]["metadata"] = json!({"labels": {"app": name}});
    workload
}

pub(crate) fn crashing(namespace: &str, name: &str) -> [Value; 2] {
    [labelled(namespace, name), crashing_pod(namespace, name, 3)]
}

pub(crate) fn is_for_a_log(request: &Request) -> bool {
    request.uri.path().ends_with("/log")
}

/// Gets `path` as a user who has signed in through the proxy.
pub(crate) async fn text_for(dashboard: &Dashboard, user: &str, path: &str) -> String {
    send(dashboard.request(reqwest::Method::GET, path).header("x-forwarded-user", user)).await.text
}
