use crate::ProbeKind::{self, Liveness};
use crate::status::probes::Mark;
use crate::view::{Access, Detail};
use crate::{Cause, Health, Kind};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};
use serde_json::json;

use super::build::*;
use super::examples::{NOW, table, unready};

fn seeded() -> Config {
    Config { cases: 200, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() }
}

fn number() -> impl Strategy<Value = i64> {
    prop_oneof![4 => 0..20_i64, 1 => select(vec![-1, i64::from(i32::MAX), i64::MAX])]
}

prop_compose! {
    fn any_pod()(
        [delay, period, timeout, failures, grace] in proptest::array::uniform5(number()),
        kind in select(ProbeKind::ALL.to_vec()),
        output in select(vec![REFUSED, NOT_FOUND, "i/o timeout", ""]),
        count in select(vec![0, 1, 3, 30, u32::MAX]),
        [first, last, exit, kill] in proptest::array::uniform4(0..300_i64),
        [exited, running, ready, killed] in any::<[bool; 4]>(),
        readings in proptest::collection::vec((0..9_u32, 0..9_u32, 0..300_i64), 0..5),
    ) -> TestPod {
        let timings = json!({"initialDelaySeconds": delay, "periodSeconds": period, "timeoutSeconds": timeout,
            "failureThreshold": failures});
        let mut pod = pod(json!({kind.field().key(): with(get("/up", 8080), timings)}))
            .patch(json!({"spec": {"terminationGracePeriodSeconds": grace}}))
            .fails(kind, output, count, first, last);
        if exited { pod = pod.exited(143, first, exit, count) }
        if running { pod = pod.running(exit) }
        if ready { pod = pod.ready(last) }
        if killed { pod = pod.killed(kind, kill) }
        readings.into_iter().fold(pod, |pod, (passed, failed, when)| pod.counted(kind, passed, failed, when))
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn nothing_changes_before_the_time_to_look_again(pod in any_pod(), now in 0..400_i64, wait in 0..2_000_i64) {
        let first = pod.assess(now);
        let later = first.look_again.map_or(now + wait, |deadline| (now + wait).min((deadline - at(1)).0));
        prop_assert_eq!(pod.assess(later), first);
    }

    #[test]
    fn a_workload_with_a_diagnosis_is_never_healthy(pod in any_pod(), now in 0..400_i64) {
        let detail = Scene::of(&pod).look(now, |evidence, found| Detail::new("c", evidence, found, Access::ReadOnly));
        prop_assert!(detail.diagnoses.is_empty() || detail.health != Health::Healthy);
        prop_assert!(detail.diagnoses.iter().all(|it| !it.evidence.is_empty() && it.summary.ends_with('.')));
    }

    #[test]
    fn a_failing_workload_always_has_a_diagnosis(
        pod in any_pod(),
        kind in select(Kind::ALL.to_vec()),
        (present, wanted) in (0..3_usize, 0..4_u32),
        phase in select(vec!["Running", "Pending", "Failed", "Unknown"]),
        has_events: bool,
        now in 0..4_000_i64,
    ) {
        let mut pod = pod.patch(json!({"status": {"phase": phase}}));
        pod.events.retain(|_| has_events);
        let mut scene = Scene { pods: vec![pod.clone(); present], ..Scene::of(&pod) };
        scene.workload.key.kind = kind;
        scene.workload.wanted = wanted;
        let found = scene.assess(now);
        prop_assert!(found.health != Health::Failing || !found.diagnoses.is_empty());
    }

    #[test]
    fn a_commands_output_is_never_a_network_cause(
        output in "(.{0,9}(connection refused|statuscode: 404|i/o timeout|not found in|to HTTPS client)){1,3}",
    ) {
        prop_assert_eq!(unready(exec(&["check"]), &output).causes(NOW), [Cause::CommandFailed]);
    }

    #[test]
    fn the_order_of_pods_makes_no_difference(rows in proptest::collection::vec(0..table().len(), 2..5)) {
        let table = table();
        let pods = rows.iter().flat_map(|&row| table[row].1.pods.clone()).enumerate();
        let pods = pods.map(|(index, pod)| pod.patch(json!({"metadata": {"name": format!("shop-{index}")}})));
        let mut scene = Scene { pods: pods.collect(), ..table[rows[0]].1.clone() };
        let forwards = scene.assess(NOW).diagnoses;
        scene.pods.reverse();
        prop_assert_eq!(scene.assess(NOW).diagnoses, forwards);
    }

    #[test]
    fn a_scrape_that_is_cut_anywhere_never_counts_too_much(passed: u32, failed: u32, cut in 0..300_usize) {
        let text = metrics(Liveness, "u1", passed, failed);
        let scrape = crate::record::counters::parse(&text[..cut.min(text.len())]);
        let counts = scrape.pods().find_map(|(.., series)| series[0].counts("u1")).unwrap_or_default();
        prop_assert!(counts.passed <= passed && counts.failed <= failed);
        prop_assert!(cut < text.len() || (counts.passed, counts.failed) == (passed, failed));
    }

    #[test]
    fn recent_results_stay_short_and_end_with_the_last_run(runs in proptest::collection::vec(any::<bool>(), 1..60)) {
        let mut pod = pod(json!({"livenessProbe": get("/up", 8080)}));
        let mut passed = 0;
        let mut failed = 0;
        for (&passes, when) in runs.iter().zip(1..) {
            *(if passes { &mut passed } else { &mut failed }) += 1;
            pod = pod.counted(Liveness, passed, failed, when);
        }
        let status = pod.probe(Liveness, 60);
        prop_assert!(status.recent.len() <= 16 && status.strip().len() >= runs.len().min(16));
        prop_assert!(runs.ends_with(&status.strip().into_iter().map(|mark| mark == Mark::Passed).collect::<Vec<_>>()));
    }
}
