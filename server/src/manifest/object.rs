//! Holds one object of a kind that probescope reads, in the form that the API server would return.

use health::model::spelling;
use health::parse::{self, ParseError};
use health::{Kind, Workload};

use super::node::{Data, OPAQUE, YamlNode};
use super::snapshot::ENTRIES;
use super::source::Source;
use super::split::is_helm;
use super::{Fault, Variables, culprit};
use crate::index::Resource;

const LABEL_SETS: [&str; 3] = ["labels", "annotations", "selector"];

pub struct Object {
    pub resource: Resource,
    pub(crate) node: YamlNode,
    /// Whether the manifest gives its namespace itself.
    pub(crate) names_namespace: bool,
    /// The JSON holds env values, so it must never be shown.
    pub json: String,
}

impl Object {
    /// Creates an object. Returns `None` if it is outside `namespaces`.
    pub(super) fn new(
        resource: Resource,
        mut node: YamlNode,
        home: &str,
        namespaces: &[String],
    ) -> Result<Option<Object>, Fault> {
        if let Some(line) = helm_line(&node).filter(|_| resource != Resource::Event) {
            return Err(Fault::unrendered(line));
        }
        // An object from a cluster has had its variables replaced.
        if node.at("/metadata/uid").is_none() && resource != Resource::Event {
            Variables::fill_defaults(&mut node);
        }
        let kind = node.text_of("kind");
        let fault = |lack: &str| Fault { line: Some(node.line), message: format!("This {kind} has no {lack}.") };
        let metadata = node.get("metadata").ok_or_else(|| fault("metadata"))?;
        let spelt = |key: &str| metadata.get(key).and_then(YamlNode::spelt).filter(|text| !text.is_empty());
        let name = spelt("name").or_else(|| spelt("generateName")).ok_or_else(|| fault("name"))?;
        let own_namespace = spelt("namespace").filter(|name| !name.contains("${"));
        let names_namespace = own_namespace.is_some();
        let namespace = own_namespace.unwrap_or_else(|| home.to_owned());
        if !namespaces.is_empty() && !namespaces.contains(&namespace) {
            return Ok(None);
        }
        if let Some(metadata) = node.get_mut("metadata") {
            metadata.set_text("name", &name);
            metadata.set_text("namespace", &namespace);
            metadata.take("managedFields");
        }
        if resource == Resource::Event {
            as_core_event(&mut node);
        }
        spell_labels(&mut node);
        Ok(Some(Object { resource, names_namespace, json: node.json(), node }))
    }

    /// Parses the object with `read`. On failure, the fault names the value that cannot be parsed.
    pub(crate) fn read<T>(&self, read: impl Fn(&str) -> Result<T, ParseError>) -> Result<T, Fault> {
        read(&self.json).map_err(|_| culprit::find(&self.node, |json| read(json).is_ok()))
    }

    pub(crate) fn workloads(&self, kind: Kind) -> Result<Vec<(Workload, Source)>, Fault> {
        let mut workloads = self.read(|json| parse::workloads(kind, json))?;
        workloads.retain(|workload| self.includes(workload));
        let with_source = |workload| {
            let source = Source::new(&self.node, &workload);
            (workload, source)
        };
        Ok(workloads.into_iter().map(with_source).collect())
    }

    /// A snapshot with a filter can have a custom resource for only some of the workloads in it.
    pub(crate) fn includes(&self, workload: &Workload) -> bool {
        let is_listed = |names: &YamlNode| names.items().iter().any(|name| name.text() == Some(&workload.key.name));
        self.node.get(ENTRIES).is_none_or(is_listed)
    }

    /// Returns whether this is a workload that lacks what every whole one has, as a patch does.
    pub(crate) fn is_partial(&self) -> bool {
        let Resource::Workload(kind) = self.resource else { return false };
        let lacks_selector = kind.facts().group == "apps" && self.node.at("/spec/selector").is_none();
        lacks_selector || !self.json.contains("\"image\":")
    }

    /// Returns whether the object was read from a cluster, rather than written as a manifest.
    pub(crate) fn is_stored(&self) -> bool {
        self.node.at("/metadata/uid").is_some()
    }
}

/// Another project's kind can have a name like a built-in one, but it has its own API group.
pub(super) fn misspelt_kind(node: &YamlNode) -> Option<Fault> {
    let kind = node.text_of("kind");
    let names = || Kind::built_in().map(Kind::name);
    let meant = names().find(|name| *name == kind).or_else(|| spelling::intended(kind, names()));
    let meant = meant
        .filter(|_| !node.text_of("apiVersion").contains('.') && node.get("spec").is_some())
        .and_then(Kind::parse)?;
    let message = format!("There is no such kind: did you mean {} of {}?", meant.name(), meant.api_version());
    Some(Fault { line: Some(node.line), message })
}

/// Returns the first line with a Helm action. A template can be valid YAML if all its actions are inside strings.
fn helm_line(node: &YamlNode) -> Option<u32> {
    let entries = node.entries().iter().filter(|(key, _)| !OPAQUE.contains(&key.as_str())).map(|(_, entry)| entry);
    node.text()
        .filter(|text| is_helm(text))
        .map(|_| node.line)
        .or_else(|| entries.chain(node.items()).find_map(helm_line))
}

/// Converts label values to text, so that a label such as `version: 2` does not stop the probes from being checked.
fn spell_labels(node: &mut YamlNode) {
    match &mut node.data {
        Data::List(items) => items.iter_mut().for_each(spell_labels),
        Data::Map(entries) => {
            for (key, entry) in entries {
                match &mut entry.data {
                    Data::Map(labels) if LABEL_SETS.contains(&key.as_str()) => {
                        for (_, label) in labels.iter_mut().filter(|(_, label)| !matches!(label.data, Data::Text(_))) {
                            if let Some(text) = label.spelt().or((label.data == Data::Null).then(String::new)) {
                                label.data = Data::Text(text);
                            }
                        }
                    }
                    _ => spell_labels(entry),
                }
            }
        }
        _ => {}
    }
}

/// Renames the fields of an events.k8s.io Event to those of a core Event. Both APIs show the same objects.
fn as_core_event(node: &mut YamlNode) {
    let Data::Map(entries) = &mut node.data else { return };
    for (key, _) in entries {
        let core = match key.as_str() {
            "regarding" => "involvedObject",
            "note" => "message",
            "deprecatedCount" => "count",
            "deprecatedFirstTimestamp" => "firstTimestamp",
            "deprecatedLastTimestamp" => "lastTimestamp",
            _ => continue,
        };
        *key = core.to_owned();
    }
}
