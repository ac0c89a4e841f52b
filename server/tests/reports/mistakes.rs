use health::Field;

use crate::support::{CART, app, check, check_with, outcome};

#[test]
fn a_slip_is_an_invalid_setting_with_the_likely_intent() {
    let probe = "{tcpSocket: {port: 80}}";
    for (pod, container, intent) in [
        ("", "readinessProbe: {tcpSocket: {port: 80}, initialDelaySecond: 5}", "Did you mean `initialDelaySeconds`?"),
        ("", "readinessProbe: {tcpSocket: {port: 80}, timeout: 5}", "Did you mean `timeoutSeconds`?"),
        ("", "readinessProbe: {httpget: {port: 80}}", "Did you mean `httpGet`?"),
        ("", "readinessProbe: {httpGet: {port: 80, headers: []}}", "Did you mean `httpHeaders`?"),
        ("", "readinessProbe: {httpGet: {port: 80, periodSeconds: 5}}", "belongs beside `httpGet`"),
        ("", "readinessProbe: {httpGet: {port: 80}, path: /a}", "belongs under `httpGet`"),
        ("", "readinessProbe: {httpGet: {port: 80}, enabled: true}", "Helm chart's switch"),
        ("", "readinessProbe: {tcpSocket: {port: 80}, periodSeconds: '5'}", "without quotes"),
        ("", "readinessProbe: {tcpSocket: {port: '80'}}", "no quotes"),
        ("", &format!("readynessProbe: {probe}"), "Did you mean `readinessProbe`?"),
        ("", &format!("readinessProbe: {probe}, periodSeconds: 5"), "Indent it under `readinessProbe`"),
        ("", &format!("resources: {{livenessProbe: {probe}}}"), "indented too far"),
        ("", "preStop: {sleep: {seconds: 5}}", "belongs under `lifecycle`"),
        ("", "lifecycle: {prestop: {sleep: {seconds: 5}}}", "Did you mean `preStop`?"),
        ("", "terminationGracePeriodSeconds: 5", "belongs in the pod's spec"),
        ("terminationGracePeriodSecond: 5", "image: a", "Did you mean `terminationGracePeriodSeconds`?"),
        (&format!("livenessProbe: {probe}"), "image: a", "belongs in a container"),
        (&format!("initContainers: [{{name: i, livenessProbe: {probe}}}]"), "image: a", "restartPolicy: Always"),
    ] {
        let report = check(app(pod, container));
        assert_eq!(outcome(&report), ["cart invalid-setting"], "{pod}{container}");
        let message = &report.workloads[0].findings[0].finding.message;
        assert!(message.contains(intent), "{message}");
    }
}

#[test]
fn a_key_that_is_like_no_known_one_may_be_newer_and_is_left_alone() {
    let newer = "readinessProbe: {httpGet: {port: 80, protocol: HTTP2, alpn: h2}, jitterSeconds: 2}";
    assert!(outcome(&check(app("", newer))).is_empty());
}

#[test]
fn a_slip_is_reported_on_its_own_line() {
    let lines = |text: String| Vec::from_iter(check(text).findings().map(|(_, found)| found.line.unwrap()));
    assert_eq!(lines(CART.replace("port: web", "port: http\n          periodSecond: 5")), [18]);
    assert_eq!(lines(CART.replace("port: web", "port: http") + "      startupProbe: {}\n"), [19]);
}

#[test]
fn the_house_policy_cannot_be_waived_and_spares_jobs() {
    let waived = CART.replace(
        "  namespace: shop\n",
        "  annotations: {probescope/ignore-required-missing: a, probescope/ignore-unknown-port-name: b}\n",
    );
    let required = [Field::LivenessProbe, Field::PreStop];
    assert_eq!(outcome(&check_with(waived.as_bytes(), &required)), ["cart required-missing"]);
    let job = waived.replace("apps/v1", "batch/v1").replace("Deployment", "Job");
    assert!(outcome(&check_with(job.as_bytes(), &required)).is_empty());
}
