//! The rules about a Service that misses its port or its pods.

use health::Service;
use health::model::service::{Selectors, Survey};
use health::rules::Severity::{Error, Note, Warning};

use super::*;

const HTTP: &str = "ports: [{name: http, containerPort: 8080}]";

fn workload(kind: Kind, name: &str, labels: &str, pod: &str) -> Workload {
    let template = json!({"metadata": {"labels": yaml(&format!("{{{labels}}}"))}, "spec": yaml(&format!("{{{pod}}}"))});
    let object = json!({"metadata": {"name": name, "namespace": "shop"}, "spec": {"template": template}});
    parse::workload(kind, &object.to_string()).unwrap()
}

fn server(name: &str, labels: &str, container: &str) -> Workload {
    workload(Kind::Deployment, name, labels, &format!("containers: [{{name: app, {container}}}]"))
}

fn service(name: &str, spec: &Value) -> Service {
    parse::service(&json!({"metadata": {"name": name, "namespace": "shop"}, "spec": spec}).to_string()).unwrap()
}

/// Returns the input of the rules for the first workload. `pods` has the containers of its pods, if any are known.
fn surveyed(mut services: Vec<Service>, workloads: &[Workload], pods: Option<&Workload>) -> RuleInput {
    let survey = Survey {
        services: &Vec::from_iter(&services),
        workloads: &Vec::from_iter(workloads),
        is_row: &|_| true,
        are_together: &|_, _| true,
        pod_templates: &mut |_| Vec::from_iter(pods.map(|pod| pod.template.clone())),
    };
    let misses = survey.misses();
    services.iter_mut().zip(misses).for_each(|(service, miss)| service.miss = miss);
    let own = Selectors::new(services.iter()).of(&workloads[0], |place| &services[place]);
    RuleInput::of(&workloads[0]).behind(&own)
}

pub(super) fn example(spec: &Value) -> RuleInput {
    let cart = server("cart", "app: cart", &format!("{HTTP}, readinessProbe: {{httpGet: {{port: http}}}}"));
    surveyed(vec![service("cart", spec)], &[cart], None)
}

fn port_finding(spec: &str, workloads: &[Workload], pods: Option<&Workload>) -> Option<Finding> {
    let spec = yaml(&format!("{{selector: {{app: cart}}, {spec}}}"));
    finding_of("service-misses-port", &surveyed(vec![service("cart", &spec)], workloads, pods))
}

#[test]
fn a_missed_port_gets_the_lowest_severity_that_is_true() {
    let two = "ports: [{name: http, containerPort: 8080}, {name: grpc, containerPort: 9000}]";
    let with_metrics = "ports: [{name: http, containerPort: 8080}, {name: metrics, containerPort: 9100}]";
    for (container, spec, severity) in [
        (HTTP, "ports: [{port: 80, targetPort: web}]", Some(Error)),
        ("image: app", "ports: [{port: 80, targetPort: web}]", Some(Error)),
        (HTTP, "ports: [{port: 80, targetPort: http, protocol: UDP}]", Some(Error)),
        (with_metrics, "ports: [{port: 80, targetPort: web}, {port: 9100, targetPort: metrics}]", Some(Error)),
        (HTTP, "ports: [{port: 80, targetPort: http}, {port: 443, targetPort: https}]", Some(Warning)),
        (HTTP, "ports: [{port: 80, targetPort: 8000}]", Some(Warning)),
        (HTTP, "ports: [{port: 80}]", Some(Warning)),
        (HTTP, "ports: [{port: 8080, protocol: UDP}]", Some(Warning)),
        (two, "ports: [{port: 8080}, {port: 9001}]", Some(Warning)),
        (HTTP, "ports: [{port: 8080}, {port: 8443}]", Some(Note)),
        (
            "ports: [{containerPort: 1}, {containerPort: 2}, {containerPort: 3}]",
            "ports: [{port: 1}, {port: 4}]",
            Some(Note),
        ),
        ("ports: [{name: memberlist, containerPort: 7946}]", "ports: [{port: 9095}]", Some(Note)),
        (HTTP, "ports: [{port: 9100, targetPort: metrics}]", Some(Note)),
        (HTTP, "ports: [{name: metrics, port: 9100}]", Some(Note)),
        ("ports: [{name: metrics, containerPort: 8080}]", "ports: [{port: 443, targetPort: 9443}]", Some(Note)),
        (HTTP, "clusterIP: None, ports: [{port: 80, targetPort: web}]", Some(Note)),
        (HTTP, "clusterIP: None, ports: [{port: 1234}]", None),
        (HTTP, "publishNotReadyAddresses: true, ports: [{port: 80, targetPort: web}]", None),
        (HTTP, "ports: [{port: 8080}, {port: 8080, protocol: UDP}]", None),
        (HTTP, "ports: [{port: 80, targetPort: '${PORT}'}]", None),
        (HTTP, "ports: [{port: 15020}, {port: 4191, targetPort: linkerd-admin}]", None),
        ("image: app", "ports: [{port: 80}]", None),
        (&format!("{HTTP}, readinessProbe: {{tcpSocket: {{port: 80}}}}"), "ports: [{port: 80}]", None),
        (
            &format!("{HTTP}, readinessProbe: {{exec: {{command: [curl, 'localhost:80']}}}}"),
            "ports: [{port: 80}]",
            None,
        ),
    ] {
        let found = port_finding(spec, &[server("cart", "app: cart", container)], None);
        assert_eq!(found.map(|finding| finding.severity), severity, "{container} behind {spec}");
    }
}

