use health::edit::{Form, Refusal, cautions, plan, verify};
use health::model::schema::Schema;
use health::rules::{self, RuleInput};
use health::{Change, Field, Kind, Setting, Workload, parse};
use proptest::prelude::*;
use proptest::sample::select;
use serde_json::{Value, json};

use crate::patch::patched;
use crate::support::{seeded, setting};

const OBJECTS: &str = include_str!("../../../end2end/scenarios/owners.yaml");

fn stored(kind: Kind, name: &str) -> Value {
    let objects: Vec<Value> = serde_saphyr::from_multiple(OBJECTS).unwrap();
    let is_it = |it: &Value| it["kind"] == kind.name() && it["metadata"]["name"] == name;
    let mut object = objects.into_iter().find(is_it).unwrap();
    object["metadata"]["uid"] = "u1".into();
    object
}

fn read(kind: Kind, object: &Value) -> Vec<Workload> {
    parse::workloads(kind, &object.to_string()).unwrap()
}

fn knative(spec: Value) -> (Value, Workload) {
    let object = json!({"metadata": {"name": "web", "uid": "u1", "generation": 4}, "spec": spec});
    (object.clone(), read(Kind::Ksvc, &object).remove(0))
}

fn refusal(object: &Value, workload: &Workload, container: Option<&str>, field: Field, to: Value) -> Option<String> {
    match plan(object, workload, &[Change::of(workload, container, field, to)]) {
        Err(Refusal::Invalid { field, .. }) => field,
        other => other.map(|_| None).unwrap(),
    }
}

fn findings(workload: &Workload) -> Vec<(String, bool)> {
    rules::check(&RuleInput::of(workload)).findings.into_iter().map(|it| (it.rule, it.fix.is_some())).collect()
}

#[test]
fn an_object_is_read_into_the_workloads_that_it_holds() {
    let names = |kind: Kind, object: &Value| -> Vec<String> {
        let line = |it: Workload| {
            let containers: Vec<_> = it.template.containers.iter().map(|it| it.name.as_str()).collect();
            format!("{} in {} {}: {}", it.key.name, it.source().kind.slug(), it.source().name, containers.join(" "))
        };
        read(kind, object).into_iter().map(line).collect()
    };
    let of = |kind: Kind, name: &str| names(kind, &stored(kind, name));
    assert_eq!(of(Kind::Ksvc, "greeter"), ["greeter in ksvc greeter: user-container-0 cache"]);
    assert_eq!(
        of(Kind::ClowdApp, "hello"),
        ["hello-app in clowdapp hello: hello-app", "hello-queue-worker in clowdapp hello: hello-queue-worker"]
    );
    assert_eq!(of(Kind::Rollout, "by-reference"), ["by-reference in deployment by-reference-template: "]);
    let mut csv = stored(Kind::Csv, "cache-operator.v0.1.0");
    assert_eq!(names(Kind::Csv, &csv), ["cache-operator-controller-manager in csv cache-operator.v0.1.0: manager"]);
    csv["status"] = json!({"reason": "Copied"});
    assert!(read(Kind::Csv, &csv).is_empty());
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, ..seeded() })]

    #[test]
    fn an_edit_changes_one_setting_of_one_entry_and_its_undo_leaves_no_trace(
        (kind, name) in select(vec![(Kind::ClowdApp, "hello"), (Kind::Csv, "cache-operator.v0.1.0"), (Kind::Rollout, "canary")]),
        (field, to) in select(vec![Field::LivenessProbe, Field::PostStart, Field::PreStop]).prop_flat_map(|it| (Just(it), setting(it))),
        entry in any::<prop::sample::Index>(),
    ) {
        let object = stored(kind, name);
        let before = read(kind, &object);
        let place = entry.index(before.len());
        let change = Change::of(&before[place], Some(&before[place].template.containers[0].name), field, to);
        let edited = patched(&object, &plan(&object, &before[place], std::slice::from_ref(&change)).unwrap()).unwrap();
        let after = read(kind, &edited);
        prop_assert_eq!(Setting::value_of(after[place].template.containers[0].setting(field)), change.to.clone());
        prop_assert!((0..before.len()).all(|other| other == place || before[other] == after[other]));
        prop_assert_eq!(patched(&edited, &plan(&edited, &after[place], &[change.reversed()]).unwrap()), Some(object));
    }
}

