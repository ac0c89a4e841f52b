mod routes;

use super::{Verdict, *};
use crate::assess::tests::examples::*;
use crate::{ClusterFlags, Kind};

fn replica(name: &str, settings: &Value) -> TestPod {
    pod(settings.clone()).ready(1).patch(json!({"metadata": {"name": name, "uid": name}}))
}

fn scene(pods: Vec<TestPod>) -> Scene {
    let mut scene = Scene { pods: pods.clone(), ..Scene::of(&pods[0]) };
    scene.workload.wanted = 2;
    scene
}

fn choice(scene: &Scene) -> Result<String, Obstacle> {
    scene.look(NOW, |evidence, assessment| choose_pod(evidence, assessment).map(|pod| pod.name.clone()))
}

fn sleeping(seconds: i64) -> Value {
    json!({"lifecycle": {"preStop": {"sleep": {"seconds": seconds}}}})
}

/// A drill of 20 s, at ten requests a second. The pod exits with `code` after `took` seconds.
fn drill(settings: Value, exit: (i32, i64), fault: impl Fn(f64) -> Option<Fault>) -> (Record, Verdict) {
    drill_of(|name| replica(name, &settings), exit, &Route::Leads(String::new()), fault)
}

/// The new pod is ready one second after the exit of the old one.
fn drill_of(
    replica: impl Fn(&str) -> TestPod,
    (code, took): (i32, i64),
    route: &Route,
    fault: impl Fn(f64) -> Option<Fault>,
) -> (Record, Verdict) {
    let [old, other, new] = ["a", "b", "c"].map(replica);
    let before = scene(vec![old.clone(), other.clone()]);
    let mut record =
        before.look(NOW, |evidence, _| Record::new(evidence, &evidence.for_rules(), evidence.pods()[0].pod, at(NOW)));
    let after = scene(vec![other, new]).after_stop(&old.deleted(NOW).stopped(code, NOW + took));
    after.look(NOW, |evidence, _| {
        record.observe(evidence, took as f64 + 1.0);
        let times = (0..200).map(|tenths| f64::from(tenths) / 10.0);
        record.requests =
            times.map(|sent_at| Request { sent_at, is_kept_alive: false, fault: fault(sent_at) }).collect();
        let verdict = judge(&record, &evidence.for_rules(), route);
        (record, verdict)
    })
}

fn between(from: f64, to: f64, fault: Fault) -> impl Fn(f64) -> Option<Fault> {
    move |at| (from..=to).contains(&at).then(|| fault.clone())
}

#[test]
fn only_a_well_workload_with_a_pod_to_spare_is_drilled() {
    let [a, b, c] = ["a", "b", "c"].map(|name| replica(name, &json!({})));
    assert_eq!(choice(&scene(vec![b.clone(), a.clone()])), Ok("a".to_owned()));
    assert_eq!(choice(&Scene::of(&a)), Err(Obstacle::TooFewPods("one ready pod")));
    let unready = scene(vec![a.clone(), b.clone().readiness(false, 50)]);
    assert!(matches!(choice(&unready), Err(Obstacle::Unwell(_))));
    let rolling = scene(vec![a.clone(), TestPod { outdated: true, ..b.clone() }]);
    assert!(matches!(choice(&rolling), Err(Obstacle::MidRollout(_))));
    assert_eq!(
        choice(&scene(vec![a.clone(), b.clone(), c.deleted(190)])),
        Err(Obstacle::StillStopping("c".to_owned()))
    );
    let mut job = scene(vec![a, b]);
    job.workload.key.kind = Kind::Job;
    assert_eq!(
        (choice(&job), command(&job.workload.key, ClusterFlags::NONE)),
        (Err(Obstacle::NotReplaced("Job")), None)
    );
}

