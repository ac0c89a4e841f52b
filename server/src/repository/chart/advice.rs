//! Works out the template lines that would give a chart the values that it lacks, and proves them by rendering.

use std::ops::Range;

use health::Field;
use health::model::tree::{self, KeyPath};

use super::search::{Drafts, Progress};
use super::templates::{chains, has_key, indent, is_action};
use super::workbench::Workbench;
use crate::repository::file::TextFile;
use crate::repository::goal::Goal;
use crate::repository::proof::Amendment;
use crate::repository::protect::is_ignored_by_git;

/// A map in a template: a container, the pod's spec or the workload's spec.
struct Block {
    /// The index of the line before which a key can be added.
    gap: usize,
    lines: Range<usize>,
    /// The column of its keys.
    column: usize,
}

/// Returns a diff of the template, if the chart is the user's own and the diff gives all of `amendment`.
pub(super) fn template_lines(
    drafts: &mut Drafts<'_>,
    bench: &Workbench<'_>,
    amendment: &Amendment,
    progress: &Progress,
    missing: &[&Goal],
) -> Option<String> {
    let path = bench.chart.folder.join(bench.template.file_with("containers")?);
    if bench.chart.is_remote || !bench.template.scope.is_empty() || is_ignored_by_git(&path) {
        return None;
    }
    let file = TextFile::read(&path).ok()?;
    let now = &progress.objects[amendment.object];
    let mut wanted = now.clone();
    missing
        .iter()
        .flat_map(|goal| goal.steps(now))
        .for_each(|(path, value)| tree::apply(&mut wanted, &path, value.as_ref()));
    let mut units = Vec::from_iter(missing.iter().map(|goal| (unit_of(goal), *goal)));
    units.sort_by_key(|(unit, _)| unit.len());
    units.dedup_by_key(|(unit, _)| unit.clone());

    // Inside a `range` or a `with`, only `$` still leads to the values.
    ["", "$"].into_iter().find_map(|root| {
        let lines = Vec::from_iter(file.text.lines());
        let mut added = vec![String::new(); lines.len() + 1];
        let mut edits = progress.edits.clone();
        for (unit, goal) in &units {
            let key = unit.last()?;
            let block = block_of(&lines, goal)?;
            let is_taken = |slot: &KeyPath| {
                !tree::at(bench.values, slot).is_null()
                    || bench.template.names(&file.text, slot)
                    || edits.iter().any(|(known, _)| known.starts_with(slot))
            };
            let slot = value_names(&lines, &block, key, goal).into_iter().find(|slot| !is_taken(slot))?;
            let value = tree::get(&wanted, unit)?;
            let margin = " ".repeat(block.column);
            let body = match value.is_object() {
                true => format!("\n{margin}  {{{{- toYaml . | nindent {} }}}}", block.column + 2),
                false => " {{ . }}".to_owned(),
            };
            let opening = format!("{margin}{{{{- with {root}.Values.{} }}}}\n{margin}{key}:{body}\n", slot.join("."));
            let end = format!("{margin}{{{{- end }}}}\n");
            match lines_of_key(&lines, &block, key).filter(|_| tree::get(now, unit).is_some()) {
                Some(own) => {
                    added[own.start] += &format!("{opening}{margin}{{{{- else }}}}\n");
                    added[own.end].insert_str(0, &end);
                }
                None => added[block.gap] += &(opening + &end),
            }
            edits.push((slot, Some(value.clone())));
        }
        let newline = if file.text.contains("\r\n") { "\r\n" } else { "\n" };
        let old_lines = lines.iter().map(|line| format!("{line}{newline}")).chain([String::new()]);
        let template =
            file.with_text(added.iter().zip(old_lines).map(|(new, old)| new.replace('\n', newline) + &old).collect());
        let (chart, mut files) = drafts.layer.draft(bench.values, &edits).ok()?;
        files.push(template.clone());
        let after = chart.render(&drafts.source.namespace, &files).ok()?;
        let is_proved = amendment.is_met(&after) && drafts.side_effects(&after, true).ok()?.is_empty();
        is_proved.then(|| template.diff())
    })
}

/// Returns the path of what one value is to give: a probe, all hooks, a number or the strategy.
fn unit_of(goal: &Goal) -> KeyPath {
    let inner = match goal.change.field {
        Field::MaxUnavailable => 2,
        field => usize::from(field.is_under_lifecycle()),
    };
    goal.path[..goal.path.len() - inner].to_vec()
}

