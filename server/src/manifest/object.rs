//! One object of a kind that probescope reads, in the form that the API server would give it.

use health::model::spelling;
use health::parse::{self, ParseError};
use health::{Kind, Workload};

use super::node::{Data, YamlNode};
use super::source::Source;
use super::split::is_helm;
use super::{Fault, culprit};
use crate::index::Resource;

/// These may hold another program's templates in a rendered manifest.
const OPAQUE: [&str; 5] = ["annotations", "env", "args", "command", "status"];
const LABEL_SETS: [&str; 3] = ["labels", "annotations", "selector"];

pub struct Object {
    pub resource: Resource,
    pub node: YamlNode,
    /// It holds env values, so it must never be shown.
    pub json: String,
}

impl Object {
    /// `None` for another kind, or another namespace.
    pub(super) fn new(mut node: YamlNode, namespaces: &[String]) -> Result<Option<Object>, Fault> {
        let api_version = node.text_of("apiVersion");
        let kind = node.text_of("kind");
        let fault = |lack: &str| Fault { line: Some(node.line), message: format!("This {kind} has no {lack}.") };
        let Some(resource) = Resource::of_object(api_version, kind) else {
            // Another project's kind may have a like name, but it has a group of its own.
            let names = || Kind::built_in().map(Kind::name);
            let meant = names().find(|name| *name == kind).or_else(|| spelling::intended(kind, names()));
            let meant =
                meant.filter(|_| !api_version.contains('.') && node.get("spec").is_some()).and_then(Kind::parse);
            let Some(meant) = meant else { return Ok(None) };
            let message = format!("There is no such kind: did you mean {} of {}?", meant.name(), meant.api_version());
            return Err(Fault { line: Some(node.line), message });
        };
        if let Some(line) = helm_line(&node).filter(|_| resource != Resource::Event) {
            return Err(Fault::unrendered(line));
        }
        let metadata = node.get("metadata").ok_or_else(|| fault("metadata"))?;
        let spelt = |key: &str| metadata.get(key).and_then(YamlNode::spelt).filter(|text| !text.is_empty());
        let name = spelt("name").or_else(|| spelt("generateName")).ok_or_else(|| fault("name"))?;
        let namespace = spelt("namespace").or(namespaces.first().cloned()).unwrap_or_else(|| "default".to_owned());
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
        Ok(Some(Object { resource, json: node.json(), node }))
    }

    /// The object as `read` gives it, or which of its values stands in the way.
    pub fn read<T>(&self, read: impl Fn(&str) -> Result<T, ParseError>) -> Result<T, Fault> {
        read(&self.json).map_err(|_| culprit::find(&self.node, |json| read(json).is_ok()))
    }

    pub fn workloads(&self, kind: Kind) -> Result<Vec<(Workload, Source)>, Fault> {
        let workloads = self.read(|json| parse::workloads(kind, json))?;
        let with_source = |workload| {
            let source = Source::new(&self.node, &workload);
            (workload, source)
        };
        Ok(workloads.into_iter().map(with_source).collect())
    }

    /// It was read from a cluster, and not written for one.
    pub fn is_stored(&self) -> bool {
        self.node.at("/metadata/uid").is_some()
    }
}

/// A template can be valid YAML, when all of its actions are within text.
fn helm_line(node: &YamlNode) -> Option<u32> {
    let entries = node.entries().iter().filter(|(key, _)| !OPAQUE.contains(&key.as_str())).map(|(_, entry)| entry);
    node.text()
        .filter(|text| is_helm(text))
        .map(|_| node.line)
        .or_else(|| entries.chain(node.items()).find_map(helm_line))
}

/// `version: 2` among labels is no reason to leave the probes unchecked.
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

/// events.k8s.io shows the same objects under other names.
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
