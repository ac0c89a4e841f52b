//! The workload is failing, and the evidence supports no cause. Saying nothing would read as "no problem".

use crate::Evidence;
use crate::diagnose::{Cause, Certainty, Diagnosis};
use crate::status::{Condition, PodAssessment};
use crate::text::words;

pub(crate) fn diagnose(evidence: &Evidence<'_>, assessed: &[PodAssessment]) -> Diagnosis {
    let is_down = |assessed: &PodAssessment| matches!(assessed.condition, Condition::Unready | Condition::Condemned);
    let down = evidence.pods().iter().zip(assessed).filter(|(_, assessed)| is_down(assessed));
    let down: Vec<&str> = down.map(|(observed, _)| observed.pod.name.as_str()).collect();
    let wanted = evidence.wanted;
    let present = evidence.count(|observed| observed.pod.is_active());
    let counts = format!("Pods wanted: {wanted}. Present: {present}. Ready: {}.", evidence.serving());
    let diagnosis = match down.iter().min() {
        Some(pod) => {
            let happens =
                format!("The pod {} is not working, and its status and events do not say why.", words::code(pod));
            let command = evidence.cluster_flags.kubectl(&evidence.workload.key.namespace, &["describe", "pod", pod]);
            let found = Diagnosis::new(
                Cause::Unknown,
                Certainty::Possible,
                "Pod fails, and the cause is not known",
                &[&happens],
            );
            let pods = u32::try_from(down.len()).unwrap_or(u32::MAX);
            Diagnosis { pod: Some((*pod).to_owned()), pods, ..found }
                .advising(&format!("Run {}.", words::code(&command)))
        }
        None => {
            let source = evidence.workload.source();
            let happens = match present {
                0 => "The workload has no pod, and no event says why.".to_owned(),
                _ => format!("The workload has only {present} of its {wanted} pods, and no event says why."),
            };
            let why = "The controller may not be running, or it may be waiting for something.";
            let command = evidence
                .cluster_flags
                .kubectl(&source.namespace, &["describe", &source.kind.kubectl_name(), &source.name]);
            let found = Diagnosis::new(
                Cause::Unknown,
                Certainty::Possible,
                "Pods are missing, and the cause is not known",
                &[&happens, why],
            );
            let advice = format!(
                "Read the status of the {} with {}. Then read its controller's log.",
                source.kind.title(),
                words::code(&command)
            );
            Diagnosis { pods: wanted.saturating_sub(present), ..found }.since(evidence.short_since).advising(&advice)
        }
    };
    diagnosis.citing([counts])
}
