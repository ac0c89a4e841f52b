use health::{Field, Kind, Workload, parse};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

pub(crate) fn seeded() -> Config {
    Config { cases: 256, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() }
}

/// `extra`'s keys written over those of `base`.
pub(crate) fn with(mut base: Value, extra: Value) -> Value {
    base.as_object_mut().unwrap().extend(extra.as_object().unwrap().clone());
    base
}

/// Its container `app` holds `settings`, and its sidecar `proxy` comes after an ordinary init container.
pub(crate) fn object(kind: Kind, settings: Value) -> Value {
    let app = json!({"name": "app", "image": "app:1", "ports": [{"name": "http", "containerPort": 8080}]});
    let mut object = json!({"spec": {
        "containers": [with(app, settings)],
        "initContainers": [{"name": "migrate"}, {"name": "proxy", "restartPolicy": "Always"}],
        "terminationGracePeriodSeconds": 30,
    }});
    for key in kind.facts().template.rsplit('/').filter(|key| !key.is_empty()) {
        object = json!({key: object});
    }
    with(object, json!({"metadata": {"namespace": "shop", "name": "cart", "uid": "u1"}}))
}

pub(crate) fn holding(field: Field, setting: &Value) -> Value {
    let entry = json!({field.key(): setting});
    match setting {
        Value::Null => json!({}),
        _ if field.is_under_lifecycle() => json!({"lifecycle": entry}),
        _ => entry,
    }
}

pub(crate) fn read(kind: Kind, object: &Value) -> Workload {
    parse::workload(kind, &object.to_string()).unwrap()
}

pub(crate) fn odd_text() -> impl Strategy<Value = String> {
    let pieces =
        vec!["a", "B", "7", " ", "\t", "\n", "\r", "\r\n", "\0", "\"", "'", "\\", "$(X)", "<b>", "é", "🦀", "/", ":"];
    prop::collection::vec(select(pieces), 0..5).prop_map(|pieces| pieces.concat())
}

fn port() -> impl Strategy<Value = Value> {
    select(vec![json!(1), json!(8080), json!("http"), json!("5s")])
}

/// Each entry is there or not.
fn some_of(entries: Value) -> impl Strategy<Value = Value> {
    let entries: Vec<_> = entries.as_object().unwrap().clone().into_iter().collect();
    let count = entries.len();
    prop::sample::subsequence(entries, 0..=count).prop_map(Value::from_iter)
}

fn handler(field: Field) -> impl Strategy<Value = Value> {
    let header =
        (select(vec!["Host", "X-A"]), odd_text()).prop_map(|(name, value)| json!({"name": name, "value": value}));
    let http_options =
        (odd_text(), odd_text(), prop::collection::vec(header, 1..4)).prop_flat_map(|(path, host, headers)| {
            some_of(json!({"path": path, "host": host, "httpHeaders": headers, "scheme": "HTTPS", "protocol": "HTTP2"}))
        });
    prop_oneof![
        (port(), http_options).prop_map(|(port, options)| json!({"httpGet": with(options, json!({"port": port}))})),
        (port(), odd_text()).prop_map(|(port, host)| json!({"tcpSocket": {"port": port, "host": host}})),
        prop::collection::vec(odd_text(), 1..5).prop_map(|command| json!({"exec": {"command": command}})),
        odd_text().prop_map(move |service| match field.is_hook() {
            true => json!({"sleep": {"seconds": 5}}),
            false => json!({"grpc": {"port": 9000, "service": service, "mode": "TLS"}}),
        }),
        Just(json!({"quic": {"port": 443}})),
    ]
}

/// A valid probe or hook, with fields and handlers of a newer Kubernetes among them.
pub(crate) fn setting(field: Field) -> impl Strategy<Value = Value> {
    let numbers = json!({"initialDelaySeconds": 0, "periodSeconds": 120, "failureThreshold": 3, "jitter": 2});
    (handler(field), some_of(if field.is_hook() { json!({}) } else { numbers }), any::<bool>()).prop_map(
        |(handler, numbers, nested)| match nested && handler["quic"].is_null() {
            true => with(with(json!({"backoff": {"factor": 2}}), handler), numbers),
            false => with(handler, numbers),
        },
    )
}

pub(crate) fn handler_field() -> impl Strategy<Value = Field> {
    select(Field::OF_CONTAINER.into_iter().filter(|field| field.has_handler()).collect::<Vec<_>>())
}

pub(crate) fn stored_setting() -> impl Strategy<Value = (Field, Value)> {
    handler_field().prop_flat_map(|field| (Just(field), setting(field)))
}