#[test]
fn a_patch_does_not_land_in_an_entry_that_has_moved() {
    let mut object = stored(Kind::ClowdApp, "hello");
    let worker = read(Kind::ClowdApp, &object).remove(1);
    let change = Change::of(&worker, Some(&worker.key.name), Field::LivenessProbe, json!({"tcpSocket": {"port": 1}}));
    let patch = plan(&object, &worker, &[change]).unwrap();
    object["spec"]["deployments"].as_array_mut().unwrap().swap(0, 1);
    assert_eq!(patched(&object, &patch), None);
}

#[test]
fn knative_has_rules_of_its_own() {
    let object = stored(Kind::Ksvc, "greeter");
    let greeter = read(Kind::Ksvc, &object).remove(0);
    let main = Some("user-container-0");
    let tcp = json!({"tcpSocket": {}});
    for (container, field, to, refused) in [
        (main, Field::LivenessProbe, tcp.clone(), None),
        (Some("cache"), Field::LivenessProbe, tcp, Some("livenessProbe.tcpSocket.port")),
        (
            main,
            Field::ReadinessProbe,
            json!({"httpGet": {}, "timeoutSeconds": 2}),
            Some("readinessProbe.timeoutSeconds"),
        ),
        (main, Field::ReadinessProbe, json!({"httpGet": {}, "timeoutSeconds": 2, "periodSeconds": 1}), None),
        (main, Field::PreStop, json!({"sleep": {"seconds": 1}}), Some("preStop")),
        (None, Field::Grace, json!(10), Some("terminationGracePeriodSeconds")),
        (Some("queue-proxy"), Field::LivenessProbe, json!({"tcpSocket": {"port": 1}}), Some("container")),
    ] {
        assert_eq!(refusal(&object, &greeter, container, field, to.clone()).as_deref(), refused, "{to}");
    }
    let (form, draft) = Form::open(&greeter, main, Field::ReadinessProbe, None);
    assert!(form.problems(&draft).is_empty() && form.drafted(&draft) == form.from);
}

#[test]
fn a_fixed_revision_name_changes_with_the_template_and_stays_a_label() {
    let long = format!("web-{}", "a".repeat(59));
    for (name, next) in [("web-v1", "web-v1-g5"), ("web-v1-g4", "web-v1-g5"), (&long, &format!("{}-g5", &long[..60]))] {
        let (object, web) = knative(json!({"template": {"metadata": {"name": name}, "spec": {"containers": [{}]}}}));
        let change = Change::of(&web, Some("user-container"), Field::LivenessProbe, json!({"tcpSocket": {}}));
        let edited = patched(&object, &plan(&object, &web, &[change]).unwrap()).unwrap();
        assert_eq!(edited["spec"]["template"]["metadata"]["name"], next);
    }
}

#[test]
fn only_traffic_that_is_pinned_draws_a_warning() {
    for (target, warned) in [
        (json!({"revisionName": "web-1", "percent": 10}), true),
        (json!({"revisionName": "web-1", "percent": 0, "tag": "old"}), false),
        (json!({"latestRevision": true, "percent": 100}), false),
    ] {
        let (_, web) = knative(json!({"template": {"spec": {"containers": [{}]}}, "traffic": [target]}));
        let change = Change::of(&web, Some("user-container"), Field::LivenessProbe, json!({"tcpSocket": {}}));
        assert_eq!(cautions(&web, &[change]).iter().any(|it| it.contains("10% to web-1")), warned);
    }
}

#[test]
fn the_schema_decides_whether_a_probe_grace_is_a_fix_or_a_finding() {
    let open = Schema::of(Kind::Ksvc, &json!({"x-kubernetes-preserve-unknown-fields": true})).map(Into::into);
    let with = |probe: Value| knative(json!({"template": {"spec": {"containers": [{"livenessProbe": probe}]}}}));
    let graceful = json!({"tcpSocket": {}, "terminationGracePeriodSeconds": 5});
    let (pruned, plain) = with(json!({"tcpSocket": {}}));
    let (_, given) = with(graceful.clone());
    assert_eq!(findings(&plain), [("slow-restart".to_owned(), false)]);
    assert_eq!(findings(&plain.clone().with_schema(open.clone())), [("slow-restart".to_owned(), true)]);
    assert_eq!(findings(&given), [("unsupported-field".to_owned(), false)]);
    assert_eq!(findings(&given.with_schema(open)), []);
    let change = Change::of(&plain, Some("user-container"), Field::LivenessProbe, graceful);
    let refusal = verify(&pruned, &plain, &[change]).unwrap_err().to_string();
    assert!(refusal.contains("CRD has no livenessProbe.terminationGracePeriodSeconds"), "{refusal}");
}

