use health::Field::{self, Grace, LivenessProbe, PreStop, ProgressDeadline, ReadinessProbe, StopSignal};
use health::Seconds;
use health::model::validate;
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::support::{seeded, stored_setting, with};

fn faults(field: Field, value: &Value) -> Vec<String> {
    validate::problems(field, value, Seconds(30)).into_iter().map(|problem| problem.path).collect()
}

fn tcp_with(extra: Value) -> Value {
    with(json!({"tcpSocket": {"port": 80}}), extra)
}

#[test]
fn a_port_is_a_number_in_range_or_a_service_name() {
    let is_valid = |port: &Value| faults(LivenessProbe, &json!({"tcpSocket": {"port": port}})).is_empty();
    for port in json!([1, 65535, "http", "a-b", "1a", "a".repeat(15)]).as_array().unwrap() {
        assert!(is_valid(port), "{port}");
    }
    for port in json!([0, 65536, 1.5, null, "", "8080", "a--b", "-a", "HTTP", "a".repeat(16)]).as_array().unwrap() {
        assert!(!is_valid(port), "{port}");
    }
}

#[test]
fn values_at_the_limits_are_accepted() {
    for (field, value) in [
        (LivenessProbe, json!({"exec": {"command": [""]}})),
        (LivenessProbe, tcp_with(json!({"successThreshold": 0, "terminationGracePeriodSeconds": 1}))),
        (ReadinessProbe, tcp_with(json!({"successThreshold": 2, "periodSeconds": i32::MAX}))),
        (PreStop, json!({"sleep": {"seconds": 0}})),
        (PreStop, json!({"sleep": {"seconds": 30}})),
        (Grace, json!(0)),
        (ProgressDeadline, json!(1)),
        (StopSignal, json!("SIGRTMIN+15")),
    ] {
        assert_eq!(faults(field, &value), [""; 0], "{value}");
    }
}

#[test]
fn each_broken_rule_is_one_problem_at_its_path() {
    let grace = Grace.key();
    for (field, value, path) in [
        (LivenessProbe, json!({}), ""),
        (LivenessProbe, tcp_with(json!({"grpc": {"port": 1}})), ""),
        (LivenessProbe, json!({"sleep": {"seconds": 1}}), ""),
        (LivenessProbe, json!({"exec": {}}), "exec.command"),
        (LivenessProbe, json!({"exec": {"command": ["sleep", 1]}}), "exec.command[1]"),
        (LivenessProbe, json!({"grpc": {"port": "api"}}), "grpc.port"),
        (LivenessProbe, json!({"httpGet": {"port": 80, "scheme": "http"}}), "httpGet.scheme"),
        (PreStop, json!({"httpGet": {"port": 80, "httpHeaders": [{"name": "a_b"}]}}), "httpGet.httpHeaders[0].name"),
        (LivenessProbe, tcp_with(json!({"successThreshold": 2})), "successThreshold"),
        (LivenessProbe, tcp_with(json!({"periodSeconds": -1})), "periodSeconds"),
        (LivenessProbe, tcp_with(json!({"periodSeconds": 1_u32 << 31})), "periodSeconds"),
        (LivenessProbe, tcp_with(json!({grace: 0})), grace),
        (ReadinessProbe, tcp_with(json!({grace: 5})), grace),
        (PreStop, json!({"grpc": {"port": 1}}), ""),
        (PreStop, json!({"sleep": 5}), "sleep.seconds"),
        (PreStop, json!({"sleep": {"seconds": 31}}), "sleep.seconds"),
        (PreStop, tcp_with(json!({"periodSeconds": 3})), "periodSeconds"),
        (Grace, json!(-1), ""),
        (ProgressDeadline, json!(0), ""),
        (StopSignal, json!("SIGRTMIN+16"), ""),
    ] {
        assert_eq!(faults(field, &value), [path], "{value}");
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn fields_of_a_newer_kubernetes_are_no_problem((field, stored) in stored_setting()) {
        prop_assert_eq!(faults(field, &stored), [""; 0]);
    }
}
