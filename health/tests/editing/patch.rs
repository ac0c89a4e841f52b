use health::edit::{Operation, Refusal, plan, rebase, verify};
use health::ownership::Bookkeeping;
use health::patch::Kubectl;
use health::{Change, Field, Kind};
use proptest::prelude::*;
use proptest::sample::select;
use serde_json::{Value, json};

use crate::support::{handler_field, holding, object, odd_text, read, seeded, setting, with};

const KIND: Kind = Kind::Deployment;

/// As the API server applies it: a `test` for null passes on a missing key.
pub(crate) fn patched(object: &Value, patch: &[Operation]) -> Option<Value> {
    let mut object = object.clone();
    for operation in patch {
        if let Operation::Test { path, value } = operation {
            (object.pointer(path).unwrap_or(&Value::Null) == value).then_some(())?;
        } else {
            json_patch::patch(&mut object, &[serde_json::from_value(json!(operation)).unwrap()]).ok()?;
        }
    }
    Some(object)
}

fn change(container: Option<&str>, field: Field, from: Value, to: Value) -> Change {
    Change { container: container.map(str::to_owned), field, from, to }
}

fn of_app(field: Field, from: Value, to: Value) -> Change {
    change(Some("app"), field, from, to)
}

fn planned(object: &Value, changes: &[Change]) -> Result<Vec<Operation>, Refusal> {
    plan(object, &read(KIND, object), changes)
}

fn tcp(port: u16) -> Value {
    json!({"tcpSocket": {"port": port}})
}

fn sleep(seconds: u16) -> Value {
    json!({"sleep": {"seconds": seconds}})
}

fn setting_or_none(field: Field) -> impl Strategy<Value = Value> {
    prop::option::weighted(0.7, setting(field)).prop_map(Option::unwrap_or_default)
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_patch_and_its_undo_restore_the_object(
        kind in select(Kind::built_in().filter(|kind| kind.facts().immutable.is_none()).collect::<Vec<_>>()),
        (field, from, to) in handler_field().prop_flat_map(|it| (Just(it), setting_or_none(it), setting_or_none(it))),
        hooks in prop::collection::vec(setting_or_none(Field::PreStop), 2),
    ) {
        let before = object(kind, holding(field, &from));
        let mut changes = vec![of_app(field, from, to), change(None, Field::Grace, json!(30), json!(40))];
        changes.extend(Field::HOOKS.into_iter().zip(hooks).map(|(hook, to)| change(Some("proxy"), hook, Value::Null, to)));

        let after = patched(&before, &plan(&before, &read(kind, &before), &changes).unwrap()).unwrap();
        let workload = read(kind, &after);
        for change in &changes {
            prop_assert_eq!(&Change::of(&workload, change.container.as_deref(), change.field, Value::Null).from, &change.to);
        }
        let undo: Vec<_> = verify(&after, &workload, &changes).unwrap().changes.iter().map(Change::reversed).collect();
        prop_assert_eq!(patched(&after, &plan(&after, &workload, &undo).unwrap()), Some(before));
    }

    #[test]
    fn the_kubectl_command_splits_back_into_the_same_words(context in odd_text(), patch in setting(Field::PreStop)) {
        let key = read(KIND, &object(KIND, json!({}))).key;
        let kubectl = Kubectl { cluster_flags: &health::ClusterFlags::of_context(&context), object: &key };
        let commands = kubectl.edit(std::slice::from_ref(&patch), &Bookkeeping::default(), Value::clone);
        let words = shell_words::split(&commands.join(" && ")).unwrap();
        prop_assert_eq!(&words[..3], ["kubectl", "--context", &context]);
        prop_assert_eq!(words[3..13].join(" "), "--namespace shop patch deployment cart --type json --field-manager probescope --patch");
        prop_assert_eq!(&words[13..], [json!([patch]).to_string()]);
    }

    #[test]
    fn a_rebase_with_one_side_unchanged_is_the_other_side(from in setting(Field::LivenessProbe), other in setting(Field::LivenessProbe)) {
        prop_assert_eq!(&rebase(&of_app(Field::LivenessProbe, from.clone(), other.clone()), &from).to, &other);
        prop_assert_eq!(&rebase(&of_app(Field::LivenessProbe, from.clone(), from), &other).to, &other);
    }
}

