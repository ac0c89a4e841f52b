//! What the owner of a workload will make of an edit.

use super::Change;
use crate::limits::is_unset;
use crate::{Field, Workload};

pub fn cautions(workload: &Workload, changes: &[Change]) -> Vec<String> {
    if changes.is_empty() {
        return Vec::new();
    }
    let source = workload.source();
    let controlled = workload.owner.as_ref().map(|owner| {
        format!(
            "The {} {} controls this {}, and may undo the change at once. To keep it, change that {0} instead.",
            owner.kind_name,
            owner.name,
            source.kind.title()
        )
    });
    let of_owner = workload.origin.iter().flat_map(|origin| origin.cautions.iter().cloned());
    controlled.into_iter().chain(of_owner).chain(changes.iter().filter_map(|it| of_change(workload, it))).collect()
}

fn of_change(workload: &Workload, change: &Change) -> Option<String> {
    let container = workload.template.container(change.container.as_deref()?)?;
    let (owner, label) = (workload.key.kind.title(), change.field.label());
    let has_default_port = container.default_port.is_some();
    let lacks_port = |handler: &&str| change.to[*handler].is_object() && is_unset(&change.to[*handler]["port"]);
    if change.to.is_null() {
        let comes_back = container.injected.iter().any(|(field, _)| *field == change.field)
            || (has_default_port && change.field == Field::ReadinessProbe);
        comes_back.then(|| format!("Without a {label} of its own, this {owner} gets a default one in its place."))
    } else {
        let unfilled = has_default_port
            && change.field == Field::StartupProbe
            && ["httpGet", "tcpSocket", "grpc"].iter().any(lacks_port);
        unfilled.then(|| format!("A {owner} may not fill in the port of a startup probe. Give it a number."))
    }
}
