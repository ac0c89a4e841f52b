//! What the dashboard says of each scenario, second by second.

use std::fmt::Write;
use std::sync::Arc;

use health::view::Detail;
use health::{Diagnosis, Time};

use crate::replay::{REPLAYS, Replay};

fn line(found: &Diagnosis) -> String {
    let fix = match &found.fix {
        Some(fix) if fix.verified => ", verified fix",
        Some(_) => ", fix",
        None => "",
    };
    format!("{} ({}{fix})", found.cause.slug(), found.certainty.slug())
}

/// Lists each second at which the health, the causes, their certainty or their fixes changed.
fn changes(replay: &Replay, said: &[(Time, Arc<Detail>)]) -> String {
    let state = |detail: &Detail| {
        let diagnoses: Vec<String> = detail.diagnoses.iter().map(line).collect();
        format!("{} {}", detail.health.slug(), diagnoses.join(", "))
    };
    let mut states: Vec<(Time, String)> = said.iter().map(|(at, detail)| (*at, state(detail))).collect();
    states.dedup_by(|later, earlier| later.1 == earlier.1);
    states.iter().map(|(at, state)| format!("  {:3} s {}\n", at.0 - replay.began.0, state.trim_end())).collect()
}

#[test]
fn the_story_of_each_scenario_stays_the_same() {
    let mut text = String::new();
    for replay in REPLAYS.iter() {
        write!(text, "# {}\n{}", replay.scenario.workload, changes(replay, &replay.watched)).unwrap();
        write!(text, "For a dashboard that has just started:\n{}", changes(replay, &replay.newcomers)).unwrap();
        let checks = replay.investigation.checks.len();
        writeln!(text, "After {checks} checks, at {} s:", replay.answered_at.0 - replay.began.0).unwrap();
        for found in &replay.investigation.diagnoses {
            writeln!(text, "  {}: {}\n    {}", line(found), found.title, found.summary).unwrap();
            let remedies = found.advice.iter().chain(found.fix.as_ref().map(|fix| &fix.summary));
            remedies.for_each(|remedy| writeln!(text, "    {remedy}").unwrap());
        }
    }
    insta::assert_snapshot!(text);
}
