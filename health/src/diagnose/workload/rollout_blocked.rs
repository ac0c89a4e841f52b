//! One failing pod holds up the other pods of its workload. This follows the diagnosis of that pod.

use crate::diagnose::{Cause, Certainty, Diagnosis};
use crate::model::workload::Strategy;
use crate::text::words;
use crate::{Evidence, ObservedPod};

pub(crate) fn diagnose(evidence: &Evidence<'_>, found: &[Diagnosis]) -> Option<Diagnosis> {
    let (leading, failing) = found.iter().find_map(|diagnosis| {
        let observed = evidence.pods().iter().find(|observed| Some(&observed.pod.name) == diagnosis.pod.as_ref())?;
        (observed.pod.is_active() && !observed.pod.ready).then_some((diagnosis, observed))
    })?;
    let diagnosis = waits_in_order(evidence, failing).or_else(|| beside_old_pod(evidence, leading, failing))?;
    Some(Diagnosis { pod: leading.pod.clone(), ..diagnosis.since(leading.since) })
}

fn waits_in_order(evidence: &Evidence<'_>, failing: &ObservedPod<'_>) -> Option<Diagnosis> {
    let is_ordered = matches!(evidence.workload.strategy, Strategy::Ordinal { ordered: true, .. });
    let present = evidence.count(|observed| observed.pod.is_active());
    let missing = evidence.wanted.checked_sub(present).filter(|missing| is_ordered && *missing > 0)?;
    let name = words::code(&failing.pod.name);
    let happens =
        format!("The StatefulSet creates its pods in order. It will not create the next pod until {name} is ready.");
    let advice = "If a pod needs its peers to become ready, give it a readiness check that needs no peer. Or create the \
                  StatefulSet again with `podManagementPolicy: Parallel`.";
    let diagnosis =
        Diagnosis::new(Cause::RolloutBlocked, Certainty::Confirmed, format!("Other pods wait for {name}"), &[&happens]);
    let count = format!(
        "{present} of {} exist. The pod management policy is OrderedReady.",
        words::count(evidence.wanted, "pod")
    );
    Some(Diagnosis { pods: missing, ..diagnosis.advising(advice).citing([count]) })
}

fn beside_old_pod(evidence: &Evidence<'_>, leading: &Diagnosis, failing: &ObservedPod<'_>) -> Option<Diagnosis> {
    let new = failing.pod.template.container(leading.container.as_deref()?).filter(|_| !failing.outdated)?;
    let is_alike = |observed: &&ObservedPod<'_>| {
        let old = observed.pod.template.container(&new.name).filter(|_| observed.outdated && observed.pod.is_serving());
        old.is_some_and(|old| old.image == new.image && old.settings == new.settings)
    };
    let old = evidence.pods().iter().filter(is_alike).map(|observed| &observed.pod.name).min()?;
    if evidence.count(|observed| !observed.outdated && observed.pod.is_serving()) > 0 {
        return None;
    }
    let happens = "The rollout waits for a new pod that fails. An old pod with the same image and probes is ready.";
    let why = "Either another part of the template has changed, or the old pod holds something that the new pod needs, \
               such as a lock or a volume.";
    let advice = "Compare the two revisions. If only one pod can run at a time, use the `Recreate` strategy.";
    let diagnosis =
        Diagnosis::new(Cause::RolloutBlocked, Certainty::Possible, "Rollout cannot continue", &[happens, why]);
    Some(diagnosis.advising(advice).citing([format!("{old} is ready, and {} is not.", failing.pod.name)]))
}