#[test]
fn changing_nothing_gives_an_empty_patch() {
    let stored = object(KIND, json!({"livenessProbe": tcp(80)}));
    assert_eq!(planned(&stored, &[of_app(Field::LivenessProbe, tcp(80), tcp(80))]), Ok(vec![]));
}

#[test]
fn a_patch_tests_before_it_writes() {
    let patch = planned(&object(KIND, json!({})), &[change(Some("proxy"), Field::PreStop, Value::Null, sleep(5))]);
    let lines: Vec<_> = patch.unwrap().iter().map(|operation| json!(operation).to_string()).collect();
    insta::assert_snapshot!(lines.join("\n"), @r#"
    {"op":"test","path":"/metadata/uid","value":"u1"}
    {"op":"test","path":"/spec/template/spec/initContainers/1/name","value":"proxy"}
    {"op":"test","path":"/spec/template/spec/initContainers/1/lifecycle","value":null}
    {"op":"add","path":"/spec/template/spec/initContainers/1/lifecycle","value":{}}
    {"op":"test","path":"/spec/template/spec/initContainers/1/lifecycle/preStop","value":null}
    {"op":"add","path":"/spec/template/spec/initContainers/1/lifecycle/preStop","value":{"sleep":{"seconds":5}}}
    "#);
}

#[test]
fn a_patch_fails_only_if_what_it_depends_on_has_changed() {
    let stored = object(KIND, json!({"livenessProbe": tcp(80)}));
    let patch = planned(&stored, &[of_app(Field::LivenessProbe, tcp(80), tcp(81))]).unwrap();
    for (pointer, applies) in [
        ("/metadata/uid", false),
        ("/spec/template/spec/containers/0/name", false),
        ("/spec/template/spec/containers/0/livenessProbe/tcpSocket/port", false),
        ("/spec/template/spec/containers/0/image", true),
    ] {
        let mut later = stored.clone();
        *later.pointer_mut(pointer).unwrap() = json!("other");
        assert_eq!(patched(&later, &patch).is_some(), applies, "{pointer}");
    }
}

#[test]
fn a_conflict_carries_both_values() {
    let mine = of_app(Field::LivenessProbe, tcp(80), tcp(81));
    let refusal = planned(&object(KIND, json!({"livenessProbe": tcp(82)})), std::slice::from_ref(&mine));
    assert_eq!(refusal, Err(Refusal::Conflict { change: Box::new(mine), stored: tcp(82) }));
}

#[test]
fn a_refusal_names_its_cause() {
    let stored = object(KIND, json!({"lifecycle": {"preStop": sleep(20)}}));
    let add = |container, to| change(container, Field::LivenessProbe, Value::Null, to);
    let shorter_grace = change(None, Field::Grace, json!(30), json!(10));
    let refusals = [
        vec![add(None, tcp(80))],
        vec![add(Some("migrate"), tcp(80))],
        vec![add(Some("app"), tcp(0))],
        vec![add(Some("app"), tcp(80)), add(Some("app"), tcp(81))],
        vec![of_app(Field::Grace, json!(30), json!(40))],
        vec![shorter_grace.clone()],
    ];
    insta::assert_snapshot!(refusals.map(|changes| planned(&stored, &changes).unwrap_err().to_string()).join("\n"), @r"
    livenessProbe belongs to a container: name one.
    There is no container or native sidecar named migrate. One that is injected into the pods cannot be edited.
    The liveness probe of app, tcpSocket.port: Must be between 1 and 65535.
    The liveness probe of app is changed twice.
    terminationGracePeriodSeconds belongs to no container.
    The preStop hook of app sleeps for 20 s, so the grace period cannot be shorter.
    ");
    assert!(planned(&stored, &[shorter_grace, of_app(Field::PreStop, sleep(20), sleep(10))]).is_ok());
}

#[test]
fn a_kind_refuses_what_it_cannot_change() {
    for (kind, cause) in [(Kind::Job, "immutable"), (Kind::Pod, "immutable"), (Kind::DaemonSet, "no progress deadline")]
    {
        let stored = object(kind, json!({}));
        let refusal =
            plan(&stored, &read(kind, &stored), &[change(None, Field::ProgressDeadline, Value::Null, json!(9))]);
        assert!(refusal.unwrap_err().to_string().contains(cause), "{kind:?}");
    }
}

#[test]
fn the_dry_run_tells_a_dropped_field_from_a_default_and_a_rewrite() {
    let defaulted = with(tcp(80), json!({"periodSeconds": 10}));
    let result = object(KIND, json!({"livenessProbe": defaulted}));
    let verified = |field, from, to| verify(&result, &read(KIND, &result), &[of_app(field, from, to)]);

    let zeros = with(tcp(80), json!({"initialDelaySeconds": 0, "periodSeconds": 0}));
    let added = verified(Field::LivenessProbe, Value::Null, zeros).unwrap();
    assert_eq!((&added.changes[0].to, added.warnings.len()), (&defaulted, 0));
    assert_eq!(verified(Field::LivenessProbe, defaulted, tcp(80)).unwrap().changes, []);
    assert_eq!(verified(Field::LivenessProbe, Value::Null, tcp(81)).unwrap().warnings.len(), 1);
    for (field, to, dropped) in [
        (Field::StopSignal, json!("SIGQUIT"), "stopSignal"),
        (Field::LivenessProbe, json!({"tcpSocket": {"port": 80, "mode": "TLS"}}), "livenessProbe.tcpSocket.mode"),
    ] {
        let Err(Refusal::Invalid { field, .. }) = verified(field, Value::Null, to) else { panic!("{dropped} passed") };
        assert_eq!(field.as_deref(), Some(dropped));
    }
}

#[test]
fn a_rebase_keeps_both_edits_and_one_handler() {
    let slower = json!({"periodSeconds": 20});
    let nested = json!({"backoff": {"factor": 2}});
    let grpc = json!({"grpc": {"port": 9}});
    for (mine, theirs, expected) in [
        (tcp(81), with(tcp(80), slower.clone()), with(tcp(81), slower.clone())),
        (tcp(81), with(tcp(80), nested.clone()), with(tcp(81), nested)),
        (tcp(81), grpc.clone(), tcp(81)),
        (tcp(81), json!({"quic": {}}), tcp(81)),
        (with(tcp(80), slower.clone()), grpc.clone(), with(grpc, slower)),
        (Value::Null, tcp(82), Value::Null),
    ] {
        let rebased = rebase(&of_app(Field::LivenessProbe, tcp(80), mine), &theirs);
        assert_eq!((rebased.from, rebased.to), (theirs, expected));
    }
}

#[test]
fn a_rebase_keeps_what_only_the_other_side_set() {
    let http = |headers: &str, rest: &str| {
        let headers = headers.split_whitespace().map(|it| it.split_once('=').unwrap());
        let headers: Vec<Value> = headers.map(|(name, value)| json!({"name": name, "value": value})).collect();
        let mut probe: Value = serde_saphyr::from_str(&format!("{{httpGet: {{port: 80}}, {rest}}}")).unwrap();
        if !headers.is_empty() {
            probe["httpGet"]["httpHeaders"] = headers.into();
        }
        probe
    };
    let exec = |command: &[&str]| json!({"exec": {"command": command}});
    for (from, mine, theirs, expected) in [
        (Value::Null, http("", "a: 1, b: 1"), http("", "b: 2, c: 2"), http("", "a: 1, b: 1, c: 2")),
        (Value::Null, http("A=1 B=1", ""), http("b=2 C=2", ""), http("B=1 C=2 A=1", "")),
        (Value::Null, http("", ""), http("C=2", ""), http("C=2", "")),
        (Value::Null, tcp(81), http("C=2", "c: 2"), with(tcp(81), json!({"c": 2}))),
        (http("A=0", ""), http("A=0 B=1", ""), http("A=2 C=2", ""), http("A=2 C=2 B=1", "")),
        (http("A=0", ""), http("", ""), http("A=0 C=2", ""), http("C=2", "")),
        (http("A=0 B=0", ""), http("A=0 B=1", ""), http("B=0", ""), http("B=1", "")),
        (http("A=0 A=9", ""), http("A=0 A=9 B=1", ""), http("A=0 A=9", "c: 2"), http("A=0 A=9 B=1", "c: 2")),
        (Value::Null, exec(&["a", "b"]), exec(&["c"]), exec(&["a", "b"])),
    ] {
        assert_eq!(rebase(&of_app(Field::LivenessProbe, from, mine), &theirs).to, expected, "{theirs}");
    }
}
