//! The probe kills the container before it has finished starting.

use serde_json::Value;

use crate::diagnose::claim::{Claim, Support};
use crate::diagnose::facts::{ProbeFacts, START_BUDGET};
use crate::diagnose::wording::deadline_advice;
use crate::diagnose::{Cause, Fix};
use crate::model::output::Complaint;
use crate::model::symptom::Symptom;
use crate::rules::fix::failures_to_bear;
use crate::text::reader::INT32_MAX;
use crate::text::words;
use crate::{Field, ProbeKind, Seconds, Timing, timing};

const MAX_PERIOD: Seconds = Seconds(5);
const READ_LOG: &str = "Read the container's log to see how far the start gets.";

pub(super) fn weigh(facts: &ProbeFacts<'_>) -> Option<Claim> {
    let is_loading = facts.complaint() == Some(Complaint::Loading);
    let names_part = facts.checks.saved().is_some_and(|reply| !reply.parts_down.is_empty());
    let fits_a_start = match facts.symptom {
        Symptom::Timeout | Symptom::NonZeroExit => true,
        Symptom::Status(503) => !names_part,
        symptom => symptom.is_silence(),
    };
    let title = facts.title("fails while the server loads");
    if is_loading && !facts.may_start_slowly() {
        // More time is never offered to a container that has started before, or that no probe kills.
        return Some(Claim::new(Support::Likely, "the server is still loading its data").titled(title));
    }
    if !fits_a_start || !facts.may_start_slowly() || facts.may_precede_startup_probe() {
        return None;
    }
    // More time would only hide these.
    if !is_loading && (facts.output.error().is_some() || facts.is_throttled()) {
        return None;
    }
    // No time helps a port that the server cannot open for the kubelet.
    let may_never_open = facts.port.other_protocol.is_some() || facts.port.is_refused_on_ipv6;
    let has_started = facts.loopback_listener().is_some();
    let makes_progress = facts.was_making_progress() && !has_started;
    let is_starting =
        makes_progress || (is_seen_starting(facts) && facts.listener_elsewhere().is_none() && !has_started);
    let support = if is_loading || (is_starting && !may_never_open) { Support::Likely } else { Support::Possible };
    let allows = format!("The probe allows {} for a start.", timing::kill_window(facts.probe));
    let progress = if makes_progress { "The log shows progress until shortly before the kill." } else { "" };
    let grounds = words::sentences(&[&allows, progress]);
    let claim = Claim::new(support, "the container starts slowly").because(grounds).advising(advice(facts));
    let claim =
        claim.shown_by_progress(makes_progress).loosened_by(if may_never_open { None } else { more_time(facts) });
    Some(match facts.symptom.is_silence() {
        true => claim.named(Cause::KilledWhileStarting).titled(facts.restart_title()),
        false if is_loading => claim.titled(title),
        false => claim,
    })
}

/// Returns whether a check found the probe's port closed, and no port open but those that open early.
fn is_seen_starting(facts: &ProbeFacts<'_>) -> bool {
    let container = facts.case.subject.container;
    let is_closed = facts.checks.saved().is_some_and(|reply| reply.symptom == Some(Symptom::Refused));
    is_closed && facts.symptom == Symptom::Refused && facts.checks.open_ports().all(|port| container.is_side_port(port))
}

fn advice(facts: &ProbeFacts<'_>) -> String {
    match owner_deadline(facts) {
        Some(deadline) if deadline < START_BUDGET => deadline_advice(deadline),
        _ if facts.has_had_more_time() => {
            words::sentences(&["More time to start has not helped.", facts.output.unless_log_is_read(READ_LOG)])
        }
        _ => String::new(),
    }
}

/// Returns the time after which the owner removes a pod that is not ready, whatever its probes allow.
fn owner_deadline(facts: &ProbeFacts<'_>) -> Option<Seconds> {
    facts.case.workload.origin.as_ref()?.gives_up_after
}

fn more_time(facts: &ProbeFacts<'_>) -> Option<Fix> {
    let ProbeFacts { case, probe, .. } = facts;
    let allowed = timing::kill_window(probe).most;
    let wanted = START_BUDGET.max(allowed * 2);
    let budget = owner_deadline(facts).map_or(wanted, |deadline| wanted.min(deadline));
    if facts.has_had_more_time() || budget <= allowed {
        return None;
    }
    let summary = |action: &str| format!("If it only starts slowly, {action} {}.", words::seconds(budget));
    let threshold = |period: Seconds| failures_to_bear(budget, period).min(INT32_MAX);
    if facts.kind == ProbeKind::Startup {
        return case.fix(summary("let the startup probe wait"), &[Field::StartupProbe], |startup| {
            startup[Timing::Failures.key()] = threshold(probe.period).into();
        });
    }
    if case.workload.limits().reason(Some(case.name()), Field::StartupProbe, None).is_some() {
        let kind = case.workload.key.kind.title();
        let summary = format!("{} This {kind} cannot have a startup probe.", summary("delay the liveness probe by"));
        let delay = |liveness: &mut Value| liveness[Timing::Delay.key()] = budget.min(Seconds(INT32_MAX)).into();
        return case.fix(summary, &[Field::LivenessProbe], delay);
    }
    let mut startup = case.runs_stored(Field::LivenessProbe).then(|| case.in_force(Field::LivenessProbe))?;
    case.workload.template.container(case.name())?.spell_out_port(&mut startup);
    let period = probe.period.min(MAX_PERIOD).max(probe.timeout);
    let keys = startup.as_object_mut()?;
    keys.shift_remove(Timing::Delay.key());
    keys.insert(Timing::Period.key().to_owned(), period.into());
    keys.insert(Timing::Failures.key().to_owned(), threshold(period).into());
    case.fix(summary("add a startup probe that allows"), &[Field::StartupProbe], |stored| stored.clone_from(&startup))
}
