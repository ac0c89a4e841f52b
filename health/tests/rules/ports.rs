//! Tests of the rules that compare probes with the ports of containers and Services.

use health::model::service::ServicePort;
use health::parse;
use health::rules::{Needs, RuleInput};
use serde_json::{Value, json};

use crate::{app, deployment, finding_of, subject, yaml};

fn behind(object: &Value, ports: &str) -> RuleInput {
    let service = parse::service(&json!({"spec": {"ports": yaml(&format!("[{ports}]"))}}).to_string()).unwrap();
    RuleInput { service_ports: ServicePort::of_all([&service]), ..subject(object, Needs::Services) }
}

#[test]
fn http_is_wrong_only_on_a_port_that_says_grpc_alone() {
    for (name, target, service_ports, is_found) in [
        ("grpc", "port: 9090", "", true),
        ("grpc-xds", "port: grpc-xds", "", true),
        ("api", "port: 9090", "{port: 80, targetPort: api, appProtocol: grpc}", true),
        ("api", "port: api", "{port: 9090, appProtocol: GRPC}", true),
        ("grpc", "port: 8080", "{port: 9090, appProtocol: grpc}", false),
        ("grpc-web", "port: 9090", "", false),
        ("http-grpc", "port: 9090", "", false),
        ("grpc", "port: 9090, protocol: HTTP2", "", false),
        ("api", "port: 9090", "{port: 9090, appProtocol: kubernetes.io/h2c}", false),
        ("api", "port: 9090", "{port: 9090, appProtocol: grpc}, {port: 80, targetPort: 9090}", false),
    ] {
        let container =
            format!("ports: [{{name: {name}, containerPort: 9090}}], livenessProbe: {{httpGet: {{{target}}}}}");
        let found = finding_of("http-on-grpc-port", &behind(&app("", &container), service_ports));
        assert_eq!(found.is_some(), is_found, "{container} {service_ports}");
    }
}

#[test]
fn a_port_name_is_known_whatever_the_ports_protocol() {
    for protocol in ["TCP", "UDP", "SCTP", "''", "null"] {
        for (name, is_found) in [("dns", false), ("dsn", true)] {
            let container = format!(
                "ports: [{{name: dns, containerPort: 53, protocol: {protocol}}}], livenessProbe: {{tcpSocket: {{port: {name}}}}}"
            );
            let found = finding_of("unknown-port-name", &subject(&app("", &container), Needs::Nothing));
            assert_eq!(found.is_some(), is_found, "{container}");
        }
    }
}

#[test]
fn a_sidecar_gates_traffic_only_if_no_request_needs_it() {
    for (main, other, service_ports, is_found) in [
        ("app", "exporter", "{port: 80, targetPort: main}", true),
        ("app", "exporter", "{port: 8080}", true),
        ("app", "exporter", "{port: 8080}, {port: 9100}", false),
        ("app", "exporter", "{port: 8080}, {port: 7000}", false),
        ("app", "exporter", "", false),
        ("app", "istio-proxy", "{port: 8080}", false),
        ("nginx", "php", "{port: 8080}", false),
        ("app", "login", "{port: 9100}", false),
    ] {
        let object = deployment(json!({"containers": [
            {"name": main, "ports": [{"name": "main", "containerPort": 8080}], "readinessProbe": {"tcpSocket": {"port": 8080}}},
            {"name": other, "readinessProbe": {"tcpSocket": {"port": 9100}}},
        ]}));
        let found = finding_of("sidecar-gates-traffic", &behind(&object, service_ports));
        assert_eq!(
            found.and_then(|finding| finding.container).as_deref(),
            is_found.then_some(other),
            "{service_ports}"
        );
    }
}
