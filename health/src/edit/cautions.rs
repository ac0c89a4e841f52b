//! Lists the warnings about a valid edit: how the workload's owner will treat it, and what is easy to miss.

use serde_json::Value;

use crate::model::limits::is_unset;
use crate::{Change, Field, Setting, Workload};

const ARGUMENTS_CHECKED: usize = 100;

pub fn cautions(workload: &Workload, changes: &[Change]) -> Vec<String> {
    if changes.is_empty() {
        return Vec::new();
    }
    let source = workload.source();
    let controlled = workload.reconciler().map(|owner| {
        let verb = if workload.owner.is_some() { "controls" } else { "owns" };
        format!(
            "The {} {} {verb} this {}, and may undo the change at once. To keep it, change that {0} instead.",
            owner.kind_name,
            owner.name,
            source.kind.title()
        )
    });
    let of_owner = workload.origin.iter().flat_map(|origin| origin.cautions.iter().cloned());
    let of_changes =
        changes.iter().flat_map(|change| of_change(workload, change).into_iter().chain(line_break(change)));
    controlled.into_iter().chain(of_owner).chain(of_changes).collect()
}

/// Warns about an argument that ends with a line break. The form trims it, but the API stores what it is given. A line
/// break after a shell script is harmless.
fn line_break(change: &Change) -> Option<String> {
    let stored = change.from["exec"]["command"].as_array();
    let is_stray = |argument: &Value| {
        let is_word = |text: &str| !text.trim().contains(char::is_whitespace);
        argument.as_str().is_some_and(|text| text.ends_with(['\n', '\r']) && is_word(text))
            && stored.is_none_or(|stored| !stored.contains(argument))
    };
    let place = change.to["exec"]["command"].as_array()?.iter().take(ARGUMENTS_CHECKED).position(is_stray)?;
    let argument = if place == 0 { "The program".to_owned() } else { format!("Argument {place}") };
    Some(format!("{argument} of the {} ends with a line break, which is part of its text.", change.subject()))
}

fn of_change(workload: &Workload, change: &Change) -> Option<String> {
    let container = workload.template.container(change.container.as_deref()?)?;
    let owner = workload.key.kind.title();
    let label = change.field.label();
    let has_default_port = container.default_port.is_some();
    let lacks_port = |handler: &&str| change.to[*handler].is_object() && is_unset(&change.to[*handler]["port"]);
    if change.to.is_null() {
        let comes_back = container.injected.iter().any(|(field, _)| *field == change.field)
            || (has_default_port && change.field == Field::ReadinessProbe);
        comes_back.then(|| format!("Without a {label} of its own, this {owner} gets a default one in its place."))
    } else if Setting::from_value(&change.to).and_then(|to| container.rewritten(change.field, &to)).is_some() {
        container
            .default_port
            .map(|port| format!("By default, Knative replaces the port of this {label} with the serving port, {port}."))
    } else {
        let unfilled = has_default_port
            && change.field == Field::StartupProbe
            && ["httpGet", "tcpSocket", "grpc"].iter().any(lacks_port);
        unfilled.then(|| format!("A {owner} may not fill in the port of a startup probe. Give it a number."))
    }
}
