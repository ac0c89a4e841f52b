//! Parses YAML into nodes that know their bytes.

use std::collections::HashMap;
use std::ops::Range;
use std::rc::Rc;

use anyhow::{Result, anyhow, bail};
use granit_parser::{Event, ParseResult, Parser, ScalarStyle, Span, StructureStyle};
use serde_json::{Map, Value};

use crate::manifest;
use crate::repository::tree;

pub(super) const MERGE_KEY: &str = "<<";

#[derive(Clone)]
pub(crate) struct Node {
    pub(super) bytes: Range<usize>,
    pub(super) shape: Shape,
    /// The entry that holds this node. It is `None` for a list item and for a document.
    pub(super) key: Option<Key>,
    /// Whether the node is inside brackets or braces.
    pub(super) is_in_flow: bool,
}

#[derive(Clone)]
pub(super) struct Key {
    pub(super) text: String,
    pub(super) start: usize,
    pub(super) after_colon: usize,
}

#[derive(Clone)]
pub(super) enum Shape {
    Scalar(Value, ScalarStyle),
    Alias(Rc<Value>),
    Map { entries: Vec<Node>, is_flow: bool },
    List { items: Vec<Node>, is_flow: bool },
}

impl Node {
    pub(crate) fn children(&self) -> &[Node] {
        match &self.shape {
            Shape::Map { entries: children, .. } | Shape::List { items: children, .. } => children,
            _ => &[],
        }
    }

    pub(crate) fn name(&self) -> Option<&str> {
        self.key.as_ref().map(|key| key.text.as_str())
    }

    /// Returns the offset of the node's key or, if it has none, of the node.
    pub(crate) fn start(&self) -> usize {
        self.key.as_ref().map_or(self.bytes.start, |key| key.start)
    }

    /// Returns a child that is written here, and not merged in from an anchor.
    pub(crate) fn child(&self, step: &str) -> Option<&Node> {
        match &self.shape {
            Shape::List { items, .. } => items.get(step.parse::<usize>().ok()?),
            _ => self.children().iter().rfind(|entry| entry.name() == Some(step)),
        }
    }

    /// Returns the last node along `path` that is written here, and the rest of the path.
    pub(crate) fn nearest<'a>(&self, path: &'a [String]) -> (&Node, &'a [String]) {
        match path.split_first().and_then(|(step, rest)| Some((self.child(step)?, rest))) {
            Some((child, rest)) => child.nearest(rest),
            None => (self, path),
        }
    }

    pub(crate) fn value_at(&self, path: &[String]) -> Option<Value> {
        let (node, rest) = self.nearest(path);
        tree::get(&node.value(), rest).cloned()
    }

    pub(crate) fn value(&self) -> Value {
        match &self.shape {
            Shape::Scalar(value, _) => value.clone(),
            Shape::Alias(value) => Value::clone(value),
            Shape::List { items, .. } => items.iter().map(Node::value).collect(),
            Shape::Map { entries, .. } => {
                let own = entries.iter().filter_map(|entry| Some((entry.name()?, entry)));
                let own = own.filter(|(key, _)| *key != MERGE_KEY).map(|(key, entry)| (key.to_owned(), entry.value()));
                Value::Object(self.inherited().into_iter().chain(own).collect())
            }
        }
    }

    /// Returns the entries that `<<` merges into this map. An earlier source wins over a later one.
    pub(super) fn inherited(&self) -> Map<String, Value> {
        let sources = match self.child(MERGE_KEY).map(Node::value) {
            Some(Value::Array(sources)) => sources,
            other => Vec::from_iter(other),
        };
        sources.iter().rev().filter_map(Value::as_object).flat_map(Map::clone).collect()
    }

    /// Counts the keys that repeat an earlier key of their map.
    pub(crate) fn repeated_keys(&self) -> usize {
        let mut names: Vec<&str> = self.children().iter().filter_map(Node::name).collect();
        let all = names.len();
        names.sort_unstable();
        names.dedup();
        all - names.len() + self.children().iter().map(Node::repeated_keys).sum::<usize>()
    }
}

