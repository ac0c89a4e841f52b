//! Which pods a history is of, and what is made of Prometheus' answers. The queries run in `end2end`.

use health::prometheus_history::{
    Answers, ChartedWorkload, Line, PodNames, Queries, Range, RestartSource, Sources, Trend, Window,
};
use health::record::rollouts::Rollout;
use health::text::promql::{Matchers, regex_literal};
use health::{Evidence, Key, Kind, Time};
use proptest::prelude::*;
use serde_json::json;

use crate::support::{object, odd_text, read, seeded};

/// 14:30:20 UTC.
const NOW: Time = Time(1_798_209_020);

fn cart(kind: Kind, neighbours: &[Key], their_pods: &[&str]) -> ChartedWorkload {
    let workload = read(kind, &object(kind, json!({"livenessProbe": {"httpGet": {"port": 80}, "timeoutSeconds": 2}})));
    ChartedWorkload::new(&Evidence::new(&workload, Some(Vec::new())), neighbours.iter(), their_pods.iter().copied())
}

/// Of the liveness probe of `app`. Each point is a step of the last hour, and a value.
fn line(result: &str, points: &[(usize, f64)]) -> Line {
    let labels = [("container", "app"), ("probe_type", "Liveness"), ("result", result)];
    let window = Window::ending(Range::Hour, NOW);
    Line {
        labels: labels.map(|(name, value)| (name.to_owned(), value.to_owned())).into(),
        points: points.iter().map(|&(step, value)| (window.start_of(step + 1), value)).collect(),
    }
}

fn hour(rollout_at_step: Option<usize>, answers: Answers) -> Trend {
    let window = Window::ending(Range::Hour, NOW);
    let mut subject = cart(Kind::Deployment, &[], &[]);
    subject.rollouts = vec![Rollout { at: Time(0), revision: Some(1) }];
    subject.rollouts.extend(rollout_at_step.map(|step| Rollout { at: window.start_of(step), revision: Some(2) }));
    Trend::new(&subject, window, &answers)
}

#[test]
fn each_kind_knows_its_own_pods_by_name_and_not_those_of_a_namesake() {
    let table = [
        (Kind::Deployment, "cart-7d9c5b6f44-x2k9p"),
        (Kind::Rollout, "cart-b98ffd89b-9pv5b"),
        (Kind::Csv, "cart-97764fc7-4k4hp"),
        (Kind::ClowdApp, "cart-29970150-4k4hp"),
        (Kind::CronJob, "cart-29970150-4k4hp"),
        (Kind::StatefulSet, "cart-12"),
        (Kind::DaemonSet, "cart-x2k9p"),
        (Kind::Job, "cart-x2k9p"),
        (Kind::CloneSet, "cart-x2k9p"),
        (Kind::Ksvc, "cart-00002-deployment-7d9c5b6f44-x2k9p"),
        (Kind::Pod, "cart"),
    ];
    for (kind, pod) in table {
        let names = PodNames::of(kind, "cart");
        assert!(names.contains(pod), "{pod} of a {kind:?}");
        for namesake in ["cart-api", "cart-db", "cart-cache", "cart-v2", "cart-2", "carts", "my-cart"] {
            for (_, theirs) in table {
                // A bare pod named cart-2 is told apart by being there.
                let theirs = theirs.replace("cart", namesake);
                assert_eq!(names.contains(&theirs), kind == Kind::StatefulSet && theirs == "cart-2", "{theirs}");
            }
        }
    }
}

#[test]
fn a_long_name_is_cut_as_kubernetes_cuts_it() {
    let name = "a".repeat(52);
    assert!(PodNames::of(Kind::Deployment, &name).contains(&format!("{name}-7d9c5x2k9p")));
    let name = "a".repeat(63);
    assert!(PodNames::of(Kind::DaemonSet, &name).contains(&format!("{}x2k9p", &name[..58])));
}

#[test]
fn where_names_cannot_tell_two_workloads_apart_only_present_pods_count_and_that_is_said() {
    let key = |kind, name: &str| Key { namespace: "shop".to_owned(), kind, name: name.to_owned() };
    let apart =
        cart(Kind::DaemonSet, &[key(Kind::Deployment, "cart"), key(Kind::Job, "cart-api")], &["cart-api-x2k9p"]);
    assert!(!apart.has_namesake && apart.pods.contains("cart-x2k9p"));
    for subject in [cart(Kind::DaemonSet, &[key(Kind::Job, "cart")], &[]), cart(Kind::DaemonSet, &[], &["cart-https"])]
    {
        assert!(!subject.pods.contains("cart-x2k9p"));
        let trend = Trend::new(&subject, Window::ending(Range::Day, NOW), &Answers::default());
        assert!(trend.notes[0].contains("only the present pods"));
    }
}