fn block_of(lines: &[&str], goal: &Goal) -> Option<Block> {
    let list = goal.container_depth.checked_sub(2).map_or("containers", |depth| goal.path[depth].as_str());
    let start = lines.iter().position(|line| has_key(line, list))?;
    let Some(name) = &goal.change.container else {
        let above = || lines[..start].iter().rposition(|line| has_key(line, "template"));
        let gap = if goal.change.field == Field::Grace { start } else { above()? };
        return Some(Block { gap, lines: 0..lines.len(), column: indent(lines[gap]) });
    };
    let plain = || (start + 1..lines.len()).filter(|index| is_plain(lines[*index]));
    let dashes = indent(lines[plain().next()?]);
    let is_item = |index: &usize| indent(lines[*index]) == dashes && lines[*index].trim_start().starts_with("- ");
    let end = plain().find(|index| indent(lines[*index]) <= dashes && !is_item(index)).unwrap_or(lines.len());
    let starts = Vec::from_iter(plain().take_while(|index| *index < end).filter(is_item).chain([end]));
    let items = Vec::from_iter(starts.windows(2).map(|pair| pair[0]..pair[1]));
    let is_own = |line: &&str, key: &str| {
        has_key(line, key) && line.len() - line.trim_start_matches([' ', '-']).len() == dashes + 2
    };
    let is_named = |item: &&Range<usize>| {
        lines[(*item).clone()]
            .iter()
            .any(|line| is_own(line, "name") && line.trim_end_matches(['"', ' ']).ends_with(name))
    };
    let position: usize = goal.path[goal.container_depth - 1].parse().ok()?;
    let item = items.iter().find(is_named).or(items.get(position)).or(items.last())?.clone();
    let after =
        |key| item.clone().find(|index| is_own(&lines[*index], key) && open_actions(&lines[item.start..*index]) == 0);
    let gap = after("imagePullPolicy").or(after("image")).or(after("name"))? + 1;
    Some(Block { gap, lines: item, column: dashes + 2 })
}

/// Returns the lines of a key that the block already has.
fn lines_of_key(lines: &[&str], block: &Block, key: &str) -> Option<Range<usize>> {
    let start =
        block.lines.clone().find(|index| indent(lines[*index]) == block.column && has_key(lines[*index], key))?;
    let is_beside = |index: &usize| is_plain(lines[*index]) && indent(lines[*index]) <= block.column;
    let next = (start + 1..lines.len()).find(is_beside).unwrap_or(lines.len());
    let is_inside = |index: &usize| is_plain(lines[*index]) || lines[*index].contains("indent");
    let last = (start..next).rfind(is_inside)?;
    (last + 1..=next).find(|end| open_actions(&lines[start..*end]) == 0).map(|end| start..end)
}

/// Returns names for a new value. It goes beside the value of the container's image.
fn value_names(lines: &[&str], block: &Block, key: &str, goal: &Goal) -> [KeyPath; 3] {
    let image = lines[block.lines.clone()]
        .iter()
        .find(|line| has_key(line, "image"))
        .map(|line| chains(line))
        .unwrap_or_default();
    let above = image.iter().find_map(|(_, keys)| Some(&keys[..keys.iter().position(|key| key == "image")?]));
    let above = above.filter(|above| above.first().is_none_or(|first| first != "global")).unwrap_or_default();
    let capitalised = key[..1].to_uppercase() + &key[1..];
    let container: String =
        goal.change.container.iter().flat_map(|name| name.chars()).filter(char::is_ascii_alphabetic).collect();
    [key.to_owned(), format!("custom{capitalised}"), format!("{container}{capitalised}")]
        .map(|name| tree::child(above, name))
}

fn is_plain(line: &str) -> bool {
    !is_action(line) && !line.trim().is_empty() && !line.trim_start().starts_with('#')
}

/// Counts the `if`, `with` and `range` actions that have no `end` yet.
fn open_actions(lines: &[&str]) -> isize {
    let actions = lines.iter().flat_map(|line| line.split("{{").skip(1));
    let words =
        actions.filter_map(|action| action.trim_start_matches(['-', ' ']).split(|c: char| !c.is_alphabetic()).next());
    words.map(|word| isize::from(["if", "with", "range"].contains(&word)) - isize::from(word == "end")).sum()
}
