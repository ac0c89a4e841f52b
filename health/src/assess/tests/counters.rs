use crate::ProbeKind::Liveness;
use crate::record::counters::{Counts, Digest, Reading, parse};
use crate::record::memory::{Latency, Tally};
use crate::status::probes::Mark;
use crate::{Cause, PodMemory, ProbeState};
use serde_json::json;

use super::build::*;

fn live() -> TestPod {
    pod(json!({"livenessProbe": get("/up", 8080)})).ready(1)
}

fn recorded(text: &str) -> Option<Tally> {
    let pod = live().read();
    let mut memory = PodMemory::default();
    parse(text).pods().for_each(|(.., series)| memory.record(&pod, series, Reading { at: at(10), next_within: 30 }));
    memory.tally(&pod, "web", Liveness).cloned()
}

fn histogram(under_a_tenth: u32, under_one: u32, all: u32) -> String {
    let of = r#"container="web",namespace="ns",pod="shop-1",probe_type="Liveness""#;
    let buckets = [("0.1", under_a_tenth), ("1", under_one), ("+Inf", all)]
        .map(|(bound, runs)| format!("prober_probe_duration_seconds_bucket{{{of},le=\"{bound}\"}} {runs}\n"));
    let totals =
        format!("prober_probe_duration_seconds_sum{{{of}}} 0.5\nprober_probe_duration_seconds_count{{{of}}} {all}\n");
    buckets.concat() + &totals + &metrics(Liveness, "u1", all, 0)
}

