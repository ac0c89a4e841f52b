#![allow(clippy::unwrap_used, reason = "helpers of tests")]

mod commands;
mod drains;
mod ports;
mod recommendations;
mod services;
mod variables;

use health::model::service::{ServicePort, TargetPort};
use health::rules::{self, Finding, Needs, RULES, Rule, RuleInput, Severity, Spot};
use health::{Kind, Seconds, Workload, edit, parse};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

fn yaml(text: &str) -> Value {
    serde_saphyr::from_str(text).unwrap()
}

fn deployment(spec: Value) -> Value {
    json!({"metadata": {"uid": "1", "namespace": "shop"},
           "spec": {"template": {"metadata": {"labels": {"app": "cart", "tier": "web"}}, "spec": spec}}})
}

fn read(object: &Value) -> Workload {
    parse::workload(Kind::Deployment, &object.to_string()).unwrap()
}

/// A Deployment of one container, both given as the inside of a YAML flow mapping.
fn app(pod: &str, container: &str) -> Value {
    deployment(yaml(&format!("{{containers: [{{name: app, {container}}}], {pod}}}")))
}

fn to_port(number: u16) -> ServicePort {
    ServicePort::new(TargetPort::Number(number), "", "")
}

fn subject(object: &Value, needs: Needs) -> RuleInput {
    if needs == Needs::Survey {
        return services::example(object);
    }
    let mut policy = health::rules::WorkloadPolicy::default();
    policy.required.extend((needs == Needs::Policy).then_some(health::Field::ReadinessProbe));
    RuleInput {
        policy,
        behind_service: matches!(needs, Needs::Services | Needs::Balancer | Needs::Replicas).then_some(true),
        has_external_balancer: needs == Needs::Balancer,
        service_ports: Vec::from_iter((needs == Needs::Services).then_some(to_port(8080))),
        measured_starts: (needs == Needs::MeasuredStart).then(|| ("app".to_owned(), Seconds(55))).into_iter().collect(),
        ..RuleInput::of(&match needs {
            Needs::CustomOwner => parse::workloads(Kind::Ksvc, &object.to_string()).unwrap().remove(0),
            _ => read(object),
        })
    }
}

fn findings(object: &Value, needs: Needs) -> Vec<Finding> {
    rules::check(&subject(object, needs)).findings
}

fn names(subject: &RuleInput) -> Vec<String> {
    rules::check(subject).findings.into_iter().map(|finding| finding.rule).collect()
}

fn finding_of(rule: &str, subject: &RuleInput) -> Option<Finding> {
    rules::check(subject).findings.into_iter().find(|finding| finding.rule == rule)
}

/// Returns a Deployment of `container`, with an exec probe or hook under `key`.
fn with_command(mut container: Value, key: &str, command: &[&str]) -> Value {
    container["name"] = "app".into();
    match key {
        "postStart" | "preStop" => container["lifecycle"][key] = json!({"exec": {"command": command}}),
        _ => container[key] = json!({"exec": {"command": command}, "timeoutSeconds": 3}),
    }
    deployment(json!({"containers": [container]}))
}

fn example(rule: &Rule, text: &str) -> Value {
    if rule.needs == Needs::Survey {
        return yaml(text);
    }
    if rule.needs != Needs::Replicas {
        return deployment(yaml(text));
    }
    let mut object = app("", "readinessProbe: {tcpSocket: {port: 80}}");
    json_patch::merge(&mut object["spec"], &yaml(text));
    object
}

fn bad_example(rule: &Rule) -> (Value, Finding) {
    let object = example(rule, rule.bad);
    let finding = findings(&object, rule.needs).into_iter().find(|finding| finding.rule == rule.name);
    assert!(finding.is_some(), "{} misses its bad example", rule.name);
    (object, finding.unwrap())
}

/// Through the same patch as any edit.
fn fixed(object: &Value, finding: &Finding) -> Option<Value> {
    Some(patched(object, finding.fix.as_ref()?))
}

