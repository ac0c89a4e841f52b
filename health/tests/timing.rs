use health::timing::{self, HookLength, Outcome, Span};
use health::{Change, Field, Kind, Probe, Seconds, Template, parse};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

fn template(spec: Value) -> Template {
    let object = json!({"spec": {"template": {"spec": spec}}}).to_string();
    parse::workload(Kind::Deployment, &object).map(|it| (*it.template).clone()).unwrap_or_default()
}

fn app(grace: i64, mut container: Value) -> Template {
    container["name"] = "app".into();
    template(json!({"terminationGracePeriodSeconds": grace, "containers": [container]}))
}

fn probe(delay: i64, period: i64, timeout: i64, failures: i64) -> Value {
    json!({"httpGet": {"port": 80}, "initialDelaySeconds": delay, "periodSeconds": period,
           "timeoutSeconds": timeout, "failureThreshold": failures})
}

fn sleeps(seconds: i64) -> Value {
    json!({"preStop": {"sleep": {"seconds": seconds}}})
}

fn span(least: i64, most: i64) -> Span {
    Span { least: Seconds(least), most: Seconds(most) }
}

fn sentences(template: &Template) -> String {
    timing::timelines(template, &template.containers[0]).map(|it| format!("{}: {}", it.title, it.sentence)).join("\n")
}

#[test]
fn the_published_kill_at_89_seconds_is_in_the_window() {
    let window = timing::kill_window(&Probe::read(&probe(10, 30, 1, 3)).0);
    assert_eq!(window.to_string(), "70–100 s");
    assert!(window.contains(Seconds(89)));
}

#[test]
fn a_pod_that_ends_with_its_only_container_ignores_the_grace_of_the_probe() {
    let mut liveness = probe(0, 10, 1, 3);
    liveness["terminationGracePeriodSeconds"] = 5.into();
    let app = json!({"name": "app", "livenessProbe": liveness});
    let other = json!({"name": "other"});
    let hang = |containers: Value| {
        let never = template(json!({"restartPolicy": "Never", "containers": containers}));
        timing::timelines(&never, &never.containers[0])[2].sentence.clone()
    };
    assert_eq!(hang(json!([app])), "A hang is noticed in 20–31 s and stopped for good by 61 s.");
    assert_eq!(hang(json!([app, other])), "A hang is noticed in 20–31 s and stopped for good by 36 s.");
}