#[test]
fn lines_that_cannot_be_read_are_passed_over() {
    let text = r#"# HELP prober_probe_total [BETA] Cumulative number
process_start_time_seconds 1.7e+09
prober_probe_total{container="web",namespace="ns",pod="shop-1",probe_type="Liveness",result="failed"} NaN
prober_probe_total{container="web",namespace="ns",pod="shop-1",probe_type="Future",result="failed"} 9
prober_probe_total{x="a\"}, \\",result="successful",probe_type="Liveness",pod="shop-1",namespace="ns",container="web",} 1.2e+06 17
prober_probe_total{container="web",namespace="ns",pod="sho"#;
    assert_eq!(recorded(text).unwrap().counts(), Counts { passed: 1_200_000, failed: 0 });
}

#[test]
fn latency_is_a_mean_and_the_first_bucket_that_holds_every_pass() {
    let latency = |text: String| recorded(&text).unwrap().latency();
    assert_eq!(latency(histogram(10, 10, 10)), Some(Latency { mean_micros: 50_000, within_millis: Some(100) }));
    assert_eq!(latency(histogram(9, 10, 10)).unwrap().within_millis, Some(1_000));
    assert_eq!(latency(histogram(9, 9, 10)).unwrap().within_millis, None);
    assert_eq!(latency(metrics(Liveness, "u1", 0, 4)), None);
}

#[test]
fn the_counts_of_an_earlier_pod_with_the_same_name_are_not_taken() {
    assert_eq!(recorded(&metrics(Liveness, "u0", 5, 5)), None);
    let both = metrics(Liveness, "u0", 5, 5) + &metrics(Liveness, "u1", 2, 0);
    assert_eq!(recorded(&both).unwrap().counts(), Counts { passed: 2, failed: 0 });
}

#[test]
fn a_recreated_pod_does_not_inherit_a_history() {
    let recreated = live().counted(Liveness, 5, 5, 50).patch(json!({"metadata": {"uid": "u2"}}));
    assert_eq!(recreated.probe(Liveness, 55).failed, None);
}

#[test]
fn a_reset_counts_as_new_runs_and_never_as_failures() {
    let status = live().counted(Liveness, 1, 0, 5).counted(Liveness, 1, 2, 15).counted(Liveness, 2, 0, 25);
    let status = status.probe(Liveness, 26);
    assert_eq!(
        (status.passed, status.failed, status.strip()),
        (Some(2), Some(0), vec![Mark::Passed, Mark::Failed, Mark::Failed, Mark::Passed, Mark::Passed])
    );
}

#[test]
fn a_reading_that_arrives_late_is_ignored() {
    assert_eq!(live().counted(Liveness, 9, 0, 50).counted(Liveness, 8, 0, 45).probe(Liveness, 55).passed, Some(9));
}

#[test]
fn a_probe_that_only_passes_takes_a_few_dozen_bytes() {
    assert!(size_of::<Tally>() <= 64);
    let pod = (1..100).fold(live(), |pod, run| pod.counted(Liveness, run, 0, i64::from(run) * 5));
    assert_eq!(pod.probe(Liveness, 500).recent.len(), 1);
}

/// One run in four has failed, at one run in ten seconds.
fn missing_until(pod: TestPod, when: i64, next_within: u16) -> TestPod {
    let runs = u32::try_from(when / 10).unwrap();
    pod.swept(Liveness, runs - runs / 4, runs / 4, when, next_within)
}

#[test]
fn a_near_miss_and_its_counts_hold_steady_through_a_slow_sweep() {
    for sweep in [30, 500, 1_500] {
        // A page is open at first. Then the sweep takes over, and one of its reads is lost.
        let mut pod = (3..=300).step_by(3).fold(live(), |pod, when| missing_until(pod, when, sweep));
        let mut read = 300;
        for gap in [1, 1, 2, 1].map(|sweeps| sweeps * i64::from(sweep)) {
            let first = pod.assess(read).diagnoses;
            assert_eq!(first.iter().map(|it| it.cause).collect::<Vec<_>>(), [Cause::NearMiss], "{sweep} {read}");
            for now in (read..=read + gap).step_by(10) {
                assert_eq!(pod.assess(now).diagnoses, first, "{sweep} {now}");
                assert_eq!(pod.probe(Liveness, now).failed, u64::try_from(read / 40).ok());
            }
            read += gap;
            pod = missing_until(pod, read, sweep);
        }
    }
}

#[test]
fn a_near_miss_ends_when_a_sweep_shows_only_passes_or_stops_coming() {
    let pod = [500, 1_000, 1_500].into_iter().fold(live(), |pod, when| missing_until(pod, when, 500));
    assert_eq!((pod.causes(2_000), pod.causes(2_800)), (vec![Cause::NearMiss], vec![]));
    assert_eq!(pod.swept(Liveness, 163, 37, 2_000, 500).causes(2_000), []);
}

#[test]
fn passes_stand_until_the_next_sweep_and_a_lone_failure_does_not() {
    let passing = live().swept(Liveness, 10, 0, 100, 500);
    assert_eq!(passing.probe(Liveness, 700).state, ProbeState::Passing);
    let failed = passing.swept(Liveness, 10, 1, 110, 500);
    assert_eq!(
        [115, 700].map(|now| failed.probe(Liveness, now).state),
        [ProbeState::Failing, ProbeState::NoFailureSeen]
    );
}

#[test]
fn liveness_that_fails_now_and_then_is_not_said_to_have_failed_all_along() {
    let status = live().fails(Liveness, "", 10, 20, 900).probe(Liveness, 901);
    assert_eq!((status.state, status.since, status.note.as_deref()), (ProbeState::Failing, None, Some("on and off")));
}

#[test]
fn a_timeout_after_quick_passes_is_a_hang_and_gets_no_longer_timeout() {
    let diagnose = |timeout: i64| {
        let probe = with(get("/up", 8080), json!({"timeoutSeconds": timeout}));
        let late = r#"Get "http://10.0.0.7:8080/up": context deadline exceeded"#;
        let mut hung =
            pod(json!({"livenessProbe": probe})).ready(1).fails(Liveness, late, 3, 200, 210).killed(Liveness, 210);
        let text = histogram(10, 10, 10);
        let read = hung.read();
        let scrape = parse(&text);
        for (.., series) in scrape.pods() {
            let reading = Reading { at: at(190), next_within: 3 };
            hung.memory.get_or_insert_default().record(&read, series, reading);
        }
        let found = hung.assess(211).diagnoses.remove(0);
        (found.cause, found.summary.contains("Either the process has hung, or it is busy"), found.fix.is_some())
    };
    assert_eq!(diagnose(3), (Cause::ProbeTimeout, true, false));
    assert_eq!(diagnose(1), (Cause::ProbeTimeout, false, true));
}

#[test]
fn a_probe_that_has_passed_is_not_said_to_have_the_wrong_path() {
    let probes = json!({"livenessProbe": get("/live", 8080), "readinessProbe": get("/ready", 8080)});
    let killed = pod(probes).ready(1).fails(Liveness, NOT_FOUND, 3, 200, 210).killed(Liveness, 210);
    let found = killed.counted(Liveness, 38, 0, 195).assess(211).diagnoses.remove(0);
    assert!(found.summary.contains("passed before, on the same path.") && found.fix.is_none(), "{found:?}");
}

#[test]
fn a_503_that_kills_before_any_pass_is_offered_a_startup_probe() {
    let warming = "HTTP probe failed with statuscode: 503";
    let killed =
        pod(json!({"livenessProbe": get("/up", 8080)})).fails(Liveness, warming, 3, 2, 12).killed(Liveness, 12);
    let found = killed.assess(13).diagnoses.remove(0);
    assert_eq!((found.cause, found.fix.unwrap().changes[0].field), (Cause::BadStatus, crate::Field::StartupProbe));
}

#[test]
fn a_digest_drops_only_buckets_that_add_nothing_wherever_the_bytes_are_cut() {
    for (text, dropped) in [(histogram(10, 10, 10), 2), (histogram(9, 10, 10), 1), (histogram(1, 2, 3), 0)] {
        for chunk in [1, 7, 10_000] {
            let mut digest = Digest::default();
            text.as_bytes().chunks(chunk).for_each(|bytes| digest.push(bytes));
            let kept = digest.finish();
            assert_eq!((parse(&kept), kept.lines().count() + dropped), (parse(&text), text.lines().count()));
        }
    }
}

#[test]
fn a_history_takes_no_first_counts_as_new_once_a_pod_has_gone_unseen_for_five_minutes() {
    use crate::prometheus_history::{ChartedWorkload, Queries, Range, Sources};
    let subject = Scene::of(&pod(json!({"livenessProbe": get("/up", 8080)})))
        .look(900, |evidence, _| ChartedWorkload::new(evidence, [].iter(), std::iter::empty()));
    let query = Queries::new(&subject, Range::Hour, &Default::default(), Sources::USUAL).runs;
    assert!(query.contains(&format!("(vector(time()) > {})", at(60 + 300).0)), "{query}");
}
