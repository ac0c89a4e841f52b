//! Says what a recommendation could not check. Settings are called sound only if this says nothing.

use super::{Measurements, Recommendation};
use crate::model::handler::TCP_CAVEAT;
use crate::rules::RuleInput;
use crate::text::words;
use crate::{Container, ProbeKind};

/// `subject` has the settings as they are after the changes of `made`.
pub(super) fn notes(subject: &RuleInput, measured: &Measurements, made: &Recommendation) -> Vec<String> {
    let mut notes = Vec::new();
    for unowned in &made.unowned_ports {
        notes.push(format!(
            "{} Choose the container to get its probes and its hook. In the API, add `portOwner={}:CONTAINER`.",
            unowned.describe(),
            unowned.port
        ));
    }
    notes.extend(measured.endpoints.iter().filter_map(|found| found.note()));
    let is_server = !subject.runs_to_completion();
    if is_server && subject.behind_service.is_none() {
        notes.push("The Services cannot be read, so it was not checked which ports get requests.".to_owned());
    }
    if is_server && notes.is_empty() && !subject.template.containers.iter().any(Container::has_probe) {
        notes.push("No container has a probe, and none could be proposed. Nothing notices a hang.".to_owned());
    }
    for container in &subject.template.containers {
        let is_old_tcp = |kind: &ProbeKind| {
            let is_proposed = made.changes.iter().any(|change| {
                change.container.as_ref() == Some(&container.name)
                    && change.field == kind.field()
                    && change.brings_tcp_check()
            });
            !is_proposed && container.has_tcp_probe(*kind)
        };
        let kinds = [ProbeKind::Liveness, ProbeKind::Readiness].into_iter().filter(is_old_tcp);
        let labels = words::list(kinds.map(|kind| format!("the {}", kind.field().label())));
        if !labels.is_empty() {
            notes.push(format!(
                "Container {} uses a TCP check for {labels}. {TCP_CAVEAT}",
                words::code(&container.name)
            ));
        }
    }
    if !measured.has_ready_pod && measured.diagnoses.is_empty() && notes.is_empty() {
        notes.push("No pod with the stored settings is ready, so they were not seen to work.".to_owned());
    }
    notes
}
