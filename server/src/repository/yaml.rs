//! Changes values in YAML or JSON text, and leaves all other bytes as they are.
//!
//! The parser gives the position of each node, and a change replaces only those bytes. This also works in flow style
//! over several lines, as JSON has it, and through aliases.

mod splice;
mod style;
#[cfg(test)]
mod tests;

use anyhow::{Context, Result};
use granit_parser::ScalarStyle;
use health::model::tree::{self, Step};
use serde_json::Value;

use self::splice::{Splice, Splicer};
use self::style::{Style, has_children};
use crate::manifest::layout::Form;
use crate::manifest::{self, YamlNode};

#[derive(Clone)]
pub(super) struct YamlText {
    pub(super) text: String,
    /// The root of each document.
    pub(super) documents: Vec<YamlNode>,
    is_json: bool,
}

impl YamlText {
    pub(super) fn parse(text: &str) -> Result<YamlText> {
        Ok(YamlText { text: text.to_owned(), documents: manifest::as_written(text)?, is_json: false })
    }

    /// Makes new text JSON, also where the file is too empty to show that it is.
    pub(super) fn in_json(self, is_json: bool) -> YamlText {
        YamlText { is_json, ..self }
    }

    pub(super) fn value_at(&self, document: usize, path: &[String]) -> Option<Value> {
        self.documents.get(document)?.value_at(path)
    }

    /// Returns the line of the value at `path` below `node`, or of the nearest one above it. The path may lead into a
    /// text that holds YAML.
    pub(super) fn line_of(&self, node: &YamlNode, path: &[String]) -> u32 {
        let (node, rest) = node.nearest(path);
        let inner = node.text().filter(|_| !rest.is_empty()).and_then(|text| YamlText::parse(text).ok());
        let line = inner.as_ref().and_then(|inner| Some(inner.line_of(inner.documents.first()?, rest)));
        line.map_or(node.line, |line| self.line_in_text(node, line))
    }

    /// Returns the line in the file of a line in the text of `scalar`. Only a text below `|` keeps its lines.
    fn line_in_text(&self, scalar: &YamlNode, line: u32) -> u32 {
        match scalar.layout().form {
            Form::Scalar(ScalarStyle::Literal) => self.line_at(scalar.layout().bytes.start) + line - 1,
            _ => scalar.line,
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
            Some(entry) => self.splice(self.splicer(document).remove(map, entry)),
            None if root.value_at(path).is_none_or(|value| value.is_null()) => Ok(()),
            None => self.put(document, path, &Value::Null),
        }
    }

    /// Makes a step below `root`.
    pub(super) fn apply(&mut self, document: usize, root: &[String], (path, value): &Step) -> Result<()> {
        let path = [root, path].concat();
        match value {
            Some(value) => self.set(document, &path, value),
            None => self.remove(document, &path),
        }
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
        let splice = match self.documents.get(document).filter(|root| !root.layout().bytes.is_empty()) {
            Some(root) => splicer.put(root, path, value),
            None => {
                let Style { newline, is_json, .. } = splicer.style;
                let whole = tree::nested(path, value.clone());
                let lines = if is_json { splicer.style.inline(&whole) } else { splicer.style.block(&whole, 0) };
                let gap = if self.text.is_empty() || self.text.ends_with('\n') { "" } else { newline };
                (self.text.len()..self.text.len(), format!("{gap}{}{newline}", lines.trim_start()))
            }
        };
        self.splice(splice)
    }

    fn splicer(&self, document: usize) -> Splicer<'_> {
        Splicer { text: &self.text, style: Style::of(&self.text, self.documents.get(document), self.is_json) }
    }

    fn splice(&mut self, (bytes, new): Splice) -> Result<()> {
        let text = [&self.text[..bytes.start], &new, &self.text[bytes.end..]].concat();
        self.documents = manifest::as_written(&text).context("the change would leave YAML that is not valid")?;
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
