//! What `explain` and `check` say about a namespace, and how they exit.

use serde_json::json;

use crate::dashboard::{home, run};
use crate::fake::{FakeApi, Fault};
use crate::objects::{deployment, pod};

/// `default` has a workload that works, and `bank` has one whose pods were never made.
async fn start() -> (FakeApi, tempfile::TempDir) {
    let mut objects = [deployment("default", "cart"), pod("default", "cart"), deployment("bank", "ledger")];
    objects[0]["spec"]["template"]["spec"]["terminationGracePeriodSeconds"] = 30.into();
    objects[1]["spec"]["terminationGracePeriodSeconds"] = 30.into();
    let api = FakeApi::start(objects).await;
    let folder = home(&api, &json!({"token": "own"}));
    (api, folder)
}

#[tokio::test]
async fn a_namespace_that_does_not_exist_is_no_pass() {
    let (api, folder) = start().await;
    for command in
        ["explain -n shpo", "check -n shpo", "snapshot -n shpo", "explain -n default,shpo", "explain cart -n shpo"]
    {
        let (code, output) = run(&folder, command).await;
        assert!(code == 2 && output.contains("there is no namespace shpo on fake"), "{command}: {output}");
    }
    for (command, expected) in [("explain -n empty", 0), ("check -n empty", 2)] {
        let (code, output) = run(&folder, command).await;
        assert!(code == expected && !output.contains("No problem found"), "{command}: {output}");
    }
    api.inject(|request| request.uri.path().ends_with("/namespaces/shpo").then_some(Fault::Status(403)));
    let (code, output) = run(&folder, "explain -n shpo").await;
    assert!(code == 2 && output.contains("it may not exist"), "{output}");
    api.authorize(|_, attributes| attributes["namespace"] == "shpo");
    assert_eq!(run(&folder, "explain -n shpo").await.0, 0, "a RoleBinding there shows that it exists");
}

#[tokio::test]
async fn explain_names_its_namespace_and_fails_only_when_asked_to() {
    let (_api, folder) = start().await;
    for (command, expected, words) in [
        ("explain", 0, "in default on fake"),
        ("explain", 0, "or -A for all"),
        ("explain -A", 0, "Pods are missing, and the cause is not known"),
        ("explain --fail-on failing", 0, "No problem found"),
        ("explain -A --fail-on failing", 1, "ledger"),
        ("explain -A --fail-on at-risk", 1, "ledger"),
        ("explain ledger -n bank", 0, "the cause is not known"),
        ("explain ledger -A --fail-on failing", 1, "the cause is not known"),
    ] {
        let (code, output) = run(&folder, command).await;
        assert!(code == expected && output.contains(words), "{command}: {code} {output}");
        assert_eq!(output.contains("No problem found"), !output.contains("ledger"), "{command}: {output}");
    }
}
