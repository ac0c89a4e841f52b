//! Decides which causes the evidence about one pod supports. The last exit of a container is examined before its
//! probes, because a container that crashes also fails its probes.

use super::case::{self, Case, SETTLED, START_UP_TOLERANCE_SECONDS};
use super::failure::{Failure, Stage};
use super::symptom::Symptom;
use super::{
    Diagnosis, bad_status, command_failed, command_not_found, connection_refused, flapping, killed_while_starting,
    liveness_dependency, near_miss, node_problem, not_started, out_of_memory, poststart_failed, poststart_running,
    probe_failing, probe_timeout, process_exited, readiness_gate, stuck_terminating, unknown_port_name, wrong_protocol,
    wrong_scheme,
};
use crate::assess::state::Kill;
use crate::assess::{self, Condition, PodAssessment};
use crate::model::field::PerProbe;
use crate::model::pod::{ContainerStatus, RunState};
use crate::text::words;
use crate::time::Clock;
use crate::{Evidence, ObservedPod, ProbeKind, ProbeState, ProbeStatus};

pub(crate) fn pod(
    evidence: &Evidence<'_>,
    observed: &ObservedPod<'_>,
    assessed: &PodAssessment,
    clock: &Clock,
) -> Vec<Diagnosis> {
    let pod = observed.pod;
    if let Some(found) = node_problem::diagnose(pod)
        .or_else(|| not_started::unscheduled(pod, clock))
        .or_else(|| out_of_memory::of_sandbox(observed))
        .or_else(|| not_started::of_sandbox(observed, clock))
    {
        return vec![found];
    }
    let mut found = Vec::new();
    for status in pod.statuses.iter().filter(|status| pod.template.container(&status.name).is_none()) {
        let exit = status.last_exit().filter(|exit| exit.code != 0 && !status.ready);
        found.extend(cannot_start(observed, status).or_else(|| {
            out_of_memory::diagnose(pod, status, exit?).or_else(|| Some(process_exited::diagnose(pod, status, exit?)))
        }));
    }
    // The kubelet stops the sidecars of a failed pod, so their exits are not a problem of their own.
    let subjects = observed.subjects().zip(&assessed.probes);
    for (subject, probes) in subjects.filter(|(subject, _)| !(subject.container.sidecar && pod.is_finished())) {
        found.extend(container(Case::new(evidence, subject, clock), probes));
    }
    if found.is_empty() && assessed.condition == Condition::Unready {
        found.extend(
            probe_failing::of_several_containers(observed)
                .or_else(|| readiness_gate::diagnose(pod))
                .or_else(|| not_started::held_up(observed)),
        );
    }
    found
}

fn cannot_start(observed: &ObservedPod<'_>, status: &ContainerStatus) -> Option<Diagnosis> {
    out_of_memory::at_start(observed, status).or_else(|| not_started::refused(observed, status))
}

fn container(case: Case<'_>, probes: &PerProbe<ProbeStatus>) -> Vec<Diagnosis> {
    let Some(status) = case.subject.status else { return Vec::new() };
    if let Some(found) = cannot_start(case.subject.observed, status)
        .or_else(|| poststart_failed::diagnose(&case, status))
        .or_else(|| poststart_running::diagnose(&case, status))
    {
        return vec![found];
    }
    let mut found = Vec::from_iter(unknown_port_name::diagnose(&case, status));
    let condemned = |kind| Some((kind, case.subject.condemned_at(kind, case.clock)?));
    if let Some((kind, at)) = ProbeKind::ALL.into_iter().find_map(condemned) {
        found.extend(Failure::new(case, kind, Stage::Killing { recorded: true }).map(explain));
        found.extend(stuck_terminating::diagnose(&case, kind, at));
    } else if let Some(ending) = last_ending(case, status, probes) {
        found.push(ending);
    } else if status.running_since().is_some() {
        for (kind, probe) in probes.iter() {
            let intermittent = match kind {
                ProbeKind::Readiness => flapping::diagnose(&case, status),
                ProbeKind::Liveness => near_miss::diagnose(&case, status),
                ProbeKind::Startup => None,
            };
            let diagnosis = intermittent.or_else(|| failure(case, status, kind, probe).map(explain));
            // Two probes with the same fault give one diagnosis, so that the pod is counted once.
            found.extend(diagnosis.filter(|new| found.iter().all(|known| known.cause != new.cause)));
        }
    }
    found
}

