use health::edit::{Draft, adapt_copy};
use health::model::validate;
use health::model::workload::Strategy as Update;
use health::text::words;
use health::{Field, Kind, Probe, Seconds, parse, redact};
use proptest::prelude::*;
use proptest::sample::select;
use serde_json::{Value, json};

use crate::support::{handler_field, holding, object, odd_text, read, seeded, with};

#[test]
fn every_kind_gives_its_containers_and_sidecars_but_no_env() {
    for kind in Kind::built_in() {
        let settings = json!({"env": [{"name": "A", "value": "hunter2"}], "livenessProbe": {"quic": {}}});
        let workload = read(kind, &object(kind, settings));
        let names: Vec<_> = workload.template.containers.iter().map(|container| &container.name).collect();
        assert_eq!(names, ["app", "proxy"], "{kind:?}");
        assert_eq!(workload.setting(Some("app"), Field::LivenessProbe).unwrap().json(), r#"{"quic":{}}"#);
        assert!(!format!("{workload:?}").contains("hunter2"));
    }
}

#[test]
fn each_kind_says_how_its_pods_are_replaced() {
    let rolling = |replicas: u32, update: Value| json!({"replicas": replicas, "strategy": {"rollingUpdate": update}});
    let updating = |update: Value| json!({"updateStrategy": {"rollingUpdate": update}});
    for (kind, spec, expected) in [
        (Kind::Deployment, rolling(7, json!({"maxUnavailable": "25%"})), Update::Rolling { unavailable: 1 }),
        (Kind::Deployment, rolling(1, json!({"maxUnavailable": "25%"})), Update::Rolling { unavailable: 0 }),
        (
            Kind::Deployment,
            rolling(1, json!({"maxUnavailable": "25%", "maxSurge": 0})),
            Update::Rolling { unavailable: 1 },
        ),
        (Kind::Deployment, json!({"strategy": {"type": "Recreate"}}), Update::Recreate),
        (Kind::Deployment, json!({"paused": true}), Update::Paused),
        (
            Kind::StatefulSet,
            updating(json!({"partition": 2})),
            Update::Ordinal { unavailable: 1, partition: 2, ordered: true },
        ),
        (Kind::DaemonSet, updating(json!({"maxSurge": 1})), Update::Rolling { unavailable: 0 }),
        (Kind::DaemonSet, json!({"updateStrategy": {"type": "OnDelete"}}), Update::OnDelete),
        (Kind::ReplicationController, json!({}), Update::OnDelete),
        (Kind::CronJob, json!({}), Update::FutureJobs),
        (Kind::Job, json!({}), Update::Immutable),
    ] {
        assert_eq!(read(kind, &json!({"spec": spec})).strategy, expected, "{kind:?} {spec}");
    }
}

#[test]
fn a_job_wants_only_the_pods_that_it_still_needs() {
    for (spec, status, wanted) in [
        (json!({"completions": 5}), json!({"succeeded": 3}), 2),
        (json!({}), json!({"succeeded": 1, "active": 1}), 1),
        (json!({"suspend": true}), json!({}), 0),
        (json!({}), json!({"conditions": [{"type": "Failed", "status": "True"}]}), 0),
    ] {
        let job = json!({"spec": with(spec, json!({"parallelism": 3})), "status": status});
        assert_eq!(read(Kind::Job, &job).wanted, wanted, "{job}");
    }
}

#[test]
fn a_handler_reads_as_one_line() {
    for (setting, line) in [
        (json!({"httpGet": {"port": "http", "path": "healthz"}}), "GET :http/healthz"),
        (json!({"httpGet": {"port": 443, "scheme": "HTTPS", "host": "db"}}), "HTTPS db:443/"),
        (json!({"tcpSocket": {}}), "TCP"),
        (json!({"grpc": {"port": 9, "service": "api"}}), "gRPC :9 api"),
        (json!({"exec": {"command": ["sh", "-c", "a b"]}}), "exec sh -c 'a b'"),
        (json!({"quic": {}}), "unknown handler"),
    ] {
        assert_eq!(Probe::read(&setting).0.handler.to_string(), line);
    }
}

#[test]
fn a_zero_takes_the_default() {
    let (probe, _) = Probe::read(&json!({"periodSeconds": 0, "timeoutSeconds": 15}));
    assert_eq!((probe.delay.0, probe.period.0, probe.failures, probe.longest_span(3).0), (0, 10, 3, 60));
}

#[test]
fn numbers_read_as_people_say_them() {
    assert_eq!([60, 120, 500].map(Seconds).map(words::seconds), ["60 s", "2 min", "500 s"]);
    assert_eq!(
        [-5, 119, 7_199, 7_200, 172_800].map(Seconds).map(words::age),
        ["0 s", "119 s", "119 min", "2 h", "2 days"]
    );
    assert_eq!([0, 1].map(|number| words::count(number, "pod")), ["0 pods", "1 pod"]);
    assert_eq!([2, 3].map(|limit| words::shorten("é🦀a", limit)), ["é🦀…", "é🦀a"]);
}

/// Any JSON, with keys that the readers look for.
fn any_json() -> impl Strategy<Value = Value> {
    let keys = "httpGet exec grpc sleep port command httpHeaders name value seconds periodSeconds spec replicas status";
    let leaf = prop_oneof![
        select(vec![Value::Null, json!(true), json!(0), json!(1.5), json!(u64::MAX), json!(i64::MIN)]),
        odd_text().prop_map(Value::from),
    ];
    leaf.prop_recursive(4, 32, 4, move |inner| {
        let entry = (select(keys.split(' ').collect::<Vec<_>>()), inner.clone());
        prop_oneof![
            1 => prop::collection::vec(inner, 0..3).prop_map(Value::from),
            3 => prop::collection::vec(entry, 0..5).prop_map(Value::from_iter),
        ]
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1024, ..seeded() })]

    #[test]
    fn any_json_is_read_without_a_panic(value in any_json(), field in handler_field(), kind in select(Vec::from_iter(Kind::stored()))) {
        let workload = read(kind, &object(kind, holding(field, &value)));
        prop_assert_eq!(&health::Setting::value_of(workload.setting(Some("app"), field)), &value);
        prop_assert!(Probe::read(&value).0.longest_span(3) > Seconds(0));
        prop_assert!(validate::problems(field, &value, Seconds(30)).iter().all(|problem| problem.message.ends_with('.')));
        prop_assert!(Draft::of(field, &value).apply(field, &adapt_copy(&value, field)).is_object());
        prop_assert_eq!(redact::setting(&value).is_object(), value.is_object());
        if let Err(error) = parse::workloads(kind, &value.to_string()) {
            prop_assert!(error.to_string().starts_with("unexpected JSON"));
        }
    }
}