#[test]
fn a_port_of_another_workload_or_of_an_injected_container_is_not_missed() {
    let spec = "ports: [{port: 80, targetPort: web}]";
    let cart = server("cart", "app: cart", HTTP);
    let web = "ports: [{name: web, containerPort: 81}]";
    assert_eq!(port_finding(spec, &[cart.clone(), server("front", "app: cart", web)], None), None);
    let injected = workload(Kind::Deployment, "", "", &format!("containers: [{{name: app}}, {{name: login, {web}}}]"));
    assert_eq!(port_finding(spec, std::slice::from_ref(&cart), Some(&injected)), None);
    // The next rollout takes the name away from the workload's own container.
    assert!(port_finding(spec, &[cart], Some(&server("", "", web))).is_some());
}

#[test]
fn a_job_with_the_same_labels_neither_hides_nor_gets_the_finding() {
    let spec = "ports: [{port: 80}]";
    let job = workload(Kind::Job, "migrate", "app: cart", "containers: [{name: app}]");
    let cart = server("cart", "app: cart", HTTP);
    assert!(port_finding(spec, &[cart.clone(), job.clone()], None).is_some());
    assert_eq!(port_finding(spec, &[job, cart], None), None);
}

#[test]
fn a_port_on_the_nodes_network_is_a_note_and_is_never_tested() {
    let pod = format!("hostNetwork: true, containers: [{{name: app, {HTTP}}}]");
    let found =
        port_finding("ports: [{port: 80}]", &[workload(Kind::DaemonSet, "cart", "app: cart", &pod)], None).unwrap();
    assert_eq!((found.severity, found.service().unwrap().can_be_tested), (Note, false));
}

fn selecting(name: &str, selector: &str) -> Service {
    service(name, &yaml(&format!("{{selector: {{{selector}}}, ports: [{{port: 80, targetPort: 8080}}]}}")))
}

fn misses_pods(services: Vec<Service>, workloads: &[Workload], pods: Option<&Workload>) -> bool {
    finding_of("service-misses-pods", &surveyed(services, workloads, pods)).is_some()
}

#[test]
fn a_service_without_pods_is_a_finding_only_of_the_workload_that_it_is_plainly_meant_for() {
    for (name, selector, labels, is_found) in [
        ("cart", "app: basket", "app: cart", true),
        ("cart-svc", "app: cart", "app.kubernetes.io/name: cart", true),
        ("cart", "app: cart, version: v1", "app: cart, version: v2", true),
        ("cart", "compnent: cart", "component: cart", true),
        ("store", "app: carts", "app: cart", true),
        ("cart-http", "app: cart, tier: back", "app: cart, tier: front", true),
        ("search", "app: search", "app: cart", false),
        ("cart-2", "app: cart-2", "app: cart-1", false),
        ("cart-b", "app: cart-b", "app: cart-a", false),
        ("cart-cache", "app: cart, component: cache", "app: cart, component: web", false),
        ("cart-canary", "app: cart, track: canary", "app: cart, track: stable", false),
        ("cart", "app: cart, statefulset.kubernetes.io/pod-name: cart-0", "app: cart", false),
        ("cart", "app: cart, rollouts-pod-template-hash: 5d8f", "app: cart", false),
        ("cart", "app: cart, role: primary", "app: cart, role: replica", false),
        ("cart", "app: cart, operator.example.com/serving: 'yes'", "app: cart", false),
        ("cart", "app: '${NAME}'", "app: cart", false),
    ] {
        let found = misses_pods(vec![selecting(name, selector)], &[server("cart", labels, HTTP)], None);
        assert_eq!(found, is_found, "Service {name} with {selector}, pods with {labels}");
    }
}

#[test]
fn a_service_that_selects_another_workload_or_stands_beside_a_working_one_is_no_finding() {
    let cart = server("cart", "app: cart", HTTP);
    assert!(!misses_pods(
        vec![selecting("cart", "app: next")],
        &[cart.clone(), server("next", "app: next", HTTP)],
        None
    ));
    assert!(!misses_pods(vec![selecting("store", "app: carts"), selecting("cart", "app: cart")], &[cart], None));
}

#[test]
fn a_service_that_points_at_the_absent_release_is_a_finding_only_where_the_pods_are_seen() {
    let blue = [server("cart-blue", "app: cart, color: blue", HTTP)];
    let to_green = || vec![selecting("cart", "app: cart, color: green")];
    assert!(misses_pods(to_green(), &blue, Some(&blue[0])));
    assert!(!misses_pods(to_green(), &blue, None));
}

#[test]
fn a_service_without_pods_brings_no_finding_about_traffic() {
    let subject = surveyed(vec![selecting("cart", "app: carts")], &[server("cart", "app: cart", HTTP)], None);
    assert_eq!(names(&subject), ["service-misses-pods"]);
}
