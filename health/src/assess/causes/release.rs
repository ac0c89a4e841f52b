//! Adjusts a diagnosis by comparing the failing pod with the other revisions of its workload.

use super::Diagnosis;
use crate::model::workload::Strategy;
use crate::text::words;
use crate::{Evidence, ObservedPod, redact};

pub(crate) fn weigh(diagnosis: &mut Diagnosis, evidence: &Evidence<'_>, failing: &ObservedPod<'_>) {
    if failing.outdated {
        diagnosis.summary.push_str(" This happens in pods from an older template.");
        diagnosis.evidence.push(format!("{} was made from an older template.", failing.pod.name));
        return;
    }
    let Some(new) = diagnosis.container.as_deref().and_then(|name| failing.pod.template.container(name)) else {
        return;
    };
    let serving = evidence.pods().iter().filter(|observed| observed.outdated && observed.pod.is_serving());
    let mut older = serving.filter_map(|observed| observed.pod.template.container(&new.name));
    let Some(old) = older.find(|old| old.image != new.image) else { return };
    let key = &evidence.workload.key;
    let target = format!("{}/{}", key.kind.slug(), key.name);
    let keeps_revisions = !key.kind.is_custom()
        && matches!(evidence.workload.strategy, Strategy::Rolling { .. } | Strategy::Ordinal { .. });
    diagnosis.rollback =
        keeps_revisions.then(|| evidence.cluster_flags.kubectl(&key.namespace, &["rollout", "undo", &target]));
    let old = words::code(&redact::text(&old.image));
    let new = redact::text(&new.image);
    diagnosis.summary =
        format!("The new release may be at fault, because pods with {old} are still ready. {}", diagnosis.summary);
    let advice =
        if diagnosis.rollback.is_some() { "Consider a rollback." } else { "Consider going back to the older image." };
    diagnosis.advice = Some(words::sentences(&[advice, diagnosis.advice.as_deref().unwrap_or_default()]));
    diagnosis.evidence.push(format!("{} runs {new}.", failing.pod.name));
    diagnosis.cure.take_if(|_| diagnosis.cause.facts().cure_loosens_probe);
}
