//! Works out which bytes one change to a YAML node replaces.

use std::ops::Range;

use granit_parser::ScalarStyle;
use health::model::tree;
use serde_json::{Value, json};

use super::style::{Style, dash_column, has_children, needs_escape};
use super::{column, line_end, line_start};
use crate::manifest::layout::{Form, MERGE_KEY};
use crate::manifest::{Data, YamlNode};

/// The bytes to take out, and the text to put in their place.
pub(super) type Splice = (Range<usize>, String);

pub(super) struct Splicer<'a> {
    pub(super) text: &'a str,
    pub(super) style: Style,
}

impl Splicer<'_> {
    pub(super) fn put(&self, root: &YamlNode, path: &[String], value: &Value) -> Splice {
        let (node, rest) = root.nearest(path);
        let Some(step) = rest.first() else { return self.replace(node, value) };
        let mut whole = node.value();
        tree::set(&mut whole, rest, value.clone());
        let part = tree::at(&whole, &rest[..1]);
        match (node.layout().form, &node.data) {
            // The anchor stays as it is, because other nodes use it.
            (Form::Alias, Data::Map(_)) => {
                let alias = &self.text[node.layout().bytes.clone()];
                (node.layout().bytes.clone(), format!("{{{MERGE_KEY}: {alias}, {}}}", self.style.pair(step, part)))
            }
            (Form::Flow, Data::Map(entries)) if !entries.is_empty() => {
                self.extend_flow(node, &self.style.pair(step, part))
            }
            (Form::Flow, Data::List(items)) if !items.is_empty() => self.extend_flow(node, &self.style.inline(part)),
            (Form::Block, Data::Map(entries)) => {
                let keys = entries.first().map_or(0, |(_, first)| column(self.text, first.layout().start()));
                self.extend_block(node, &json!({step: part}), keys)
            }
            (Form::Block, _) => self.extend_block(node, &json!([part]), dash_column(self.text, node)),
            _ => self.replace(node, &whole),
        }
    }

    pub(super) fn remove(&self, map: &YamlNode, entry: &YamlNode) -> Splice {
        let entries = map.written_children();
        let place = entries.iter().position(|other| std::ptr::eq(*other, entry)).unwrap_or(0);
        let bytes = match (entries[..place].last(), entries.get(place + 1)) {
            (None, None) => return self.replace(map, &json!({})),
            (_, Some(next)) if entry.layout().is_in_flow || !self.begins_line(entry.layout().start()) => {
                entry.layout().start()..next.layout().start()
            }
            (Some(previous), _) if entry.layout().is_in_flow => previous.layout().bytes.end..entry.layout().bytes.end,
            _ => {
                let start = line_start(self.text, entry.layout().start());
                match self.text[entry.layout().bytes.end..].find('\n') {
                    Some(rest) => start..entry.layout().bytes.end + rest + 1,
                    None => start.saturating_sub(self.style.newline.len())..self.text.len(),
                }
            }
        };
        (bytes, String::new())
    }

    fn extend_flow(&self, collection: &YamlNode, addition: &str) -> Splice {
        let last = collection.children().last().unwrap_or(collection);
        let margin = &self.text[line_start(self.text, last.layout().start())..last.layout().start()];
        let gap = if self.begins_line(last.layout().start()) {
            format!("{}{margin}", self.style.newline)
        } else {
            " ".to_owned()
        };
        let pad = if last.layout().bytes.is_empty() { " " } else { "" };
        (last.layout().bytes.end..last.layout().bytes.end, format!("{pad},{gap}{addition}"))
    }

    fn extend_block(&self, collection: &YamlNode, addition: &Value, column: usize) -> Splice {
        let end = line_end(self.text, collection.layout().bytes.end);
        (end..end, self.style.block(addition, column))
    }

    fn replace(&self, node: &YamlNode, value: &Value) -> Splice {
        let form = node.layout().form;
        let is_block = matches!(form, Form::Block | Form::Scalar(ScalarStyle::Literal | ScalarStyle::Folded));
        let stays_inline = node.layout().is_in_flow
            || self.style.is_json
            || (form == Form::Flow && !node.written_children().is_empty());
        let takes_lines = has_children(value) && !stays_inline;
        if let Some(lines) = self.replace_literal(node, value) {
            return lines;
        }
        match &node.layout().key {
            Some(key) if is_block || takes_lines => {
                let line = &self.text[key.after_colon..line_end(self.text, key.after_colon)];
                let comment = match is_block {
                    true => line.find(" #").map_or("", |at| &line[line[..at].trim_end().len()..]),
                    false => &self.text[node.layout().bytes.end..line_end(self.text, node.layout().bytes.end)],
                };
                let new = if takes_lines {
                    let anchor = line.split_whitespace().next().filter(|word| word.starts_with('&'));
                    let anchor = anchor.map(|anchor| format!(" {anchor}")).unwrap_or_default();
                    format!("{anchor}{comment}{}", self.style.below(value, column(self.text, key.start)))
                } else {
                    format!(" {}{comment}", self.style.inline(value))
                };
                (key.after_colon..line_end(self.text, node.layout().bytes.end), new)
            }
            None if takes_lines && column(self.text, node.layout().bytes.start) == 0 => {
                (node.layout().bytes.clone(), self.style.block(value, 0).trim_start().to_owned())
            }
            _ => {
                // The bytes of a scalar in block style begin after its `|` or `>`.
                let is_text = is_block && node.written_children().is_empty();
                let header = self.text[..node.layout().bytes.start].rfind(['|', '>']).filter(|_| is_text);
                let pad = if node.layout().bytes.is_empty() { " " } else { "" };
                let bytes = header.unwrap_or(node.layout().bytes.start)..node.layout().bytes.end;
                (bytes, format!("{pad}{}", self.style.like(value, form)))
            }
        }
    }

    /// Replaces the lines below a `|`, if the new text can stand below the same header.
    fn replace_literal(&self, node: &YamlNode, value: &Value) -> Option<Splice> {
        let old = node.text().filter(|_| node.layout().form == Form::Scalar(ScalarStyle::Literal))?;
        let new = value.as_str()?;
        let is_alike = |text: &str| {
            text.starts_with(|first: char| !first.is_whitespace())
                && text[text.trim_end().len()..] == old[old.trim_end().len()..]
                && !text.contains(|character| character != '\n' && needs_escape(character))
        };
        let margin = &self.text[line_start(self.text, node.layout().bytes.start)..node.layout().bytes.start];
        let indent = |line: &str| if line.is_empty() { String::new() } else { format!("{margin}{line}") };
        let lines = Vec::from_iter(new.trim_end().split('\n').map(indent)).join(self.style.newline);
        (is_alike(old) && is_alike(new)).then(|| (node.layout().bytes.clone(), lines.trim_start().to_owned()))
    }

    fn begins_line(&self, offset: usize) -> bool {
        self.text[line_start(self.text, offset)..offset].trim().is_empty()
    }
}
