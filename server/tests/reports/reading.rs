use health::Seconds;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

use crate::support::{CART, app, as_json, check, indented, outcome};

const FOUND: &str = "cart unknown-port-name";

#[test]
fn every_way_to_write_a_workload_gives_the_same_finding() {
    let cart = as_json(CART);
    let mut bare = as_json(CART);
    bare.as_object_mut().unwrap().retain(|key, _| key != "kind" && key != "apiVersion");
    let utf16: Vec<u8> = format!("\u{feff}{CART}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let texts = [
        ("CRLF", CART.replace('\n', "\r\n")),
        ("a BOM", format!("\u{feff}{CART}")),
        ("a BOM within", format!("kind: ConfigMap\n\u{feff}---\n\u{feff}{CART}")),
        ("empty documents", format!("---\n---\n# Source: chart/a.yaml\n--- # b\n{CART}...\n---\n")),
        ("a directive", format!("%YAML 1.1\n---\n{CART}")),
        (
            "other kinds",
            format!("kind: ConfigMap\ndata: {{a: '{{{{ .Values.a }}}}'}}\n---\njust text\n---\n- 1\n---\n{CART}"),
        ),
        ("an old group", CART.replace("apps/v1", "extensions/v1beta1")),
        ("nulls", format!("{CART}  strategy:\nstatus:\n")),
        ("a number as a label", CART.replace("app: cart", "version: 2")),
        ("a repeated key", CART.replace("port: web", "port: http\n            port: web")),
        ("JSON", format!("{cart:#}")),
        ("JSON with tabs", format!("{cart:#}").replace("  ", "\t")),
        ("JSON on one line", cart.to_string()),
        ("JSON objects in a row", format!("{:#}\n{}\n{cart:#}", json!({"kind": "A"}), json!({"kind": "B"}))),
        ("a JSON array", json!([cart]).to_string()),
        ("a list", format!("apiVersion: v1\nitems:\n{}kind: List\n", indented(CART))),
        ("a list in a list", json!({"kind": "List", "items": [{"kind": "List", "items": [cart]}]}).to_string()),
        ("a typed list", json!({"kind": "DeploymentList", "apiVersion": "apps/v1", "items": [bare]}).to_string()),
        ("its kind last", json!({"apiVersion": "apps/v1", "items": [bare], "kind": "DeploymentList"}).to_string()),
    ];
    let latin1 = [b"# caf\xe9\n", CART.as_bytes()].concat();
    let inputs = texts.map(|(name, text)| (name, text.into_bytes())).into_iter();
    for (name, input) in inputs.chain([("UTF-16", utf16), ("Latin-1", latin1)]) {
        assert_eq!(outcome(&check(input)), [FOUND], "{name}");
    }
}

#[test]
fn lines_count_from_the_top_of_the_file() {
    let report = check(format!("# one\r\n---\r\nkind: Other\n---\n{CART}"));
    let entry = &report.workloads[0];
    assert_eq!((entry.line, entry.findings[0].line), (Some(5), Some(18)));
}

#[test]
fn a_mappings_own_keys_win_over_merged_ones_and_earlier_merges_over_later() {
    let probes = "x: [&a {periodSeconds: 7}, &b {periodSeconds: 8, timeoutSeconds: 2, failureThreshold: 4}], \
                  readinessProbe: &whole {failureThreshold: 5, <<: [*a, *b], tcpSocket: {port: 80}}, startupProbe: *whole";
    let report = check(app("", probes));
    let container = &report.workloads[0].containers[0];
    let probe = container.startup_probe.as_ref().unwrap().probe();
    assert_eq!((probe.period.0, probe.timeout.0, probe.failures), (7, 2, 5));
}

#[test]
fn numbers_are_read_as_kubectl_reads_them() {
    for (written, meant) in
        [("010", 8), ("0x10", 16), ("1_000", 1000), ("20.0", 20), ("1e2", 100), ("+5", 5), ("09", 9)]
    {
        let report = check(app(&format!("terminationGracePeriodSeconds: {written}"), "image: a"));
        assert_eq!(report.workloads[0].termination_grace_period_seconds, Seconds(meant), "{written}");
    }
}

#[test]
fn a_broken_document_is_named_with_its_line_and_the_rest_is_checked() {
    for (broken, line, cause) in [
        ("a: 1\n\tb: 2\n", 2, "not valid YAML"),
        ("a: 1\nb: *nowhere\n", 2, "not valid YAML"),
        ("a: \"hunter2\n", 1, "not valid YAML"),
        ("a: 1\n{{- if .Values.on }}\nb: 2\n{{- end }}\n", 2, "Helm template"),
        ("a: 1\nreplicas: {{ replicas }}\n", 2, "Helm template"),
        (&CART.replace("name: cart", "name: a-{{ .Release.Name }}"), 4, "Helm template"),
        (
            &CART.replace("8080", "hunter2"),
            13,
            "spec.template.spec.containers[0].ports[0].containerPort cannot be this text",
        ),
        (&CART.replace("- name: app", "  name: app"), 11, "spec.template.spec.containers cannot be this mapping"),
        (&CART.replace("Deployment", "deployment"), 1, "did you mean Deployment of apps/v1?"),
        (&CART.replace("apps/v1", "v1"), 1, "did you mean Deployment of apps/v1?"),
        (&CART.replace("  name: cart\n", ""), 1, "has no name"),
    ] {
        let said = outcome(&check(format!("{broken}---\n{CART}")));
        assert_eq!((said.len(), said[0].as_str()), (2, FOUND), "{said:?}");
        assert!(said[1].starts_with(&format!("app.yaml:{line}: ")) && said[1].contains(cause), "{said:?}");
        assert!(!said[1].contains("hunter2"));
    }
}

