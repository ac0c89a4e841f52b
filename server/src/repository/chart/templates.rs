//! Reads the text of a chart's templates: which values they name near a setting, and on which line a setting is.

use std::collections::HashSet;
use std::path::PathBuf;

use health::Field;
use health::model::tree::KeyPath;
use health::view::report::place;

use super::VALUES_FILE;
use super::files::ChartFiles;
use super::outline::{closes, opens, printed_column};
use crate::repository::file::shown;

/// A condition on a setting is at most this many lines above it.
const LINES_ABOVE: usize = 4;
const MAX_BLOCK_LINES: usize = 60;
const MAX_NEAR_LINES: usize = 600;

/// The template that renders one object.
pub(super) struct Template {
    /// The keys under which the top chart has the values of this template's chart.
    pub(super) scope: KeyPath,
    /// The folders from the top chart down to this template's own, relative to the top chart.
    charts: Vec<PathBuf>,
    /// The template's file comes first, and then the helpers that it can include.
    files: Vec<(PathBuf, String)>,
    /// How many of the first files are known to be used.
    included: usize,
}

/// A line in a file of the chart.
pub(super) struct ChartLine {
    pub(super) file: PathBuf,
    pub(super) line: Option<u32>,
}

impl Template {
    /// `source` is the name that Helm prints, such as `shop/charts/db/templates/db.yaml`.
    pub(super) fn read(files: &ChartFiles, source: &str) -> Template {
        let mut template = Template { scope: KeyPath::new(), charts: Vec::new(), files: Vec::new(), included: 1 };
        let mut chart = PathBuf::new();
        let mut rest = source.split_once('/').map_or(source, |(_, rest)| rest);
        while let Some((name, inner)) = rest.strip_prefix("charts/").and_then(|rest| rest.split_once('/')) {
            template.scope.push(name.to_owned());
            template.charts.push(chart.clone());
            let known = files.subcharts(&chart).into_iter().find(|(key, _)| key == name);
            chart = known.map_or(chart.join("charts").join(name), |(_, folder)| folder);
            rest = inner;
        }
        let is_helper = |file: &&PathBuf| {
            file.starts_with(&chart) && file.file_name().is_some_and(|name| name.to_string_lossy().starts_with('_'))
        };
        let all = [chart.join(rest)].into_iter().chain(files.files.keys().filter(is_helper).cloned());
        template.files = all.map(|file| (file.clone(), files.text(&file).into_owned())).collect();
        template.put_included_first();
        template.charts.push(chart);
        template
    }