fn patched(object: &Value, changes: &health::Changes) -> Value {
    let patch = edit::plan(object, &read(object), &changes.changes).unwrap();
    let patch: json_patch::Patch = serde_json::from_value(json!(patch)).unwrap();
    let mut object = object.clone();
    // The API server lets a `test` for null pass on a missing key, and this library does not.
    let is_null_test = |it: &_| matches!(it, json_patch::PatchOperation::Test(test) if test.value.is_null());
    json_patch::patch(&mut object, &patch.0.into_iter().filter(|it| !is_null_test(it)).collect::<Vec<_>>()).unwrap();
    object
}

#[test]
fn each_rule_finds_its_bad_example_and_nothing_in_its_good_one() {
    let mut messages = Vec::new();
    for rule in RULES {
        messages.push(format!("{}: {}", rule.name, bad_example(rule).1.message));
        let left = findings(&example(rule, rule.good), rule.needs);
        assert!(left.iter().all(|it| it.rule != rule.name && it.severity == Severity::Note), "{left:?}");
    }
    insta::assert_snapshot!("messages", messages.join("\n"));
}

#[test]
fn every_fix_clears_its_finding_and_brings_no_other() {
    for rule in RULES {
        let (object, finding) = bad_example(rule);
        assert_eq!(finding.fix.is_some(), rule.fix.is_some(), "{}", rule.name);
        let Some(after) = fixed(&object, &finding) else { continue };
        let before = names(&subject(&object, rule.needs));
        let left = names(&subject(&after, rule.needs));
        assert!(left.iter().all(|name| name != rule.name && before.contains(name)), "{}: {left:?}", rule.name);
        let draft = subject(&object, rule.needs).with_changes(&finding.fix.unwrap().changes);
        assert_eq!(json!(draft), json!(subject(&after, rule.needs)));
    }
}

#[test]
fn an_immutable_kind_gets_no_fix() {
    for rule in RULES {
        let pod = RuleInput { kind: Kind::Pod, ..subject(&bad_example(rule).0, rule.needs) };
        assert!(rules::check(&pod).findings.iter().all(|finding| finding.fix.is_none()), "{}", rule.name);
    }
}

#[test]
fn rules_are_listed_by_severity() {
    assert!(RULES.is_sorted_by(|one, next| one.severity >= next.severity));
}

#[test]
fn sound_settings_are_left_alone() {
    for (pod, container) in [
        ("", "livenessProbe: {httpGet: {port: 9999}}"),
        ("", "livenessProbe: {grpc: {port: 9555}}"),
        ("", "livenessProbe: {httpGet: {port: 80}, periodSeconds: 20}, readinessProbe: {httpGet: {port: 80}}"),
        ("", "livenessProbe: {httpGet: {port: 80, path: /a}}, readinessProbe: {httpGet: {port: 80, path: /b}}"),
        ("", "startupProbe: {tcpSocket: {port: 80}, failureThreshold: 60}"),
        ("", "lifecycle: {preStop: {exec: {command: ['/opt/my app/drain']}}}"),
        ("", "lifecycle: {preStop: {exec: {command: [sh, -c, 'sleep 90 &']}}}"),
        ("", "readinessProbe: {httpGet: {port: 80, httpHeaders: [{name: Cookie, value: session=probe}]}}"),
        ("", "readinessProbe: {httpGet: {port: 80, httpHeaders: [{name: X-Auth-Type, value: anonymous}]}}"),
        ("hostNetwork: true", "readinessProbe: {httpGet: {port: 80, host: 127.0.0.1}}"),
        ("terminationGracePeriodSeconds: -1", "image: app"),
        ("terminationGracePeriodSeconds: 600", "readinessProbe: {tcpSocket: {port: 80}}"),
        (
            "initContainers: [{name: proxy, restartPolicy: Always, ports: [{containerPort: 81}]}]",
            "readinessProbe: {tcpSocket: {port: 81}}",
        ),
    ] {
        assert_eq!(findings(&app(pod, container), Needs::Nothing), [], "{container}");
    }
}

