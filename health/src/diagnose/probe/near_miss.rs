//! The liveness probe fails from time to time, but does not reach its failure threshold.

use crate::diagnose::claim::{Claim, Support};
use crate::diagnose::facts::{Measure, ProbeFacts};
use crate::diagnose::fix::{raise, raise_timeout};
use crate::diagnose::{Cause, Fix};
use crate::model::symptom::Symptom;
use crate::text::words;
use crate::{Field, ProbeKind, Timing};

const READ_LOG: &str = "Read the container's log to see why checks fail.";

pub(super) fn weigh(facts: &ProbeFacts<'_>) -> Option<Claim> {
    let intermittence = facts.intermittence().filter(|_| facts.kind == ProbeKind::Liveness)?;
    let was_counted = matches!(intermittence.measure, Measure::Counted { .. });
    let claim = Claim::new(if was_counted { Support::Proven } else { Support::Likely }, "");
    let claim = claim.named(Cause::NearMiss).titled("Liveness probe fails now and then");
    if facts.case.was_raised(facts.kind, facts.probe, |tolerance| tolerance.failure_threshold) {
        return Some(
            claim.advising("The failure threshold was already raised.").for_reason_in(&facts.output, READ_LOG),
        );
    }
    Some(claim.loosened_by(more_tolerance(facts, intermittence.symptom)).for_reason_in(&facts.output, ""))
}

fn more_tolerance(facts: &ProbeFacts<'_>, symptom: Symptom) -> Option<Fix> {
    let threshold = facts.probe.failures * 2;
    let summary = format!("Allow {threshold} failures in a row.");
    if symptom != Symptom::Timeout {
        return facts.case.fix(summary, &[facts.field()], |probe| raise(probe, Timing::Failures, threshold));
    }
    let (fields, timeout) = (facts.fields_that_time_out(), facts.longer_timeout());
    let probes = Field::list_probes(&fields);
    let summary = format!("{summary} Raise the timeout of the {probes} to {}.", words::seconds(timeout));
    facts.case.fix_each(summary, &fields, |field, probe| {
        raise_timeout(probe, timeout);
        if field == facts.field() {
            raise(probe, Timing::Failures, threshold);
        }
    })
}
