use super::*;
use health::Seconds;

fn with_hook(command: &[&str]) -> Value {
    with_command(json!({"ports": [{"containerPort": 8080}]}), "preStop", command)
}

fn script(text: &str) -> Value {
    with_hook(&["sh", "-c", text])
}

/// Returns the hook's command and the grace period after the fix of `rule`.
fn after_fix(rule: &str, subject: &RuleInput) -> (Value, Value) {
    let changes = finding_of(rule, subject).unwrap().fix.unwrap().changes;
    (changes[0].to["exec"]["command"].clone(), changes[1].to.clone())
}

#[test]
fn only_a_hook_that_is_known_to_return_at_once_does_not_wait() {
    for (text, is_found) in [
        ("kill -TERM 1", true),
        ("kill -QUIT $(cat /run/app.pid)", true),
        ("/usr/sbin/nginx -s quit", true),
        ("echo \"stopping at $(date)\" > /proc/1/fd/1; touch /tmp/drain", true),
        ("sleep 0", true),
        ("kill 1; sleep 10", false),
        ("killall -w app", false),
        ("echo \"$(curl localhost/drain)\"", false),
        ("nginx -s quit; while killall -0 nginx; do sleep 1; done", false),
        ("/app/drain", false),
    ] {
        assert_eq!(
            finding_of("prestop-does-not-wait", &subject(&script(text), Needs::Services)).is_some(),
            is_found,
            "{text}"
        );
    }
    assert_eq!(finding_of("prestop-does-not-wait", &subject(&script("kill 1"), Needs::Nothing)), None);
}

#[test]
fn a_fix_keeps_the_hooks_commands_and_raises_the_grace_period_with_the_sleep() {
    let in_shell = |text: &str| json!(["sh", "-c", text]);
    for (rule, object, command, grace) in [
        ("prestop-does-not-wait", with_hook(&["kill", "-QUIT", "1"]), in_shell("sleep 25; kill -QUIT 1; sleep 25"), 55),
        ("prestop-does-not-wait", with_hook(&["echo", "it's over"]), in_shell(r"sleep 25; echo 'it'\''s over'"), 55),
        ("prestop-does-not-wait", script("kill 1 # now\n"), in_shell("sleep 25\nkill 1 # now\nsleep 25"), 55),
        ("short-drain", with_hook(&["/bin/sleep", "5"]), json!(["/bin/sleep", "25"]), 50),
        ("short-drain", script("sleep 10 && nginx -s quit"), in_shell("sleep 25 && nginx -s quit"), 45),
        ("short-drain", script("echo bye; sleep 5"), in_shell("sleep 25; echo bye; sleep 5"), 55),
    ] {
        assert_eq!(after_fix(rule, &subject(&object, Needs::Balancer)), (command, grace.into()), "{object}");
    }
}

#[test]
fn a_fix_leaves_the_app_the_time_that_its_stops_took() {
    let mut short = subject(&with_hook(&["sleep", "5"]), Needs::Balancer);
    short.measured_stops.insert("app".to_owned(), Seconds(24));
    assert_eq!(after_fix("short-drain", &short).1, 25 + 24 + 8);
}

#[test]
fn a_balancer_is_known_from_a_service_or_a_readiness_gate() {
    let object = with_hook(&["sleep", "5"]);
    for (service, is_found) in [
        (json!({"spec": {"type": "LoadBalancer"}}), true),
        (json!({"metadata": {"annotations": {"cloud.google.com/neg-status": "{}"}}}), true),
        (json!({"metadata": {"annotations": {"cloud.google.com/neg": "{}"}}}), false),
        (json!({"spec": {"type": "NodePort"}}), false),
    ] {
        let behind = RuleInput::of(&read(&object)).behind(&[&parse::service(&service.to_string()).unwrap()]);
        assert_eq!(finding_of("short-drain", &behind).is_some(), is_found, "{service}");
    }
    let mut gated = object;
    gated["spec"]["template"]["spec"]["readinessGates"] =
        json!([{"conditionType": "target-health.elbv2.k8s.aws/shop"}]);
    assert!(finding_of("short-drain", &RuleInput::of(&read(&gated))).is_some());
    assert_eq!(finding_of("short-drain", &subject(&script("sleep 5; /app/drain"), Needs::Balancer)), None);
}

#[test]
fn downtime_needs_several_replicas_that_can_all_be_down() {
    for (spec, has_fix) in [
        ("{replicas: 3, strategy: {type: Recreate}}", Some(false)),
        ("{replicas: 2, strategy: {rollingUpdate: {maxUnavailable: 2}}}", Some(true)),
        ("{replicas: 1, strategy: {type: Recreate}}", None),
        ("{replicas: 2, strategy: {rollingUpdate: {maxUnavailable: 99%}}}", None),
        ("{replicas: 2}", None),
    ] {
        let object = example(rules::rule("rollout-downtime").unwrap(), spec);
        let found = finding_of("rollout-downtime", &subject(&object, Needs::Services));
        assert_eq!(found.map(|finding| finding.fix.is_some()), has_fix, "{spec}");
        assert_eq!(finding_of("rollout-downtime", &subject(&object, Needs::Nothing)), None);
    }
}

#[test]
fn no_sleep_is_offered_that_a_mesh_proxy_would_not_outlast() {
    let config = r#"env: [{name: PROXY_CONFIG, value: '{"terminationDrainDuration": "30s"}'}]"#;
    for (others, advice) in [
        ("{name: istio-proxy}]".to_owned(), Some("terminationDrainDuration")),
        ("{name: linkerd-proxy}]".to_owned(), Some("wait-before-exit-seconds")),
        (format!("{{name: istio-proxy, {config}}}]"), None),
        ("], initContainers: [{name: istio-proxy, restartPolicy: Always}]".to_owned(), None),
    ] {
        let object =
            deployment(yaml(&format!("{{containers: [{{name: app, ports: [{{containerPort: 8080}}]}}, {others}}}")));
        let finding = finding_of("no-drain", &subject(&object, Needs::Services)).unwrap();
        assert_eq!(finding.fix.is_none(), advice.is_some(), "{others}");
        assert!(advice.is_none_or(|setting| finding.message.contains(setting)), "{}", finding.message);
    }
}
