//! What is recommended for a workload, and that following it leaves nothing to recommend.

use health::edit::{Basis, Endpoints, Measurements, Recommendation};
use health::history::Latency;
use health::{Changes, Field, ProbeKind};

use super::*;

fn answering(readiness: Option<&str>, liveness: Option<&str>) -> Measurements {
    let get = |path: &str| json!({"httpGet": {"path": path, "port": 8080}});
    let endpoints = Endpoints {
        container: "app".to_owned(),
        pod: "cart-1".to_owned(),
        port: 8080,
        is_open: true,
        readiness: readiness.map(get),
        liveness: liveness.map(get),
        slowest_ms: 12,
        ..Endpoints::default()
    };
    Measurements { endpoints: Some(endpoints), ..Measurements::default() }
}

fn bare() -> Subject {
    subject(&app("", "ports: [{containerPort: 8080}]"), Needs::Services)
}

fn sound() -> Subject {
    let settings = "ports: [{containerPort: 8080}], lifecycle: {preStop: {sleep: {seconds: 12}}}, \
                    readinessProbe: {httpGet: {path: /mine, port: 8080}, periodSeconds: 7, timeoutSeconds: 2}";
    subject(&app("terminationGracePeriodSeconds: 45", settings), Needs::Services)
}

#[test]
fn a_new_service_gets_one_coherent_set_with_a_reason_for_each_change() {
    let made = Recommendation::new(&bare(), &answering(Some("/readyz"), Some("/livez")));
    assert_eq!(names(&bare().with_changes(&made.changes)), [""; 0]);
    let changes = made.changes.iter().map(|change| format!("{}: {}", change.field.key(), change.to));
    let reasons = made
        .reasons
        .iter()
        .map(|reason| format!("{} ({:?}, {:?}): {}", reason.field.key(), reason.basis, reason.verified, reason.text));
    insta::assert_snapshot!(changes.chain(reasons).chain(made.notes.clone()).collect::<Vec<_>>().join("\n"));
}

#[test]
fn no_path_is_proposed_that_a_pod_has_not_answered() {
    let closed = Endpoints { is_open: false, is_closed: true, ..answering(None, None).endpoints.unwrap() };
    for (measured, verified) in [
        (Measurements::default(), vec![Some(false); 3]),
        (answering(None, None), vec![Some(true); 3]),
        (Measurements { endpoints: Some(closed), ..Measurements::default() }, Vec::new()),
    ] {
        let made = Recommendation::new(&bare(), &measured);
        let of_probes = made.reasons.iter().filter(|reason| reason.field.probe().is_some());
        assert_eq!(Vec::from_iter(of_probes.map(|reason| reason.verified)), verified);
        assert!(!json!(made.changes).to_string().contains("httpGet"));
    }
}

#[test]
fn only_the_reason_for_a_check_says_that_it_was_verified() {
    let latency = Latency { mean_micros: 2_000_000, within_millis: None };
    let latencies = vec![("app".to_owned(), ProbeKind::Readiness, latency)];
    let made = Recommendation::new(&bare(), &Measurements { latencies, ..answering(Some("/readyz"), None) });
    let of_readiness = made.reasons.iter().filter(|reason| reason.field == Field::ReadinessProbe);
    assert_eq!(Vec::from_iter(of_readiness.map(|reason| reason.verified)), [Some(true), None]);
}

#[test]
fn sound_settings_are_left_alone_until_a_measurement_speaks_against_them() {
    assert_eq!(Recommendation::new(&sound(), &answering(Some("/readyz"), Some("/livez"))), Recommendation::default());

    let latency = Latency { mean_micros: 1_400_000, within_millis: None };
    let slow =
        Measurements { latencies: vec![("app".to_owned(), ProbeKind::Readiness, latency)], ..Measurements::default() };
    let slow_to_stop = Subject { measured_stops: [("app".to_owned(), 31)].into(), ..sound() };
    let made = Recommendation::new(&slow_to_stop, &slow);
    let differences =
        made.changes.iter().flat_map(|change| change.differences().into_iter().map(|value| (change.field, value.path)));
    assert_eq!(
        Vec::from_iter(differences),
        [(Field::ReadinessProbe, "timeoutSeconds".to_owned()), (Field::Grace, String::new())]
    );
    assert!(made.reasons.iter().all(|reason| reason.basis == Basis::Measured));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 400, rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..Default::default() })]

    #[test]
    fn it_is_accepted_as_an_edit_breaks_no_rule_and_leaves_nothing_to_recommend(
        probes in [any_probe(), any_probe(), any_probe()],
        grace in 0..400_i64,
        sleep in prop::option::of(0..100_i64),
        needs in prop::sample::select(vec![Needs::Nothing, Needs::Services, Needs::Balancer, Needs::MeasuredStart]),
        stop in prop::option::of(0..120_i64),
        mean_millis in prop::option::of(0..9_000_u32),
        paths in (prop::option::of(Just("/readyz")), prop::option::of(Just("/livez"))),
    ) {
        let object = deployment(json!({"terminationGracePeriodSeconds": grace, "containers": [{
            "name": "app", "ports": [{"containerPort": 8080}],
            "startupProbe": probes[0], "livenessProbe": probes[1], "readinessProbe": probes[2],
            "lifecycle": {"preStop": sleep.map(|seconds| json!({"sleep": {"seconds": seconds}}))},
        }]}));
        let measure = |object: &Value| Subject {
            measured_stops: stop.map(|took| ("app".to_owned(), took)).into_iter().collect(),
            ..subject(object, needs)
        };
        let latency = |millis: u32| ("app".to_owned(), ProbeKind::Liveness, Latency { mean_micros: millis * 1_000, within_millis: None });
        let measured = Measurements { latencies: mean_millis.map(latency).into_iter().collect(), ..answering(paths.0, paths.1) };
        let made = Recommendation::new(&measure(&object), &measured);
        let after = measure(&patched(&object, &Changes { changes: made.changes.clone() }));

        prop_assert_eq!(Recommendation::new(&after, &measured).changes, []);
        let before = rules::check(&measure(&object)).findings;
        for left in rules::check(&after).findings {
            prop_assert!(before.iter().any(|known| known.is_like(&left)), "{left:?} is new after {:?}", made.changes);
            prop_assert!(made.notes.iter().any(|note| note.contains(&left.rule)));
        }
        prop_assert!(made.changes.iter().all(|change| made.reasons.iter().any(|reason| reason.field == change.field)));
    }
}
