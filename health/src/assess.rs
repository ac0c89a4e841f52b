//! Puts together all that is derived of a workload: its status, its diagnoses and its findings.

#[cfg(test)]
pub(crate) mod tests;

use crate::model::workload::Failed;
use crate::record::readings::Wanted;
use crate::rules::{self, Findings, Severity};
use crate::status::{self, Condition, PodAssessment};
use crate::time::Clock;
use crate::{Diagnosis, Evidence, Health, ProbeKind, ProbeStatus, Time, diagnose};

/// Logs and metrics are read for this many of a workload's diagnoses, from one pod each.
const MAX_READ_DIAGNOSES: usize = 2;

#[derive(Clone, Debug, PartialEq)]
pub struct Assessment {
    pub health: Health,
    /// The earliest known time of the problem, if the workload is failing or at risk.
    pub since: Option<Time>,
    /// The assessment of each pod, in the same order as the pods in the evidence.
    pub pods: Vec<PodAssessment>,
    /// The diagnoses are sorted, root cause first.
    pub diagnoses: Vec<Diagnosis>,
    pub findings: Findings,
    /// What is worth reading because of the problem, the most useful first.
    pub wanted: Vec<Wanted>,
    /// The next time at which the result could change with no new evidence.
    pub look_again: Option<Time>,
}

impl Assessment {
    /// Returns the status of one probe of one container, for each active pod that has the probe.
    pub(crate) fn probe_statuses<'a>(
        &'a self,
        evidence: &'a Evidence<'_>,
        container: &'a str,
        kind: ProbeKind,
    ) -> impl Iterator<Item = &'a ProbeStatus> {
        let pods = evidence.pods().iter().zip(&self.pods).filter(|(observed, _)| observed.pod.is_active());
        pods.filter_map(move |(observed, assessed)| {
            let position = observed.pod.template.containers.iter().position(|spec| spec.name == container)?;
            assessed.probes.get(position)?.get(kind)
        })
    }
}

pub fn assess(evidence: &Evidence<'_>, now: Time) -> Assessment {
    let clock = Clock::at(now);
    let pods: Vec<_> = evidence.pods().iter().map(|observed| status::assess_pod(observed, &clock)).collect();
    let mut diagnoses = diagnose::diagnose(evidence, &pods, &clock);
    let findings = rules::check(&evidence.for_rules());
    let health = overall_health(evidence, status::health(evidence, &pods, &clock), &diagnoses, &findings);
    if health == Health::Failing && diagnoses.is_empty() {
        diagnoses.push(diagnose::unknown(evidence, &pods));
    }
    let since = since(evidence, health, &pods, diagnoses.first());
    let wanted = wanted(evidence, &diagnoses, &clock);
    Assessment { health, since, pods, diagnoses, findings, wanted, look_again: clock.next_deadline() }
}

fn wanted(evidence: &Evidence<'_>, diagnoses: &[Diagnosis], clock: &Clock) -> Vec<Wanted> {
    let of_diagnoses = diagnoses.iter().map(|found| &found.leads.wanted).filter(|wanted| !wanted.is_empty());
    let mut wanted = Vec::from_iter(diagnose::log_before_kill(evidence, clock));
    wanted.extend(of_diagnoses.take(MAX_READ_DIAGNOSES).flatten().cloned());
    wanted
}

/// `of_pods` is the health that the pods alone show.
fn overall_health(evidence: &Evidence<'_>, of_pods: Health, diagnoses: &[Diagnosis], findings: &Findings) -> Health {
    let serves = evidence.serving() > 0;
    let is_held_up = || diagnoses.iter().any(|found| found.cause.traits().holds_up_replacement);
    let health = match of_pods {
        // The missing pod is not on its way.
        Health::Starting if evidence.is_short_of_pods() && is_held_up() => {
            if serves {
                Health::AtRisk
            } else {
                Health::Failing
            }
        }
        Health::Healthy if !diagnoses.is_empty() || findings.worst() == Some(Severity::Error) => Health::AtRisk,
        health => health,
    };
    let Some((_, failure)) = evidence.owner_failure() else { return health };
    let goes_on = serves || health == Health::Starting || failure.what == Failed::Revision { has_fallback: true };
    health.min(if goes_on { Health::AtRisk } else { Health::Failing })
}

/// Returns the earliest known time of the workload's present problem.
fn since(evidence: &Evidence<'_>, health: Health, pods: &[PodAssessment], leading: Option<&Diagnosis>) -> Option<Time> {
    if health != Health::Failing {
        return leading.filter(|_| health == Health::AtRisk)?.since;
    }
    let of_diagnosis = leading.filter(|found| !found.cause.traits().is_about_past_stop).and_then(|found| found.since);
    let unready = evidence.pods().iter().zip(pods).filter(|(_, assessed)| assessed.condition == Condition::Unready);
    let of_pods = unready.map(|(observed, _)| observed.pod.ready_changed.unwrap_or(observed.pod.created));
    evidence.failing_since.or(of_pods.chain(of_diagnosis).chain(evidence.short_since).min())
}