#[test]
fn other_forms_of_a_fault_are_found() {
    for (rule, pod, container) in [
        ("prestop-exceeds-grace", "terminationGracePeriodSeconds: 0", "lifecycle: {preStop: {httpGet: {port: 80}}}"),
        ("prestop-exceeds-grace", "", "lifecycle: {preStop: {sleep: {seconds: 30}}}"),
        ("unknown-port-name", "", "lifecycle: {preStop: {httpGet: {port: web}}}"),
        ("command-not-split", "", "lifecycle: {postStart: {exec: {command: ['/bin/sh -c', 'true']}}}"),
        ("loopback-host", "", "readinessProbe: {tcpSocket: {port: 80, host: '::1'}}"),
        ("hair-trigger-liveness", "", "livenessProbe: {tcpSocket: {port: 80}, periodSeconds: 1}"),
        ("startup-exceeds-deadline", "", "readinessProbe: {tcpSocket: {port: 80}, initialDelaySeconds: 700}"),
        ("invalid-setting", "", "livenessProbe: {tcpSocket: {port: '80'}}"),
        (
            "liveness-before-readiness",
            "",
            "ports: [{name: web, containerPort: 80}], \
             livenessProbe: {httpGet: {port: web}}, readinessProbe: {httpGet: {port: 80, path: /}}",
        ),
    ] {
        assert_eq!(names(&subject(&app(pod, container), Needs::Nothing)), [rule], "{container}");
    }
}

#[test]
fn no_finding_says_that_a_tcp_check_notices_a_hang() {
    let probe = "livenessProbe: {tcpSocket: {port: 80}, timeoutSeconds: 11}";
    let found = findings(&app("terminationGracePeriodSeconds: 600", probe), Needs::Nothing);
    assert!(found.len() == 2 && found.iter().all(|it| it.message.contains("a closed port")), "{found:?}");
}

#[test]
fn tcp_liveness_is_a_finding_only_if_a_better_check_is_known() {
    for (readiness, better) in [
        ("httpGet: {port: 80, path: /api/q/health/ready}", Some("`/api/q/health/live`")),
        ("httpGet: {port: 80, path: '/ping?token=s3cr3t0000'}", Some("`/ping`")),
        ("exec: {command: [redis-cli, ping]}", Some("`redis-cli ping`")),
        ("httpGet: {port: 80, path: /healthz}", None),
        ("exec: {command: [pg_isready]}", None),
        ("grpc: {port: 80}", None),
    ] {
        let object = app("", &format!("livenessProbe: {{tcpSocket: {{port: 80}}}}, readinessProbe: {{{readiness}}}"));
        let found = finding_of("tcp-liveness", &subject(&object, Needs::Nothing));
        assert_eq!(found.is_some(), better.is_some(), "{readiness}");
        assert!(found.zip(better).is_none_or(|(found, better)| found.message.contains(better)), "{readiness}");
    }
}

#[test]
fn an_invalid_setting_carries_its_path() {
    let quoted = findings(&app("", "livenessProbe: {tcpSocket: {port: '80'}}"), Needs::Nothing);
    assert_eq!(quoted[0].spot, Spot::Path("tcpSocket.port".into()));
}

#[test]
fn no_text_has_an_open_backtick_or_a_word_that_is_not_shown() {
    for rule in RULES {
        for text in [rule.summary, rule.explanation, rule.fix.unwrap_or_default(), &bad_example(rule).1.message] {
            let is_banned = |word: &str| ["run", "runs", "cure", "mend", "mended", "condemned"].contains(&word);
            assert!(!text.split(|character: char| !character.is_alphabetic()).any(is_banned), "{text}");
            assert_eq!(text.matches('`').count() % 2, 0, "{text}");
        }
    }
}

#[test]
fn traffic_rules_need_a_known_service_and_spare_jobs() {
    let served = subject(&app("", "image: app"), Needs::Services);
    assert_eq!(names(&served), ["missing-readiness", "no-drain"]);
    assert!(names(&RuleInput { behind_service: None, ..served.clone() }).is_empty());
    assert!(names(&RuleInput { kind: Kind::Job, ..served }).is_empty());
}

#[test]
fn a_drain_covers_every_container_that_gets_requests() {
    let object = deployment(yaml(
        "containers: [{name: a, ports: [{containerPort: 1}]}, {name: b}, {name: c, ports: [{containerPort: 2}]}]",
    ));
    let served = RuleInput { service_ports: vec![to_port(1), to_port(2)], ..subject(&object, Needs::Services) };
    let changes = finding_of("no-drain", &served).unwrap().fix.unwrap().changes;
    assert_eq!(Vec::from_iter(changes.into_iter().filter_map(|it| it.container)), ["a", "c"]);
}

