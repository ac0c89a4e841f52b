//! Records how a node is written, so that an edit can replace only its bytes.
//!
//! A node with a layout has its entries as they are written, with merge keys and repeated keys. [`YamlNode::value`]
//! resolves those.

use std::ops::Range;

use granit_parser::ScalarStyle;
use health::model::tree;
use serde_json::{Map, Value};

use super::node::{Data, YamlNode};

pub(crate) const MERGE_KEY: &str = "<<";

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Layout {
    pub(crate) bytes: Range<usize>,
    pub(crate) form: Form,
    /// The key of the entry that holds the node. It is `None` for a list item and for a document.
    pub(crate) key: Option<KeyBytes>,
    /// Whether the node is inside brackets or braces.
    pub(crate) is_in_flow: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct KeyBytes {
    pub(crate) start: usize,
    pub(crate) after_colon: usize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Form {
    Scalar(ScalarStyle),
    Alias,
    /// A map or a list on lines of its own.
    Block,
    /// A map or a list in braces or brackets.
    Flow,
}

impl Layout {
    const NONE: Layout = Layout { bytes: 0..0, form: Form::Alias, key: None, is_in_flow: false };

    /// `first` and `last` are the bytes of the first and the last event that the parser gave for `node`.
    pub(super) fn of(text: &str, node: &YamlNode, form: Form, first: Range<usize>, last: Range<usize>) -> Layout {
        let written = text.get(first.clone()).unwrap_or_default();
        let is_closed = || text.get(last.start..).is_some_and(|rest| rest.starts_with(['}', ']']));
        let end = match form {
            // The parser gives a value that is left out the bytes of what follows it.
            Form::Scalar(_)
                if node.data == Data::Null && !["~", "null", "Null", "NULL"].contains(&written.trim_end()) =>
            {
                first.start
            }
            Form::Scalar(_) => first.start + written.trim_end().len(),
            Form::Flow if is_closed() => last.start + 1,
            Form::Flow | Form::Block => node.children().last().map_or(first.end, |last| last.layout().bytes.end),
            Form::Alias => first.end,
        };
        Layout { bytes: first.start..end, form, key: None, is_in_flow: false }
    }

    /// Notes where the node stands in its map or list.
    pub(super) fn attach(&mut self, text: &str, key: Option<Range<usize>>, parent: Form) {
        self.is_in_flow = parent == Form::Flow;
        let Some(Range { start, end }) = key else { return };
        let end = start + text[start..end].trim_end().len();
        let rest = text[end..].trim_start_matches([' ', '\t']);
        let after_colon = if rest.starts_with(':') { text.len() - rest.len() + 1 } else { end };
        self.key = Some(KeyBytes { start, after_colon });
        if self.bytes.is_empty() && self.form == Form::Scalar(ScalarStyle::Plain) {
            self.bytes = after_colon..after_colon;
        }
    }

    /// Returns the offset of the node's key or, if it has none, of the node.
    pub(crate) fn start(&self) -> usize {
        self.key.map_or(self.bytes.start, |key| key.start)
    }
}

impl YamlNode {
    pub(crate) fn layout(&self) -> &Layout {
        self.layout.as_deref().unwrap_or(&Layout::NONE)
    }

    fn is_alias(&self) -> bool {
        self.layout.as_ref().is_some_and(|layout| layout.form == Form::Alias)
    }

    /// Returns the children that are written here. Those of an alias are written at its anchor.
    pub(crate) fn written_children(&self) -> Vec<&YamlNode> {
        self.children().filter(|_| !self.is_alias()).collect()
    }

    /// Returns a child that is written here, and not merged in from an anchor.
    pub(crate) fn child(&self, step: &str) -> Option<&YamlNode> {
        let entry = self.entries().iter().rfind(|(key, _)| key == step).map(|(_, entry)| entry);
        entry.or_else(|| self.items().get(step.parse::<usize>().ok()?)).filter(|_| !self.is_alias())
    }

    /// Returns the last node along `path` that is written here, and the rest of the path.
    pub(crate) fn nearest<'a>(&self, path: &'a [String]) -> (&YamlNode, &'a [String]) {
        match path.split_first().and_then(|(step, rest)| Some((self.child(step)?, rest))) {
            Some((child, rest)) => child.nearest(rest),
            None => (self, path),
        }
    }

    pub(crate) fn value_at(&self, path: &[String]) -> Option<Value> {
        let (node, rest) = self.nearest(path);
        tree::get(&node.value(), rest).cloned()
    }

    /// Returns the value, also with the keys that hold `null`.
    pub(crate) fn value(&self) -> Value {
        match &self.data {
            Data::List(items) => items.iter().map(YamlNode::value).collect(),
            Data::Map(entries) => {
                let own =
                    entries.iter().filter(|(key, _)| key != MERGE_KEY).map(|(key, entry)| (key.clone(), entry.value()));
                Value::Object(self.inherited().into_iter().chain(own).collect())
            }
            _ => serde_json::to_value(self).unwrap_or_default(),
        }
    }

    /// Returns the entries that `<<` merges into this map. An earlier source wins over a later one.
    pub(crate) fn inherited(&self) -> Map<String, Value> {
        let sources = match self.get(MERGE_KEY).map(YamlNode::value) {
            Some(Value::Array(sources)) => sources,
            other => Vec::from_iter(other),
        };
        sources.iter().rev().filter_map(Value::as_object).flat_map(Map::clone).collect()
    }

    /// Counts the keys that repeat an earlier key of their map.
    pub(crate) fn repeated_keys(&self) -> usize {
        let mut keys = Vec::from_iter(self.entries().iter().map(|(key, _)| key));
        keys.sort_unstable();
        keys.dedup();
        self.entries().len() - keys.len() + self.children().map(YamlNode::repeated_keys).sum::<usize>()
    }
}
