//! A finding about a Service points at the Service.

use crate::support::{HELMS, Repo, chart_file};

const CART: &str = "\
apiVersion: apps/v1
kind: Deployment
metadata: {name: cart}
spec:
  template:
    metadata: {labels: {app: cart}}
    spec:
      containers: [{name: app, ports: [{name: http, containerPort: 8080}]}]
";

/// Its selector is in line 6, and its `targetPort` in line 9.
fn service(label: &str, target: &str) -> String {
    format!(
        "apiVersion: v1\nkind: Service\nmetadata: {{name: cart}}\nspec:\n  selector:\n    app: {label}\n  ports:\n    \
         - port: 80\n      targetPort: {target}\n"
    )
}

fn about_services(repo: &Repo) -> Vec<String> {
    repo.findings(".").into_iter().filter(|finding| finding.contains("service-misses")).collect()
}

#[test]
fn in_plain_files_it_is_the_line_of_the_value() {
    for (service, expected) in [
        (service("cart", "web"), "./service.yaml:9 service-misses-port"),
        (service("carts", "http"), "./service.yaml:6 service-misses-pods"),
    ] {
        let repo = Repo::new(&[("cart.yaml", CART), ("service.yaml", &service)]);
        assert_eq!(about_services(&repo), [expected]);
    }
}

#[test]
fn a_sound_environment_does_not_hide_the_fault_of_another() {
    let repo = Repo::new(&[
        ("staging/cart.yaml", &CART.replace("name: http", "name: web")),
        ("staging/service.yaml", &service("cart", "web")),
        ("prod/cart.yaml", CART),
        ("prod/service.yaml", &service("cart", "web")),
    ]);
    assert_eq!(about_services(&repo), ["./prod/service.yaml:9 service-misses-port"]);
}

#[test]
#[ignore = "it runs Kustomize"]
fn in_an_overlay_it_is_the_line_of_the_base() {
    let repo = Repo::new(&[
        ("base/kustomization.yaml", "resources: [cart.yaml, service.yaml]\n"),
        ("base/cart.yaml", CART),
        ("base/service.yaml", &service("cart", "web")),
        ("prod/kustomization.yaml", "resources: [../base]\nnamePrefix: prod-\n"),
    ]);
    assert_eq!(about_services(&repo.with_tool("kustomize")), ["base/service.yaml:9 service-misses-port, prod"]);
}

#[test]
#[ignore = "it runs Helm"]
fn in_a_chart_it_is_the_line_of_the_template() {
    let repo = Repo::new(&[
        ("chart/Chart.yaml", &chart_file("cart")),
        ("chart/values.yaml", "target: web\n"),
        ("chart/templates/cart.yaml", CART),
        ("chart/templates/service.yaml", &service("cart", "{{ .Values.target }}")),
    ]);
    let found = about_services(&repo.with_tool(HELMS[0]));
    assert_eq!(found, ["chart/templates/service.yaml:9 service-misses-port, chart"]);
}
