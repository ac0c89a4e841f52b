//! Points the findings about a rendered overlay at the base or the patch that sets them.

use health::model::tree::{self, KeyPath};
use health::patch::operations::PatchOperation;
use health::rules::{self, Finding, RuleInput, Spot};
use health::view::report::{Entry, Located};
use serde_json::Value;

use super::Layers;
use super::layers::{Patch, PatchPlace, Resource};
use crate::repository::file::{TextFile, shown};
use crate::repository::focus::Focus;
use crate::repository::patch::merge_path;
use crate::repository::plain;
use crate::repository::rendering::Rendering;
use crate::repository::source::Source;

type Line = (String, Option<u32>);

pub(in crate::repository) fn locate(source: &Source, layers: &Layers, rendering: &Rendering, entries: &mut [Entry]) {
    for entry in entries {
        let Some(rendered) = rendering.workload(&entry.key) else { continue };
        let Some(resource) = layers.resource(&rendering.objects[rendered.object]) else { continue };
        let position = rendering
            .workloads()
            .iter()
            .filter(|it| it.object == rendered.object)
            .position(|it| it.workload.key == entry.key);
        let namesake = resource.workloads.iter().find(|(own, _)| own.key.name == entry.key.name);
        let Some((workload, lines)) = namesake.or(resource.workloads.get(position.unwrap_or(0))) else { continue };
        (entry.file, entry.line) = (Some(shown(&resource.file)), Some(lines.line));
        let alone = rules::check(&RuleInput { remarks: lines.remarks.clone(), ..RuleInput::of(workload) });
        for found in &mut entry.findings {
            let finding = found.finding.clone();
            if let Some((object, path)) = rendering.service_of(&entry.key, &finding) {
                let (file, line) = source.line_of(object, path);
                *found = Located { file: Some(file), line, ..Located::new(finding) };
                continue;
            }
            let own = alone.findings.iter().find(|own| own.is_like(&finding) && own.message == finding.message);
            let focus = Focus::of(&finding, rendering, rendered).filter(|_| own.is_none());
            let is_added = finding.container.as_ref().is_some_and(|name| workload.template.container(name).is_none());
            *found = match focus.and_then(|focus| patched_at(source, resource, &focus, is_added)) {
                Some((file, line)) => Located { file: Some(file), line, ..Located::new(finding) },
                None => {
                    let spot = own.map_or(Spot::Setting, |own| own.spot.clone());
                    Located { file: entry.file.clone(), ..lines.locate(Finding { spot, ..finding }) }
                }
            };
        }
    }
}

/// Returns the line that gives the value at `path` in a rendered object. For the object itself, that is its manifest.
pub(in crate::repository) fn line_of(
    source: &Source,
    layers: &Layers,
    object: &Value,
    path: &[String],
) -> Option<Line> {
    let resource = layers.resource(object)?;
    let in_manifest =
        || (shown(&resource.file), plain::line_in(&resource.file, resource.line, path).or(Some(resource.line)));
    Some(last_patch(source, resource, object, path).filter(|_| !path.is_empty()).unwrap_or_else(in_manifest))
}

/// Returns the last patch that gives the focused value or, if none does, the last one that touches its setting.
/// A container that the base lacks is found in its patch.
fn patched_at(source: &Source, resource: &Resource, focus: &Focus<'_>, is_added: bool) -> Option<Line> {
    let container = is_added.then(|| &focus.path[..focus.setting.container_depth]);
    let mut paths = [&focus.path[..], &focus.setting.path].into_iter().chain(container);
    paths.find_map(|path| last_patch(source, resource, focus.object, path))
}

fn last_patch(source: &Source, resource: &Resource, object: &Value, path: &[String]) -> Option<Line> {
    resource.patches.iter().rev().find_map(|patch| {
        let (own, value) = place_in(patch, object, path)?;
        (value.is_object() || value == *tree::at(object, path)).then(|| line(source, patch, &own))?
    })
}

/// Returns the place in `patch` that changes `path`, and the value that it has for that path.
fn place_in(patch: &Patch, object: &Value, path: &[String]) -> Option<(KeyPath, Value)> {
    let Value::Array(operations) = &patch.content else {
        let own = merge_path(&patch.content, object, path).ok()?;
        return tree::get(&patch.content, &own).cloned().map(|value| (own, value));
    };
    operations.iter().enumerate().rev().find_map(|(index, written)| {
        let operation =
            serde_json::from_value(written.clone()).ok().filter(|it| !matches!(it, PatchOperation::Test(_)))?;
        let mut changed = tree::path_of(operation.path().as_str());
        if changed.last().is_some_and(|step| step == "-") && path.len() >= changed.len() {
            let item = &path[..changed.len()];
            changed = Some(item.to_vec()).filter(|item| tree::at(object, item)["name"] == written["value"]["name"])?;
        }
        if changed.len() > path.len() {
            return changed.starts_with(path).then(|| (vec![index.to_string()], tree::at(object, path).clone()));
        }
        let rest = path.strip_prefix(&changed[..])?;
        let is_removal = matches!(operation, PatchOperation::Remove(_));
        let value = if is_removal { &Value::Null } else { tree::get(&written["value"], rest)? };
        Some(([&[index.to_string(), "value".to_owned()], rest].concat(), value.clone()))
    })
}

fn line(source: &Source, patch: &Patch, path: &[String]) -> Option<Line> {
    let (file, document, above) = match &patch.place {
        PatchPlace::File(file) => (file, patch.document, &[][..]),
        PatchPlace::Inline(file, inline) => (file, 0, &inline[..]),
        PatchPlace::Deployer(inline) => {
            return Some(
                source.deployer.as_ref()?.line_of(&[&source.inline.as_ref()?.path[..], inline, path].concat()),
            );
        }
    };
    let yaml = TextFile::read(file).and_then(|file| file.yaml()).ok()?;
    Some((shown(file), Some(yaml.line_of(yaml.documents.get(document)?, &[above, path].concat()))))
}
