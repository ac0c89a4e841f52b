//! Reads `.probescope.yaml`, which holds what a team would otherwise pass to each command.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use glob::{MatchOptions, Pattern};
use health::model::spelling;
use health::model::waiver::{PolicyWaiver, Waiver};
use health::rules::RULES;
use health::view::fleet::LACKS;
use health::{Field, Kind};

use super::chart::CHART_FILE;
use super::file::{TextFile, real, shown};
use super::yaml::{Node, YamlText};

pub(crate) const FILE_NAME: &str = ".probescope.yaml";

#[derive(Clone, Debug, Default)]
pub(crate) struct Policy {
    /// The folder of the file. Its paths are relative to that.
    folder: PathBuf,
    pub(crate) required: Vec<Field>,
    pub(crate) waivers: Vec<PolicyWaiver>,
    excluded: Vec<Pattern>,
    pub(super) charts: Vec<Release>,
}

/// One way to render a chart.
#[derive(Clone, Debug)]
pub(super) struct Release {
    pub(super) folder: PathBuf,
    pub(super) values: Vec<PathBuf>,
    pub(super) name: Option<String>,
    pub(super) namespace: Option<String>,
}

impl Policy {
    /// Reads `named`, or else the nearest file at or above `start`. The search ends at the top of a Git repository.
    /// Without `start`, the charts are not read, so that the file works where its repository is absent.
    pub(crate) fn find(named: Option<&Path>, start: Option<&Path>) -> Result<Policy> {
        let nearest = start.map(real).and_then(|start| {
            let last = start.ancestors().position(|folder| folder.join(".git").exists()).unwrap_or(usize::MAX - 1);
            start.ancestors().take(last + 1).map(|folder| folder.join(FILE_NAME)).find(|file| file.is_file())
        });
        let Some(file) = named.map(Path::to_owned).or(nearest) else { return Ok(Policy::default()) };
        let yaml = TextFile::read(&file)?.yaml()?;
        let folder = real(std::path::absolute(&file)?.parent().context("the policy must be a file")?);
        Reader { file: shown(&file), yaml: &yaml, folder }.policy(start.is_some())
    }

    /// Returns the setting that a word of `require` or `--require` names.
    pub(crate) fn requirement(word: &str) -> Option<Field> {
        LACKS.into_iter().find(|(slug, _)| slug.eq_ignore_ascii_case(word.trim())).map(|(_, field)| field)
    }

    /// A pattern with no `/` inside matches a name at any depth, as in `.gitignore`.
    pub(super) fn excludes(&self, real_path: &Path) -> bool {
        let options = MatchOptions { require_literal_separator: true, ..MatchOptions::new() };
        let inside = real_path.strip_prefix(&self.folder).into_iter().flat_map(Path::ancestors);
        let mut inside = inside.filter(|path| !path.as_os_str().is_empty());
        inside.any(|path| self.excluded.iter().any(|pattern| pattern.matches_path_with(path, options)))
    }
}

struct Reader<'a> {
    file: String,
    yaml: &'a YamlText,
    folder: PathBuf,
}

