//! Deleted pods used their whole grace period and were killed, and nothing that decides this has changed since.

use crate::clues::{ClueKind, Reading};
use crate::diagnose::fix::{MAX_FIXABLE_SLEEP, longer_grace};
use crate::diagnose::{Cause, Certainty, Clue, ClueSource, Diagnosis};
use crate::model::launch::FirstProcess;
use crate::record::stops::{Circumstance, ContainerStop, Culprit, Ending, PodStop, STOP_LIFETIME};
use crate::text::words;
use crate::time::Clock;
use crate::{Evidence, Seconds, redact};

/// After a hook that it had to abandon, the kubelet waits this many seconds more before SIGKILL.
const OVERRUN: Seconds = Seconds(2);
const CITED_STOPS: usize = 3;
const HANDLE_SIGNAL: &str = "Make sure that the first process of the container handles the stop signal. If it is a \
    script, end it with `exec`. If the app needs more time, raise the grace period.";

type Stop<'a> = (&'a PodStop, &'a ContainerStop);

pub(crate) fn diagnose(evidence: &Evidence<'_>, clock: &Clock) -> Vec<Diagnosis> {
    evidence.stops_by_container().into_values().filter_map(|stops| of_container(evidence, stops, clock)).collect()
}

fn of_container(evidence: &Evidence<'_>, mut stops: Vec<Stop<'_>>, clock: &Clock) -> Option<Diagnosis> {
    stops.retain(|(_, stop)| stop.ending != Ending::Unknown);
    let is_fault = |&(pod, stop): &Stop<'_>| {
        stop.ending == Ending::Killed && pod.circumstance == Circumstance::Ordinary && !stop.waited_for_others
    };
    let is_current = |&(pod, stop): &Stop<'_>| !evidence.has_changed_since(pod, stop);
    let kills: Vec<Stop<'_>> = stops.iter().copied().filter(is_fault).filter(is_current).collect();
    let &(pod, last) = kills.last()?;
    let grace = pod.grace_seconds;
    let exits = || {
        stops.iter().filter(|stop| stop.1.ending == Ending::Exited && stop.0.circumstance != Circumstance::NeverReady)
    };
    // Pods that stop side by side belong to one rollout, so only a later stop shows that the fault is gone.
    if exits().any(|(later, _)| later.began >= pod.began + grace) || !clock.is_before(pod.began + STOP_LIFETIME) {
        return None;
    }
    let exits = exits().filter(|stop| is_current(stop)).count();
    let name = words::code(&last.name);
    let logged =
        kills.iter().rev().find_map(|(pod, stop)| Some((*pod, evidence.log_of_stop(&pod.pod, &stop.name, pod.began)?)));
    let of_log = logged.and_then(|(_, log)| explain_by_log(last, grace, exits > 0, &log.reading));
    let signal_line = logged.filter(|_| of_log.is_some()).and_then(|(pod, log)| {
        let text = redact::text(log.reading.stop_signal.as_ref()?);
        Some(Clue {
            source: ClueSource::Log,
            kind: ClueKind::Other,
            text,
            pod: pod.pod.clone(),
            container: last.name.clone(),
        })
    });
    let (certainty, why, advice) = of_log.unwrap_or_else(|| explain(last, grace, exits > 0));
    let silence = match logged {
        Some((_, log)) if log.reading.last_line.is_none() => {
            "probescope read the log before the kill. It has no line after the pod was deleted."
        }
        Some((_, log)) if log.reading.stop_signal.is_none() => {
            "probescope read the log before the kill. It goes on, and says nothing of a stop signal."
        }
        _ => "",
    };
    let count = words::killed(kills.len(), kills.len() + exits, grace);
    let sentences = [
        &*count,
        &why,
        silence,
        "SIGKILL cuts off the requests that are still open.",
        "This is reported until a pod stops in time.",
    ];
    let title = format!("{name} is killed when its pod stops");
    let diagnosis = Diagnosis::new(Cause::KilledOnStop, certainty, title, &sentences).about(&last.name);
    let diagnosis = Diagnosis {
        pods: u32::try_from(kills.len()).unwrap_or(u32::MAX),
        clues: Vec::from_iter(signal_line),
        ..diagnosis
    };
    let fix = match last.culprit(grace) {
        Culprit::LongHook(sleep) => longer_grace(evidence.workload, sleep),
        _ => None,
    };
    Some(
        (diagnosis.since(kills.first().map(|(pod, _)| pod.began)))
            .advising(if fix.is_some() { "" } else { advice })
            .citing(kills.iter().rev().take(CITED_STOPS).map(evidence_line))
            .fixed_by(fix),
    )
}

