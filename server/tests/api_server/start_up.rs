//! How probescope finds its cluster, and what it shows if that cannot be read at first.

use std::fs;

use serde_json::{Value, json};

use crate::dashboard::{Dashboard, home, run};
use crate::fake::{FakeApi, Fault};
use crate::objects::deployment;

const TOKEN: &str = "stale-5521";

#[tokio::test]
async fn a_cluster_that_cannot_be_read_is_an_error_and_never_the_demo() {
    let case = async |fault: Fault, cause: &str| {
        let api = FakeApi::start([deployment("shop", "cart")]).await;
        api.inject(move |_| Some(fault));
        let dashboard = Dashboard::launch(home(&api, &json!({"token": TOKEN})), &[], &[]).await;
        dashboard.until_status_says("outage", cause).await;
        let status = dashboard.read("/api/v1/status").await;
        assert_eq!((&status["simulated"], &status["outage"]["dataFrom"]), (&json!(false), &Value::Null), "{cause}");
        assert_ne!(status["loading"], json!([]), "{cause}");
        for (path, expected) in [("/startz", 503), ("/readyz", 503), ("/healthz", 200)] {
            assert_eq!(dashboard.get(path).await.status, expected, "{cause}: {path}");
        }
        let page = dashboard.get("/").await.text;
        assert!(page.contains(cause) && !page.contains(TOKEN) && !dashboard.log().contains(TOKEN), "{cause}");

        api.recover();
        dashboard.until_live_with(&["cart"]).await;
        assert_eq!(dashboard.get("/startz").await.status, 200, "{cause}");
    };
    tokio::join!(
        case(Fault::HangUp, "cannot be reached"),
        case(Fault::Hang, "did not answer"),
        case(Fault::Status(401), "401")
    );
}

#[tokio::test]
async fn the_files_of_the_variable_are_merged_and_the_flag_picks_a_context() {
    let api = FakeApi::start([deployment("shop", "cart")]).await;
    let folder = home(&api, &json!({"token": "own"}));
    let extra = json!({"contexts": [{"name": "staging", "context": {"cluster": "fake", "user": "own"}}]});
    fs::write(folder.path().join("extra"), extra.to_string()).unwrap();
    let dashboard = Dashboard::launch(folder, &["--context", "staging"], &[("KUBECONFIG", "extra:kubeconfig")]).await;
    dashboard.until_live_with(&["cart"]).await;
    assert_eq!(dashboard.read("/api/v1/status").await["name"], "staging");
}

#[tokio::test]
async fn a_wrong_path_or_context_stops_the_start_and_is_named() {
    let folder = home(&FakeApi::start([]).await, &json!({"token": "own"}));
    for flag in ["--kubeconfig", "--context"] {
        let (code, output) = run(&folder, &format!("--listen 0 --no-browser {flag} no-such")).await;
        assert!(code == 2 && output.contains("no-such"), "{flag}: {output}");
    }
}
