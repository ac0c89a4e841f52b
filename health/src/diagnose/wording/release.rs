//! Says how the failing pod stands to the other revisions of its workload.

use crate::diagnose::Diagnosis;
use crate::diagnose::facts::older_release;
use crate::model::workload::Strategy;
use crate::text::words;
use crate::{Evidence, ObservedPod, redact};

pub(crate) fn with_release(diagnosis: Diagnosis, evidence: &Evidence<'_>, failing: &ObservedPod<'_>) -> Diagnosis {
    if failing.outdated {
        let line = format!("{} was made from an older template.", failing.pod.name);
        return diagnosis.adding("This happens in pods from an older template.").citing([line]);
    }
    let both = |name: &str| failing.pod.template.container(name).zip(older_release(evidence, failing, name));
    let Some((new, old)) = diagnosis.container.as_deref().and_then(both) else { return diagnosis };
    let key = &evidence.workload.key;
    let target = format!("{}/{}", key.kind.slug(), key.name);
    let keeps_revisions = !key.kind.is_custom()
        && matches!(evidence.workload.strategy, Strategy::Rolling { .. } | Strategy::Ordinal { .. });
    let rollback =
        keeps_revisions.then(|| evidence.cluster_flags.kubectl(&key.namespace, &["rollout", "undo", &target]));
    let advice = if keeps_revisions { "Consider a rollback." } else { "Consider going back to the older image." };
    let advice = words::sentences(&[advice, diagnosis.advice.as_deref().unwrap_or_default()]);
    let old = words::code(&redact::text(&old.image));
    (Diagnosis { rollback, ..diagnosis }.advising(&advice))
        .after(&format!("The new release may be at fault, because pods with {old} are still ready."))
        .citing([format!("{} runs {}.", failing.pod.name, redact::text(&new.image))])
}
