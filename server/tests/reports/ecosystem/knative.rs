use health::edit::{cautions, effect};
use health::{Change, Evidence, Field, parse};

use super::*;

const APP: &str = "user-container";
const PROXY: &str = "queue-proxy";
const STATUS_503: &str = "Readiness probe failed: HTTP probe failed with statuscode: 503";

fn app(probes: Value) -> Value {
    with(json!({"name": APP, "image": "web:1"}), probes)
}

/// A Service whose newest Revision has the number `newest`, and whose traffic goes to the number `routed`.
fn service(containers: &[Value], newest: u32, routed: u32) -> Value {
    let status = json!({
        "latestCreatedRevisionName": format!("web-{newest:05}"),
        "latestReadyRevisionName": format!("web-{routed:05}"),
        "traffic": [{"revisionName": format!("web-{routed:05}"), "percent": 100}],
    });
    let rest = json!({"spec": {"template": {"spec": {"containers": containers}}}, "status": status});
    with(object("serving.knative.dev/v1", "Service", "web", None), rest)
}

fn failed(service: Value) -> Value {
    with(service, json!({"status": {"conditions": [condition("ConfigurationsReady", "False", "RevisionFailed")]}}))
}

/// Returns the containers as Knative gives them to a pod. The readiness probes move into the proxy's env.
fn as_run(containers: &[Value]) -> Value {
    let probes: Vec<&Value> = containers.iter().filter_map(|container| container.get("readinessProbe")).collect();
    let env = json!([{"name": "SERVING_READINESS_PROBE", "value": json!(probes).to_string()}]);
    let proxy = json!({"name": PROXY, "image": "queue:1", "readinessProbe": get("/", 8012), "env": env});
    containers.iter().map(|container| with(container.clone(), json!({"readinessProbe": null}))).chain([proxy]).collect()
}

/// Returns the Deployment and the ReplicaSet of a Revision, and its pod if there are `statuses`.
fn revision(number: u32, containers: &[Value], statuses: &[Value], age: i64) -> Vec<Value> {
    let name = format!("web-{number:05}");
    let labels = json!({"serving.knative.dev/service": "web", "serving.knative.dev/revision": name});
    let containers = as_run(containers);
    let own = json!({
        "metadata": {"creationTimestamp": ago(age), "annotations": {"deployment.kubernetes.io/revision": "1"}},
        "spec": {"template": {"metadata": {"labels": labels}}},
    });
    let own = with(spec(u32::from(!statuses.is_empty()), &containers), own);
    let revision = object("serving.knative.dev/v1", "Revision", &name, None);
    let deployment = with(object("apps/v1", "Deployment", &format!("{name}-deployment"), Some(&revision)), own.clone());
    let set = with(object("apps/v1", "ReplicaSet", &format!("{name}-deployment-h"), Some(&deployment)), own);
    let pod = (!statuses.is_empty()).then(|| pod(&set, &containers, statuses, age));
    [with(deployment, json!({"spec": {"progressDeadlineSeconds": 120}})), set].into_iter().chain(pod).collect()
}

fn well() -> [Value; 2] {
    [running(APP, true, 900), running(PROXY, true, 900)]
}

fn unready() -> [Value; 2] {
    [running(APP, true, 900), running(PROXY, false, 900)]
}

fn ready_at(path: &str) -> [Value; 1] {
    [app(json!({"readinessProbe": get(path, 8080)}))]
}

