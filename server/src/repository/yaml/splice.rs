//! Works out which bytes one change to a YAML node replaces.

use std::ops::Range;

use granit_parser::ScalarStyle;
use serde_json::{Value, json};

use super::node::{MERGE_KEY, Node, Shape};
use super::style::{Style, dash_column, has_children, needs_escape};
use super::{column, line_end, line_start};
use crate::repository::tree;

/// The bytes to take out, and the text to put in their place.
pub(super) type Splice = (Range<usize>, String);

pub(super) struct Splicer<'a> {
    pub(super) text: &'a str,
    pub(super) style: Style,
}

impl Splicer<'_> {
    pub(super) fn put(&self, root: &Node, path: &[String], value: &Value) -> Splice {
        let (node, rest) = root.nearest(path);
        let Some(step) = rest.first() else { return self.replace(node, value) };
        let mut whole = node.value();
        tree::set(&mut whole, rest, value.clone());
        let part = tree::at(&whole, &rest[..1]);
        match &node.shape {
            // The anchor stays as it is, because other nodes use it.
            Shape::Alias(shared) if shared.is_object() => {
                let alias = &self.text[node.bytes.clone()];
                (node.bytes.clone(), format!("{{{MERGE_KEY}: {alias}, {}}}", self.style.pair(step, part)))
            }
            Shape::Map { entries, is_flow: true } if !entries.is_empty() => {
                self.extend_flow(node, &self.style.pair(step, part))
            }
            Shape::List { items, is_flow: true } if !items.is_empty() => {
                self.extend_flow(node, &self.style.inline(part))
            }
            Shape::Map { entries, is_flow: false } => {
                let keys = entries.first().map_or(0, |first| column(self.text, first.start()));
                self.extend_block(node, &json!({step: part}), keys)
            }
            Shape::List { is_flow: false, .. } => self.extend_block(node, &json!([part]), dash_column(self.text, node)),
            _ => self.replace(node, &whole),
        }
    }

    pub(super) fn remove(&self, map: &Node, entry: &Node) -> Splice {
        let place = map.children().iter().position(|other| std::ptr::eq(other, entry)).unwrap_or(0);
        let previous = map.children()[..place].last();
        let bytes = match (previous, map.children().get(place + 1)) {
            (None, None) => return self.replace(map, &json!({})),
            (_, Some(next)) if entry.is_in_flow || !self.begins_line(entry.start()) => entry.start()..next.start(),
            (Some(previous), _) if entry.is_in_flow => previous.bytes.end..entry.bytes.end,
            _ => {
                let start = line_start(self.text, entry.start());
                match self.text[entry.bytes.end..].find('\n') {
                    Some(rest) => start..entry.bytes.end + rest + 1,
                    None => start.saturating_sub(self.style.newline.len())..self.text.len(),
                }
            }
        };
        (bytes, String::new())
    }

    fn extend_flow(&self, collection: &Node, addition: &str) -> Splice {
        let last = collection.children().last().unwrap_or(collection);
        let margin = &self.text[line_start(self.text, last.start())..last.start()];
        let gap =
            if self.begins_line(last.start()) { format!("{}{margin}", self.style.newline) } else { " ".to_owned() };
        let pad = if last.bytes.is_empty() { " " } else { "" };
        (last.bytes.end..last.bytes.end, format!("{pad},{gap}{addition}"))
    }

    fn extend_block(&self, collection: &Node, addition: &Value, column: usize) -> Splice {
        let end = line_end(self.text, collection.bytes.end);
        (end..end, self.style.block(addition, column))
    }

    fn replace(&self, node: &Node, value: &Value) -> Splice {
        let (is_block, is_flow) = match &node.shape {
            Shape::Map { is_flow, .. } | Shape::List { is_flow, .. } => (!is_flow, *is_flow),
            Shape::Scalar(_, style) => (matches!(style, ScalarStyle::Literal | ScalarStyle::Folded), false),
            Shape::Alias(_) => (false, false),
        };
        let stays_inline = node.is_in_flow || self.style.is_json || (is_flow && !node.children().is_empty());
        let takes_lines = has_children(value) && !stays_inline;
        if let Some(lines) = self.replace_literal(node, value) {
            return lines;
        }
        match &node.key {
            Some(key) if is_block || takes_lines => {
                let line = &self.text[key.after_colon..line_end(self.text, key.after_colon)];
                let comment = match is_block {
                    true => line.find(" #").map_or("", |at| &line[line[..at].trim_end().len()..]),
                    false => &self.text[node.bytes.end..line_end(self.text, node.bytes.end)],
                };
                let new = if takes_lines {
                    let anchor = line.split_whitespace().next().filter(|word| word.starts_with('&'));
                    let anchor = anchor.map(|anchor| format!(" {anchor}")).unwrap_or_default();
                    format!("{anchor}{comment}{}", self.style.below(value, column(self.text, key.start)))
                } else {
                    format!(" {}{comment}", self.style.inline(value))
                };
                (key.after_colon..line_end(self.text, node.bytes.end), new)
            }
            None if takes_lines && column(self.text, node.bytes.start) == 0 => {
                (node.bytes.clone(), self.style.block(value, 0).trim_start().to_owned())
            }
            _ => {
                // The bytes of a scalar in block style begin after its `|` or `>`.
                let is_text = is_block && node.children().is_empty();
                let header = self.text[..node.bytes.start].rfind(['|', '>']).filter(|_| is_text);
                let pad = if node.bytes.is_empty() { " " } else { "" };
                let bytes = header.unwrap_or(node.bytes.start)..node.bytes.end;
                (bytes, format!("{pad}{}", self.style.like(value, &node.shape)))
            }
        }
    }

    /// Replaces the lines below a `|`, if the new text can stand below the same header.
    fn replace_literal(&self, node: &Node, value: &Value) -> Option<Splice> {
        let Shape::Scalar(Value::String(old), ScalarStyle::Literal) = &node.shape else { return None };
        let new = value.as_str()?;
        let is_alike = |text: &str| {
            text.starts_with(|first: char| !first.is_whitespace())
                && text[text.trim_end().len()..] == old[old.trim_end().len()..]
                && !text.contains(|character| character != '\n' && needs_escape(character))
        };
        let margin = &self.text[line_start(self.text, node.bytes.start)..node.bytes.start];
        let indent = |line: &str| if line.is_empty() { String::new() } else { format!("{margin}{line}") };
        let lines = Vec::from_iter(new.trim_end().split('\n').map(indent)).join(self.style.newline);
        (is_alike(old) && is_alike(new)).then(|| (node.bytes.clone(), lines.trim_start().to_owned()))
    }

    fn begins_line(&self, offset: usize) -> bool {
        self.text[line_start(self.text, offset)..offset].trim().is_empty()
    }
}
