//! What is recommended for a workload, and that following it leaves nothing to recommend.

use health::edit::{Basis, Endpoints, Measurements, Recommendation};
use health::model::handler::TCP_CAVEAT;
use health::record::memory::Latency;
use health::{Changes, Field, ProbeKind, Seconds};

use super::*;

fn answering(readiness: Option<&str>, liveness: Option<&str>) -> Measurements {
    let get = |path: &str| json!({"httpGet": {"path": path, "port": 8080}});
    let endpoints = Endpoints {
        container: "app".to_owned(),
        pod: "cart-1".to_owned(),
        port: 8080,
        needs_checks: true,
        is_open: true,
        readiness: readiness.map(get),
        liveness: liveness.map(get),
        slowest_ms: 12,
        ..Endpoints::default()
    };
    Measurements { endpoints: vec![endpoints], has_ready_pod: true, ..Measurements::default() }
}

fn bare() -> RuleInput {
    subject(&app("", "ports: [{containerPort: 8080}]"), Needs::Services)
}

fn sound() -> RuleInput {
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
    let closed = Endpoints { is_open: false, is_closed: true, ..answering(None, None).endpoints.remove(0) };
    for (measured, verified) in [
        (Measurements::default(), vec![Some(false); 3]),
        (answering(None, None), vec![Some(true); 3]),
        (Measurements { endpoints: vec![closed], ..Measurements::default() }, Vec::new()),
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
    let slow_to_stop = RuleInput { measured_stops: [("app".to_owned(), Seconds(31))].into(), ..sound() };
    let made = Recommendation::new(&slow_to_stop, &slow);
    let differences =
        made.changes.iter().flat_map(|change| change.differences().into_iter().map(|value| (change.field, value.path)));
    assert_eq!(
        Vec::from_iter(differences),
        [(Field::ReadinessProbe, "timeoutSeconds".to_owned()), (Field::Grace, String::new())]
    );
    assert!(made.reasons.iter().all(|reason| reason.basis == Basis::Measured));
}

fn behind(containers: &str, ports: &[u16]) -> RuleInput {
    let object = deployment(yaml(&format!("containers: [{containers}]")));
    RuleInput { service_ports: ports.iter().copied().map(to_port).collect(), ..subject(&object, Needs::Services) }
}

/// Returns the containers that get a new `field`.
fn getting(field: Field, made: &Recommendation) -> Vec<&str> {
    made.changes
        .iter()
        .filter(|change| change.field == field)
        .filter_map(|change| change.container.as_deref())
        .collect()
}

#[test]
fn every_serving_container_gets_probes_and_a_hook_and_no_other_does() {
    let two = "{name: admin, ports: [{containerPort: 9000}]}, {name: web, ports: [{containerPort: 8080}]}";
    let exporter =
        "{name: stats, ports: [{name: metrics, containerPort: 9113}]}, {name: web, ports: [{containerPort: 8080}]}";
    let behind_nginx = "{name: app}, {name: nginx, ports: [{containerPort: 80}]}, {name: logs}";
    for (containers, ports, probed, hooked) in [
        (two, &[9000, 8080][..], &["admin", "web"][..], &["admin", "web"][..]),
        (two, &[8080], &["web"], &["web"]),
        (exporter, &[8080], &["web"], &["web"]),
        (exporter, &[9113, 8080], &["web"], &["web"]),
        (behind_nginx, &[80], &["nginx"], &["app", "nginx"]),
        ("{name: app}", &[8080], &["app"], &["app"]),
    ] {
        let made = Recommendation::new(&behind(containers, ports), &Measurements::default());
        for field in [Field::StartupProbe, Field::LivenessProbe, Field::ReadinessProbe] {
            assert_eq!(getting(field, &made), probed, "{containers} {ports:?}");
        }
        assert_eq!(getting(Field::PreStop, &made), hooked, "{containers} {ports:?}");
    }
    let half_done = two.replacen("}]}", "}], readinessProbe: {httpGet: {port: 9000}}}", 1);
    let half_done = behind(&half_done, &[9000, 8080]);
    assert_eq!(finding_of("missing-readiness", &half_done).unwrap().container.as_deref(), Some("web"));
    assert_eq!(getting(Field::ReadinessProbe, &Recommendation::new(&half_done, &Measurements::default())), ["web"]);
}

#[test]
fn the_owner_of_an_undeclared_port_is_asked_for_and_never_guessed() {
    let unknown = behind("{name: logs}, {name: app}", &[8080]);
    let made = Recommendation::new(&unknown, &Measurements::default());
    assert_eq!(
        (made.changes, json!(made.unowned_ports)),
        (vec![], json!([{"port": 8080, "containers": ["logs", "app"]}]))
    );
    assert!(Endpoints::wanted(&unknown).is_empty());
    assert!(rules::check(&unknown).findings.iter().all(|finding| finding.fix.is_none() && finding.container.is_none()));

    let chosen = unknown.clone().with_port_owners(&["8080:app".parse().unwrap()]).unwrap();
    let made = Recommendation::new(&chosen, &Measurements::default());
    assert_eq!([Field::LivenessProbe, Field::PreStop].map(|field| getting(field, &made)), [["app"], ["app"]]);
    assert!(unknown.with_port_owners(&["8080:ap".parse().unwrap()]).is_err());
}

#[test]
fn a_tcp_check_is_never_proposed_or_kept_without_saying_that_it_misses_a_hang() {
    let made = Recommendation::new(&bare(), &answering(None, None));
    let of_probes = Vec::from_iter(made.reasons.iter().filter(|reason| reason.field.probe().is_some()));
    assert!(of_probes.len() == 3 && of_probes.iter().all(|reason| reason.text.contains(TCP_CAVEAT)), "{of_probes:?}");
    let afterwards = Recommendation::new(&bare().with_changes(&made.changes), &answering(None, None));
    assert!(afterwards.changes.is_empty() && afterwards.notes[0].contains(TCP_CAVEAT), "{afterwards:?}");
    assert!(finding_of("missing-readiness", &bare()).unwrap().message.contains(TCP_CAVEAT));
}

#[test]
fn a_data_store_gets_its_own_readiness_command_which_is_not_verified() {
    for (container, port, program) in [
        ("ports: [{containerPort: 6379}]", 6379, "redis-cli -p 6379"),
        ("ports: [{name: postgres, containerPort: 5433}]", 5433, "pg_isready"),
        ("image: 'mariadb:11', ports: [{containerPort: 3306}]", 3306, "mariadb-admin"),
        ("ports: [{containerPort: 27017}]", 27017, "mongosh"),
        ("ports: [{containerPort: 5672}]", 5672, "rabbitmq-diagnostics"),
    ] {
        let made =
            Recommendation::new(&behind(&format!("{{name: app, {container}}}"), &[port]), &Measurements::default());
        let of_probes = Vec::from_iter(made.reasons.iter().filter(|reason| reason.field.probe().is_some()));
        assert!(matches!(of_probes[..], [only] if only.verified == Some(false)), "{of_probes:?}");
        assert!(made.changes[0].to["exec"]["command"].to_string().contains(program), "{:?}", made.changes);
    }
}

#[test]
fn settings_are_sound_only_if_all_that_serves_was_checked() {
    let second_port = RuleInput { service_ports: vec![to_port(8080), to_port(9000)], ..sound() };
    let mut endpoints = Endpoints::wanted(&second_port);
    endpoints.iter_mut().for_each(|found| found.is_closed = true);
    for (subject, measured, note) in [
        (sound(), Measurements::default(), "not seen to work"),
        (RuleInput { behind_service: None, ..sound() }, answering(None, None), "The Services cannot be read"),
        (second_port, Measurements { endpoints, ..answering(None, None) }, "port 9000, which is closed"),
        (subject(&app("", "image: app"), Needs::Nothing), answering(None, None), "Services cannot be read"),
    ] {
        let made = Recommendation::new(&subject, &measured);
        assert!(made.changes.is_empty() && made.notes.concat().contains(note), "{made:?}");
    }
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
        let measure = |object: &Value| RuleInput {
            measured_stops: stop.map(|took| ("app".to_owned(), Seconds(took))).into_iter().collect(),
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
