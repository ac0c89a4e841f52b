//! Writes settings into a chart's values, or says what the chart lacks for each of them.

use std::collections::HashMap;
use std::rc::Rc;

use anyhow::Result;
use health::model::tree::KeyPath;
use serde_json::json;

use super::files::ChartFiles;
use super::layer::Layer;
use super::search::{Drafts, Progress, Search};
use super::workbench::Workbench;
use super::{Chart, advice};
use crate::repository::file::TextFile;
use crate::repository::goal::Goal;
use crate::repository::proof::{Amendment, Proof, list_effects};
use crate::repository::protect::Writer;
use crate::repository::source::{Source, Written};
use crate::repository::{WriteError, patch};

/// A goal for which no value was found.
struct Miss<'a> {
    /// The position of its amendment.
    amendment: usize,
    goal: &'a Goal,
    /// A value that sets the goal, and what else it changes.
    shared: Option<(KeyPath, Vec<String>)>,
}

pub(in crate::repository) fn write(
    source: &Source,
    chart: &Chart,
    amendments: &[Amendment],
    writer: Writer,
    is_allowed: &dyn Fn(&[TextFile]) -> Result<(), WriteError>,
) -> Result<Written, WriteError> {
    let before = source.rendering()?;
    let files =
        ChartFiles::read(&chart.folder).map_err(|error| anyhow::anyhow!("cannot read {}: {error}", source.name))?;
    let values = chart.merged_values(&files);
    let bench = |amendment: &Amendment| {
        Workbench::new(chart, &files, &values, &source.namespace, before.template_of(amendment.object))
    };
    let benches = Vec::from_iter(amendments.iter().map(bench));
    let mut refusal = None;
    for layer in Layer::all(source, chart, writer)? {
        let mut drafts = Drafts {
            source,
            layer: &layer,
            proof: Proof::new(before, amendments),
            rendered: HashMap::new(),
            repeats: 0,
        };
        let mut results = vec![Ok(()); amendments.len()];
        // An amendment is all or nothing, so the search runs again without those that have failed.
        let progress = loop {
            let open = Vec::from_iter((0..amendments.len()).filter(|index| results[*index].is_ok()));
            drafts.proof.amendments = open.iter().map(|index| &amendments[*index]).collect();
            let (progress, misses) = search(&mut drafts, &benches, amendments, &open)?;
            if misses.is_empty() {
                break progress;
            }
            for own in misses.chunk_by(|one, next| one.amendment == next.amendment) {
                let index = own[0].amendment;
                results[index] = Err(explain(&mut drafts, &benches[index], &amendments[index], &progress, own));
            }
        };
        if progress.edits.is_empty() {
            return refusal.map_or(Ok(Written { files: Vec::new(), results }), Err);
        }
        match layer.files(&values, &progress.edits, writer).and_then(|files| is_allowed(&files).map(|()| files)) {
            Ok(files) => return Ok(Written { files, results }),
            Err(error) => refusal = refusal.or(Some(error)),
        }
    }
    Err(refusal.unwrap_or_else(|| WriteError::NoPlace(format!("{} has no values that may be changed.", source.name))))
}

/// Works on the goals of the `open` amendments in turn. It goes on after a miss, so that all misses are named at once.
fn search<'a>(
    drafts: &mut Drafts<'_>,
    benches: &[Workbench<'_>],
    amendments: &'a [Amendment],
    open: &[usize],
) -> Result<(Progress, Vec<Miss<'a>>)> {
    let mut progress = Progress { edits: Vec::new(), objects: Rc::new(drafts.proof.before.objects.clone()) };
    let mut met = Vec::new();
    let mut misses = Vec::new();
    for &index in open {
        let Amendment { object, goals, .. } = &amendments[index];
        for goal in goals {
            let mut search = Search {
                drafts,
                bench: &benches[index],
                goal,
                object: *object,
                met: &met,
                shared: None,
                runs_before: 0,
            };
            search.runs_before = search.runs();
            match search.solve(&progress)? {
                Some(done) => {
                    progress = done;
                    met.push((*object, goal));
                }
                None => misses.push(Miss { amendment: index, goal, shared: search.shared }),
            }
        }
    }
    Ok((progress, misses))
}

fn explain(
    drafts: &mut Drafts<'_>,
    bench: &Workbench<'_>,
    amendment: &Amendment,
    progress: &Progress,
    misses: &[Miss<'_>],
) -> WriteError {
    let object = &drafts.proof.before.objects[amendment.object];
    let mut text = String::new();
    for Miss { goal, shared, .. } in misses {
        let subject = goal.change.subject();
        let steps = goal.steps(object);
        let keys = &steps.first().map_or(&goal.path, |(path, _)| path)[goal.path.len() - 1..];
        let line = bench.template.line_of(keys, goal.change.container.as_deref(), !goal.change.from.is_null());
        let reason = match shared {
            Some((slot, effects)) => {
                format!(
                    "The value {} sets the {subject}, but it also changes:{}",
                    slot.join("."),
                    list_effects(effects)
                )
            }
            None => format!("No value of the chart was found that gives this {subject}."),
        };
        text += &format!("{}: {reason}\n", line.describe(bench.files));
    }
    let goals = Vec::from_iter(misses.iter().map(|miss| miss.goal));
    let lead = match advice::template_lines(drafts, bench, amendment, progress, &goals) {
        Some(diff) => format!(
            "Add these lines to the template, and run this command again. A rendering has proved them.\n\n{diff}\n\
             Or give this patch to a Kustomize post-renderer:"
        ),
        None => "Change the template, or give this patch to a Kustomize post-renderer:".to_owned(),
    };
    let entry = patch::inline_entry(object, &patch::redacted(&amendment.steps));
    let patch = entry.and_then(|entry| patch::to_yaml(&json!({"patches": [entry]}))).unwrap_or_default();
    WriteError::NoPlace(format!("{text}\n{lead}\n\n{}", patch.trim_end()))
}
