//! Writes new YAML in the style of the file around it.

use granit_parser::ScalarStyle;
use health::edit::escape_in_json;
use health::view::report::flow;
use serde_json::Value;

use super::node::{Node, Shape};
use super::{column, line_start};

pub(super) struct Style {
    pub(super) newline: &'static str,
    pub(super) is_json: bool,
    /// The spaces by which a map's keys are indented below their own key.
    map_indent: usize,
    /// The spaces by which a list's dashes are indented below their key.
    list_indent: usize,
}

impl Style {
    pub(super) fn of(text: &str, root: Option<&Node>, is_json: bool) -> Style {
        let indent = |of_list| root.and_then(|root| first_indent(text, root, of_list));
        let has_json_keys = root
            .and_then(|root| root.children().first())
            .is_some_and(|first| first.is_in_flow && first.key.is_some() && text[first.start()..].starts_with('"'));
        Style {
            newline: if text.find('\n').is_some_and(|end| text[..end].ends_with('\r')) { "\r\n" } else { "\n" },
            is_json: is_json || has_json_keys,
            map_indent: indent(false).unwrap_or(2).max(1),
            list_indent: indent(true).unwrap_or(0),
        }
    }

    pub(super) fn inline(&self, value: &Value) -> String {
        match value {
            Value::Array(items) => {
                format!("[{}]", Vec::from_iter(items.iter().map(|item| self.inline(item))).join(", "))
            }
            Value::Object(entries) => {
                format!("{{{}}}", Vec::from_iter(entries.iter().map(|(key, entry)| self.pair(key, entry))).join(", "))
            }
            _ if self.is_json => escaped(&value.to_string()),
            _ => escaped(&flow(value)),
        }
    }

    pub(super) fn pair(&self, key: &str, value: &Value) -> String {
        format!("{}: {}", self.inline(&key.into()), self.inline(value))
    }

    /// Writes a value with the quotes of the scalar that it replaces.
    pub(super) fn like(&self, value: &Value, old: &Shape) -> String {
        match (value, old) {
            (Value::String(_), Shape::Scalar(_, ScalarStyle::DoubleQuoted)) => escaped(&value.to_string()),
            (Value::String(text), Shape::Scalar(_, ScalarStyle::SingleQuoted)) if !text.contains(needs_escape) => {
                format!("'{}'", text.replace('\'', "''"))
            }
            _ => self.inline(value),
        }
    }

    /// Returns the lines of a collection below a key at `column`. Each begins with a line break.
    pub(super) fn below(&self, value: &Value, column: usize) -> String {
        self.block(value, column + if value.is_array() { self.list_indent } else { self.map_indent })
    }

    /// Returns the lines of a collection whose keys or dashes are at `column`. Each begins with a line break.
    pub(super) fn block(&self, value: &Value, column: usize) -> String {
        let margin = format!("{}{:column$}", self.newline, "");
        let entries = value.as_object().into_iter().flatten().map(|(key, entry)| match has_children(entry) {
            true => format!("{margin}{}:{}", self.inline(&key.as_str().into()), self.below(entry, column)),
            false => format!("{margin}{}", self.pair(key, entry)),
        });
        let items = value.as_array().into_iter().flatten().map(|item| match has_children(item) {
            true => format!("{margin}- {}", self.block(item, column + 2).trim_start()),
            false => format!("{margin}- {}", self.inline(item)),
        });
        entries.chain(items).collect()
    }
}

pub(super) fn has_children(value: &Value) -> bool {
    value.as_object().is_some_and(|map| !map.is_empty()) || value.as_array().is_some_and(|list| !list.is_empty())
}

/// Returns the column of the dashes of a list in block style.
pub(super) fn dash_column(text: &str, list: &Node) -> usize {
    let first = list.children().first().map_or(list.bytes.start, Node::start);
    let dash = text[..first].rfind('-').unwrap_or(first);
    dash - line_start(text, dash)
}

fn first_indent(text: &str, node: &Node, of_list: bool) -> Option<usize> {
    let inner = match &node.shape {
        Shape::Map { entries, is_flow: false } if !of_list => entries.first().map(|first| column(text, first.start())),
        Shape::List { is_flow: false, .. } if of_list => Some(dash_column(text, node)),
        _ => None,
    };
    let own = node.key.as_ref().zip(inner).and_then(|(key, inner)| inner.checked_sub(column(text, key.start)));
    own.or_else(|| node.children().iter().find_map(|child| first_indent(text, child, of_list)))
}

/// JSON allows these characters in a string. YAML forbids them, or reads them as line breaks.
pub(super) fn needs_escape(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}

fn escaped(json: &str) -> String {
    escape_in_json(json, needs_escape)
}
