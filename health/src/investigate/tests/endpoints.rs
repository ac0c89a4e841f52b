//! Looks for the health paths of simulated servers that have no probe yet.

use super::*;
use crate::edit::Endpoints;
use crate::investigate::find_endpoints;

fn found_on(port: u16, fake: &mut FakePod) -> Endpoints {
    let mut found = Endpoints { port, needs_checks: true, ..Endpoints::default() };
    at_once(find_endpoints(&mut found, fake)).unwrap();
    assert!(fake.sent.len() <= REQUEST_LIMIT);
    found
}

#[test]
fn the_best_check_that_passes_is_found() {
    let faulty = |request: &Request| match request.path() {
        "/readyz" => says(503, "database down"),
        "/health" => says(200, "ok"),
        _ => says(404, ""),
    };
    let on_loopback_only = FakePod::new(|call, on_loopback| match on_loopback {
        true => plain_http(&[8080], call, only(&["/readyz"])),
        false => Answer::Fault(Fault::Refused),
    });
    for (name, mut fake, expected) in [
        ("both paths", FakePod::http(&[8080], only(&["/readyz", "/livez"])), "open /readyz /livez"),
        ("one general path", FakePod::http(&[8080], only(&["/health"])), "open /health -"),
        ("one general path, and a home page", FakePod::http(&[8080], only(&["/health", "/"])), "open /health /"),
        ("one path for both", FakePod::http(&[8080], only(&["/healthz", "/"])), "open /healthz /healthz"),
        ("every path passes", FakePod::http(&[8080], |_| says(200, "ok")), "open / /"),
        ("no path passes", FakePod::http(&[8080], only(&[])), "open - -"),
        ("a path reports a fault", FakePod::http(&[8080], faulty), "open - -"),
        ("another port", FakePod::http(&[9090], only(&["/readyz"])), "closed - -"),
        ("the loopback address only", on_loopback_only, "closed - -"),
        ("a sandbox", FakePod::http(&[8080], only(&["/readyz", "/livez"])).in_sandbox(), "open /readyz /livez"),
    ] {
        let found = found_on(8080, &mut fake);
        let path = |handler: &Option<Value>| {
            handler.as_ref().map_or("-", |to| to["httpGet"]["path"].as_str().unwrap()).to_owned()
        };
        let port = if found.is_open {
            "open"
        } else if found.is_closed {
            "closed"
        } else {
            "unknown"
        };
        assert_eq!(format!("{port} {} {}", path(&found.readiness), path(&found.liveness)), expected, "{name}");
    }
}

#[test]
fn a_port_of_another_protocol_gets_only_a_connection() {
    for (port, name, of_service, gets_http) in [
        (6379, "main", json!({}), false),
        (6379, "http", json!({}), false),
        (9092, "main", json!({}), false),
        (7000, "redis", json!({}), false),
        (7000, "tcp-queue", json!({}), false),
        (7000, "main", json!({"name": "postgresql"}), false),
        (7000, "http", json!({"appProtocol": "kafka"}), false),
        (6379, "main", json!({"appProtocol": "http"}), true),
        (7000, "redis-metrics", json!({}), true),
        (7000, "tcp-7000", json!({"appProtocol": "kubernetes.io/h2c"}), true),
        (7000, "main", json!({}), true),
    ] {
        let ports = [with(json!({"port": port}), of_service.clone())];
        let service = json!({"metadata": {"name": "cart", "namespace": "ns"}, "spec": {"ports": ports}});
        let services = [crate::parse::service(&service.to_string()).unwrap()];
        let mut fake = FakePod::http(&[6379, 7000, 9092], only(&["/readyz"]))
            .running(&pod(with_ports(json!({}), &[(name, port)])).ready(1), &services);
        found_on(port, &mut fake);
        let got_http = fake.sent.iter().any(|call| !matches!(call, Call::Tcp { .. }));
        assert_eq!(got_http, gets_http, "{port} {name} {of_service}");
    }
}

#[test]
fn after_a_400_another_host_name_is_tried_before_tls() {
    let mut fake = strict_about_hosts(&["/readyz"]);
    assert!(found_on(8080, &mut fake).readiness.is_some() && !sent_tls(&fake));
}
