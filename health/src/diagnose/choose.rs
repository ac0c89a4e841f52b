//! Ranks the hypotheses that survive the facts, and derives the certainty. No other place chooses between them.

use super::claim::{Claim, RestsOn, Support};
use super::facts::{Basis, ProbeFacts, Stage};
use super::probe::HYPOTHESES;
use super::{Cause, Certainty, Diagnosis};
use crate::clues::ClueKind;
use crate::text::words;

pub(super) fn survivors(facts: &ProbeFacts<'_>) -> Vec<Claim> {
    HYPOTHESES.iter().filter_map(|weigh| weigh(facts)).collect()
}

/// Returns the claims with the most support, in the order of [`HYPOTHESES`], and how sure they are together.
fn best(mut claims: Vec<Claim>) -> (Vec<Claim>, Certainty) {
    let plain_counts_as = if claims.len() == 1 { Support::Proven } else { Support::Possible };
    let support = |claim: &Claim| if claim.support == Support::Plain { plain_counts_as } else { claim.support };
    let most = claims.iter().map(support).max();
    claims.retain(|claim| Some(support(claim)) == most);
    let mut has_error = false;
    claims.retain(|claim| claim.rests_on != RestsOn::Error || !std::mem::replace(&mut has_error, true));
    let explanations: usize = claims.iter().map(|claim| claim.clauses.len().max(1)).sum();
    let certainty = match (most, explanations) {
        (Some(Support::Proven), _) => Certainty::Confirmed,
        (Some(Support::Likely), 1) => Certainty::Likely,
        _ => Certainty::Possible,
    };
    if certainty == Certainty::Confirmed {
        // Two proofs are two views of one fault.
        claims.truncate(1);
    }
    (claims, certainty)
}

pub(super) fn explain(mut facts: ProbeFacts<'_>) -> Diagnosis {
    // The cause is chosen before a log is looked at. So it is the same for every caller, and in reports and metrics.
    let cause = best(survivors(&facts)).0.first().and_then(|leader| leader.cause);
    let cause = cause.unwrap_or(Cause::of_symptom(facts.symptom));
    facts.take_in_output();
    let (claims, of_claims) = best(survivors(&facts));
    // An error that no claim rests on is not blamed.
    let rests_on_error = claims.iter().any(|claim| claim.rests_on == RestsOn::Error);
    if !rests_on_error {
        facts.output.keep_only_answers();
    }
    let certainty = of_claims.min(match facts.basis {
        Basis::Current => Certainty::Confirmed,
        // The log has its own time, so an old event does not weaken it.
        _ if rests_on_error && facts.output.error().is_some_and(|error| error.source.is_log()) => Certainty::Confirmed,
        Basis::Indirect => Certainty::Likely,
        Basis::EarlierLife if claims.iter().any(|claim| claim.rests_on != RestsOn::Nothing) => Certainty::Likely,
        Basis::EarlierLife => Certainty::Possible,
    });
    // What the kubelet itself has reported of this life needs no hedge, even if a later check may fail in another way.
    let is_kubelets_report =
        facts.investigation.is_none() && facts.proxy.is_none() && facts.basis != Basis::EarlierLife;
    let hedge = if is_kubelets_report { of_claims } else { certainty };
    let title = claims.first().and_then(|leader| leader.title.clone()).unwrap_or_else(|| facts.symptom_title());
    let grounds: Vec<&str> = claims.iter().map(|claim| claim.grounds.as_str()).collect();
    let advice = claims.iter().map(|claim| claim.advice.as_str()).find(|advice| !advice.is_empty());
    // The probe was right to restart a container that hung once, and is right to stop a bad release.
    let may_loosen = !matches!(facts.stage, Stage::Recovered(_)) && facts.case.older_release().is_none();
    let fix = claims.iter().filter(|claim| may_loosen || !claim.loosens_probe).find_map(|claim| claim.fix.clone());
    let listener = claims.iter().find_map(|claim| match &claim.rests_on {
        RestsOn::Listener(line) => facts.output.clue_of_log(ClueKind::Listening, line),
        RestsOn::Nothing | RestsOn::Error | RestsOn::Progress => None,
    });
    let is_probe_at_fault = listener.is_some() || facts.is_shown_at_fault();
    let summary = [
        facts.what_happens(),
        facts.what_checks_show(),
        facts.what_slows_it(),
        words::sentences(&grounds),
        explanation(&claims, hedge),
        facts.output.grounds(),
        facts.effect(),
        facts.caveats(),
        if is_probe_at_fault { String::new() } else { facts.output.silence(facts.may_be_starting()) },
    ];
    let diagnosis =
        Diagnosis::new(cause, certainty, facts.with_container(title), &summary.each_ref().map(String::as_str));
    let mut diagnosis = Diagnosis {
        clues: Vec::from_iter(listener),
        probe: Some(facts.kind),
        symptom: facts.symptom.status().map(|status| format!("http-{status}")),
        investigated: facts.investigation.map(|kept| facts.case.evidence.shown(&kept.origin)),
        ..diagnosis.about(facts.case.name()).since(facts.since)
    };
    diagnosis.leads.node_of_timeout = facts.case.pod().node.clone().filter(|_| facts.times_out());
    diagnosis.advising(advice.unwrap_or_default()).fixed_by(fix).citing(facts.evidence_lines()).quoting(&facts.output)
}

/// Lists the claims in their own words.
fn explanation(claims: &[Claim], certainty: Certainty) -> String {
    let clauses: Vec<&str> = claims.iter().flat_map(|claim| &claim.clauses).map(String::as_str).collect();
    match (clauses.as_slice(), certainty) {
        ([], _) => String::new(),
        ([clause], Certainty::Confirmed) => format!("{}.", words::capitalised(clause)),
        ([clause], Certainty::Likely) => format!("Most likely, {clause}."),
        ([clause], Certainty::Possible) => format!("It may be that {clause}."),
        (several, _) => format!("Either {}.", several.join(", or ")),
    }
}

#[cfg(test)]
mod tests {
    use super::Support::*;
    use super::*;

    #[test]
    fn the_certainty_follows_from_the_survivors() {
        for (supports, expected, said) in [
            (vec![Plain], Certainty::Confirmed, "0."),
            (vec![Possible], Certainty::Possible, "It may be that 0."),
            (vec![Plain, Possible], Certainty::Possible, "Either 0, or 1."),
            (vec![Plain, Possible, Likely], Certainty::Likely, "Most likely, 2."),
            (vec![Likely, Possible, Likely], Certainty::Possible, "Either 0, or 2."),
            (vec![Likely, Proven, Proven], Certainty::Confirmed, "1."),
            (vec![], Certainty::Possible, ""),
        ] {
            let claims = supports.iter().enumerate().map(|(place, support)| Claim::new(*support, place.to_string()));
            let (claims, certainty) = best(claims.collect());
            assert_eq!((certainty, explanation(&claims, certainty).as_str()), (expected, said), "{supports:?}");
        }
    }
}
