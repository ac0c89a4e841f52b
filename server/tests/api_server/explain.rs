//! What `explain` prints about one workload, and why it fails.

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::dashboard::{home, run};
use crate::fake::{FakeApi, Fault};
use crate::objects::{
    CREDENTIAL, ENV_VALUE, FIVE_MINUTES_IN, app, deployment, pod, readiness_failure, unready_pod, workload,
};

async fn start(objects: impl IntoIterator<Item = Value>) -> (FakeApi, TempDir) {
    let api = FakeApi::start(objects).await;
    api.stop_clock_at(FIVE_MINUTES_IN);
    let folder = home(&api, &json!({"token": "own"}));
    (api, folder)
}

/// `web` has this container, and its readiness probe has failed with this output.
async fn failing(change: impl Fn(&mut Value), output: &str) -> (FakeApi, TempDir) {
    let mut objects = [deployment("default", "web"), unready_pod("default", "web")];
    objects.iter_mut().for_each(|object| change(app(object)));
    let failure = readiness_failure(&objects[1], output);
    start(objects.into_iter().chain([failure])).await
}

#[tokio::test]
async fn the_text_and_the_json_give_one_cause_and_one_command_also_for_a_pod() {
    let wrong_port = |app: &mut Value| {
        app["ports"] = json!([{"containerPort": 8080}]);
        app["readinessProbe"]["httpGet"]["port"] = 9999.into();
    };
    let refused = r#"Get "http://10.0.0.7:9999/readyz": dial tcp 10.0.0.7:9999: connect: connection refused"#;
    let (_api, folder) = failing(wrong_port, refused).await;
    let report: Value = serde_json::from_str(&run(&folder, "explain deploy/web -o json").await.1).unwrap();
    let diagnosis = &report["diagnoses"][0];
    assert_eq!(
        json!([diagnosis["cause"], diagnosis["container"], report["gaps"]]),
        json!(["connection-refused", "app", []])
    );

    let (code, text) = run(&folder, "explain po/web-h4sh-p0d").await;
    assert!(code == 0 && text.starts_with("deployment/web in default on fake: failing, 0/1 ready"), "{text}");
    for part in ["connection-refused in app", "dial tcp", diagnosis["cure"]["command"].as_str().unwrap()] {
        assert!(text.contains(part), "{part} in {text}");
    }
}

#[tokio::test]
async fn credentials_and_escapes_never_reach_the_output() {
    let broken = |app: &mut Value| {
        app["ports"] = json!([{"name": "http", "containerPort": 8080}]);
        app["livenessProbe"] = app["startupProbe"].take();
        app["livenessProbe"]["httpGet"]["port"] = "web".into();
        app["readinessProbe"] = json!({"exec": {"command": ["check"]}});
    };
    let (_api, folder) = failing(broken, "be\u{1b}[2Jfore\u{9b}after").await;
    let (text, json) = (run(&folder, "explain web").await.1, run(&folder, "explain web -o json").await.1);
    for part in [r"before\u009bafter", "••••••", "Credentials are hidden", "unknown-port-name"] {
        assert!(text.contains(part), "{part} in {text}");
    }
    for output in [text, json] {
        assert!(!output.contains(CREDENTIAL) && !output.contains(ENV_VALUE), "{output}");
        assert!(!output.replace('\n', "").contains(char::is_control), "{output:?}");
    }
}

#[tokio::test]
async fn a_name_that_is_ambiguous_missing_or_malformed_is_an_error_that_says_so() {
    let stores = ["Deployment", "StatefulSet"].map(|kind| workload(kind, "default", "store"));
    let (_api, folder) = start(stores.into_iter().chain([deployment("bank", "ledger")])).await;
    for (arguments, message) in [
        ("store", "ambiguous. Name one of deployment/store, statefulset/store"),
        ("stor", "no workload named stor in the namespace default"),
        ("ds/store", "Did you mean deployment/store, statefulset/store?"),
        ("ledger", "no workload named ledger"),
        ("shop/store", "the kind must be one of"),
        ("store -n default -n bank", "one namespace"),
    ] {
        let (code, output) = run(&folder, &format!("explain {arguments}")).await;
        assert!(code == 2 && output.contains(message), "{arguments}: {output}");
    }
    assert!(run(&folder, "explain sts/store").await.1.starts_with("statefulset/store "));
}

#[tokio::test]
async fn it_says_what_it_may_not_read() {
    let (api, folder) = start([deployment("default", "web"), workload("DaemonSet", "default", "agent")]).await;
    api.authorize(|_, attributes| attributes["resource"] != "pods" && attributes["resource"] != "daemonsets");
    let (_, output) = run(&folder, "explain web").await;
    assert!(output.contains(": unknown") && output.contains("may not list pods"), "{output}");
    let (code, output) = run(&folder, "explain agent").await;
    assert!(code == 2 && output.contains("DaemonSets"), "{output}");
}

#[tokio::test]
async fn with_no_cluster_to_read_it_fails_unless_the_demo_is_asked_for() {
    let (api, folder) = start([]).await;
    for (fault, message) in [(Fault::HangUp, "cannot be reached"), (Fault::Status(401), "401")] {
        api.inject(move |_| Some(fault));
        let (code, output) = run(&folder, "explain cart").await;
        assert!(code == 2 && output.contains(message), "{output}");
    }
    let empty = tempfile::tempdir().unwrap();
    let (code, output) = run(&empty, "explain cart").await;
    assert!(code == 2 && output.contains("no kubeconfig"), "{output}");
    let (_, output) = run(&empty, "explain cart --demo").await;
    assert!(output.contains("on demo: failing") && output.contains("killed-while-starting"), "{output}");
}

#[tokio::test]
async fn a_failed_prestop_hook_of_a_pod_that_is_gone_is_never_no_problem() {
    let mut objects = [workload("StatefulSet", "default", "web"), pod("default", "web")];
    objects[1]["metadata"]["name"] = "web-0".into();
    objects[1]["metadata"]["ownerReferences"][0] =
        json!({"apiVersion": "apps/v1", "kind": "StatefulSet", "name": "web", "controller": true});
    objects
        .iter_mut()
        .for_each(|object| app(object)["lifecycle"] = json!({"preStop": {"exec": {"command": ["drain"]}}}));
    for (time, says) in [("2020-01-01T00:04:00Z", "prestop-failed"), ("2019-12-31T23:25:00Z", "failed 40 min ago")] {
        let mut event = readiness_failure(&objects[1], "");
        let failure = json!({"reason": "FailedPreStopHook", "message": "PreStopHook failed", "count": 1,
            "firstTimestamp": time, "lastTimestamp": time, "involvedObject": {"uid": "of-an-earlier-pod"}});
        json_patch::merge(&mut event, &failure);
        let (_api, folder) = start(objects.clone().into_iter().chain([event])).await;
        for command in ["explain web", "explain"] {
            let (_, text) = run(&folder, command).await;
            assert!(text.contains(says) && !text.contains("No problem found"), "{text}");
        }
    }
}