/// Returns the root of each document.
pub(super) fn parse(text: &str) -> Result<Vec<Node>> {
    let mut parser = Parser::new_from_str_with_options(text, granit_parser::options! { emit_comments: false });
    let mut builder = Builder { text, events: &mut parser, anchors: HashMap::new() };
    let mut documents = Vec::new();
    loop {
        match builder.next()? {
            (Event::StreamEnd, _) => return Ok(documents),
            (Event::DocumentStart(..), _) => {
                let first = builder.next()?;
                documents.push(builder.node(first, None, false)?);
            }
            _ => {}
        }
    }
}

struct Builder<'a, 'input> {
    text: &'input str,
    events: &'a mut dyn Iterator<Item = ParseResult<'input>>,
    anchors: HashMap<usize, Rc<Value>>,
}

impl<'input> Builder<'_, 'input> {
    fn next(&mut self) -> Result<(Event<'input>, Span)> {
        let next = self.events.next().ok_or_else(|| anyhow!("it ends too soon"))?;
        next.map_err(|error| anyhow!("line {}: {}", error.marker().line(), error.info()))
    }

    fn node(&mut self, (event, span): (Event<'input>, Span), key: Option<Key>, is_in_flow: bool) -> Result<Node> {
        let anchor = event.anchor_id();
        let mut bytes = span.byte_range().unwrap_or_default();
        let shape = match event {
            Event::Scalar(text, style, _, tag) => {
                let is_plain = style == ScalarStyle::Plain;
                let written = self.text.get(bytes.clone()).unwrap_or_default();
                if is_plain && (text.is_empty() || (text == "~" && written != "~")) {
                    let place = key.as_ref().map_or(bytes.start, |key| key.after_colon);
                    bytes = place..place;
                } else {
                    bytes.end = bytes.start + written.trim_end().len();
                }
                let is_text = !is_plain || tag.is_some_and(|tag| tag.suffix() == "str");
                Shape::Scalar(if is_text { text.as_ref().into() } else { manifest::plain_scalar(&text) }, style)
            }
            Event::Alias(id) => {
                Shape::Alias(self.anchors.get(&id).cloned().ok_or_else(|| anyhow!("an alias contains itself"))?)
            }
            Event::SequenceStart(style, ..) => {
                let is_flow = style == StructureStyle::Flow;
                Shape::List { items: self.children(false, is_flow, &mut bytes)?, is_flow }
            }
            Event::MappingStart(style, ..) => {
                let is_flow = style == StructureStyle::Flow;
                Shape::Map { entries: self.children(true, is_flow, &mut bytes)?, is_flow }
            }
            _ => bail!("line {}: a value is expected", span.start.line()),
        };
        let node = Node { bytes, shape, key, is_in_flow };
        self.anchors.extend(anchor.map(|id| (id, Rc::new(node.value()))));
        Ok(node)
    }

    /// Reads a collection to its end, and extends `bytes` to cover it.
    fn children(&mut self, has_keys: bool, is_flow: bool, bytes: &mut Range<usize>) -> Result<Vec<Node>> {
        let mut children: Vec<Node> = Vec::new();
        loop {
            let child = match self.next()? {
                (Event::MappingEnd | Event::SequenceEnd, span) => {
                    let close =
                        span.start.byte_offset().filter(|at| is_flow && self.text[*at..].starts_with(['}', ']']));
                    let last = children.last().map_or(bytes.end, |last| last.bytes.end);
                    bytes.end = close.map_or(last, |at| at + 1);
                    return Ok(children);
                }
                first if has_keys => {
                    let key = self.key(first)?;
                    let value = self.next()?;
                    self.node(value, Some(key), is_flow)?
                }
                first => self.node(first, None, is_flow)?,
            };
            children.push(child);
        }
    }

    fn key(&mut self, first: (Event<'input>, Span)) -> Result<Key> {
        let text = first.0.scalar().map(|(text, _)| text.to_owned()).unwrap_or_default();
        let Range { start, end } = self.node(first, None, false)?.bytes;
        let rest = self.text[end..].trim_start_matches([' ', '\t']);
        let after_colon = if rest.starts_with(':') { self.text.len() - rest.len() + 1 } else { end };
        Ok(Key { text, start, after_colon })
    }
}
