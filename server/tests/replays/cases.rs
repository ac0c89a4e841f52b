//! What single scenarios must say, beyond their row of `answers.tsv`.

use health::status::probes::Mark;
use health::view::Detail;
use health::{Cause, Certainty, Diagnosis, Field, Health, ProbeKind, Timing};
use serde_json::Value;

use crate::replay;

fn page(name: &str) -> &'static Detail {
    let replay = replay::of(name);
    replay.before_asking(&replay.watched)
}

fn told(name: &str) -> &'static Diagnosis {
    &page(name).diagnoses[0]
}

fn investigated(name: &str) -> &'static Diagnosis {
    &replay::of(name).investigation.diagnoses[0]
}

fn ever_said(name: &str) -> impl Iterator<Item = &'static Diagnosis> {
    let replay = replay::of(name);
    let pages = replay.watched.iter().chain(&replay.uncounted).chain(&replay.newcomers);
    pages.flat_map(|(_, page)| &page.diagnoses).chain(&replay.investigation.diagnoses)
}

fn changed_fields(found: &Diagnosis) -> Vec<Field> {
    found.fix.iter().flat_map(|fix| &fix.changes).map(|change| change.field).collect()
}

#[test]
fn a_present_failure_comes_first_and_earlier_ends_are_its_past() {
    for (name, past) in [("crashed-before", "code 3"), ("killed-before", "liveness"), ("oom-before", "memory")] {
        for found in [told(name), investigated(name)] {
            assert_eq!(
                (found.probe, found.symptom.as_deref()),
                (Some(ProbeKind::Readiness), Some("http-404")),
                "{name}"
            );
            assert!(
                found.summary.split_once("Earlier").is_some_and(|(_, earlier)| earlier.contains(past)),
                "{found:?}"
            );
        }
        assert!(investigated(name).investigated.is_some(), "{name}");
    }
}

#[test]
fn an_admin_port_that_opens_first_is_never_the_fix_for_a_slow_start() {
    assert_eq!(changed_fields(investigated("admin-opens-first")), [Field::StartupProbe]);
    assert!(ever_said("admin-opens-first").all(|found| !changed_fields(found).contains(&Field::LivenessProbe)));
}

#[test]
fn a_kill_and_the_exits_after_it_are_told_in_order() {
    let summary = &told("killed-then-exits").summary;
    let (kill, exit) = summary.find("liveness probe killed").zip(summary.find("exited with code")).expect(summary);
    assert!(kill < exit, "{summary}");
}

#[test]
fn a_life_that_starts_in_the_second_of_a_kill_was_not_killed() {
    for (_, page) in &replay::of("then-exits").watched {
        let lives = page.lives.iter().flat_map(|pod| &pod.lives);
        assert!(lives.filter(|life| life.killed_by.is_some()).count() <= 1, "{:?}", page.lives);
    }
}

#[test]
fn failures_on_the_way_to_a_kill_are_no_near_miss() {
    for name in ["shared-dependency", "busy-worker"] {
        assert!(ever_said(name).all(|found| found.cause != Cause::NearMiss), "{name}");
    }
}

#[test]
fn more_time_to_start_is_never_offered_to_what_has_started() {
    for name in ["database-gone", "database-blocks-start", "shared-dependency"] {
        let watched = replay::of(name).watched.iter().flat_map(|(_, page)| &page.diagnoses);
        let mut changes = watched.flat_map(|found| &found.fix).flat_map(|fix| &fix.changes);
        let timing = |probe: &Value| Timing::ALL.map(|timing| probe[timing.key()].clone());
        assert!(changes.all(|change| timing(&change.from) == timing(&change.to)), "{name}");
    }
}

#[test]
fn each_status_has_its_own_pods() {
    let found = page("two-statuses").diagnoses.iter().map(|found| (found.symptom.as_deref(), found.pods));
    assert_eq!(found.collect::<Vec<_>>(), [(Some("http-404"), 1), (Some("http-503"), 1)]);
}

#[test]
fn a_pod_that_is_down_for_good_is_not_flapping_and_its_strip_does_not_alternate() {
    assert!(ever_said("down-again").all(|found| found.cause != Cause::Flapping));
    assert_eq!(told("down-again").symptom.as_deref(), Some("http-503"));
    let strip = |page: &Detail| page.pods[0].containers[0].probes.get(ProbeKind::Readiness).unwrap().strip();
    assert!(strip(page("down-again")).ends_with(&[Mark::Failed; 5]));
    // One reading of the counters says nothing of the order.
    let replay = replay::of("down-again");
    assert!(matches!(strip(replay.before_asking(&replay.newcomers))[..], [] | [Mark::Mixed { .. }]));
}

#[test]
fn the_rollout_that_shows_a_kill_on_stop_does_not_dismiss_it() {
    let (_, last) = replay::of("ignores-signal").watched.last().unwrap();
    assert_eq!((last.health, last.diagnoses[0].cause), (Health::AtRisk, Cause::KilledOnStop));
}

#[test]
fn a_shell_that_may_replace_itself_is_only_a_possible_reason() {
    assert_eq!(told("last-command").certainty, Certainty::Possible);
    assert_eq!(told("deaf-shell").certainty, Certainty::Likely);
}

#[test]
fn an_answer_with_a_cut_body_is_an_answer_whose_result_is_discarded() {
    assert!(ever_said("cut-body").all(|found| !found.summary.contains("no answer")));
    let summary = &investigated("cut-body").summary;
    assert!(summary.contains("HTTP 500") && summary.contains("discards"), "{summary}");
}

#[test]
fn two_probes_that_time_out_get_one_fix() {
    let mut fields = changed_fields(told("both-time-out"));
    fields.sort();
    assert_eq!(fields, [Field::LivenessProbe, Field::ReadinessProbe]);
}

#[test]
fn an_exit_code_carries_no_hedge() {
    for found in ever_said("crashes") {
        assert!(found.summary.starts_with("Container `app` last exited with code"), "{found:?}");
    }
}
