//! Holds every scenario to its row of `answers.tsv`.

use std::sync::Arc;

use health::view::Detail;
use health::{Certainty, Diagnosis, Health, Time};

use crate::replay::{REPLAYS, Replay};

fn fits(wanted: &str, found: &[Diagnosis]) -> bool {
    let wanted: Vec<&str> = wanted.split(',').filter(|cause| *cause != "-").collect();
    let is_one_of = |(causes, found): (&&str, &Diagnosis)| causes.split('|').any(|cause| cause == found.cause.slug());
    wanted == ["*"] || (wanted.len() == found.len() && wanted.iter().zip(found).all(is_one_of))
}

fn causes(found: &[Diagnosis]) -> Vec<&str> {
    found.iter().map(|found| found.cause.slug()).collect()
}

fn after_investigation(replay: &Replay) -> &str {
    if replay.scenario.investigated == "=" { &replay.scenario.told } else { &replay.scenario.investigated }
}

/// Fails with every scenario for which `faults` returns something.
fn check_all(faults: impl Fn(&Replay) -> Option<String>) {
    let named = |replay: &Replay| Some(format!("{}: {}", replay.scenario.workload, faults(replay)?));
    let found: Vec<String> = REPLAYS.iter().filter_map(named).collect();
    assert!(found.is_empty(), "\n{}", found.join("\n"));
}

fn all_said(replay: &Replay) -> impl Iterator<Item = &(Time, Arc<Detail>)> {
    replay.watched.iter().chain(&replay.uncounted).chain(&replay.newcomers)
}

#[test]
fn each_scenario_is_told_right_with_and_without_counters() {
    check_all(|replay| {
        let wrong = [&replay.watched, &replay.uncounted].map(|said| replay.before_asking(said));
        let wrong = wrong.into_iter().find(|detail| !fits(&replay.scenario.told, &detail.diagnoses))?;
        Some(format!("{:?}", causes(&wrong.diagnoses)))
    });
}

#[test]
fn each_investigation_ends_with_the_right_cause_container_and_fix() {
    check_all(|replay| {
        let (wanted, found) = (&replay.scenario, &replay.investigation.diagnoses);
        let container = found.first().and_then(|first| first.container.as_deref()).unwrap_or("-");
        let has_fix = found.iter().any(|found| found.fix.is_some());
        let fix_fits = wanted.fix == "-" || has_fix == (wanted.fix != "none");
        let is_right = fits(after_investigation(replay), found) && container == wanted.container && fix_fits;
        (!is_right).then(|| format!("{:?} in {container}, with a fix: {has_fix}", causes(found)))
    });
}

#[test]
fn the_rule_that_foresees_a_fault_has_a_finding() {
    check_all(|replay| {
        let rule = &replay.scenario.rule;
        let findings = &replay.before_asking(&replay.watched).findings.findings;
        (rule != "-" && !findings.iter().any(|finding| finding.rule == *rule)).then(|| rule.clone())
    });
}

#[test]
fn no_wrong_cause_is_ever_confirmed() {
    check_all(|replay| {
        let wanted = &replay.scenario;
        let right = [&wanted.told, &wanted.investigated, &wanted.earlier];
        let right: Vec<&str> = right.into_iter().flat_map(|causes| causes.split([',', '|'])).collect();
        all_said(replay).find_map(|(at, detail)| {
            let confirmed = detail.diagnoses.iter().filter(|found| found.certainty == Certainty::Confirmed);
            let wrong = confirmed.map(|found| found.cause.slug()).find(|cause| !right.contains(cause))?;
            Some(format!("{wrong} at {} s", at.0 - replay.began.0))
        })
    });
}

#[test]
fn a_healthy_workload_is_never_said_to_have_a_problem() {
    check_all(|replay| {
        let is_healthy = replay.scenario.told == "-";
        let (at, detail) = all_said(replay).find(|(_, detail)| is_healthy && detail.health == Health::Failing)?;
        Some(format!("{:?} at {} s", causes(&detail.diagnoses), at.0 - replay.began.0))
    });
}

/// New evidence can show that a failure began earlier, but the same failure never begins later.
#[test]
fn since_does_not_drift() {
    check_all(|replay| {
        replay.watched.windows(2).find_map(|pair| {
            let [(_, before), (at, after)] = pair else { return None };
            let (before, after) = before.diagnoses.first().zip(after.diagnoses.first())?;
            let is_same = (before.cause, &before.symptom, before.pods) == (after.cause, &after.symptom, after.pods);
            let (was, is) = before.since.zip(after.since)?;
            let seconds = |time: Time| time.0 - replay.began.0;
            (is_same && is > was).then(|| format!("from {} s to {} s at {} s", seconds(was), seconds(is), seconds(*at)))
        })
    });
}

/// `explain` has seen nothing of the past. It may know less than the page, but it must not say something else.
#[test]
fn a_dashboard_that_has_just_started_agrees_with_one_that_watched() {
    check_all(|replay| {
        let (at, newcomer) = replay.newcomers.iter().rfind(|(at, _)| *at < replay.asked_at)?;
        let (_, watcher) = replay.watched.iter().find(|(watched_at, _)| watched_at == at)?;
        // Only a dashboard that watched knows how a pod stopped.
        let [told, seen] = [newcomer, watcher]
            .map(|said| said.diagnoses.iter().find(|found| !found.cause.traits().is_about_past_stop));
        let agrees = match told.zip(seen) {
            Some((told, seen)) => told.cause == seen.cause || told.certainty == Certainty::Possible,
            None => told.is_none() && seen.is_none(),
        };
        (!agrees).then(|| format!("{:?}, and not {:?}", causes(&newcomer.diagnoses), causes(&watcher.diagnoses)))
    });
}

#[test]
fn the_page_goes_on_showing_what_an_investigation_found() {
    check_all(|replay| {
        let (_, page) = replay.watched.iter().find(|(at, _)| *at > replay.answered_at)?;
        let verdict = |found: &Diagnosis| (found.cause, found.fix.clone(), found.investigated.clone());
        let (shown, found) = (page.diagnoses.first().map(verdict), replay.investigation.diagnoses.first().map(verdict));
        (shown != found).then(|| format!("{shown:?}, and not {found:?}"))
    });
}