#[tokio::test]
async fn a_failed_revision_is_not_idle() {
    let containers = ready_at("/ready");
    let never_ready = with(failed(service(&containers, 1, 1)), json!({"status": {"latestReadyRevisionName": null}}));
    let alone = only_row([vec![never_ready], revision(1, &containers, &[], 900)].concat()).await;
    assert_eq!(verdict(&alone), "failing stalled owner-failed");
    assert!(says(&alone["diagnoses"][0]["summary"], "It is RevisionFailed"));

    for older in [&well()[..], &[]] {
        let revisions = [revision(1, &containers, older, 900), revision(2, &containers, &[], 300)].concat();
        let beside = only_row([vec![failed(service(&containers, 2, 1))], revisions].concat()).await;
        assert_eq!(verdict(&beside), "at-risk stalled owner-failed");
        assert!(says(&beside["diagnoses"][0]["summary"], "An older Revision still gets the traffic."));
    }
    let idle = only_row([vec![service(&containers, 1, 1)], revision(1, &containers, &[], 900)].concat()).await;
    assert_eq!(verdict(&idle), "idle complete");
}

#[tokio::test]
async fn the_termination_message_in_a_status_is_neither_shown_nor_saved() {
    let mut service = failed(service(&ready_at("/ready"), 1, 1));
    service["status"]["conditions"][0]["message"] = "Container failed with: the end of a log".into();
    let saved = probescope::manifest::snapshot::Trimmer::default().trim(&service);
    for text in [saved, only_row([service]).await] {
        assert!(says(&text, "Container failed") && !says(&text, "a log"), "{text}");
    }
}

#[tokio::test]
async fn a_liveness_probe_is_shown_with_the_port_that_it_asks() {
    let probing = |port: &Value| [app(json!({"livenessProbe": get("/live", port.clone())}))];
    for (stored, made, shown) in [
        (json!("http1"), json!(8080), json!(8080)),
        (json!(9999), json!(8080), json!(8080)),
        (json!(9999), json!(9999), json!(null)),
    ] {
        let objects = [vec![service(&probing(&stored), 1, 1)], revision(1, &probing(&made), &well(), 900)];
        let detail = only_row(objects.concat()).await;
        assert_eq!(verdict(&detail), "healthy complete", "{stored}");
        assert_eq!(detail["containers"][0]["rewritten"]["livenessProbe"]["httpGet"]["port"], shown);
    }
}

#[tokio::test]
async fn a_start_within_its_budget_is_starting() {
    let startup = with(get("/started", 8080), json!({"failureThreshold": 30}));
    let containers = [with(ready_at("/ready")[0].clone(), json!({"startupProbe": startup}))];
    for (age, health) in [(200, "starting"), (400, "failing")] {
        let statuses = [with(running(APP, false, age), json!({"started": false})), running(PROXY, false, age)];
        let detail =
            only_row([vec![service(&containers, 1, 1)], revision(1, &containers, &statuses, age)].concat()).await;
        assert_eq!(detail["health"], health);
    }
}

#[tokio::test]
async fn the_answer_of_queue_proxy_is_not_taken_for_the_containers() {
    let containers = ready_at("/wrong");
    let timeout = r#"Readiness probe failed: Get "http://10.0.0.7:8012/": context deadline exceeded"#;
    for message in [STATUS_503, timeout] {
        let objects = revision(1, &containers, &unready(), 900);
        let said = event(&objects[2], PROXY, "Unhealthy", message);
        let detail = only_row([vec![service(&containers, 1, 1), said], objects].concat()).await;
        assert_eq!(verdict(&detail), "failing unready probe-failing");
        let diagnosis = &detail["diagnoses"][0];
        assert_eq!([&diagnosis["container"], &diagnosis["certainty"]], [APP, "possible"]);
        assert!(diagnosis["cure"].is_null() && says(&diagnosis["summary"], "does not pass on"));
    }
}

#[tokio::test]
async fn no_container_is_blamed_when_several_share_one_result() {
    let serving = with(ready_at("/ready")[0].clone(), json!({"ports": [{"containerPort": 8080}]}));
    let containers = [serving, json!({"name": "helper", "readinessProbe": get("/wrong", 9090)})];
    let objects = revision(1, &containers, &[&unready()[..], &[running("helper", true, 900)]].concat(), 900);
    let said = event(&objects[2], PROXY, "Unhealthy", STATUS_503);
    let detail = only_row([vec![service(&containers, 1, 1), said], objects].concat()).await;
    assert_eq!(verdict(&detail), "failing unready probe-failing");
    assert!(detail["diagnoses"][0]["container"].is_null());
    assert_eq!(detail["pods"][0]["containers"][0]["probes"]["readiness"]["state"], "unknown");
}

