//! Tells an investigation which probes of a pod fail, and what is still open about each.

use super::facts::{Case, ProbeFacts, Stage};
use super::troubles::{self, Trouble};
use super::{Cause, choose};
use crate::model::symptom::Symptom;
use crate::status::assess_pod;
use crate::time::Clock;
use crate::{Evidence, Field, ObservedPod, ProbeKind, Time};

#[derive(Clone, Debug)]
pub(crate) struct FailingProbe {
    pub(crate) container: String,
    pub(crate) kind: ProbeKind,
    /// What the kubelet gets.
    pub(crate) symptom: Symptom,
    /// A probe that has passed has the right port, path and protocol.
    pub(crate) has_passed: bool,
    /// Whether the kills may come before the server has opened all of its ports.
    pub(crate) may_start_slowly: bool,
    /// Whether another probe passes over the network, which shows that the kubelet can reach the pod.
    pub(crate) is_reached: bool,
    /// Whether the probe's port belongs to another container of the pod.
    pub(crate) asks_neighbour: bool,
    /// The probes that restart the container for a check that may need another service.
    pub(crate) dependent: Vec<Field>,
}

/// Earlier checks are left out, so that an investigation always begins with what the kubelet reports.
pub(crate) fn failing_probes(evidence: &Evidence<'_>, observed: &ObservedPod<'_>, now: Time) -> Vec<FailingProbe> {
    let evidence = &Evidence { investigations: Vec::new(), ..evidence.clone() };
    let clock = &Clock::at(now);
    let troubles = troubles::of_pod(evidence, observed, &assess_pod(observed, clock), clock);
    let mut found: Vec<FailingProbe> = Vec::new();
    for trouble in &troubles {
        let probes = match trouble {
            Trouble::Probe(facts) => vec![FailingProbe::of(facts)],
            // A diagnosis can name a probe that never runs, or one that several containers share.
            Trouble::Other(diagnosis) => {
                let template = &observed.pod.template;
                let named = diagnosis.container.as_deref().and_then(|name| template.container(name));
                let suspected = named.map_or_else(|| template.sharing_readiness(), |container| vec![container]);
                let subjects = observed.containers().filter(|subject| suspected.contains(&subject.container));
                let facts =
                    |subject| ProbeFacts::new(Case::new(evidence, subject, clock), diagnosis.probe?, Stage::Failing);
                subjects.filter_map(facts).map(|facts| FailingProbe::of(&facts)).collect()
            }
        };
        for probe in probes {
            // The checks of one probe cover the others that fail in the same way.
            let covers = |known: &FailingProbe| {
                known.container == probe.container && (known.kind == probe.kind || known.symptom == probe.symptom)
            };
            if !found.iter().any(covers) {
                found.push(probe);
            }
        }
    }
    found
}

impl FailingProbe {
    fn of(facts: &ProbeFacts<'_>) -> FailingProbe {
        let subject = facts.case.subject;
        let may_need_service = facts.symptom.is_answer()
            && choose::survivors(facts).iter().any(|claim| claim.cause == Some(Cause::LivenessDependency));
        let readiness_port = subject.container.probe(ProbeKind::Readiness).and_then(|probe| probe.handler.port());
        FailingProbe {
            container: facts.case.name().to_owned(),
            kind: facts.kind,
            symptom: facts.intermittence().map_or(facts.symptom, |intermittence| intermittence.symptom),
            has_passed: facts.has_passed || may_need_service,
            may_start_slowly: facts.may_start_slowly() && !facts.has_had_more_time(),
            is_reached: subject.status.is_some_and(|status| status.ready) && readiness_port.is_some(),
            asks_neighbour: facts.port.owner.is_some(),
            dependent: if may_need_service { facts.fields_that_restart() } else { Vec::new() },
        }
    }
}