#[test]
fn a_long_grace_is_no_slow_restart_on_a_job() {
    let long = app("terminationGracePeriodSeconds: 600", "livenessProbe: {tcpSocket: {port: 80}}");
    assert_eq!(names(&subject(&long, Needs::Nothing)), ["slow-restart"]);
    assert!(names(&RuleInput { kind: Kind::CronJob, ..subject(&long, Needs::Nothing) }).is_empty());
}

#[test]
fn a_measure_that_the_probes_own_delay_explains_is_no_slow_start() {
    let liveness = "livenessProbe: {tcpSocket: {port: 80}, periodSeconds: 30}";
    let with_delay = |delay: i64| {
        let container = format!("{liveness}, readinessProbe: {{httpGet: {{port: 80}}, initialDelaySeconds: {delay}}}");
        names(&subject(&app("", &container), Needs::MeasuredStart))
    };
    assert_eq!(with_delay(0), ["tight-startup"]);
    assert!(with_delay(45).is_empty());
}

#[test]
fn a_service_routes_to_pods_with_all_of_its_labels() {
    let workload = read(&app("", "image: app"));
    for (namespace, spec, routes) in [
        ("shop", "{selector: {app: cart, tier: web}}", true),
        ("shop", "{selector: {app: cart, tier: db}}", false),
        ("other", "{selector: {app: cart}}", false),
        ("shop", "{selector: null}", false),
        ("shop", "{selector: {app: cart}, type: ExternalName}", false),
        ("shop", "{selector: {app: cart}, publishNotReadyAddresses: true}", false),
    ] {
        let service = json!({"metadata": {"namespace": namespace}, "spec": yaml(spec)});
        assert_eq!(parse::service(&service.to_string()).unwrap().routes_to(&workload), routes, "{spec}");
    }
}

#[test]
fn a_service_keeps_how_clients_reach_it() {
    let service = |spec: &str| parse::service(&json!({"spec": yaml(spec)}).to_string()).unwrap();
    let dual = service(
        "{clusterIP: 10.0.0.7, clusterIPs: [10.0.0.7, 'fd00::7'], \
         ports: [{port: 80, targetPort: http}, {port: 53, protocol: UDP}, {port: 443}]}",
    );
    for (ip, has) in [("10.0.0.7", true), ("::ffff:10.0.0.7", true), ("fd00::7", true), ("10.0.0.8", false)] {
        assert_eq!(dual.has_address(ip.parse().unwrap()), has, "{ip}");
    }
    assert_eq!(dual.port_numbers().collect::<Vec<_>>(), [80, 443]);
    assert!(!dual.is_headless() && !dual.is_external_name());
    assert!(service("{clusterIP: None}").is_headless());
    assert!(service("{type: ExternalName}").is_external_name());
}

#[test]
fn a_waived_finding_is_kept_apart_with_its_reason() {
    let annotations = json!({"probescope/ignore-tcp-hook": "Legacy.", "other": "text"});
    let plain = app("", "lifecycle: {preStop: {tcpSocket: {port: 80, host: localhost}}}");
    let mut on_workload = plain.clone();
    let mut on_template = plain.clone();
    on_workload["metadata"]["annotations"] = annotations.clone();
    on_template["spec"]["template"]["metadata"]["annotations"] = annotations;
    let pod = parse::workload(Kind::Pod, &on_template["spec"]["template"].to_string()).unwrap();
    assert_eq!(pod.labels, read(&plain).labels);
    for workload in [read(&on_workload), read(&on_template), pod] {
        let found = rules::check(&RuleInput::of(&workload));
        assert_eq!(found.findings.iter().map(|it| &*it.rule).collect::<Vec<_>>(), ["loopback-host"]);
        let waived: Vec<_> = found.waived.iter().map(|it| (&*it.finding.rule, &*it.reason)).collect();
        assert_eq!(waived, [("tcp-hook", "Legacy.")]);
    }
}

