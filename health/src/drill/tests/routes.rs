use super::*;

fn named(namespace: &str, name: &str, rest: Value) -> Value {
    with(json!({"metadata": {"namespace": namespace, "name": name}}), rest)
}

fn routing() -> Routing {
    let service = |namespace, name, address: &str, node_port: u16| {
        let ports = json!([{"port": 80, "nodePort": node_port}]);
        named(namespace, name, json!({"spec": {"clusterIP": address, "selector": {}, "ports": ports}}))
    };
    let path = |path: &str, kind: &str, name: &str| json!({"path": path, "pathType": kind, "backend": {"service": {"name": name}}});
    let paths = [
        path("/", "Prefix", "web"),
        path("/cart", "Prefix", "cart"),
        path("/v(1|2)/.*", "ImplementationSpecific", "web"),
    ];
    let at = |address: &str| json!({"loadBalancer": {"ingress": [{"ip": address}]}});
    let ingress = |name, host: &str| {
        named(
            "shop",
            name,
            json!({"spec": {"rules": [{"host": host, "http": {"paths": paths}}]}, "status": at("192.0.2.1")}),
        )
    };
    let rules = json!([
        {"matches": [{"path": {"type": "PathPrefix", "value": "/cart"}}], "backendRefs": [{"name": "cart"}]},
        {"matches": [{"path": {"value": "/off"}}], "backendRefs": [{"name": "cart", "weight": 0}, {"name": "web"}]},
        {"matches": [{"path": {"value": "/beta"}, "headers": [{"name": "beta"}]}], "backendRefs": [{"name": "web"}]},
    ]);
    Routing {
        services: vec![
            service("shop", "cart", "10.96.0.1", 30001),
            service("shop", "web", "10.96.0.2", 30002),
            service("test", "cart", "10.96.0.3", 30003),
            service("edge", "ingress-nginx", "10.96.0.4", 30004),
        ],
        ingresses: vec![ingress("shop", "shop.example"), ingress("tenants", "*.tenants.example")],
        http_routes: vec![named("shop", "api", json!({"spec": {"hostnames": ["api.example"], "rules": rules}}))],
        openshift_routes: vec![named(
            "shop",
            "cart",
            json!({"spec": {"host": "cart.example", "to": {"name": "cart"}}}),
        )],
        nodes: vec!["192.0.2.50".to_owned()],
        pods: vec!["10.0.0.7".to_owned()],
    }
}

#[test]
fn a_url_leads_to_the_workload_or_elsewhere_only_if_the_cluster_shows_it() {
    for (host, resolved, port, path, expected) in [
        ("10.96.0.1", None, 80, "/", "leads"),
        ("cart.shop.svc.cluster.local", None, 80, "/", "leads"),
        ("cart", Some("10.96.0.1"), 80, "/", "leads"),
        ("cart", Some("10.96.0.3"), 80, "/", "elsewhere"),
        ("10.96.0.2", None, 80, "/", "elsewhere"),
        ("cart.test.svc", None, 80, "/", "elsewhere"),
        ("10.0.0.7", None, 8080, "/", "elsewhere"),
        ("192.0.2.50", None, 30001, "/", "leads"),
        ("192.0.2.50", None, 30002, "/", "elsewhere"),
        ("192.0.2.50", None, 30004, "/", "unknown"),
        ("shop.example", Some("192.0.2.1"), 443, "/cart/1", "leads"),
        ("shop.example", Some("192.0.2.1"), 443, "/cartoon", "elsewhere"),
        ("shop.example", Some("192.0.2.1"), 443, "/v1/cart", "unknown"),
        ("shop.example", Some("198.51.100.9"), 443, "/cart", "unknown"),
        ("a.tenants.example", Some("192.0.2.1"), 443, "/cart", "leads"),
        ("api.example", None, 443, "/cart", "leads"),
        ("api.example", None, 443, "/off", "elsewhere"),
        ("api.example", None, 443, "/beta", "unknown"),
        ("cart.example", None, 443, "/", "leads"),
        ("127.0.0.1", None, 8080, "/", "unknown"),
    ] {
        let address = Address {
            host: host.to_owned(),
            resolved: Vec::from_iter(resolved.map(str::to_owned)),
            port,
            virtual_host: host.to_owned(),
            path: path.to_owned(),
        };
        let route = trace(&address, &routing(), "shop", &["cart".to_owned()]);
        assert!(format!("{route:?}").to_lowercase().starts_with(expected), "{host}:{port}{path}: {route:?}");
    }
}