async fn killed_by_liveness(output: &str) -> Value {
    let containers = [with(ready_at("/ready")[0].clone(), json!({"livenessProbe": get("/live", 8080)}))];
    let mut objects = revision(1, &containers, &[killed(APP), running(PROXY, false, 900)], 900);
    if output.contains("404") {
        objects[2]["status"]["conditions"][0]["lastTransitionTime"] = json!(ago(20));
    }
    let events = liveness_kill(&objects[2], APP, output).to_vec();
    only_row([vec![service(&containers, 1, 1)], objects, events].concat()).await["diagnoses"][0].clone()
}

#[tokio::test]
async fn a_liveness_404_gets_the_path_on_which_readiness_passed() {
    let diagnosis = killed_by_liveness("HTTP probe failed with statuscode: 404").await;
    assert_eq!(diagnosis["cure"]["changes"][0]["to"]["httpGet"]["path"], "/ready", "{diagnosis}");
}

#[tokio::test]
async fn a_startup_fix_ends_at_the_progress_deadline() {
    let diagnosis = killed_by_liveness(r#"Get "http://10.0.0.7:8080/live": dial tcp: connection refused"#).await;
    assert!(says(&diagnosis["cure"]["summary"], "allows 2 min"), "{diagnosis}");
    assert!(says(&diagnosis["advice"], "serving.knative.dev/progress-deadline"));

    let slow = [app(json!({"startupProbe": with(get("/started", 8080), json!({"failureThreshold": 30}))}))];
    let detail = only_row([vec![failed(service(&slow, 1, 1))], revision(1, &slow, &[], 900)].concat()).await;
    assert!(says(&detail["diagnoses"][0]["advice"], "gives up on a Revision after 2 min"));
}

#[tokio::test]
async fn the_pod_of_a_revision_without_traffic_does_not_count() {
    let revisions = [revision(1, &ready_at("/wrong"), &unready(), 900), revision(2, &ready_at("/ready"), &well(), 100)];
    let detail = only_row([vec![service(&ready_at("/ready"), 2, 2)], revisions.concat()].concat()).await;
    assert_eq!(verdict(&detail), "healthy complete");
}

#[tokio::test]
async fn pinned_traffic_holds_the_rollout_and_each_revision_has_its_name() {
    let containers = ready_at("/ready");
    let traffic = json!({"spec": {"traffic": [{"revisionName": "web-00001", "percent": 100}]}});
    let revisions = [revision(1, &containers, &well(), 900), revision(2, &containers, &[], 100)].concat();
    let detail = only_row([vec![with(service(&containers, 2, 1), traffic)], revisions].concat()).await;
    assert_eq!(verdict(&detail), "healthy held");
    assert!(
        says(&detail["timeline"], "Revision web-00001 began") && says(&detail["timeline"], "Revision web-00002 began")
    );
}

#[test]
fn a_review_says_what_knative_will_do() {
    let workload = parse::workloads(Kind::Ksvc, &service(&ready_at("/ready"), 1, 1).to_string()).unwrap().remove(0);
    let removal = [Change::of(&workload, Some(APP), Field::ReadinessProbe, Value::Null)];
    assert!(says(&json!(cautions(&workload, &removal)), "gets a default one"));
    assert!(says(&json!(effect(&Evidence::new(&workload, Some(Vec::new())), &removal)), "Knative starts one"));
    let elsewhere = [Change::of(&workload, Some(APP), Field::LivenessProbe, get("/live", 9999))];
    assert!(says(&json!(cautions(&workload, &elsewhere)), "with the serving port, 8080"));
}