/// As [`explain`], if the log shows that the stop signal arrived.
fn explain_by_log(
    stop: &ContainerStop,
    grace: Seconds,
    others_exited: bool,
    log: &Reading,
) -> Option<(Certainty, String, &'static str)> {
    if log.stop_signal.is_none() || matches!(stop.culprit(grace), Culprit::LongHook(_)) {
        return None;
    }
    let (why, advice) = match others_exited || log.last_line != log.stop_signal {
        true => (
            "The log shows that the stop signal arrives. The shutdown then does not finish in time.",
            "Give the app's own shutdown a time limit that is shorter than the grace period. Raise the grace period only if the shutdown would finish.",
        ),
        false => (
            "The log shows that the stop signal arrives. After that line, the process writes nothing and does not exit.",
            "Find the thread, task or connection that keeps the process alive after the signal. A longer grace period helps only if that would end by itself.",
        ),
    };
    Some((Certainty::Likely, why.to_owned(), advice))
}

/// Returns how sure the explanation is, the explanation, and the advice.
fn explain(stop: &ContainerStop, grace: Seconds, others_exited: bool) -> (Certainty, String, &'static str) {
    let has_open_hook = stop.pre_stop.is_some_and(|hook| !hook.exact);
    let (certainty, why, advice) = match stop.culprit(grace) {
        Culprit::DeafShell => (
            Certainty::Likely,
            "The command starts a shell as the first process. The shell gets the stop signal, and does not pass it on.",
            "Start the app with `exec` in the command, so that it replaces the shell. A longer grace period does not help.",
        ),
        Culprit::LongHook(sleep) => {
            let left = words::seconds((grace - sleep).max(OVERRUN));
            let sleeps = if sleep > MAX_FIXABLE_SLEEP {
                "never ends".to_owned()
            } else {
                format!("sleeps for {}", words::seconds(sleep))
            };
            let why = format!("The preStop hook {sleeps}, so the process has only {left} to exit.");
            return (
                Certainty::Likely,
                why,
                "Make the preStop hook shorter than the grace period, by the time that the app needs to exit.",
            );
        }
        Culprit::Unknown if has_open_hook && stop.seconds >= Some(grace + OVERRUN) => (
            Certainty::Likely,
            "The kill came late, as it does when the preStop hook has not ended.",
            "Find out what the preStop hook waits for, and give it a time limit.",
        ),
        Culprit::Unknown if has_open_hook => (
            Certainty::Possible,
            "Either the preStop hook takes most of that time, or the app ignores the stop signal, or it is too slow to exit.",
            "Check how long the preStop hook takes. Then make sure that the first process of the container handles the stop signal.",
        ),
        Culprit::Unknown if others_exited => (
            Certainty::Likely,
            "Other pods exited in time, so the app gets the stop signal, but is sometimes too slow.",
            "Give the app's own shutdown a time limit that is shorter than the grace period, or raise the grace period.",
        ),
        Culprit::Unknown if stop.first_process == FirstProcess::ShellOrLastCommand => (
            Certainty::Possible,
            "Either the app ignores the stop signal, or it is too slow to exit, or the shell keeps the signal. dash keeps it, but bash and BusyBox replace themselves with the last command.",
            "Put `exec` before the last command, which rules the shell out. Then make sure that the app handles the stop signal. If it needs more time, raise the grace period.",
        ),
        Culprit::Unknown if stop.first_process == FirstProcess::TrappingShell => (
            Certainty::Possible,
            "The command's script has a `trap`. Either the app is too slow to exit, or the trap does not stop it.",
            "A shell runs a trap only between commands, so start the app with `&` and then `wait`. If the app needs more time, raise the grace period.",
        ),
        Culprit::Unknown => (
            Certainty::Possible,
            "Either the stop signal does not reach the app, or the app ignores it, or it is too slow to exit.",
            HANDLE_SIGNAL,
        ),
    };
    (certainty, why.to_owned(), advice)
}

fn evidence_line((pod, stop): &Stop<'_>) -> String {
    format!(
        "{} was deleted at {}, with a grace period of {}. {} exited with code {} after {}.",
        pod.pod,
        pod.began,
        words::seconds(pod.grace_seconds),
        stop.name,
        stop.exit_code.unwrap_or_default(),
        words::seconds(stop.seconds.unwrap_or_default())
    )
}
