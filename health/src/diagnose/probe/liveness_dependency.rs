//! A probe that restarts the container checks another service too, and that service is down.

use crate::diagnose::claim::{Claim, Support};
use crate::diagnose::facts::{ProbeFacts, Stage};
use crate::diagnose::{Cause, Fix};
use crate::model::amendment::Amendment;
use crate::model::symptom::Symptom;
use crate::text::words;
use crate::{ProbeKind, Seconds};

/// The readiness probe may reach its threshold this long before the liveness probe first fails.
const READINESS_LEAD: Seconds = Seconds(20);
const ADVICE: &str =
    "Check the services that this container needs, such as its database. A restart cannot bring them back.";

pub(super) fn weigh(facts: &ProbeFacts<'_>) -> Option<Claim> {
    let is_server_error = |symptom: Symptom| matches!(symptom, Symptom::Status(500..));
    // Many programs wait for their database before they listen, so the lives after the first kill are silent.
    let blocks_start =
        is_server_error(facts.first_symptom) && facts.symptom.is_silence() && facts.kills_before_first_pass;
    let had_passed = facts.has_passed || facts.has_passed_startup() || had_been_ready(facts);
    let Stage::Killing(_) = facts.stage else { return None };
    if !had_passed || !facts.is_shared_with(ProbeKind::Liveness) || !(is_server_error(facts.symptom) || blocks_start) {
        return None;
    }
    if facts.output.error().is_some_and(|error| !error.is_about_peer()) {
        return None;
    }
    let outlasts_restart = facts.kills_before_first_pass;
    let is_shared = facts.is_shared_with(ProbeKind::Readiness);
    if !outlasts_restart && !is_shared {
        return None;
    }
    let names_part = facts.checks.saved().is_some_and(|reply| !reply.parts_down.is_empty());
    // Replicas rarely break at the same time by themselves.
    let fail_together = facts.pods > 1;
    let support = if outlasts_restart || names_part || fail_together { Support::Likely } else { Support::Possible };
    let first = facts.first_symptom.status().filter(|_| blocks_start);
    let grounds = [
        (
            true,
            first.map_or("This check passed before.".to_owned(), |code| {
                format!("This check passed, and then got HTTP {code}.")
            }),
        ),
        (is_shared, "The readiness probe makes the same check.".to_owned()),
        (outlasts_restart, "A restart did not help.".to_owned()),
        (fail_together, format!("{} pods fail in this way.", facts.pods)),
    ];
    let grounds: Vec<&str> = grounds.iter().filter(|(holds, _)| *holds).map(|(_, ground)| ground.as_str()).collect();
    let claim = Claim::new(support, "another service that the check needs is down").because(words::sentences(&grounds));
    let claim = claim.named(Cause::LivenessDependency).titled("Liveness probe may depend on another service");
    // No check passes on a server that does not listen.
    let claim = claim.advising(ADVICE).loosened_by(if blocks_start { None } else { independent_check(facts) });
    Some(claim.for_reason_in(&facts.output, ""))
}

/// A pod's `Ready` condition starts as false, so one that changed around the first failure had been true.
fn had_been_ready(facts: &ProbeFacts<'_>) -> bool {
    let pod = facts.case.pod();
    let is_after_start = |lost| lost - pod.created > READINESS_LEAD && lost + READINESS_LEAD >= facts.since;
    facts.is_shared_with(ProbeKind::Readiness) && !pod.ready && pod.ready_changed.is_some_and(is_after_start)
}

fn independent_check(facts: &ProbeFacts<'_>) -> Option<Fix> {
    let has_readiness = facts.case.subject.container.probe(ProbeKind::Readiness).is_some();
    let readiness = if has_readiness { "The readiness probe stays as it is." } else { "" };
    let summary = words::sentences(&["Make the restarts depend only on a TCP check.", readiness]);
    let to_tcp = Amendment::ToTcp(facts.port.number?);
    facts
        .fix_from(&facts.checks.independent())
        .or_else(|| facts.case.amend(summary, &facts.fields_that_restart(), &to_tcp))
}
