use super::*;

fn status(code: u16) -> String {
    format!("HTTP probe failed with statuscode: {code}")
}

/// Returns a pod that has no controller.
fn lone_pod(containers: &Value, statuses: &[Value]) -> Value {
    let pod = pod(&object("v1", "Node", "web", None), containers, statuses, 900);
    with(pod, json!({"metadata": {"ownerReferences": null}}))
}

/// Returns the containers of a pod in which Istio has rewritten the probe `field`.
fn behind_istio(field: &str, original: Value) -> Value {
    let env =
        json!([{"name": "ISTIO_KUBE_APP_PROBERS", "value": json!({"/app-health/app/check": original}).to_string()}]);
    json!([{"name": "app", field: get("/app-health/app/check", 15020)}, {"name": "istio-proxy", "env": env}])
}

#[tokio::test]
async fn a_static_pod_gets_the_events_that_carry_the_uid_of_its_original() {
    let containers = json!([{"name": "app", "livenessProbe": get("/livez", 2381)}]);
    let mirror = pod(&object("v1", "Node", "etcd", None), &containers, &[killed("app")], 900);
    let events = liveness_kill(&with(mirror.clone(), json!({"metadata": {"uid": "hash"}})), "app", &status(503));
    let mirror = with(mirror, json!({"metadata": {"annotations": {"kubernetes.io/config.mirror": "hash"}}}));
    let detail = only_row(events.into_iter().chain([mirror])).await;
    assert_eq!([&detail["kind"], &detail["diagnoses"][0]["cause"]], ["pod", "bad-status"]);
}

#[tokio::test]
async fn the_status_that_a_mesh_gives_for_a_closed_port_is_read_as_a_slow_start() {
    let plain = json!({"name": "app", "livenessProbe": get("/live", 8080)});
    for (containers, code, cause) in [
        (behind_istio("livenessProbe", get("/live", 8080)), 500, "killed-while-starting"),
        (behind_istio("livenessProbe", json!({"grpc": {"port": 9000}})), 500, "killed-while-starting"),
        (behind_istio("livenessProbe", get("/live", 8080)), 404, "bad-status"),
        (json!([plain, {"name": "linkerd-proxy"}]), 502, "killed-while-starting"),
        (json!([plain, {"name": "other"}]), 502, "bad-status"),
    ] {
        let pod = lone_pod(&containers, &[killed("app"), running(containers[1]["name"].as_str().unwrap(), true, 900)]);
        let detail = only_row(liveness_kill(&pod, "app", &status(code)).into_iter().chain([pod])).await;
        assert_eq!(detail["diagnoses"][0]["cause"], cause, "{code} in {containers}");
    }
}

#[tokio::test]
async fn a_timeout_behind_istio_is_the_apps_and_a_refusal_is_not() {
    let containers = behind_istio("readinessProbe", json!({"grpc": {"port": 9000}}));
    let failing = async |proxy: Value, error: &str| {
        let pod = lone_pod(&containers, &[running("app", false, 900), proxy]);
        let message = format!(r#"Readiness probe failed: Get "http://10.0.0.7:15020/app-health/app/check": {error}"#);
        only_row([event(&pod, "app", "Unhealthy", &message), pod]).await
    };
    let slow = failing(running("istio-proxy", true, 900), "context deadline exceeded").await;
    assert_eq!(slow["diagnoses"][0]["cause"], "probe-timeout");
    let crashed = with(killed("istio-proxy"), json!({"lastState": exit(1, 22, 20)}));
    let down = failing(crashed, "dial tcp 10.0.0.7:15020: connect: connection refused").await;
    assert_eq!([&down["diagnoses"][0]["cause"], &down["diagnoses"][0]["container"]], ["process-exited", "istio-proxy"]);
    assert!(says(&down["diagnoses"][1]["summary"], "This says nothing about `app`"));
}

#[tokio::test]
async fn an_older_kubelet_is_throttled_after_fewer_warnings() {
    let containers = json!([{"name": "app", "livenessProbe": {"exec": {"command": ["missing"]}, "periodSeconds": 1}}]);
    let pod = lone_pod(&containers, &[running("app", true, 900)]);
    let message = r#"Liveness probe errored: exec: "missing": executable file not found in $PATH"#;
    let times = json!({"count": 22, "firstTimestamp": ago(220), "lastTimestamp": ago(200)});
    let detail = only_row([with(event(&pod, "app", "Unhealthy", message), times), pod]).await;
    assert_eq!([&detail["health"], &detail["diagnoses"][0]["cause"]], ["at-risk", "command-not-found"]);
}

#[tokio::test]
async fn a_kill_is_inferred_when_an_older_kubelet_has_held_its_event_back() {
    let containers =
        json!([{"name": "app", "livenessProbe": get("/live", 8080), "readinessProbe": get("/live", 8080)}]);
    let pod = lone_pod(&containers, &[with(killed("app"), json!({"restartCount": 2, "lastState": exit(143, 50, 25)}))]);
    let failures = |probe: &str, count: u32| {
        let times = json!({"count": count, "firstTimestamp": ago(110), "lastTimestamp": ago(60)});
        with(event(&pod, "app", "Unhealthy", &format!("{probe} probe failed: {}", status(404))), times)
    };
    for (readiness_failures, cause) in [(19, "bad-status"), (3, "process-exited")] {
        let detail = only_row([failures("Liveness", 3), failures("Readiness", readiness_failures), pod.clone()]).await;
        assert_eq!(detail["diagnoses"][0]["cause"], cause);
    }
    // A real 1.31 fell silent after 17 warnings, one kill and the events of two starts.
    let times = json!({"type": "Normal", "count": 1, "firstTimestamp": ago(90), "lastTimestamp": ago(90)});
    let kill = with(event(&pod, "app", "Killing", "Container app failed liveness probe, will be restarted"), times);
    let detail = only_row([failures("Liveness", 6), failures("Readiness", 11), kill, pod]).await;
    assert_eq!(detail["diagnoses"][0]["cause"], "bad-status");
}
