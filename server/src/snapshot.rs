//! The snapshot format: a list of trimmed, redacted Kubernetes objects, with when and of what it was taken.
//!
//! Version 1 must open in every later release. Add optional keys freely, and never change what one means.

mod event;
mod trim;

use health::Time;
use health::view::Counters;
use serde::{Deserialize, Serialize};

pub use self::event::event;
pub use self::trim::Trimmer;
use crate::index::{Feed, Resource};
use crate::manifest::{Fault, Node};

const VERSION: u64 = 1;
const API_VERSION: &str = "probescope/v1";
const KIND: &str = "Snapshot";
/// The key of a pod under which its readiness changes and counters are kept.
pub const HISTORY: &str = "history";

/// What is written after the items, since only then is it known.
#[derive(Debug, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Header {
    pub probescope: String,
    pub cluster: String,
    pub time: Time,
    #[serde(default)]
    pub simulated: bool,
    /// Empty for all of them.
    pub namespaces: Vec<String>,
    /// The lists that were read to their end. Of any other, the absence of items means nothing.
    pub lists: Vec<List>,
    pub unread: Vec<String>,
    #[serde(default)]
    pub counters_read: bool,
}

#[derive(Debug, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct List {
    api_version: String,
    kind: String,
    namespace: Option<String>,
}

pub fn is_snapshot(api_version: &str, kind: &str) -> bool {
    kind == KIND && api_version.starts_with("probescope/")
}

/// All that comes before the first item.
pub fn opening() -> String {
    format!(r#"{{"apiVersion":"{API_VERSION}","kind":"{KIND}","version":{VERSION},"items":["#)
}

impl Header {
    pub fn read(node: &Node) -> Result<Header, Fault> {
        let fault = |message: String| Fault { line: None, message };
        match node.get("version").and_then(Node::spelt).and_then(|version| version.parse::<u64>().ok()) {
            Some(version) if version > VERSION => {
                Err(fault(format!("This snapshot is of version {version}, which needs a newer probescope.")))
            }
            _ => serde_json::from_str(&node.json())
                .map_err(|_| fault("This snapshot lacks its cluster, time or scope.".to_owned())),
        }
    }

    /// All that comes after the last item.
    pub fn closing(&self) -> String {
        let object = serde_json::to_string(self).unwrap_or_default();
        format!("\n],{}\n", object.trim_start_matches('{'))
    }

    /// A kind that this version does not know is passed over.
    pub fn feeds(&self) -> Vec<Feed> {
        let feed = |list: &List| {
            Some(Feed {
                resource: Resource::of_object(&list.api_version, &list.kind)?,
                namespace: list.namespace.clone(),
            })
        };
        self.lists.iter().filter_map(feed).collect()
    }

    pub fn counters(&self) -> Counters {
        let note = (!self.counters_read).then(|| "The snapshot holds no counters from the kubelets.".to_owned());
        Counters { read: self.counters_read, note }
    }
}

impl From<Feed> for List {
    fn from(Feed { resource, namespace }: Feed) -> List {
        List { api_version: resource.api().0, kind: resource.kind_name().to_owned(), namespace }
    }
}