#[test]
fn each_timeline_has_a_plain_sentence() {
    let usual = probe(0, 10, 1, 3);
    let probed = app(30, json!({"livenessProbe": usual, "readinessProbe": usual, "lifecycle": sleeps(5)}));
    insta::assert_snapshot!(sentences(&probed), @r"
    Start: The liveness probe kills a container that has not answered after 20–30 s. One that answers at once is ready within 10 s.
    Traffic: A container that stops answering leaves its Services in 20–31 s.
    Hang: A hang is noticed in 20–31 s and restarted by 61 s.
    Stop: On deletion preStop runs for 5 s, then SIGTERM is sent. SIGKILL comes at 30 s if it still runs.
    ");
    insta::assert_snapshot!(sentences(&app(30, json!({}))), @r"
    Start: Nothing kills a container that never answers. It counts as ready as soon as it runs.
    Traffic: With no readiness probe, a container that stops answering gets traffic for as long as it runs.
    Hang: With no liveness probe, a container that hangs is never restarted.
    Stop: On deletion SIGTERM is sent at once. SIGKILL comes at 30 s if it still runs.
    ");
}

#[test]
fn a_startup_probe_that_cannot_run_holds_everything_back() {
    let stuck = app(30, json!({"startupProbe": {"tcpSocket": {"port": "web"}}, "livenessProbe": probe(0, 1, 1, 1)}));
    let container = &stuck.containers[0];
    assert_eq!(timing::start_budget(container), None);
    assert_eq!(timing::hang(&stuck, container), None);
    assert_eq!(timing::what_if_start_takes(container, Seconds(5)).outcome, Outcome::NeverReady);
}

#[test]
fn a_start_is_safe_only_up_to_the_lower_end_of_the_budget() {
    let slow = app(30, json!({"startupProbe": probe(0, 10, 1, 9), "livenessProbe": probe(0, 1, 1, 1)}));
    let outcomes = [80, 85, 90].map(|takes| timing::what_if_start_takes(&slow.containers[0], Seconds(takes)).outcome);
    assert_eq!(outcomes, [Outcome::Ready, Outcome::MayBeKilled, Outcome::Killed]);
    assert_eq!(timing::time_to_ready(&slow.containers[0], Seconds(80)), Some(span(80, 90)));
}

#[test]
fn runs_that_time_out_are_spaced_by_the_timeout() {
    let pod = app(30, json!({"livenessProbe": probe(0, 2, 4, 3)}));
    let budget = timing::start_budget(&pod.containers[0]).unwrap();
    assert_eq!((budget.kill, budget.kill_if_hanging), (span(4, 6), span(12, 14)));
    assert_eq!(timing::hang(&pod, &pod.containers[0]).unwrap().noticed, span(4, 14));
}

#[test]
fn the_hook_and_the_process_share_the_grace_period() {
    let unknown = json!({"preStop": {"httpGet": {"port": 80}}});
    for (grace, lifecycle, signal, kill) in [
        (30, json!({}), span(0, 0), span(30, 30)),
        (30, sleeps(5), span(5, 5), span(30, 30)),
        (30, sleeps(29), span(29, 29), span(31, 31)),
        (5, sleeps(60), span(5, 5), span(7, 7)),
        (30, unknown, span(0, 30), span(30, 32)),
        (0, json!({}), span(0, 0), span(2, 2)),
    ] {
        let pod = app(grace, json!({"lifecycle": lifecycle}));
        let stop = timing::shutdown(&pod, &pod.containers[0]);
        assert_eq!((stop.signal, stop.kill), (signal, kill), "grace {grace}, {lifecycle}");
    }
}

#[test]
fn a_probes_own_grace_applies_to_a_hang_and_not_to_deletion() {
    let mut liveness = probe(0, 2, 1, 3);
    liveness["terminationGracePeriodSeconds"] = 3.into();
    let pod = app(500, json!({"livenessProbe": liveness, "lifecycle": sleeps(10)}));
    assert_eq!(timing::hang(&pod, &pod.containers[0]).unwrap().restarted, span(7, 12));
    assert_eq!(timing::shutdown(&pod, &pod.containers[0]).kill, span(500, 500));
}

#[test]
fn sidecars_are_signalled_after_the_main_containers_and_in_reverse() {
    let pod = template(json!({
        "containers": [{"name": "app", "lifecycle": sleeps(5)}],
        "initContainers": [
            {"name": "first", "restartPolicy": "Always", "lifecycle": sleeps(1)},
            {"name": "second", "restartPolicy": "Always", "lifecycle": sleeps(8)},
        ],
    }));
    let signals: Vec<Span> = pod.containers.iter().map(|it| timing::shutdown(&pod, it).signal).collect();
    assert_eq!(signals, [span(5, 5), span(8, 30), span(8, 30)]);
}

#[test]
fn fractions_add_up_and_a_sleep_that_is_never_waited_for_does_not() {
    for (script, least, exact) in [
        ("sleep 0.75; sleep 0.75 && sleep 0.5", 2, true),
        ("exec sleep 5; sleep 20", 5, false),
        ("sleep 2; sleep 20 && echo $(date) &", 2, false),
        ("sleep 20 && exit 0 &", 0, false),
        ("sleep 20 && echo $(date) >&2 && drain", 20, false),
    ] {
        let command = ["sh", "-c", script].map(str::to_owned).to_vec();
        assert_eq!(
            timing::hook_length(&health::Handler::Exec { command }),
            HookLength { least: Seconds(least), exact },
            "{script}"
        );
    }
}

#[test]
fn only_sleeps_that_hold_the_hook_up_are_counted() {
    let length = |command: Value| timing::hook_length(&Probe::read(&json!({"exec": {"command": command}})).0.handler);
    assert_eq!(length(json!(["/bin/sleep", "1m", "2.5"])), HookLength { least: Seconds(62), exact: true });
    assert_eq!(length(json!(["echo", "sleep", "9"])), HookLength { least: Seconds(0), exact: false });
    assert_eq!(length(json!(["sh", "sleep 9"])), HookLength { least: Seconds(0), exact: false });
    for (script, least, exact) in [
        ("sleep 15", 15, true),
        ("exec sleep 15\n", 15, true),
        ("sleep 5; sleep '6' # sleep 7; sleep 8", 11, true),
        ("drain >/dev/null 2>&1 && sleep 20", 20, false),
        ("drain || true; sleep 20", 20, false),
        ("drain ||\n sleep 20", 0, false),
        ("sleep 20 && drain &", 0, false),
        ("echo 'a; sleep 20; b'", 0, false),
        ("sleep 3; while busy; do\n sleep 20\n done", 3, false),
        ("sleep 3 && echo $(date)", 3, false),
        ("idle && exit 0; sleep 20", 0, false),
        ("sleep $DRAIN", 0, false),
        ("sleep -4", 0, false),
        ("sleep infinity", i64::MAX, true),
    ] {
        assert_eq!(length(json!(["/bin/sh", "-ec", script])), HookLength { least: Seconds(least), exact }, "{script}");
    }
}

#[test]
fn a_draft_takes_the_changes_that_have_a_place() {
    let change = |container: Option<&str>, field, to| Change {
        container: container.map(str::to_owned),
        field,
        from: Value::Null,
        to,
    };
    let draft = app(30, json!({"livenessProbe": probe(0, 1, 1, 1)})).with_changes(&[
        change(None, Field::Grace, 9.into()),
        change(Some("app"), Field::LivenessProbe, Value::Null),
        change(Some("app"), Field::StartupProbe, probe(1, 2, 3, 4)),
        change(Some("gone"), Field::ReadinessProbe, probe(1, 2, 3, 4)),
    ]);
    assert_eq!(draft, app(9, json!({"startupProbe": probe(1, 2, 3, 4)})));
}

fn any_probe() -> impl Strategy<Value = Value> {
    let number = || prop_oneof![4 => 0..40_i64, 1 => Just(i64::from(i32::MAX)), 1 => any::<i64>()];
    let some = (number(), number(), number(), number()).prop_map(|(d, p, t, f)| probe(d, p, t, f));
    prop_oneof![3 => some, 1 => Just(Value::Null)]
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_ticker_at_any_phase_kills_within_the_window(
        delay in 0..40_i64, period in 1..20_i64, failures in 1..8_i64, phase in 0..20_i64,
    ) {
        let ticks = (0..).map(|tick| phase % period + tick * period);
        let kill = ticks.filter(|at| *at >= delay).nth(failures as usize - 1).unwrap();
        prop_assert!(timing::kill_window(&Probe::read(&probe(delay, period, 1, failures)).0).contains(Seconds(kill)));
    }

    #[test]
    fn any_settings_can_be_drawn(
        probes in [any_probe(), any_probe(), any_probe()],
        grace in prop_oneof![-1..60_i64, any::<i64>(), Just(i64::MAX)],
        script in "(sleep [0-9]{1,22}|[ ;&|'\"\\\\#(é\n]|x){0,8}",
        takes in prop_oneof![0..200_i64, any::<i64>()],
    ) {
        let pod = app(grace, json!({
            "startupProbe": probes[0], "livenessProbe": probes[1], "readinessProbe": probes[2],
            "lifecycle": {"preStop": {"exec": {"command": ["sh", "-c", script]}}},
        }));
        let what_if = timing::what_if_start_takes(&pod.containers[0], Seconds(takes)).timeline;
        for timeline in timing::timelines(&pod, &pod.containers[0]).into_iter().chain([what_if]) {
            let mut end = Seconds::ZERO;
            for segment in &timeline.segments {
                prop_assert!(segment.from == end && segment.to > end);
                end = segment.to;
            }
            prop_assert!(timeline.total >= end.max(Seconds(1)));
            for mark in &timeline.marks {
                prop_assert!(Seconds::ZERO <= mark.at.least && mark.at.least <= mark.at.most && mark.at.most <= timeline.total);
            }
        }
    }
}

#[test]
fn only_a_check_that_notices_a_hang_is_said_to() {
    let with = |probe: Value| sentences(&app(30, json!({"livenessProbe": probe, "readinessProbe": probe})));
    let of_tcp = with(json!({"tcpSocket": {"port": 80}}));
    assert!(of_tcp.matches("passes even if the process hangs").count() == 2 && !of_tcp.contains("A hang is noticed"));
    assert!(with(json!({"httpGet": {"port": 80}})).contains("A hang is noticed"));
}

#[test]
fn a_containers_own_restart_policy_decides_its_fate() {
    let rules = json!([{"action": "Restart", "exitCodes": {"operator": "NotIn", "values": [0]}}]);
    let only_42 = json!([{"action": "Restart", "exitCodes": {"operator": "In", "values": [42]}}]);
    for (of_pod, own, rules, fate) in [
        ("Always", Some("Never"), None, "stopped for good"),
        ("Never", Some("Always"), None, "and restarted"),
        ("Never", None, None, "stopped for good"),
        ("Never", Some("Never"), Some(rules), "and restarted"),
        ("Never", Some("Never"), Some(only_42), "Its exit code decides"),
    ] {
        let app = json!({"name": "app", "livenessProbe": {"httpGet": {"port": 80}}, "restartPolicy": own, "restartPolicyRules": rules});
        let said = sentences(&template(json!({"restartPolicy": of_pod, "containers": [app]})));
        assert!(said.contains(fate), "{of_pod} {own:?}: {said}");
    }
}
