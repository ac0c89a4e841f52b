//! Reads the text of a chart's templates: which values they name near a setting, and on which line a setting is.

use std::fs;
use std::path::{Path, PathBuf};

use health::Field;
use health::view::report::place;
use walkdir::WalkDir;

use super::workbench::Workbench;
use super::{CHART_FILE, VALUES_FILE};
use crate::repository::file::{first_document, shown};
use crate::repository::tree::KeyPath;

/// A condition on a setting is at most this many lines above it.
const LINES_ABOVE: usize = 4;
const MAX_BLOCK_LINES: usize = 60;

/// The template that renders one object.
pub(super) struct Template {
    /// The keys under which the top chart has the values of this template's chart.
    pub(super) scope: KeyPath,
    /// The folders from the top chart down to this template's own, relative to the top chart.
    charts: Vec<PathBuf>,
    /// The template's file comes first, and then the helpers that it can include.
    files: Vec<(PathBuf, String)>,
}

/// A line in a file of the chart.
pub(super) struct ChartLine {
    pub(super) file: PathBuf,
    pub(super) line: Option<u32>,
}

impl Template {
    /// `source` is the name that Helm prints, such as `shop/charts/db/templates/db.yaml`.
    pub(super) fn read(bench: &Workbench<'_>, source: &str) -> Template {
        let mut template = Template { scope: KeyPath::new(), charts: Vec::new(), files: Vec::new() };
        let mut chart = PathBuf::new();
        let mut rest = source.split_once('/').map_or(source, |(_, rest)| rest);
        while let Some((name, inner)) = rest.strip_prefix("charts/").and_then(|rest| rest.split_once('/')) {
            template.scope.push(name.to_owned());
            template.charts.push(chart.clone());
            chart = subchart(bench.root(), &chart, name);
            rest = inner;
        }
        let entries = WalkDir::new(bench.root().join(&chart)).sort_by_file_name().into_iter().flatten();
        let helpers =
            entries.filter(|entry| entry.file_type().is_file() && entry.file_name().to_string_lossy().starts_with('_'));
        let helpers = helpers.filter_map(|entry| Some(entry.path().strip_prefix(bench.root()).ok()?.to_owned()));
        let with_text = |file: PathBuf| (file.clone(), fs::read_to_string(bench.root().join(file)).unwrap_or_default());
        template.files = [chart.join(rest)].into_iter().chain(helpers).map(with_text).collect();
        template.put_included_first();
        template.charts.push(chart);
        template
    }

    /// Moves the helpers that the template includes, at any depth, before the others.
    fn put_included_first(&mut self) {
        let mut included = 1;
        let mut next = 0;
        while next < included {
            let text = self.files[next].1.clone();
            let calls = ["include \"", "template \""].into_iter().flat_map(|call| text.split(call).skip(1));
            for definition in calls.filter_map(|rest| rest.split('"').next()).map(|name| format!("define \"{name}\"")) {
                if let Some(offset) = self.files[included..].iter().position(|(_, text)| text.contains(&definition)) {
                    self.files[included..=included + offset].rotate_right(1);
                    included += 1;
                }
            }
            next += 1;
        }
    }

    /// Returns each chart's `values.yaml`, from the top chart down, with the number of keys that lead to its values.
    pub(super) fn values_files(&self) -> impl Iterator<Item = (usize, PathBuf)> {
        self.charts.iter().map(|chart| chart.join(VALUES_FILE)).enumerate()
    }

    pub(super) fn own_text(&self) -> &str {
        self.files.first().map_or("", |(_, text)| text)
    }

    pub(super) fn all_text(&self) -> String {
        self.files.iter().map(|(_, text)| text.as_str()).collect()
    }

    /// Returns the blocks of lines that mention the key of `field`.
    pub(super) fn text_near(&self, field: Field) -> String {
        let keys =
            [field.key(), if field.is_under_lifecycle() { "lifecycle" } else { field.key() }].map(str::to_lowercase);
        let mut near = Vec::new();
        for (_, text) in &self.files {
            let lines = Vec::from_iter(text.lines());
            for start in
                (0..lines.len()).filter(|index| keys.iter().any(|key| lines[*index].to_lowercase().contains(key)))
            {
                let above = lines[..start].iter().rev().take(LINES_ABOVE).take_while(|line| is_action(line));
                near.extend(above.chain(block(&lines, start)).copied());
            }
        }
        near.join("\n")
    }

