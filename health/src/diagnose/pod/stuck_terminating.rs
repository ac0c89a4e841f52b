//! The kubelet is stopping the container after a failed probe, and is waiting for a long grace period to end.

use crate::diagnose::facts::Case;
use crate::diagnose::{Cause, Certainty, Diagnosis};
use crate::model::template::DEFAULT_GRACE;
use crate::record::Kill;
use crate::text::words;
use crate::timing::sleep_seconds;
use crate::{Field, Seconds};

/// A process that handles the stop signal usually exits within this many seconds.
const USUAL_STOP: Seconds = Seconds(5);
const TIME_TO_STOP: Seconds = Seconds(10);

pub(crate) fn diagnose(case: &Case<'_>, kill: Kill) -> Option<Diagnosis> {
    let (kind, condemned) = (kill.by, kill.latest);
    let grace = case.subject.grace_after(case.subject.container.probe(kind)?);
    let hook = case.subject.container.setting(Field::PreStop).map(|hook| sleep_seconds(hook.handler()));
    let sleep = hook.flatten().unwrap_or(Seconds::ZERO);
    if grace <= DEFAULT_GRACE || case.clock.is_before(condemned + sleep.min(DEFAULT_GRACE) + USUAL_STOP) {
        return None;
    }
    let name = words::code(case.name());
    let label = kind.field().label();
    let until = condemned + grace;
    let why = match hook {
        Some(_) => "Either its preStop hook is still running, or it ignores the stop signal.",
        None => "It has not exited after the stop signal.",
    };
    let happens = format!("The kubelet is stopping {name}, because its {label} failed.");
    let wait = format!("The restart waits for the end of the grace period of {}.", words::seconds(grace));
    let (shorter, caveat) = match hook {
        Some(None) => (DEFAULT_GRACE, " Check that its preStop hook needs no longer."),
        _ => (sleep + TIME_TO_STOP, ""),
    };
    let fix = format!("Give it {} to stop when the {label} kills it.{caveat}", words::seconds(shorter));
    let fix = case.fix(fix, &[kind.field()], |probe| probe[Field::Grace.key()] = shorter.into());
    let heeded = !case.pod().template.ends_with(case.subject.container);
    let evidence = format!("The stop of {} began at {condemned}. SIGKILL follows at {until}.", case.pod().name);
    let title = format!("Restart of {name} waits for a long grace period");
    let diagnosis = Diagnosis::new(Cause::StuckTerminating, Certainty::Confirmed, title, &[&happens, why, &wait]);
    let diagnosis =
        Diagnosis { until: Some(until), probe: Some(kind), ..diagnosis.about(case.name()).since(condemned) };
    Some(diagnosis.citing([evidence]).fixed_by(fix.filter(|_| shorter < grace && heeded)))
}
