//! Writes new YAML in the style of the file around it.

use granit_parser::ScalarStyle;
use health::edit::escape_in_json;
use health::view::report::flow;
use serde_json::Value;

use super::{column, line_start};
use crate::manifest::layout::Form;
use crate::manifest::{Data, YamlNode};

pub(super) struct Style {
    pub(super) newline: &'static str,
    pub(super) is_json: bool,
    /// The spaces by which a map's keys are indented below their own key.
    map_indent: usize,
    /// The spaces by which a list's dashes are indented below their key.
    list_indent: usize,
}

impl Style {
    pub(super) fn of(text: &str, root: Option<&YamlNode>, is_json: bool) -> Style {
        let indent = |of_list| root.and_then(|root| first_indent(text, root, of_list));
        let has_json_keys = root
            .and_then(|root| root.children().next())
            .map(YamlNode::layout)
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
    pub(super) fn like(&self, value: &Value, old: Form) -> String {
        match (value, old) {
            (Value::String(_), Form::Scalar(ScalarStyle::DoubleQuoted)) => escaped(&value.to_string()),
            (Value::String(text), Form::Scalar(ScalarStyle::SingleQuoted)) if !text.contains(needs_escape) => {
                format!("'{}'", text.replace('\'', "''"))
            }
            _ => self.inline(value),
        }
    }

    /// Returns the lines of a value below a key at `column`. Each begins with a line break.
    pub(super) fn below(&self, value: &Value, column: usize) -> String {
        if let Value::String(text) = value {
            let margin = format!("{}{}", self.newline, " ".repeat(column + self.map_indent));
            return text.lines().fold(" |".to_owned(), |all, line| all + &margin + line);
        }
        self.block(value, column + if value.is_array() { self.list_indent } else { self.map_indent })
    }

    /// Returns the lines of a collection whose keys or dashes are at `column`. Each begins with a line break.
    pub(super) fn block(&self, value: &Value, column: usize) -> String {
        let margin = format!("{}{:column$}", self.newline, "");
        let entries = value.as_object().into_iter().flatten().map(|(key, entry)| match takes_lines(entry) {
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

/// Returns whether a value is written below its key. A text that holds YAML is, so that it can be read.
fn takes_lines(value: &Value) -> bool {
    let is_yaml = |text: &str| {
        text.trim_start_matches("- ").starts_with(char::is_alphabetic)
            && text.strip_suffix('\n').is_some_and(|lines| lines.contains(": ") && lines == lines.trim_end())
            && !text.contains(|character| character != '\n' && needs_escape(character))
    };
    has_children(value) || value.as_str().is_some_and(is_yaml)
}

pub(super) fn has_children(value: &Value) -> bool {
    value.as_object().is_some_and(|map| !map.is_empty()) || value.as_array().is_some_and(|list| !list.is_empty())
}

/// Returns the column of the dashes of a list in block style.
pub(super) fn dash_column(text: &str, list: &YamlNode) -> usize {
    let first = list.children().next().map_or(list.layout().bytes.start, |first| first.layout().start());
    let dash = text[..first].rfind('-').unwrap_or(first);
    dash - line_start(text, dash)
}

fn first_indent(text: &str, node: &YamlNode, of_list: bool) -> Option<usize> {
    let inner = match (node.layout().form, &node.data) {
        (Form::Block, Data::Map(entries)) if !of_list => {
            entries.first().map(|(_, first)| column(text, first.layout().start()))
        }
        (Form::Block, Data::List(_)) if of_list => Some(dash_column(text, node)),
        _ => None,
    };
    let own = node.layout().key.zip(inner).and_then(|(key, inner)| inner.checked_sub(column(text, key.start)));
    own.or_else(|| node.written_children().iter().find_map(|child| first_indent(text, child, of_list)))
}

/// JSON allows these characters in a string. YAML forbids them, or reads them as line breaks.
pub(super) fn needs_escape(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}

fn escaped(json: &str) -> String {
    escape_in_json(json, needs_escape)
}
