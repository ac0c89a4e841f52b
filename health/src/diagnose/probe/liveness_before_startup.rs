//! After a restart, some kubelets run the liveness probe before the startup probe has passed.

use crate::diagnose::claim::{Claim, Support};
use crate::diagnose::facts::ProbeFacts;
use crate::diagnose::{Cause, Fix};
use crate::rules::fix::failures_to_bear;
use crate::text::reader::INT32_MAX;
use crate::{Field, ProbeKind, Seconds, Timing, timing};

const MAX_PERIOD: Seconds = Seconds(5);

pub(super) fn weigh(facts: &ProbeFacts<'_>) -> Option<Claim> {
    if !facts.kills_before_first_pass || !facts.may_precede_startup_probe() {
        return None;
    }
    let claim = Claim::new(Support::Possible, "the liveness probe kills a slow start")
        .because(
            "After a restart, kubelets 1.35 to 1.37 can run the liveness probe before the startup probe has passed.",
        )
        .loosened_by(earlier_startup_probe(facts));
    Some(if facts.symptom.is_silence() {
        claim.named(Cause::KilledWhileStarting).titled(facts.restart_title())
    } else {
        claim
    })
}

/// Makes the startup probe run before the liveness probe can reach its threshold, and keeps its budget.
fn earlier_startup_probe(facts: &ProbeFacts<'_>) -> Option<Fix> {
    let startup = facts.case.subject.container.probe(ProbeKind::Startup)?;
    let period = (timing::kill_window(facts.probe).least / 2).clamp(Seconds(1), MAX_PERIOD);
    let failures = failures_to_bear(startup.period * startup.failures, period).min(INT32_MAX);
    let summary = format!("Run the startup probe every {period}. The time that it allows stays the same.");
    facts.case.fix(summary, &[Field::StartupProbe], |probe| {
        probe[Timing::Period.key()] = period.into();
        probe[Timing::Failures.key()] = failures.into();
    })
}
