//! Tests of `unexpanded-variable`.

use health::rules::{Finding, Needs, RuleInput};
use health::{Change, Field, parse};
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::{finding_of, read, subject, with_command, yaml};

const RULE: &str = "unexpanded-variable";
const ENV: &str = "env: [{name: PORT, value: hunter22}, {name: IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}, \
                   {name: date, value: today}]";
const ENV_FROM: &str = "envFrom: [{secretRef: {name: db}}]";
const PROBE: &str = "readinessProbe";

fn found(object: &Value) -> Option<Finding> {
    finding_of(RULE, &subject(object, Needs::Nothing))
}

fn object(env: &str, key: &str, command: &[&str]) -> Value {
    with_command(yaml(&format!("{{{env}}}")), key, command)
}

const CASES: &[(&str, &str, &[&str], Option<&str>)] = &[
    (ENV, PROBE, &["nc", "$(IP)", "$(PORT)"], Some("IP")),
    (ENV, PROBE, &["sh", "-c", "nc -p $(PORT) $(IP)"], Some("IP")),
    (ENV, PROBE, &["check", "$(PGDATA)"], Some("PGDATA")),
    (ENV_FROM, PROBE, &["sh", "-c", "pg_isready -U $(PGUSER)"], Some("PGUSER")),
    (ENV, "preStop", &["drain", "--port=$(PORT)"], Some("PORT")),
    (ENV, "postStart", &["bash", "-o", "pipefail", "-c", "echo $(date) $(PORT)"], Some("PORT")),
    ("env: [{name: A, value: a}, {name: A, valueFrom: {}}]", PROBE, &["check", "$(A)"], Some("A")),
    ("env: [{name: A, valueFrom: {}}, {name: A}]", PROBE, &["check", "$(A)"], None),
    (ENV, PROBE, &["nc", "localhost", "$(PORT)"], None),
    (ENV, PROBE, &["check", "$$(IP)"], None),
    (ENV, PROBE, &["sh", "-c", "nc $IP ${IP} $((IP)) $(IP"], None),
    (ENV_FROM, PROBE, &["sh", "-c", "ping $(hostname) $(cat /tmp/IP)"], None),
    (ENV, PROBE, &["sh", "-c", "ROLE() { cat /role; }; test $(ROLE) = main"], None),
    (ENV, "preStop", &["sh", "-c", "echo $(date)"], None),
    (ENV, "preStop", &["powershell", "-c", "echo $(Get-Date)"], None),
    // These two look like containers from an older snapshot.
    ("", PROBE, &["nc", "$(IP)"], None),
    ("env: [{name: SERVING_READINESS_PROBE, value: '{}'}]", PROBE, &["nc", "$(IP)"], None),
];

#[test]
fn only_a_reference_that_the_kubelet_does_not_expand_is_found() {
    for (env, key, command, name) in CASES {
        let message = found(&object(env, key, command)).map(|finding| finding.message);
        assert_eq!(message.is_some(), name.is_some(), "{command:?}");
        assert!(message.zip(*name).is_none_or(|(message, name)| message.contains(&format!("`$({name})`"))));
    }
}

#[test]
fn the_names_that_a_snapshot_keeps_give_the_same_finding() {
    for (env, key, command, _) in CASES {
        const CONTAINER: &str = "/spec/template/spec/containers/0";
        let whole = object(env, key, command);
        let mut trimmed = object("", key, command);
        parse::keep_variable_names(whole.pointer(CONTAINER).unwrap(), trimmed.pointer_mut(CONTAINER).unwrap());
        assert_eq!(found(&trimmed), found(&whole), "{command:?}");
        assert_eq!(read(&trimmed).template.containers, read(&whole).template.containers);
        assert!(!trimmed.to_string().contains("hunter22") && !trimmed.to_string().contains("secretRef"));
    }
}

#[test]
fn no_value_and_no_unused_name_is_kept() {
    let sent = json!(subject(&object(ENV, PROBE, &["nc", "$(PORT)"]), Needs::Nothing)).to_string();
    assert!(!sent.contains("hunter22") && !sent.contains("\"IP\""), "{sent}");
}

#[test]
fn a_draft_is_silent_about_a_name_that_is_new() {
    let stored = object(ENV, PROBE, &["nc", "$(PORT)"]);
    let brings_finding = |field: Field, word: &str| {
        let change = Change::of(&read(&stored), Some("app"), field, json!({"exec": {"command": ["nc", word]}}));
        finding_of(RULE, &RuleInput::of(&read(&stored)).with_changes(&[change])).is_some()
    };
    assert!(!brings_finding(Field::ReadinessProbe, "$(IP)"));
    assert!(brings_finding(Field::PreStop, "$(PORT)"));
}

#[test]
fn an_owner_may_add_a_variable() {
    let knative = subject(&object(ENV_FROM, PROBE, &["nc", "$(PORT)"]), Needs::CustomOwner);
    assert_eq!(finding_of(RULE, &knative), None);
}

#[test]
fn the_fix_needs_a_shell_that_will_read_the_variable() {
    let cases: [(&[&str], Option<&str>); 5] = [
        (&["sh", "-c", "nc \"$(IP)\" $(PORT) 'é' $(IP) $(id)"], Some("nc \"${IP}\" $(PORT) 'é' ${IP} $(id)")),
        (&["sh", "-c", "echo \"it's $(IP)\""], Some("echo \"it's ${IP}\"")),
        (&["sh", "-c", "nc '$(IP)'"], None),
        (&["sh", "-c", "nc $0", "$(IP)"], None),
        (&["nc", "$(IP)"], None),
    ];
    for (command, script) in cases {
        let fix = found(&object(ENV, PROBE, command)).unwrap().fix;
        assert_eq!(fix.map(|fix| fix.changes[0].to["exec"]["command"][2].clone()), script.map(Value::from));
    }
}

proptest! {
    #![proptest_config(ProptestConfig { failure_persistence: None, ..Default::default() })]

    #[test]
    fn no_script_causes_a_panic(script in r#"(\$\(IP\)|timeout |curl |localhost|exit |set |-e|[ 1é$()'"\\|&;#<:\n]){0,12}"#) {
        for key in [PROBE, "postStart"] {
            found(&object(ENV, key, &["sh", "-c", &script]));
        }
    }
}
