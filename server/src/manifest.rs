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

use health::view::report::Unread;

pub(crate) use self::files::{name_of, read_paths};
pub(crate) use self::node::YamlNode;
pub(crate) use self::object::Object;
use self::parse::Parsed;

pub enum Found {
    Object(Object),
    /// A snapshot without its items, which were reported earlier.
    Snapshot(YamlNode),
    /// A snapshot that is cut short. The items that were reported earlier are only a part of it.
    IncompleteSnapshot(Fault),
    Fault(Fault),
}

/// A problem with the input. Its message never quotes a value, because a value could be a secret.
#[derive(Clone, Debug, PartialEq)]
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
    let mut has_content = false;
    parse::parse(input, &mut |parsed| {
        has_content = true;
        match parsed {
            Parsed::YamlNode(node) => unpack(node, false, namespaces, take),
            Parsed::Broken { start, fault } if crate::manifest::snapshot::starts_like_one(start) => {
                let message = "This snapshot is incomplete: it was cut short or damaged. Take it again.".to_owned();
                take(Found::IncompleteSnapshot(Fault { message, ..fault }));
            }
            Parsed::Broken { fault, .. } => take(Found::Fault(fault)),
        }
    });
    has_content
}

/// Passes the objects in `node` to `take`. A Template inside a Template is skipped like any unknown kind, which also
/// limits how far parameters can expand.
fn unpack(mut node: YamlNode, in_template: bool, namespaces: &[String], take: &mut dyn FnMut(Found)) {
    if crate::manifest::snapshot::is_snapshot(node.text_of("apiVersion"), node.text_of("kind")) {
        take(Found::Snapshot(node));
    } else if template::is_template(&node) && !in_template {
        match template::objects(node) {
            Ok(objects) => objects.into_iter().for_each(|object| unpack(object, true, namespaces, take)),
            Err(fault) => take(Found::Fault(fault)),
        }
    } else if node.text_of("kind").ends_with("List") {
        // The parser splits only the outermost list, so nested lists are split here.
        for mut item in node.take("items").map(YamlNode::into_items).unwrap_or_default() {
            parse::give_kind(&mut item, &node);
            unpack(item, in_template, namespaces, take);
        }
    } else if let Some(read) = Object::new(node, namespaces).transpose() {
        take(read.map_or_else(Found::Fault, Found::Object));
    }
}
