//! Holds the scenarios in which the application decides the answer to their rows of `says.tsv`.

use health::Diagnosis;
use regex::Regex;
use serde::Deserialize;

use crate::replay::{self, REPLAYS};
use crate::scenario;

#[derive(Deserialize)]
struct Row {
    workload: String,
    says: String,
    never: String,
    clue: String,
}

fn all_words(found: &Diagnosis) -> String {
    let remedies = found.advice.iter().chain(found.fix.as_ref().map(|fix| &fix.summary));
    let parts =
        [&found.title, &found.summary].into_iter().chain(remedies).chain(found.clues.iter().map(|clue| &clue.text));
    parts.cloned().collect::<Vec<_>>().join("\n")
}

#[test]
fn each_field_case_says_what_it_must_and_never_what_it_must_not() {
    let mut wrong = Vec::new();
    for row in scenario::table::<Row>("says.tsv") {
        let found = &replay::of(&row.workload).investigation.diagnoses[0];
        let (words, clue) = (all_words(found), found.clues.first().map(|clue| serde_json::json!(clue)));
        let clue = clue.map_or("-".to_owned(), |clue| format!("{} {}", clue["source"], clue["kind"]).replace('"', ""));
        let matches = |pattern: &str, text: &str| Regex::new(pattern).unwrap().is_match(text);
        if !matches(&row.says, &words)
            || (row.never != "-" && matches(&row.never, &words))
            || !matches(&row.clue, &clue)
        {
            wrong.push(format!("{} ({clue}): {words}", row.workload));
        }
    }
    assert!(wrong.is_empty(), "\n{}", wrong.join("\n\n"));
}

/// Reports, metrics and the list's filters use the rows, which hold nothing of a log.
#[test]
fn a_log_never_changes_the_health_or_the_causes() {
    for replay in REPLAYS.iter() {
        for ((at, page), (_, row)) in replay.watched.iter().zip(&replay.rows) {
            let of_page = (page.health, page.diagnoses.first().map(|found| found.cause));
            assert_eq!(of_page, (row.health, row.cause), "{} at {} s", replay.scenario.workload, at.0 - replay.began.0);
        }
    }
}

#[test]
fn nobody_is_sent_to_a_log_that_was_read() {
    for replay in REPLAYS.iter() {
        let pages = replay.watched.iter().chain(&replay.newcomers).flat_map(|(_, page)| &page.diagnoses);
        for found in pages.filter(|found| found.evidence.iter().any(|line| line.starts_with("The log of "))) {
            let advice = found.advice.as_deref().unwrap_or_default();
            assert!(!advice.contains("Read the log from") && !advice.contains("Read the container's log"), "{found:?}");
        }
    }
}

#[test]
fn more_time_is_likely_to_help_only_a_start_that_makes_progress() {
    let told = |name: &str| {
        let replay = replay::of(name);
        let found = &replay.before_asking(&replay.watched).diagnoses[0];
        (found.certainty.slug(), found.fix.is_some())
    };
    assert_eq!(
        ["archive", "slow-start", "waits-for-broker"].map(told),
        [("likely", true), ("possible", true), ("likely", false)]
    );
}

#[test]
fn a_dependency_that_is_down_confirms_the_log_and_is_linked() {
    let found = &replay::of("checkout").investigation.diagnoses[0];
    let dependency = serde_json::json!(found.dependency);
    assert_eq!(
        (found.certainty.slug(), &dependency["name"], &dependency["health"]),
        ("confirmed", &"checkout-stock".into(), &"idle".into())
    );
}
