//! Points the findings about a rendered chart at the values key or the template line that sets them.

use anyhow::Result;
use health::view::report::Entry;
use serde_json::Value;

use super::Chart;
use super::marks::{self, Mark, Round};
use super::slots::{Reach, Slot, slots};
use super::templates::{ChartLine, Template};
use super::workbench::Workbench;
use crate::repository::file::{TextFile, shown};
use crate::repository::focus::Focus;
use crate::repository::rendering::Rendering;
use crate::repository::tree::{self, KeyPath};

pub(in crate::repository) fn locate(chart: &Chart, rendering: &Rendering, entries: &mut [Entry]) -> Result<()> {
    let bench = Workbench::new(chart)?;
    let workloads = rendering.workloads(&chart.namespace);
    let mut traced = Vec::new();
    for entry in entries {
        let Some(rendered) = workloads.iter().find(|rendered| rendered.workload.key == entry.key) else { continue };
        let template = Template::read(&bench, rendering.template_of(rendered.object).unwrap_or_default());
        let (file, line) = template.own_line().in_repository(&bench);
        (entry.file, entry.line) = (Some(file), line);
        let focuses = entry.findings.iter().map(|found| Focus::of(&found.finding, rendering, rendered)).collect();
        traced.push((entry, template, focuses));
    }
    let tracer = Tracer::new(&bench, &traced)?;
    for (entry, template, focuses) in traced {
        for (found, focus) in entry.findings.iter_mut().zip(focuses) {
            let (file, line) = match focus {
                Some(focus) => tracer
                    .slot_of(&focus)
                    .and_then(|slot| line_in_values(&bench, &template, &slot))
                    .unwrap_or_else(|| {
                        let keys = &focus.path[focus.setting.path.len() - 1..];
                        template
                            .line_of(keys, found.finding.container.as_deref(), focus.is_rendered())
                            .in_repository(&bench)
                    }),
                None => template.own_line().in_repository(&bench),
            };
            (found.file, found.line) = (Some(file), line);
        }
    }
    Ok(())
}

type Traced<'a> = (&'a mut Entry, Template, Vec<Option<Focus<'a>>>);

/// The renderings with markers. One set serves all findings of the chart.
struct Tracer<'a> {
    values: &'a Value,
    rounds: Vec<(Vec<Mark>, Vec<Rendering>)>,
}

impl<'a> Tracer<'a> {
    fn new(bench: &'a Workbench<'_>, traced: &[Traced<'_>]) -> Result<Tracer<'a>> {
        let mut all: Vec<Slot> = Vec::new();
        let mut settings = Vec::new();
        let mut objects = Vec::new();
        for (_, template, focuses) in traced {
            for focus in focuses.iter().flatten().filter(|focus| focus.is_rendered()) {
                all.extend(slots(&bench.values, template, focus.setting.change.field, Reach::Near));
                settings.push(focus.setting.change.from.clone());
                objects.push(focus.object);
            }
        }
        all.sort_by(|(one, _), (other, _)| one.cmp(other));
        all.dedup();
        let settings = Value::Array(settings);
        let has_all = |rendering: &Rendering| objects.iter().all(|object| rendering.counterpart(object).is_some());
        let render = |round: Round| {
            let marks = round.marks(&all, &settings);
            marks::render(bench, &[], &marks, has_all).map(|renderings| (marks, renderings))
        };
        Ok(Tracer { values: &bench.values, rounds: vec![render(Round::Scalars)?, render(Round::Maps)?] })
    }

    /// Returns the value whose marker comes out at the focus, or the key of a map that is copied to there.
    fn slot_of(&self, focus: &Focus<'_>) -> Option<KeyPath> {
        let depth = focus.setting.container_depth;
        let path = &focus.path[depth..];
        let before = tree::at(focus.object, &focus.path);
        let in_rendering = |marks: &[Mark], rendering: &Rendering| {
            let holder = focus.setting.holder(rendering.counterpart(focus.object)?, focus.object);
            let direct = marks.iter().find(|mark| mark.feeds(tree::at(holder, path), before));
            let copied = (0..=path.len()).rev().flat_map(|above| {
                let maps = marks.iter().filter(move |mark| mark.is_key_of(tree::at(holder, &path[..above])));
                maps.map(move |mark| [&mark.slot[..], &path[above..]].concat())
            });
            let mut copied = copied.filter(|slot| focus.is_rendered() && tree::at(self.values, slot) == before);
            direct.map(|mark| mark.slot.clone()).or_else(|| copied.next())
        };
        let mut rounds = self.rounds.iter();
        rounds.find_map(|(marks, renderings)| renderings.iter().find_map(|rendering| in_rendering(marks, rendering)))
    }
}

/// Returns the line of `slot` in the file that has the last word on it. For an absent key, that is its map's line.
fn line_in_values(bench: &Workbench<'_>, template: &Template, slot: &[String]) -> Option<(String, Option<u32>)> {
    let slot = &slot[..(1..=slot.len()).rfind(|depth| tree::get(&bench.values, &slot[..*depth]).is_some())?];
    let line = |file: &std::path::Path, path: &[String]| {
        let yaml = TextFile::read(file).and_then(|file| file.yaml()).ok()?;
        yaml.value_at(0, path).map(|_| yaml.line_of(yaml.documents[0].nearest(path).0))
    };
    let users = bench.chart.values.iter().rev().find_map(|file| Some((shown(file), Some(line(file, slot)?))));
    users.or_else(|| {
        template.values_files().find_map(|(depth, file)| {
            let own = if slot[0] == "global" { slot } else { slot.get(depth..)? };
            Some(ChartLine { line: Some(line(&bench.root().join(&file), own)?), file }.in_repository(bench))
        })
    })
}