    /// Finds the first of `keys`, and then each of the others below it, for as long as they are there. If the first
    /// key is there several times, the one after the name of the container is taken.
    fn find(&self, keys: &[String], container: Option<&str>) -> Option<ChartLine> {
        let has_key = |line: &str, key: &str| {
            line.trim_start_matches([' ', '-']).strip_prefix(key).is_some_and(|rest| rest.starts_with(':'))
        };
        let (first, below) = keys.split_first()?;
        let (file, text) = self.files.iter().find(|(_, text)| text.lines().any(|line| has_key(line, first)))?;
        let lines = Vec::from_iter(text.lines());
        let is_name = |line: &&str| {
            has_key(line, "name") && container.is_some_and(|name| line.trim_end_matches(['"', ' ']).ends_with(name))
        };
        let start =
            lines.iter().position(|line| has_key(line, "containers") || has_key(line, "initContainers")).unwrap_or(0);
        let named = (start..lines.len()).find(|index| is_name(&lines[*index]));
        let from = |start: usize| (start..lines.len()).filter(|index| has_key(lines[*index], first));
        let mut found = named.and_then(|named| from(named).next()).or_else(|| from(0).next())?;
        for key in below {
            let Some(offset) = block(&lines, found).iter().skip(1).position(|line| has_key(line, key)) else { break };
            found += offset + 1;
        }
        Some(ChartLine { file: file.clone(), line: u32::try_from(found + 1).ok() })
    }

    /// Returns the line of a setting or, if the template has none, of the place where it would go.
    pub(super) fn line_of(&self, keys: &[String], container: Option<&str>, is_rendered: bool) -> ChartLine {
        let own = self.own_line();
        let setting = self.find(keys, container).filter(|found| is_rendered || found.file == own.file);
        setting.or_else(|| self.find(&["containers".to_owned()], None)).unwrap_or(own)
    }

    /// Returns the template's file, with the line of its `kind` if it has only one.
    pub(super) fn own_line(&self) -> ChartLine {
        let kinds = Vec::from_iter((1..).zip(self.own_text().lines()).filter(|(_, line)| line.starts_with("kind:")));
        let file = self.files.first().map(|(file, _)| file.clone()).unwrap_or_default();
        ChartLine { file, line: if let [(line, _)] = kinds[..] { Some(line) } else { None } }
    }
}

impl ChartLine {
    /// Returns the file and the line in the repository. A file of a packed subchart gives its archive, with no line.
    pub(super) fn in_repository(&self, bench: &Workbench<'_>) -> (String, Option<u32>) {
        match self.archive(bench) {
            Some(archive) => (shown(&bench.chart.folder.join(archive)), None),
            None => (shown(&bench.chart.folder.join(&self.file)), self.line),
        }
    }

    pub(super) fn describe(&self, bench: &Workbench<'_>) -> String {
        let (file, _) = self.in_repository(bench);
        let inside = self.archive(bench).and_then(|archive| self.file.strip_prefix(archive.parent()?).ok());
        let file = inside.map_or(file.clone(), |inside| format!("{file}, {}", inside.display()));
        place(Some(&file), self.line).unwrap_or_default()
    }

    fn archive<'a>(&self, bench: &'a Workbench<'_>) -> Option<&'a PathBuf> {
        bench.archives.iter().find(|(folder, _)| self.file.starts_with(folder)).map(|(_, archive)| archive)
    }
}

/// Returns the chains of keys in `text`, such as `a.b` of `.Values.a.b`, and whether each starts at `.Values`.
pub(super) fn chains(text: &str) -> Vec<(bool, KeyPath)> {
    let actions = text.split("{{").skip(1).filter_map(|rest| rest.split("}}").next());
    let words = actions.flat_map(|action| action.split(|c: char| !c.is_alphanumeric() && !"._".contains(c)));
    let chain = |word: &str| {
        let keys = Vec::from_iter(word.split('.').skip(1).filter(|key| !key.is_empty()).map(str::to_owned));
        match keys.iter().position(|key| key == "Values") {
            Some(at) => Some((true, keys[at + 1..].to_vec())),
            None => keys.first().is_some_and(|key| key.starts_with(char::is_lowercase)).then_some((false, keys)),
        }
    };
    let mut all: Vec<_> = words.filter_map(chain).filter(|(_, keys)| !keys.is_empty()).collect();
    all.sort();
    all.dedup();
    all
}

fn is_action(line: &str) -> bool {
    line.trim_start().starts_with("{{")
}

/// Returns the line at `start`, and the lines that are indented below it.
fn block<'a, 'text>(lines: &'a [&'text str], start: usize) -> &'a [&'text str] {
    let indent = |line: &str| line.len() - line.trim_start().len();
    let is_inside = |line: &&&str| is_action(line) || line.trim().is_empty() || indent(line) > indent(lines[start]);
    &lines[start..=start + lines[start + 1..].iter().take(MAX_BLOCK_LINES).take_while(is_inside).count()]
}

/// Returns the folder of the subchart that `parent` knows as `name`, which can be an alias.
fn subchart(root: &Path, parent: &Path, name: &str) -> PathBuf {
    let metadata = |chart: &Path| first_document(&root.join(chart).join(CHART_FILE));
    let own = metadata(parent);
    let aliased = own["dependencies"].as_array().into_iter().flatten().find(|dependency| dependency["alias"] == name);
    let name = aliased.and_then(|dependency| dependency["name"].as_str()).unwrap_or(name);
    let folders = fs::read_dir(root.join(parent).join("charts")).into_iter().flatten().flatten();
    let mut folders = folders.map(|entry| parent.join("charts").join(entry.file_name()));
    folders.find(|folder| metadata(folder)["name"] == name).unwrap_or_else(|| parent.join("charts").join(name))
}