fn last_ending(case: Case<'_>, status: &ContainerStatus, probes: &PerProbe<ProbeStatus>) -> Option<Diagnosis> {
    let pod = case.pod();
    if let Some(found) = kill_not_outlived(case, status, probes) {
        return Some(found);
    }
    let exit = case::unsettled_exit(pod, status, case.clock);
    if let Some(kill) =
        case.subject.last_run_kill().filter(|kill| exit.is_some() || may_kill_again(case, status, *kill))
    {
        let passes_now = probes.get(kill.by).is_some_and(|probe| probe.state == ProbeState::Passing);
        let mended = passes_now && (kill.by == ProbeKind::Startup || status.restarts < 2);
        let stage = Stage::Killing { recorded: kill.recorded };
        return Failure::new(case, kill.by, stage).filter(|_| !mended).map(explain);
    }
    let exit = exit?;
    let is_done = exit.code == 0 && matches!(status.state, RunState::Exited(_)) && status.restarts == 0;
    let is_done = is_done || pod.has_finished(case.subject.container);
    out_of_memory::diagnose(pod, status, exit)
        .or_else(|| (!is_done).then(|| process_exited::of_probed(&case, status, exit)))
}

/// Returns whether a kill still matters when its exit is not known. It does until the new life has outlasted the probe.
fn may_kill_again(case: Case<'_>, status: &ContainerStatus, kill: Kill) -> bool {
    let Some(probe) = case.subject.container.probe(kill.by).filter(|_| status.last_exit().is_none()) else {
        return false;
    };
    status.running_since().is_none_or(|started| case.clock.is_before(started + case.subject.longest_doomed_run(probe)))
}

/// Reports that liveness killed the first instance of a container after it had started successfully. The second
/// instance proves nothing until it has run as long as the first.
fn kill_not_outlived(case: Case<'_>, status: &ContainerStatus, probes: &PerProbe<ProbeStatus>) -> Option<Diagnosis> {
    const KIND: ProbeKind = ProbeKind::Liveness;
    let (started, length) = status.running_since().zip(status.last_exit()?.length())?;
    let is_first = status.restarts == 1 && (START_UP_TOLERANCE_SECONDS / 2 + 1..=SETTLED).contains(&length);
    let looks_well = status.ready && probes.get(KIND).is_some_and(|probe| probe.state >= ProbeState::NoFailureSeen);
    if !is_first || !looks_well || case.subject.last_run_kill() != Some(Kill { by: KIND, recorded: true }) {
        return None;
    }
    let failure = Failure::new(case, KIND, Stage::Killing { recorded: true })?;
    let had_come_up = failure.had_come_up() && case.clock.is_before(started + length);
    let found = had_come_up.then(|| explain(failure))?;
    let found = found.adding(&format!("It works again. Last time it failed after {}.", words::age(length)));
    // The probe was right to restart a container that hung once, so no fix is offered.
    Some(found.cured_by(None))
}

/// Returns the failure of a running container's probe, if the probe has failed for long enough to be reported.
fn failure<'a>(case: Case<'a>, status: &ContainerStatus, kind: ProbeKind, now: &ProbeStatus) -> Option<Failure<'a>> {
    let subject = case.subject;
    let clock = case.clock;
    let (probe, started) = subject.container.probe(kind).zip(status.running_since())?;
    if now.state > ProbeState::Errored || subject.container.unknown_port_name(probe).is_some() {
        return None;
    }
    let since = now.since.unwrap_or(started);
    let has_served = status.ready || case.pod().has_been_ready();
    let starting = !has_served && clock.is_before(started + assess::allowance(subject.container, status.started));
    let counting_down = kind == ProbeKind::Liveness && now.state == ProbeState::Failing;
    if (starting || counting_down) && clock.is_before(since + START_UP_TOLERANCE_SECONDS) {
        return None;
    }
    if counting_down && !subject.is_seen_failing(kind, probe, clock) {
        return None;
    }
    Failure::new(case, kind, if starting { Stage::StartingUp } else { Stage::Failing })
        .filter(|failure| !(starting && kind == ProbeKind::Readiness && failure.event.is_none()))
}

fn explain(failure: Failure<'_>) -> Diagnosis {
    let specific = [
        wrong_protocol::diagnose,
        wrong_scheme::diagnose,
        liveness_dependency::diagnose,
        killed_while_starting::diagnose,
    ];
    specific.into_iter().find_map(|diagnose| diagnose(&failure)).unwrap_or_else(|| match failure.symptom {
        Symptom::Refused | Symptom::Unreachable | Symptom::Dropped => connection_refused::diagnose(&failure),
        Symptom::Status(_) | Symptom::BadAnswer | Symptom::Http2Answer | Symptom::WantsClientCertificate => {
            bad_status::diagnose(&failure)
        }
        Symptom::Timeout | Symptom::NoConnection => probe_timeout::diagnose(&failure),
        Symptom::RelayDown => probe_failing::relay_down(&failure),
        Symptom::CannotStart => command_not_found::diagnose(&failure),
        Symptom::NonZeroExit => command_failed::diagnose(&failure),
        Symptom::PlainAnswerToTls | Symptom::TlsAnswerToPlain | Symptom::Unknown => probe_failing::diagnose(&failure),
    })
}
