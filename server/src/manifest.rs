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

pub use self::files::{name_of, read_paths};
pub use self::node::YamlNode;
pub use self::object::Object;
use self::parse::Parsed;

pub enum Found {
    Object(Object),
    /// All of a snapshot but its items, which came before.
    Snapshot(YamlNode),
    /// A snapshot that does not reach its end. The items that came before are only a part of it.
    IncompleteSnapshot(Fault),
    Fault(Fault),
}

/// What could not be read. It never quotes a value, which could be a secret.
#[derive(Clone, Debug, PartialEq)]
pub struct Fault {
    pub line: Option<u32>,
    pub message: String,
}

impl Fault {
    fn unrendered(line: u32) -> Fault {
        let message = "This is a Helm template that has not been rendered. Check the output of `helm template`.";
        Fault { line: Some(line), message: message.to_owned() }
    }

    pub fn in_file(self, file: &str) -> Unread {
        Unread { file: Some(file.to_owned()), line: self.line, message: self.message }
    }
}

/// Keeps the objects in `namespaces`, or all if there are none. One that names no namespace is in the first, or in `default`.
/// Returns whether the input held anything, of any kind, besides blanks and comments.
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

/// A Template within one is passed over, as any other kind is. That also bounds what parameters can expand to.
fn unpack(mut node: YamlNode, in_template: bool, namespaces: &[String], take: &mut dyn FnMut(Found)) {
    if crate::manifest::snapshot::is_snapshot(node.text_of("apiVersion"), node.text_of("kind")) {
        take(Found::Snapshot(node));
    } else if template::is_template(&node) && !in_template {
        match template::objects(node) {
            Ok(objects) => objects.into_iter().for_each(|object| unpack(object, true, namespaces, take)),
            Err(fault) => take(Found::Fault(fault)),
        }
    } else if node.text_of("kind").ends_with("List") {
        // The parser takes apart only the outermost list.
        for mut item in node.take("items").map(YamlNode::into_items).unwrap_or_default() {
            parse::give_kind(&mut item, &node);
            unpack(item, in_template, namespaces, take);
        }
    } else if let Some(read) = Object::new(node, namespaces).transpose() {
        take(read.map_or_else(Found::Fault, Found::Object));
    }
}
