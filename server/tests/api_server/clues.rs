//! When logs are read, and who gets to see what they say.

use std::time::Duration;

use reqwest::Method;
use serde_json::{Value, json};

use crate::crashes::{crashing, crashing_pod, is_for_a_log, text_for};
use crate::dashboard::{BEHIND_PROXY, Dashboard, home, message_that, run};
use crate::fake::{FakeApi, Fault};
use crate::objects::{FIVE_MINUTES_IN, app, deployment, pod};

const CART: &str = "/workloads/shop/deployment/cart";
const PASSWORD: &str = "pl4nted-pw";
/// Only the log has this word.
const ACCOUNT: &str = "cartographer";
const LOG: &str = "INFO using postgres://u:pl4nted-pw@db/cart
FATAL: password authentication failed for user \"cartographer\" (postgres://u:pl4nted-pw@db/cart)
INFO closing
";

async fn cluster(more: impl IntoIterator<Item = Value>) -> FakeApi {
    let api = FakeApi::start(crashing("shop", "cart").into_iter().chain(more)).await;
    api.stop_clock_at(FIVE_MINUTES_IN);
    api.serve_logs(|_| LOG);
    api
}

async fn first_diagnosis(dashboard: &Dashboard, workload: &str) -> Value {
    dashboard.read(&format!("/api/v1{workload}")).await["diagnoses"][0].clone()
}

#[tokio::test]
async fn the_first_request_has_the_clue_and_the_secret_that_feeds_the_password() {
    let mut with_secret = crashing_pod("shop", "cart", 3);
    let reference = json!({"secretKeyRef": {"name": "cart-db", "key": "password"}});
    app(&mut with_secret)["env"] = json!([{"name": "DB_PASSWORD", "valueFrom": reference}]);
    let api = cluster([with_secret]).await;
    let found = first_diagnosis(&Dashboard::start(&api, &[]).await, CART).await;
    let clue = &found["clues"][0];
    assert_eq!(
        json!([found["cause"], found["certainty"], clue["source"], clue["kind"], clue["pod"], clue["container"]]),
        json!(["process-exited", "likely", "previous-log", "login", "cart-h4sh-p0d", "app"])
    );
    let [title, advice] = ["title", "advice"].map(|part| found[part].as_str().unwrap());
    assert!(
        title.contains(ACCOUNT) && advice.contains("Secret `cart-db`") && !advice.contains("Read the log"),
        "{found}"
    );
    assert!(!found.to_string().contains(PASSWORD));

    let (_, printed) = run(&home(&api, &json!({"token": "own"})), "explain cart -n shop").await;
    assert!(printed.contains("password authentication failed") && !printed.contains(PASSWORD), "{printed}");
}

#[tokio::test]
async fn a_denied_port_is_not_blamed_on_a_volume() {
    let mut unprivileged = crashing_pod("shop", "cart", 3);
    app(&mut unprivileged)["securityContext"] = json!({"runAsUser": 101});
    let api = cluster([unprivileged]).await;
    api.serve_logs(|_| "nginx: [emerg] bind() to 0.0.0.0:80 failed (13: Permission denied)\n");
    let found = first_diagnosis(&Dashboard::start(&api, &[]).await, CART).await;
    let [title, advice] = ["title", "advice"].map(|part| found[part].as_str().unwrap());
    assert!(title.ends_with("permission is denied on port 80"), "{found}");
    assert!(advice.contains("`NET_BIND_SERVICE`") && advice.contains("user 101"), "{found}");
}

#[tokio::test]
async fn the_list_gets_the_clue_unasked_and_a_log_is_read_again_only_for_a_new_life() {
    let api = cluster([deployment("shop", "well"), pod("shop", "well")]).await;
    let dashboard = Dashboard::start(&api, &[]).await;
    dashboard
        .until("the list has the clue", async || dashboard.get("/api/v1/workloads").await.text.contains(ACCOUNT))
        .await;
    for path in ["/", CART, CART, "/workloads/shop/deployment/well"] {
        assert!(dashboard.get(path).await.text.contains(ACCOUNT) != path.ends_with("well"), "{path}");
    }
    let [request] = &api.requests(is_for_a_log)[..] else { panic!("{:?}", api.requests(is_for_a_log)) };
    assert_eq!(["previous", "tailLines"].map(|name| request.query(name).unwrap()), ["true", "400"]);

    api.serve_logs(|_| "Error: ENOSPC: no space left on device, write\n");
    api.put(crashing_pod("shop", "cart", 4));
    let has_new_clue = async || first_diagnosis(&dashboard, CART).await["clues"][0]["kind"] == "disk-full";
    dashboard.until("the new life is read", has_new_clue).await;
    assert_eq!(api.requests(is_for_a_log).len(), 2);
}