#[test]
fn a_clowder_job_holds_probes_but_no_hooks() {
    let hook = json!({"exec": {"command": ["true"]}});
    let pod_spec = json!({"lifecycle": {"preStop": hook}, "livenessProbe": {"httpGet": {"port": "metrics"}}});
    let object = json!({"metadata": {"name": "a"}, "spec": {"jobs": [{"name": "b", "podSpec": pod_spec}]}});
    let job = read(Kind::ClowdApp, &object).remove(0);
    assert_eq!(findings(&job), [("unsupported-field".to_owned(), false)]);
    assert_eq!(refusal(&object, &job, Some("a-b"), Field::PostStart, hook.clone()).as_deref(), Some("postStart"));
    assert_eq!(refusal(&object, &job, Some("a-b"), Field::PreStop, Value::Null), None);
    assert_eq!(refusal(&object, &job, Some("a-b"), Field::ReadinessProbe, hook), None);
}

#[test]
fn a_probe_that_istio_rewrote_in_a_template_is_shown_as_the_original_and_never_written() {
    let relay = json!({"httpGet": {"path": "/app-health/app/livez", "port": 15020}, "periodSeconds": 4});
    let originals = json!({"/app-health/app/livez": {"tcpSocket": {"port": 80}, "timeoutSeconds": 1}}).to_string();
    let proxy = json!({"name": "istio-proxy", "env": [{"name": "ISTIO_KUBE_APP_PROBERS", "value": originals}]});
    let object =
        json!({"spec": {"template": {"spec": {"containers": [{"name": "app", "livenessProbe": relay}, proxy]}}}});
    let app = read(Kind::Deployment, &object).remove(0);
    let shown = Setting::value_of(app.setting(Some("app"), Field::LivenessProbe));
    assert_eq!(shown, json!({"tcpSocket": {"port": 80}, "periodSeconds": 4}));
    assert_eq!(
        refusal(&object, &app, Some("app"), Field::LivenessProbe, Value::Null).as_deref(),
        Some("livenessProbe")
    );
    let copied = refusal(&object, &app, Some("app"), Field::StartupProbe, relay);
    assert_eq!(copied.as_deref(), Some("startupProbe.httpGet.path"));
}

#[test]
fn a_stop_signal_on_a_custom_owner_needs_the_pods_os() {
    let mut object = stored(Kind::Rollout, "canary");
    let refused = |object: &Value| {
        let workload = read(Kind::Rollout, object).remove(0);
        refusal(object, &workload, Some("app"), Field::StopSignal, json!("SIGINT"))
    };
    assert_eq!(refused(&object).as_deref(), Some("stopSignal"));
    object["spec"]["template"]["spec"]["os"] = json!({"name": "linux"});
    assert_eq!(refused(&object), None);
}

#[test]
fn aggressive_readiness_always_gives_up_before_liveness() {
    let warns = |readiness: Value| {
        let container =
            json!({"livenessProbe": {"httpGet": {"path": "/h", "port": 8080}}, "readinessProbe": readiness});
        let (_, workload) = knative(json!({"template": {"spec": {"containers": [container]}}}));
        findings(&workload).iter().any(|(rule, _)| rule == "liveness-before-readiness")
    };
    assert!(!warns(json!({"httpGet": {"path": "/h", "port": 8080}})));
    assert!(warns(json!({"httpGet": {"path": "/h", "port": 8080}, "periodSeconds": 10})));
}

#[test]
fn an_operator_that_does_not_mark_itself_as_the_controller_may_still_undo_an_edit() {
    for (api_version, kind, may_undo) in [
        ("gateway.networking.k8s.io/v1", "GatewayClass", true),
        ("kafka.strimzi.io/v1beta2", "Kafka", true),
        ("v1", "ConfigMap", false),
    ] {
        let mut stored = crate::support::object(Kind::Deployment, json!({}));
        stored["metadata"]["ownerReferences"] =
            json!([{"apiVersion": api_version, "kind": kind, "name": "main", "uid": "9"}]);
        let workload = crate::support::read(Kind::Deployment, &stored);
        let cautions = health::edit::cautions(&workload, &[Change::of(&workload, None, Field::Grace, json!(60))]);
        assert_eq!(
            cautions.concat().contains(&format!("The {kind} main owns this Deployment, and may undo")),
            may_undo
        );
        assert_eq!((workload.reconciler().is_some(), workload.owner), (may_undo, None));
    }
}