#[test]
fn each_pattern_of_failures_gets_its_verdict() {
    let http_hook = json!({"lifecycle": {"preStop": {"httpGet": {"port": 8080}}}});
    let mut lines = Vec::new();
    for (name, (_, verdict)) in [
        ("clean", drill(sleeping(5), (0, 5), |_| None)),
        ("kube-proxy", drill(json!({}), (0, 0), between(0.1, 0.6, Fault::Refused))),
        ("a slow balancer", drill(sleeping(5), (143, 5), between(5.0, 12.0, Fault::Status(502)))),
        ("cut connections", drill(sleeping(5), (0, 5), between(5.0, 5.1, Fault::Reset))),
        ("long after the stop", drill(json!({}), (0, 1), between(9.0, 10.0, Fault::Status(503)))),
        ("during the sleep", drill(sleeping(10), (0, 10), between(1.0, 2.0, Fault::Status(503)))),
        ("killed", drill(json!({}), (137, 30), |_| None)),
        ("a hook that cannot sleep", drill(http_hook, (0, 1), between(1.0, 3.0, Fault::Timeout))),
    ] {
        lines.push(format!("# {name}\n{} {}", verdict.summary, json!(verdict.failures)));
        lines.extend(verdict.fix.map(|(summary, changes)| format!("fix: {summary} {}", json!(changes))));
        lines.extend(verdict.advice);
    }
    insta::assert_snapshot!(lines.join("\n"));
}

#[test]
fn failures_that_begin_when_the_new_pod_is_ready_get_no_sleep() {
    let (_, verdict) = drill(json!({}), (0, 1), between(2.1, 6.0, Fault::Refused));
    assert_eq!(verdict.fix, None);
    assert!(verdict.advice[0].contains("has no readiness probe"), "{:?}", verdict.advice);

    let (_, seen_late) = drill(sleeping(2), (0, 2), between(0.5, 0.8, Fault::Refused));
    assert!(seen_late.advice[0].contains("has no readiness probe"), "{:?}", seen_late.advice);

    let both = |at: f64| (at <= 0.3 || (2.1..=6.0).contains(&at)).then_some(Fault::Refused);
    let (_, verdict) = drill(json!({}), (0, 1), both);
    assert_eq!(verdict.fix.unwrap().1[0].to, json!({"sleep": {"seconds": 5}}), "only the stop's failures count");
    assert!(verdict.advice[0].contains("has no readiness probe"), "{:?}", verdict.advice);
}

#[test]
fn behind_a_mesh_proxy_that_exits_first_the_advice_names_the_proxys_own_setting() {
    for (proxy, settings, from, setting) in [
        ("istio-proxy", json!({}), 0.1, "terminationDrainDuration"),
        ("istio-proxy", sleeping(19), 5.1, "terminationDrainDuration"),
        ("linkerd-proxy", sleeping(10), 0.1, "wait-before-exit-seconds"),
    ] {
        let meshed = |name: &str| replica(name, &with(settings.clone(), json!({"readinessProbe": up()}))).beside(proxy);
        let fault = between(from, 12.0, Fault::Status(503));
        let (_, verdict) = drill_of(meshed, (0, 19), &Route::Leads(String::new()), fault);
        assert!(verdict.fix.is_none() && verdict.advice[0].contains(setting), "{proxy}: {:?}", verdict.advice);
    }
}

#[test]
fn a_verdict_begins_with_its_doubt_about_the_url() {
    let (_, verdict) = drill_of(|name| replica(name, &sleeping(5)), (0, 5), &Route::Unknown, |_| None);
    assert!(verdict.summary.starts_with("It is not known whether the URL leads to this workload."));
}

#[test]
fn a_drill_ends_when_requests_have_stopped_failing() {
    let (record, _) = drill(json!({}), (0, 1), between(0.0, 8.0, Fault::Refused));
    assert_eq!((record.is_over(12.9), record.is_over(13.0)), (false, true));
}

#[test]
fn the_signal_is_placed_only_after_a_hook_of_known_length() {
    let steps = |settings| {
        let moments = drill(settings, (0, 6), |_| None).0.moments(20.0);
        moments.into_iter().map(|moment| (moment.kind, moment.at)).collect::<Vec<_>>()
    };
    use MomentKind::*;
    assert_eq!(steps(sleeping(5)), [(Eviction, 0.0), (Hook, 0.0), (Signal, 5.0), (Exit, 6.0), (ReplacementReady, 7.0)]);
    let unknown = json!({"lifecycle": {"preStop": {"exec": {"command": ["drain"]}}}});
    assert!(steps(unknown).iter().all(|(kind, _)| *kind != Signal));
}