#[test]
fn a_dot_in_a_name_is_escaped_for_the_regex_and_again_for_the_string() {
    let selector = Matchers::default().matching("pod", &PodNames::of(Kind::Pod, "a.b").regex()).select("up");
    assert_eq!(selector, r#"up{pod=~"a\\.b"}"#);
    assert_eq!(regex_literal(r"a|.*\(b)"), r"a\|\.\*\\\(b\)");
}

#[test]
fn every_selector_of_every_query_keeps_to_the_cluster_and_the_namespace() {
    let cluster = Matchers::default().with_label("cluster", "eu").unwrap();
    let Queries { runs, pass_seconds, timed_passes, restarts, new_starts } =
        Queries::new(&cart(Kind::Pod, &[], &[]), Range::Week, &cluster, Sources::USUAL);
    for query in [runs, pass_seconds, timed_passes, restarts, new_starts] {
        let scoped = query.matches(r#"{cluster="eu",namespace="shop",pod=~"cart""#).count();
        assert!(scoped > 0 && scoped == query.matches('{').count(), "{query}");
    }
}

#[test]
fn no_sample_is_a_gap_and_runs_with_no_series_of_failures_are_zero() {
    let runs =
        vec![line("successful", &[(0, 6.0), (2, 1_500.0), (3, f64::NAN), (60, 9.0)]), line("failed", &[(2, 2.0)])];
    let trend = hour(None, Answers { runs, ..Answers::default() });
    let app = &trend.containers[0];
    let probe = &trend.containers[0].probes[0];
    assert_eq!(probe.failures.values[..4], [Some(0), None, Some(2), None]);
    assert_eq!(probe.failures.summary, "2 of 1,508 checks failed, at 13:33.");
    assert!(app.restarts.is_unknown() && probe.latency_micros.is_unknown() && trend.rollouts.is_empty());
    assert!(trend.notes[0].contains("latency is unknown") && trend.notes[1].starts_with("Restarts are unknown"));
}

#[test]
fn failures_are_tied_to_a_rollout_only_if_the_time_before_it_was_seen_to_be_clean() {
    let blames = |passes: &[(usize, f64)], failures: &[(usize, f64)]| {
        let answers =
            Answers { runs: vec![line("successful", passes), line("failed", failures)], ..Answers::default() };
        hour(Some(30), answers).containers[0].probes[0].failures.summary.ends_with("none before revision 2.")
    };
    assert!(blames(&[(10, 6.0)], &[(31, 1.0), (40, 1.0)]));
    assert!(!blames(&[(30, 6.0)], &[(31, 1.0)]));
    assert!(!blames(&[(10, 6.0)], &[(20, 1.0), (31, 1.0)]));
}

#[test]
fn latency_is_weighted_by_passes_and_a_step_with_none_is_a_gap() {
    let trend = hour(
        None,
        Answers {
            pass_seconds: vec![line("", &[(0, 0.9), (1, 0.0), (2, 1.5)])],
            timed_passes: vec![line("", &[(0, 9.0), (1, 0.0), (2, 1.0)])],
            ..Answers::default()
        },
    );
    let latency = &trend.containers[0].probes[0].latency_micros;
    assert_eq!(latency.values[..3], [Some(100_000), None, Some(1_500_000)]);
    assert_eq!(latency.summary, "Passes took 240 ms on average, and 1.5 s at 13:33. The timeout is 2 s.");
}

#[test]
fn restarts_from_start_times_are_a_lower_bound() {
    let trend = hour(None, Answers { new_starts: vec![line("", &[(1, 1.0), (5, 2.0)])], ..Answers::default() });
    assert_eq!(trend.restarts_from, Some(RestartSource::Kubelet));
    assert_eq!(trend.containers[0].restarts.summary, "At least 3 restarts, the last at 13:36.");
}

proptest! {
    #![proptest_config(seeded())]

    /// What is escaped here is a subset of what JSON and Go both read.
    #[test]
    fn any_value_stays_one_string_that_reads_back_the_same(value in odd_text()) {
        let selector = Matchers::default().equal("pod", &value).select("");
        let literal = selector.strip_prefix("{pod=").unwrap().strip_suffix('}').unwrap();
        prop_assert_eq!(serde_json::from_str::<String>(literal).unwrap(), value);
    }

    #[test]
    fn any_answer_gives_one_value_for_each_step(points in prop::collection::vec((any::<i64>(), any::<f64>()), 0..9), near in prop::collection::vec((0..70_usize, any::<f64>()), 0..9)) {
        let mut odd = line("failed", &near);
        odd.points.extend(points.into_iter().map(|(time, value)| (Time(time), value)));
        let lines = || vec![odd.clone()];
        let trend = hour(Some(3), Answers { runs: lines(), pass_seconds: lines(), timed_passes: lines(), restarts: lines(), new_starts: lines() });
        prop_assert_eq!(trend.containers[0].probes[0].failures.values.len(), 60);
    }
}
