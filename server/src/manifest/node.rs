//! Defines a YAML or JSON value that records its line number.

use std::collections::HashSet;

use serde::{Serialize, Serializer};
use serde_json::Number;

use super::layout::Layout;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct YamlNode {
    /// The line of the value. For an entry of a mapping, this is the line of its key.
    pub(crate) line: u32,
    pub(crate) data: Data,
    /// How the node is written. It is kept only for a file that is being edited.
    pub(super) layout: Option<Box<Layout>>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) enum Data {
    #[default]
    Null,
    Bool(bool),
    Number(Number),
    Text(String),
    /// Text that refers to a variable or a Template parameter which has no value.
    Unknown(String),
    List(Vec<YamlNode>),
    Map(Vec<(String, YamlNode)>),
}

/// These keys accept any text, so an unknown value can be kept as it is written.
pub(super) const FREE_TEXT: [&str; 5] = ["name", "namespace", "image", "path", "value"];
/// In a rendered manifest, these keys may still hold templates and variables for another program.
pub(super) const OPAQUE: [&str; 5] = ["annotations", "env", "args", "command", "status"];

impl YamlNode {
    pub(super) fn new(line: u32, data: Data) -> YamlNode {
        YamlNode { line, data, layout: None }
    }

    /// Builds a mapping. If a key is repeated, the last value wins, as it does in kubectl.
    pub(crate) fn map(line: u32, mut entries: Vec<(String, YamlNode)>) -> YamlNode {
        let repeats = |place: usize| entries[..place].iter().any(|(key, _)| *key == entries[place].0);
        if entries.len() > 16 || (1..entries.len()).any(repeats) {
            let mut seen = HashSet::new();
            entries.reverse();
            entries.retain(|(key, _)| seen.insert(key.clone()));
            entries.reverse();
        }
        YamlNode::new(line, Data::Map(entries))
    }

    /// Returns the value of `key`. A null value counts as absent, as it does in Kubernetes.
    pub(crate) fn get(&self, key: &str) -> Option<&YamlNode> {
        self.entries().iter().find(|(known, node)| known == key && node.data != Data::Null).map(|(_, node)| node)
    }

    pub(crate) fn get_mut(&mut self, key: &str) -> Option<&mut YamlNode> {
        let Data::Map(entries) = &mut self.data else { return None };
        entries.iter_mut().find(|(known, _)| known == key).map(|(_, node)| node)
    }

    pub(crate) fn take(&mut self, key: &str) -> Option<YamlNode> {
        self.get_mut(key).map(std::mem::take).filter(|node| node.data != Data::Null)
    }

    pub(crate) fn set_text(&mut self, key: &str, text: &str) {
        let data = Data::Text(text.to_owned());
        if let Some(node) = self.get_mut(key) {
            node.data = data;
        } else if let Data::Map(entries) = &mut self.data {
            entries.push((key.to_owned(), YamlNode::new(self.line, data)));
        }
    }

    /// Returns the nodes along a JSON pointer, from this node to the last one that exists.
    pub(crate) fn trail<'a>(&'a self, pointer: &str) -> impl Iterator<Item = &'a YamlNode> {
        let mut steps = pointer.split('/').skip(1);
        std::iter::successors(Some(self), move |node| {
            let step = steps.next()?;
            node.get(step).or_else(|| node.items().get(step.parse::<usize>().ok()?))
        })
    }

    pub(crate) fn at(&self, pointer: &str) -> Option<&YamlNode> {
        self.trail(pointer).nth(pointer.matches('/').count())
    }

    /// Returns the text under `key`, or an empty string if `key` does not hold text.
    pub(crate) fn text_of(&self, key: &str) -> &str {
        self.get(key).and_then(YamlNode::text).unwrap_or_default()
    }

    pub(crate) fn text(&self) -> Option<&str> {
        match &self.data {
            Data::Text(text) | Data::Unknown(text) => Some(text),
            _ => None,
        }
    }

    /// Returns any scalar as text.
    pub(crate) fn spelt(&self) -> Option<String> {
        match &self.data {
            Data::Bool(flag) => Some(flag.to_string()),
            Data::Number(number) => Some(number.to_string()),
            _ => self.text().map(str::to_owned),
        }
    }

    pub(crate) fn entries(&self) -> &[(String, YamlNode)] {
        if let Data::Map(entries) = &self.data { entries } else { &[] }
    }

    pub(crate) fn items(&self) -> &[YamlNode] {
        if let Data::List(items) = &self.data { items } else { &[] }
    }

    pub(crate) fn into_items(self) -> Vec<YamlNode> {
        if let Data::List(items) = self.data { items } else { Vec::new() }
    }

    pub(crate) fn children(&self) -> impl Iterator<Item = &YamlNode> {
        self.items().iter().chain(self.entries().iter().map(|(_, node)| node))
    }

    pub(crate) fn has_unknown(&self) -> bool {
        matches!(self.data, Data::Unknown(_)) || self.children().any(YamlNode::has_unknown)
    }

    pub(crate) fn json(&self) -> String {
        serde_json::to_string(self).unwrap_or_default()
    }
}

impl Serialize for YamlNode {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match &self.data {
            Data::Null => serializer.serialize_unit(),
            Data::Bool(flag) => flag.serialize(serializer),
            Data::Number(number) => number.serialize(serializer),
            Data::Text(text) | Data::Unknown(text) => text.serialize(serializer),
            Data::List(items) => items.serialize(serializer),
            Data::Map(entries) => {
                let present = entries.iter().filter(|(key, node)| match node.data {
                    Data::Null => false,
                    Data::Unknown(_) => FREE_TEXT.contains(&key.as_str()),
                    _ => true,
                });
                serializer.collect_map(present.map(|(key, node)| (key, node)))
            }
        }
    }
}