    /// Moves the helpers that the template includes, at any depth, before the others.
    fn put_included_first(&mut self) {
        let mut next = 0;
        while next < self.included {
            let text = self.files[next].1.clone();
            for definition in included_names(&text).map(|name| format!("define \"{name}\"")) {
                if let Some(offset) =
                    self.files[self.included..].iter().position(|(_, text)| text.contains(&definition))
                {
                    self.files[self.included..=self.included + offset].rotate_right(1);
                    self.included += 1;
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

    /// Returns the text of the template and of the helpers that it includes.
    pub(super) fn included_text(&self) -> String {
        self.files[..self.included].iter().map(|(_, text)| text.as_str()).collect()
    }

    /// Returns the blocks of lines that mention the key of `field`.
    pub(super) fn lines_of(&self, field: Field) -> Vec<&str> {
        let own =
            [field.key(), if field.is_under_lifecycle() { "lifecycle" } else { field.key() }].map(str::to_lowercase);
        let lines = self.blocks_with(&own.each_ref().map(String::as_str));
        // A template can make the keys of all three probes in a loop.
        if lines.is_empty() && field.probe().is_some() {
            self.blocks_with(&["probes", "%sprobe", "}}probe"])
        } else {
            lines
        }
    }

    /// Returns [`Template::lines_of`], with the helpers and the variables that they use.
    pub(super) fn text_near(&self, field: Field) -> String {
        let mut near = self.lines_of(field);
        let mut seen = HashSet::new();
        let mut next = 0;
        while let Some(line) = near.get(next).copied().filter(|_| near.len() < MAX_NEAR_LINES) {
            let helpers = included_names(line).map(|name| format!("define \"{name}\""));
            let words = line.split(|c: char| !c.is_alphanumeric() && !"$_".contains(c));
            let variables =
                words.filter(|word| word.len() > 1 && word.starts_with('$')).map(|word| format!("{word} :="));
            for start in helpers.chain(variables).filter(|start| seen.insert(start.clone())) {
                let mut texts = self.files.iter().filter_map(|(_, text)| {
                    Some(&text[text[..text.find(&start)?].rfind('\n').map_or(0, |at| at + 1)..])
                });
                let lines = texts.next().unwrap_or_default().lines().enumerate();
                let is_helper = start.starts_with("define");
                near.extend(
                    lines
                        .take_while(|(index, line)| *index == 0 || (is_helper && !line.contains("define \"")))
                        .map(|(_, line)| line),
                );
            }
            next += 1;
        }
        near.join("\n")
    }

    fn blocks_with(&self, words: &[&str]) -> Vec<&str> {
        let mut found = Vec::new();
        // A helper that is included by a computed name cannot be told from one that is not included.
        for files in [&self.files[..self.included], &self.files[self.included..]] {
            for (_, text) in files.iter().filter(|_| found.is_empty()).collect::<Vec<_>>() {
                let lines = Vec::from_iter(text.lines());
                for start in (0..lines.len())
                    .filter(|index| words.iter().any(|word| lines[*index].to_lowercase().contains(word)))
                {
                    let above = lines[..start].iter().rev().take(LINES_ABOVE).take_while(|line| is_action(line));
                    let mut own = block(&lines, start);
                    // A condition at the end is that of the next setting.
                    while let [first @ .., last] = own
                        && !first.is_empty()
                        && (opens(last) || last.trim().is_empty())
                    {
                        own = first;
                    }
                    found.extend(above.take_while(|line| !closes(line)).chain(own).copied());
                }
            }
        }
        found
    }

    /// Returns whether `text` names a value in full, or the map that it is in.
    pub(super) fn names(&self, text: &str, slot: &[String]) -> bool {
        let own = slot.strip_prefix(&self.scope[..]).unwrap_or(slot);
        let is_there = |keys: &[String], may_go_on: bool| {
            let chain = format!(".Values.{}", keys.join("."));
            let mut rests = text.match_indices(&chain).map(|(at, _)| &text[at + chain.len()..]);
            rests.any(|rest| !rest.starts_with(|next: char| next.is_alphanumeric() || (next == '.' && !may_go_on)))
        };
        is_there(own, true) || (own.len() > 1 && is_there(&own[..own.len() - 1], false))
    }

    /// Returns the first file that has `key`.
    pub(super) fn file_with(&self, key: &str) -> Option<PathBuf> {
        self.find(&[key.to_owned()], None).map(|found| found.file).filter(|file| !file.starts_with("charts"))
    }

    pub(super) fn text_of(&self, line: &ChartLine) -> &str {
        let text = self.files.iter().find(|(file, _)| *file == line.file).map_or("", |(_, text)| text);
        line.line.and_then(|number| text.lines().nth(number as usize - 1)).unwrap_or_default()
    }

    /// Finds the first of `keys`, and then each of the others below it, for as long as they are there. If the first
    /// key is there several times, the one after the name of the container is taken.
    fn find(&self, keys: &[String], container: Option<&str>) -> Option<ChartLine> {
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

    /// Returns the line of `path` in the template of `service`. Among several ports it is the line of the list, because
    /// a condition or a loop hides which lines gave which port.
    pub(super) fn line_in_service(&self, path: &[String], service: &serde_json::Value) -> ChartLine {
        let own = self.own_line();
        let lines_with = |key: &str| self.own_text().lines().filter(|line| has_key(line, key)).count();
        let is_alone = |key: &str| lines_with(key) == 1 && service.pointer("/spec/ports/1").is_none();
        let keys = match path {
            [_, list, _, key] if is_alone(key) => vec![list.clone(), key.clone()],
            [_, list, _, _] => vec![list.clone()],
            _ => path.iter().skip(1).cloned().collect(),
        };
        // A file with several Services has no line of its own.
        self.find(&keys, None).filter(|found| found.file == own.file && own.line.is_some()).unwrap_or(own)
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
    pub(super) fn in_repository(&self, files: &ChartFiles) -> (String, Option<u32>) {
        match self.archive(files) {
            Some(archive) => (shown(&files.folder.join(archive)), None),
            None => (shown(&files.folder.join(&self.file)), self.line),
        }
    }

    pub(super) fn describe(&self, files: &ChartFiles) -> String {
        let (file, _) = self.in_repository(files);
        let inside = self.archive(files).and_then(|archive| self.file.strip_prefix(archive.parent()?).ok());
        let file = inside.map_or(file.clone(), |inside| format!("{file}, {}", inside.display()));
        place(Some(&file), self.line).unwrap_or_default()
    }

    fn archive<'a>(&self, files: &'a ChartFiles) -> Option<&'a PathBuf> {
        files.archives.iter().find(|(folder, _)| self.file.starts_with(folder)).map(|(_, archive)| archive)
    }
}

/// Returns the chains of keys in `text`, such as `a.b` of `.Values.a.b`, and whether each starts at `.Values`.
pub(super) fn chains(text: &str) -> Vec<(bool, KeyPath)> {
    let actions = text.split("{{").skip(1).filter_map(|rest| rest.split("}}").next());
    // The name of a helper has dots too.
    let unquoted = actions.flat_map(|action| action.split('"').step_by(2));
    let words = unquoted.flat_map(|action| action.split(|c: char| !c.is_alphanumeric() && !"._".contains(c)));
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

fn included_names(text: &str) -> impl Iterator<Item = &str> {
    let calls = ["include \"", "template \""].into_iter().flat_map(|call| text.split(call).skip(1));
    calls.filter_map(|rest| rest.split('"').next())
}

pub(super) fn has_key(line: &str, key: &str) -> bool {
    line.trim_start_matches([' ', '-']).strip_prefix(key).is_some_and(|rest| rest.starts_with(':'))
}

pub(super) fn indent(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

pub(super) fn is_action(line: &str) -> bool {
    line.trim_start().starts_with("{{")
}

/// Returns the line at `start`, and the lines that are indented below it.
fn block<'a, 'text>(lines: &'a [&'text str], start: usize) -> &'a [&'text str] {
    let is_inside = |line: &&&str| match printed_column(line).filter(|_| is_action(line) && !is_action(lines[start])) {
        Some(column) => column > indent(lines[start]),
        None => is_action(line) || line.trim().is_empty() || indent(line) > indent(lines[start]),
    };
    &lines[start..=start + lines[start + 1..].iter().take(MAX_BLOCK_LINES).take_while(is_inside).count()]
}
