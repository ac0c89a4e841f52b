//! Builds nodes from the parser's events, and hands over a list's items one at a time.

use std::cell::Cell;
use std::collections::HashMap;
use std::io::Read;
use std::ops::Range;

use granit_parser::{ErrorKind, Event, ParseResult, Parser, ScalarStyle, StructureStyle};

use super::layout::{Form, Layout, MERGE_KEY};
use super::node::{Data, YamlNode};
use super::split::Documents;
use super::{Fault, limits, scalar};

/// A document up to this size is parsed from memory, which is quicker.
const MAX_BUFFERED_DOCUMENT: usize = 1 << 20;

pub(crate) enum Parsed<'a> {
    /// An item of a list, or a document without the items that were already passed on.
    YamlNode(YamlNode),
    /// A document that cannot be read to its end, with the text that it starts with.
    Broken { start: &'a str, fault: Fault },
}

pub(crate) fn parse(input: impl Read, take: &mut dyn FnMut(Parsed<'_>)) {
    let mut documents = Documents::new(input);
    let mut head = String::new();
    let mut budget = Budget::default();
    while let Some(first_line) = documents.next_document() {
        head.clear();
        while head.len() < MAX_BUFFERED_DOCUMENT && documents.next_piece(|piece| head.push_str(piece)) {}
        let options = granit_parser::options! { emit_comments: false };
        // The parser buffers a whole scalar before it emits an event, so an object's bytes are counted as they are fed
        // in.
        let fed = Cell::new(head.len());
        let result = if head.len() < MAX_BUFFERED_DOCUMENT {
            Builder::new(&mut Parser::new_from_str_with_options(&head, options), first_line, &mut budget, &fed)
                .run(take)
        } else {
            let pieces = std::iter::from_fn(|| {
                let mut characters: Vec<char> = Vec::new();
                let more = fed.get() <= limits::OBJECT
                    && documents.next_piece(|piece| {
                        fed.set(fed.get() + piece.len());
                        characters.extend(piece.chars());
                    });
                more.then_some(characters)
            });
            let mut parser = Parser::new_from_iter_with_options(head.chars().chain(pieces.flatten()), options);
            Builder::new(&mut parser, first_line, &mut budget, &fed).run(take)
        };
        let fault = match (result, documents.helm_line) {
            (Ok(()), _) => continue,
            (Err(fault), _) if documents.fault.is_some() => documents.fault.take().unwrap_or(fault),
            (Err(_), Some(line)) if head.len() < MAX_BUFFERED_DOCUMENT => Fault::unrendered(line),
            // For a line that is indented with a tab, the parser reports the line before it.
            (Err(Fault { line: Some(line), message }), _) if message.contains(" tab") => {
                let mut near =
                    (first_line..=u32::MAX).zip(head.lines()).skip_while(|(number, _)| *number < line).take(2);
                let tabbed = near.find(|(_, text)| text.trim_start_matches(' ').starts_with('\t'));
                Fault { line: Some(tabbed.map_or(line, |(number, _)| number)), message }
            }
            (Err(fault), _) => fault,
        };
        take(Parsed::Broken { start: &head, fault });
    }
    documents.fault.into_iter().for_each(|fault| take(Parsed::Broken { start: "", fault }));
}

/// Returns the root of each document, with the layout of every node.
pub(super) fn with_layout(text: &str) -> Result<Vec<YamlNode>, Fault> {
    let mut parser = Parser::new_from_str_with_options(text, granit_parser::options! { emit_comments: false });
    let (mut budget, fed) = (Budget::default(), Cell::new(0));
    let mut builder = Builder { text: Some(text), ..Builder::new(&mut parser, 1, &mut budget, &fed) };
    let mut documents = Vec::new();
    loop {
        match builder.next()? {
            Event::StreamEnd => return Ok(documents),
            Event::DocumentStart(..) => {
                builder.weight = 0;
                let first = builder.next()?;
                documents.push(builder.node(first, 0)?);
            }
            _ => {}
        }
    }
}

/// The budget for alias expansion. It covers a whole file, so that many small documents cannot each use it up.
#[derive(Default)]
struct Budget {
    read: usize,
    expanded: usize,
}

struct Anchored {
    node: YamlNode,
    weight: usize,
    height: usize,
}

struct Builder<'a, 'input> {
    events: &'a mut dyn Iterator<Item = ParseResult<'input>>,
    first_line: u32,
    /// The line of the latest parser event.
    line: u32,
    /// The bytes of the latest parser event.
    bytes: Range<usize>,
    /// The whole input, if the nodes are to have a layout.
    text: Option<&'input str>,
    budget: &'a mut Budget,
    fed: &'a Cell<usize>,
    /// The weight of the object that is being built.
    weight: usize,
    anchors: HashMap<usize, Anchored>,
    anchored_weight: usize,
}

impl<'a, 'input> Builder<'a, 'input> {
    fn new(
        events: &'a mut dyn Iterator<Item = ParseResult<'input>>,
        first_line: u32,
        budget: &'a mut Budget,
        fed: &'a Cell<usize>,
    ) -> Self {
        Self {
            events,
            first_line,
            line: first_line,
            bytes: 0..0,
            text: None,
            budget,
            fed,
            weight: 0,
            anchors: HashMap::new(),
            anchored_weight: 0,
        }
    }

    fn run(mut self, take: &mut dyn FnMut(Parsed<'_>)) -> Result<(), Fault> {
        loop {
            match self.next()? {
                Event::StreamEnd => return Ok(()),
                Event::SequenceStart(..) => _ = self.items(None, take)?,
                Event::MappingStart(..) => self.document(take)?,
                _ => {}
            }
        }
    }

    fn document(&mut self, take: &mut dyn FnMut(Parsed<'_>)) -> Result<(), Fault> {
        let line = self.line;
        let mut entries = Vec::new();
        let mut waiting = None;
        while let Some((key, key_line)) = self.key()? {
            match self.next()? {
                Event::SequenceStart(..) if key == "items" && waiting.is_none() => {
                    waiting = Some(self.items(Some(&YamlNode::map(line, entries.clone())), take)?);
                }
                event => entries.push((key, YamlNode { line: key_line, ..self.node(event, 1)? })),
            }
        }
        let document = merged(line, entries);
        for mut item in waiting.unwrap_or_default() {
            give_kind(&mut item, &document);
            take(Parsed::YamlNode(item));
        }
        take(Parsed::YamlNode(document));
        Ok(())
    }

    /// Passes a list's items to `take`, and returns those whose kind is not known yet. With sorted keys, a list's
    /// `kind` comes after its `items`.
    fn items(&mut self, list: Option<&YamlNode>, take: &mut dyn FnMut(Parsed<'_>)) -> Result<Vec<YamlNode>, Fault> {
        let mut waiting = Vec::new();
        loop {
            let before = self.weight;
            let mut item = match self.next()? {
                Event::SequenceEnd => return Ok(waiting),
                event => self.node(event, 2)?,
            };
            self.fed.set(0);
            if list.is_some_and(|list| !give_kind(&mut item, list)) {
                waiting.push(item);
            } else {
                self.weight = before;
                take(Parsed::YamlNode(item));
            }
        }
    }

    fn node(&mut self, event: Event<'input>, depth: usize) -> Result<YamlNode, Fault> {
        let line = self.line;
        let first = self.bytes.clone();
        let before = self.weight;
        let anchor = event.anchor_id();
        if depth > limits::NESTING {
            return Err(self.fault(limits::nesting_exceeded()));
        }
        self.count(event.scalar().map_or(0, |(text, _)| text.len()))?;
        let form = match &event {
            Event::Scalar(_, style, ..) => Form::Scalar(*style),
            Event::Alias(_) => Form::Alias,
            Event::SequenceStart(StructureStyle::Flow, ..) | Event::MappingStart(StructureStyle::Flow, ..) => {
                Form::Flow
            }
            _ => Form::Block,
        };
        let data = match event {
            Event::Scalar(text, ScalarStyle::Plain, _, tag) if tag.as_ref().is_none_or(|tag| tag.suffix() != "str") => {
                scalar::plain(text.into_owned())
            }
            Event::Scalar(text, ..) => Data::Text(text.into_owned()),
            Event::Alias(id) => self.expand(id, depth)?.data,
            Event::SequenceStart(..) => {
                let mut items = Vec::new();
                loop {
                    match self.next()? {
                        Event::SequenceEnd => break Data::List(items),
                        event => items.push(self.child(event, depth, None, form)?),
                    }
                }
            }
            _ => {
                let mut entries = Vec::new();
                while let Some((key, line)) = self.key()? {
                    let key_bytes = self.bytes.clone();
                    let event = self.next()?;
                    entries.push((key, YamlNode { line, ..self.child(event, depth, Some(key_bytes), form)? }));
                }
                if self.text.is_some() { Data::Map(entries) } else { merged(line, entries).data }
            }
        };
        let mut node = YamlNode::new(line, data);
        node.layout = self.text.map(|text| Box::new(Layout::of(text, &node, form, first, self.bytes.clone())));
        if let Some(id) = anchor {
            self.remember(id, &node, self.weight - before)?;
        }
        Ok(node)
    }

    fn child(
        &mut self,
        event: Event<'input>,
        depth: usize,
        key: Option<Range<usize>>,
        parent: Form,
    ) -> Result<YamlNode, Fault> {
        let mut child = self.node(event, depth + 1)?;
        if let Some((layout, text)) = child.layout.as_mut().zip(self.text) {
            layout.attach(text, key, parent);
        }
        Ok(child)
    }

    /// Returns the next key and its line, or `None` at the end of the mapping.
    fn key(&mut self) -> Result<Option<(String, u32)>, Fault> {
        let key = match self.next()? {
            Event::MappingEnd => return Ok(None),
            Event::Scalar(text, _, 0, _) => {
                self.count(text.len())?;
                Some(text.into_owned())
            }
            // YAML parses the template action `{{ name }}` as a mapping whose key is a mapping.
            Event::MappingStart(StructureStyle::Flow, ..) => return Err(Fault::unrendered(self.line)),
            event @ (Event::Scalar(..) | Event::Alias(_)) => self.node(event, 0)?.spelt(),
            _ => None,
        };
        key.map(|key| Some((key, self.line))).ok_or_else(|| self.fault("A key must be text.".to_owned()))
    }

    fn remember(&mut self, id: usize, node: &YamlNode, weight: usize) -> Result<(), Fault> {
        self.anchored_weight += weight;
        if self.anchored_weight > limits::OBJECT {
            return Err(self.fault(limits::expansion_exceeded()));
        }
        self.anchors.insert(id, Anchored { node: node.clone(), weight, height: height(node) });
        Ok(())
    }

    fn expand(&mut self, id: usize, depth: usize) -> Result<YamlNode, Fault> {
        let Some(Anchored { node, weight, height }) = self.anchors.get(&id) else {
            return Err(self.fault("An alias names a value that contains it.".to_owned()));
        };
        let allowed = self.budget.read.saturating_mul(limits::EXPANSION_RATIO).saturating_add(limits::EXPANSION);
        if self.budget.expanded + weight > allowed {
            return Err(self.fault(limits::expansion_exceeded()));
        }
        if depth + height > limits::NESTING {
            return Err(self.fault(limits::nesting_exceeded()));
        }
        self.budget.expanded += weight;
        self.weight += weight;
        Ok(node.clone())
    }

    fn count(&mut self, length: usize) -> Result<(), Fault> {
        self.weight += length + limits::VALUE_WEIGHT;
        self.budget.read = self.budget.read.saturating_add(length + 1);
        if self.weight > limits::OBJECT { Err(self.fault(limits::object_exceeded())) } else { Ok(()) }
    }

    fn next(&mut self) -> Result<Event<'input>, Fault> {
        let first_line = self.first_line;
        let place = |line: usize| first_line.saturating_add(u32::try_from(line.saturating_sub(1)).unwrap_or(u32::MAX));
        match self.events.next() {
            _ if self.fed.get() > limits::OBJECT => Err(self.fault(limits::object_exceeded())),
            Some(Ok((event, span))) => {
                self.line = place(span.start.line());
                self.bytes = span.byte_range().unwrap_or_default();
                Ok(event)
            }
            Some(Err(error)) => {
                self.line = place(error.marker().line());
                Err(self.fault(match error.kind() {
                    ErrorKind::RecursionLimitExceeded => limits::nesting_exceeded(),
                    _ => format!("This is not valid YAML or JSON: {}.", error.info()),
                }))
            }
            None => Err(self.fault("The document ends too soon.".to_owned())),
        }
    }

    fn fault(&self, message: String) -> Fault {
        Fault { line: Some(self.line), message }
    }
}

fn height(node: &YamlNode) -> usize {
    node.children().map(|child| height(child) + 1).max().unwrap_or(0)
}

/// Resolves merge keys. A mapping's own keys win over those under `<<`, and an earlier merged mapping wins over a later
/// one.
fn merged(line: u32, entries: Vec<(String, YamlNode)>) -> YamlNode {
    if entries.iter().all(|(key, _)| key != MERGE_KEY) {
        return YamlNode::map(line, entries);
    }
    let (merges, own): (Vec<_>, Vec<_>) = entries.into_iter().partition(|(key, _)| key == MERGE_KEY);
    let sources = merges.into_iter().flat_map(|(_, node)| match node.data {
        Data::List(sources) => sources,
        _ => vec![node],
    });
    let inherited =
        sources.rev().flat_map(|source| if let Data::Map(entries) = source.data { entries } else { Vec::new() });
    YamlNode::map(line, inherited.chain(own).collect())
}

/// Copies the kind from a list to its item, because the API server omits it in a typed list such as `DeploymentList`.
/// Returns false if the list's kind is still needed but not known yet.
pub(crate) fn give_kind(item: &mut YamlNode, list: &YamlNode) -> bool {
    if item.get("kind").is_some() {
        return true;
    }
    let kind = list.text_of("kind");
    let api_version = list.text_of("apiVersion");
    let settled = !kind.is_empty() && !api_version.is_empty();
    if let Some(kind) = kind.strip_suffix("List").filter(|_| settled) {
        item.set_text("kind", kind);
        item.set_text("apiVersion", api_version);
    }
    settled
}
