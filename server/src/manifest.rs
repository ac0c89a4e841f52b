//! Reads the files that people have: manifests, dumps and snapshots, in YAML or JSON.
//!
//! ```text
//! bytes ─split→ documents ─parse→ nodes, one list item at a time ─→ objects ─wire→ workloads
//! ```

pub mod check;
mod culprit;
mod excerpt;
mod files;
mod limits;
mod node;
mod object;
mod parse;
mod scalar;
pub mod snapshot;
mod source;
mod split;
mod strays;
mod template;

use std::io::Read;

use health::Workload;
use health::view::report::Unread;

pub(crate) use self::files::{is_searched, name_of, read_paths};
pub(crate) use self::node::YamlNode;
pub(crate) use self::object::Object;
use self::parse::Parsed;
pub(crate) use self::source::Source;
pub(crate) use self::split::is_document_start;
use crate::index::Resource;

pub enum Found {
    Object(Object),
    /// A snapshot without its items, which were reported earlier.
    Snapshot(YamlNode),
    /// A snapshot that is cut short. The items that were reported earlier are only a part of it.
    IncompleteSnapshot(Fault),
    Fault(Fault),
}

/// A problem with the input. Its message never quotes a value, because a value could be a secret.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{}{}", line.map(|line| format!("line {line}: ")).unwrap_or_default(), message.trim_end_matches('.'))]
pub struct Fault {
    pub(crate) line: Option<u32>,
    pub(crate) message: String,
}

impl Fault {
    fn unrendered(line: u32) -> Fault {
        let message = "This is a Helm template that has not been rendered. Check the output of `helm template`.";
        Fault { line: Some(line), message: message.to_owned() }
    }

    pub(crate) fn in_file(self, file: &str) -> Unread {
        Unread { file: Some(file.to_owned()), line: self.line, message: self.message }
    }
}

/// Reads the objects in `namespaces`, or all objects if that list is empty. An object without a namespace is put in the
/// first of `namespaces`, or in `default`. Returns whether the input held anything besides blanks and comments.
pub fn read(input: impl Read, namespaces: &[String], take: &mut dyn FnMut(Found)) -> bool {
    read_into(input, namespaces.first().map_or("default", String::as_str), namespaces, take)
}

/// Works like [`read`], but puts an object without a namespace in `home`.
pub(crate) fn read_into(input: impl Read, home: &str, namespaces: &[String], take: &mut dyn FnMut(Found)) -> bool {
    let found = |node: Result<YamlNode, Fault>| match node {
        Ok(node) if snapshot::is_snapshot(node.text_of("apiVersion"), node.text_of("kind")) => {
            Some(Found::Snapshot(node))
        }
        Ok(node) => {
            Object::new(node, home, namespaces).transpose().map(|read| read.map_or_else(Found::Fault, Found::Object))
        }
        Err(fault) => Some(Found::Fault(fault)),
    };
    let mut has_content = false;
    parse::parse(input, &mut |parsed| {
        has_content = true;
        match parsed {
            Parsed::YamlNode(node) => unpack(node, false, &mut |node| found(node).into_iter().for_each(&mut *take)),
            Parsed::Broken { start, fault } if crate::manifest::snapshot::starts_like_one(start) => {
                let message = "This snapshot is incomplete: it was cut short or damaged. Take it again.".to_owned();
                take(Found::IncompleteSnapshot(Fault { message, ..fault }));
            }
            Parsed::Broken { fault, .. } => take(Found::Fault(fault)),
        }
    });
    has_content
}

/// Returns the documents of `input`, with the items of a list as documents of their own.
pub(crate) fn documents(input: impl Read) -> Result<Vec<YamlNode>, Fault> {
    let mut all = Vec::new();
    parse::parse(input, &mut |parsed| match parsed {
        Parsed::YamlNode(node) => all.push(Ok(node)),
        Parsed::Broken { fault, .. } => all.push(Err(fault)),
    });
    all.into_iter().collect()
}

/// Returns the objects of every kind in `input`.
pub(crate) fn objects(input: impl Read) -> Result<Vec<YamlNode>, Fault> {
    let mut all = Vec::new();
    documents(input)?.into_iter().for_each(|node| unpack(node, false, &mut |object| all.push(object)));
    all.into_iter().collect()
}

/// Returns the workloads in an object, if it can be read.
pub(crate) fn workloads_in(node: YamlNode, home: &str) -> Vec<(Workload, Source)> {
    match Object::new(node, home, &[]) {
        Ok(Some(object @ Object { resource: Resource::Workload(kind), .. })) => {
            object.workloads(kind).unwrap_or_default()
        }
        _ => Vec::new(),
    }
}

/// Returns the value of a scalar that has no quotes.
pub(crate) fn plain_scalar(text: &str) -> serde_json::Value {
    serde_json::to_value(YamlNode { line: 0, data: scalar::plain(text.to_owned()) }).unwrap_or_default()
}

/// Passes the objects in `node` to `take`. A Template inside a Template is passed on like any unknown kind, which also
/// limits how far parameters can expand.
fn unpack(mut node: YamlNode, in_template: bool, take: &mut dyn FnMut(Result<YamlNode, Fault>)) {
    if template::is_template(&node) && !in_template {
        match template::objects(node) {
            Ok(objects) => objects.into_iter().for_each(|object| unpack(object, true, take)),
            Err(fault) => take(Err(fault)),
        }
    } else if node.text_of("kind").ends_with("List")
        && !snapshot::is_snapshot(node.text_of("apiVersion"), node.text_of("kind"))
    {
        // The parser splits only the outermost list, so nested lists are split here.
        for mut item in node.take("items").map(YamlNode::into_items).unwrap_or_default() {
            parse::give_kind(&mut item, &node);
            unpack(item, in_template, take);
        }
    } else {
        take(Ok(node));
    }
}