impl Reader<'_> {
    fn policy(&self, reads_charts: bool) -> Result<Policy> {
        let mut documents = self.yaml.documents.iter().filter(|root| !root.value().is_null());
        let Some(root) = documents.next() else { return Ok(Policy::default()) };
        if let Some(second) = documents.next() {
            return Err(self.mistake(second, "the file must hold one document"));
        }
        self.check_keys(root, &["require", "exclude", "charts", "waivers"])?;
        Ok(Policy {
            folder: self.folder.clone(),
            required: self.each(root, "require", |item| self.requirement(item))?,
            waivers: self.each(root, "waivers", |item| self.waiver(item))?,
            excluded: self.each(root, "exclude", |item| self.pattern(item))?,
            charts: if reads_charts { self.each(root, "charts", |item| self.release(item))? } else { Vec::new() },
        })
    }

    fn requirement(&self, node: &Node) -> Result<Field> {
        let text = self.text(node)?;
        Policy::requirement(&text).ok_or_else(|| self.unknown(node, "requirement", &text, &LACKS.map(|(slug, _)| slug)))
    }

    fn pattern(&self, node: &Node) -> Result<Pattern> {
        let text = self.text(node)?;
        let path = text.trim_end_matches("/**").trim_end_matches('/');
        let path = if path.contains('/') {
            path.trim_start_matches("./").trim_start_matches('/').to_owned()
        } else {
            format!("**/{path}")
        };
        Pattern::new(&path).map_err(|error| self.mistake(node, &format!("this is no valid pattern: {}", error.msg)))
    }

    fn release(&self, node: &Node) -> Result<Release> {
        self.check_keys(node, &["path", "values", "release", "namespace"])?;
        let existing = |node: &Node, inside: &str| {
            let path = self.folder.join(self.text(node)?);
            let needed = if inside.is_empty() { path.clone() } else { path.join(inside) };
            let missing = || self.mistake(node, &format!("there is no file {}", shown(&needed)));
            needed.is_file().then(|| real(&path)).ok_or_else(missing)
        };
        Ok(Release {
            folder: existing(self.needed(node, "path")?, CHART_FILE)?,
            values: self.each(node, "values", |item| existing(item, ""))?,
            name: self.optional(node, "release")?,
            namespace: self.optional(node, "namespace")?,
        })
    }

    fn waiver(&self, node: &Node) -> Result<PolicyWaiver> {
        self.check_keys(node, &["rule", "workload", "namespace", "container", "reason"])?;
        let [rule, workload, reason] = ["rule", "workload", "reason"].map(|key| self.needed(node, key));
        let (rule, workload) = (rule?, workload?);
        let rule_name = self.text(rule)?;
        if health::rules::rule(&rule_name).is_none() {
            return Err(self.unknown(rule, "rule", &rule_name, &Vec::from_iter(RULES.iter().map(|rule| rule.name))));
        }
        let target = self.text(workload)?;
        let (kind, name) = target.split_once('/').map_or((None, &*target), |(kind, name)| (Some(kind), name));
        let read_kind = |kind: &str| {
            Kind::parse_kubectl(kind).ok_or_else(|| self.unknown(workload, "kind", kind, &Kind::ALL.map(Kind::slug)))
        };
        Ok(PolicyWaiver {
            waiver: Waiver::new(rule_name, &self.text(reason?)?),
            kind: kind.map(read_kind).transpose()?,
            name: name.to_owned(),
            namespace: self.optional(node, "namespace")?,
            container: self.optional(node, "container")?,
        })
    }

    fn check_keys(&self, map: &Node, known: &[&'static str]) -> Result<()> {
        if !map.value().is_object() {
            return Err(
                self.mistake(map, &format!("a map is expected here, with any of the keys {}", known.join(", ")))
            );
        }
        for (index, entry) in map.children().iter().enumerate() {
            let key = entry.name().unwrap_or_default();
            if !known.contains(&key) {
                return Err(self.unknown(entry, "key", key, known));
            } else if map.children()[..index].iter().any(|earlier| earlier.name() == Some(key)) {
                return Err(self.mistake(entry, &format!("the key {key} is there twice")));
            }
        }
        Ok(())
    }

    /// Reads a list. One item may be written without its dash.
    fn each<T>(&self, map: &Node, key: &str, read: impl Fn(&Node) -> Result<T>) -> Result<Vec<T>> {
        match map.child(key).map(|node| (node, node.value())) {
            Some((list, value))
                if value.is_array() && list.children().len() == value.as_array().map_or(0, Vec::len) =>
            {
                list.children().iter().map(read).collect()
            }
            Some((item, value)) if !value.is_null() => Ok(vec![read(item)?]),
            _ => Ok(Vec::new()),
        }
    }

    fn needed<'a>(&self, map: &'a Node, key: &str) -> Result<&'a Node> {
        map.child(key).ok_or_else(|| self.mistake(map, &format!("this entry needs the key {key}")))
    }

    fn optional(&self, map: &Node, key: &str) -> Result<Option<String>> {
        map.child(key).map(|node| self.text(node)).transpose()
    }

    fn text(&self, node: &Node) -> Result<String> {
        let value = node.value();
        let text =
            value.as_str().map(|text| text.trim().to_owned()).or_else(|| value.as_number().map(ToString::to_string));
        let subject = node.name().unwrap_or("this item");
        text.filter(|text| !text.is_empty())
            .ok_or_else(|| self.mistake(node, &format!("{subject} must be a text that is not empty")))
    }

    fn unknown(&self, node: &Node, noun: &str, text: &str, known: &[&'static str]) -> anyhow::Error {
        let hint = match spelling::intended(text, known.iter().copied()) {
            Some(meant) => format!("Did you mean {meant}?"),
            None => format!("Use one of {}", known.join(", ")),
        };
        self.mistake(node, &format!("there is no {noun} {text:?}. {hint}"))
    }

    fn mistake(&self, node: &Node, message: &str) -> anyhow::Error {
        anyhow!("{}:{}: {message}", self.file, self.yaml.line_of(node))
    }
}