#[test]
fn what_a_workload_owns_is_not_checked_again() {
    let owned = |kind: &str, name: &str, owner_kind: &str, owner: &str| {
        let mut object = as_json(CART);
        if kind == "Pod" {
            object = json!({"apiVersion": "v1", "spec": object["spec"]["template"]["spec"]});
        }
        let owners = json!([{"apiVersion": "apps/v1", "kind": owner_kind, "name": owner, "controller": true}]);
        object["kind"] = kind.into();
        object["metadata"] = json!({"name": name, "namespace": "shop", "ownerReferences": owners});
        format!("{object}\n---\n")
    };
    let pods =
        owned("Pod", "cart-7d9-a", "ReplicaSet", "cart-7d9") + &owned("Pod", "cart-7d9-b", "ReplicaSet", "cart-7d9");
    let pod_owner = owned("ReplicaSet", "cart-7d9", "Deployment", "cart");
    assert_eq!(outcome(&check(format!("{pods}{pod_owner}{CART}"))), [FOUND]);
    assert_eq!(outcome(&check(format!("{pods}{CART}"))), [FOUND]);
    assert_eq!(outcome(&check(pods)), ["cart-7d9-a unknown-port-name"]);
}

#[test]
fn two_workloads_of_one_name_are_both_checked() {
    assert_eq!(outcome(&check(format!("{CART}---\n{CART}"))), [FOUND, FOUND]);
}

#[test]
fn a_service_anywhere_in_the_input_turns_the_traffic_rules_on() {
    let with_service = |namespace: &str| {
        let service = format!(
            "{{apiVersion: v1, kind: Service, metadata: {{name: s, namespace: {namespace}}}, spec: {{selector: {{app: cart}}}}}}"
        );
        outcome(&check(format!("{CART}---\n{service}"))).contains(&"cart missing-readiness".to_owned())
    };
    assert!(with_service("shop") && !with_service("other"));
}

#[test]
fn a_template_is_filled_from_its_defaults_and_an_unknown_value_is_no_finding() {
    let parameters = "[{name: PORT, value: '8080'}, {name: NAME, value: web}, {name: LONG, value: '90'}, {name: OPEN}]";
    let sleep = "lifecycle: {preStop: {sleep: {seconds: '${{LONG}}'}}}";
    for (pod, container, expected) in [
        ("", "readinessProbe: {tcpSocket: {port: '${{PORT}}'}}", None),
        ("", "readinessProbe: {tcpSocket: {port: '${NAME}'}}", Some("unknown-port-name")),
        ("", "readinessProbe: {tcpSocket: {port: '${PORT}'}}", Some("invalid-setting")),
        ("", "readinessProbe: {tcpSocket: {port: '${{OPEN}}'}}", None),
        ("", "readinessProbe: {tcpSocket: {port: 'a${OPEN}'}}", None),
        ("", "readinessProbe: '${{OPEN}}'", None),
        ("", "livenessProbe: {tcpSocket: {port: 80}, periodSeconds: 1, failureThreshold: '${{OPEN}}'}", None),
        ("", "readinessProbe: {tcpSocket: {port: web}, periodSeconds: '${{OPEN}}'}", Some("unknown-port-name")),
        ("", "ports: [{name: web, containerPort: '${{OPEN}}'}], readinessProbe: {tcpSocket: {port: web}}", None),
        ("terminationGracePeriodSeconds: '${{OPEN}}'", sleep, None),
        ("terminationGracePeriodSeconds: '${{LONG}}'", sleep, Some("prestop-exceeds-grace")),
    ] {
        let objects = app(pod, container);
        let report = check(format!("kind: Template\nobjects:\n- {objects}\nparameters: {parameters}"));
        assert_eq!(report.workloads.len(), 1);
        assert_eq!(outcome(&report), Vec::from_iter(expected.map(|rule| format!("cart {rule}"))), "{container}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..Default::default() })]

    #[test]
    fn damage_to_one_document_never_hides_the_next(
        slips in prop::collection::vec((0..CART.len(), "[-:&*\\[\\]{}'\"|>#!?é\n\t 1a]{1,3}"), 1..5),
    ) {
        let mut damaged = CART.replace("name: cart", "name: tray");
        for (place, slip) in slips {
            damaged.insert_str(damaged.floor_char_boundary(place), &slip);
        }
        let report = check(format!("{damaged}\n---\n{CART}"));
        prop_assert!(outcome(&report).contains(&FOUND.to_owned()));
    }
}