#[tokio::test]
async fn an_open_page_shows_a_new_crash_before_its_slow_log_and_the_clue_after_it() {
    let api = cluster([]).await;
    let dashboard = Dashboard::start(&api, &[]).await;
    let mut stream = dashboard.request(Method::GET, &format!("{CART}/live")).send().await.unwrap();
    message_that(&mut stream, |text| text.contains(ACCOUNT)).await;

    api.inject(|request| is_for_a_log(request).then_some(Fault::Hold));
    api.serve_logs(|_| "Error: ENOSPC: no space left on device, write\n");
    api.put(crashing_pod("shop", "cart", 4));
    let redrawn = message_that(&mut stream, |text| text.contains(r#"Restarts\">4"#)).await;
    assert!(!redrawn.contains("ENOSPC"));
    api.recover();
    message_that(&mut stream, |text| text.contains("ENOSPC")).await;
}

#[tokio::test]
async fn a_log_that_tells_nothing_is_said_to_be_read_and_one_that_cannot_be_read_is_not() {
    let api = cluster(crashing("shop", "mute")).await;
    api.serve_logs(|_| "INFO starting\nINFO 0 errors in error_log\n");
    api.inject(|request| request.uri.path().ends_with("mute-h4sh-p0d/log").then_some(Fault::Status(500)));
    let dashboard = Dashboard::start(&api, &[]).await;
    for (workload, was_read) in [(CART, true), ("/workloads/shop/deployment/mute", false)] {
        let found = first_diagnosis(&dashboard, workload).await;
        let says = |part: &str, words: &str| found[part].to_string().contains(words);
        assert_eq!(found["clues"], json!([]));
        assert_eq!([says("summary", "read the log"), !says("advice", "Read the log")], [was_read; 2], "{found}");
        assert_eq!(says("evidence", "refused with 500"), !was_read);
    }
}

#[tokio::test]
async fn the_kubelets_notice_of_a_removed_container_is_not_taken_for_its_log() {
    let api = cluster([]).await;
    api.serve_logs(|_| "unable to retrieve container logs for containerd://0f3c");
    let found = first_diagnosis(&Dashboard::start(&api, &[]).await, CART).await;
    assert_eq!(json!([found["cause"], found["clues"]]), json!(["process-exited", []]));
    assert!(found["evidence"].to_string().contains("The node has removed that container"), "{found}");
}

#[tokio::test]
async fn only_a_user_who_may_get_logs_sees_anything_of_them_and_no_one_is_impersonated() {
    let mut last_words = crashing_pod("shop", "cart", 3);
    last_words["status"]["containerStatuses"][0]["lastState"]["terminated"]["message"] = LOG.into();
    let api = cluster([last_words]).await;
    api.authorize(|user, asked| {
        asked["subresource"] != "log" || user == "own" || (user == "ana" && asked["namespace"] == "shop")
    });
    let dashboard = Dashboard::start(&api, &[&BEHIND_PROXY[..], &["--read-only"]].concat()).await;
    let one = format!("/api/v1{CART}");
    let log = format!("{one}/logs?container=app&pod=cart-h4sh-p0d");
    for path in [&one, CART, "/", "/api/v1/workloads", &format!("{one}/investigation"), &log] {
        let [allowed, refused] = [text_for(&dashboard, "ana", path).await, text_for(&dashboard, "bo", path).await];
        assert_eq!(
            [allowed.contains(ACCOUNT), refused.contains(ACCOUNT), allowed.contains(PASSWORD)],
            [true, false, false],
            "{path}"
        );
    }
    let refused: Value = serde_json::from_str(&text_for(&dashboard, "bo", &one).await).unwrap();
    assert_eq!(
        json!([refused["diagnoses"][0]["clues"], refused["diagnoses"][0]["certainty"]]),
        json!([[], "confirmed"])
    );
    assert!(api.requests(is_for_a_log).iter().all(|request| request.header("impersonate-user").is_empty()));
}

#[tokio::test]
async fn no_log_text_enters_a_report_a_snapshot_activity_the_metrics_or_the_own_log() {
    let mut last_words = crashing_pod("shop", "cart", 3);
    last_words["status"]["containerStatuses"][0]["lastState"]["terminated"]["message"] = LOG.into();
    let api = cluster([last_words]).await;
    let dashboard = Dashboard::start_with_env(&api, &["--workload-metrics"], &[("RUST_LOG", "debug")]).await;
    assert_eq!(first_diagnosis(&dashboard, CART).await["clues"][0]["source"], "termination-message");
    for path in ["/report", "/api/v1/report", "/api/v1/snapshot", "/activity", "/api/v1/activity", "/metrics"] {
        let reply = dashboard.get(path).await;
        assert!(reply.status == 200 && !reply.text.contains(ACCOUNT), "{path}");
    }
    assert!(!dashboard.log().contains(ACCOUNT));
}

#[tokio::test]
async fn without_its_own_right_it_asks_for_no_log() {
    let api = cluster([]).await;
    api.authorize(|_, asked| asked["subresource"] != "log");
    let found = first_diagnosis(&Dashboard::start(&api, &[]).await, CART).await;
    assert_eq!((&found["clues"], api.requests(is_for_a_log).len()), (&json!([]), 0));
}

#[tokio::test]
async fn many_failing_workloads_cost_five_requests_a_second_and_an_open_page_goes_first() {
    let api = cluster((0..300).flat_map(|number| crashing("shop", &format!("w{number:03}")))).await;
    api.serve_logs(|_| "FATAL: dial tcp 192.0.2.1:5432: i/o timeout\n");
    let dashboard = Dashboard::start(&api, &[]).await;
    dashboard.until("it has begun", async || api.requests(is_for_a_log).len() >= 8).await;
    assert_eq!(first_diagnosis(&dashboard, "/workloads/shop/deployment/w299").await["clues"][0]["kind"], "timeout");
    dashboard.until("it goes on", async || api.requests(is_for_a_log).len() >= 21).await;
    let requests = api.requests(is_for_a_log);
    // A busy machine can delay the arrival of a request, so the rate is taken over several seconds.
    assert!(requests[20].at - requests[0].at >= Duration::from_secs(3), "{:?}", requests[20].at - requests[0].at);
}
