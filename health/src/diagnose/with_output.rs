//! Adds the program's own words to a diagnosis that no hypothesis competes for: an exit, a hook or an init container.

use super::facts::{Output, Speaker};
use super::{Cause, Certainty, Diagnosis};
use crate::clues::ClueKind;
use crate::model::event::Signal;
use crate::model::pod::Exit;
use crate::record::logs::LogEnd;
use crate::text::words;
use crate::{Evidence, ObservedPod, ProbeKind, Time};

const READ_LOG: &str = "Read the log from before the exit.";
/// The kubelet backs off from the second restart on.
const CRASH_LOOP_RESTARTS: u32 = 2;

/// This is done once for all pods that fail alike, because only one of them is read.
pub(super) fn add<'a>(diagnosis: Diagnosis, evidence: &'a Evidence<'a>, observed: &ObservedPod<'a>) -> Diagnosis {
    let pod = observed.pod;
    let Some(status) = diagnosis.container.as_deref().and_then(|name| pod.status(name)) else { return diagnosis };
    let speaker = Speaker { evidence, pod, status };
    let since = diagnosis.since.unwrap_or(pod.created);
    let exited = |exit: &Exit, at: Time| LogEnd::Exited { code: exit.code, at };
    let killed = |_: &Exit, at: Time| LogEnd::Killed { at };
    let output = |own, log| speaker.output(Vec::from_iter(own), log, since, since);
    match diagnosis.cause {
        Cause::ProcessExited => {
            // An exit that something else has caused, or that is no failure, need not follow an error.
            let is_own_failure = status.last_exit().is_some_and(|exit| exit.code != 0 && !Exit::is_signal(exit.code));
            let log = if is_own_failure { speaker.last_log(exited, None) } else { speaker.last_log(killed, None) };
            of_exit(diagnosis, &output(speaker.termination_message(), log), observed)
        }
        Cause::OutOfMemory if status.last_exit().is_some_and(|exit| exit.is_out_of_memory()) => {
            of_memory_kill(diagnosis, output(None, speaker.last_log(killed, None)))
        }
        Cause::PoststartFailed => of_hook(diagnosis, &output(speaker.hook_output(), speaker.last_log(killed, None))),
        Cause::NotStarted if status.running_since().is_some() => {
            of_init_container(diagnosis, &output(None, speaker.running_log(LogEnd::Running, None)))
        }
        _ => diagnosis,
    }
}

/// A log alone makes its explanation likely. It takes the cluster's agreement to confirm it.
fn explained(diagnosis: Diagnosis, output: &Output<'_>) -> Diagnosis {
    let Some(reason) = output.reason() else { return diagnosis };
    let (certainty, reason) = match output.broken_hop() {
        Some(_) => (Certainty::Confirmed, format!("{}.", words::capitalised(&reason))),
        None => (Certainty::Likely, format!("Most likely, {reason}.")),
    };
    let title = output.meaning().map(|meaning| words::capitalised(&meaning));
    let title = title.or_else(|| Some(format!("{}: {}", diagnosis.title, output.gist()?))).unwrap_or_default();
    let advice = words::sentences(&[&output.remedy(), diagnosis.advice.as_deref().unwrap_or_default()]);
    Diagnosis { title, certainty, ..diagnosis }.adding(&reason).adding(&output.grounds()).advising(&advice)
}

fn of_exit(diagnosis: Diagnosis, output: &Output<'_>, observed: &ObservedPod<'_>) -> Diagnosis {
    let Some(speaker) = output.speaker else { return diagnosis };
    let has_finished = speaker.status.last_exit().is_some_and(|exit| exit.code == 0);
    let read_log = if has_finished && diagnosis.certainty == Certainty::Confirmed { "" } else { READ_LOG };
    // A script can end with code 0 after its server has failed. It was then not meant to finish.
    let own = diagnosis.advice.as_deref().filter(|_| !has_finished || output.error().is_none()).unwrap_or_default();
    let advice = words::sentences(&[output.unless_log_is_read(read_log), own]);
    let mut diagnosis = explained(diagnosis.advising(&advice), output).adding(&lock_of_kill(output, observed));
    let is_looping = speaker.status.restarts >= CRASH_LOOP_RESTARTS && !speaker.status.ready && speaker.pod.is_active();
    if let Some(meaning) = output.meaning().filter(|_| is_looping && output.broken_hop().is_none()) {
        diagnosis.title = format!("`CrashLoopBackOff`: {meaning}");
    }
    diagnosis.adding(&output.silence(true)).quoting(output)
}

fn lock_of_kill(output: &Output<'_>, observed: &ObservedPod<'_>) -> String {
    let lock = output.error().filter(|error| error.fault.kind == ClueKind::Lock);
    let container = output.speaker.map(|speaker| speaker.status.name.as_str());
    let has_killed = |kind: &ProbeKind| {
        observed.events.iter().any(|it| it.signal == Signal::Condemned(*kind) && it.container.as_deref() == container)
    };
    let Some((lock, kind)) = lock.zip(ProbeKind::ALL.into_iter().find(has_killed)) else { return String::new() };
    format!("The kill by the {} may have left the {} behind.", kind.field().label(), lock.lock())
}

/// The kernel's word stands. Only an error about memory adds to it.
fn of_memory_kill(diagnosis: Diagnosis, mut output: Output<'_>) -> Diagnosis {
    output.quotes.retain(|quote| quote.fault.kind == ClueKind::Heap);
    output.trail.clear();
    diagnosis.quoting(&output)
}

fn of_hook(mut diagnosis: Diagnosis, output: &Output<'_>) -> Diagnosis {
    diagnosis.leads.awaits_hook_output =
        output.speaker.is_some_and(|it| it.status.hook_output.is_none() && it.pod.is_active());
    let Some(error) = output.error() else {
        return diagnosis.adding(&output.silence(false)).quoting(output);
    };
    let meaning = output.meaning().or_else(|| output.gist()).unwrap_or_default();
    let title = format!("{}: {meaning}", diagnosis.title);
    // The advice to wait for the server is right only for a hook that could not connect to it.
    let calls_own_server = error.fault.kind == ClueKind::Refused && error.peer_address().is_none();
    let advice = if calls_own_server { diagnosis.advice.clone().unwrap_or_default() } else { output.remedy() };
    let certainty =
        if error.source.is_log() { Certainty::Likely.min(diagnosis.certainty) } else { diagnosis.certainty };
    Diagnosis { title, certainty, ..diagnosis }.adding(&output.grounds()).advising(&advice).quoting(output)
}

fn of_init_container(diagnosis: Diagnosis, output: &Output<'_>) -> Diagnosis {
    explained(diagnosis, output).adding(&output.silence(true)).quoting(output)
}
