//! Points the findings about a rendered overlay at the base or the patch that sets them.

use health::rules::{self, Finding, Spot, Subject};
use health::view::report::{Entry, Located};
use serde_json::Value;

use super::layers::{Patch, Resource};
use super::{Layers, Overlay};
use crate::repository::file::shown;
use crate::repository::focus::Focus;
use crate::repository::patch::merge_path;
use crate::repository::rendering::Rendering;
use crate::repository::tree::{self, KeyPath};

pub(in crate::repository) fn locate(overlay: &Overlay, rendering: &Rendering, entries: &mut [Entry]) {
    let layers = Layers::read(&overlay.folder, &overlay.namespace);
    let workloads = rendering.workloads(&overlay.namespace);
    for entry in entries {
        let Some(rendered) = workloads.iter().find(|rendered| rendered.workload.key == entry.key) else { continue };
        let Some(resource) = layers.resource(&rendered.workload) else { continue };
        (entry.file, entry.line) = (Some(shown(&resource.file)), Some(resource.source.line));
        let alone =
            rules::check(&Subject { remarks: resource.source.remarks.clone(), ..Subject::of(&resource.workload) });
        for found in &mut entry.findings {
            let finding = found.finding.clone();
            let own = alone.findings.iter().find(|own| own.is_like(&finding) && own.message == finding.message);
            let focus = Focus::of(&finding, rendering, rendered).filter(|_| own.is_none());
            *found = match focus.and_then(|focus| patched_at(resource, &focus)) {
                Some((file, line)) => Located { file: Some(file), line: Some(line), ..Located::new(finding) },
                None => {
                    let spot = own.map_or(Spot::Setting, |own| own.spot.clone());
                    Located { file: entry.file.clone(), ..resource.source.locate(Finding { spot, ..finding }) }
                }
            };
        }
    }
}

/// Returns the last patch that gives the focused value or, if none does, the last one that touches its setting.
/// A container that the base lacks is found in its patch.
fn patched_at(resource: &Resource, focus: &Focus<'_>) -> Option<(String, u32)> {
    let last = |path: &[String]| {
        resource.patches.iter().rev().find_map(|patch| {
            let (own, value) = place_in(patch, focus.object, path)?;
            let agrees = value.is_object() || value == *tree::at(focus.object, path);
            agrees.then(|| (shown(&patch.file.path), line(patch, &own)))
        })
    };
    let added =
        focus.setting.change.container.as_ref().filter(|name| resource.workload.template.container(name).is_none());
    let container = || added.and_then(|_| last(&focus.path[..focus.setting.container_depth]));
    last(&focus.path).or_else(|| last(&focus.setting.path)).or_else(container)
}

/// Returns the place in `patch` that changes `path`, and the value that it has for that path.
fn place_in(patch: &Patch, object: &Value, path: &[String]) -> Option<(KeyPath, Value)> {
    let content = patch.content();
    let Value::Array(operations) = &content else {
        let own = merge_path(&content, object, path).ok()?;
        return tree::get(&content, &own).cloned().map(|value| (own, value));
    };
    operations.iter().enumerate().rev().filter(|(_, operation)| operation["op"] != "test").find_map(
        |(index, operation)| {
            let mut changed = tree::path_of(operation["path"].as_str()?);
            if changed.last().is_some_and(|step| step == "-") && path.len() >= changed.len() {
                let item = &path[..changed.len()];
                changed =
                    Some(item.to_vec()).filter(|item| tree::at(object, item)["name"] == operation["value"]["name"])?;
            }
            if changed.len() > path.len() {
                return changed.starts_with(path).then(|| (vec![index.to_string()], tree::at(object, path).clone()));
            }
            let rest = path.strip_prefix(&changed[..])?;
            let value = if operation["op"] == "remove" { &Value::Null } else { tree::get(&operation["value"], rest)? };
            Some(([&[index.to_string(), "value".to_owned()], rest].concat(), value.clone()))
        },
    )
}

fn line(patch: &Patch, path: &[String]) -> u32 {
    let own = patch.yaml.line_of(patch.yaml.documents[patch.document].nearest(path).0);
    let Some((inline, outer)) = patch.inline.as_ref().zip(patch.file.yaml().ok()) else { return own };
    outer.documents.first().map_or(1, |root| outer.line_in_text(root.nearest(inline).0, own))
}
