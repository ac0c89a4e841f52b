//! Changes values in YAML or JSON text, and leaves all other bytes as they are.
//!
//! The parser gives the position of each node, and a change replaces only those bytes. This also works in flow style
//! over several lines, as JSON has it, and through aliases.

mod node;
mod splice;
mod style;
#[cfg(test)]
mod tests;

use anyhow::{Context, Result};
use granit_parser::ScalarStyle;
use serde_json::Value;

pub(super) use self::node::Node;
use self::node::Shape;
use self::splice::{Splice, Splicer};
use self::style::{Style, has_children};
use super::tree;
use crate::manifest;

#[derive(Clone)]
pub(super) struct YamlText {
    pub(super) text: String,
    /// The root of each document.
    pub(super) documents: Vec<Node>,
    is_json: bool,
}

impl YamlText {
    pub(super) fn parse(text: &str) -> Result<YamlText> {
        // This applies the limits on nesting and on aliases.
        manifest::documents(text.as_bytes())?;
        Ok(YamlText { text: text.to_owned(), documents: node::parse(text)?, is_json: false })
    }

    /// Makes new text JSON, also where the file is too empty to show that it is.
    pub(super) fn in_json(self, is_json: bool) -> YamlText {
        YamlText { is_json, ..self }
    }

    pub(super) fn value_at(&self, document: usize, path: &[String]) -> Option<Value> {
        self.documents.get(document)?.value_at(path)
    }

    pub(super) fn line_of(&self, node: &Node) -> u32 {
        self.line_at(node.start())
    }

    /// Returns the line in the file of a line in the text of `scalar`. Only a text below `|` keeps its lines.
    pub(super) fn line_in_text(&self, scalar: &Node, line: u32) -> u32 {
        match scalar.shape {
            Shape::Scalar(_, ScalarStyle::Literal) => self.line_at(scalar.bytes.start) + line - 1,
            _ => self.line_of(scalar),
        }
    }

    fn line_at(&self, offset: usize) -> u32 {
        u32::try_from(self.text[..offset].matches('\n').count() + 1).unwrap_or(u32::MAX)
    }

    /// Stores `value`, also if it is `null`. Of a map or a list, only the parts that differ are written.
    pub(super) fn set(&mut self, document: usize, path: &[String], value: &Value) -> Result<()> {
        match (self.value_at(document, path), value) {
            (Some(old), _) if old == *value => Ok(()),
            (Some(old @ Value::Object(_)), Value::Object(_)) if has_children(&old) && has_children(value) => {
                tree::keys_of_both(value, &old).try_for_each(|key| match value.get(key) {
                    Some(entry) => self.set(document, &tree::child(path, key), entry),
                    None => self.remove(document, &tree::child(path, key)),
                })
            }
            (Some(Value::Array(old)), Value::Array(items)) if (1..=items.len()).contains(&old.len()) => {
                let mut items = items.iter().enumerate();
                items.try_for_each(|(index, item)| self.set(document, &tree::child(path, index), item))
            }
            _ => self.put(document, path, value),
        }
    }

    /// Removes a key. One that comes from an anchor is set to `null`, which Kubernetes and Helm read as absent.
    pub(super) fn remove(&mut self, document: usize, path: &[String]) -> Result<()> {
        let Some((root, (key, parent))) = self.documents.get(document).zip(path.split_last()) else { return Ok(()) };
        let (map, rest) = root.nearest(parent);
        match map.child(key).filter(|_| rest.is_empty() && !map.inherited().contains_key(key)) {
            Some(entry) => self.apply(self.splicer(document).remove(map, entry)),
            None if root.value_at(path).is_none_or(|value| value.is_null()) => Ok(()),
            None => self.put(document, path, &Value::Null),
        }
    }

    /// Stores `value` or, if it is `null`, removes the key.
    pub(super) fn assign(&mut self, document: usize, path: &[String], value: &Value) -> Result<()> {
        if value.is_null() { self.remove(document, path) } else { self.set(document, path, value) }
    }

    /// Adds an item to the end of a list, which may be absent.
    pub(super) fn append(&mut self, document: usize, path: &[String], item: Value) -> Result<()> {
        match self.value_at(document, path) {
            Some(Value::Array(items)) => self.put(document, &tree::child(path, items.len()), &item),
            _ => self.put(document, path, &Value::Array(vec![item])),
        }
    }

    fn put(&mut self, document: usize, path: &[String], value: &Value) -> Result<()> {
        let splicer = self.splicer(document);
        let splice = match self.documents.get(document).filter(|root| !root.bytes.is_empty()) {
            Some(root) => splicer.put(root, path, value),
            None => {
                let Style { newline, is_json, .. } = splicer.style;
                let whole = tree::nested(path, value.clone());
                let lines = if is_json { splicer.style.inline(&whole) } else { splicer.style.block(&whole, 0) };
                let gap = if self.text.is_empty() || self.text.ends_with('\n') { "" } else { newline };
                (self.text.len()..self.text.len(), format!("{gap}{}{newline}", lines.trim_start()))
            }
        };
        self.apply(splice)
    }

    fn splicer(&self, document: usize) -> Splicer<'_> {
        Splicer { text: &self.text, style: Style::of(&self.text, self.documents.get(document), self.is_json) }
    }

    fn apply(&mut self, (bytes, new): Splice) -> Result<()> {
        let text = [&self.text[..bytes.start], &new, &self.text[bytes.end..]].concat();
        self.documents = node::parse(&text).context("the change would leave YAML that is not valid")?;
        self.text = text;
        Ok(())
    }
}

fn line_start(text: &str, offset: usize) -> usize {
    text[..offset].rfind('\n').map_or(0, |newline| newline + 1)
}

/// Returns the offset of the next line break, or the end of the text.
fn line_end(text: &str, offset: usize) -> usize {
    text[offset..].find(['\r', '\n']).map_or(text.len(), |rest| offset + rest)
}

fn column(text: &str, offset: usize) -> usize {
    offset - line_start(text, offset)
}