#[test]
fn no_credential_is_left_in_redacted_findings() {
    let object = app(
        "",
        "livenessProbe: {failureThreshold: 1, httpGet: {port: 80, host: 'http://me:hunter22@db', \
         httpHeaders: [{name: X-Api-Key, value: hunter22}]}}, \
         readinessProbe: {exec: {command: ['mysqladmin ping -phunter22']}}",
    );
    let found = rules::check(&subject(&object, Needs::Nothing));
    assert_eq!(found.findings.len(), 5);
    assert!(json!(found).to_string().contains("hunter22"));
    assert!(!json!(found.redacted()).to_string().contains("hunter22"));
}

#[test]
fn a_subject_and_its_findings_cross_the_wire() {
    let sent = subject(&app("", "lifecycle: {preStop: {tcpSocket: {port: 80}}}"), Needs::MeasuredStart);
    let received: RuleInput = serde_json::from_str(&serde_json::to_string(&sent).unwrap()).unwrap();
    assert_eq!(received, sent);
    let change = json!({"container": "app", "field": "preStop", "from": {"tcpSocket": {"port": 80}}, "to": null});
    let expected = json!([{
        "rule": "tcp-hook", "severity": "error", "container": "app", "field": "preStop",
        "message": "The preStop hook uses `tcpSocket`, which always fails. The hook does nothing.",
        "fix": {"changes": [change]},
    }]);
    assert_eq!(json!(rules::check(&received).findings), expected);
}

fn any_probe() -> impl Strategy<Value = Value> {
    let number = |most: i64| prop_oneof![8 => 0..most, 1 => Just(i64::from(i32::MAX)), 1 => Just(-1)];
    let handler = prop::sample::select(vec![
        json!({"tcpSocket": {"port": 80}}),
        json!({"httpGet": {"port": "web", "host": "localhost"}}),
        json!({"exec": {"command": ["cat /tmp/ok"]}}),
    ]);
    let some = (handler, number(90), number(30), number(8), number(9)).prop_map(|(mut probe, d, p, t, f)| {
        for (timing, number) in health::Timing::ALL.into_iter().zip([d, p, t, f]) {
            probe[timing.key()] = number.into();
        }
        probe
    });
    prop_oneof![2 => some, 1 => Just(Value::Null)]
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_fix_is_accepted_as_an_edit_and_clears_its_finding(
        probes in [any_probe(), any_probe(), any_probe()],
        grace in prop_oneof![-1..300_i64, Just(i64::MAX)],
        sleep in prop::option::of(prop_oneof![0..200_i64, Just(i64::MAX), Just(i64::MAX - 200)]),
        needs in prop::sample::select(vec![Needs::Services, Needs::Balancer, Needs::MeasuredStart]),
    ) {
        let object = deployment(json!({"terminationGracePeriodSeconds": grace, "containers": [{
            "name": "app", "ports": [{"containerPort": 80}],
            "startupProbe": probes[0], "livenessProbe": probes[1], "readinessProbe": probes[2],
            "lifecycle": {"preStop": sleep.map(|seconds| json!({"sleep": {"seconds": seconds}}))},
        }]}));
        for finding in findings(&object, needs) {
            let Some(after) = fixed(&object, &finding) else { continue };
            let remains = findings(&after, needs).iter().any(|it| it.rule == finding.rule && it.field == finding.field);
            prop_assert!(!remains, "{finding:?}");
        }
    }
}

#[test]
fn under_helm_a_drain_fits_in_the_grace_period_that_an_upgrade_restores() {
    let short = subject(&app("terminationGracePeriodSeconds: 3", "image: app"), Needs::Services);
    for (managed_by, seconds) in [(None, 5), (Some(health::model::workload::Manager::Helm), 3)] {
        let findings = rules::check(&RuleInput { managed_by, ..short.clone() }).findings;
        let fix = findings.into_iter().find(|finding| finding.rule == "no-drain").unwrap().fix.unwrap();
        assert_eq!(fix.changes[0].to["sleep"]["seconds"], seconds);
    }
}

#[test]
fn no_fix_changes_the_type_of_a_handler_which_would_block_helm_3() {
    for rule in rules::RULES {
        for change in bad_example(rule).1.fix.into_iter().flat_map(|fix| fix.changes) {
            let [old, new] = [&change.from, &change.to].map(health::model::handler::handler_keys);
            assert!(old.is_empty() || new.is_empty() || old == new, "{}", rule.name);
        }
    }
}
