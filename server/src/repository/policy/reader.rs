//! Reads the keys of a policy file, and names the line of each mistake.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Result, anyhow};
use glob::Pattern;
use health::model::spelling;
use health::model::waiver::Waiver;
use health::rules::{NamePattern, NamespacePolicy, Policy, PolicyWaiver, RULES, Severity};
use health::view::fleet::LACKS;
use health::{Field, Kind, Time};

use super::{PolicyFile, Release};
use crate::manifest::YamlNode;
use crate::repository::chart::{CHART_FILE, Capabilities};
use crate::repository::file::{real, shown};
use crate::repository::yaml::YamlText;

const KEYS: [&str; 9] =
    ["require", "severity", "namespaces", "exclude", "charts", "remoteCharts", "kubeVersion", "apiVersions", "waivers"];

pub(super) struct Reader<'a> {
    pub(super) file: String,
    pub(super) yaml: &'a YamlText,
    pub(super) folder: PathBuf,
}

impl Reader<'_> {
    pub(super) fn policy(&self, reads_charts: bool) -> Result<PolicyFile> {
        let empty = PolicyFile { folder: Some(self.folder.clone()), ..PolicyFile::default() };
        let mut documents = self.yaml.documents.iter().filter(|root| !root.value().is_null());
        let Some(root) = documents.next() else { return Ok(empty) };
        if let Some(second) = documents.next() {
            return Err(self.mistake(second, "the file must hold one document"));
        }
        self.check_keys(root, &KEYS)?;
        let rules = Policy {
            required: self.each(root, "require", |item| self.requirement(item))?.into_iter().collect(),
            severities: self.severities(root)?,
            namespaces: self.each(root, "namespaces", |item| self.namespace(item))?,
            waivers: self.each(root, "waivers", |item| self.waiver(item))?,
        };
        let policy = PolicyFile {
            rules,
            waiver_names: self.each(root, "waivers", |item| self.waiver_name(item))?,
            excluded: self.each(root, "exclude", |item| self.pattern(item))?,
            capabilities: self.capabilities(root)?,
            ..empty
        };
        if !reads_charts {
            return Ok(policy);
        }
        Ok(PolicyFile {
            charts: self.each(root, "charts", |item| self.release(item))?,
            remote_charts: self.each(root, "remoteCharts", |item| self.remote_chart(item))?,
            ..policy
        })
    }

    fn namespace(&self, node: &YamlNode) -> Result<NamespacePolicy> {
        self.check_keys(node, &["name", "require", "severity"])?;
        let required = self.each(node, "require", |item| self.requirement(item))?;
        Ok(NamespacePolicy {
            name: self.name_pattern(self.needed(node, "name")?)?,
            required: node.child("require").map(|_| required.into_iter().collect()),
            severities: self.severities(node)?,
        })
    }

    fn severities(&self, map: &YamlNode) -> Result<BTreeMap<String, Severity>> {
        let Some(node) = map.get("severity") else { return Ok(BTreeMap::new()) };
        if !node.value().is_object() {
            return Err(self.mistake(node, "severity must be a map, such as {no-drain: error}"));
        }
        let severity = |(rule, node): &(String, YamlNode)| {
            let text = self.text(node)?;
            let found = Severity::ALL.into_iter().find(|severity| severity.name().eq_ignore_ascii_case(&text));
            let unknown = || self.unknown(node, "severity", &text, &Severity::ALL.map(Severity::name));
            Ok((self.rule(node, rule.clone())?, found.ok_or_else(unknown)?))
        };
        node.entries().iter().map(severity).collect()
    }

    fn rule(&self, node: &YamlNode, name: String) -> Result<String> {
        let unknown = || self.unknown(node, "rule", &name, &Vec::from_iter(RULES.iter().map(|rule| rule.name)));
        health::rules::rule(&name).map(|rule| rule.name.to_owned()).ok_or_else(unknown)
    }

    fn requirement(&self, node: &YamlNode) -> Result<Field> {
        let text = self.text(node)?;
        PolicyFile::requirement(&text)
            .ok_or_else(|| self.unknown(node, "requirement", &text, &LACKS.map(|(slug, _)| slug)))
    }

    fn pattern(&self, node: &YamlNode) -> Result<Pattern> {
        let text = self.text(node)?;
        let path = text.trim_end_matches("/**").trim_end_matches('/');
        let path = if path.contains('/') {
            path.trim_start_matches("./").trim_start_matches('/').to_owned()
        } else {
            format!("**/{path}")
        };
        Pattern::new(&path).map_err(|error| self.no_pattern(node, error.msg))
    }

    fn release(&self, node: &YamlNode) -> Result<Release> {
        self.check_keys(node, &["path", "values", "release", "namespace", "kubeVersion", "apiVersions"])?;
        Ok(Release {
            folder: self.existing(self.needed(node, "path")?, CHART_FILE)?,
            values: self.each(node, "values", |item| self.existing(item, ""))?,
            name: self.optional(node, "release")?,
            namespace: self.optional(node, "namespace")?,
            capabilities: self.capabilities(node)?,
        })
    }

    fn remote_chart(&self, node: &YamlNode) -> Result<(String, PathBuf)> {
        self.check_keys(node, &["name", "path"])?;
        Ok((self.text(self.needed(node, "name")?)?, self.existing(self.needed(node, "path")?, CHART_FILE)?))
    }

    fn capabilities(&self, map: &YamlNode) -> Result<Capabilities> {
        Ok(Capabilities {
            kube_version: self.optional(map, "kubeVersion")?,
            api_versions: self.each(map, "apiVersions", |item| self.text(item))?,
        })
    }

    /// Reads the path of a file or, with `inside`, of a folder that has that file.
    fn existing(&self, node: &YamlNode, inside: &str) -> Result<PathBuf> {
        let path = self.folder.join(self.text(node)?);
        let needed = if inside.is_empty() { path.clone() } else { path.join(inside) };
        let missing = || self.mistake(node, &format!("there is no file {}", shown(&needed)));
        needed.is_file().then(|| real(&path)).ok_or_else(missing)
    }

    fn waiver(&self, node: &YamlNode) -> Result<PolicyWaiver> {
        self.check_keys(node, &["rule", "workload", "namespace", "container", "until", "reason"])?;
        let [rule, workload, reason] = ["rule", "workload", "reason"].map(|key| self.needed(node, key));
        let (rule, workload) = (rule?, workload?);
        let rule = self.rule(rule, self.text(rule)?)?;
        let target = self.text(workload)?;
        let (kind, name) = target.split_once('/').map_or((None, &*target), |(kind, name)| (Some(kind), name));
        let read_kind = |kind: &str| {
            Kind::parse_kubectl(kind).ok_or_else(|| self.unknown(workload, "kind", kind, &Kind::ALL.map(Kind::slug)))
        };
        Ok(PolicyWaiver {
            waiver: Waiver::new(rule, &self.text(reason?)?),
            kind: kind.filter(|kind| *kind != "*").map(read_kind).transpose()?,
            name: name.to_owned().try_into().map_err(|why| self.no_pattern(workload, why))?,
            namespace: node.child("namespace").map(|it| self.name_pattern(it)).transpose()?,
            container: node.child("container").map(|it| self.name_pattern(it)).transpose()?,
            until: node.child("until").map(|it| self.end_of_day(it)).transpose()?,
        })
    }

    fn waiver_name(&self, node: &YamlNode) -> Result<String> {
        let [rule, workload] = ["rule", "workload"].map(|key| self.text(self.needed(node, key)?));
        Ok(format!("{}:{}: The waiver of {} for {}", self.file, node.line, rule?, workload?))
    }

    fn name_pattern(&self, node: &YamlNode) -> Result<NamePattern> {
        self.text(node)?.try_into().map_err(|why| self.no_pattern(node, why))
    }

    fn no_pattern(&self, node: &YamlNode, why: &str) -> anyhow::Error {
        self.mistake(node, &format!("this is no valid pattern: {why}"))
    }

    /// A day lasts to its end in UTC. A time with its zone is taken as it is.
    fn end_of_day(&self, node: &YamlNode) -> Result<Time> {
        let text = self.text(node)?;
        let time =
            [format!("{text}T23:59:59Z"), text].into_iter().find_map(|text| serde_json::from_value(text.into()).ok());
        time.ok_or_else(|| self.mistake(node, "until must be a date with the year first, such as 2030-12-31"))
    }

    fn check_keys(&self, map: &YamlNode, known: &[&'static str]) -> Result<()> {
        if !map.value().is_object() {
            return Err(
                self.mistake(map, &format!("a map is expected here, with any of the keys {}", known.join(", ")))
            );
        }
        for (index, (key, entry)) in map.entries().iter().enumerate() {
            if !known.contains(&key.as_str()) {
                return Err(self.unknown(entry, "key", key, known));
            } else if map.entries()[..index].iter().any(|(earlier, _)| earlier == key) {
                return Err(self.mistake(entry, &format!("the key {key} is there twice")));
            }
        }
        Ok(())
    }

    /// Reads a list. One item may be written without its dash.
    fn each<T>(&self, map: &YamlNode, key: &str, read: impl Fn(&YamlNode) -> Result<T>) -> Result<Vec<T>> {
        match map.child(key).map(|node| (node, node.value())) {
            Some((list, value)) if value.is_array() => list.items().iter().map(read).collect(),
            Some((item, value)) if !value.is_null() => Ok(vec![read(item)?]),
            _ => Ok(Vec::new()),
        }
    }

    fn needed<'a>(&self, map: &'a YamlNode, key: &str) -> Result<&'a YamlNode> {
        map.child(key).ok_or_else(|| self.mistake(map, &format!("this entry needs the key {key}")))
    }

    fn optional(&self, map: &YamlNode, key: &str) -> Result<Option<String>> {
        map.child(key).map(|node| self.text(node)).transpose()
    }

    fn text(&self, node: &YamlNode) -> Result<String> {
        let value = node.value();
        let layout = node.layout();
        // As a number, the version 1.30 would be 1.3.
        let number = || value.is_number().then(|| self.yaml.text[layout.bytes.clone()].to_owned());
        let text = value.as_str().map(|text| text.trim().to_owned()).or_else(number);
        let subject =
            layout.key.map_or("this item", |key| self.yaml.text[key.start..key.after_colon].trim_end_matches(':'));
        text.filter(|text| !text.is_empty())
            .ok_or_else(|| self.mistake(node, &format!("{subject} must be a text that is not empty")))
    }

    fn unknown(&self, node: &YamlNode, noun: &str, text: &str, known: &[&'static str]) -> anyhow::Error {
        let hint = match spelling::intended(text, known.iter().copied()) {
            Some(meant) => format!("Did you mean {meant}?"),
            None => format!("Use one of {}", known.join(", ")),
        };
        self.mistake(node, &format!("there is no {noun} {text:?}. {hint}"))
    }

    fn mistake(&self, node: &YamlNode, message: &str) -> anyhow::Error {
        anyhow!("{}:{}: {message}", self.file, node.line)
    }
}
