//! Points the findings about a rendered chart at the values key or the template line that sets them. It reads the
//! text of the templates, so that a check renders a chart only once.

use std::cell::LazyCell;
use std::path::Path;

use health::model::tree::{self, KeyPath};
use health::view::report::Entry;
use serde_json::Value;

use super::Chart;
use super::files::ChartFiles;
use super::names::{is_named_like, last};
use super::slots::{Reach, affinity, is_for_a_probe, slots};
use super::templates::{ChartLine, Template, chains};
use crate::repository::file::{TextFile, shown};
use crate::repository::focus::Focus;
use crate::repository::rendering::Rendering;
use crate::repository::source::Source;
use crate::repository::yaml::YamlText;

type Line = (String, Option<u32>);

pub(in crate::repository) fn locate(source: &Source, chart: &Chart, rendering: &Rendering, entries: &mut [Entry]) {
    let Ok(files) = ChartFiles::read(&chart.folder) else { return };
    let values = LazyCell::new(|| chart.merged_values(&files));
    for entry in entries {
        let Some(rendered) = rendering.workload(&entry.key) else { continue };
        let template = Template::read(&files, rendering.template_of(rendered.object));
        // What a release deploys is changed in the release, and not in its chart.
        let is_released = source.deployer.is_some();
        let whole = if is_released {
            (entry.file.clone().unwrap_or_default(), entry.line)
        } else {
            template.own_line().in_repository(&files)
        };
        (entry.file, entry.line) = (Some(whole.0.clone()), whole.1);
        for found in &mut entry.findings {
            let line = Focus::of(&found.finding, rendering, rendered).and_then(|focus| {
                let keys = &focus.path[focus.setting.path.len() - 1..];
                let line = template.line_of(keys, found.finding.container.as_deref(), focus.is_rendered());
                let slot = slot_of(&values, &template, &focus, template.text_of(&line), &entry.key.name);
                let users = slot.as_ref().and_then(|slot| line_in_users_values(source, chart, slot));
                let charts = || slot.and_then(|slot| line_in_defaults(&files, &template, &slot)).unwrap_or(line);
                users.or_else(|| (!is_released).then(|| charts().in_repository(&files)))
            });
            let in_service = || {
                let (object, path) = rendering.service_of(&entry.key, &found.finding).filter(|_| !is_released)?;
                let template = Template::read(&files, rendering.template_of(object));
                Some(template.line_in_service(path, &rendering.objects[object]).in_repository(&files))
            };
            let (file, line) = line.or_else(in_service).unwrap_or(whole.clone());
            (found.file, found.line) = (Some(file), line);
        }
    }
}

/// Returns the value that gives the focus. `line` is the nearest line of the template.
fn slot_of(values: &Value, template: &Template, focus: &Focus<'_>, line: &str, workload: &str) -> Option<KeyPath> {
    let change = &focus.setting.change;
    let within = &focus.path[focus.setting.path.len()..];
    let rendered = tree::at(focus.object, &focus.path);
    let written = line.split_once(':').map_or("", |(_, rest)| rest.trim());
    let is_literal = !written.contains("{{") && tree::strings(rendered).iter().all(|text| written.contains(text));
    if !focus.is_rendered() || (is_literal && !written.is_empty()) {
        return None;
    }
    let near = template.text_near(change.field);
    let in_line = Vec::from_iter(chains(written).into_iter().filter_map(|(_, keys)| keys.last().cloned()));
    let names = [workload, change.container.as_deref().unwrap_or_default()];
    let is_for_other_probe = |path: &KeyPath| !is_named_like(path, change.field) && is_for_a_probe(path);
    let mut candidates = Vec::new();
    for slot @ (path, value) in
        slots(values, template, change.field, Reach::Near).iter().filter(|(path, _)| !is_for_other_probe(path))
    {
        let score = affinity(slot, template, &near, &change.from, &names);
        let is_in_line = in_line.contains(&last(path)[0]) && !value.is_null() && !value.is_object();
        let is_meant = is_named_like(path, change.field) || template.names(&near, path);
        let inside = (0..=within.len())
            .map(|depth| &within[depth..])
            .find(|rest| !rendered.is_null() && tree::at(value, rest) == rendered);
        let has_the_rest =
            value.as_object().is_some_and(|map| map.iter().any(|(key, entry)| change.from.get(key) == Some(entry)));
        match inside {
            Some(rest) if is_in_line || (is_meant && !rest.is_empty()) => {
                candidates.push((2, score, [&path[..], rest].concat()))
            }
            // The template computes the setting from this value.
            _ if is_in_line => candidates.push((1, score, path.clone())),
            _ if is_meant && has_the_rest && tree::at(value, within).is_null() && rendered.is_null() => {
                candidates.push((0, score, path.clone()))
            }
            _ => {}
        }
    }
    candidates.into_iter().rev().max_by_key(|(sureness, score, _)| (*sureness, *score)).map(|(.., path)| path)
}

fn line_in(text: &str, slot: &[String]) -> Option<u32> {
    let yaml = YamlText::parse(text).ok()?;
    yaml.value_at(0, slot).map(|_| yaml.line_of(&yaml.documents[0], slot))
}

/// Returns the line of `slot` in the deployer or the values file that has the last word on it.
fn line_in_users_values(source: &Source, chart: &Chart, slot: &[String]) -> Option<Line> {
    if let Some((deployer, index)) = source.deployer.as_ref().zip(chart.parameter_of(slot)) {
        return Some(deployer.line_of(&chart.parameters[index].place));
    }
    let inline =
        source.deployer.as_ref().zip(source.inline.as_ref()).filter(|_| tree::get(&chart.inline, slot).is_some());
    let in_file = |file: &Path| {
        let text = TextFile::read(file).ok()?.text;
        Some((shown(file), Some(line_in(&text, slot)?)))
    };
    let inline = inline.map(|(deployer, inline)| deployer.line_of(&[&inline.path[..], slot].concat()));
    inline.or_else(|| chart.values.iter().rev().find_map(|file| in_file(file)))
}

fn line_in_defaults(files: &ChartFiles, template: &Template, slot: &[String]) -> Option<ChartLine> {
    template.values_files().find_map(|(depth, file)| {
        let own = if slot[0] == "global" { slot } else { slot.get(depth..)? };
        Some(ChartLine { line: Some(line_in(&files.text(&file), own)?), file })
    })
}
