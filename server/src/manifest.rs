//! Reads the files that people have: manifests, dumps and snapshots, in YAML or JSON.
//!
//! ```text
//! bytes ─split→ documents ─parse→ nodes, one list item at a time ─→ objects ─wire→ workloads
//! ```

pub mod check;
mod culprit;
mod excerpt;
mod files;
pub(crate) mod layout;
mod limits;
mod node;
mod object;
mod parse;
mod scalar;
mod services;
pub mod snapshot;
mod source;
mod split;
mod strays;
mod template;
mod variables;

use std::io::Read;

use health::Workload;
use health::view::report::Unread;

pub(crate) use self::files::{has_extension, is_searched, name_of, read_paths, shared_depth};
pub(crate) use self::node::{Data, YamlNode};
pub(crate) use self::object::Object;
use self::parse::Parsed;
pub(crate) use self::source::Source;
pub(crate) use self::split::is_document_start;
pub(crate) use self::variables::Variables;
use crate::index::Resource;

pub enum Found {
    Object(Object),
    /// A snapshot without its items, which were reported earlier.
    Snapshot(YamlNode),
    /// A snapshot that is cut short. The items that were reported earlier are only a part of it.
    IncompleteSnapshot(Fault),
    /// An object of another kind, such as a HelmRelease.
    Other(YamlNode),
    Fault(Fault),
}

impl Found {
    /// Returns `None` for an object outside `namespaces`. An object without a namespace is put in `home`.
    pub(crate) fn of(node: YamlNode, home: &str, namespaces: &[String]) -> Option<Found> {
        let (api_version, kind) = (node.text_of("apiVersion"), node.text_of("kind"));
        if snapshot::is_snapshot(api_version, kind) {
            return Some(Found::Snapshot(node));
        }
        let Some(resource) = Resource::of_object(api_version, kind) else {
            return Some(object::misspelt_kind(&node).map_or_else(|| Found::Other(node), Found::Fault));
        };
        Object::new(resource, node, home, namespaces)
            .transpose()
            .map(|read| read.map_or_else(Found::Fault, Found::Object))
    }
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
        Unread::at(file, self.line, self.message)
    }
}

/// Reads the objects in `namespaces`, or all objects if that list is empty. An object without a namespace is put in the
/// first of `namespaces`, or in `default`. Returns whether the input held anything besides blanks and comments.
pub fn read(input: impl Read, namespaces: &[String], take: &mut dyn FnMut(Found)) -> bool {
    let home = namespaces.first().map_or("default", String::as_str);
    let mut has_content = false;
    parse::parse(input, &mut |parsed| {
        has_content = true;
        match parsed {
            Parsed::YamlNode(node) => unpack(node, false, &mut |node| {
                node.map_or_else(|fault| Some(Found::Fault(fault)), |node| Found::of(node, home, namespaces))
                    .into_iter()
                    .for_each(&mut *take)
            }),
            Parsed::Broken { start, fault } if snapshot::starts_like_one(start) => {
                let message = "This snapshot is incomplete: it was cut short or damaged. Take it again.".to_owned();
                take(Found::IncompleteSnapshot(Fault { message, ..fault }));
            }
            Parsed::Broken { fault, .. } => take(Found::Fault(fault)),
        }
    });
    has_content
}

/// Returns the objects of every kind in `input`, and the faults of the documents that cannot be read.
pub(crate) fn objects(input: impl Read) -> (Vec<YamlNode>, Vec<Fault>) {
    let (mut objects, mut faults) = (Vec::new(), Vec::new());
    parse::parse(input, &mut |parsed| match parsed {
        Parsed::YamlNode(node) => unpack(node, false, &mut |node| match node {
            Ok(object) => objects.push(object),
            Err(fault) => faults.push(fault),
        }),
        Parsed::Broken { fault, .. } => faults.push(fault),
    });
    (objects, faults)
}

/// Returns the root of each document, with the layout that an edit needs.
pub(crate) fn as_written(text: &str) -> Result<Vec<YamlNode>, Fault> {
    // The reader of streams explains a fault better.
    parse::with_layout(text).map_err(|fault| objects(text.as_bytes()).1.into_iter().next().unwrap_or(fault))
}

/// Returns the workloads in an object, if it can be read.
pub(crate) fn workloads_in(node: YamlNode, home: &str) -> Vec<(Workload, Source)> {
    match Found::of(node, home, &[]) {
        Some(Found::Object(object @ Object { resource: Resource::Workload(kind), .. })) => {
            object.workloads(kind).unwrap_or_default()
        }
        _ => Vec::new(),
    }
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
